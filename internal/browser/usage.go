package browser

import (
	"context"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/cputime"
	"github.com/grotto-run/grotto/internal/meter"
)

const (
	// maxMemoryBytes bounds all of a browser's processes together, even if its call has no limit.
	maxMemoryBytes = 1 << 30
	watchInterval  = 100 * time.Millisecond
)

// A usage charges a browser's CPU time and memory to its call, as they grow.
type usage struct {
	ctx    context.Context
	leader int
	budget meter.CPUBudget
	// finishing is closed to ask the watcher to end, and finished once it has.
	finishing, finished chan struct{}

	// cpu and heldBytes are what has been charged.
	cpu       time.Duration
	heldBytes int
}

// watchUsage calls stop once a process group has used more than it may. The caller must finish the result.
func watchUsage(ctx context.Context, leader int, budget meter.CPUBudget, stop func(error)) *usage {
	u := &usage{ctx: ctx, leader: leader, budget: budget, finishing: make(chan struct{}), finished: make(chan struct{})}
	go func() {
		defer close(u.finished)
		for ticks := time.Tick(watchInterval); ; {
			select {
			case <-ticks:
				if err := u.charge(); err != nil {
					stop(err)
				}
			case <-u.finishing:
				return
			}
		}
	}()
	return u
}

func (u *usage) charge() error {
	cpu, memoryBytes := measureGroup(u.leader)
	added := max(cpu-u.cpu, 0)
	u.cpu += added
	cputime.Add(u.ctx, added)
	if err := u.budget.Spend(added); err != nil {
		return err
	}
	if memoryBytes > maxMemoryBytes {
		return abi.Errorf(abi.CodeLimitExceeded, "the browser took more than its %d MiB of memory", maxMemoryBytes>>20)
	}
	grown := max(memoryBytes-u.heldBytes, 0)
	u.heldBytes += grown
	return meter.Of(u.ctx).Hold(grown)
}

// finish charges for the last of the CPU time, and releases the memory. Call it just before the browser is killed.
func (u *usage) finish() {
	close(u.finishing)
	<-u.finished
	_ = u.charge() // The page is read. The call's next work finds any budget spent.
	meter.Of(u.ctx).Release(u.heldBytes)
}
