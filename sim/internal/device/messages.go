package device

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/kernel"
)

// A Tag names a kind of message. One rank never has two of a kind under way to
// another, so these few serve any number of ranks, species, tiles and steps.
type Tag int

// The tags.
const (
	// Cells are those of a store.
	Cells Tag = iota
	// Headcounts announce Travellers, the particles that change ranks.
	Headcounts
	Travellers
	// pieces go to and from rank 0.
	pieces
	tags
)

// CheckTags returns an error if the ranks allow too few tags.
func CheckTags(c *comm.Comm) error {
	if c.Size() > 1 && c.MaxTag() < int(tags)-1 {
		return fmt.Errorf("a simulation needs message tags up to %d, and the ranks allow only up to %d", tags-1, c.MaxTag())
	}
	return nil
}

// Rank returns the number of this runner among those of its run.
func (r *Runner) Rank() int { return r.ranks.Rank() }

// Ranks returns how many there are.
func (r *Runner) Ranks() int { return r.ranks.Size() }

// start starts a message, unless the runner has failed.
func (r *Runner) start(tag Tag, request func() *comm.Request) {
	if r.err == nil {
		r.flying[tag] = append(r.flying[tag], request())
	}
}

// Send starts to send n elements of a view, from first, once the tasks so far are done.
func Send[T any](r *Runner, to int, tag Tag, view kernel.View[T], first, n int) {
	r.start(tag, func() *comm.Request { return comm.StartSendView(r.port, to, int(tag), view.Slice(first, first+n)) })
}

// Receive starts to receive what [Send] sends.
func Receive[T any](r *Runner, from int, tag Tag, view kernel.View[T], first, n int) {
	r.start(tag, func() *comm.Request { return comm.StartReceiveView(r.port, from, int(tag), view.Slice(first, first+n)) })
}

// Swap starts to send one slice to a rank, and to receive another from it.
func Swap[T any](r *Runner, peer int, tag Tag, out, in []T) {
	r.start(tag, func() *comm.Request { return comm.StartReceive(r.ranks, peer, int(tag), in) })
	r.start(tag, func() *comm.Request { return comm.StartSend(r.ranks, peer, int(tag), out) })
}

// Await waits for the messages with a tag, and reports whether all is well.
func (r *Runner) Await(tag Tag) bool {
	if r.err == nil {
		r.err = comm.WaitAll(r.flying[tag]...)
		r.flying[tag] = r.flying[tag][:0]
	}
	return r.err == nil
}

// ground ends the messages that a failure has left under way, before their
// buffers go. The other ranks could not go on anyway.
func (r *Runner) ground() {
	for _, requests := range r.flying {
		if len(requests) > 0 {
			r.ranks.Abort(cmp.Or(r.err, acc.ErrClosed))
			_ = comm.WaitAll(requests...) // which fail with that error
		}
	}
}

// Fetch returns, on rank 0, what produce returns on another rank, or on rank 0
// itself. Only those two call it. The rank sends nothing until rank 0 is ready.
func Fetch[T any](r *Runner, from int, produce func() []T) (data []T) {
	if r.Rank() == from {
		data = produce()
	}
	Hand[byte](r, 0, from, nil)
	return Hand(r, from, 0, data)
}

// Hand returns, on one rank, the data of another. Only those two call it.
func Hand[T any](r *Runner, from, to int, data []T) []T {
	switch {
	case r.err != nil:
		return nil
	case from == to:
		return data
	case r.Rank() == from:
		r.err = comm.StartSend(r.ranks, to, int(pieces), data).Wait()
		return nil
	}
	data, r.err = comm.Receive[T](r.ranks, from, int(pieces))
	return data
}

// Reduce replaces each value by op over all ranks.
func Reduce[T comm.Number](r *Runner, op comm.Op, values ...*T) {
	if r.Ranks() == 1 {
		return
	}
	all := make([]T, len(values))
	for i, v := range values {
		all[i] = *v
	}
	ReduceAll(r, op, all)
	for i, v := range values {
		*v = all[i]
	}
}

// ReduceAll is [Reduce] for a slice.
func ReduceAll[T comm.Number](r *Runner, op comm.Op, values []T) {
	if r.err == nil && r.Ranks() > 1 {
		r.err = comm.AllReduce(r.ranks, op, values)
	}
}

// Broadcast returns rank 0's value.
func Broadcast[T any](r *Runner, value T) T {
	if all := broadcast(r, []T{value}); len(all) == 1 {
		return all[0]
	}
	return value
}

func broadcast[T any](r *Runner, data []T) []T {
	if r.err == nil && r.Ranks() > 1 {
		data, r.err = comm.Broadcast(r.ranks, 0, data)
	}
	return data
}

// AllToAll sends parts[i] to rank i, and returns what each rank has sent here.
func AllToAll[T any](r *Runner, parts [][]T) [][]T {
	if r.err == nil && r.Ranks() > 1 {
		parts, r.err = comm.AllToAll(r.ranks, parts)
	}
	return parts
}

// Share returns rank 0's error on every rank, or the runner's own if it has failed.
func (r *Runner) Share(err error) error {
	var text []byte
	if err != nil {
		text = []byte(err.Error())
	}
	if text = broadcast(r, text); err == nil && len(text) > 0 {
		err = errors.New(string(text))
	}
	return cmp.Or(r.Wait(), err)
}

// A Poll finds out whether any rank says yes, while they all go on with their work.
type Poll struct {
	request *comm.Request
	yes     [1]int32
}

// Vote starts a poll.
func (r *Runner) Vote(p *Poll, yes bool) {
	if *p = (Poll{}); yes {
		p.yes[0] = 1
	}
	if r.err == nil && r.Ranks() > 1 {
		p.request = comm.StartAllReduce(r.ranks, comm.Max, p.yes[:])
	}
}

// Count waits for a poll and returns its result, which is no if it never started.
func (r *Runner) Count(p *Poll) bool {
	if r.err == nil {
		r.err = p.request.Wait()
	}
	return r.err == nil && p.yes[0] != 0
}
