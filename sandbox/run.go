package sandbox

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/cputime"
	"github.com/grotto-run/grotto/sandbox/internal/qjs"
)

// slice is how long a guest computes before it lets others, and needs a lane.
const slice = time.Millisecond

// A Run is the terms of one load or call.
type Run struct {
	Budget *Budget
	// Timeout bounds its time, apart from any wait for the engine. Zero sets no bound.
	Timeout time.Duration
	// Owner is what its host functions get from their call's Owner method.
	Owner any
}

// A run is a load or call in progress. It is the guest's host, and its host
// functions' call. Only Hold and Release may be used off the guest's goroutine.
type run struct {
	Run
	machine  *Machine
	tenant   *tenant
	instance *qjs.Instance
	ctx      context.Context
	stop     context.CancelCauseFunc
	expiry   *time.Timer
	began    time.Time
	loop
	states map[any]any

	// computing is set while the goroutine is locked to a thread, whose clock was last read at lastRead.
	computing        bool
	lastRead         time.Duration
	spent, nextYield time.Duration
	hasLane          bool

	// size is the guest's memory, and grown is how much of it this run added.
	size, grown int
	held        atomic.Int64
	working     sync.WaitGroup
	// halted is set once the guest has been stopped part-way.
	halted bool
}

func (m *Machine) newRun(ctx context.Context, tenant string, terms Run) *run {
	r := &run{Run: terms, machine: m, tenant: m.join(tenant), began: time.Now(), nextYield: slice}
	r.ctx, r.stop = context.WithCancelCause(ctx)
	if terms.Timeout > 0 {
		r.expiry = time.AfterFunc(terms.Timeout, func() { r.stop(TimedOut(terms.Timeout)) })
	}
	return r
}

// TimedOut returns the error for a call that has had all its time.
func TimedOut(limit time.Duration) *abi.Error {
	return abi.Errorf(abi.CodeTimeout, "it took more than its %v", limit).WithRemedies(abi.Remedy{Kind: abi.RemedyRaiseLimit, Names: []string{"timeoutMs"}})
}

// finish ends all that the run began, and gives back what it was charged.
func (r *run) finish() {
	r.stop(context.Canceled)
	if r.expiry != nil {
		r.expiry.Stop()
	}
	r.working.Wait()
	for _, state := range r.states {
		if closer, ok := state.(interface{ Close() }); ok {
			closer.Close()
		}
	}
	r.Release(int(r.held.Load()))
	_ = r.Budget.Parent.hold(-r.grown)
	r.machine.release(r.tenant, r.size)
	r.machine.leave(r.tenant)
}

// turn runs work on the CPU clock.
func (r *run) turn(work func() error) error {
	// A turn that finished keeps its result. The next one finds the budget spent.
	defer r.pause() //nolint:errcheck
	err := r.resume()
	if err == nil {
		err = work()
	}
	r.halted = r.halted || err != nil
	return err
}

func (r *run) resume() error {
	if r.spent >= slice && r.tenant.lanes != nil {
		select {
		case r.tenant.lanes <- struct{}{}:
			r.hasLane = true
		case <-r.ctx.Done():
		}
	}
	runtime.LockOSThread()
	r.computing, r.lastRead = true, cputime.Thread()
	if r.ctx.Err() != nil {
		return Interrupted(r.ctx)
	}
	return r.Budget.Spend(0)
}

func (r *run) pause() error {
	err := r.charge()
	r.computing = false
	runtime.UnlockOSThread()
	if r.hasLane {
		<-r.tenant.lanes
		r.hasLane = false
	}
	return err
}

func (r *run) charge() error {
	now := cputime.Thread()
	elapsed := now - r.lastRead
	r.lastRead = now
	r.spent += elapsed
	return r.Budget.Spend(elapsed)
}

// Tick implements [qjs.Host].
func (r *run) Tick() error { return r.Check() }

// Check implements meter.Meter.
func (r *run) Check() error {
	if !r.computing {
		return nil
	}
	err := r.charge()
	if err == nil && r.spent >= r.nextYield {
		r.nextYield = r.spent + slice
		_ = r.pause()
		runtime.Gosched()
		err = r.resume()
	}
	if err != nil {
		r.stop(err)
	}
	if r.ctx.Err() != nil {
		return Interrupted(r.ctx)
	}
	return nil
}

// Resize implements [qjs.Host].
func (r *run) Resize(bytes int) error {
	if limit := r.Budget.MemoryBytes; limit > 0 && bytes > limit {
		return r.Budget.memoryError()
	}
	added := bytes - r.size
	var err error
	if r.size > 0 {
		r.grown += added
		err = r.Budget.Parent.hold(added)
	}
	r.size = bytes
	return errors.Join(err, r.machine.reserve(r.tenant, added, bytes))
}

// Hold implements meter.Meter.
func (r *run) Hold(bytes int) error {
	held := r.held.Add(int64(bytes))
	err := r.Budget.hold(bytes)
	if full := r.machine.reserve(r.tenant, bytes, int(held)); err == nil {
		err = full
	}
	if err != nil && bytes > 0 {
		r.stop(err)
	}
	return err
}

// Stop implements hostfn.Call.
func (r *run) Stop(err error) { r.stop(err) }

// Release implements meter.Meter.
func (r *run) Release(bytes int) { _ = r.Hold(-bytes) }

// Now implements [qjs.Host]. It never goes back.
func (r *run) Now() time.Time { return time.Unix(0, r.began.UnixNano()).Add(time.Since(r.began)) }

// Context implements hostfn.Call.
func (r *run) Context() context.Context { return r.ctx }

// State implements hostfn.Call.
func (r *run) State(key any, create func() any) any {
	state, ok := r.states[key]
	if !ok {
		if r.states == nil {
			r.states = map[any]any{}
		}
		state = create()
		r.states[key] = state
	}
	return state
}

// Owner implements hostfn.Call.
func (r *run) Owner() any { return r.Run.Owner }

// Memory returns the guest's whole memory, for tests of what it can see.
func (r *run) Memory() []byte { return r.instance.Memory() }
