package kind

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/abi"
)

// MaxTextBytes bounds a query, a question or the input of a tool.
const MaxTextBytes = 16 << 20

// An Argument is one parameter of a plugin's function. Its value is its name in messages.
type Argument string

// The arguments that plugins take. Each crosses into a guest as a string.
const (
	Query    Argument = "query"
	Question Argument = "question"
	URL      Argument = "url"
	HTML     Argument = "html"
	// ContentOrURL is a page's Markdown, or else its URL.
	ContentOrURL Argument = "content or url"
	// SearchOptions is an [abi.SearchOptions] as JSON.
	SearchOptions Argument = "options"
	// JSON is the input of a tool or an export.
	JSON Argument = "JSON"
)

// Encode returns the arguments with which a plugin is called for an input.
// With prefersURL, a [ContentOrURL] is the URL if there is one.
func (s Spec) Encode(in abi.Input, prefersURL bool) []string {
	values := make([]string, len(s.Arguments))
	for i, argument := range s.Arguments {
		switch {
		case argument == Query || argument == Question:
			values[i] = in.Query
		case argument == JSON:
			values[i] = cmp.Or(in.JSON, "{}")
		case argument == SearchOptions:
			// The options hold only strings and numbers, so they always encode.
			options, _ := json.Marshal(in.Search, json.OmitZeroStructFields(true))
			values[i] = string(options)
		case argument == URL || argument == ContentOrURL && prefersURL && in.URL != "":
			values[i] = in.URL
		default:
			values[i] = in.Content
		}
	}
	return values
}

// Decode is the inverse of [Spec.Encode]. Arguments may be left off the end. It reports whether they fit the kind.
func (s Spec) Decode(values ...string) (in abi.Input, fits bool) {
	if len(values) == 0 || len(values) > len(s.Arguments) {
		return in, false
	}
	for i, value := range values {
		switch argument := s.Arguments[i]; {
		case argument == Query || argument == Question:
			in.Query = value
		case argument == JSON:
			in.JSON = value
		case argument == SearchOptions:
			if json.Unmarshal([]byte(value), &in.Search) != nil {
				return in, false
			}
		case argument == URL || argument == ContentOrURL && IsURL(value):
			in.URL = value
		default:
			in.Content = value
		}
	}
	return in, true
}

// Usage lists the kind's arguments, as in "[html, url]".
func (s Spec) Usage() string {
	var names []string
	for _, argument := range s.Arguments {
		names = append(names, string(argument))
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// Check fails for an input that lacks what the kind cannot do without.
func (s Spec) Check(in abi.Input) error {
	hasPage := in.URL != "" || s.Takes(ContentOrURL) && (in.Content != "" || in.File != nil)
	switch {
	case len(in.Query) > MaxTextBytes:
		return abi.Errorf(abi.CodeLimitExceeded, "the query is longer than the limit of %d MiB", MaxTextBytes>>20)
	case len(in.JSON) > MaxTextBytes:
		return abi.Errorf(abi.CodeLimitExceeded, "the input is larger than the limit of %d MiB", MaxTextBytes>>20)
	case s.Takes(Query, Question) && strings.TrimSpace(in.Query) == "":
		return abi.Errorf(abi.CodeInvalidInput, "the query is empty")
	case s.FetchesPage && !hasPage:
		return abi.Errorf(abi.CodeInvalidInput, "the URL is empty")
	}
	return nil
}

// IsURL reports whether text is meant as an http or https URL, and not as a page's content or a file's name.
func IsURL(text string) bool {
	hasScheme := strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")
	return hasScheme && !strings.ContainsAny(text, " \n")
}
