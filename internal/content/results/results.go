// Package results checks, narrows and prints what search engines return.
// An engine may be hostile, so nothing it says is taken as it comes.
package results

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
)

// The limits on one engine's answer. What lies past them is cut, not refused.
const (
	// MaxPerEngine bounds the entries that are looked at, good or bad.
	MaxPerEngine    = 500
	maxTitleRunes   = 300
	maxSnippetRunes = 2000
	maxExtraBytes   = 8 << 10
)

// Decode reads the JSON array that a plugin engine returned, and keeps what
// [Clean] would. A field of the wrong type is treated as absent.
func Decode(data []byte) (kept []abi.SearchResult, dropped int, err error) {
	decoder := jsontext.NewDecoder(bytes.NewReader(data),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '[' {
		return nil, 0, abi.Errorf(abi.CodePluginError, "search did not return an array").
			WithHint("return an array of {title, url, snippet}, or [] if nothing was found")
	}
	var list []abi.SearchResult
	for len(list) < MaxPerEngine && decoder.PeekKind() != ']' {
		var entry struct {
			abi.SearchResult
			// This hides the field above, so that an engine's list is never built.
			Engines struct{} `json:"engines"`
			// An engine cannot say that it is another.
			Engine struct{}       `json:"engine"`
			Others jsontext.Value `json:",embed"`
		}
		value, err := decoder.ReadValue()
		if err == nil {
			err = UnmarshalLoosely(value, &entry)
		}
		if err != nil {
			return nil, 0, abi.Errorf(abi.CodePluginError, "search returned malformed results: %w", err)
		}
		entry.Extra = extraOf(entry.Others)
		list = append(list, entry.SearchResult)
	}
	kept = Clean(list)
	return kept, len(list) - len(kept), nil
}

// extraOf returns a result's other fields as sound JSON. If they cannot be kept, one field says so.
func extraOf(others jsontext.Value) []byte {
	if others != nil && (len(others) > maxExtraBytes || others.Format(jsontext.AllowInvalidUTF8(true)) != nil) {
		return fmt.Appendf(nil, `{"omitted":"its other fields are malformed, or larger than %d KiB"}`, maxExtraBytes>>10)
	}
	return others
}

// Clean returns the results that have an http or https URL. Each text becomes
// one line of bounded length, so that it cannot pass for another result, and
// what only fusion may set is cleared. The slice returned is never nil.
func Clean(list []abi.SearchResult) []abi.SearchResult {
	kept := make([]abi.SearchResult, 0, len(list))
	for _, result := range list {
		link := WebURL(result.URL)
		if link == "" {
			continue
		}
		if _, dated := published(result); !dated {
			result.PublishedDate = ""
		}
		kept = append(kept, abi.SearchResult{
			Title:          Line(result.Title, maxTitleRunes),
			URL:            link,
			Snippet:        Line(result.Snippet, maxSnippetRunes),
			RelevanceScore: min(max(result.RelevanceScore, 0), 1),
			PublishedDate:  result.PublishedDate,
			ImageURL:       WebURL(result.ImageURL),
			ImageAlt:       Line(result.ImageAlt, maxTitleRunes),
			ThumbnailURL:   WebURL(result.ThumbnailURL),
			Extra:          result.Extra,
		})
	}
	return kept
}

// Line turns each run of spaces and control characters into one space, and
// ends the text with an ellipsis if it has more than limit characters.
func Line(text string, limit int) string {
	var line []rune
	for word := range strings.FieldsFuncSeq(text, isBlank) {
		if len(line) > 0 {
			line = append(line, ' ')
		}
		for _, r := range word {
			if len(line) >= limit {
				return strings.TrimSpace(string(line)) + "…"
			}
			line = append(line, r)
		}
	}
	return string(line)
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

// Text prints results as Sibyl does: a title, a URL and perhaps a description
// on a line each, and a blank line between results.
func Text(query string, list []abi.SearchResult, descriptions bool) string {
	if len(list) == 0 {
		return "No results for: " + query
	}
	blocks := make([]string, len(list))
	for i, result := range list {
		if result.Title == "" {
			result.Title = "(untitled)"
		}
		blocks[i] = result.Title + "\n" + result.URL
		if descriptions && result.Snippet != "" {
			blocks[i] += "\n" + result.Snippet
		}
	}
	return strings.Join(blocks, "\n\n")
}
