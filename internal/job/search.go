package job

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/results"
	"github.com/grotto-run/grotto/runtime"
)

const (
	maxQueries    = 10
	queriesAtOnce = 3
)

// Queries are one string in JSON, or a list of them.
type Queries []string

// UnmarshalJSON reads either form.
func (q *Queries) UnmarshalJSON(data []byte) error {
	if len(data) > 0 && data[0] == '"' {
		*q = Queries{""}
		return json.Unmarshal(data, &(*q)[0])
	}
	return json.Unmarshal(data, (*[]string)(q))
}

// SearchInput asks for a search.
type SearchInput struct {
	Query Queries `json:"query" flag:"query,text" jsonschema:"What to search for. The results of up to 10 queries are merged"`
	Filters
	MaxFetches int `json:"max_fetches,omitzero" flag:"passages,N" jsonschema:"Read this many of the best results, and quote the passages of each that match"`
	Freshness
	Choice
}

// Filters narrow a search.
type Filters struct {
	MaxResults     int      `json:"max_results,omitzero" flag:"limit,N" jsonschema:"The most results (default 10)"`
	Engines        []string `json:"search_engines,omitempty" flag:"engines,a,b" jsonschema:"Ask only these engines"`
	Category       string   `json:"category,omitempty" flag:"category" jsonschema:"general, news, code, docs, papers or images"`
	IncludeDomains []string `json:"include_domains,omitempty" flag:"include-domains,a,b" jsonschema:"Keep only these domains and their subdomains"`
	ExcludeDomains []string `json:"exclude_domains,omitempty" flag:"exclude-domains,a,b" jsonschema:"Drop these domains and their subdomains"`
	TimeRange      string   `json:"time_range,omitempty" flag:"time-range" jsonschema:"day, week, month or year"`
	FromDate       string   `json:"from_date,omitempty" flag:"from-date,date" jsonschema:"The first day of publication, as YYYY-MM-DD"`
	ToDate         string   `json:"to_date,omitempty" flag:"to-date,date" jsonschema:"The last day of publication, as YYYY-MM-DD"`
	Language       string   `json:"language,omitempty" flag:"language,tag" jsonschema:"A language tag, such as de or pt-BR"`
	Country        string   `json:"country,omitempty" flag:"country,code" jsonschema:"A country code, such as US"`
}

func (f Filters) options() abi.SearchOptions {
	options := abi.SearchOptions{
		MaxResults:     f.MaxResults,
		Category:       f.Category,
		IncludeDomains: f.IncludeDomains,
		ExcludeDomains: f.ExcludeDomains,
		TimeRange:      f.TimeRange,
		FromDate:       f.FromDate,
		ToDate:         f.ToDate,
		Language:       f.Language,
		Country:        f.Country,
	}
	for _, name := range f.Engines {
		options.Engines = append(options.Engines, strings.TrimSpace(name))
	}
	return options
}

// SearchOutput is what a search found.
type SearchOutput struct {
	abi.SearchReport
	Result string `json:"result,omitempty" jsonschema:"The text of a search plugin that gives no list of results"`
	// Text is the whole output as it is printed.
	Text string `json:"-"`
	// IsPlain says that the plugin gave only text, so that the report is empty.
	IsPlain bool `json:"-"`
}

// Search runs each query, and merges their results.
func (r *Runner) Search(ctx context.Context, in SearchInput) (SearchOutput, error) {
	if len(in.Query) == 0 || len(in.Query) > maxQueries {
		return SearchOutput{}, invalid("query must be a string, or a list of up to %d", maxQueries)
	}
	if in.MaxFetches < 0 || in.MaxFetches > maxFetches {
		return SearchOutput{}, invalid("a search reads from 0 to %d of its results", maxFetches)
	}
	began := time.Now()
	options := in.options()
	found := make([]runtime.Result, len(in.Query))
	searches, searching := errgroup.WithContext(ctx)
	searches.SetLimit(queriesAtOnce)
	for i, query := range in.Query {
		searches.Go(func() (err error) {
			found[i], err = r.Call(searching, in.request(abi.KindSearch, abi.Input{Query: query, Search: options}))
			return err
		})
	}
	if err := searches.Wait(); err != nil {
		return SearchOutput{}, err
	}

	out := concatenate(found)
	out.Query = strings.Join(in.Query, " | ")
	if len(found) > 1 && !out.IsPlain {
		out.EnginesUsed = slices.Compact(slices.Sorted(slices.Values(out.EnginesUsed)))
		out.Results = bestOfEachPage(out.Results, results.Limit(options, r.Variable))
		out.Text = results.Text(out.Query, out.Results, results.ShowsDescriptions(r.Variable))
	}
	if in.MaxFetches > 0 {
		r.addPassages(ctx, &out, in, found[0].Plugin)
	}
	out.TotalTimeMs = time.Since(began).Milliseconds()
	return out, nil
}

// concatenate joins the outputs of one plugin for several queries.
func concatenate(found []runtime.Result) SearchOutput {
	report := abi.SearchReport{
		Results:     []abi.SearchResult{},
		EnginesUsed: []string{},
		Telemetry:   []abi.EngineTelemetry{},
		Warnings:    []abi.EngineWarning{},
	}
	var texts []string
	for _, one := range found {
		texts = append(texts, one.Text)
		if one.Search != nil {
			report.Results = append(report.Results, one.Search.Results...)
			report.EnginesUsed = append(report.EnginesUsed, one.Search.EnginesUsed...)
			report.Telemetry = append(report.Telemetry, one.Search.Telemetry...)
			report.Warnings = append(report.Warnings, one.Search.Warnings...)
		}
	}
	out := SearchOutput{SearchReport: report, Text: strings.Join(texts, "\n\n"), IsPlain: found[0].Search == nil}
	if out.IsPlain {
		out.Result = out.Text
	}
	return out
}

// bestOfEachPage sorts results by their scores, and keeps one for each of the first pages.
func bestOfEachPage(all []abi.SearchResult, limit int) []abi.SearchResult {
	slices.SortStableFunc(all, func(a, b abi.SearchResult) int { return cmp.Compare(b.RelevanceScore, a.RelevanceScore) })
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(result abi.SearchResult) bool {
		page := results.Canonical(result.URL)
		repeated := seen[page]
		seen[page] = true
		return repeated || len(seen) > limit
	})
}
