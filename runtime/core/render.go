package core

import (
	"context"
	"net/http"

	"github.com/grotto-run/grotto/abi"
)

// Render returns the way out for the scripts of a page, if a browser may run them. Built-ins find it by a type assertion.
func (h builtinHost) Render(ctx context.Context, pageURL string) (func(*http.Request) (*http.Response, error), error) {
	if !h.invocation.call.generation.mayRender {
		return nil, abi.Errorf(abi.CodeFetchFailed, "rendering is turned off here").
			WithHint("turn it on with grotto serve --render, or Options.Render in Go; " +
				"or use a fetch plugin that has a browser, such as builtin-crawl4ai-fetch")
	}
	return h.invocation.scope.Render(ctx, pageURL) //nolint:bodyclose // It returns a function, whose caller closes each body.
}
