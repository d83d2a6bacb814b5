package job

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin"
	"github.com/grotto-run/grotto/internal/content/results"
	"github.com/grotto-run/grotto/runtime"
)

const (
	// maxFetches bounds the results that one search reads, and fetchesAtOnce those that it reads at one time.
	maxFetches    = 20
	fetchesAtOnce = 4
	// resultTimeout keeps one slow site from holding up a search.
	resultTimeout = 15 * time.Second
	// A result has up to maxPassages, of maxPassageChars together. Its first is given whatever its size.
	maxPassages     = 3
	maxPassageChars = 1500
)

// addPassages reads the first few results, and gives each the passages that best match the query.
// plugin is the one that was asked to search.
func (r *Runner) addPassages(ctx context.Context, out *SearchOutput, in SearchInput, plugin abi.PluginInfo) {
	if out.IsPlain {
		r.Warn(fmt.Sprintf("%s gives only text, and no list of results, so none could be read", plugin.Name))
		return
	}
	var readers errgroup.Group
	readers.SetLimit(fetchesAtOnce)
	for i := range min(in.MaxFetches, len(out.Results)) {
		result := &out.Results[i]
		readers.Go(func() error {
			if err := r.readResult(ctx, result, out.Query, linkOf(*result, plugin), in.cacheMode(false)); err != nil {
				result.FetchFailed = results.Line(err.Error(), maxMessageRunes)
			}
			return nil
		})
	}
	_ = readers.Wait() // A result's failure is its own.

	var blocks []string
	for i, result := range out.Results {
		blocks = append(blocks, results.Text(out.Query, out.Results[i:i+1], results.ShowsDescriptions(r.Variable)))
		for _, passage := range result.Passages {
			blocks = append(blocks, quoteOf(passage, result.URL))
		}
		if result.FetchFailed != "" {
			blocks[len(blocks)-1] += "\n(not read: " + result.FetchFailed + ")"
		}
	}
	if len(blocks) > 0 {
		out.Text = strings.Join(blocks, "\n\n")
	}
}

// linkOf says which plugin chose a result's URL. Of several engines that found a page, the first one spelt it.
func linkOf(result abi.SearchResult, searcher abi.PluginInfo) *runtime.Link {
	if len(result.Engines) > 0 {
		return &runtime.Link{Plugin: result.Engines[0], Kind: abi.KindEngine}
	}
	return &runtime.Link{Plugin: searcher.Name, Kind: searcher.Kind}
}

func (r *Runner) readResult(
	ctx context.Context, result *abi.SearchResult, query string, link *runtime.Link, cache runtime.CacheMode,
) error {
	late := abi.Errorf(abi.CodeTimeout, "it was not read within %v", resultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, resultTimeout, late)
	defer cancel()
	in := abi.Input{URL: result.URL, Query: query}
	answer, err := r.Call(ctx, runtime.Request{Plugin: builtin.Default(abi.KindAsk), Input: in, Link: link, Cache: cache})
	if err != nil {
		return err
	}
	result.Passages = firstPassages(answer.Found().Passages)
	return nil
}

// firstPassages returns the few passages that are given for one page among several.
func firstPassages(all []abi.Passage) []abi.Passage {
	kept, room := []abi.Passage{}, maxPassageChars
	for _, passage := range all {
		size := utf8.RuneCountInString(passage.Text)
		if len(kept) == 0 || len(kept) < maxPassages && size <= room {
			kept = append(kept, passage)
			room -= size
		}
	}
	return kept
}

// quoteOf prints a passage as a quotation, with its URL if that says more than its page's.
func quoteOf(passage abi.Passage, pageURL string) string {
	quote := "> " + strings.ReplaceAll(passage.Text, "\n", "\n> ")
	if passage.URL != pageURL {
		quote += "\nSource: " + passage.URL
	}
	return quote
}
