// Package meter says who pays for work that the host does for a call.
//
// Code that reads a page, or does anything else whose cost an outsider chooses,
// takes a [Meter] or finds one in its context. A context with no meter refuses
// all work, so that a forgotten meter is a failure and never a missing limit.
package meter

import (
	"context"
	"errors"
	"io"
	"time"
)

// A Meter charges the host's time and memory to one call.
type Meter interface {
	// Check fails once the call is past its CPU budget or has been cancelled.
	// Work that can take more than a millisecond must poll it, and return its error.
	Check() error
	// Hold charges bytes of host memory to the call until they are released or
	// the call ends. If it fails, the call is over: return its error.
	Hold(bytes int) error
	// Release undoes a Hold.
	Release(bytes int)
}

// A Worker is the meter of a call that runs no guest, such as a built-in's. Such
// a call may wait as it likes, so its CPU time is checked only inside Compute.
type Worker interface {
	Meter
	// Compute runs work, which waits for nothing, in its tenant's share of the cores.
	Compute(work func() error) error
}

// A CPUBudget pays for the CPU time of a call's other processes, which its own clock does not see.
type CPUBudget interface {
	// Left returns how much may still be spent, or false if there is no limit.
	Left() (left time.Duration, isLimited bool)
	// Spend charges CPU time, and fails if that was more than was left.
	Spend(cpu time.Duration) error
}

// ErrMissing is the error of all work whose context has no meter.
var ErrMissing = errors.New("work was begun with no meter to charge it to")

type workerKey struct{}

// With returns a context for which [Of] gives worker.
func With(ctx context.Context, worker Worker) context.Context {
	return context.WithValue(ctx, workerKey{}, worker)
}

// Unlimited returns a context whose work is charged to nobody, and stops only when
// ctx ends. It is for tests and tools, which choose their own input.
func Unlimited(ctx context.Context) context.Context { return With(ctx, unlimited{ctx}) }

// Of returns the worker of a context. If it has none, every use of the result fails with [ErrMissing].
func Of(ctx context.Context) Worker {
	if worker, ok := ctx.Value(workerKey{}).(Worker); ok {
		return worker
	}
	return missing{}
}

// Compute is [Worker.Compute] for a context's worker, and for work that has a result.
func Compute[T any](ctx context.Context, work func(Meter) (T, error)) (result T, err error) {
	worker := Of(ctx)
	err = worker.Compute(func() (err error) {
		result, err = work(worker)
		return err
	})
	return result, err
}

type unlimited struct{ ctx context.Context }

func (u unlimited) Check() error                  { return u.ctx.Err() }
func (unlimited) Hold(int) error                  { return nil }
func (unlimited) Release(int)                     {}
func (unlimited) Compute(work func() error) error { return work() }

type missing struct{}

func (missing) Check() error               { return ErrMissing }
func (missing) Hold(int) error             { return ErrMissing }
func (missing) Release(int)                {}
func (missing) Compute(func() error) error { return ErrMissing }

// A ChargedReader holds memory for the bytes that are read.
type ChargedReader struct {
	Source io.Reader
	Meter  Meter
	// Copies is how many times over each byte is held, and Held is the total so far.
	Copies, Held int
}

func (r *ChargedReader) Read(buffer []byte) (int, error) {
	size, err := r.Source.Read(buffer)
	if err := r.Meter.Hold(r.Copies * size); err != nil {
		return 0, err
	}
	r.Held += r.Copies * size
	return size, err
}
