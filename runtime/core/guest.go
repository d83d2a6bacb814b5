package core

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/results"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/runtime/internal/catalog"
	"github.com/grotto-run/grotto/sandbox"
)

// maxResultBytes bounds what a package's plugin returns.
const maxResultBytes = 16 << 20

// runGuest calls a package's plugin, and checks what it returns.
func (v *invocation) runGuest(ctx context.Context, snapshot *sandbox.Snapshot, in abi.Input) (out abi.Output, err error) {
	spec := kind.Of(v.plugin.Kind)
	if spec.Takes(kind.SearchOptions) {
		deadline, _ := ctx.Deadline()
		in.Search.TimeoutMs = cmp.Or(in.Search.TimeoutMs, int(time.Until(deadline).Milliseconds()))
		in.Search.MaxResults = results.Limit(in.Search, v.call.generation.guard.Variable)
	}
	arguments := []any{string(spec.Kind), v.plugin.Export}
	for _, argument := range spec.Encode(in, v.plugin.TakesURL()) {
		arguments = append(arguments, argument)
	}
	if v.call.loader.DryRunID != "" {
		// A placeholder that the package was shown as it loaded must be known when it is sent.
		catalog.NoteLoadReads(snapshot, v.scope)
	}
	terms := sandbox.Run{Budget: v.budget, Owner: v, Clock: v.call.loader.Session.Began()}
	text, thrown := snapshot.Call(ctx, terms, arguments...)
	if thrown == nil && v.call.request.Log != nil {
		catalog.NoteLoadReads(snapshot, v.scope)
		v.scope.NoteSuccess()
	}
	switch {
	case thrown == nil && len(text) > maxResultBytes:
		const tooLarge = "its result of %d bytes is larger than the limit of %d MiB"
		return out, abi.Errorf(abi.CodeLimitExceeded, tooLarge, len(text), maxResultBytes>>20)
	case thrown == nil && (spec.IsJob || spec.Takes(kind.JSON)):
		return abi.Output{Text: text}, nil
	}
	// Reading a source map or a guest's JSON is work that the guest caused, so it pays.
	err = v.work(ctx, v.budget, func(ctx context.Context) (err error) {
		switch {
		case thrown != nil:
			return catalog.ExplainFailure(thrown, snapshot, v.scope)
		case spec.Kind == abi.KindEngine:
			out, err = v.readResults(text)
		case text != "null":
			out, err = v.readExtracted(ctx, text, in)
		}
		return err
	})
	return out, err
}

// readResults reads the JSON that an engine returned.
func (v *invocation) readResults(text string) (abi.Output, error) {
	kept, dropped, err := results.Decode([]byte(text))
	if dropped > 0 {
		v.call.warn(fmt.Sprintf("%s: dropped %d of its results, for want of an http or https URL", v.name, dropped))
	}
	return abi.Output{Search: &abi.SearchReport{Results: kept}}, err
}

// readExtracted reads the JSON that an extractor returned.
func (v *invocation) readExtracted(ctx context.Context, text string, in abi.Input) (abi.Output, error) {
	read := v.call.engine.kit.ReadExtracted
	if read == nil {
		read = readExtractedPlainly
	}
	page, err := read(ctx, []byte(text), in.Content, in.URL)
	if err != nil {
		return abi.Output{}, err
	}
	page.Extractor = v.name
	return abi.Output{Text: page.Markdown, Page: page}, nil
}

// readExtractedPlainly takes an extractor's title and Markdown as they are, for an engine that has no parser of its own.
func readExtractedPlainly(_ context.Context, result []byte, _, url string) (*abi.Page, error) {
	var said struct {
		Title    string `json:"title"`
		Markdown string `json:"markdown"`
	}
	if err := json.Unmarshal(result, &said, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, abi.Errorf(abi.CodePluginError, "extract returned a title or a markdown that is not a string")
	}
	return &abi.Page{URL: url, Title: said.Title, Markdown: said.Markdown}, nil
}

// finishSearch enforces a search's options on an engine's results, and prints them.
func (v *invocation) finishSearch(in abi.Input, out abi.Output) (abi.Output, error) {
	filter, err := results.NewFilter(in.Search, time.Now())
	if err != nil {
		return out, err
	}
	variable := v.call.generation.guard.Variable
	found := cmp.Or(out.Search, new(abi.SearchReport)).Results
	kept := filter.Apply(results.Clean(found), results.Limit(in.Search, variable))
	out.Text = results.Text(in.Query, kept, results.ShowsDescriptions(variable))
	out.Search = results.Report(in.Query, v.name, kept)
	return out, nil
}
