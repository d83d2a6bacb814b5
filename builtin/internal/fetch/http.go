// Package fetch holds the built-ins that get a page: directly, or through a service.
package fetch

import (
	"context"
	"io"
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

// Plugins returns the fetch plugins.
func Plugins() []abi.Builtin {
	plugin := func(name string, needs func(func(string) string) abi.Permissions, run service.Run) abi.Builtin {
		return abi.Builtin{Name: name, Kind: abi.KindFetch, Needs: needs, Run: service.Timed("SIBYL_FETCH_TIMEOUT", run)}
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

func direct(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
	target, err := policy.ParseTarget(http.MethodGet, in.URL, "")
	if err != nil {
		return abi.Output{}, err
	}
	req := (&http.Request{Method: http.MethodGet, URL: target.URL(), Header: http.Header{}}).WithContext(ctx)
	req.Header.Set("Accept", "text/html,application/xhtml+xml,text/markdown;q=0.9,*/*;q=0.8")
	resp, err := host.Do(req)
	if err != nil {
		return abi.Output{}, err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return abi.Output{}, refusal(resp)
	}
	data, err := page.ReadAll(resp.Body)
	if err != nil {
		return abi.Output{}, err
	}
	in.URL = resp.Request.URL.String()
	out, err := fromBytes(ctx, host, in, data, resp.Header.Get("Content-Type"))
	if out.Page != nil {
		out.Page.HTTPStatus = resp.StatusCode
	}
	return out, err
}

func refusal(resp *http.Response) error {
	start, _ := io.ReadAll(io.LimitReader(resp.Body, 256<<10)) // The status is the error, whatever becomes of the body.
	failure := statusError(resp.Request.URL, resp.StatusCode)
	if resp.Header.Get("cf-mitigated") == "challenge" || page.IsChallenge(string(start)) {
		challenge := page.Challenged()
		failure.Message, failure.Hint = failure.Message+": "+challenge.Message, challenge.Hint
	}
	return failure
}

func statusError(address *url.URL, status int) *abi.Error {
	failure := abi.Errorf(abi.CodeFetchFailed, "%s://%s%.200s answered %d %s", address.Scheme, address.Host, address.EscapedPath(), status, http.StatusText(status))
	switch status {
	case http.StatusNotFound, http.StatusGone:
		return failure.WithHint("check the URL, or search for the page's title")
	case http.StatusUnauthorized, http.StatusForbidden:
		return failure.WithHint("the page needs a login, or refuses programs: a fetch plugin with a secret or a browser may get it")
	}
	return failure.WithHint("try again later")
}

func fromBytes(ctx context.Context, host abi.Host, in abi.Input, data []byte, contentType string) (abi.Output, error) {
	document, err := page.Decode(ctx, data, contentType, in.Read.Pages)
	if err != nil {
		return abi.Output{}, err
	}
	for _, warning := range document.Warnings {
		host.Warn(warning)
	}
	return fromDocument(ctx, host, in, document)
}

func fromDocument(ctx context.Context, host abi.Host, in abi.Input, document page.Document) (out abi.Output, err error) {
	if document.IsHTML && in.Format != abi.FormatHTML {
		out, err = parse.Configured(ctx, host, abi.Input{URL: in.URL, Content: document.Text, Read: in.Read})
	} else {
		out = abi.Output{Text: document.Text, Page: page.FromText(document, in.URL)}
	}
	if err == nil && strings.TrimSpace(out.Text) == "" {
		out.Text = "No content for " + in.URL
	}
	return out, err
}
