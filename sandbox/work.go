package sandbox

import (
	"context"
	"runtime"

	"github.com/grotto-run/grotto/internal/base/cputime"
	"github.com/grotto-run/grotto/internal/meter"
)

// Work runs Go code on a guest's terms. The budget is charged for all that this
// goroutine computes, and for what is held through the context's [meter.Worker].
func (m *Machine) Work(ctx context.Context, tenant string, budget *Budget, work func(context.Context) error) error {
	r := m.newRun(ctx, tenant, Run{Budget: budget})
	defer r.finish()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	began := cputime.Thread()
	// The work is done. A caller's next turn finds its budget spent.
	defer func() { _ = budget.Spend(cputime.Thread() - began - r.spent) }()
	err := work(meter.With(r.ctx, r))
	if err != nil && r.ctx.Err() != nil {
		return Interrupted(r.ctx)
	}
	return err
}

// Compute implements meter.Worker.
func (r *run) Compute(work func() error) error {
	if r.computing {
		return work()
	}
	return r.turn(work)
}

// InLane runs work that cannot be interrupted, once the tenant has a core to spare.
func (m *Machine) InLane(ctx context.Context, tenant string, budget *Budget, work func()) error {
	r := m.newRun(ctx, tenant, Run{Budget: budget})
	defer r.finish()
	r.spent = slice
	return r.turn(func() error { work(); return nil })
}

// Reserve counts bytes against the machine's memory and a tenant's share of it, until they are released.
func (m *Machine) Reserve(tenant string, bytes int) (release func(), err error) {
	t := m.join(tenant)
	release = func() {
		m.release(t, bytes)
		m.leave(t)
	}
	if err := m.reserve(t, bytes, bytes); err != nil {
		release()
		return nil, err
	}
	return release, nil
}
