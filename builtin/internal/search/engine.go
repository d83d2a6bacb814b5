// Package search holds the built-in engines, and the search plugin that fuses them.
package search

import (
	"context"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/net/html"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin/internal/service"
	"github.com/grotto-run/grotto/internal/content/results"
)

// Default names the search plugin that asks every engine.
const Default = "builtin-meta-search"

// An engine is a service that searches.
type engine struct {
	name    string
	service service.Service
	search  func(context.Context, query) ([]abi.SearchResult, error)
	// weight is its vote in fusion. A plugin's is 1.
	weight float64
	// categories are those for which it is asked by default.
	categories string
	// inSibyl says that it is also a search plugin, under Sibyl's name.
	inSibyl bool
}

func engines() []engine {
	keyless := func(name, base, variable string) service.Service {
		return service.Service{Name: name, Base: base, BaseVariable: variable}
	}
	brave := service.Service{Name: "Brave", Base: "https://api.search.brave.com", BaseVariable: "BRAVE_BASE_URL", KeyVariable: "BRAVE_API_KEY", KeyHeader: "x-subscription-token", Billed: true}
	return []engine{
		{"duckduckgo", keyless("DuckDuckGo", "https://html.duckduckgo.com", "DUCKDUCKGO_BASE_URL"), duckDuckGo, 1, "general news code docs papers images", false},
		{"wikipedia", keyless("Wikipedia", "https://en.wikipedia.org", "WIKIPEDIA_BASE_URL"), wikipedia, 0.8, "general", false},
		{"hackernews", keyless("Hacker News", "https://hn.algolia.com", "HACKERNEWS_BASE_URL"), hackerNews, 0.7, "news", false},
		{"stackoverflow", keyless("Stack Overflow", "https://api.stackexchange.com", "STACKOVERFLOW_BASE_URL"), stackOverflow, 1, "code", false},
		{"mdn", keyless("MDN", "https://developer.mozilla.org", "MDN_BASE_URL"), mdn, 0.8, "code docs", false},
		{"arxiv", keyless("arXiv", "https://export.arxiv.org", "ARXIV_BASE_URL"), arXiv, 1, "papers", false},
		{"searxng", keyless("SearXNG", "http://localhost:8080", searxngVariable), searxng, 1, "", true},
		{"brave", brave, braveSearch, 1, "", false},
		{"exa", service.Exa, exa, 1, "", true},
		{"firecrawl", service.Firecrawl, firecrawl, 1, "", true},
		{"alterlab", service.AlterLab, alterLab, 1, "", true},
		{"brightdata", service.BrightData, brightData, 1, "", true},
	}
}

// Plugins returns the search plugins, and then the engines.
func Plugins() []abi.Builtin {
	plugins := []abi.Builtin{{Name: Default, Kind: abi.KindSearch, Run: metaSearch}}
	var asEngines []abi.Builtin
	for _, e := range engines() {
		needs := e.service.Needs
		if e.name == "wikipedia" {
			needs = wikipediaNeeds(e.service)
		}
		asEngines = append(asEngines, abi.Builtin{Name: e.name, Kind: abi.KindEngine, Needs: needs, Run: e.run})
		if e.inSibyl {
			plugins = append(plugins, abi.Builtin{Name: "builtin-" + e.name + "-search", Kind: abi.KindSearch, Needs: needs, Run: service.Timed(timeoutVariable, e.run)})
		}
	}
	return append(plugins, asEngines...)
}

// A query is one search of one service.
type query struct {
	abi.SearchOptions
	results.Filter
	service service.Service
	host    abi.Host
	text    string
}

func (e engine) run(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
	filter, err := results.NewFilter(in.Search, time.Now())
	if err != nil {
		return abi.Output{}, err
	}
	q := query{in.Search, filter, e.service, host, in.Query}
	q.MaxResults = results.Limit(in.Search, host.Variable)
	found, err := e.search(ctx, q)
	if err != nil {
		return abi.Output{}, err
	}
	found = filter.Apply(results.Clean(found), q.MaxResults)
	shown := found
	if e.name == "exa" {
		shown = quoteSnippets(found)
	}
	return abi.Output{Text: results.Text(in.Query, shown, results.ShowsDescriptions(host.Variable)), Search: results.Report(in.Query, e.name, found)}, nil
}

// quoteSnippets gives snippets the form in which Sibyl prints Exa's highlights.
func quoteSnippets(list []abi.SearchResult) (quoted []abi.SearchResult) {
	for _, result := range list {
		if result.Snippet != "" {
			var text strings.Builder
			encoder := json.NewEncoder(&text)
			encoder.SetEscapeHTML(false)
			_ = encoder.Encode(result.Snippet) // A string always encodes.
			result.Snippet = `""` + strings.TrimSpace(text.String()) + `""`
		}
		quoted = append(quoted, result)
	}
	return quoted
}

// get asks the service, and decodes its JSON. Parameters come in pairs, and an empty one is left out.
func (q query) get(ctx context.Context, path string, into any, parameters ...string) error {
	return q.service.JSON(ctx, q.host, service.Request{Path: path, Query: values(parameters...)}, into)
}

func values(pairs ...string) map[string][]string {
	all := map[string][]string{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			all[pairs[i]] = []string{pairs[i+1]}
		}
	}
	return all
}

// post is get for a JSON body.
func (q query) post(ctx context.Context, path string, body map[string]any, into any) error {
	return q.service.JSON(ctx, q.host, service.Request{Path: path, Body: body}, into)
}

// lacks is the error of a reply with no list of results, which is not the same as an empty one.
func (q query) lacks(field string) error {
	return q.service.Failf("error", "its reply has no %q", field)
}

// withSites returns the text with the operators that web engines take for domains.
func (q query) withSites() string {
	text := q.text
	if len(q.Include) > 0 {
		text += " site:" + strings.Join(q.Include, " OR site:")
	}
	for _, domain := range q.Exclude {
		text += " -site:" + domain
	}
	return text
}

// count returns how many results to ask for, of a service that gives at most so many.
func (q query) count(most int) int { return min(q.MaxResults, most) }

// language returns the bare code of the language, or "".
func (q query) language() string {
	code, _, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(q.Language, "_", "-")), "-")
	return code
}

// rangeLetter returns d, w, m or y after a prefix, or "" for no time range.
func (q query) rangeLetter(prefix string) string {
	if q.TimeRange == "" {
		return ""
	}
	return prefix + q.TimeRange[:1]
}

// plain returns the text of a fragment of HTML.
func plain(fragment string) string {
	var text strings.Builder
	for tokens := html.NewTokenizer(strings.NewReader(fragment[:min(len(fragment), 16<<10)])); tokens.Next() != html.ErrorToken; {
		if token := tokens.Token(); token.Type == html.TextToken {
			text.WriteString(token.Data)
		} else if token.Data == "p" || token.Data == "br" || token.Data == "li" {
			text.WriteByte(' ')
		}
	}
	return text.String()
}

var leadingDate = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([^·•]{1,40}?)\s+[·•]\s+`) })

// undated drops the date that some engines put before a snippet.
func undated(snippet string) string {
	if match := leadingDate().FindStringSubmatch(snippet); match != nil && strings.ContainsFunc(match[1], unicode.IsDigit) {
		return snippet[len(match[0]):]
	}
	return snippet
}

func date(seconds int64) string {
	if seconds == 0 {
		return ""
	}
	return time.Unix(seconds, 0).UTC().Format(time.RFC3339)
}

// seconds returns a bound of time as Unix seconds after a prefix, or "" for none.
func seconds(prefix string, bound time.Time) string {
	if bound.IsZero() {
		return ""
	}
	return prefix + strconv.FormatInt(bound.Unix(), 10)
}
