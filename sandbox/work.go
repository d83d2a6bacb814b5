package sandbox

import (
	"context"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/meter"
)

// Work keeps a thread while it waits, and Go ends a process that has 10,000 of them.
// So past maxWork at once, it is refused for a tenant that has more than lightRuns.
const (
	maxWork   = 4096
	lightRuns = 16
)

// Work runs Go code on a guest's terms. The budget is charged for all that this
// goroutine computes, and for what is held through the context's [meter.Worker].
func (m *Machine) Work(
	ctx context.Context, tenant string, budget *Budget, work func(context.Context) error,
) (err error) {
	r := m.newRun(ctx, tenant, Run{Budget: budget})
	defer r.finish()
	defer m.working.Add(-1)
	if m.working.Add(1) > maxWork && m.countRuns(r.tenant) > lightRuns {
		return abi.Errorf(abi.CodeOverloaded, "too many plugins are at work now").
			WithHint("try again, with fewer calls at once")
	}
	r.measure(func() { err = work(meter.With(r.ctx, r)) })
	if err != nil && r.ctx.Err() != nil {
		return Interrupted(r.ctx)
	}
	return err
}

func (m *Machine) countRuns(t *tenant) int {
	m.mu.Lock()
	defer m.unlock()
	return len(t.runs)
}

// Compute implements meter.Worker.
func (r *run) Compute(work func() error) error {
	if r.computing {
		return work()
	}
	return r.compute(work)
}

// InLane runs work that cannot be interrupted, once it is the tenant's turn on a core.
func (m *Machine) InLane(ctx context.Context, tenant string, budget *Budget, work func()) error {
	r := m.newRun(ctx, tenant, Run{Budget: budget})
	defer r.finish()
	r.task.IsLong = true
	return r.compute(func() error {
		work()
		return nil
	})
}
