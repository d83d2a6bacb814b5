package search

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/html"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin/internal/service"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/meter"
)

// duckDuckGoRegions are the values of its form's list of regions. Of a country's several, the usual one is first.
const duckDuckGoRegions = "us-en us-es uk-en es-es es-ca de-de fr-fr br-pt pt-pt nl-nl cn-zh tw-tzh hk-tzh " +
	"ar-es at-de au-en be-nl be-fr bg-bg ca-en ca-fr ch-de ch-fr cl-es co-es cz-cs dk-da ee-et fi-fi gr-el hr-hr " +
	"hu-hu id-en ie-en il-en in-en it-it jp-jp kr-kr lt-lt lv-lv mx-es my-en no-no nz-en pe-es ph-en pk-en pl-pl " +
	"ro-ro ru-ru se-sv sg-en sk-sk sl-sl th-en tr-tr ua-uk vn-en xa-ar za-en"

// A region is a country and a language, which DuckDuckGo takes only together.
type region struct{ code, country, language string }

// duckDuckGoRegion returns the region that suits a locale best, or the zero region if none does.
// The country that was asked for counts most, then the language, and then the language's own country.
func duckDuckGoRegion(l locale) (best region) {
	standardCountries := map[string]string{"uk": "gb", "xa": "sa", "sl": "si"}
	standardLanguages := map[string]string{"jp": "ja", "kr": "ko", "tzh": "zh"}
	bestScore := 0
	for code := range strings.FieldsSeq(duckDuckGoRegions) {
		country, language, _ := strings.Cut(code, "-")
		country = strings.ToUpper(cmp.Or(standardCountries[country], country))
		language = cmp.Or(standardLanguages[language], language)
		score := 0
		if country == l.country {
			score += 4
		}
		if language == l.language {
			score += 2
		}
		if country == l.home {
			score++
		}
		if score > bestScore {
			best, bestScore = region{code, country, language}, score
		}
	}
	return best
}

func duckDuckGoSupports(options abi.SearchOptions) support {
	l := localeOf(options)
	r := duckDuckGoRegion(l)
	return support{
		timeRange: true, dates: true,
		language: r.code != "" && r.language == l.language,
		country:  r.code != "" && r.country == l.country,
	}
}

// duckDuckGo sends the form of the page that it serves to browsers without JavaScript, since it has no API.
func duckDuckGo(ctx context.Context, q query) ([]abi.SearchResult, error) {
	form := values(
		"q", q.cut(quoteBangs(q.withSites()), 499),
		"kl", duckDuckGoRegion(q.locale).code,
		"df", q.period("", "%s..%s", time.DateOnly))
	form.Set("b", "") // The form of a first page has this field, empty.
	reply, err := q.service.Do(ctx, q.host, service.Request{Path: "/html/", Form: form})
	if err != nil {
		return nil, err
	}
	source := string(reply.Body)
	root, err := meter.Compute(ctx, func(m meter.Meter) (*html.Node, error) { return dom.Parse(source, m) })
	if err != nil {
		return nil, err
	}
	found, hasList := readDuckDuckGo(root)
	// A search for these very words has them in its results.
	hasChallenge := len(found) == 0 && (strings.Contains(source, "anomaly-modal") ||
		strings.Contains(source, "anomaly.js") || strings.Contains(source, "challenge-form"))
	if reply.Status == http.StatusAccepted || hasChallenge {
		blocked := q.service.Failf("blocked", "it blocked the search with a bot challenge")
		blocked.Err.Hint = `wait a while, or add another engine, such as searxng or brave, to "engines" in the config`
		return nil, blocked
	}
	if len(found) == 0 && !hasList && !strings.Contains(source, "No results") {
		return nil, q.service.Failf("blocked", "its answer is not a page of results")
	}
	return found, nil
}

// readDuckDuckGo returns a page's results, and whether it has a place for them, even an empty one.
func readDuckDuckGo(root *html.Node) (found []abi.SearchResult, hasList bool) {
	for n := range root.Descendants() {
		switch {
		case dom.HasClass(n, "result__a", "result-link"):
			found = append(found, abi.SearchResult{Title: dom.Text(n), URL: unwrap(dom.Attr(n, "href"))})
		case dom.HasClass(n, "no-results", "result--no-result", "results"):
			hasList = true
		case len(found) == 0:
		case dom.HasClass(n, "result__snippet", "result-snippet"):
			found[len(found)-1].Snippet = dom.Text(n)
		case n.Type == html.TextNode && n.Parent.Data == "span" && isDate(n.Data):
			// Some results have their date beside their address, alone in a span.
			found[len(found)-1].PublishedDate = strings.TrimSpace(n.Data)[:len(time.DateOnly)]
		}
	}
	return found, hasList
}

func isDate(text string) bool {
	_, err := time.Parse("2006-01-02T15:04:05", strings.TrimSpace(text))
	return err == nil
}

// quoteBangs quotes words such as !important, for which DuckDuckGo would redirect to another site.
func quoteBangs(text string) string {
	words := strings.Fields(text)
	for i, word := range words {
		if strings.HasPrefix(word, "!") {
			words[i] = "'" + word + "'"
		}
	}
	return strings.Join(words, " ")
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
