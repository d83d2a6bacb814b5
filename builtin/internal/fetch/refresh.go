package fetch

import (
	"iter"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// maxRefreshSeconds is the longest delay of a refresh that is followed.
	// A page that waits longer is there to be read.
	maxRefreshSeconds = 10
	// maxScannedBytes is how much of a page is searched for a tag, before it is parsed.
	maxScannedBytes = 256 << 10
)

// refresh returns where a response's Refresh header or <meta> tag leads, or nil if it has none to follow.
func (r reply) refresh() *url.URL {
	here, base := r.Request.URL, r.Request.URL
	instruction := r.Header.Get("Refresh")
	if instruction == "" && r.document.IsHTML && mentions(r.document.Text, "refresh") {
		for tag := range tagsOf(r.document.Text) {
			if tag.DataAtom == atom.Base && base == here {
				if parsed, err := here.Parse(attribute(tag, "href")); err == nil {
					base = parsed
				}
			}
			if tag.DataAtom == atom.Meta && strings.EqualFold(attribute(tag, "http-equiv"), "refresh") {
				instruction = attribute(tag, "content")
				break
			}
		}
	}
	reference, isPrompt := parseRefresh(instruction)
	if !isPrompt {
		return nil
	}
	if reference == "" {
		base = here
	}
	next, err := base.Parse(reference)
	if err != nil || next.Scheme != "http" && next.Scheme != "https" {
		return nil
	}
	// A page that reloads itself is a live one, unless it does so to get its cookie back. That is tried once.
	if isSamePage(next, here) {
		before := r.Request.Response
		if r.Header.Get("Set-Cookie") == "" || before != nil && isSamePage(before.Request.URL, here) {
			return nil
		}
	}
	return next
}

func isSamePage(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && a.Host == b.Host && a.RequestURI() == b.RequestURI()
}

// parseRefresh reads an instruction such as "0; url=/times/", as leniently as the HTML standard does.
// It reports whether there is one, with a delay short enough to follow.
func parseRefresh(instruction string) (reference string, isPrompt bool) {
	instruction = strings.TrimSpace(instruction)
	rest := strings.TrimLeft(instruction, "0123456789.")
	seconds, err := strconv.ParseFloat(instruction[:len(instruction)-len(rest)], 64)
	if err != nil || seconds > maxRefreshSeconds {
		return "", false
	}
	reference = strings.TrimLeft(rest, ";, \t\r\n")
	name, value, isNamed := strings.Cut(reference, "=")
	if isNamed && strings.EqualFold(strings.TrimSpace(name), "url") {
		reference = strings.TrimSpace(value)
	}
	if strings.HasPrefix(reference, `'`) || strings.HasPrefix(reference, `"`) {
		reference, _, _ = strings.Cut(reference[1:], reference[:1])
	}
	return reference, true
}

// mentions reports whether the start of a page holds a word in any case, which is far cheaper than to read its tags.
func mentions(source, word string) bool {
	return strings.Contains(strings.ToLower(source[:min(len(source), maxScannedBytes)]), word)
}

// tagsOf yields the start tags near the start of a page. As in a browser that runs scripts, <noscript> has none.
func tagsOf(source string) iter.Seq[html.Token] {
	return func(yield func(html.Token) bool) {
		tokens := html.NewTokenizer(strings.NewReader(source[:min(len(source), maxScannedBytes)]))
		for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
			if (kind == html.StartTagToken || kind == html.SelfClosingTagToken) && !yield(tokens.Token()) {
				return
			}
		}
	}
}

func attribute(tag html.Token, name string) string {
	for _, a := range tag.Attr {
		if a.Key == name {
			return strings.TrimSpace(a.Val)
		}
	}
	return ""
}
