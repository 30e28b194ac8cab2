package checkpoint

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"
)

// withRightSums mends the checksum of each block that lies within a file.
func withRightSums(file []byte) []byte {
	le, file := binary.LittleEndian, slices.Clone(file)
	var sum uint32
	for summed, at := 0, len(magic)+4; at+6 <= len(file); summed = at {
		end := int64(at) + 6 + int64(le.Uint16(file[at:])) + int64(le.Uint32(file[at+2:]))
		if end+4 > int64(len(file)) {
			break
		}
		sum = crc32.Update(sum, castagnoli, file[summed:end])
		le.PutUint32(file[end:], sum)
		at = int(end) + 4
	}
	return file
}

func FuzzBlocksLieWithinTheFile(f *testing.F) {
	good := encode(f, []byte("first"), nil, []byte("third"))
	if !bytes.Equal(withRightSums(good), good) {
		f.Fatal("a good file has been changed")
	}
	f.Add(good)
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, file := range [][]byte{file, withRightSums(file)} {
			sections, _ := scan(bytes.NewReader(file))
			for name, blocks := range sections {
				if last := blocks[len(blocks)-1]; name == "" || last.offset+last.size > int64(len(file)) {
					t.Errorf("section %q has a block at %+v of %d bytes", name, last, len(file))
				}
			}
		}
	})
}
