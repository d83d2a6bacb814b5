package fetch

import (
	"cmp"
	"context"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin/internal/service"
	"github.com/grotto-run/grotto/internal/content/page"
)

var crawl4AIService = service.Service{
	Name: "Crawl4AI", Base: "http://localhost:11235", BaseVariable: "SIBYL_CRAWL4AI_URL",
	KeyVariable: "CRAWL4AI_API_TOKEN", KeyOptional: true, MaxBytes: 32 << 20,
}

// siteFailed is the error of a service that reached the site, and was refused.
func siteFailed(s service.Service, status int) error {
	return s.Failf("error", "the site answered it with status %d", status)
}

func exa(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
	var reply struct {
		Results  []struct{ Title, Author, Text string }
		Statuses []struct {
			Status string
			Error  struct {
				Tag            string
				HTTPStatusCode int
			}
		}
	}
	request := service.Request{Path: "/contents", Body: map[string]any{"urls": []string{in.URL}, "text": true}}
	if err := service.Exa.JSON(ctx, host, request, &reply); err != nil {
		return abi.Output{}, err
	}
	for _, status := range reply.Statuses {
		if status.Status == "error" {
			return abi.Output{}, service.Exa.Failf("error", "%s, with status %d", status.Error.Tag, status.Error.HTTPStatusCode)
		}
	}
	var document page.Document
	for _, result := range reply.Results {
		document = page.Document{Title: cmp.Or(document.Title, result.Title), Author: result.Author, Text: strings.TrimSpace(document.Text + "\n\n" + result.Text)}
	}
	return fromDocument(ctx, host, in, document)
}

func firecrawl(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
	var reply struct {
		Success *bool
		Error   string
		Data    struct {
			Markdown, RawHTML string
			Metadata          struct {
				Title      string
				StatusCode int
			}
		}
	}
	format, asHTML := "markdown", host.Variable("SIBYL_FIRECRAWL_FETCH_USE_HTML") == "true" || in.Format == abi.FormatHTML
	if asHTML {
		format = "rawHtml"
	}
	request := service.Request{Path: "/v2/scrape", Body: map[string]any{"url": in.URL, "formats": []string{format}}}
	switch err := service.Firecrawl.JSON(ctx, host, request, &reply); {
	case err != nil:
		return abi.Output{}, err
	case reply.Success != nil && !*reply.Success:
		return abi.Output{}, service.Firecrawl.Failf("error", "%s", reply.Error)
	case reply.Data.Metadata.StatusCode >= 400:
		return abi.Output{}, siteFailed(service.Firecrawl, reply.Data.Metadata.StatusCode)
	case asHTML:
		return fromDocument(ctx, host, in, page.Document{Text: reply.Data.RawHTML, IsHTML: true})
	}
	return fromDocument(ctx, host, in, page.Document{Text: strings.TrimSpace(reply.Data.Markdown), Title: reply.Data.Metadata.Title})
}

func alterLab(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
	var reply struct {
		JobID      string `json:"job_id"`
		StatusCode int    `json:"status_code"`
		Content    struct{ HTML string }
	}
	request := service.Request{Path: "/api/v1/scrape", Body: map[string]any{"url": in.URL, "force_refresh": true, "sync": true}}
	switch err := service.AlterLab.JSON(ctx, host, request, &reply); {
	case err != nil:
		return abi.Output{}, err
	case reply.JobID != "" && reply.Content.HTML == "":
		return abi.Output{}, service.AlterLab.Failf("error", "the page took too long, and became job %s", reply.JobID)
	case reply.StatusCode >= 400:
		return abi.Output{}, siteFailed(service.AlterLab, reply.StatusCode)
	}
	return fromDocument(ctx, host, in, page.Document{Text: reply.Content.HTML, IsHTML: true})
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
			Success      *bool
			HTML         string
			StatusCode   int    `json:"status_code"`
			ErrorMessage string `json:"error_message"`
		}
	}
	// From 0.9 the server refuses the browser settings that Sibyl sends.
	if err := crawl4AIService.JSON(ctx, host, service.Request{Path: "/crawl", Body: map[string]any{"urls": []string{in.URL}}}, &reply); err != nil {
		return abi.Output{}, err
	}
	var document page.Document
	problem := "it gave no reason"
	if len(reply.Results) > 0 {
		result := reply.Results[0]
		if result.StatusCode >= 400 {
			return abi.Output{}, siteFailed(crawl4AIService, result.StatusCode)
		}
		reply.Success = reply.Success && (result.Success == nil || *result.Success)
		document, problem = page.Document{Text: result.HTML, IsHTML: true}, cmp.Or(result.ErrorMessage, problem)
	}
	if !reply.Success {
		return abi.Output{}, crawl4AIService.Failf("error", "%s", problem)
	}
	return fromDocument(ctx, host, in, document)
}
