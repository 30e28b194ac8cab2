//go:build unix

package diskcache

import (
	"bytes"
	"crypto/sha256"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"
)

var key = Key{Source: "void f() {}", Options: []string{"-a", "-b"}, Compiler: "cc 1", Target: "sm_90"}

// fresh points the cache at an empty folder, and returns the file of key's entry.
func fresh(t *testing.T) string {
	dir := t.TempDir()
	t.Setenv(Env, dir)
	return filepath.Join(dir, "kernels", key.name())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryPartOfTheKeyCounts(t *testing.T) {
	fresh(t)
	Put(key, []byte("code"))
	if got, ok := Get(key); !ok || string(got) != "code" {
		t.Fatalf("got %q, %v", got, ok)
	}
	for _, change := range []func(*Key){
		func(k *Key) { k.Source += " " },
		func(k *Key) { k.Options = []string{"-a -b"} },
		func(k *Key) { k.Compiler = "cc 2" },
		func(k *Key) { k.Target = "sm_75" },
		func(k *Key) { k.Compiler, k.Target = "cc 1s", "m_90" },
	} {
		other := key
		change(&other)
		if _, ok := Get(other); ok {
			t.Errorf("%+v found the entry of %+v", other, key)
		}
	}
}

func TestDamagedEntryIsAMissAndIsReplaced(t *testing.T) {
	file := fresh(t)
	Put(key, []byte("code"))
	good, err := os.ReadFile(file)
	must(t, err)
	other := Key{Source: "other"}
	Put(other, []byte("code"))
	misplaced, err := os.ReadFile(filepath.Join(filepath.Dir(file), other.name()))
	must(t, err)
	for name, content := range map[string][]byte{
		"empty": nil, "cut short": good[:len(good)-1], "changed": bytes.Replace(good, []byte("code"), []byte("cope"), 1), "misplaced": misplaced,
	} {
		must(t, os.WriteFile(file, content, 0o600))
		if got, ok := Get(key); ok {
			t.Errorf("%s: got %q", name, got)
		}
		Put(key, []byte("code"))
		if _, ok := Get(key); !ok {
			t.Errorf("%s: the entry was not replaced", name)
		}
	}
}

func TestReadersNeverSeeHalfAnEntry(t *testing.T) {
	file := fresh(t)
	const size = 1 << 16
	Put(key, make([]byte, size))
	var users sync.WaitGroup
	for user := range byte(4) {
		users.Go(func() {
			for range 20 {
				Put(key, bytes.Repeat([]byte{user}, size))
				if got, ok := Get(key); !ok || bytes.Count(got, got[:1]) != size {
					t.Errorf("got %d bytes, %v", len(got), ok)
				}
			}
		})
	}
	users.Wait()
	if files, err := os.ReadDir(filepath.Dir(file)); err != nil || len(files) != 1 {
		t.Errorf("the folder holds %v, %v", files, err)
	}
}

func TestCacheIsPrivate(t *testing.T) {
	file := fresh(t)
	Put(key, []byte("code"))
	for _, path := range []string{file, filepath.Dir(file)} {
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
	must(t, os.Chmod(filepath.Dir(file), 0o777))
	if _, ok := Get(key); ok || Enabled() {
		t.Error("a folder that anyone can write was trusted")
	}
}

func TestNoPlaceToWriteIsNoError(t *testing.T) {
	for _, place := range []string{"off", filepath.Join(os.DevNull, "cache"), ""} {
		t.Chdir(t.TempDir())
		t.Setenv(Env, place)
		t.Setenv("HOME", os.DevNull)
		t.Setenv("XDG_CACHE_HOME", "")
		Put(key, []byte("code"))
		if _, ok := Get(key); ok || Enabled() {
			t.Errorf("%q is a cache", place)
		}
	}
}

func TestEntriesUnusedTheLongestAreEvicted(t *testing.T) {
	const size = 1000 + sha256.Size
	for _, bound := range []struct {
		bytes int64
		files int
	}{{3*size + 1, maxEntries}, {maxBytes, 3}} {
		dir := filepath.Dir(fresh(t))
		keyOf := func(i int) Key { return Key{Source: strconv.Itoa(i)} }
		for i := range 5 {
			Put(keyOf(i), make([]byte, 1000))
			must(t, os.Chtimes(filepath.Join(dir, keyOf(i).name()), time.Time{}, time.Unix(int64(1+i), 0)))
		}
		notes := filepath.Join(dir, "notes.txt")
		must(t, os.WriteFile(notes, make([]byte, 10*size), 0o600))
		Get(keyOf(0))
		inFolder(func(dir *os.Root) { evict(dir, bound.bytes, bound.files) })
		for i, want := range []bool{true, false, false, true, true} {
			if _, kept := Get(keyOf(i)); kept != want {
				t.Errorf("within %+v, entry %d was kept: %t", bound, i, kept)
			}
		}
		_, err := os.Stat(notes)
		must(t, err)
	}
}

func TestPutHoldsTheCacheToItsBound(t *testing.T) {
	file := fresh(t)
	Put(key, []byte("code"))
	must(t, os.Truncate(file, maxBytes)) // a hole, which takes no space
	must(t, os.Chtimes(file, time.Time{}, time.Unix(1, 0)))
	Put(Key{}, []byte("code"))
	if files, err := os.ReadDir(filepath.Dir(file)); err != nil || len(files) != 1 || files[0].Name() != (Key{}).name() {
		t.Errorf("the folder holds %v, %v", files, err)
	}
}
