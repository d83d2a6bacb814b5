package job

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin"
	"github.com/grotto-run/grotto/internal/content/rank"
	"github.com/grotto-run/grotto/internal/content/results"
	"github.com/grotto-run/grotto/runtime"
)

const (
	defaultCacheResults = 10
	maxCacheResults     = 100
)

// A Cache is the pages that one user or tenant has read. A [runtime.Engine] is one.
type Cache interface {
	CachedPages() iter.Seq[runtime.CachedPage]
	ClearCache(matches func(url string, fetchedAt time.Time) bool) error
}

// Freshness is the part of a job's input that says whether a cached copy of a page will do.
type Freshness struct {
	ForceRefresh bool `json:"force_refresh,omitzero" flag:"no-cache" jsonschema:"Ask the site afresh, whatever the cache has"`
}

// cacheMode returns the mode of a call, given whether it reads on in a page that has just been read.
func (f Freshness) cacheMode(readsOn bool) runtime.CacheMode {
	switch {
	case f.ForceRefresh:
		return runtime.CacheRefresh
	case readsOn:
		return runtime.CacheRecent
	}
	return runtime.CacheByHTTP
}

// CacheInput searches the pages that have been read, or else counts or removes them.
type CacheInput struct {
	Query string `json:"query,omitempty" flag:"-" jsonschema:"Words to search for. With none, the latest pages are listed"`
	CacheFilter
	Limit int  `json:"limit,omitzero" flag:"limit,N" jsonschema:"The most results (default 10)"`
	Stats bool `json:"stats,omitzero" flag:"-" jsonschema:"Count the pages, in place of listing them"`
	Clear bool `json:"clear,omitzero" flag:"-" jsonschema:"Remove the pages that match, or with no filter all of them"`
}

// A CacheFilter chooses some of the cached pages.
type CacheFilter struct {
	URLPattern string `json:"url_pattern,omitempty" flag:"url-pattern,pattern" jsonschema:"Only URLs that hold this text, or that match it if it has a *"`
	Since      string `json:"since,omitempty" flag:"since,time" jsonschema:"Only pages fetched since this date or RFC 3339 time"`
}

// CacheOutput has the one field that was asked for.
type CacheOutput struct {
	Results []CacheResult `json:"results,omitzero"`
	Stats   *CacheStats   `json:"stats,omitempty"`
	Cleared *int          `json:"cleared,omitempty"`
	// Text is the output as it is printed.
	Text string `json:"-"`
}

// A CacheResult is a cached page, with the passages of it that match.
type CacheResult struct {
	URL            string        `json:"url"`
	Title          string        `json:"title"`
	FetchedAt      time.Time     `json:"fetched_at"`
	RelevanceScore float64       `json:"relevance_score,omitzero"`
	Passages       []abi.Passage `json:"passages,omitzero"`

	bytes int
}

// CacheStats describe the cached pages. The size is that of their text.
type CacheStats struct {
	TotalURLs   int       `json:"total_urls"`
	TotalSizeMB float64   `json:"total_size_mb"`
	Oldest      time.Time `json:"oldest,omitzero"`
	Newest      time.Time `json:"newest,omitzero"`
}

// UseCache searches, counts or clears the cache.
func (r *Runner) UseCache(ctx context.Context, in CacheInput) (CacheOutput, error) {
	isWanted, err := in.compile()
	switch {
	case err != nil:
		return CacheOutput{}, err
	case in.Stats && in.Clear:
		return CacheOutput{}, invalid("ask for either stats or clear")
	case in.Limit < 0 || in.Limit > maxCacheResults:
		return CacheOutput{}, invalid("the limit must be from 1 to %d", maxCacheResults)
	}
	in.Query = strings.TrimSpace(in.Query)
	var found []CacheResult
	err = r.Compute(ctx, func() error {
		found = r.findCached(ctx, in.Query, isWanted)
		return nil
	})
	switch {
	case ctx.Err() != nil:
		return CacheOutput{}, abi.Errorf(abi.CodeCanceled, "the search of the cache was cancelled")
	case err != nil:
		return CacheOutput{}, err
	case in.Stats:
		return statsOf(found), nil
	case in.Clear:
		if in.Query != "" {
			isWanted = isOneOf(found)
		}
		if err := r.Cache.ClearCache(isWanted); err != nil {
			return CacheOutput{}, fmt.Errorf("the cache cannot be cleared: %w", err)
		}
		return CacheOutput{Cleared: new(len(found)), Text: fmt.Sprint("Pages removed: ", len(found))}, nil
	}
	found = found[:min(len(found), cmp.Or(in.Limit, defaultCacheResults))]
	if in.Query != "" {
		err = r.quoteCached(ctx, in.Query, found)
	}
	return CacheOutput{Results: found, Text: textOfCached(found)}, err
}

// compile returns a function that reports whether the filter chooses a page.
func (f CacheFilter) compile() (func(url string, fetchedAt time.Time) bool, error) {
	if len(f.URLPattern) > maxURLBytes {
		return nil, invalid("the pattern for URLs may have at most %d bytes", maxURLBytes)
	}
	expression := regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimSpace(f.URLPattern), "\ufffd"))
	if strings.Contains(f.URLPattern, "*") {
		expression = "^(https?://)?" + strings.ReplaceAll(expression, `\*`, ".*") + "$"
	}
	pattern := regexp.MustCompile(expression)

	var since time.Time
	if text := strings.TrimSpace(f.Since); text != "" {
		var err error
		if since, err = time.Parse(time.RFC3339, text); err != nil {
			since, err = time.Parse(time.DateOnly, text)
		}
		if err != nil {
			return nil, invalid("%.40q is not a date or a time", text).WithHint("write 2026-03-01, or 2026-03-01T09:00:00Z")
		}
	}
	return func(url string, fetchedAt time.Time) bool {
		return !fetchedAt.Before(since) && pattern.MatchString(url)
	}, nil
}

func isOneOf(found []CacheResult) func(url string, _ time.Time) bool {
	isFound := map[string]bool{}
	for _, result := range found {
		isFound[result.URL] = true
	}
	return func(url string, _ time.Time) bool { return isFound[url] }
}

// findCached returns each wanted page once: those that match a query, the best first, or with none the latest first.
// It holds one page's text at a time.
func (r *Runner) findCached(ctx context.Context, query string, isWanted func(string, time.Time) bool) []CacheResult {
	found := []CacheResult{}
	documents := func(yield func([]rank.Field) bool) {
		for page := range r.Cache.CachedPages() {
			if !isWanted(page.URL, page.FetchedAt) {
				continue
			}
			title := results.Line(page.Title, maxTitleRunes)
			result := CacheResult{URL: page.URL, Title: title, FetchedAt: page.FetchedAt, bytes: len(page.Markdown)}
			found = append(found, result)
			var fields []rank.Field
			if query != "" {
				fields = []rank.Field{{Text: title, Weight: 5}, {Text: page.Markdown, Weight: 1}}
			}
			if ctx.Err() != nil || !yield(fields) {
				return
			}
		}
	}
	for i, score := range rank.Scores(query, documents, "") {
		found[i].RelevanceScore = score
	}
	slices.SortFunc(found, func(a, b CacheResult) int {
		byScore := cmp.Compare(b.RelevanceScore, a.RelevanceScore)
		return cmp.Or(byScore, b.FetchedAt.Compare(a.FetchedAt), cmp.Compare(a.URL, b.URL))
	})
	isSeen := map[string]bool{}
	found = slices.DeleteFunc(found, func(result CacheResult) bool {
		isRepeat := isSeen[result.URL]
		isSeen[result.URL] = true
		return isRepeat || query != "" && result.RelevanceScore == 0
	})
	for i := range slices.Backward(found) {
		if query != "" {
			found[i].RelevanceScore = math.Round(found[i].RelevanceScore/found[0].RelevanceScore*1e4) / 1e4
		}
	}
	return found
}

// quoteCached gives each result its passages.
func (r *Runner) quoteCached(ctx context.Context, query string, found []CacheResult) error {
	for page := range r.Cache.CachedPages() {
		i := slices.IndexFunc(found, func(result CacheResult) bool {
			return result.URL == page.URL && result.bytes == len(page.Markdown) && result.Passages == nil
		})
		if i < 0 || strings.TrimSpace(page.Markdown) == "" {
			continue
		}
		in := abi.Input{Query: query, Content: page.Markdown, Pages: []abi.Page{page.Page}}
		answer, err := r.Call(ctx, runtime.Request{Plugin: builtin.Default(abi.KindAsk), Input: in})
		if ctx.Err() != nil {
			return err
		}
		if err != nil {
			r.Warn(fmt.Sprintf("%s cannot be quoted: %v", page.URL, err))
		}
		found[i].Passages = firstPassages(answer.Found().Passages)
	}
	return nil
}

func textOfCached(found []CacheResult) string {
	if len(found) == 0 {
		return "No cached page matches. Private pages are kept only while serve or mcp runs."
	}
	var blocks []string
	for _, result := range found {
		fetchedAt := result.FetchedAt.UTC().Format(time.RFC3339)
		blocks = append(blocks, cmp.Or(result.Title, "(untitled)")+"\n"+result.URL+"\nFetched: "+fetchedAt)
		for _, passage := range result.Passages {
			blocks = append(blocks, quoteOf(passage, result.URL))
		}
	}
	return strings.Join(blocks, "\n\n")
}

func statsOf(found []CacheResult) CacheOutput {
	stats, bytes := CacheStats{TotalURLs: len(found)}, 0
	for i, result := range found {
		bytes += result.bytes
		if i == 0 || result.FetchedAt.Before(stats.Oldest) {
			stats.Oldest = result.FetchedAt
		}
		if result.FetchedAt.After(stats.Newest) {
			stats.Newest = result.FetchedAt
		}
	}
	stats.TotalSizeMB = math.Round(float64(bytes)/1e3) / 1e3
	text := fmt.Sprintf("Pages: %d\nText: %.3f MB", stats.TotalURLs, stats.TotalSizeMB)
	if len(found) > 0 {
		text += "\nOldest: " + stats.Oldest.UTC().Format(time.RFC3339) + "\nNewest: " + stats.Newest.UTC().Format(time.RFC3339)
	}
	return CacheOutput{Stats: &stats, Text: text}
}
