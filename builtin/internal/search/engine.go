// Package search holds the built-in engines, and the search plugin that fuses them.
package search

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin/internal/service"
	"github.com/grotto-run/grotto/internal/content/results"
)

// Default names the search plugin that asks every engine.
const Default = "builtin-meta-search"

// An engine is a service that searches.
type engine struct {
	name    string
	service service.Service
	search  func(context.Context, query) ([]abi.SearchResult, error)
	// supports says which of a search's filters the service can apply.
	supports func(abi.SearchOptions) support
	// weight is its vote in fusion. A plugin's is 1.
	weight float64
	// categories are those for which it is asked by default.
	categories string
	// inSibyl says that it is also a search plugin, under Sibyl's name.
	inSibyl bool
}

// support says whether a service can apply each filter, with the values that one search gives them.
type support struct{ timeRange, dates, language, country bool }

func always(s support) func(abi.SearchOptions) support {
	return func(abi.SearchOptions) support { return s }
}

func engines() []engine {
	keyless := func(name, base, variable string) service.Service {
		return service.Service{Name: name, Base: base, BaseVariable: variable}
	}
	everything := always(support{timeRange: true, dates: true, language: true, country: true})
	// These sites have one language, and no countries.
	englishWithDates := func(options abi.SearchOptions) support {
		return support{timeRange: true, dates: true, language: localeOf(options).language == "en"}
	}
	return []engine{
		{
			name: "duckduckgo", search: duckDuckGo, supports: duckDuckGoSupports, weight: 1,
			service:    keyless("DuckDuckGo", "https://html.duckduckgo.com", "DUCKDUCKGO_BASE_URL"),
			categories: "general news code docs papers images",
		},
		{
			name: "wikipedia", search: wikipedia, supports: always(support{language: true}), weight: 0.8,
			service: keyless("Wikipedia", "https://en.wikipedia.org", "WIKIPEDIA_BASE_URL"), categories: "general",
		},
		{
			name: "hackernews", search: hackerNews, supports: englishWithDates, weight: 0.7,
			service: keyless("Hacker News", "https://hn.algolia.com", "HACKERNEWS_BASE_URL"), categories: "news",
		},
		{
			name: "stackoverflow", search: stackOverflow, supports: englishWithDates, weight: 1,
			service:    keyless("Stack Overflow", "https://api.stackexchange.com", "STACKOVERFLOW_BASE_URL"),
			categories: "code",
		},
		{
			name: "mdn", search: mdn, supports: mdnSupports, weight: 0.8,
			service: keyless("MDN", "https://developer.mozilla.org", "MDN_BASE_URL"), categories: "code docs",
		},
		{
			name: "arxiv", search: arXiv, supports: englishWithDates, weight: 1, categories: "papers",
			service: service.Service{
				Name: "arXiv", Base: "https://export.arxiv.org", BaseVariable: "ARXIV_BASE_URL",
				Interval: 3 * time.Second, // Its terms of use ask for this.
			},
		},
		{
			name: "searxng", search: searxng, supports: searxngSupports, weight: 1, inSibyl: true,
			service: keyless("SearXNG", "http://localhost:8080", searxngVariable),
		},
		{
			name: "brave", search: brave, supports: braveSupports, weight: 1,
			service: service.Service{
				Name: "Brave", Base: "https://api.search.brave.com", BaseVariable: "BRAVE_BASE_URL",
				KeyVariable: "BRAVE_API_KEY", KeyHeader: "x-subscription-token", Billed: true,
			},
		},
		{
			name: "exa", search: exa, service: service.Exa, weight: 1, inSibyl: true,
			supports: always(support{timeRange: true, dates: true, country: true}),
		},
		{
			name: "firecrawl", search: firecrawl, service: service.Firecrawl, weight: 1, inSibyl: true,
			supports: everything,
		},
		{
			name: "alterlab", search: alterLab, service: service.AlterLab, weight: 1, inSibyl: true,
			supports: always(support{timeRange: true, language: true, country: true}),
		},
		{
			name: "brightdata", search: brightData, service: service.BrightData, weight: 1, inSibyl: true,
			supports: everything,
		},
	}
}

// Plugins returns the search plugins, and then the engines.
func Plugins() []abi.Builtin {
	plugins := []abi.Builtin{{Name: Default, Kind: abi.KindSearch, Run: metaSearch}}
	var asEngines []abi.Builtin
	for _, e := range engines() {
		needs := e.service.Needs
		if e.name == "wikipedia" {
			needs = wikipediaNeeds(e.service)
		}
		asEngines = append(asEngines, abi.Builtin{Name: e.name, Kind: abi.KindEngine, Needs: needs, Run: e.run})
		if e.inSibyl {
			plugins = append(plugins, abi.Builtin{
				Name: "builtin-" + e.name + "-search", Kind: abi.KindSearch,
				Needs: needs, Run: service.Timed(timeoutVariable, e.run),
			})
		}
	}
	return append(plugins, asEngines...)
}

func (e engine) run(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
	filter, err := results.NewFilter(in.Search, time.Now())
	if err != nil {
		return abi.Output{}, err
	}
	q := query{
		SearchOptions: in.Search, Filter: filter, locale: localeOf(in.Search),
		service: e.service, host: host, text: in.Query,
	}
	q.MaxResults = results.Limit(in.Search, host.Variable)
	found, err := e.search(ctx, q)
	if err != nil {
		return abi.Output{}, err
	}
	found = filter.Apply(results.Clean(found), q.MaxResults)
	report := results.Report(in.Query, e.name, found)
	if warning, isNeeded := e.filterWarning(in.Search); isNeeded {
		report.Warnings = append(report.Warnings, warning)
		host.Warn(fmt.Sprintf("engine %s: %s", e.name, warning.Message))
	}
	if e.name == "exa" {
		found = quoteSnippets(found)
	}
	return abi.Output{Text: results.Text(in.Query, found, results.ShowsDescriptions(host.Variable)), Search: report}, nil
}

// filterWarning names the filters of a search that the engine cannot apply, if there are any.
func (e engine) filterWarning(options abi.SearchOptions) (warning abi.EngineWarning, isNeeded bool) {
	can := e.supports(options)
	var ignored []string
	if options.TimeRange != "" && !can.timeRange {
		ignored = append(ignored, "time range")
	}
	if options.FromDate+options.ToDate != "" && !can.dates {
		ignored = append(ignored, "dates")
	}
	if options.Language != "" && !can.language {
		ignored = append(ignored, "language "+options.Language)
	}
	if options.Country != "" && !can.country {
		ignored = append(ignored, "country "+options.Country)
	}
	message := fmt.Sprintf("it cannot filter by %s, so some of its results may not match", strings.Join(ignored, " or "))
	return abi.EngineWarning{Engine: e.name, Code: "filter_ignored", Message: message}, len(ignored) > 0
}

// quoteSnippets gives snippets the form in which Sibyl prints Exa's highlights.
func quoteSnippets(list []abi.SearchResult) (quoted []abi.SearchResult) {
	for _, result := range list {
		if result.Snippet != "" {
			text, _ := jsontext.AppendQuote(nil, result.Snippet) // A cleaned snippet is valid UTF-8.
			result.Snippet = `""` + string(text) + `""`
		}
		quoted = append(quoted, result)
	}
	return quoted
}
