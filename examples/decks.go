// Package examples holds the example decks, so that an installed command has
// them. The folders below it are example programs.
package examples

import (
	"embed"
	"io/fs"
)

//go:embed *.toml
var decks embed.FS

// Decks returns the decks. Each opens with a comment whose first sentence describes it.
func Decks() fs.FS { return decks }
