package results

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"

	"github.com/grotto-run/grotto/abi"
)

const (
	day = 24 * time.Hour
	// maxDomains bounds the domains to include and exclude, together.
	maxDomains = 100
)

// A Filter enforces a search's domains and dates on its results.
type Filter struct {
	// Include and Exclude hold host names, in ASCII and lower case.
	Include, Exclude []string
	// From is the first moment wanted and Until the first that is not. Each is
	// zero if there is no such bound.
	From, Until time.Time
}

// NewFilter checks the options, and returns the filter that they ask for.
func NewFilter(options abi.SearchOptions, now time.Time) (filter Filter, err error) {
	if err := checkChoices(options); err != nil {
		return Filter{}, err
	}
	if filter.Include, err = hosts(options.IncludeDomains); err != nil {
		return Filter{}, err
	}
	if filter.Exclude, err = hosts(options.ExcludeDomains); err != nil {
		return Filter{}, err
	}
	filter.From, filter.Until, err = window(options, now)
	return filter, err
}

func invalid(format string, args ...any) *abi.Error {
	return abi.Errorf(abi.CodeInvalidInput, format, args...)
}

func checkChoices(options abi.SearchOptions) error {
	switch options.Category {
	case "", "general", "news", "code", "docs", "papers", "images":
	default:
		return invalid("unknown category %q", options.Category).
			WithHint("use general, news, code, docs, papers or images")
	}
	if _, err := language.Parse(cmp.Or(options.Language, "en")); err != nil {
		return invalid("%q is not a language tag", options.Language).WithHint("use a tag such as de or pt-BR")
	}
	if _, err := language.ParseRegion(cmp.Or(options.Country, "US")); err != nil {
		return invalid("%q is not a country code", options.Country).WithHint("use a code such as US or DE")
	}
	if options.MaxResults < 0 {
		return invalid("the limit is %d, and must be at least 1", options.MaxResults)
	}
	if len(options.IncludeDomains)+len(options.ExcludeDomains) > maxDomains {
		return invalid("more than %d domains to include and exclude", maxDomains)
	}
	return nil
}

// hosts accepts what people give for a domain: a host, "*." and a host, or a site's URL.
func hosts(domains []string) ([]string, error) {
	var names []string
	for _, domain := range domains {
		link := strings.TrimLeft(domain, " *.")
		if !strings.Contains(link, "://") {
			link = "https://" + link
		}
		parsed := parse(link)
		if parsed == nil || parsed.Pathname() != "/" {
			return nil, invalid("%q is not a domain", domain).WithHint("give a host with no path, such as example.com")
		}
		names = append(names, strings.TrimSuffix(parsed.Hostname(), "."))
	}
	return names, nil
}

func window(options abi.SearchOptions, now time.Time) (from, until time.Time, err error) {
	switch options.TimeRange {
	case "":
	case "day":
		from = now.Add(-day)
	case "week":
		from = now.Add(-7 * day)
	case "month":
		from = now.AddDate(0, -1, 0)
	case "year":
		from = now.AddDate(-1, 0, 0)
	default:
		return from, until, invalid("unknown time range %q", options.TimeRange).WithHint("use day, week, month or year")
	}
	first, err := date(options.FromDate)
	if err != nil {
		return from, until, err
	}
	if first.After(from) {
		from = first
	}
	last, err := date(options.ToDate)
	if err != nil || last.IsZero() {
		return from, until, err
	}
	until = last.Add(day)
	if !until.After(from) {
		err = invalid("the dates end on %s, before they begin on %s", options.ToDate, from.Format(time.DateOnly))
	}
	return from, until, err
}

func date(text string) (time.Time, error) {
	parsed, err := time.Parse(time.DateOnly, text)
	if err != nil && text != "" {
		return parsed, invalid("%q is not a date", text).WithHint("write it as YYYY-MM-DD")
	}
	return parsed, nil
}

// Apply returns the first limit results that pass. One with no date passes any dates.
func (f Filter) Apply(list []abi.SearchResult, limit int) []abi.SearchResult {
	kept := []abi.SearchResult{}
	for _, result := range list {
		if len(kept) < limit && f.allowsHost(result.URL) && f.allowsDate(result) {
			kept = append(kept, result)
		}
	}
	return kept
}

func (f Filter) allowsHost(link string) bool {
	parsed := parse(link)
	if parsed == nil {
		return false
	}
	host := "." + strings.TrimSuffix(parsed.Hostname(), ".")
	within := func(domain string) bool { return strings.HasSuffix(host, "."+domain) }
	return (len(f.Include) == 0 || slices.ContainsFunc(f.Include, within)) && !slices.ContainsFunc(f.Exclude, within)
}

func (f Filter) allowsDate(result abi.SearchResult) bool {
	when, dated := published(result)
	if !dated {
		return true
	}
	latest := when
	if len(result.PublishedDate) == len(time.DateOnly) {
		latest = when.Add(day - 1)
	}
	return !latest.Before(f.From) && (f.Until.IsZero() || when.Before(f.Until))
}

// published reads the forms of ISO 8601 that engines use. With no zone, it is UTC.
func published(result abi.SearchResult) (time.Time, bool) {
	const maxDateBytes = 40
	if len(result.PublishedDate) > maxDateBytes {
		return time.Time{}, false
	}
	layouts := [...]string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateTime, time.DateOnly}
	for _, layout := range layouts {
		if when, err := time.Parse(layout, result.PublishedDate); err == nil {
			return when, true
		}
	}
	return time.Time{}, false
}
