package sandbox

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/grotto-run/grotto/internal/base/cputime"
	"github.com/grotto-run/grotto/sandbox/internal/cores"
	"github.com/grotto-run/grotto/sandbox/internal/qjs"
)

// A Run is the terms of one load or call.
type Run struct {
	Budget *Budget
	// Timeout bounds its time, apart from any wait for the engine. Zero sets no bound.
	Timeout time.Duration
	// Owner is what its host functions get from their call's Owner method.
	Owner any
	// Clock is what the guest's clock says as the run begins. Zero is the present.
	Clock time.Time
}

// A run is a load or call in progress. It is the guest's [qjs.Host], and the call
// that host functions are given. Only Hold and Release may be used off the guest's goroutine.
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
	// working counts the goroutines of its host functions.
	working sync.WaitGroup
	// halted is set once the guest has been stopped part-way.
	halted bool

	task cores.Task
	// computing is set while the goroutine is locked to a thread, whose clock was last read at lastRead.
	computing bool
	lastRead  time.Duration
	// sliceEnd is the task's CPU time at which it next yields.
	sliceEnd time.Duration

	// size is the guest's memory, and grown is how much of it this run added.
	size, grown int
	// held is the host's memory for the run. charged is all that it has from its tenant's share.
	held, charged atomic.Int64
	// isReclaimed is set once the run has been stopped to give its memory to another tenant.
	isReclaimed atomic.Bool
}

func (m *Machine) newRun(ctx context.Context, tenant string, terms Run) *run {
	r := &run{Run: terms, machine: m, began: time.Now(), task: m.cores.NewTask(tenant)}
	r.ctx, r.stop = context.WithCancelCause(ctx)
	if terms.Timeout > 0 {
		r.expiry = time.AfterFunc(terms.Timeout, func() { r.stop(TimedOut(terms.Timeout)) })
	}
	m.addRun(r, tenant)
	return r
}

// endWork stops all that the run began, and waits for it. It may be called again.
func (r *run) endWork() {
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
	r.states = nil
}

// finish ends the run, and gives back the memory that it was charged.
func (r *run) finish() {
	r.endWork()
	_ = r.Budget.hold(-int(r.held.Load()))
	_ = r.Budget.Parent.hold(-r.grown)
	r.machine.removeRun(r)
	cputime.Add(r.ctx, r.task.Spent())
}

// compute runs work that waits for nothing, on the CPU clock and in its tenant's share of the cores.
func (r *run) compute(work func() error) error {
	defer func() {
		// Work that finished keeps its result. The next work finds the budget spent.
		_ = r.stopClock()
		r.task.Stop()
	}()
	err := r.startSlice()
	if err == nil {
		err = work()
	}
	r.halted = r.halted || err != nil
	return err
}

// measure charges for all that this goroutine computes during work, which may wait as it likes.
func (r *run) measure(work func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	began, spentBefore := cputime.Thread(), r.task.Spent()
	defer func() {
		chargedAlready := r.task.Spent() - spentBefore
		// The work is done. A caller finds the budget spent when it next computes.
		_ = r.spend(cputime.Thread() - began - chargedAlready)
		r.task.Stop()
	}()
	work()
}

// startSlice waits for the run's turn on a core, and starts its clock even if it fails.
func (r *run) startSlice() error {
	r.task.Yield(r.ctx)
	r.sliceEnd = r.task.Spent() + cores.Slice
	runtime.LockOSThread()
	r.computing, r.lastRead = true, cputime.Thread()
	if r.ctx.Err() != nil {
		return Interrupted(r.ctx)
	}
	return r.Budget.Spend(0)
}

func (r *run) stopClock() error {
	err := r.readClock()
	r.computing = false
	runtime.UnlockOSThread()
	return err
}

// readClock charges for the time since the clock was last read.
func (r *run) readClock() error {
	now := cputime.Thread()
	elapsed := now - r.lastRead
	r.lastRead = now
	return r.spend(elapsed)
}

func (r *run) spend(cpu time.Duration) error {
	r.task.Charge(cpu)
	return r.Budget.Spend(cpu)
}

// Tick implements [qjs.Host].
func (r *run) Tick() error { return r.Check() }

// Check implements meter.Meter.
func (r *run) Check() error {
	if r.computing {
		if err := r.yieldIfDue(); err != nil {
			r.stop(err)
		}
	}
	if r.ctx.Err() != nil {
		return Interrupted(r.ctx)
	}
	return nil
}

func (r *run) yieldIfDue() error {
	if err := r.readClock(); err != nil || r.task.Spent() < r.sliceEnd {
		return err
	}
	_ = r.stopClock() // The next slice checks the budget.
	runtime.Gosched()
	return r.startSlice()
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
	return errors.Join(err, r.charge(added, bytes))
}

// Hold implements meter.Meter.
func (r *run) Hold(bytes int) error {
	held := r.held.Add(int64(bytes))
	err := r.Budget.hold(bytes)
	if noRoom := r.charge(bytes, int(held)); err == nil {
		err = noRoom
	}
	if err != nil && bytes > 0 {
		r.stop(err)
	}
	return err
}

// charge counts memory against the run's tenant, even if it fails. needed is all that its purpose then takes.
func (r *run) charge(bytes, needed int) error {
	r.charged.Add(int64(bytes))
	r.machine.count(r.tenant, int64(bytes))
	if bytes <= 0 {
		return nil
	}
	if r.isReclaimed.Load() {
		return errReclaimed()
	}
	return r.machine.makeRoom(r.tenant, needed)
}

// Stop implements hostfn.Call.
func (r *run) Stop(err error) { r.stop(err) }

// Release implements meter.Meter.
func (r *run) Release(bytes int) { _ = r.Hold(-bytes) }

// Now implements [qjs.Host]. It never goes back.
func (r *run) Now() time.Time {
	return time.Unix(0, cmp.Or(r.Clock, r.began).UnixNano()).Add(time.Since(r.began))
}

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
