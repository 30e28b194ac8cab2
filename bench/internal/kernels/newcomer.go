package kernels

import "github.com/guanaco-hpc/guanaco/kernel"

// These kernels are written the first way that comes to mind, and must stay so:
// they measure what the compiler does for code that nobody has tuned.

// Blur smooths an N × N image with 5 × 5 binomial weights, repeating its edges.
type Blur struct {
	N        int
	From, To kernel.View[uint8]
}

// Run implements [kernel.Kernel].
func (k Blur) Run(b kernel.Block) {
	from, to, n := k.From.In(b), k.To.In(b), k.N
	weights := [5]int{1, 4, 6, 4, 1}
	for at := range b.Elements2(kernel.Index2{}, kernel.Index2{X: n, Y: n}) {
		sum := 0
		for dy := -2; dy <= 2; dy++ {
			for dx := -2; dx <= 2; dx++ {
				x, y := min(max(at.X+dx, 0), n-1), min(max(at.Y+dy, 0), n-1)
				sum += weights[dy+2] * weights[dx+2] * int(from[y*n+x])
			}
		}
		to[at.Y*n+at.X] = uint8(sum / 256)
	}
}

// Life takes one step of Conway's game on a torus of side N.
type Life struct {
	N        int
	From, To kernel.View[uint8]
}

// Run implements [kernel.Kernel].
func (k Life) Run(b kernel.Block) {
	from, to, n := k.From.In(b), k.To.In(b), k.N
	for i := range b.Elements(n * n) {
		x, y := i%n, i/n
		var neighbours uint8
		for dy := -1; dy <= 1; dy++ {
			for dx := -1; dx <= 1; dx++ {
				if dx != 0 || dy != 0 {
					neighbours += from[(y+dy+n)%n*n+(x+dx+n)%n]
				}
			}
		}
		if neighbours == 3 || neighbours == 2 && from[i] == 1 {
			to[i] = 1
		} else {
			to[i] = 0
		}
	}
}

// KMeans labels each point with the nearest centre. Both have Dims coordinates, side by side.
type KMeans struct {
	Dims            int
	Points, Centres kernel.View[float32]
	Labels          kernel.View[int32]
}

// Run implements [kernel.Kernel].
func (k KMeans) Run(b kernel.Block) {
	points, centres, labels := k.Points.In(b), k.Centres.In(b), k.Labels.In(b)
	for i := range b.Elements(len(labels)) {
		nearest, least := 0, float32(1e30)
		for c := range len(centres) / k.Dims {
			var distance float32
			for d := range k.Dims {
				gap := points[i*k.Dims+d] - centres[c*k.Dims+d]
				distance += gap * gap
			}
			if distance < least {
				nearest, least = c, distance
			}
		}
		labels[i] = int32(nearest)
	}
}

// Softmax turns each row of From into probabilities.
type Softmax struct {
	Columns  int
	From, To kernel.View[float32]
}

// Run implements [kernel.Kernel].
func (k Softmax) Run(b kernel.Block) {
	from, to := k.From.In(b), k.To.In(b)
	for r := range b.Elements(len(from) / k.Columns) {
		row, out := from[r*k.Columns:(r+1)*k.Columns], to[r*k.Columns:(r+1)*k.Columns]
		highest := row[0]
		for _, x := range row {
			highest = max(highest, x)
		}
		var sum float32
		for c, x := range row {
			out[c] = kernel.Exp(x - highest)
			sum += out[c]
		}
		for c := range out {
			out[c] /= sum
		}
	}
}

// The fates of a photon.
const (
	Reflected = iota
	Absorbed
	Transmitted
)

// Photons follows N photons through a slab that scatters them, and counts their fates.
type Photons struct {
	N         int
	Thickness float32 // in mean free paths
	Albedo    float32 // the chance of surviving a collision
	Fates     kernel.View[uint32]
}

// Run implements [kernel.Kernel].
func (k Photons) Run(b kernel.Block) {
	fates := k.Fates.In(b)
	for i := range b.Elements(k.N) {
		random := NewXorshift(i)
		depth, cosine := float32(0), float32(1)
		for {
			depth -= cosine * kernel.Log(random.Next())
			if depth < 0 {
				fates[Reflected]++
				break
			}
			if depth > k.Thickness {
				fates[Transmitted]++
				break
			}
			if random.Next() > k.Albedo {
				fates[Absorbed]++
				break
			}
			cosine = 2*random.Next() - 1
		}
	}
}

// An Xorshift makes random numbers in a way that is short in any language.
type Xorshift uint32

// NewXorshift returns the generator of item i.
func NewXorshift(i int) Xorshift { return Xorshift(uint32(i)*2654435761 | 1) }

// Next returns a number above 0 and up to 1.
func (x *Xorshift) Next() float32 {
	*x ^= *x << 13
	*x ^= *x >> 17
	*x ^= *x << 5
	return float32(*x>>8+1) / (1 << 24)
}

// A Ball is an element of an array of structs.
type Ball struct {
	Place, Velocity [3]float32
	Drag            float32
	Bounces         int32
}

// Bounce moves balls under gravity and drag, in the unit cube.
type Bounce struct {
	Step     float32
	From, To kernel.View[Ball]
}

// Run implements [kernel.Kernel].
func (k Bounce) Run(b kernel.Block) {
	from, to := k.From.In(b), k.To.In(b)
	for i := range b.Elements(len(from)) {
		to[i] = from[i].Moved(k.Step)
	}
}

// Moved returns the ball a step later.
func (ball Ball) Moved(step float32) Ball {
	ball.Velocity[2] -= 9.81 * step
	for axis := range 3 {
		ball.Velocity[axis] *= 1 - ball.Drag*step
		ball.Place[axis] += ball.Velocity[axis] * step
		if ball.Place[axis] < 0 || ball.Place[axis] > 1 {
			ball.Velocity[axis] = -ball.Velocity[axis]
			ball.Bounces++
		}
	}
	return ball
}
