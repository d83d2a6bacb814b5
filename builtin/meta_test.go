package builtin_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

const (
	meta = "builtin-meta-search"
	// patientSearch keeps an overloaded machine from timing engines out.
	patientSearch = "SIBYL_SEARCH_TIMEOUT=20000"
)

// withPlugins returns a rig that has no built-in engine in use.
func withPlugins(t *testing.T, variables ...string) *rig {
	r := newRig(t, append([]string{patientSearch}, variables...)...)
	r.options.Config.Engines = []string{}
	return r
}

// returning is the body of an engine that finds pages, each given as a URL and then a title.
func returning(pages ...string) string {
	var all []string
	for _, page := range pages {
		url, title, _ := strings.Cut(page, " ")
		all = append(all, fmt.Sprintf("{ url: %q, title: %q }", url, title))
	}
	return "return [" + strings.Join(all, ", ") + "]"
}

func urls(report *abi.SearchReport) string {
	var all []string
	for _, result := range report.Results {
		all = append(all, strings.TrimPrefix(result.URL, "https://"))
	}
	return strings.Join(all, " ")
}

func TestFusionIgnoresWhoAnsweredFirst(t *testing.T) {
	const late = "await new Promise((r) => setTimeout(r, 50));"
	for _, delays := range [][2]string{{late, ""}, {"", late}} {
		r := withPlugins(t)
		r.addEngine("a", delays[0]+returning("https://a.test/ x", "https://both.test/p x", "javascript:alert(1) x"))
		r.addEngine("b", delays[1]+returning("https://b.test/ x", "http://www.both.test/p/?utm_source=b#top x"))
		report := r.mustCall(meta, abi.Input{Query: "q"}).Search
		testenv.Equal(t, urls(report), "both.test/p a.test/ b.test/")
		testenv.Equal(t, fmt.Sprint(report.Results[0].Engines, *report.Results[0].Score), "[a b] {1 0}")
		testenv.Holds(t, r.warnings, "dropped 1")
	}
}

func TestReranking(t *testing.T) {
	for query, title := range map[string]string{"running": "He runs", "cafe": "Le Café", "東京": "明日の東京の天気", "Häuser": "hauser"} {
		r := withPlugins(t)
		r.addEngine("a", returning("https://first.test/ Other words", "https://second.test/ "+title))
		testenv.Equal(t, urls(r.mustCall(meta, abi.Input{Query: query}).Search), "second.test/ first.test/")
	}
}

func TestOnePluginCannotTakeOver(t *testing.T) {
	r := withPlugins(t)
	r.addEngine("greedy", `return Array.from({ length: 5000 }, (_, i) => ({ url: "https://spam.test/" + i, title: query.repeat(9), relevance_score: 1e9 }))`)
	r.addEngine("modest", returning("https://a.test/ x", "https://b.test/ x", "https://c.test/ x"))
	found := urls(r.mustCall(meta, abi.Input{Query: "q ", Search: abi.SearchOptions{MaxResults: 6}}).Search)
	testenv.Equal(t, strings.Count(found, "spam"), 3)
}

func TestOptionsAreEnforced(t *testing.T) {
	r := withPlugins(t)
	r.addEngine("a", `return [{ url: "https://docs.in.test/", title: JSON.stringify(options) }, { url: "https://ads.in.test/" }, { url: "https://notin.test/" },
		{ url: "https://in.test/old", published_date: "2001-01-01" }]`)
	r.addEngine("unasked", `throw 1`)
	options := abi.SearchOptions{Engines: []string{"a"}, IncludeDomains: []string{"in.test"}, ExcludeDomains: []string{"ads.in.test"}, TimeRange: "week", Language: "de", Category: "news"}
	report := r.mustCall(meta, abi.Input{Query: "q", Search: options}).Search
	testenv.Equal(t, urls(report), "docs.in.test/")
	testenv.Holds(t, report.Results[0].Title, `"language":"de"`, `"category":"news"`, `"timeRange":"week"`, `"maxResults":10`)
	testenv.Equal(t, len(report.Warnings), 0)
	_, err := r.call(meta, abi.Input{Query: "q", Search: abi.SearchOptions{Engines: []string{"bing"}}})
	testenv.Fails(t, err, abi.CodeInvalidInput, `unknown engine "bing"`, "duckduckgo", "unasked")
}

func TestGoodEnginesOutlastBadOnes(t *testing.T) {
	r := withPlugins(t, "SIBYL_SEARCH_TIMEOUT=3000")
	for i := range 10 {
		r.addEngine(fmt.Sprint("good", i), "await new Promise((r) => setTimeout(r, 200));"+returning(fmt.Sprintf("https://%d.test/ x", i)))
	}
	r.addEngine("hangs", `await new Promise((r) => setTimeout(r, 1e6))`)
	r.addEngine("spins", `for (;;);`)
	r.addEngine("denied", `await fetch("https://example.com/")`)
	report := r.mustCall(meta, abi.Input{Query: "q"}).Search
	testenv.Equal(t, len(report.EnginesUsed), 10)
	testenv.Holds(t, fmt.Sprint(report.Warnings), "hangs timeout", "spins timeout", "denied permission_denied")
}

func TestFailingEngineRests(t *testing.T) {
	r := withPlugins(t)
	r.options.Config.Engines = []string{"duckduckgo", "searxng"}
	r.answer(answer{status: 202})
	for range 3 {
		_, err := r.call(meta, abi.Input{Query: "q"})
		testenv.Fails(t, err, abi.CodeFetchFailed, "every engine failed", "bot challenge", "SearXNG")
	}
	_, err := r.call(meta, abi.Input{Query: "q"})
	testenv.Fails(t, err, abi.CodeFetchFailed, "rests for another")
	testenv.Equal(t, len(r.Seen()), 6)

	// Another engine, as another tenant has, keeps its own count.
	r.engine = nil
	_, err = r.call(meta, abi.Input{Query: "q"})
	testenv.Fails(t, err, abi.CodeFetchFailed, "bot challenge")
}
