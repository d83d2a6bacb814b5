package search

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin/internal/service"
	"github.com/grotto-run/grotto/internal/content/results"
)

// A query is one search of one service.
type query struct {
	abi.SearchOptions
	results.Filter
	locale  locale
	service service.Service
	host    abi.Host
	text    string
}

// A locale is a search's language and country, however the user spelt them. A field is empty if it is not known.
type locale struct {
	// language is a bare code in lower case, such as "zh".
	language string
	// country is the one that was asked for, as two capital letters.
	country string
	// dialect is the country that the language's tag names, as GB in en-GB.
	dialect string
	// home is the dialect, or else the country where most people write the language in that script.
	home string
	// isTraditional says that the language is Chinese in traditional characters.
	isTraditional bool
}

// localeOf reads options that [results.NewFilter] has checked.
func localeOf(options abi.SearchOptions) (l locale) {
	if region, err := language.ParseRegion(options.Country); err == nil {
		l.country = countryCode(region)
	}
	tag, _ := language.Parse(options.Language) // With no language the tag is undetermined.
	base, confidence := tag.Base()
	if confidence != language.Exact {
		return l
	}
	l.language = base.String()
	if l.language == "nb" {
		l.language = "no" // Most services know Bokmål as plain Norwegian.
	}
	region, confidence := tag.Region()
	l.home = countryCode(region)
	if confidence == language.Exact {
		l.dialect = l.home
	}
	script, _ := tag.Script()
	l.isTraditional = script.String() == "Hant"
	return l
}

// countryCode returns "" for a region that is no country, such as Latin America.
func countryCode(region language.Region) string {
	if region = region.Canonicalize(); !region.IsCountry() {
		return ""
	}
	return region.String()
}

// googleLanguage returns the language as Google names it, and so as the services that ask Google do.
func (l locale) googleLanguage() string {
	switch {
	case l.isTraditional:
		return "zh-TW"
	case l.language == "zh":
		return "zh-CN"
	}
	return l.language
}

// get asks the service, and decodes its JSON.
func (q query) get(ctx context.Context, path string, parameters url.Values, into any) error {
	return q.service.JSON(ctx, q.host, service.Request{Path: path, Query: parameters}, into)
}

// post is get for a JSON body. A field that is an empty string is left out.
func (q query) post(ctx context.Context, path string, body map[string]any, into any) error {
	for name, value := range body {
		if text, isText := value.(string); isText && text == "" {
			delete(body, name)
		}
	}
	return q.service.JSON(ctx, q.host, service.Request{Path: path, Body: body}, into)
}

// values makes parameters of names and values in turn. One whose value is empty is left out.
func values(pairs ...string) url.Values {
	all := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			all.Set(pairs[i], pairs[i+1])
		}
	}
	return all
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

// cut shortens text to the characters that the service takes, and warns if it must.
func (q query) cut(text string, maxChars int) string {
	shortened := fmt.Sprintf("%.*s", maxChars, text)
	if len(shortened) < len(text) {
		q.warnOfCut(maxChars, "characters")
	}
	return shortened
}

func (q query) warnOfCut(limit int, unit string) {
	q.host.Warn(fmt.Sprintf("%s takes a query of up to %d %s, so it was not sent the rest", q.service.Name, limit, unit))
}

// count returns how many results to ask for, of a service that gives at most so many.
func (q query) count(most int) int { return min(q.MaxResults, most) }

// period words the search's time for a service. A time range is the prefix and then d, w, m or y.
// Dates are the first and the last day, each in the layout, put into the format. With neither it is "".
func (q query) period(prefix, format, layout string) string {
	switch {
	case q.FromDate != "" || q.ToDate != "":
		// The services want both ends.
		first := cmp.Or(q.From, time.Unix(0, 0))
		last := cmp.Or(q.Until, time.Now().AddDate(0, 0, 2)).AddDate(0, 0, -1)
		return fmt.Sprintf(format, first.UTC().Format(layout), last.UTC().Format(layout))
	case q.TimeRange != "":
		return prefix + q.TimeRange[:1]
	}
	return ""
}

// googlePeriod returns the value of Google's tbs parameter.
func (q query) googlePeriod() string {
	return q.period("qdr:", "cdr:1,cd_min:%s,cd_max:%s", "1/2/2006")
}

// coveringRange returns the shortest time range that holds all the search's time, for
// a service that takes no dates. It is "" if none does. The dates are enforced afterwards.
func (q query) coveringRange() string {
	if q.TimeRange != "" {
		return q.TimeRange
	}
	switch days := time.Since(q.From).Hours() / 24; {
	case days <= 1:
		return "day"
	case days <= 7:
		return "week"
	case days <= 28:
		return "month"
	case days <= 365:
		return "year"
	}
	return ""
}

// seconds returns a bound of time as Unix seconds after a prefix, or "" for none.
func seconds(prefix string, bound time.Time) string {
	if bound.IsZero() {
		return ""
	}
	return prefix + strconv.FormatInt(bound.Unix(), 10)
}
