package server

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

// queries are one string in JSON, or a list of them.
type queries []string

func (q *queries) UnmarshalJSON(data []byte) error {
	if len(data) > 0 && data[0] == '"' {
		*q = queries{""}
		return json.Unmarshal(data, &(*q)[0])
	}
	return json.Unmarshal(data, (*[]string)(q))
}

type searchInput struct {
	Query          queries  `json:"query" jsonschema:"What to search for: a string, or up to 10 whose results are merged"`
	MaxResults     int      `json:"max_results,omitempty" jsonschema:"The most results (default 10)"`
	Category       string   `json:"category,omitempty" jsonschema:"general, news, code, docs, papers or images"`
	IncludeDomains []string `json:"include_domains,omitempty" jsonschema:"Keep only these domains and their subdomains"`
	ExcludeDomains []string `json:"exclude_domains,omitempty" jsonschema:"Drop these domains and their subdomains"`
	TimeRange      string   `json:"time_range,omitempty" jsonschema:"day, week, month or year"`
	FromDate       string   `json:"from_date,omitempty" jsonschema:"The first day of publication, as YYYY-MM-DD"`
	ToDate         string   `json:"to_date,omitempty" jsonschema:"The last day of publication, as YYYY-MM-DD"`
	Language       string   `json:"language,omitempty" jsonschema:"A language tag, such as de or pt-BR"`
	Country        string   `json:"country,omitempty" jsonschema:"A country code, such as US"`
	Engines        []string `json:"search_engines,omitempty" jsonschema:"Ask only these engines"`
	Plugin         string   `json:"plugin,omitempty" jsonschema:"A plugin to use in place of the configured one"`
}

func (searchInput) maxBytes() int64 { return maxSmallBytes }

type searchOutput struct {
	abi.SearchReport
	Result  string `json:"result,omitempty" jsonschema:"The text of a search plugin that gives no list of results"`
	Warning string `json:"warning,omitempty"`
}

func search(ctx context.Context, r *request, in searchInput) (out searchOutput, err error) {
	if len(in.Query) == 0 || len(in.Query) > maxQueries {
		return out, abi.Errorf(abi.CodeInvalidInput, "query must be a string, or a list of up to %d", maxQueries)
	}
	options := abi.SearchOptions{
		MaxResults: in.MaxResults, Engines: in.Engines, Category: in.Category, IncludeDomains: in.IncludeDomains, ExcludeDomains: in.ExcludeDomains,
		TimeRange: in.TimeRange, FromDate: in.FromDate, ToDate: in.ToDate, Language: in.Language, Country: in.Country,
	}
	began, found := time.Now(), make([]runtime.Result, len(in.Query))
	searches, ctx := errgroup.WithContext(ctx)
	searches.SetLimit(queriesAtOnce)
	for i, query := range in.Query {
		searches.Go(func() (err error) {
			found[i], err = r.run(ctx, abi.KindSearch, in.Plugin, abi.Input{Query: query, Search: options})
			return err
		})
	}
	if err := searches.Wait(); err != nil {
		return out, err
	}
	out = merge(found, in.MaxResults)
	out.Query, out.TotalTimeMs, out.Warning = strings.Join(in.Query, " | "), time.Since(began).Milliseconds(), r.warning()
	return out, nil
}

// merge keeps the best of each page's results.
func merge(found []runtime.Result, limit int) (out searchOutput) {
	out.SearchReport = abi.SearchReport{Results: []abi.SearchResult{}, EnginesUsed: []string{}, Telemetry: []abi.EngineTelemetry{}, Warnings: []abi.EngineWarning{}}
	var texts []string
	for _, one := range found {
		if one.Search == nil {
			texts = append(texts, one.Text)
			continue
		}
		out.Results, out.EnginesUsed = append(out.Results, one.Search.Results...), append(out.EnginesUsed, one.Search.EnginesUsed...)
		out.Telemetry, out.Warnings = append(out.Telemetry, one.Search.Telemetry...), append(out.Warnings, one.Search.Warnings...)
	}
	if out.Result = strings.Join(texts, "\n\n"); len(found) == 1 {
		return out
	}
	slices.Sort(out.EnginesUsed)
	out.EnginesUsed = slices.Compact(out.EnginesUsed)
	slices.SortStableFunc(out.Results, func(a, b abi.SearchResult) int { return cmp.Compare(b.RelevanceScore, a.RelevanceScore) })
	seen := map[string]bool{}
	out.Results = slices.DeleteFunc(out.Results, func(result abi.SearchResult) bool {
		page := results.Canonical(result.URL)
		repeated := seen[page]
		seen[page] = true
		return repeated || limit > 0 && len(seen) > limit
	})
	return out
}
