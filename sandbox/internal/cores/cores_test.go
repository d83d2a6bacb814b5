package cores

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/grotto-run/grotto/internal/testenv"
)

// These tests run on a fake clock, on which a slice of computing is a sleep.

// spin keeps some calls of a tenant computing until the test ends. Each call takes length.
func spin(t *testing.T, s *Scheduler, tenant string, calls int, length time.Duration) (total func() time.Duration) {
	ctx := t.Context()
	spent := make(chan time.Duration, 1)
	spent <- 0
	for range calls {
		go func() {
			for ctx.Err() == nil {
				task := s.NewTask(tenant)
				for task.Spent() < length && ctx.Err() == nil {
					task.Yield(ctx)
					step := min(Slice, length)
					time.Sleep(step)
					task.Charge(step)
					spent <- <-spent + step
				}
				task.Stop()
			}
		}()
	}
	t.Cleanup(func() { time.Sleep(time.Second) })
	return func() time.Duration {
		sum := <-spent
		spent <- sum
		return sum
	}
}

// coresUsed returns how many cores each of some tenants uses during the next second, to a tenth.
func coresUsed(totals ...func() time.Duration) (used [3]float64) {
	var before [3]time.Duration
	for i, total := range totals {
		before[i] = total()
	}
	time.Sleep(time.Second)
	for i, total := range totals {
		used[i] = (total() - before[i]).Round(100 * time.Millisecond).Seconds()
	}
	return used
}

// call computes for some slices, and returns how long it waited.
func call(ctx context.Context, s *Scheduler, tenant string, slices int) time.Duration {
	began := time.Now()
	task := s.NewTask(tenant)
	for range slices {
		task.Yield(ctx)
		time.Sleep(Slice)
		task.Charge(Slice)
	}
	task.Stop()
	return time.Since(began) - task.Spent()
}

func TestTenantsGetEqualShares(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(3, 2)
		manyCalls := spin(t, s, "a", 30, time.Hour)
		fewCalls := spin(t, s, "b", 2, time.Hour)
		shortCalls := spin(t, s, "c", 30, Slice/2)
		time.Sleep(8 * time.Second)
		testenv.Equal(t, coresUsed(manyCalls, fewCalls, shortCalls), [3]float64{1, 1, 1})
	})
}

func TestOneTenantKeepsToItsCores(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		alone := spin(t, New(4, 2), "a", 10, time.Hour)
		testenv.Equal(t, coresUsed(alone), [3]float64{2})
	})
}

func TestLightTenantGoesFirstAndIsKeptACore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(2, 1)
		a, b := spin(t, s, "a", 16, time.Hour), spin(t, s, "b", 16, time.Hour)
		time.Sleep(time.Second)
		testenv.Equal(t, coresUsed(a, b), [3]float64{1, 1})

		testenv.Equal(t, call(t.Context(), s, "light", 1), 0)
		testenv.Equal(t, coresUsed(a, b), [3]float64{0.5, 0.5})
		testenv.Equal(t, call(t.Context(), s, "light", 15), 0)
		// A longer call shares the other core, and goes first there.
		testenv.Equal(t, call(t.Context(), s, "light", 40) <= Slice, true)

		time.Sleep(keepTime)
		testenv.Equal(t, coresUsed(a, b), [3]float64{1, 1})
	})
}

func TestStuckTaskHoldsUpOnlyItsTenant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(1, 1)
		stuck := s.NewTask("a")
		stuck.IsLong = true
		stuck.Yield(t.Context())
		testenv.Equal(t, call(t.Context(), s, "b", 3) < 2*stuckTime, true)

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		call(ctx, s, "a", 3)
		testenv.Equal(t, ctx.Err(), context.DeadlineExceeded)
		testenv.Equal(t, len(s.waiting), 0)

		stuck.Stop()
		time.Sleep(2 * time.Minute)
		call(t.Context(), s, "c", 1)
		testenv.Equal(t, len(s.accounts), 1)
	})
}
