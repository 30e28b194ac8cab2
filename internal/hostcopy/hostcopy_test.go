package hostcopy_test

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/internal/hostcopy"
)

func TestPiecesSetEveryByteOfABoxAndNoOther(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	patterns := [][]byte{nil, nil, {0}, {9}, {0, 0, 1}, bytes.Repeat([]byte{1, 2, 3, 4, 5}, 13)}
	for range 2000 {
		b := backend.Box{Pattern: patterns[r.IntN(len(patterns))], Rows: 1 + r.IntN(3), Planes: 1 + r.IntN(3)}
		unit := max(1, len(b.Pattern))
		b.Width = unit * (1 + r.IntN([]int{40, 40, 40, 20_000 / unit}[r.IntN(4)]))
		b.Dst.Pitch, b.Src.Pitch = b.Width+r.IntN(3), b.Width+r.IntN(3)
		b.DstPlanePitch, b.SrcPlanePitch = b.Rows*b.Dst.Pitch+r.IntN(3), b.Rows*b.Src.Pitch+r.IntN(3)
		got, src := bytes.Repeat([]byte{0xff}, 1+b.Planes*b.DstPlanePitch+1), make([]byte, b.Planes*b.SrcPlanePitch)
		for i := range src {
			src[i] = byte(i % 251)
		}
		want := bytes.Clone(got)
		for i := range b.Rows * b.Planes {
			y, z := i%b.Rows, i/b.Rows
			row := src[z*b.SrcPlanePitch+y*b.Src.Pitch:][:b.Width]
			if b.Pattern != nil {
				row = bytes.Repeat(b.Pattern, b.Width/unit)
			}
			copy(want[1+z*b.DstPlanePitch+y*b.Dst.Pitch:], row)
		}
		b.Dst.Host, b.Src.Host = unsafe.Pointer(&got[1]), unsafe.Pointer(&src[0])
		n := 1 + r.IntN(5)
		for _, i := range r.Perm(n) {
			hostcopy.Move(&b, i, i+1, n)
		}
		if !bytes.Equal(got, want) {
			t.Fatalf("%+v is wrong in %d pieces", b, n)
		}
	}
}
