package core

import (
	"context"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/kind"
)

// preparePage returns the input of a plugin that reads pages, with its file or its URL read if the plugin
// wants text. It fails if the plugin may not be shown the page.
func (v *invocation) preparePage(ctx context.Context, in abi.Input) (abi.Input, error) {
	p, defaults := v.plugin, v.call.engine.kit.Defaults
	in.URL = v.pageURL
	var read abi.Output
	var err error
	switch {
	case in.File != nil && p.Name != defaults[abi.KindParse]:
		read, err = v.readFile(ctx, in)
		in.Content, in.File = read.Text, nil
	case len(in.Pages) > 0 && p.TakesURL():
		return in, abi.Errorf(abi.CodeInvalidInput, "it fetches one page for itself, and cannot be given several").
			WithHint("ask about one page, or use another ask plugin")
	case kind.Of(p.Kind).Takes(kind.ContentOrURL) && in.Content == "" && !p.TakesURL():
		read, err = v.readPage(ctx, in.URL)
		in.Content = read.Text
	case p.IsBuiltin && p.Kind == abi.KindFetch && p.Name != defaults[abi.KindFetch]:
		err = v.scope.HandOver(ctx, in.URL)
	}
	if err != nil {
		return in, err
	}
	if read.Page != nil {
		in.Anchors = read.Page.Anchors
	}
	// This comes last, since fetching the page shows whether it is private.
	return in, v.scope.Admit(ctx)
}

// callForCaller runs a plugin on the authority of whoever called this one. An empty name is the configured plugin.
func (v *invocation) callForCaller(ctx context.Context, job abi.Kind, name string, in abi.Input) (abi.Output, error) {
	chosen, err := v.call.choose(job, name, in.URL)
	if err != nil {
		return abi.Output{}, err
	}
	return v.call.invoke(ctx, v.caller, chosen, in)
}

// readFile has the built-in parser turn a file into text. HTML stays HTML for a plugin that takes it.
func (v *invocation) readFile(ctx context.Context, in abi.Input) (abi.Output, error) {
	parser := v.call.engine.kit.Defaults[abi.KindParse]
	if parser == "" {
		return abi.Output{}, abi.Errorf(abi.CodeInvalidInput, "this engine has no built-in parser to read a file").
			WithHint("give the text as Content")
	}
	reading := abi.Input{URL: in.URL, File: in.File, Read: in.Read}
	if kind.Of(v.plugin.Kind).Takes(kind.HTML) {
		reading.Format = abi.FormatHTML
	}
	return v.callForCaller(ctx, abi.KindParse, parser, reading)
}

// readPage fetches a page as Markdown.
func (v *invocation) readPage(ctx context.Context, url string) (abi.Output, error) {
	page, err := v.callForCaller(ctx, abi.KindFetch, "", abi.Input{URL: url})
	if err == nil && page.Page == nil && dom.StartsLikeHTML(page.Text) {
		page, err = v.callForCaller(ctx, abi.KindParse, "", abi.Input{URL: url, Content: page.Text})
	}
	if err == nil && strings.TrimSpace(page.Text) == "" {
		return abi.Output{}, abi.Errorf(abi.CodeFetchFailed, "the page has no text to ask about")
	}
	return page, err
}
