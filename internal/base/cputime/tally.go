// Package cputime reads CPU clocks, and adds up the CPU time that is spent for a request.
package cputime

import (
	"context"
	"sync/atomic"
	"time"
)

// A Tally adds up the CPU time of all the guests, built-ins and child processes
// that run under a context. Time spent waiting is no part of it. It is safe for concurrent use.
type Tally struct {
	total atomic.Int64
	// outer is the tally that the context already had, if any.
	outer *Tally
}

type tallyKey struct{}

// WithTally returns a context under which [Add] adds to a new tally, and to any that ctx has.
func WithTally(ctx context.Context) (context.Context, *Tally) {
	outer, _ := ctx.Value(tallyKey{}).(*Tally)
	tally := &Tally{outer: outer}
	return context.WithValue(ctx, tallyKey{}, tally), tally
}

// Add adds CPU time to each tally of a context.
func Add(ctx context.Context, cpu time.Duration) {
	tally, _ := ctx.Value(tallyKey{}).(*Tally)
	for ; tally != nil; tally = tally.outer {
		tally.total.Add(int64(cpu))
	}
}

// Total returns the CPU time of the work that has ended so far.
func (t *Tally) Total() time.Duration { return time.Duration(t.total.Load()) }
