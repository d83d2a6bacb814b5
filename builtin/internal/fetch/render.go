package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/browser"
	"github.com/grotto-run/grotto/internal/content/page"
)

// maxShellTextBytes is the most that reading an empty shell is taken to give, with the options that take all its text.
const maxShellTextBytes = 1000

// A sender makes the requests of one page's scripts.
type sender = func(*http.Request) (*http.Response, error)

// A renderer is a host that can answer a browser's requests.
type renderer interface {
	Render(ctx context.Context, pageURL string) (sender, error)
}

// A fetched is a document, and the response that it came in.
type fetched struct {
	resp     *http.Response
	document page.Document
	// fragment is that of the URL which was asked for, with its "#". Some pages' scripts choose their content by it.
	fragment string
}

func fragmentOf(address string) string {
	if start := strings.IndexByte(address, '#'); start >= 0 {
		return address[start:]
	}
	return ""
}

// readOrRender reads the document, after running its scripts if the input or the document calls for that.
func (f fetched) readOrRender(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
	if !f.document.IsHTML || in.Render == abi.RenderNever {
		return f.read(ctx, host, in)
	}
	if in.Render != abi.RenderAlways {
		return f.renderIfShell(ctx, host, in)
	}
	send, refusal := mayRender(ctx, host, in.URL)
	if refusal == nil {
		return f.render(ctx, host, in, send)
	}
	// Clients ask for a browser by habit, and most pages need none.
	out, err := f.read(ctx, host, in)
	if errors.Is(err, page.ErrShell) {
		return abi.Output{}, shellFailure(refusal)
	}
	warnOf(host, abi.AsError(fmt.Errorf("the page's scripts were not run: %w", refusal)))
	return out, err
}

func (f fetched) renderIfShell(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
	plain, plainErr := f.read(ctx, host, in)
	if !f.isShell(ctx, host, in, plain, plainErr) {
		return plain, plainErr
	}
	var rendered abi.Output
	send, err := mayRender(ctx, host, in.URL)
	if err == nil {
		rendered, err = f.render(ctx, host, in, send)
	}
	switch {
	case err == nil:
		return rendered, nil
	case plainErr != nil || ctx.Err() != nil:
		return abi.Output{}, shellFailure(err)
	}
	warnOf(host, shellFailure(err))
	return plain, nil
}

func shellFailure(cause error) *abi.Error {
	return abi.AsError(fmt.Errorf("%s: %w", page.ErrShell.Error(), cause))
}

func warnOf(host abi.Host, problem *abi.Error) {
	host.Warn(strings.TrimSpace(problem.Message + "\n" + problem.Hint))
}

// mayRender returns the way out for the scripts of a page, or else why they may not run.
func mayRender(ctx context.Context, host abi.Host, pageURL string) (sender, error) {
	if host, canRender := host.(renderer); canRender {
		return host.Render(ctx, pageURL)
	}
	return nil, abi.Errorf(abi.CodeFetchFailed, "this host has no browser")
}

func (f fetched) read(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
	out, err := fromDocument(ctx, host, in, f.document)
	if out.Page != nil {
		out.Page.HTTPStatus = f.resp.StatusCode
	}
	return out, err
}

// isShell reports whether the document is an empty shell, given what came of reading it.
func (f fetched) isShell(ctx context.Context, host abi.Host, in abi.Input, out abi.Output, err error) bool {
	if errors.Is(err, page.ErrShell) {
		return true
	}
	// Only the built-in reader of main content tells, so it is asked if another way of reading found little.
	// What an extractor makes of a shell stands, since it may know where the shell keeps its data.
	parser := host.Config().Plugins[abi.KindParse]
	wasParsedByPlugin := parser != "" && out.Page != nil && out.Page.Extractor == parser
	wasOtherwiseRead := in.Read.Whole || in.Read.Selector != "" || wasParsedByPlugin
	if !wasOtherwiseRead || len(out.Text) > maxShellTextBytes {
		return false
	}
	_, err = page.FromHTML(ctx, f.document.Text, in.URL)
	return errors.Is(err, page.ErrShell)
}

// render reads the document as its scripts leave it.
func (f fetched) render(ctx context.Context, host abi.Host, in abi.Input, send sender) (abi.Output, error) {
	program, err := browser.Find(host.Config().Browser)
	if err != nil {
		return abi.Output{}, err
	}
	shown := browser.Page{URL: in.URL + f.fragment, Header: f.resp.Header, HTML: f.document.Text, Send: send}
	result, err := browser.Render(ctx, program, shown)
	if err != nil {
		return abi.Output{}, err
	}

	in.URL, f.document.Text, f.document.Warnings = result.URL, result.HTML, nil
	out, err := f.read(ctx, host, in)
	troubles := troublesOf(result)
	if errors.Is(err, page.ErrShell) {
		const stillEmpty = "it is still empty once its scripts have run"
		message := strings.Join(append([]string{stillEmpty}, troubles...), "; ")
		if result.Unfinished != nil {
			result.Unfinished.Message = message
			return abi.Output{}, result.Unfinished
		}
		return abi.Output{}, abi.Errorf(abi.CodeFetchFailed, "%s", message)
	}
	for _, trouble := range troubles {
		host.Warn("the page may be incomplete: " + trouble)
	}
	if out.Page != nil {
		out.Page.Rendered = true
		out.Page.HTTPStatus = cmp.Or(result.Status, f.resp.StatusCode)
	}
	return out, err
}

func troublesOf(result browser.Result) (troubles []string) {
	if result.Unfinished != nil {
		troubles = append(troubles, "it was still loading when "+result.Unfinished.Message)
	}
	if result.Failures > 0 {
		troubles = append(troubles, fmt.Sprintf("%d of its requests failed, first: %v", result.Failures, result.FirstFailure))
	}
	return troubles
}
