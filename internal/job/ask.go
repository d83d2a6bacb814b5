package job

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
)

const (
	// maxAskedBytes bounds the pages that one question is put to.
	maxAskedBytes = 12 << 20
	// maxAskDepth is generous, since the count of pages is what bounds a question's crawl.
	maxAskDepth = 10
)

// AskInput asks a question about a page, which is given by its URL, as text, or as a file.
type AskInput struct {
	Question string `json:"question" flag:"-"`
	URL      string `json:"url,omitempty" flag:"-" jsonschema:"The page to ask about"`
	Content  string `json:"content,omitempty" flag:"-" jsonschema:"Text to ask about, in place of fetching url"`
	Document
	MaxPages int `json:"max_pages,omitzero" flag:"max-pages,N" jsonschema:"Answer from up to this many pages of the URL's folder, the likeliest first (default 1)"`
	Freshness
	Choice
}

// An Answer is the output of an ask.
type Answer struct {
	Result string `json:"result"`
	// PagesRead is set if more than one page was asked for.
	PagesRead int `json:"pages_read,omitzero"`
}

// Ask answers a question about a page, or about those near it.
func (r *Runner) Ask(ctx context.Context, in AskInput) (Answer, error) {
	if strings.TrimSpace(in.Question) == "" {
		return Answer{}, invalid("the question is empty").WithHint("give a page, and a question about it")
	}
	if in.MaxPages != 0 && in.MaxPages != 1 {
		return r.askPages(ctx, in)
	}
	call := abi.Input{URL: strings.TrimSpace(in.URL), Content: in.Content, File: in.file(), Query: in.Question}
	request := in.request(abi.KindAsk, call)
	request.Cache = in.cacheMode(true)
	result, err := r.Call(ctx, request)
	return Answer{Result: result.Text}, err
}

// askPages crawls towards the question, and then puts it to all the pages at once.
func (r *Runner) askPages(ctx context.Context, in AskInput) (Answer, error) {
	if in.Content != "" || in.Data != nil {
		return Answer{}, invalid("only a URL has more pages to read").WithHint("give the URL alone, or ask about one page")
	}
	plan, err := r.planCrawl(CrawlInput{URL: in.URL, MaxPages: in.MaxPages, MaxDepth: new(maxAskDepth)})
	if err != nil {
		return Answer{}, err
	}
	plan.question, plan.cache = in.Question, in.cacheMode(true)
	c := r.newCrawler(plan)
	call := abi.Input{URL: plan.start, Query: in.Question}
	var joined strings.Builder
	err = c.run(ctx, func(read visit) error {
		page := read.page
		if len(call.Pages) > 0 && joined.Len()+len(page.Markdown) > maxAskedBytes {
			return LimitSize
		}
		kept := abi.Page{URL: page.URL, Title: page.Title, Markdown: page.Markdown, Anchors: page.Anchors}
		call.Pages = append(call.Pages, kept)
		fmt.Fprintf(&joined, "Page: %s\n\n%s\n\n", page.URL, page.Markdown)
		return nil
	})
	if err != nil {
		return Answer{}, err
	}
	if stop := c.report.StoppedBy; stop != "" && stop != LimitPages {
		r.Warn(c.describeStop(ctx))
	}
	if failures := c.report.failures(); len(failures) > 0 {
		first := failures[0]
		r.Warn(fmt.Sprintf("some pages could not be read (%d), such as %s: %s", len(failures), first.URL, first.Message))
	}

	call.Content = joined.String()
	request := in.request(abi.KindAsk, call)
	request.PrivatePages = slices.Sorted(maps.Values(c.privatePages))
	result, err := r.Call(ctx, request)
	return Answer{Result: result.Text, PagesRead: len(call.Pages)}, err
}
