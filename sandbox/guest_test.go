package sandbox

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/grotto-run/grotto/internal/testenv"
)

func openFor(t *testing.T, m *Machine, program testProgram) *Snapshot {
	t.Helper()
	snapshot, err := program.open(t.Context(), m)
	testenv.OK(t, err)
	t.Cleanup(snapshot.Release)
	return snapshot
}

func TestSmallProgramsShareOnlyACleanGuest(t *testing.T) {
	m := withMemory(t, 256)
	var programs []*Snapshot
	for i := range 3 {
		programs = append(programs, openFor(t, m, testProgram{
			tenant: "one",
			setUp:  fmt.Sprintf(`globalThis.own = ["loaded", "by", %d].join("-")`, i),
			body:   `globalThis.left = [own + globalThis.left, input.repeat(9000)]; return left[0]`,
		}))
		testenv.Equal(t, programs[i].image.IsSparse(), true)
	}
	unused, err := m.restore(programs[0].image)
	testenv.OK(t, err)
	defer unused.Close()
	testenv.Equal(t, bytes.Contains(unused.Memory(), []byte("loaded-by-")), false)

	for round := range 4 * len(programs) {
		i := round % len(programs)
		testenv.Equal(t, mustCall(t, programs[i], "input"), fmt.Sprintf("loaded-by-%dundefined", i))
		for _, g := range *programs[i].idleGuests() {
			testenv.Equal(t, bytes.Equal(g.Memory(), unused.Memory()), true)
		}
	}
	testenv.Equal(t, m.idleGuests.entries.Len(), 1)

	// Another tenant's program, and a large one, each get a guest of their own.
	for i, program := range []testProgram{
		{tenant: "another", body: `return "ok"`},
		{tenant: "one", setUp: `globalThis.own = new Uint8Array(1 << 20).fill(1)`, body: `return "ok"`},
	} {
		snapshot := openFor(t, m, program)
		testenv.Equal(t, mustCall(t, snapshot, "")+mustCall(t, snapshot, ""), "okok")
		testenv.Equal(t, m.idleGuests.entries.Len(), 2+i)
	}
}
