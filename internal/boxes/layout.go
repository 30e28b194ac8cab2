package boxes

import "slices"

// Ways is the number of ways to step -1, 0 or 1 along each axis. Number n and number Ways-1-n are opposite.
const Ways = 27

// Way returns the steps of one of them.
func Way(n int) [3]int { return [3]int{n%3 - 1, n/3%3 - 1, n/9 - 1} }

// A Layout is a grid of ranks, which are numbered with x running fastest.
type Layout struct {
	Ranks    [3]int
	Periodic [3]bool
}

// Neighbour returns the rank that lies some way from another, if there is one.
// Round a periodic axis it may be the same rank.
func (l Layout) Neighbour(rank int, way [3]int) (peer int, ok bool) {
	all := Box{Hi: l.Ranks}
	place := all.At(rank)
	for axis, step := range way {
		next, n := place[axis]+step, l.Ranks[axis]
		if !l.Periodic[axis] && (next < 0 || next == n) {
			return 0, false
		}
		place[axis] = (next + n) % n
	}
	return all.Index(place), way != [3]int{}
}

// Rim plans a transfer across the faces, edges and corners of a rank's own cells.
// Those up to depth within a face go out, and those as far beyond it come in;
// a negative depth turns that round. Along a face the boxes are as wide as span.
// A rank may lie in several ways from another, and gets one message for them all.
func (l Layout) Rim(rank int, own, span Box, depth [3]int) (p Plan) {
	strip := func(way [3]int, outwards int) Box {
		box := span
		for axis, step := range way {
			face := own.Lo[axis]
			if step > 0 {
				face = own.Hi[axis]
			}
			if far := face + outwards*step*depth[axis]; step != 0 {
				box = box.Range(axis, min(face, far), max(face, far))
			}
		}
		return box
	}
	var peers []int
	ways := map[int][][3]int{}
	for n := range Ways {
		if peer, ok := l.Neighbour(rank, Way(n)); ok {
			if ways[peer] == nil {
				peers = append(peers, peer)
			}
			ways[peer] = append(ways[peer], Way(n))
		}
	}
	for _, peer := range peers {
		for _, way := range ways[peer] {
			p.Out.Add(peer, strip(way, -1))
		}
		// What leaves one way arrives from the opposite one, so in the opposite order.
		for _, way := range slices.Backward(ways[peer]) {
			p.In.Add(peer, strip(way, 1))
		}
	}
	return p
}
