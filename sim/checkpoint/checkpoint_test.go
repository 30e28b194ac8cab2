package checkpoint

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// raw is a state of bytes, whose saving may fail at the end.
type raw struct {
	data []byte
	err  error
}

func (s *raw) Save(w io.Writer) error {
	_, err := w.Write(s.data)
	return errors.Join(err, s.err)
}

func (s *raw) Restore(r io.Reader, _ int64) (err error) {
	s.data, err = io.ReadAll(r)
	return err
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func encode(t testing.TB, sections ...[]byte) []byte {
	t.Helper()
	var file bytes.Buffer
	w := NewWriter(&file)
	for i, data := range sections {
		must(t, w.Save(string(rune('a'+i)), &raw{data: data}))
	}
	must(t, w.Close())
	return file.Bytes()
}

func TestSectionsOfAnyLengthComeBackInAnyOrder(t *testing.T) {
	var sections [][]byte
	for _, n := range []int{0, 1, maxBlock, 2*maxBlock + 1} {
		data := make([]byte, n)
		_, err := rand.NewChaCha8([32]byte{byte(n)}).Read(data)
		must(t, err)
		sections = append(sections, data)
	}
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, encode(t, sections...), 0o666))
	file, err := Open(path)
	must(t, err)
	defer file.Close()
	for i, want := range slices.Backward(sections) {
		var got raw
		if must(t, file.Restore(string(rune('a'+i)), &got)); !bytes.Equal(got.data, want) {
			t.Errorf("the section of %d bytes came back changed", len(want))
		}
	}
	if err := file.Restore("z", new(raw)); err == nil {
		t.Error("a missing section was restored")
	}
}

func TestTheBytesAreThoseOfTheManual(t *testing.T) {
	want := "GUANACKP\x01\x00\x00\x00" + "\x01\x00\x02\x00\x00\x00ahi"
	sum := crc32.Checksum([]byte(want), castagnoli)
	end := "\x00\x00\x00\x00\x00\x00"
	want += string(binary.LittleEndian.AppendUint32(nil, sum)) + end +
		string(binary.LittleEndian.AppendUint32(nil, crc32.Update(sum, castagnoli, []byte(end))))
	if got := string(encode(t, []byte("hi"))); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEveryCutAndEveryFlippedBitIsFoundInBoundedMemory(t *testing.T) {
	good := encode(t, []byte("first"), []byte("second"))
	path := filepath.Join(t.TempDir(), "file")
	refused := func(data []byte) bool {
		must(t, os.WriteFile(path, data, 0o666))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Open(path)
		runtime.ReadMemStats(&after)
		return errors.Is(err, ErrDamaged) && after.TotalAlloc-before.TotalAlloc < 2*maxBlock
	}
	for i := range good {
		if !refused(good[:i]) {
			t.Errorf("the first %d bytes are not refused", i)
		}
		for bit := range 8 {
			bad := slices.Clone(good)
			if bad[i] ^= 1 << bit; !refused(bad) {
				t.Errorf("bit %d of byte %d is not refused", bit, i)
			}
		}
	}
}

func TestAnotherVersionIsNamedAndNotTakenForDamage(t *testing.T) {
	file := []byte("GUANACKP\x63\x00\x00\x00\x00\x00\x00\x00\x00\x00")
	_, err := scan(bytes.NewReader(binary.LittleEndian.AppendUint32(file, crc32.Checksum(file, castagnoli))))
	if err == nil || errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "version 99") {
		t.Errorf("got %v", err)
	}
}

func TestAFolderNeverLosesItsLastGoodCheckpoint(t *testing.T) {
	dir := Folder(t.TempDir())
	write := func(step int, failure error) (string, error) {
		return dir.Write(step, 2, func(w *Writer) error { return w.Save("a", &raw{make([]byte, maxBlock+1), failure}) })
	}
	expect := func(when, newest string, skips int, names ...string) {
		t.Helper()
		file, err := dir.Newest(func(error) { skips-- })
		must(t, err)
		must(t, file.Close())
		entries, err := os.ReadDir(string(dir))
		must(t, err)
		var got []string
		for _, e := range entries {
			got = append(got, e.Name())
		}
		if filepath.Base(file.Path()) != newest || skips != 0 || !slices.Equal(got, names) {
			t.Errorf("%s: the newest is %s of %v, with %d skips too few", when, file.Path(), got, skips)
		}
	}
	if _, err := dir.Newest(nil); !errors.Is(err, ErrNone) {
		t.Errorf("an empty folder gives %v", err)
	}
	must(t, os.WriteFile(filepath.Join(string(dir), "notes"), nil, 0o666))
	var path string
	for _, step := range []int{10, 999_999, 1_000_000} {
		var err error
		path, err = write(step, nil)
		must(t, err)
	}
	const older, newer = "step_999999.ckpt", "step_1000000.ckpt"
	expect("after three", newer, 0, "notes", newer, older)
	for _, step := range []int{1_000_000, 1_000_001} {
		if _, err := write(step, syscall.ENOSPC); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("a full disk gives %v", err)
		}
		expect("after a full disk", newer, 0, "notes", newer, older)
	}
	must(t, os.Truncate(path, 100))
	must(t, os.WriteFile(filepath.Join(string(dir), "step_1000005.ckpt.part"), encode(t), 0o666))
	expect("after damage and a kill", older, 1, "notes", newer+damaged, "step_1000005.ckpt.part", older)
	_, err := write(1_000_002, nil)
	must(t, err)
	expect("after the next", "step_1000002.ckpt", 0, "notes", newer+damaged, "step_1000002.ckpt", older)
}
