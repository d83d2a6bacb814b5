package search

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin/internal/service"
	"github.com/grotto-run/grotto/internal/content/results"
)

// Brave answers 422 to a country or a language that is not in its lists.
const (
	braveCountries = "AR AT AU BE BR CA CH CL CN DE DK ES FI FR GB HK ID IN IT JP KR MX MY NL NO NZ PH PL PT RU SA SE " +
		"TR TW US ZA"
	braveLanguages = "ar bg bn ca cs da de en en-gb es et eu fi fr gl gu he hi hr hu is it jp kn ko lt lv ml mr ms nb " +
		"nl pa pl pt-br pt-pt ro ru sk sl sr sv ta te th tr uk vi zh-hans zh-hant"
	braveMaxWords = 50
)

// firstListed returns the first of the values that is in a list of words, or "".
func firstListed(list string, values ...string) string {
	words := strings.Fields(list)
	for _, value := range values {
		if slices.Contains(words, value) {
			return value
		}
	}
	return ""
}

func braveLanguage(l locale) string {
	if l.isTraditional {
		return "zh-hant"
	}
	ownCodes := map[string]string{"ja": "jp", "no": "nb", "pt": "pt-br", "zh": "zh-hans"}
	return firstListed(braveLanguages, l.language+"-"+strings.ToLower(l.dialect), ownCodes[l.language], l.language)
}

func braveSupports(options abi.SearchOptions) support {
	l := localeOf(options)
	return support{
		timeRange: true, dates: true,
		language: braveLanguage(l) != "", country: firstListed(braveCountries, l.country) != "",
	}
}

func brave(ctx context.Context, q query) (found []abi.SearchResult, err error) {
	words := strings.Fields(q.withSites())
	if len(words) > braveMaxWords {
		words = words[:braveMaxWords]
		q.warnOfCut(braveMaxWords, "words")
	}
	parameters := values(
		"q", q.cut(strings.Join(words, " "), 400),
		"count", strconv.Itoa(q.count(20)),
		"text_decorations", "false",
		"search_lang", braveLanguage(q.locale),
		"freshness", q.period("p", "%sto%s", time.DateOnly))
	if q.Country != "" {
		// With none it would take the US.
		parameters.Set("country", cmp.Or(firstListed(braveCountries, q.locale.country), "ALL"))
	}
	var reply struct {
		Type string
		Web  struct {
			Results []struct {
				Title, URL, Description string
				Age                     string `json:"page_age"`
			}
		}
	}
	if err := q.get(ctx, "/res/v1/web/search", parameters, &reply); err != nil {
		return nil, err
	}
	// A reply with no results has no "web".
	if reply.Type != "search" && reply.Web.Results == nil {
		return nil, q.lacks("web")
	}
	for _, result := range reply.Web.Results {
		found = append(found, abi.SearchResult{
			Title: result.Title, URL: result.URL, Snippet: plain(result.Description), PublishedDate: result.Age,
		})
	}
	return found, nil
}

func exa(ctx context.Context, q query) (found []abi.SearchResult, err error) {
	body := map[string]any{
		"query": q.text, "numResults": q.count(100), "type": "auto", "userLocation": q.locale.country,
		"contents": map[string]any{"highlights": results.ShowsDescriptions(q.host.Variable)},
	}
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
	}
	if reply.Results == nil {
		return nil, q.lacks("results")
	}
	for _, result := range reply.Results {
		snippet := strings.ReplaceAll(strings.Join(result.Highlights, " "), "[...]", "...")
		found = append(found, abi.SearchResult{
			Title: result.Title, URL: result.URL, Snippet: snippet, PublishedDate: result.PublishedDate,
		})
	}
	return found, nil
}

func firecrawl(ctx context.Context, q query) (found []abi.SearchResult, err error) {
	body := map[string]any{
		"query": q.withSites(), "limit": q.count(100), "tbs": q.googlePeriod(),
		"country": q.locale.country, "lang": q.locale.googleLanguage(),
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
	}
	if !reply.Success && reply.Data.Web == nil {
		return nil, q.service.Failf("error", "%s", cmp.Or(reply.Error, `its reply has no "data"`))
	}
	for _, result := range reply.Data.Web {
		found = append(found, abi.SearchResult{Title: result.Title, URL: result.URL, Snippet: result.Description})
	}
	return found, nil
}

func alterLab(ctx context.Context, q query) (found []abi.SearchResult, err error) {
	body := map[string]any{
		"query": q.cut(q.withSites(), 500), "num_results": q.count(30), "time_range": q.coveringRange(),
		"country": q.locale.country, "language": q.locale.googleLanguage(),
	}
	var reply struct {
		Results []struct {
			Title, URL, Snippet string
			Published           string `json:"date_published"`
		}
	}
	if err := q.post(ctx, "/api/v1/search", body, &reply); err != nil {
		return nil, err
	}
	if reply.Results == nil {
		return nil, q.lacks("results")
	}
	for _, result := range reply.Results {
		found = append(found, abi.SearchResult{
			Title: result.Title, URL: result.URL, Snippet: undated(result.Snippet), PublishedDate: result.Published,
		})
	}
	return found, nil
}

func brightData(ctx context.Context, q query) (found []abi.SearchResult, err error) {
	google := values(
		"q", q.withSites(),
		"tbs", q.googlePeriod(),
		"hl", cmp.Or(q.locale.googleLanguage(), q.host.Variable("BRIGHTDATA_SERP_API_LANGUAGE"), "en"),
		"gl", cmp.Or(strings.ToLower(q.locale.country), q.host.Variable("BRIGHTDATA_SERP_API_COUNTRY")))
	body := map[string]any{"url": "https://www.google.com/search?" + google.Encode(), "data_format": "parsed_light"}
	raw, err := service.Unlock(ctx, q.host, "BRIGHTDATA_SERP_API_ZONE", body)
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
		snippet := undated(result.Description)
		if cut, isCut := strings.CutSuffix(snippet, "...Read more"); isCut {
			snippet = cut + "..."
		}
		found = append(found, abi.SearchResult{Title: result.Title, URL: result.Link, Snippet: snippet})
	}
	return found, nil
}
