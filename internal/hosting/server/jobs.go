package server

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/page"
	"github.com/grotto-run/grotto/internal/content/view"
	"github.com/grotto-run/grotto/internal/reply"
	"github.com/grotto-run/grotto/runtime"
)

// run calls a plugin for a job, and keeps the engine's warnings for the reply.
func (r *request) run(ctx context.Context, kind abi.Kind, plugin string, in abi.Input) (runtime.Result, error) {
	return r.call(ctx, runtime.Request{Kind: kind, Plugin: plugin, Input: in, Log: func(message runtime.Message) {
		if message.Plugin == "" {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.warnings = append(r.warnings, message.Text)
		}
	}})
}

func (r *request) warning() string { return strings.Join(slices.Compact(r.warnings), "\n") }

// viewInput says which part of a page is wanted.
type viewInput struct {
	Format          abi.Format `json:"format,omitempty" jsonschema:"markdown (the default), text, or for a fetch html"`
	Section         string     `json:"section,omitempty" jsonschema:"Only the part under this heading"`
	SectionIndex    int        `json:"section_index,omitempty" jsonschema:"Which of several matching headings, from 0"`
	MaxChars        int        `json:"max_chars,omitempty" jsonschema:"The most characters, cut at the edge of a block"`
	MaxContentChars int        `json:"max_content_chars,omitempty" jsonschema:"The same as max_chars"`
	Offset          int        `json:"offset,omitempty" jsonschema:"Where to read on from: the next_offset of a page that was cut"`
	Plugin          string     `json:"plugin,omitempty" jsonschema:"A plugin to use in place of the configured one"`
}

type pageOutput struct {
	reply.Page
	Result         string `json:"result,omitempty" jsonschema:"The same as markdown, where it is a plugin's own string"`
	ResponseTimeMs int64  `json:"response_time_ms"`
	Warning        string `json:"warning,omitempty"`
}

func (r *request) readPage(ctx context.Context, kind abi.Kind, in abi.Input, wanted viewInput) (out pageOutput, err error) {
	options := view.Options{
		Format: wanted.Format, Section: wanted.Section, SectionIndex: wanted.SectionIndex, Offset: wanted.Offset,
		MaxChars: min(cmp.Or(wanted.MaxChars, wanted.MaxContentChars), cmp.Or(wanted.MaxContentChars, wanted.MaxChars)),
	}
	if err := options.Check(); err != nil {
		return out, err
	}
	began := time.Now()
	result, err := r.run(ctx, kind, wanted.Plugin, in)
	if err != nil {
		return out, err
	}
	err = r.compute(ctx, func() error {
		part, err := view.Of(result.Text, options)
		if result.Page == nil {
			out.Result, result.Page = part.Text, page.FromText(page.Document{Text: result.Text}, in.URL)
		}
		out.Page = reply.PageOf(result.Page, part, options)
		return err
	})
	out.ResponseTimeMs, out.Warning = time.Since(began).Milliseconds(), r.warning()
	return out, err
}

type fetchInput struct {
	URL string `json:"url" jsonschema:"The page's http or https address"`
	viewInput
}

func (fetchInput) maxBytes() int64 { return maxSmallBytes }

func fetch(ctx context.Context, r *request, in fetchInput) (pageOutput, error) {
	return r.readPage(ctx, abi.KindFetch, abi.Input{URL: strings.TrimSpace(in.URL), Format: in.Format}, in.viewInput)
}

type parseInput struct {
	HTML string `json:"html"`
	URL  string `json:"url,omitempty" jsonschema:"Where the page came from, for its links and for extractors"`
	viewInput
}

func (parseInput) maxBytes() int64 { return maxPageBytes }

func parse(ctx context.Context, r *request, in parseInput) (pageOutput, error) {
	if in.HTML == "" || in.Format == abi.FormatHTML {
		return pageOutput{}, abi.Errorf(abi.CodeInvalidInput, "parse needs html, and returns markdown or text")
	}
	return r.readPage(ctx, abi.KindParse, abi.Input{URL: in.URL, Content: in.HTML}, in.viewInput)
}

type askInput struct {
	Question string `json:"question"`
	URL      string `json:"url,omitempty" jsonschema:"The page to ask about"`
	Content  string `json:"content,omitempty" jsonschema:"Text to ask about, in place of fetching url"`
	Plugin   string `json:"plugin,omitempty" jsonschema:"A plugin to use in place of the configured one"`
}

func (askInput) maxBytes() int64 { return maxPageBytes }

type askOutput struct {
	Result  string `json:"result"`
	Warning string `json:"warning,omitempty"`
}

func ask(ctx context.Context, r *request, in askInput) (askOutput, error) {
	if strings.TrimSpace(in.Question) == "" {
		return askOutput{}, abi.Errorf(abi.CodeInvalidInput, "the question is empty").WithHint(`send {"url": "…", "question": "…"}`)
	}
	result, err := r.run(ctx, abi.KindAsk, in.Plugin, abi.Input{URL: strings.TrimSpace(in.URL), Content: in.Content, Query: in.Question})
	return askOutput{result.Text, r.warning()}, err
}
