package shared

import (
	"errors"
	"sync"
	"testing"
)

func equal(want int) func(int) bool { return func(v int) bool { return v == want } }

func TestValueIsMadeOnceAndDroppedByItsLastUser(t *testing.T) {
	var table Table[string, int]
	var made [2]int
	releases := make([]func() bool, 64)
	var users sync.WaitGroup
	for i := range releases {
		users.Go(func() {
			v, release, err := table.Get("key", equal(i%2), func() (int, error) { made[i%2]++; return i % 2, nil })
			if releases[i] = release; v != i%2 || err != nil {
				t.Errorf("user %d got %d, %v", i, v, err)
			}
		})
	}
	if users.Wait(); made != [2]int{1, 1} {
		t.Errorf("the values were made %v times", made)
	}
	for i, release := range releases {
		if last := release(); last != (i >= len(releases)-2) {
			t.Errorf("user %d was the last: %t", i, last)
		}
	}
	if len(table.shelves) != 0 {
		t.Errorf("the table keeps %v", table.shelves)
	}
}

func TestOtherKeysGoOnWhileAValueIsMadeAndFailuresAreNotKept(t *testing.T) {
	var table Table[string, int]
	failure := errors.New("failure")
	_, _, err := table.Get("outer", equal(0), func() (int, error) {
		_, _, err := table.Get("inner", equal(0), func() (int, error) { return 0, failure })
		return 0, err
	})
	if !errors.Is(err, failure) || len(table.shelves) != 0 {
		t.Errorf("the error is %v, and the table keeps %v", err, table.shelves)
	}
}
