package search

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin/internal/service"
	"github.com/grotto-run/grotto/internal/content/results"
)

func braveSearch(ctx context.Context, q query) (found []abi.SearchResult, err error) {
	var reply struct {
		Type string
		Web  struct {
			Results []struct {
				Title, URL, Description string
				Age                     string `json:"page_age"`
			}
		}
	}
	// It takes 50 words and 400 characters, and has its own codes for three languages.
	words := strings.Fields(q.withSites())
	text := fmt.Sprintf("%.400s", strings.Join(words[:min(len(words), 50)], " "))
	language := cmp.Or(map[string]string{"ja": "jp", "pt": "pt-br", "zh": "zh-hans"}[q.language()], q.language())
	if err := q.get(ctx, "/res/v1/web/search", &reply, "q", text, "count", strconv.Itoa(q.count(20)), "text_decorations", "false",
		"country", strings.ToUpper(q.Country), "search_lang", language, "freshness", q.rangeLetter("p")); err != nil {
		return nil, err
	} else if reply.Type != "search" && reply.Web.Results == nil { // With no results there is no web.
		return nil, q.lacks("web")
	}
	for _, result := range reply.Web.Results {
		found = append(found, abi.SearchResult{Title: result.Title, URL: result.URL, Snippet: plain(result.Description), PublishedDate: result.Age})
	}
	return found, nil
}

func exa(ctx context.Context, q query) (found []abi.SearchResult, err error) {
	body := map[string]any{"query": q.text, "numResults": q.count(100), "type": "auto", "contents": map[string]any{"highlights": results.ShowsDescriptions(q.host.Variable)}}
	for key, domains := range map[string][]string{"includeDomains": q.Include, "excludeDomains": q.Exclude} {
		if len(domains) > 0 {
			body[key] = domains
		}
	}
	for key, bound := range map[string]time.Time{"startPublishedDate": q.From, "endPublishedDate": q.Until} {
		if !bound.IsZero() {
			body[key] = date(bound.Unix())
		}
	}
	var reply struct {
		Results []struct {
			Title, URL, PublishedDate string
			Highlights                []string
		}
	}
	if err := q.post(ctx, "/search", body, &reply); err != nil {
		return nil, err
	} else if reply.Results == nil {
		return nil, q.lacks("results")
	}
	for _, result := range reply.Results {
		snippet := strings.ReplaceAll(strings.Join(result.Highlights, " "), "[...]", "...")
		found = append(found, abi.SearchResult{Title: result.Title, URL: result.URL, Snippet: snippet, PublishedDate: result.PublishedDate})
	}
	return found, nil
}

func firecrawl(ctx context.Context, q query) (found []abi.SearchResult, err error) {
	body := map[string]any{"query": q.withSites(), "limit": q.count(100)}
	if q.TimeRange != "" {
		body["tbs"] = q.rangeLetter("qdr:")
	}
	var reply struct {
		Success bool
		Error   string
		Data    struct {
			Web []struct{ Title, URL, Description string }
		}
	}
	if err := q.post(ctx, "/v2/search", body, &reply); err != nil {
		return nil, err
	} else if !reply.Success && reply.Data.Web == nil {
		return nil, q.service.Failf("error", "%s", cmp.Or(reply.Error, `its reply has no "data"`))
	}
	for _, result := range reply.Data.Web {
		found = append(found, abi.SearchResult{Title: result.Title, URL: result.URL, Snippet: result.Description})
	}
	return found, nil
}

func alterLab(ctx context.Context, q query) (found []abi.SearchResult, err error) {
	var reply struct {
		Results []struct{ Title, URL, Snippet string }
	}
	if err := q.post(ctx, "/api/v1/search", map[string]any{"query": fmt.Sprintf("%.500s", q.withSites()), "num_results": q.count(30)}, &reply); err != nil {
		return nil, err
	} else if reply.Results == nil {
		return nil, q.lacks("results")
	}
	for _, result := range reply.Results {
		found = append(found, abi.SearchResult{Title: result.Title, URL: result.URL, Snippet: undated(result.Snippet)})
	}
	return found, nil
}

func brightData(ctx context.Context, q query) (found []abi.SearchResult, err error) {
	google := url.Values(values("q", q.withSites(), "tbs", q.rangeLetter("qdr:"),
		"hl", cmp.Or(q.language(), q.host.Variable("BRIGHTDATA_SERP_API_LANGUAGE"), "en"),
		"gl", cmp.Or(strings.ToLower(q.Country), q.host.Variable("BRIGHTDATA_SERP_API_COUNTRY"))))
	raw, err := service.Unlock(ctx, q.host, "BRIGHTDATA_SERP_API_ZONE", map[string]any{"url": "https://www.google.com/search?" + google.Encode(), "data_format": "parsed_light"})
	if err != nil {
		return nil, err
	}
	var reply struct {
		Organic []struct{ Title, Link, Description string }
	}
	if err := q.service.Decode(raw, &reply); err != nil {
		return nil, err
	}
	for _, result := range reply.Organic {
		if cut, ok := strings.CutSuffix(result.Description, "...Read more"); ok {
			result.Description = cut + "..."
		}
		found = append(found, abi.SearchResult{Title: result.Title, URL: result.Link, Snippet: undated(result.Description)})
	}
	return found, nil
}
