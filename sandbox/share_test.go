package sandbox

import (
	"context"
	"fmt"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/cputime"
	"github.com/grotto-run/grotto/internal/meter"
	"github.com/grotto-run/grotto/internal/testenv"
)

func withMemory(t *testing.T, mebibytes int64) *Machine {
	m := New(Options{Funcs: testFuncs(), CacheDir: testenv.CacheDir(), MemoryBytes: mebibytes << 20, CoresPerTenant: 1})
	t.Cleanup(func() {
		m.Close()
		testenv.Equal(t, m.MemoryInUse(), 0)
		testenv.Equal(t, len(m.tenants), 0)
	})
	return m
}

// hold starts a call of a tenant that holds some memory until it is stopped or the test ends.
// It returns a channel for the error that the call ends with, or the error of asking for the memory.
func hold(t *testing.T, m *Machine, tenant string, mebibytes int) (chan error, error) {
	held, ended := make(chan error), make(chan error, 1)
	go func() {
		defer close(ended)
		ended <- m.Work(t.Context(), tenant, new(Budget), func(ctx context.Context) error {
			held <- meter.Of(ctx).Hold(mebibytes << 20)
			<-ctx.Done()
			return ctx.Err()
		})
	}()
	t.Cleanup(func() { <-ended })
	if err := <-held; err != nil {
		<-ended
		return nil, err
	}
	return ended, nil
}

func mustHold(t *testing.T, m *Machine, tenant string, mebibytes int) (ended chan error) {
	t.Helper()
	ended, err := hold(t, m, tenant, mebibytes)
	testenv.OK(t, err)
	return ended
}

func TestMemoryBudget(t *testing.T) {
	m := withMemory(t, 48)
	allocating := open(t, m, `new ArrayBuffer(+input); return ""`)
	_, err := allocating.Call(t.Context(), limited(), "40e6")
	testenv.Fails(t, err, abi.CodeLimitExceeded, "36 MiB")
	mustCall(t, allocating, "0")
	testenv.Equal(t, len(*allocating.idleGuests()), 1)

	releaseFirst, err := m.Reserve("", 16<<20-allocating.image.Resident())
	testenv.OK(t, err)
	defer releaseFirst()
	release, err := m.Reserve("", 32<<20)
	testenv.OK(t, err)
	testenv.Equal(t, len(*allocating.idleGuests()), 0)
	_, err = allocating.Call(t.Context(), limited(), "0")
	testenv.Fails(t, err, abi.CodeOverloaded)
	release()
	mustCall(t, allocating, "0")
}

func TestMemoryIsTakenFromTheHeaviestTenant(t *testing.T) {
	m := withMemory(t, 120)
	spared := []chan error{mustHold(t, m, "heaviest", 15), mustHold(t, m, "heavy", 41), mustHold(t, m, "fair", 24)}
	largest := mustHold(t, m, "heaviest", 40)

	_, err := hold(t, m, "heavy", 1)
	testenv.Fails(t, err, abi.CodeOverloaded, "no memory for it now")
	_, err = hold(t, m, "greedy", 31)
	testenv.Fails(t, err, abi.CodeOverloaded, "no memory for it now")
	testenv.Equal(t, len(largest), 0)

	light := &testProgram{tenant: "light", body: `return input`}
	testenv.Equal(t, light.call(t, m, "served"), "served")
	testenv.Fails(t, <-largest, abi.CodeOverloaded, "more than an equal share")
	for _, ended := range spared {
		testenv.Equal(t, len(ended), 0)
	}
}

func TestReservationsLeaveRoomForCalls(t *testing.T) {
	m := withMemory(t, 128)
	refusals := 0
	for i := range 64 {
		release, err := m.Reserve(fmt.Sprint("stalled ", i%4), 4<<20)
		if err != nil {
			testenv.Fails(t, err, abi.CodeOverloaded)
			refusals++
			continue
		}
		defer release()
	}
	testenv.Equal(t, refusals, 64-96/4)
	release, err := m.Reserve("light", 1<<20)
	testenv.OK(t, err)
	defer release()
	(&testProgram{tenant: "light", body: `return input`}).call(t, m, "")
}

func TestSnapshotsCountAgainstTheirTenant(t *testing.T) {
	m := withMemory(t, 96)
	// No other test has this source, so the shared cache has no snapshot of it.
	quiet := &testProgram{tenant: "quiet", body: `return "never on the disk"`, isConfidential: true}
	quiet.call(t, m, "")
	for i := range 20 {
		tenant := fmt.Sprint("flood ", i/10)
		large := &testProgram{tenant: tenant, isConfidential: true, body: fmt.Sprintf(`return "%d"`, i)}
		large.setUp = `globalThis.kept = new Uint8Array(8 << 20).fill(1)`
		large.call(t, m, "")
		testenv.Equal(t, m.tenants[tenant].inUse.Load() > 8<<20, true)
		testenv.Equal(t, m.tenants[tenant].inUse.Load() <= 48<<20, true)
		testenv.Equal(t, m.MemoryInUse() <= 96<<20, true)
	}
	quiet.call(t, m, "")
	testenv.Equal(t, quiet.loads, 1)
}

func TestIdleGuestsAreBoundedAndShared(t *testing.T) {
	m := withMemory(t, 64)
	quiet := &testProgram{tenant: "quiet", body: `return input`}
	quiet.call(t, m, "")
	testenv.Equal(t, m.MemoryInUse(), 0)
	quiet.call(t, m, "")
	quietBytes := m.idleGuests.bytes
	testenv.Equal(t, quietBytes > 0, true)

	const programs = 32
	for i := range programs {
		flood := &testProgram{tenant: "flood", body: fmt.Sprintf(`return "%d"`, i)}
		flood.call(t, m, "")
		flood.call(t, m, "")
		testenv.Equal(t, m.idleGuests.bytes <= 8<<20, true)
	}
	testenv.Equal(t, m.idleGuests.entries.Len() < programs, true)
	testenv.Equal(t, m.idleGuests.byTenant[m.tenants["quiet"]], quietBytes)
}

func TestThreadsAreBounded(t *testing.T) {
	m := withMemory(t, 64)
	// Others have taken all but a few of the places.
	m.working.Add(maxWork - 2*lightRuns)
	for range 2 * lightRuns {
		mustHold(t, m, "heavy", 0)
	}
	nothing := func(context.Context) error { return nil }
	testenv.Fails(t, m.Work(t.Context(), "heavy", new(Budget), nothing), abi.CodeOverloaded, "too many plugins")
	testenv.OK(t, m.Work(t.Context(), "light", new(Budget), nothing))
}

func TestWaitingIsNotCharged(t *testing.T) {
	snapshot := open(t, shared(), `await new Promise((done) => setTimeout(done, 500)); return ""`)
	ctx, tally := cputime.WithTally(t.Context())
	run := limited()
	_, err := snapshot.Call(ctx, run, "")
	testenv.OK(t, err)
	testenv.Equal(t, tally.Total(), run.Budget.Spent())
	testenv.Equal(t, tally.Total() > 0 && tally.Total().Milliseconds() < 500, true)
}
