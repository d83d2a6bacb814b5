package search

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/html"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin/internal/service"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/meter"
)

// duckDuckGo reads the page that it serves to browsers without JavaScript, since it has no API.
func duckDuckGo(ctx context.Context, q query) (found []abi.SearchResult, err error) {
	var region string
	if q.Language != "" || q.Country != "" {
		language := cmp.Or(q.language(), "en")
		_, ofTag, _ := strings.Cut(q.Language, "-")
		usual := map[string]string{"en": "us", "ja": "jp", "ko": "kr", "zh": "cn", "sv": "se", "da": "dk", "cs": "cz", "el": "gr", "uk": "ua"}[language]
		region = strings.Replace(strings.ToLower(cmp.Or(q.Country, ofTag, usual, language)), "gb", "uk", 1) + "-" + language
	}
	reply, err := q.service.Do(ctx, q.host, service.Request{Path: "/html/", Query: values("q", q.withSites(), "kl", region, "df", q.rangeLetter(""))})
	if err != nil {
		return nil, err
	}
	source := string(reply.Body)
	root, err := meter.Compute(ctx, func(payer meter.Meter) (*html.Node, error) { return dom.Parse(source, payer) })
	if err != nil {
		return nil, err
	}
	saysNone := false
	for n := range root.Descendants() {
		switch {
		case dom.HasClass(n, "result__a", "result-link"):
			found = append(found, abi.SearchResult{Title: dom.Text(n), URL: unwrap(dom.Attr(n, "href"))})
		case dom.HasClass(n, "result__snippet", "result-snippet") && len(found) > 0:
			found[len(found)-1].Snippet = dom.Text(n)
		case dom.HasClass(n, "no-results", "result--no-result", "results"):
			saysNone = true
		}
	}
	// A search for these very words has them in its results.
	if reply.Status == http.StatusAccepted || len(found) == 0 && (strings.Contains(source, "anomaly-modal") || strings.Contains(source, "anomaly.js")) {
		blocked := q.service.Failf("blocked", "it blocked the search with a bot challenge")
		blocked.Err.Hint = `wait a while, or add another engine, such as searxng or brave, to "engines" in the config`
		return nil, blocked
	} else if len(found) == 0 && !saysNone && !strings.Contains(source, "No results") {
		return nil, q.service.Failf("blocked", "its answer is not a page of results")
	}
	return found, nil
}

// unwrap returns where a result's link leads, or "" for an advertisement.
func unwrap(href string) string {
	if link, err := url.Parse(href); err == nil && link.Query().Has("uddg") {
		href = link.Query().Get("uddg")
	}
	if strings.Contains(href, "duckduckgo.com/y.js") {
		return ""
	}
	return href
}
