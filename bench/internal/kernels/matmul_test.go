package kernels_test

import (
	"slices"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/bench/internal/kernels"
	"github.com/guanaco-hpc/guanaco/bench/internal/plain"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// A checksum is a mean, and would not notice elements in the wrong places.
func TestMatMulPutsEachElementInItsPlaceWithAnyTile(t *testing.T) {
	const n = 277
	dev, err := acc.Default()
	if err != nil {
		t.Fatal(err)
	}
	a, b, c, want := make([]float32, n*n), make([]float32, n*n), make([]float32, n*n), make([]float32, n*n)
	for i := range a {
		a[i], b[i] = float32(i%11), float32(i%13-6)
	}
	plain.MatMul(want, a, b, n)
	view := func(s []float32) kernel.View[float32] {
		buffer, err := acc.WrapSlice(dev, s)
		if err != nil {
			t.Fatal(err)
		}
		return buffer.View()
	}
	q := queue.Blocking(dev)
	defer q.Close()
	for _, p := range []acc.Properties{
		{Engine: "avx512", Workers: 1}, {Engine: "avx512", Workers: 64}, {Engine: "avx2", Workers: 1}, {Engine: "avx2", Workers: 64},
		{Kind: acc.GPU, SharedBytes: 48 << 10}, {Kind: acc.GPU, SharedBytes: 30 << 10}, {Kind: acc.GPU, SharedBytes: 14 << 10},
	} {
		clear(c)
		k := kernels.MatMul{N: n, A: view(a), B: view(b), C: view(c), Tile: kernels.TileFor(p, n)}
		if err := q.Enqueue(queue.Blocks(k.Blocks(), k)); err != nil || !slices.Equal(c, want) {
			t.Errorf("with %+v the product is wrong: %v", k.Tile, err)
		}
		if tile := k.Tile; p.Kind == acc.GPU && 4*(tile.Height*tile.Width+tile.Depth*(tile.Height+tile.Width)) > p.SharedBytes {
			t.Errorf("%+v does not fit %d bytes", tile, p.SharedBytes)
		}
	}
}
