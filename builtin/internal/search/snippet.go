package search

import (
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/net/html"
)

// maxFragmentBytes is far more HTML than a snippet can show.
const maxFragmentBytes = 16 << 10

// plain returns the text of a fragment of HTML.
func plain(fragment string) string {
	var text strings.Builder
	tokens := html.NewTokenizer(strings.NewReader(fragment[:min(len(fragment), maxFragmentBytes)]))
	for tokens.Next() != html.ErrorToken {
		switch token := tokens.Token(); {
		case token.Type == html.TextToken:
			text.WriteString(token.Data)
		case token.Data == "p" || token.Data == "br" || token.Data == "li":
			text.WriteByte(' ')
		}
	}
	return text.String()
}

var leadingDate = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([^·•]{1,40}?)\s+[·•]\s+`) })

// undated drops the date that some engines put before a snippet.
func undated(snippet string) string {
	match := leadingDate().FindStringSubmatch(snippet)
	if match != nil && strings.ContainsFunc(match[1], unicode.IsDigit) {
		return snippet[len(match[0]):]
	}
	return snippet
}

// date returns Unix seconds as a date of publication, or "" for 0.
func date(seconds int64) string {
	if seconds == 0 {
		return ""
	}
	return time.Unix(seconds, 0).UTC().Format(time.RFC3339)
}
