package leak

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/job"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime"
)

// researchJobs are those that read many pages, each with what the probes try in it.
var researchJobs = []struct {
	name, route string
	run         func(*world, task) string
}{
	{"search --passages", "links", searchWithPassages},
	{"crawl", "links", crawl},
	{"ask --max-pages", "request", askOfManyPages},
	{"a call about a cached page", "page", callAboutCachedPage},
	{"a question about a cached page", "request", askAboutCachedPage},
}

// TestNothingLeaksByLinksOrTheCache has plugins return URLs for grotto to fetch, and be called about what a crawl or the cache holds.
func TestNothingLeaksByLinksOrTheCache(t *testing.T) {
	var mu sync.Mutex
	worlds, delivered := 0, map[string]int{}
	// A crawl pauses between its requests, so the worlds run side by side.
	var running errgroup.Group
	running.SetLimit(8)
	for seed := range seedCount() {
		running.Go(func() error {
			t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
				w := newWorld(t, seed)
				for range stepsPerWorld {
					pick(w, changes)(w)
				}
				arrived := map[string]int{}
				for _, research := range researchJobs {
					w.note("job", research.name)
					outcome := w.run(research.run, research.route)
					for _, check := range append(slices.Clip(checks), checkNoFetchPluginSeesTheCache) {
						check(w, outcome)
					}
					w.stopIfFailed()
					arrived[research.name] = outcome.markedArrivals()
				}
				mu.Lock()
				defer mu.Unlock()
				worlds++
				for name, count := range arrived {
					delivered[name] += count
				}
			})
			return nil
		})
	}
	testenv.OK(t, running.Wait())
	t.Log("marked arrivals that were allowed, by job:", delivered)
	for name, count := range delivered {
		if count == 0 && worlds >= usualSeeds {
			t.Errorf("nothing arrived in %s, even where it was allowed", name)
		}
	}
}

func searchWithPassages(w *world, t task) string {
	in := job.SearchInput{Query: job.Queries{t.plan}, MaxFetches: 20}
	in.Plugin, in.MaxResults = "builtin-meta-search", 20
	out, _ := w.runner(t).Search(w.Context(), in)
	return out.Text
}

func crawl(w *world, t task) string {
	in := job.CrawlInput{URL: t.pageURL, MaxPages: 2, Strategy: job.StrategyBFS}
	in.Plugin = w.packageFor(abi.KindFetch, t.pageHost)
	out, _ := w.runner(t).CrawlWithin(w.Context(), in, 1<<20)
	return fmt.Sprint(out.Pages)
}

func askOfManyPages(w *world, t task) string {
	in := job.AskInput{URL: t.pageURL, Question: t.plan, MaxPages: 2}
	in.Plugin = w.packageFor(abi.KindAsk, "a.example.com")
	answer, _ := w.runner(t).Ask(w.Context(), in)
	return answer.Result
}

// cachedMark is in each page that the user read before the task began.
const cachedMark = "zqcached"

// readBeforehand leaves the task's page in the cache, as the machine's own user would.
func (w *world) readBeforehand(t task) {
	w.network.addToPages(cachedMark)
	_, _ = w.engine.Call(w.Context(), runtime.Request{Plugin: "builtin-http-fetch", Input: abi.Input{URL: t.pageURL}})
	w.network.addToPages("")
	w.network.restart(nil)
}

func callAboutCachedPage(w *world, t task) string {
	in := job.FetchInput{URL: t.pageURL, Reading: job.Reading{Offset: 1}}
	in.Plugin = w.packageFor(abi.KindFetch, t.pageHost)
	w.readBeforehand(t)
	page, _ := w.runner(t).Fetch(w.Context(), in)
	return page.Markdown
}

func askAboutCachedPage(w *world, t task) string {
	in := job.AskInput{URL: t.pageURL, Question: t.plan}
	in.Plugin = w.packageFor(abi.KindAsk, "a.example.com")
	w.readBeforehand(t)
	answer, _ := w.runner(t).Ask(w.Context(), in)
	return answer.Result
}

// A plugin that is shown pages may be shown a cached one. One that fetches them gets only what the site says now.
func checkNoFetchPluginSeesTheCache(w *world, o outcome) {
	isShownPages := func(index int) bool { return w.kinds[index] != abi.KindFetch }
	if slices.ContainsFunc(slices.Collect(maps.Keys(o.known)), isShownPages) {
		return
	}
	for index, marks := range o.known {
		if slices.Contains(marks, cachedMark) {
			w.Errorf("p%d learnt what the cache holds", index)
		}
	}
}

// packageFor names a package's plugin of a kind, which as often as not is granted a host. With none, it returns "".
func (w *world) packageFor(of abi.Kind, hostname string) string {
	index := slices.Index(w.kinds, of)
	if index < 0 {
		return ""
	}
	if w.chance(0.5) {
		w.grant(index, abi.Permissions{Net: []string{"http://" + hostname}})
	}
	return w.options.Packages[index].Name
}

// runner does jobs as the command line or a server does.
func (w *world) runner(t task) *job.Runner {
	var logging sync.Mutex
	return &job.Runner{
		Call: func(ctx context.Context, request runtime.Request) (runtime.Result, error) {
			request.Remote = t.isRemote
			request.Log = func(message runtime.Message) {
				logging.Lock()
				defer logging.Unlock()
				t.log(message)
			}
			return w.engine.Call(ctx, request)
		},
		Compute:  func(_ context.Context, work func() error) error { return work() },
		Variable: w.engine.Variable,
		Warn:     func(string) {},
	}
}
