// Package shared lets the devices of a process use one copy of what they compile.
package shared

import (
	"slices"
	"sync"
)

// A Table holds values that are made by the first user to want them, and dropped
// by the last to let go. One key may have several. The zero Table is empty.
type Table[K comparable, V any] struct {
	mu      sync.Mutex // guards shelves, and the counts and lists in them
	shelves map[K]*shelf[V]
}

type shelf[V any] struct {
	making sync.Mutex // held while a value is made, so that others wait for it
	users  int        // of its items, and those still in Get
	items  []*item[V]
}

type item[V any] struct {
	value V
	users int
}

// Get returns a value of the key that fits, or else the result of create. Values
// of different keys are made side by side. Unless Get fails, the caller calls
// release once, which reports whether it was the value's last user.
func (t *Table[K, V]) Get(key K, fits func(V) bool, create func() (V, error)) (value V, release func() (last bool), err error) {
	s := t.enter(key)
	var found *item[V]
	defer func() {
		if found == nil {
			t.leave(key, s, nil)
		}
	}()
	s.making.Lock()
	defer s.making.Unlock()
	if found = t.find(s, fits); found == nil {
		if value, err = create(); err != nil {
			return value, nil, err
		}
		found = &item[V]{value: value, users: 1}
		t.mu.Lock()
		s.items = append(s.items, found)
		t.mu.Unlock()
	}
	return found.value, func() bool { return t.leave(key, s, found) }, nil
}

func (t *Table[K, V]) enter(key K) *shelf[V] {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.shelves == nil {
		t.shelves = map[K]*shelf[V]{}
	}
	if t.shelves[key] == nil {
		t.shelves[key] = new(shelf[V])
	}
	t.shelves[key].users++
	return t.shelves[key]
}

func (t *Table[K, V]) find(s *shelf[V], fits func(V) bool) *item[V] {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, it := range s.items {
		if fits(it.value) {
			it.users++
			return it
		}
	}
	return nil
}

// leave undoes enter, and lets go of an item unless that is nil.
func (t *Table[K, V]) leave(key K, s *shelf[V], it *item[V]) (last bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s.users--; s.users == 0 {
		delete(t.shelves, key)
	}
	if it == nil {
		return false
	}
	if it.users--; it.users == 0 {
		s.items = slices.DeleteFunc(s.items, func(other *item[V]) bool { return other == it })
	}
	return it.users == 0
}
