package builtin_test

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime"
)

// tripping is more failures in a row than it takes to rest an engine.
const tripping = 4

func TestCallersFaultsTripNoBreaker(t *testing.T) {
	for name, c := range map[string]struct {
		timeoutMs int
		// fail answers a request while the searches are meant to fail. cancel ends the search.
		fail func(w http.ResponseWriter, r *http.Request, cancel func())
	}{
		"a short deadline": {1, func(_ http.ResponseWriter, r *http.Request, _ func()) { <-r.Context().Done() }},
		"cancellation": {0, func(_ http.ResponseWriter, r *http.Request, cancel func()) {
			cancel()
			<-r.Context().Done()
		}},
		"a refused query": {0, func(w http.ResponseWriter, _ *http.Request, _ func()) {
			w.WriteHeader(http.StatusBadRequest)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := withPlugins(t)
			r.options.Config.Engines = []string{"searxng"}
			var cancelSearch atomic.Value
			r.HandleFunc("/", func(w http.ResponseWriter, request *http.Request) {
				if request.URL.Query().Get("q") == "failing" {
					c.fail(w, request, cancelSearch.Load().(context.CancelFunc))
					return
				}
				_, _ = w.Write([]byte(noResults))
			})
			r.mustCall(meta, abi.Input{Query: "q"})
			for range tripping {
				ctx, cancel := context.WithCancel(t.Context())
				cancelSearch.Store(cancel)
				in := abi.Input{Query: "failing", Search: abi.SearchOptions{TimeoutMs: c.timeoutMs}}
				_, err := r.engine.Call(ctx, runtime.Request{Plugin: meta, Input: in})
				cancel()
				testenv.Equal(t, err != nil, true)
			}
			r.mustCall(meta, abi.Input{Query: "q"})
		})
	}
}

func TestPackageTripsNoBreaker(t *testing.T) {
	t.Parallel()
	r := withPlugins(t)
	r.options.Config.Engines = []string{"searxng"}
	r.answer(answer{body: noResults})
	// This engine needs no grant, so a package that has none can reach it, and choose a query that it fails on.
	r.addEngine("fussy", `if (query === "failing") throw new Error("no"); `+returning("https://a.test/ x"))
	r.addPackage("meddler", `export const SilbylPlugin = { name: "meddler", type: "ask", async fn(page, query, context) {
		return context.configuredPlugins.search.fn(query, context).then(() => "found", (error) => "failed: " + error.message)
	} }`)
	for range tripping {
		testenv.Holds(t, r.mustCall("meddler", abi.Input{Content: "page", Query: "failing"}).Text, "failed: ", "fussy")
	}
	report := r.mustCall(meta, abi.Input{Query: "q"}).Search
	testenv.Equal(t, len(report.Telemetry), 2)
	for _, engine := range report.Telemetry {
		testenv.Equal(t, engine.Name+" "+engine.Outcome, engine.Name+" ok")
	}
}

func TestArXivIsNotAskedAgainAtOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	arrivals := make(chan time.Time, 3)
	r.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		arrivals <- time.Now()
		if len(arrivals) == 1 {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		_, _ = w.Write([]byte("<feed></feed>"))
	})
	r.mustCall("arxiv", anyInput)
	// Load can only lengthen the pause.
	first, second := <-arrivals, <-arrivals
	testenv.Equal(t, second.Sub(first) >= 3*time.Second, true)
}
