package comm

import (
	"cmp"
	"fmt"
	"slices"
)

// nextCollective returns the tag that keeps a collective's messages from all others.
func (c *Comm) nextCollective() int64 { return -c.collectives.Add(1) }

// A collective sends and receives elements under a tag of its own.
type collective[T any] struct {
	*Comm
	tag   int64
	sends []*Request
}

func begin[T any](c *Comm, root int) (*collective[T], error) {
	return &collective[T]{Comm: c, tag: c.nextCollective()}, check[T](c, root)
}

func (c *collective[T]) send(to int, data []T) {
	r := newRequest[T](c.Comm, to, c.tag)
	r.data = hostData(data)
	c.rank.send(r)
	c.sends = append(c.sends, r)
}

// receive returns a message from each of the ranks, in their order.
func (c *collective[T]) receive(from ...int) ([][]T, error) {
	requests := make([]*Request, len(from))
	for i, peer := range from {
		requests[i] = newRequest[T](c.Comm, peer, c.tag)
		requests[i].anySize = true
		c.rank.receive(requests[i])
	}
	parts := make([][]T, len(from))
	var first error
	for i, r := range requests {
		data, err := received[T](r)
		parts[i], first = data, cmp.Or(first, err)
	}
	return parts, first
}

// end waits for the sends, and returns err or else their failure.
func (c *collective[T]) end(err error) error { return cmp.Or(err, WaitAll(c.sends...)) }

// Broadcast returns the root's data on every rank: data itself on the root, and
// a new slice on the others, whose own data are ignored.
func Broadcast[T any](c *Comm, root int, data []T) ([]T, error) {
	tree, err := begin[T](c, root)
	if err != nil {
		return nil, err
	}
	// Counted from the root, a rank's parent is itself without its highest bit.
	me, bit := (c.Rank()-root+c.Size())%c.Size(), 1
	for bit <= me {
		bit *= 2
	}
	if me != 0 {
		parts, err := tree.receive((me - bit/2 + root) % c.Size())
		if err != nil {
			return nil, err
		}
		data = parts[0]
	}
	for ; me+bit < c.Size(); bit *= 2 {
		tree.send((me+bit+root)%c.Size(), data)
	}
	return data, tree.end(nil)
}

// Gather returns a copy of every rank's data, by rank, on the root, and nil on
// the others. The lengths may differ.
func Gather[T any](c *Comm, root int, data []T) ([][]T, error) {
	star, err := begin[T](c, root)
	if err != nil {
		return nil, err
	}
	star.send(root, data)
	if c.Rank() != root {
		return nil, star.end(nil)
	}
	return star.collect(func(int) bool { return true })
}

// collect receives from the ranks that send, and ends the collective.
func (c *collective[T]) collect(sends func(rank int) bool) ([][]T, error) {
	var from []int
	for peer := range c.Size() {
		if sends(peer) {
			from = append(from, peer)
		}
	}
	parts, err := c.receive(from...)
	if err = c.end(err); err != nil {
		return nil, err
	}
	all := make([][]T, c.Size())
	for i, peer := range from {
		all[peer] = parts[i]
	}
	return all, nil
}

// AllGather is [Gather] with the result on every rank.
func AllGather[T any](c *Comm, data []T) ([][]T, error) {
	parts, err := Gather(c, 0, data)
	if err != nil {
		return nil, err
	}
	var lengths []int
	for _, part := range parts {
		lengths = append(lengths, len(part))
	}
	if lengths, err = Broadcast(c, 0, lengths); err != nil {
		return nil, err
	}
	joined, err := Broadcast(c, 0, slices.Concat(parts...))
	if err != nil {
		return nil, err
	}
	parts = make([][]T, c.Size())
	for i, n := range lengths {
		parts[i], joined = joined[:n:n], joined[n:]
	}
	return parts, nil
}

// AllToAll sends parts[i] to rank i, and returns by rank what the ranks sent to
// this one. The lengths may differ, and an empty part costs no message.
func AllToAll[T any](c *Comm, parts [][]T) ([][]T, error) {
	if len(parts) != c.Size() {
		return nil, fmt.Errorf("comm: AllToAll has %d parts for %d ranks", len(parts), c.Size())
	}
	direct, err := begin[T](c, 0)
	if err != nil {
		return nil, err
	}
	var notices []notice
	for to, part := range parts {
		if len(part) > 0 {
			direct.send(to, part)
			notices = append(notices, notice{int32(c.Rank()), int32(to)})
		}
	}
	if notices, err = route(c, notices); err != nil {
		return nil, direct.end(err)
	}
	sends := make([]bool, c.Size())
	for _, n := range notices {
		sends[n.from] = true
	}
	return direct.collect(func(rank int) bool { return sends[rank] })
}

// A notice announces a message.
type notice struct{ from, to int32 }

// route takes each notice to its rank in log2(size) rounds: in each, those whose
// remaining way has the round's bit go that far round the ring.
func route(c *Comm, notices []notice) ([]notice, error) {
	ring, err := begin[notice](c, 0)
	if err != nil {
		return nil, err
	}
	me, size := c.Rank(), c.Size()
	for bit := 1; bit < size; bit *= 2 {
		var stay, leave []notice
		for _, n := range notices {
			if ((int(n.to)-me+size)%size)&bit != 0 {
				leave = append(leave, n)
			} else {
				stay = append(stay, n)
			}
		}
		ring.send((me+bit)%size, leave)
		came, err := ring.receive((me - bit + size) % size)
		if err != nil {
			return nil, ring.end(err)
		}
		notices = slices.Concat(stay, came[0])
	}
	return notices, ring.end(nil)
}
