package kernels

import (
	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/kernel"
)

// MatMul sets C to A × B. All are N × N, stored by rows.
//
// A block computes a tile of the product, from strips of the operands that it
// stages in its own memory. A group takes a few rows of one panel of the tile,
// and each of its lanes keeps a few columns of those rows in registers: so the
// left operand is the same in every lane, and the right one is adjacent.
type MatMul struct {
	N       int
	A, B, C kernel.View[float32]
	Tile    Tile `kernel:"const"`
}

// A Tile is how [MatMul] divides its work.
type Tile struct {
	Height, Width int
	Depth         int // of a strip
	// Each of Lanes lanes holds Rows × Columns sums.
	Rows, Columns, Lanes int
}

// TileFor returns the tile that suits a device and matrices of side n.
func TileFor(p acc.Properties, n int) Tile {
	t := Tile{Height: 64, Width: 64, Depth: 32, Rows: 8, Columns: 2, Lanes: 32}
	if p.Kind == acc.GPU || p.Asynchronous {
		for t.bytes() > p.SharedBytes && t.Depth > 8 {
			t.Depth /= 2
		}
		if t.bytes() > p.SharedBytes {
			t.Height, t.Rows = 32, 4
		}
		return t
	}
	// The sums must stay in vector registers, and a panel of the right strip in the first cache.
	t = Tile{Height: 80, Width: 128, Depth: 128, Rows: 5, Columns: 2, Lanes: 8}
	if p.Engine == "avx512" { // which comes with four times the registers, and a larger second cache
		t = Tile{Height: 256, Width: 256, Depth: 128, Rows: 8, Columns: 2, Lanes: 16}
	}
	// A large tile stages less for each product, but every worker needs several.
	for t.Width > 64 && pieces(n, t.Height)*pieces(n, t.Width) < 4*p.Workers {
		t.Height, t.Width = t.Height/2, t.Width/2
	}
	t.Depth = min(t.Depth, t.Width)
	return t
}

func (t Tile) bytes() int { return 4 * (t.Height*t.Width + t.Depth*(t.Height+t.Width)) }

func pieces(n, each int) int { return (n + each - 1) / each }

// Blocks returns the number of blocks to launch.
func (k MatMul) Blocks() int { return pieces(k.N, k.Tile.Height) * pieces(k.N, k.Tile.Width) }

// Run implements [kernel.Kernel].
func (k MatMul) Run(b kernel.Block) {
	t := k.Tile
	across, panel := pieces(k.N, t.Width), t.Columns*t.Lanes
	top, side := b.Index()/across*t.Height, b.Index()%across*t.Width
	left, right := kernel.Shared[float32](b, t.Height*t.Depth), kernel.Shared[float32](b, t.Depth*t.Width)
	product := kernel.Shared[float32](b, t.Height*t.Width)
	for first := 0; first < k.N; first += t.Depth {
		k.stage(b, left, k.A.In(b), top, first, t.Height, t.Depth, t.Depth)
		k.stage(b, right, k.B.In(b), first, side, t.Depth, t.Width, panel)
		down := t.Height / t.Rows
		for g := range b.Groups(down * t.Width / panel) {
			row, p := g.Index()%down*t.Rows, g.Index()/down
			if top+row < k.N && side+p*panel < k.N {
				t.multiply(b, g, product[(p*t.Height+row)*panel:], left[row*t.Depth:], right[p*t.Depth*panel:])
			}
		}
	}
	c := k.C.In(b)
	for g := range b.Groups(min(t.Height, k.N-top)) {
		for p := range t.Width / panel {
			for lane := range g.Lanes(min(panel, k.N-side-p*panel)) {
				c[(top+g.Index())*k.N+side+p*panel+lane] = product[(p*t.Height+g.Index())*panel+lane]
			}
		}
	}
}

// multiply adds, to some rows of a panel of the product, those rows of the left
// strip times a panel of the right one.
func (t Tile) multiply(b kernel.Block, g kernel.Group, product, left, right []float32) {
	panel := t.Columns * t.Lanes
	for lane := range g.Lanes(t.Lanes) {
		sums := kernel.Local[float32](b, t.Rows*t.Columns)
		for i := range sums {
			sums[i] = product[i*t.Lanes+lane]
		}
		for j := range t.Depth {
			for r := range t.Rows {
				for c := range t.Columns {
					sums[r*t.Columns+c] += left[r*t.Depth+j] * right[j*panel+c*t.Lanes+lane]
				}
			}
		}
		for i, sum := range sums {
			product[i*t.Lanes+lane] = sum
		}
	}
}

// stage fills a strip, panel after panel, from the part of a matrix that starts
// at a row and column, with zeros past the matrix's edges.
func (k MatMul) stage(b kernel.Block, strip, matrix []float32, top, side, height, width, panel int) {
	for g := range b.Groups(height) {
		row := top + g.Index()
		if row < k.N && side+width <= k.N {
			from := matrix[row*k.N+side:][:width]
			for p := range width / panel {
				for lane := range g.Lanes(panel) {
					strip[(p*height+g.Index())*panel+lane] = from[p*panel+lane]
				}
			}
			continue
		}
		for p := range width / panel {
			for lane := range g.Lanes(panel) {
				var x float32
				if column := side + p*panel + lane; row < k.N && column < k.N {
					x = matrix[row*k.N+column]
				}
				strip[(p*height+g.Index())*panel+lane] = x
			}
		}
	}
}
