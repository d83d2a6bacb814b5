package search

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin/internal/service"
)

const searxngVariable = "SIBYL_SEARXNG_URL"

// wikipediaNeeds allows each language's own host.
func wikipediaNeeds(s service.Service) func(func(string) string) abi.Permissions {
	return func(variable func(string) string) abi.Permissions {
		if variable(s.BaseVariable) == "" {
			return abi.Permissions{Net: []string{"GET https://*.wikipedia.org"}}
		}
		return s.Needs(variable)
	}
}

// wikipedia gives its results no date: the API's timestamp is that of the last edit.
func wikipedia(ctx context.Context, q query) (found []abi.SearchResult, err error) {
	site := "https://" + cmp.Or(q.locale.language, "en") + ".wikipedia.org"
	q.service.Base = site
	parameters := values(
		"action", "query", "list", "search", "format", "json",
		"srsearch", q.text, "srlimit", strconv.Itoa(q.count(500)))
	var reply struct {
		Error struct{ Code, Info string }
		Query struct {
			Search []struct{ Title, Snippet string }
		}
	}
	switch err := q.get(ctx, "/w/api.php", parameters, &reply); {
	case err != nil:
		return nil, err
	case reply.Error.Code != "":
		return nil, q.service.Failf("error", "%s: %s", reply.Error.Code, reply.Error.Info)
	case reply.Query.Search == nil:
		return nil, q.lacks("search")
	}
	// Other engines spell these characters as Wikipedia does, and duplicates must match.
	unescape := strings.NewReplacer("%28", "(", "%29", ")", "%21", "!", "%2A", "*")
	for _, hit := range reply.Query.Search {
		if hit.Title == "" {
			continue
		}
		article := url.URL{Path: "/wiki/" + strings.ReplaceAll(hit.Title, " ", "_")}
		found = append(found, abi.SearchResult{
			Title: hit.Title, URL: site + unescape.Replace(article.EscapedPath()), Snippet: plain(hit.Snippet),
		})
	}
	return found, nil
}

func hackerNews(ctx context.Context, q query) (found []abi.SearchResult, err error) {
	window := strings.Trim(seconds("created_at_i>=", q.From)+","+seconds("created_at_i<", q.Until), ",")
	parameters := values(
		"query", q.text, "tags", "story", "hitsPerPage", strconv.Itoa(q.count(100)), "numericFilters", window)
	var reply struct {
		Hits []struct {
			ObjectID, Title, URL string
			Points               int
			Story                string `json:"story_text"`
			Comments             int    `json:"num_comments"`
			Created              int64  `json:"created_at_i"`
		}
	}
	if err := q.get(ctx, "/api/v1/search", parameters, &reply); err != nil {
		return nil, err
	}
	if reply.Hits == nil {
		return nil, q.lacks("hits")
	}
	for _, hit := range reply.Hits {
		if hit.URL == "" && hit.ObjectID != "" {
			hit.URL = "https://news.ycombinator.com/item?id=" + url.QueryEscape(hit.ObjectID)
		}
		counts := fmt.Sprintf("%d points and %d comments on Hacker News", hit.Points, hit.Comments)
		found = append(found, abi.SearchResult{
			Title: hit.Title, URL: hit.URL, Snippet: cmp.Or(plain(hit.Story), counts), PublishedDate: date(hit.Created),
		})
	}
	return found, nil
}

func stackOverflow(ctx context.Context, q query) (found []abi.SearchResult, err error) {
	parameters := values(
		"q", q.text, "site", "stackoverflow", "order", "desc", "sort", "relevance", "filter", "withbody",
		"pagesize", strconv.Itoa(q.count(100)), "fromdate", seconds("", q.From), "todate", seconds("", q.Until))
	var reply struct {
		// Backoff is how many seconds must pass before the next request.
		Backoff uint16
		Problem string `json:"error_message"`
		Items   []struct {
			Title, Link, Body string
			Created           int64 `json:"creation_date"`
		}
	}
	if err := q.get(ctx, "/2.3/search/advanced", parameters, &reply); err != nil {
		return nil, err
	}
	service.Pause(q.host, time.Duration(reply.Backoff)*time.Second)
	if reply.Items == nil {
		return nil, q.service.Failf("error", "%s", cmp.Or(reply.Problem, `its reply has no "items"`))
	}
	for _, item := range reply.Items {
		found = append(found, abi.SearchResult{
			Title: plain(item.Title), URL: item.Link, Snippet: plain(item.Body), PublishedDate: date(item.Created),
		})
	}
	return found, nil
}

// mdnLocale returns "" for a language that MDN does not have, and would refuse.
func mdnLocale(l locale) string {
	if l.isTraditional {
		return "zh-TW"
	}
	return map[string]string{
		"de": "de", "en": "en-US", "es": "es", "fr": "fr", "ja": "ja", "ko": "ko", "pt": "pt-BR", "ru": "ru", "zh": "zh-CN",
	}[l.language]
}

func mdnSupports(options abi.SearchOptions) support {
	return support{language: mdnLocale(localeOf(options)) != ""}
}

func mdn(ctx context.Context, q query) (found []abi.SearchResult, err error) {
	parameters := values("q", q.cut(q.text, 200), "locale", cmp.Or(mdnLocale(q.locale), "en-US"))
	var reply struct {
		Documents []struct {
			Title, Summary string
			Path           string `json:"mdn_url"`
		}
	}
	if err := q.get(ctx, "/api/v1/search", parameters, &reply); err != nil {
		return nil, err
	}
	if reply.Documents == nil {
		return nil, q.lacks("documents")
	}
	for _, document := range reply.Documents {
		if strings.HasPrefix(document.Path, "/") {
			found = append(found, abi.SearchResult{
				Title: document.Title, URL: "https://developer.mozilla.org" + document.Path, Snippet: document.Summary,
			})
		}
	}
	return found, nil
}

// arXivQuery writes a search in arXiv's syntax, where quotes, brackets, colons and upper-case words are operators.
func arXivQuery(q query) string {
	isSeparator := func(char rune) bool { return strings.ContainsRune(" \t\r\n\"()[]{}:\\", char) }
	search := "all:" + strings.Join(strings.FieldsFunc(strings.ToLower(q.text), isSeparator), " AND all:")
	if q.From.IsZero() && q.Until.IsZero() {
		return search
	}
	const layout, founding = "200601021504", "199101010000"
	first, last := max(q.From.UTC().Format(layout), founding), cmp.Or(q.Until, time.Now()).UTC().Format(layout)
	return search + " AND submittedDate:[" + first + " TO " + last + "]"
}

func arXiv(ctx context.Context, q query) (found []abi.SearchResult, err error) {
	parameters := values("search_query", arXivQuery(q), "max_results", strconv.Itoa(q.count(100)), "sortBy", "relevance")
	reply, err := q.service.Do(ctx, q.host, service.Request{Path: "/api/query", Query: parameters})
	var feed struct {
		XMLName xml.Name `xml:"feed"`
		Entries []struct {
			ID        string `xml:"id"`
			Title     string `xml:"title"`
			Summary   string `xml:"summary"`
			Published string `xml:"published"`
		} `xml:"entry"`
	}
	// A refusal may be a feed too, with its cause as an entry.
	if xml.Unmarshal(reply.Body, &feed) != nil && err == nil {
		return nil, q.service.Failf("error", "its reply is not an Atom feed")
	}
	for _, entry := range feed.Entries {
		if strings.Contains(entry.ID, "/api/errors") {
			failure := q.service.Failf("error", "%s", strings.TrimSpace(entry.Summary))
			failure.Status = reply.Status
			return nil, failure
		}
		found = append(found, abi.SearchResult{
			Title: entry.Title, URL: strings.Replace(strings.TrimSpace(entry.ID), "http://", "https://", 1),
			Snippet: entry.Summary, PublishedDate: entry.Published,
		})
	}
	return found, err
}

// searxngLanguage returns a language with at most a country after it, which is all that SearXNG accepts.
func searxngLanguage(l locale) string {
	country := cmp.Or(l.country, l.dialect)
	if l.language == "zh" {
		country = cmp.Or(country, l.home) // Only the country can say which script is wanted.
	}
	if l.language == "" || country == "" {
		return l.language
	}
	return l.language + "-" + country
}

func searxngSupports(options abi.SearchOptions) support {
	l := localeOf(options)
	return support{timeRange: true, language: true, country: l.language != "" && l.country != ""}
}

func searxng(ctx context.Context, q query) (found []abi.SearchResult, err error) {
	categories := map[string]string{"news": "news", "code": "it", "docs": "it", "papers": "science", "images": "images"}
	// Dates are not sent as a time range, which would leave out those of its engines that have none.
	parameters := values(
		"q", q.text, "format", "json", "engines", q.host.Variable("SIBYL_SEARXNG_ENGINES"),
		"categories", categories[q.Category], "language", searxngLanguage(q.locale), "time_range", q.TimeRange)
	var reply struct {
		Results []struct {
			Title, URL, Content, PublishedDate string
			Image                              string `json:"img_src"`
			Thumbnail                          string `json:"thumbnail_src"`
		}
		Unresponsive [][]any `json:"unresponsive_engines"`
	}
	err = q.get(ctx, "/search", parameters, &reply)
	if refusal, isRefusal := errors.AsType[*service.Failure](err); isRefusal && refusal.Status == http.StatusForbidden {
		refusal.Err.Hint = "add json under search.formats in its settings.yml"
	}
	switch {
	case err != nil:
		return nil, err
	case reply.Results == nil:
		return nil, q.lacks("results")
	case len(reply.Results) == 0 && len(reply.Unresponsive) > 0:
		return nil, q.service.Failf("error", "its own engines did not answer: %v", reply.Unresponsive)
	}
	for _, result := range reply.Results {
		found = append(found, abi.SearchResult{
			Title: result.Title, URL: result.URL, Snippet: undated(result.Content), PublishedDate: result.PublishedDate,
			ImageURL: result.Image, ThumbnailURL: result.Thumbnail,
		})
	}
	return found, nil
}
