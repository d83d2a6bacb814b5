//go:build linux

package bench

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	goruntime "runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime"
)

// engine returns one in this process, with the installed packages.
func (b *bench) engine() *runtime.Engine {
	packages, _ := runtime.Discover(b.dir + "/.grotto/plugins")
	pool := runtime.NewPool(runtime.PoolOptions{CacheDir: b.dir + "/cache"})
	engine, err := runtime.New(runtime.Options{Pool: pool, Packages: packages, Resolve: testenv.Resolve, Dial: testenv.Dial})
	testenv.OK(b, err)
	b.Cleanup(func() { _, _ = engine.Close(), pool.Close() })
	return engine
}

func (b *bench) calls(engine *runtime.Engine, plugin string) func() {
	return func() {
		if result, err := engine.Call(b.Context(), runtime.Request{Plugin: plugin, Input: abi.Input{Query: "q"}}); result.Text != "found q" {
			b.Fatal(result.Text, err)
		}
	}
}

func BenchmarkCall(tb *testing.B) {
	b := newBench(tb)
	small := b.install("p", oneLine("p"))
	b.install("heavy", `globalThis.kept = Array.from({ length: 100_000 }, (_, i) => ({ i, text: "item " + i }));`+oneLine("heavy"))
	engine := b.engine()
	ms := inTurn(5001, b.calls(engine, "p"), b.calls(engine, "heavy"))
	compare("a call from a fresh state", ms[0], b.numberIn(b.run("node", "worker.mjs", small+"/main.js"), `([\d.]+) ms`), "ms", "a Node worker thread", "<= 0.001")
	compare("the same, from a snapshot of over 12 MiB", ms[1], ms[0], "ms", "a small one", "<= 3")
}

// BenchmarkActive calls packages at random, so that all are active. GROTTO_BENCH_PACKAGES sets how many.
func BenchmarkActive(tb *testing.B) {
	const calls = 5000
	most, err := strconv.Atoi(cmp.Or(os.Getenv("GROTTO_BENCH_PACKAGES"), "2000"))
	testenv.OK(tb, err)
	b, random := newBench(tb), rand.New(rand.NewPCG(1, 1))
	callAtRandom := func(count int) func() {
		home := newBench(tb)
		for i := range count {
			home.install(fmt.Sprint("p", i), oneLine(fmt.Sprint("p", i)))
		}
		engine := home.engine()
		// A package is kept in memory from its second call on.
		for i := range 2 * count {
			home.calls(engine, fmt.Sprint("p", i%count))()
		}
		return func() {
			for range calls {
				home.calls(engine, fmt.Sprint("p", random.IntN(count)))()
			}
		}
	}
	var ms [3][]float64
	works := []func(){callAtRandom(most), callAtRandom(most / 10), callAtRandom(1)}
	for range 5 {
		for i, work := range works {
			ms[i] = append(ms[i], b.cpuMs(os.Getpid(), work)/calls)
		}
	}
	what := fmt.Sprintf("CPU time for a call, among %d active packages", most)
	compare(what, median(ms[0]), median(ms[1]), "ms", fmt.Sprint("among ", most/10), "<= 1.5")
	compare("the same", median(ms[0]), median(ms[2]), "ms", "with one", "<= 2")
}

// BenchmarkStop times how late a spinning guest stops, and what goes on meanwhile.
func BenchmarkStop(tb *testing.B) {
	const limit = 300
	b := newBench(tb)
	spinners := []string{`for (;;);`, `/(a+)+b/.test("a".repeat(60))`, `for (;;) await 0`, `Array.prototype.indexOf.call({ length: 2 ** 50 }, 1)`}
	for i, body := range spinners {
		b.install(fmt.Sprint("spin", i), testenv.Plugin(fmt.Sprint("spin", i), abi.KindSearch, body))
	}
	b.install("p", oneLine("p"))
	engine := b.engine()
	b.calls(engine, "p")()
	var late, others []float64
	for i := range 5 * len(spinners) {
		var spinning sync.WaitGroup
		spinning.Go(func() {
			began := time.Now()
			_, err := engine.Call(b.Context(), runtime.Request{Plugin: fmt.Sprint("spin", i%len(spinners)), Input: abi.Input{Query: "q"}, Limits: abi.Limits{TimeoutMs: limit}})
			late = append(late, time.Since(began).Seconds()*1000-limit)
			testenv.Fails(b, err, abi.CodeTimeout)
		})
		time.Sleep(20 * time.Millisecond)
		others = append(others, inTurn(5, func() { goruntime.GC(); b.calls(engine, "p")() })...)
		spinning.Wait()
	}
	compare("the latest stop of 20 spinning guests", slices.Max(late), 20, "ms", "allowed", "<= 1")
	compare("meanwhile, a collection and another call", median(others), limit, "ms", "the spin", "<= 0.1")
}
