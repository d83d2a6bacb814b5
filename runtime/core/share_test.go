package core

import (
	"compress/gzip"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// newTenant returns a world that has 32 MiB and one core of a pool.
func newTenant(t *testing.T) *world {
	w := newWorld(t)
	w.Tenant, w.Pool = "acme", NewPool(PoolOptions{CacheDir: testenv.CacheDir(), MemoryMiB: 64, CoresPerTenant: 1})
	t.Cleanup(func() { w.Pool.Close() })
	return w
}

func parsing(html string) Request {
	return Request{Kind: abi.KindParse, Input: abi.Input{Content: html, URL: "https://example.com/" + strings.Repeat("a", 4000) + "/"}}
}

func TestBuiltinsKeepToTheBudget(t *testing.T) {
	fetch := func(path string) Request {
		return Request{Kind: abi.KindFetch, Input: abi.Input{URL: "https://example.com" + path}}
	}
	var unclosed strings.Builder
	for letter := 'a'; letter <= 'z'; letter++ {
		unclosed.WriteString(strings.Repeat("<b id="+string(letter)+">", 3))
	}
	for name, request := range map[string]Request{
		"tree":     parsing(strings.Repeat("x<br>", 150_000)),
		"layout":   parsing(strings.Repeat("<p>x", 50_000)),
		"noscript": parsing("<p>a<noscript>" + strings.Repeat("<p>x", 50_000)),
		"swelling": parsing("<p>" + unclosed.String() + strings.Repeat("<p>x", 10_000)),
		"links":    parsing(strings.Repeat("<a href=x>x</a>", 20_000)),
		"passages": {Kind: abi.KindAsk, Input: abi.Input{Query: "x", Content: strings.Repeat("# x\n\nx\n\n", 100_000)}},
		"body":     fetch("/large"),
		"gzip":     fetch("/large.gz"),
		"results":  {Plugin: "builtin-searxng-search", Input: abi.Input{Query: "q"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newTenant(t)
			w.Config.Variables = []abi.Variable{{Name: "SIBYL_SEARXNG_URL", Value: "https://example.com"}}
			w.Reply("/search", "application/json", `{"results": [`+strings.Repeat("{},", 200_000)+`{}]}`)
			w.Reply("/large", "text/plain", strings.Repeat("x", 16<<20))
			w.HandleFunc("/large.gz", func(rw http.ResponseWriter, _ *http.Request) {
				zipped := gzip.NewWriter(rw)
				defer zipped.Close()
				_, _ = zipped.Write([]byte(strings.Repeat("x", 16<<20)))
			})
			_, err := w.call(request)
			testenv.Fails(t, err, abi.CodeLimitExceeded, "the 24 MiB of memory that one call can have")
			testenv.Equal(t, w.Pool.MemoryInUse(), 0)
			w.mustCall(parsing(strings.Repeat("<p>x", 5000)))
		})
	}
}

func TestBuiltinsSpendTheirCallersMemory(t *testing.T) {
	w := newWorld(t)
	w.plugin("p", abi.KindSearch, "", `return context.getPlugin("builtin-parse-htmlToMd").fn("<p>x".repeat(50_000))`).Grant.Limits.MemoryMiB = 16
	_, err := w.search("p")
	testenv.Fails(t, err, abi.CodeMemoryLimit, "16 MiB")
}

// waitsInVain checks that a tenant's call waits until it is given up, and that another tenant's does not.
func (w *world) waitsInVain(engine *Engine, request Request) {
	w.Helper()
	w.Tenant = "other"
	w.mustCall(request)
	ctx, cancel := context.WithTimeout(w.Context(), time.Second)
	defer cancel()
	_, err := engine.Call(ctx, request)
	testenv.Fails(w, err, abi.CodeTimeout)
}

func TestBuiltinsKeepToTheirTenantsCores(t *testing.T) {
	w := newWorld(t)
	w.Tenant, w.Pool = "acme", NewPool(PoolOptions{CoresPerTenant: 1})
	t.Cleanup(func() { w.Pool.Close() })
	engine, busy, done := w.engine(), make(chan struct{}), make(chan struct{})
	defer close(done)
	go engine.Compute(t.Context(), func() { close(busy); <-done }) //nolint:errcheck // It cannot fail once it runs.
	<-busy
	w.waitsInVain(engine, parsing(strings.Repeat("<p>x", 20_000)))
}

func TestChildProcessesKeepToTheirTenantsShare(t *testing.T) {
	w := newTenant(t)
	// Code that no cache has seen must be bundled.
	w.plugin("p", abi.KindSearch, "", `return "`+time.Now().String()+`"`)
	engine := w.engine()
	for range cap(engine.children) {
		engine.children <- struct{}{}
	}
	w.waitsInVain(engine, Request{Plugin: "p", Input: abi.Input{Query: "q"}})
}

func TestAPDFIsStoppedAtTheCPULimit(t *testing.T) {
	trial, err := os.ReadFile(filepath.Join(testenv.Root(), "internal/content/pdf/trial.pdf"))
	testenv.OK(t, err)
	request := Request{Kind: abi.KindParse, Input: abi.Input{File: &abi.File{Data: trial}}, Limits: abi.Limits{CPUMs: 1}}
	request.Limits.TimeoutMs = 600_000 // The reader may have to be compiled.
	_, err = newWorld(t).call(request)
	testenv.Fails(t, err, abi.CodeCPULimit, "1ms")
}

func TestACallLoadsOnlyTheExpectedPackagesThatItUses(t *testing.T) {
	w := newWorld(t)
	var opened sync.Map
	for name, body := range map[string]string{
		"caller": `return context.getPlugin("callee").fn(input)`, "callee": `return "called"`, "unused": `return ""`,
	} {
		p := w.plugin(name, abi.KindSearch, "", body)
		p.Expected = []abi.PluginInfo{{Name: name, Kind: abi.KindSearch}, {Name: name + "-gone", Kind: abi.KindSearch}}
		open := p.Open
		p.Open = func(ctx context.Context) (map[string][]byte, error) {
			opened.Store(name, true)
			return open(ctx)
		}
	}
	engine := w.engine()
	for range 2 {
		result, err := engine.Call(t.Context(), Request{Plugin: "caller", Input: abi.Input{Query: "q"}})
		testenv.OK(t, err)
		testenv.Equal(t, result.Text, "called")
		testenv.OK(t, engine.Update(w.Options))
	}
	_, wasOpened := opened.Load("unused")
	testenv.Equal(t, wasOpened, false)

	// What was expected gives way to what the packages do declare.
	plugins, err := engine.Plugins(t.Context())
	testenv.OK(t, err)
	testenv.Holds(t, fmt.Sprint(plugins), "unused")
	testenv.Lacks(t, fmt.Sprint(plugins), "-gone")
}

func TestABuiltinKeepsToTheCPULimit(t *testing.T) {
	request := parsing(strings.Repeat("<p>x", 200_000))
	request.Limits.CPUMs = 1
	_, err := newWorld(t).call(request)
	testenv.Fails(t, err, abi.CodeCPULimit, "1ms")
}
