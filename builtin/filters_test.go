package builtin_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// noResults is a reply that every engine but arXiv takes for an empty list.
const noResults = `{"results": [], "type": "search", "success": true, "documents": [], "hits": [], "items": [],
	"query": {"search": []}, "page": "No results"}`

func TestFiltersReachTheirServices(t *testing.T) {
	type options = abi.SearchOptions
	spring := options{FromDate: "2024-03-01", ToDate: "2024-05-31"}
	for _, c := range []struct {
		engine  string
		options options
		// sends is part of the request, unescaped. ignored is what the warning names, if there must be one.
		sends, ignored string
	}{
		{"duckduckgo", spring, "df=2024-03-01..2024-05-31", ""},
		{"duckduckgo", options{TimeRange: "week"}, "df=w&", ""},
		{"duckduckgo", options{Language: "ja"}, "kl=jp-jp", ""},
		{"duckduckgo", options{Language: "ko"}, "kl=kr-kr", ""},
		{"duckduckgo", options{Language: "zh-TW"}, "kl=tw-tzh", ""},
		{"duckduckgo", options{Language: "zh-Hans"}, "kl=cn-zh", ""},
		{"duckduckgo", options{Language: "nb"}, "kl=no-no", ""},
		{"duckduckgo", options{Language: "en_GB"}, "kl=uk-en", ""},
		{"duckduckgo", options{Language: "ar"}, "kl=xa-ar", ""},
		{"duckduckgo", options{Country: "DE"}, "kl=de-de", ""},
		{"duckduckgo", options{Country: "ch", Language: "fr"}, "kl=ch-fr", ""},
		{"duckduckgo", options{Country: "DE", Language: "en"}, "kl=de-de", "language en"},
		{"duckduckgo", options{Country: "KE"}, "b=&q=", "country KE"},
		{"brave", spring, "freshness=2024-03-01to2024-05-31", ""},
		{"brave", options{ToDate: "2024-05-31"}, "freshness=1970-01-01to2024-05-31", ""},
		{"brave", options{Language: "zh-TW"}, "search_lang=zh-hant", ""},
		{"brave", options{Language: "pt-PT"}, "search_lang=pt-pt", ""},
		{"brave", options{Language: "ja", Country: "jp"}, "country=JP&q=q&search_lang=jp", ""},
		{"brave", options{Language: "sw", Country: "KE"}, "country=ALL&q=q&text", "language sw or country KE"},
		{"searxng", options{Language: "zh-Hans"}, "language=zh-CN", ""},
		{"searxng", options{Language: "en_GB"}, "language=en-GB", ""},
		{"searxng", options{Language: "es-419"}, "language=es&", ""},
		{"searxng", spring, "format=json&q=q\n", "dates"},
		{"alterlab", options{TimeRange: "month"}, `"time_range":"month"`, ""},
		{"alterlab", options{Country: "at", Language: "de"}, `"country":"AT","language":"de"`, ""},
		{"alterlab", spring, `"query":"q"}`, "dates"},
		{"firecrawl", options{Country: "AT", Language: "de"}, `"country":"AT","lang":"de"`, ""},
		{"firecrawl", spring, `"tbs":"cdr:1,cd_min:3/1/2024,cd_max:5/31/2024"`, ""},
		{"brightdata", spring, "tbs=cdr:1,cd_min:3/1/2024,cd_max:5/31/2024", ""},
		{"exa", options{Country: "DE", Language: "de"}, `"userLocation":"DE"`, "language de"},
		{"mdn", options{Language: "zh-Hant"}, "locale=zh-TW", ""},
		{"wikipedia", options{TimeRange: "day"}, "srsearch=q", "time range"},
	} {
		t.Run(fmt.Sprintf("%s %s", c.engine, strings.TrimSpace(c.sends)), func(t *testing.T) {
			r := newRig(t, patientSearch)
			r.answer(answer{body: noResults})
			c.options.Engines = []string{c.engine}
			report := r.mustCall(meta, abi.Input{Query: "q", Search: c.options}).Search
			sent, err := url.QueryUnescape(r.sent())
			testenv.OK(t, err)
			testenv.Holds(t, sent, c.sends)
			if c.ignored == "" {
				testenv.Equal(t, fmt.Sprint(report.Warnings)+r.warnings, "[]")
				return
			}
			testenv.Holds(t, fmt.Sprint(report.Warnings), "filter_ignored it cannot filter by "+c.ignored+",")
			testenv.Equal(t, strings.Count(r.warnings, c.ignored), 1)
		})
	}
}

func TestDatesOfResults(t *testing.T) {
	r := newRig(t)
	result := func(name, date string) string {
		return `<a class="result__a" href="https://` + name + `.test/">T</a><span>&nbsp; &nbsp; ` + date + `</span>`
	}
	r.answer(
		answer{body: result("old", "2020-01-01T00:00:00.0000000") + result("new", "2024-04-02T00:00:00.0000000")},
		answer{body: `{"query": {"search": [{"title": "Bat", "timestamp": "2025-01-01T00:00:00Z"}]}}`})
	found := r.mustCall("duckduckgo", abi.Input{Query: "q", Search: abi.SearchOptions{FromDate: "2024-01-01"}}).Search
	testenv.Equal(t, urls(found), "new.test/")
	testenv.Equal(t, found.Results[0].PublishedDate, "2024-04-02")
	// Wikipedia's timestamp is that of the last edit.
	testenv.Equal(t, r.mustCall("wikipedia", anyInput).Search.Results[0].PublishedDate, "")
}

func TestDuckDuckGoIsSentNoBangAndNoLongQuery(t *testing.T) {
	r := newRig(t)
	r.answer(answer{body: noResults})
	r.mustCall("duckduckgo", abi.Input{Query: "css !important " + strings.Repeat("é", 600)})
	form, err := url.ParseQuery(r.Seen()[0].Body)
	testenv.OK(t, err)
	testenv.Equal(t, form.Get("q"), "css '!important' "+strings.Repeat("é", 482))
	testenv.Holds(t, r.warnings, "up to 499 characters")
}

func TestWigolosEngineNames(t *testing.T) {
	r := newRig(t, patientSearch)
	r.answer(answer{body: noResults})
	search := func(engines ...string) abi.Input {
		return abi.Input{Query: "q", Search: abi.SearchOptions{Engines: engines}}
	}
	report := r.mustCall(meta, search("hn-algolia", "bing")).Search
	testenv.Equal(t, report.Telemetry[0].Name, "hackernews")
	testenv.Holds(t, fmt.Sprint(report.Warnings), "bing unknown_engine")
	_, err := r.call(meta, search("hn-algolia", "wikipeda"))
	testenv.Fails(t, err, abi.CodeInvalidInput, `unknown engine "wikipeda"`)
}
