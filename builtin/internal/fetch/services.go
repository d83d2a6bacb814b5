package fetch

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin/internal/service"
	"github.com/grotto-run/grotto/internal/content/page"
	"github.com/grotto-run/grotto/internal/content/results"
)

var crawl4AIService = service.Service{
	Name: "Crawl4AI", Base: "http://localhost:11235", BaseVariable: "SIBYL_CRAWL4AI_URL",
	KeyVariable: "CRAWL4AI_API_TOKEN", KeyOptional: true, ServerErrorsAreFinal: true, MaxBytes: 32 << 20,
}

// A visit is what a service got from a site.
type visit struct {
	document page.Document
	// finalURL and status are those after any redirects. Each is zero if the service does not say.
	finalURL string
	status   int
	// isCached says that the service answered from a copy of its own, though each is asked not to.
	isCached bool
}

// read returns the page of a visit, or an error if the site refused the service.
func (v visit) read(ctx context.Context, host abi.Host, s service.Service, in abi.Input) (abi.Output, error) {
	if v.status >= http.StatusBadRequest {
		return abi.Output{}, s.Failf("error", "the site answered it with status %d", v.status)
	}
	in.URL = cmp.Or(results.WebURL(v.finalURL), in.URL)
	out, err := fromDocument(ctx, host, in, v.document)
	if out.Page != nil {
		out.Page.HTTPStatus, out.Page.Cached = v.status, v.isCached
	}
	return out, err
}

func exa(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
	var reply struct {
		Results  []struct{ Title, Author, Text string }
		Statuses []struct {
			Status, Source string
			Error          struct {
				Tag            string
				HTTPStatusCode int
			}
		}
	}
	// Without maxAgeHours it answers from its index, however old that is.
	body := map[string]any{"urls": []string{in.URL}, "text": true, "maxAgeHours": 0}
	if err := service.Exa.JSON(ctx, host, service.Request{Path: "/contents", Body: body}, &reply); err != nil {
		return abi.Output{}, err
	}
	var v visit
	for _, status := range reply.Statuses {
		if problem := status.Error; status.Status == "error" {
			return abi.Output{}, service.Exa.Failf("error", "%s, with status %d", problem.Tag, problem.HTTPStatusCode)
		}
		v.isCached = v.isCached || status.Source == "cached"
	}
	for _, result := range reply.Results {
		v.document.Title = cmp.Or(v.document.Title, result.Title)
		v.document.Author = cmp.Or(v.document.Author, result.Author)
		v.document.Text = strings.TrimSpace(v.document.Text + "\n\n" + result.Text)
	}
	return v.read(ctx, host, service.Exa, in)
}

func firecrawl(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
	var reply struct {
		Success *bool
		Error   string
		Data    struct {
			Markdown, RawHTML string
			Metadata          struct {
				Title, URL, CacheState string
				StatusCode             int
			}
		}
	}
	wantsHTML := host.Variable("SIBYL_FIRECRAWL_FETCH_USE_HTML") == "true" || in.Format == abi.FormatHTML
	format := "markdown"
	if wantsHTML {
		format = "rawHtml"
	}
	// Without maxAge it answers with a copy that may be two days old.
	body := map[string]any{"url": in.URL, "formats": []string{format}, "maxAge": 0}
	if err := service.Firecrawl.JSON(ctx, host, service.Request{Path: "/v2/scrape", Body: body}, &reply); err != nil {
		return abi.Output{}, err
	}
	if reply.Success != nil && !*reply.Success {
		return abi.Output{}, service.Firecrawl.Failf("error", "%s", reply.Error)
	}
	metadata := reply.Data.Metadata
	v := visit{
		document: page.Document{Text: strings.TrimSpace(reply.Data.Markdown), Title: metadata.Title},
		finalURL: metadata.URL, status: metadata.StatusCode, isCached: metadata.CacheState == "hit",
	}
	if wantsHTML {
		v.document = page.Document{Text: reply.Data.RawHTML, IsHTML: true}
	}
	return v.read(ctx, host, service.Firecrawl, in)
}

func alterLab(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
	var reply struct {
		JobID      string `json:"job_id"`
		FinalURL   string `json:"final_url"`
		StatusCode int    `json:"status_code"`
		Cached     bool
		// Content is the page, or an object that holds it under the name of each format.
		Content any
	}
	body := map[string]any{"url": in.URL, "formats": []string{"html"}, "force_refresh": true, "sync": true}
	if err := service.AlterLab.JSON(ctx, host, service.Request{Path: "/api/v1/scrape", Body: body}, &reply); err != nil {
		return abi.Output{}, err
	}
	if formats, isObject := reply.Content.(map[string]any); isObject {
		reply.Content = formats["html"]
	}
	source, hasPage := reply.Content.(string)
	switch {
	case source == "" && reply.JobID != "":
		return abi.Output{}, service.AlterLab.Failf("error", "the page took too long, and became job %s", reply.JobID)
	case !hasPage && reply.StatusCode < http.StatusBadRequest:
		return abi.Output{}, service.AlterLab.Failf("error", `its reply has no HTML in "content"`)
	}
	v := visit{
		document: page.Document{Text: source, IsHTML: true},
		finalURL: reply.FinalURL, status: reply.StatusCode, isCached: reply.Cached,
	}
	return v.read(ctx, host, service.AlterLab, in)
}

func brightData(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
	reply, err := service.Unlock(ctx, host, "BRIGHTDATA_WEB_UNLOCKER_API_ZONE", map[string]any{"url": in.URL})
	if err != nil {
		return abi.Output{}, err
	}
	return fromBytes(ctx, host, in, reply.Body, reply.Header.Get("Content-Type"))
}

func crawl4AI(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
	var reply struct {
		Success bool
		Results []struct {
			Success *bool
			HTML    string
			// FirstStatus is that of the first hop, such as 301.
			FirstStatus  int    `json:"status_code"`
			FinalStatus  int    `json:"redirected_status_code"`
			FinalURL     string `json:"redirected_url"`
			ErrorMessage string `json:"error_message"`
		}
	}
	// From 0.9 the server refuses the browser settings that Sibyl sends.
	body := map[string]any{"urls": []string{in.URL}}
	if err := crawl4AIService.JSON(ctx, host, service.Request{Path: "/crawl", Body: body}, &reply); err != nil {
		return abi.Output{}, err
	}
	if len(reply.Results) == 0 {
		return abi.Output{}, crawl4AIService.Failf("error", "it gave no page, and no reason")
	}
	result := reply.Results[0]
	v := visit{
		document: page.Document{Text: result.HTML, IsHTML: true},
		finalURL: result.FinalURL, status: cmp.Or(result.FinalStatus, result.FirstStatus),
	}
	hasFailed := !reply.Success || result.Success != nil && !*result.Success
	if hasFailed && v.status < http.StatusBadRequest {
		return abi.Output{}, crawl4AIService.Failf("error", "%s", cmp.Or(result.ErrorMessage, "it gave no reason"))
	}
	return v.read(ctx, host, crawl4AIService, in)
}
