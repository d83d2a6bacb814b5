//go:build linux

package child

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/cputime"
	"github.com/grotto-run/grotto/internal/testenv"
)

var (
	testJob     Job[string, string]
	errLate     = errors.New("late")
	errExceeded = errors.New("exceeded")
)

func init() { testJob = Define("test", act) }

func act(action string) string {
	spin := func(cpu time.Duration) {
		for end := cputime.Process() + cpu; cputime.Process() < end; {
			continue
		}
	}
	switch action {
	case "spin":
		spin(time.Hour)
	case "spin exempt":
		Exempt(func() { spin(1200 * time.Millisecond) })
	case "sleep":
		time.Sleep(time.Hour)
	case "panic":
		panic("on purpose")
	case "be killed":
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		time.Sleep(time.Hour)
	case "priority":
		// The system call gives 20 less the nice value.
		inverted, _ := syscall.Getpriority(syscall.PRIO_PGRP, 0)
		return fmt.Sprint(20-inverted >= lowPriority, syscall.Getpgrp() == os.Getpid())
	}
	return "done"
}

func TestCPULimitStopsAChild(t *testing.T) {
	ctx, tally := cputime.WithTally(t.Context())
	_, cpu, err := testJob.Run(WithCPULimit(ctx, 50*time.Millisecond, errExceeded), "spin", time.Hour, errLate)
	testenv.Equal(t, err, errExceeded)
	testenv.Equal(t, cpu > 0 && tally.Total() == cpu, true)
}

func TestExemptWorkIsNotCharged(t *testing.T) {
	t.Parallel()
	reply, cpu, err := testJob.Run(WithCPULimit(t.Context(), time.Second, errExceeded), "spin exempt", time.Hour, errLate)
	testenv.OK(t, err)
	testenv.Equal(t, reply, "done")
	testenv.Equal(t, cpu < 1200*time.Millisecond, true)
}

func TestOnlyItsInputIsBlamedForAChildsFailure(t *testing.T) {
	run := func(ctx context.Context, action string, patience time.Duration) error {
		_, _, err := testJob.Run(ctx, action, patience, errLate)
		return err
	}
	testenv.Equal(t, run(t.Context(), "panic", time.Hour), ErrCrashed)
	testenv.Equal(t, run(t.Context(), "sleep", 10*time.Millisecond), errLate)
	testenv.Fails(t, run(t.Context(), "be killed", time.Hour), abi.CodeOverloaded, "was killed")
	// A tenant's child that does not get to compute is not late.
	testenv.Fails(t, run(NewShare().Within(t.Context()), "sleep", 200*time.Millisecond), abi.CodeOverloaded, "too busy")
}

func TestTenantsChildrenHaveLowPriority(t *testing.T) {
	reply, _, err := testJob.Run(NewShare().Within(t.Context()), "priority", time.Hour, errLate)
	testenv.OK(t, err)
	testenv.Equal(t, reply, "true true")
}
