// Heat solves the heat equation on a periodic square, cut into a strip for each
// rank. While the halos travel, the cells that need none are advanced.
//
//	go run . -ranks 3
//	go build && mpirun -n 3 ./heat
package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/comm"
	_ "github.com/guanaco-hpc/guanaco/comm/mpi"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }

func at(x, y int) kernel.Index2 { return kernel.Index2{X: x, Y: y} }

// Step advances the cells from Lo up to Hi by one explicit step.
type Step struct {
	Rate     float32 // diffusivity × time step / cell width²
	From, To kernel.View2[float32]
	Lo, Hi   kernel.Index2
}

func (k Step) Run(b kernel.Block) {
	u, next := k.From.In(b), k.To.In(b)
	for p := range b.Elements2(k.Lo, k.Hi) {
		x, y := p.X, p.Y
		around := u.At(x-1, y) + u.At(x+1, y) + u.At(x, y-1) + u.At(x, y+1)
		next.Set(x, y, u.At(x, y)+k.Rate*(around-4*u.At(x, y)))
	}
}

// advance does one step of a strip that has a halo of one cell.
func advance(q *queue.Queue, halo *comm.Halo[float32], k Step) error {
	over := func(lo, hi kernel.Index2) {
		k.Lo, k.Hi = lo, hi
		_ = q.Enqueue(queue.Over(max(0, (hi.X-lo.X)*(hi.Y-lo.Y)), k)) // The next wait reports any error.
	}
	nx, ny := k.From.Size().X-2, k.From.Size().Y-2
	if err := halo.Start(kernel.View3[float32](k.From)); err != nil {
		return err
	}
	over(at(2, 2), at(nx, ny))
	if err := halo.Wait(); err != nil {
		return err
	}
	over(at(1, 1), at(nx+1, 2))
	over(at(1, ny), at(nx+1, ny+1))
	over(at(1, 2), at(2, ny))
	over(at(nx, 2), at(nx+1, ny))
	return nil
}

// diffuse advances this rank's strip of temperatures.
func diffuse(ctx context.Context, c *comm.Comm, u kernel.Slice2[float32], rate float32, steps int) (err error) {
	dev, err := open(c)
	if err != nil {
		return err
	}
	q := queue.NonBlocking(dev, queue.WithContext(ctx))
	port := comm.NewPort(c, q)
	defer func() { err = errors.Join(err, port.Close(), dev.Close()) }() // The device frees its buffers.

	nx, ny := u.Size().X, u.Size().Y
	var grids [2]kernel.View2[float32]
	for i := range grids {
		buffer, err := acc.Alloc2[float32](dev, nx+2, ny+2)
		if err != nil {
			return err
		}
		grids[i] = buffer.View()
	}
	layout := comm.HaloLayout{Ranks: [3]int{1, c.Size()}, Width: [3]int{1, 1}, Periodic: [3]bool{true, true}}
	halo, err := comm.NewHalo[float32](port, 0, layout, kernel.Index3{X: nx + 2, Y: ny + 2, Z: 1})
	if err != nil {
		return err
	}
	inside := func(step int) kernel.View2[float32] { return grids[step%2].Sub(at(1, 1), at(nx+1, ny+1)) }
	_ = q.Enqueue(queue.Upload2(inside(0), u))
	for step := range steps {
		if err := advance(q, halo, Step{Rate: rate, From: grids[step%2], To: grids[1-step%2]}); err != nil {
			return err
		}
	}
	_ = q.Enqueue(queue.Download2(u, inside(steps)))
	return q.Wait(ctx)
}

// open deals the default backend's devices to the ranks of a host.
func open(c *comm.Comm) (*acc.Device, error) {
	backend, first, err := acc.DefaultBackend()
	if err != nil {
		return nil, err
	}
	devices, err := acc.Devices(backend)
	if err != nil {
		return nil, err
	}
	return acc.Open(backend, (first+c.LocalRank())%max(1, len(devices)), acc.Config{})
}

// wave is one period of a diagonal wave on n × n cells, which each step only scales.
func wave(n, x, y int) float64 { return math.Cos(2 * math.Pi * float64(x+y) / float64(n)) }

// decay is that factor, over a number of steps.
func decay(n int, rate float64, steps int) float64 {
	return math.Pow(1-4*rate*(1-wave(n, 1, 0)), float64(steps))
}

// solve lets the wave diffuse, and returns all its rows on rank 0.
func solve(ctx context.Context, c *comm.Comm, n int, rate float32, steps int) ([]float32, error) {
	top, bottom := n*c.Rank()/c.Size(), n*(c.Rank()+1)/c.Size()
	u := make([]float32, n*(bottom-top))
	for i := range u {
		u[i] = float32(wave(n, i%n, top+i/n))
	}
	if err := diffuse(ctx, c, kernel.NewSlice2(u, at(n, bottom-top), n), rate, steps); err != nil {
		return nil, err
	}
	strips, err := comm.Gather(c, 0, u)
	return slices.Concat(strips...), err
}

var ranks = flag.Int("ranks", 0, "how many to run in this process, if no launcher started it")

func main() {
	const n, rate, steps = 100, 0.2, 500
	flag.Parse()
	err := comm.Run(context.Background(), *ranks, func(ctx context.Context, c *comm.Comm) error {
		u, err := solve(ctx, c, n, rate, steps)
		if err == nil && c.Rank() == 0 {
			fmt.Printf("the crest is at %.4f, and in theory at %.4f\n", u[0], decay(n, rate, steps))
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
}
