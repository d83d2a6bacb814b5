package qjs

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/grotto-run/grotto/internal/base/cputime"
	"github.com/grotto-run/grotto/internal/testenv"
)

// A clockHost reads the CPU clock at each tick, as a real one does, and allows everything.
type clockHost struct{}

func (clockHost) Tick() error               { cputime.Thread(); return nil }
func (clockHost) Resize(int) error          { return nil }
func (clockHost) Now() time.Time            { return time.Now() }
func (clockHost) Answer([]any) (any, error) { return nil, nil }
func (clockHost) Hold(int) error            { return nil }
func (clockHost) Release(int)               {}

const workloads = `() => (name) => ({
	arithmetic() { let sum = 0; for (let i = 0; i < 2e5; i++) sum = (sum + i * 7) % 1000003 },
	calls() { const fib = (n) => (n < 2 ? n : fib(n - 1) + fib(n - 2)); fib(24) },
	objects() { Array.from({ length: 6000 }, (_, i) => ({ key: (i * 7919) % 10007 })).sort((a, b) => a.key - b.key) },
	text() { JSON.parse(JSON.stringify("some words, and more ".repeat(2000).replace(/\w+/g, "<$&>").split(" "))) },
})[name]()`

// BenchmarkMeter runs the same scripts in turn on the binary with its meter, and without.
func BenchmarkMeter(b *testing.B) {
	var instances [2]*Instance
	for i := range instances {
		module, err := rewrite(variant{unmetered: i == 1})
		testenv.OK(b, err)
		engine, err := compile(module.Encode(), "")
		testenv.OK(b, err)
		defer engine.Close()
		instances[i], err = engine.Boot(clockHost{}, "workloads.js", workloads)
		testenv.OK(b, err)
		defer instances[i].Close()
	}
	for _, name := range []string{"arithmetic", "calls", "objects", "text"} {
		var times [2][]float64
		for round := range 42 {
			began := cputime.Process()
			testenv.OK(b, instances[round%2].Enter(name))
			times[round%2] = append(times[round%2], (cputime.Process()-began).Seconds()*1000)
		}
		metered, bare := slices.Sorted(slices.Values(times[0]))[10], slices.Sorted(slices.Values(times[1]))[10]
		fmt.Printf("%-48s %9.4g ms    / %9.4g %-24s = %-8.3g <= 1.1\n",
			"metered JavaScript: "+name, metered, bare, "unmetered", metered/bare)
	}
}

// TestBuild holds even where a cache would hide a change to the rewrite.
func TestBuild(t *testing.T) {
	module, err := rewrite(variant{})
	testenv.OK(t, err)
	testenv.Equal(t, fmt.Sprintf("%x", sha256.Sum256(module.Encode())), Build)
}
