package profile

import "slices"

// A Table has samples on a rectangular grid, which need not be even. It is
// linear along each axis between them, and 0 outside.
type Table struct {
	// Counts is the number of coordinates along each axis: at least 2, or 0 if
	// the table is the same all along it.
	Counts [3]int
	// Data has the rising coordinates of each axis in turn, and then the samples, with x running fastest.
	Data []float64
}

func (t Table) samples() []float64 { return t.Data[t.Counts[0]+t.Counts[1]+t.Counts[2]:] }

// Peak returns the largest sample.
func (t Table) Peak() float64 { return slices.Max(t.samples()) }

// Coordinates returns those of the samples along an axis, rising. There are none if the table lacks it.
func (t Table) Coordinates(axis int) []float64 {
	rest := t.Data
	for _, n := range t.Counts[:axis] {
		rest = rest[n:]
	}
	return rest[:t.Counts[axis]]
}

// Uses reports whether the table varies along an axis.
func (t Table) Uses(axis int) bool { return t.Counts[axis] > 0 }

// Below reports whether a box, from one corner to the other, lies outside the table, where that is under any limit.
func (t Table) Below(_ float64, lo, hi [3]float64) bool {
	for axis := range lo {
		if at := t.Coordinates(axis); len(at) > 0 && (hi[axis] < at[0] || lo[axis] > at[len(at)-1]) {
			return true
		}
	}
	return false
}

// At returns the value at a place. In a kernel, Counts must be constant.
func (t Table) At(x, y, z float64) float64 {
	var shares [3]float64
	var first, index int
	stride, inside := 1, true
	for axis, at := range [3]float64{x, y, z} {
		n := t.Counts[axis]
		if n == 0 {
			continue
		}
		var below int
		for span := n - 1; span > 1; span -= span / 2 {
			if t.Data[first+below+span/2] <= at {
				below += span / 2
			}
		}
		lo, hi := t.Data[first+below], t.Data[first+below+1]
		shares[axis], inside = (at-lo)/(hi-lo), inside && at >= lo && at <= hi
		first, index, stride = first+n, index+below*stride, stride*n
	}
	if !inside {
		return 0
	}
	return t.blend(index, stride, shares, 3)
}

// blend interpolates along the first so many axes, which hold count samples, from the one at index.
func (t Table) blend(index, count int, shares [3]float64, axes int) float64 {
	if axes == 0 {
		return t.samples()[index]
	}
	n, share := t.Counts[axes-1], shares[axes-1]
	if n == 0 {
		return t.blend(index, count, shares, axes-1)
	}
	return (1-share)*t.blend(index, count/n, shares, axes-1) + share*t.blend(index+count/n, count/n, shares, axes-1)
}
