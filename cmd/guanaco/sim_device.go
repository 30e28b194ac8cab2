package main

import (
	"hash/fnv"
	"io"
	"slices"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/comm"
)

// shared is [deviceFlags.forRank], and also shares out the workers of a CPU among
// the ranks that may run on the same cores, unless the user gave a number. It is a collective.
func (f deviceFlags) shared(c *comm.Comm) (deviceFlags, error) {
	f, _, err := f.forRank(c)
	if err != nil {
		return f, err
	}
	// A launcher binds ranks to sets of cores that are either the same or apart.
	cores := fnv.New64()
	_, _ = io.WriteString(cores, c.Host()+affinity()) // a hash takes any write
	all, err := comm.AllGather(c, []uint64{cores.Sum64()})
	if err != nil {
		return f, err
	}
	sharing := len(slices.DeleteFunc(all, func(other []uint64) bool { return other[0] != cores.Sum64() }))
	p, err := f.describe()
	if p.Kind == acc.CPU && f.Within.Workers == 0 && sharing > 1 {
		f.Within.Workers = max(p.Workers/sharing, 1)
	}
	return f, err
}
