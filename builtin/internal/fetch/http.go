// Package fetch holds the built-ins that get a page: directly, or through a service.
package fetch

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin/internal/parse"
	"github.com/grotto-run/grotto/builtin/internal/service"
	"github.com/grotto-run/grotto/internal/content/page"
	"github.com/grotto-run/grotto/internal/policy"
)

// Default names the fetch plugin that needs no service.
const Default = "builtin-http-fetch"

const maxRefreshes = 5

// Plugins returns the fetch plugins.
func Plugins() []abi.Builtin {
	plugin := func(name string, needs func(func(string) string) abi.Permissions, run service.Run) abi.Builtin {
		timed := service.Timed("SIBYL_FETCH_TIMEOUT", run)
		return abi.Builtin{Name: name, Kind: abi.KindFetch, Needs: needs, Run: timed}
	}
	anyPublicHost := func(func(string) string) abi.Permissions {
		return abi.Permissions{Net: []string{"GET https://*:*", "GET http://*:*"}}
	}
	return []abi.Builtin{
		plugin(Default, anyPublicHost, direct),
		plugin("builtin-exa-fetch", service.Exa.Needs, exa),
		plugin("builtin-firecrawl-fetch", service.Firecrawl.Needs, firecrawl),
		plugin("builtin-alterlab-fetch", service.AlterLab.Needs, alterLab),
		plugin("builtin-brightdata-fetch", service.BrightData.Needs, brightData),
		plugin("builtin-crawl4ai-fetch", crawl4AIService.Needs, crawl4AI),
	}
}

// direct gets a page as a browser would.
func direct(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
	target, err := policy.ParseTarget(http.MethodGet, in.URL, "")
	if err != nil {
		return abi.Output{}, err
	}
	last, err := get(ctx, host, in, target.URL(), nil)
	for refreshes := 0; err == nil; refreshes++ {
		next := last.refresh()
		if next == nil {
			break
		}
		if refreshes == maxRefreshes {
			return abi.Output{}, abi.Errorf(abi.CodeLimitExceeded,
				"%s refreshes more than %d times", target.Origin(), maxRefreshes)
		}
		last, err = get(ctx, host, in, next, last.Response)
	}
	if err != nil {
		return abi.Output{}, err
	}
	if last.isSignInFor(target.URL()) {
		host.Warn(withoutQuery(target.URL()) + " redirects to a sign-in page, " + withoutQuery(last.Request.URL) +
			", so this is not the page itself")
	}
	found := fetched{resp: last.Response, document: last.document, fragment: fragmentOf(in.URL)}
	in.URL = last.Request.URL.String()
	return found.readOrRender(ctx, host, in)
}

// A reply is a response whose body has been read and closed.
type reply struct {
	*http.Response
	document page.Document
}

// get requests an address, and decodes the body. cause is the response whose refresh leads there, if any:
// the host then judges the request as one more redirect in that response's chain.
func get(ctx context.Context, host abi.Host, in abi.Input, address *url.URL, cause *http.Response) (reply, error) {
	req := &http.Request{Method: http.MethodGet, URL: address, Header: http.Header{}, Response: cause}
	req.Header.Set("Accept", "text/html,application/xhtml+xml,text/markdown;q=0.9,*/*;q=0.8")
	resp, err := host.Do(req.WithContext(ctx))
	if err != nil {
		return reply{}, err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return reply{}, refusal(resp)
	}
	data, err := page.ReadAll(resp.Body)
	if err != nil {
		return reply{}, err
	}
	document, err := page.Decode(ctx, data, resp.Header.Get("Content-Type"), in.Read.Pages)
	return reply{resp, document}, err
}

func fromBytes(ctx context.Context, host abi.Host, in abi.Input, data []byte, contentType string) (abi.Output, error) {
	document, err := page.Decode(ctx, data, contentType, in.Read.Pages)
	if err != nil {
		return abi.Output{}, err
	}
	return fromDocument(ctx, host, in, document)
}

func fromDocument(ctx context.Context, host abi.Host, in abi.Input, document page.Document) (abi.Output, error) {
	var out abi.Output
	var err error
	for _, warning := range document.Warnings {
		host.Warn(warning)
	}
	if in.Read.Selector != "" && !document.IsHTML {
		return out, abi.Errorf(abi.CodeInvalidInput, "a selector needs HTML, and the page is not that").
			WithHint("take a part of it by its section, or by text to find")
	}
	if document.IsHTML && in.Format != abi.FormatHTML {
		out, err = parse.Configured(ctx, host, abi.Input{URL: in.URL, Content: document.Text, Read: in.Read})
	} else {
		out = abi.Output{Text: document.Text, Page: page.FromText(document, in.URL)}
	}
	if err == nil && in.Read.AllLinks {
		out.Findings = new(abi.Findings)
		out.Findings.Links, err = page.AllLinks(ctx, document, in.URL)
	}
	if err == nil && strings.TrimSpace(out.Text) == "" {
		out.Text = "No content for " + in.URL
	}
	return out, err
}
