// Package spelling finds the known name that a mistyped one was meant to be.
package spelling

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known name that the fewest edits make of word, letter
// case aside. A name that holds the word or is held by it goes first, since
// people shorten and lengthen names. Ties go by the alphabet. known must not be empty.
func Nearest(word string, known []string) string {
	return slices.MinFunc(slices.Sorted(slices.Values(known)), func(a, b string) int { return distance(word, a) - distance(word, b) })
}

// Alike reports whether word could be a slip for name, and is not another word altogether.
func Alike(word, name string) bool { return distance(word, name) <= max(2, len(name)/3) }

func distance(word, name string) int {
	const longest = 64 // bounds the quadratic cost of a comparison
	word, name = strings.ToLower(word[:min(len(word), longest)]), strings.ToLower(name[:min(len(name), longest)])
	edits := levenshtein.ComputeDistance(word, name)
	if slices.Equal(letters(name), letters(word)) { // swapped letters are one slip
		return min(edits, 1)
	}
	if min(len(word), len(name)) > 2 && (strings.Contains(name, word) || strings.Contains(word, name)) {
		return min(edits, 2)
	}
	return edits
}

func letters(word string) []rune { return slices.Sorted(slices.Values([]rune(word))) }
