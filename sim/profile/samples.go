package profile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// samples gathers the rows of a table, which may come in any order.
type samples struct {
	// axes numbers the coordinates as they first appear. It is nil for an axis that the table lacks.
	axes [3]map[float64]int32
	rows []row
}

type row struct {
	coordinates [3]int32
	line        uint32
	density     float64
}

// places returns the size of the grid that the coordinates make.
func (s *samples) places() int64 {
	places := int64(1)
	for _, numbers := range s.axes {
		places *= int64(max(len(numbers), 1))
	}
	return places
}

func (s *samples) add(values [4]float64, line int) error {
	next := row{line: uint32(line), density: values[density]}
	for axis, numbers := range s.axes {
		number, seen := numbers[values[axis]]
		if !seen && numbers != nil {
			number = int32(len(numbers))
			numbers[values[axis]] = number
		}
		next.coordinates[axis] = number
	}
	if len(s.rows) == maxRows || s.places() > maxRows {
		return fmt.Errorf("the rows must fill a rectangular grid, and this one is past the limit of %d places", maxRows)
	}
	s.rows = append(s.rows, next)
	return nil
}

// table puts the rows on their grid.
func (s *samples) table() (Table, error) {
	if len(s.rows) == 0 {
		return Table{}, errors.New("there are no rows of numbers")
	}
	var t Table
	var ranks [3][]int // of each coordinate, by its number
	for axis, numbers := range s.axes {
		if t.Counts[axis] = len(numbers); len(numbers) == 1 {
			return Table{}, fmt.Errorf("line %d: every row has this %c; an axis needs two coordinates or more", s.rows[0].line, 'x'+axis)
		}
		ranks[axis] = make([]int, max(len(numbers), 1))
		for rank, at := range slices.Sorted(maps.Keys(numbers)) {
			ranks[axis][numbers[at]], t.Data = rank, append(t.Data, at)
		}
	}
	if s.places() > int64(len(s.rows)) {
		return Table{}, fmt.Errorf("line %d: the table ends after %d rows, but its coordinates make a grid of %d places", s.rows[len(s.rows)-1].line, len(s.rows), s.places())
	}
	t.Data = append(t.Data, make([]float64, s.places())...)
	densities, lines := t.samples(), make([]uint32, s.places())
	for _, row := range s.rows {
		var index int
		for axis, rank := range slices.Backward(ranks[:]) {
			index = index*len(rank) + rank[row.coordinates[axis]]
		}
		if lines[index] != 0 {
			return Table{}, fmt.Errorf("line %d: has the coordinates of line %d", row.line, lines[index])
		}
		densities[index], lines[index] = row.density, row.line
	}
	return t, nil
}
