// Package diskcache keeps compiled kernels between runs.
//
// The cache only saves time: whatever goes wrong with it reads as a miss, and
// the caller compiles again. Any number of processes may share it.
package diskcache

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// Env names the variable that moves the cache or, set to "off", disables it.
const Env = "GUANACO_CACHE"

// Past either bound, the entries that have gone unused the longest are removed.
const maxBytes, maxEntries = 1 << 30, 4096

// A Key is everything that a binary depends on.
type Key struct {
	Source   string
	Options  []string
	Compiler string // its name and version
	Target   string // the device or architecture
}

// Get returns the binary stored under key. A caller whose driver refuses the
// binary compiles again and calls [Put], which replaces it.
func Get(key Key) (binary []byte, ok bool) {
	name := key.name()
	inFolder(func(dir *os.Root) {
		entry, err := dir.ReadFile(name)
		if err != nil || len(entry) < sha256.Size || !bytes.Equal(entry[:sha256.Size], checksum(name, entry[sha256.Size:])) {
			return
		}
		binary, ok = entry[sha256.Size:], true
		_ = dir.Chtimes(name, time.Time{}, time.Now()) // or else it is evicted sooner
	})
	return binary, ok
}

// Put stores a binary under key, if the cache can be written.
func Put(key Key, binary []byte) {
	name := key.name()
	inFolder(func(dir *os.Root) {
		// A reader sees the old entry or the new. One that a crash cut short fails its checksum.
		draft := name + "." + rand.Text()
		if dir.WriteFile(draft, append(checksum(name, binary), binary...), 0o600) != nil || dir.Rename(draft, name) != nil {
			_ = dir.Remove(draft)
		}
		evict(dir, maxBytes, maxEntries)
	})
}

// Enabled reports whether there is a cache, for a caller that must work to get a binary for [Put].
func Enabled() (ok bool) {
	inFolder(func(*os.Root) { ok = true })
	return ok
}

func (k Key) name() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", k.Source, k.Options, k.Compiler, k.Target))
	return hex.EncodeToString(sum[:])
}

// checksum covers the name too, so that an entry is right only under its own key.
func checksum(name string, binary []byte) []byte {
	h := sha256.New()
	h.Write([]byte(name))
	h.Write(binary)
	return h.Sum(nil)
}

// entryName matches entries and the drafts that a crash has left. The folder may hold a user's files too.
var entryName = regexp.MustCompile(`^[0-9a-f]{64}(\.[0-9A-Z]+)?$`)

// evict keeps the newest entries that fit in so many bytes and files.
func evict(dir *os.Root, bytes int64, files int) {
	listed, _ := fs.ReadDir(dir.FS(), ".")
	var entries []fs.FileInfo
	for _, e := range listed {
		if info, err := e.Info(); err == nil && entryName.MatchString(e.Name()) {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, e := range entries {
		if bytes -= e.Size(); bytes < 0 || i >= files {
			_ = dir.Remove(e.Name()) // another process may have done it
		}
	}
}

// inFolder calls use with the cache's folder, if there is or can be one. Entries
// are code that will run, so a folder that another user can write is no cache.
// It is held open, so that none can be put in its place once it has passed.
func inFolder(use func(*os.Root)) {
	path := os.Getenv(Env)
	switch path {
	case "off":
		return
	case "":
		base, err := os.UserCacheDir()
		if err != nil {
			return
		}
		path = filepath.Join(base, "guanaco")
	}
	path = filepath.Join(path, "kernels")
	if os.MkdirAll(path, 0o700) != nil {
		return
	}
	dir, err := os.OpenRoot(path)
	if err != nil {
		return
	}
	defer dir.Close()
	if info, err := dir.Stat("."); err == nil && private(info) {
		use(dir)
	}
}
