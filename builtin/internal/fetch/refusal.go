package fetch

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin/internal/service"
	"github.com/grotto-run/grotto/internal/content/page"
	"github.com/grotto-run/grotto/internal/content/results"
)

// maxExcerptRunes bounds what an error quotes of a body.
const maxExcerptRunes = 300

// refusal returns the error for a response whose status is not a success.
func refusal(resp *http.Response) error {
	// The status is the error, whatever becomes of the body.
	start, _ := io.ReadAll(io.LimitReader(resp.Body, maxScannedBytes))
	failure := statusError(resp.Request.URL, resp.StatusCode)
	failure.Err = page.StatusError{Status: resp.StatusCode, RetryAfter: service.RetryAfter(resp.Header, 0)}
	if resp.Header.Get("cf-mitigated") == "challenge" || page.IsChallenge(string(start)) {
		challenge := page.Challenged()
		failure.Message, failure.Hint = failure.Message+": "+challenge.Message, challenge.Hint
		return failure
	}
	document, err := page.DecodeText(start, resp.Header.Get("Content-Type"))
	if said := excerpt(document); err == nil && said != "" {
		failure.Message += ": " + said
	}
	return failure
}

func statusError(address *url.URL, status int) *abi.Error {
	failure := abi.Errorf(abi.CodeFetchFailed, "%s answered %d %s",
		withoutQuery(address), status, http.StatusText(status))
	switch {
	case status == http.StatusNotFound, status == http.StatusGone:
		return failure.WithHint("check the URL, or search for the page's title")
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return failure.WithHint("the page needs a login, or refuses programs: "+
			`give it a token or a cookie in the config, as "headers": {%q: {"Authorization": "Bearer ${TOKEN}"}}`,
			address.Host)
	case status/100 == 4 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests:
		return failure.WithHint("check the URL")
	}
	return failure.WithHint("try again later")
}

// withoutQuery returns an address as a message may show it, since a query may hold a key.
func withoutQuery(address *url.URL) string {
	return fmt.Sprintf("%s://%s%.200s", address.Scheme, address.Host, address.EscapedPath())
}

// excerpt returns the start of a document's text, on one line. Menus are left out, and so is a title that is repeated.
func excerpt(document page.Document) string {
	if !document.IsHTML {
		return results.Line(document.Text, maxExcerptRunes)
	}
	hidden := []atom.Atom{atom.Script, atom.Style, atom.Noscript, atom.Template, atom.Svg, atom.Nav, atom.Footer}
	var texts []string
	depth := 0
	tokens := html.NewTokenizer(strings.NewReader(document.Text))
	for tokens.Next() != html.ErrorToken && len(texts) < maxExcerptRunes {
		switch token := tokens.Token(); {
		case token.Type == html.StartTagToken && slices.Contains(hidden, token.DataAtom):
			depth++
		case token.Type == html.EndTagToken && slices.Contains(hidden, token.DataAtom):
			depth = max(0, depth-1)
		case token.Type == html.TextToken && depth == 0 && strings.TrimSpace(token.Data) != "":
			texts = append(texts, strings.TrimSpace(token.Data))
		}
	}
	return results.Line(strings.Join(slices.Compact(texts), " "), maxExcerptRunes)
}

// isSignInFor reports whether redirects led from the address asked for to a page that wants the reader to sign in.
func (r reply) isSignInFor(asked *url.URL) bool {
	here := r.Request.URL
	isAsked := strings.TrimSuffix(here.Path, "/") == strings.TrimSuffix(asked.Path, "/") || namesSignIn(asked)
	if r.Request.Response == nil || isAsked || !r.document.IsHTML {
		return false
	}
	return namesSignIn(here) || isPasswordForm(r.document.Text)
}

// namesSignIn reports whether the first label of an address's host, or a whole segment of its path, means signing in.
func namesSignIn(address *url.URL) bool {
	label, _, _ := strings.Cut(address.Host, ".")
	return slices.ContainsFunc(append(strings.Split(address.Path, "/"), label), func(segment string) bool {
		name, _, _ := strings.Cut(strings.ToLower(segment), ".")
		name = strings.Join(strings.FieldsFunc(name, func(char rune) bool { return !unicode.IsLetter(char) }), "")
		names := []string{"login", "logon", "signin", "signon", "sso", "authorize", "wplogin", "servicelogin"}
		return slices.Contains(names, name)
	})
}

// isPasswordForm reports whether a page asks for a password, and is not an article with such a form in its margin.
func isPasswordForm(source string) bool {
	const maxParagraphs = 8
	if !mentions(source, "password") {
		return false
	}
	asks, paragraphs := false, 0
	for tag := range tagsOf(source) {
		asks = asks || tag.DataAtom == atom.Input && strings.EqualFold(attribute(tag, "type"), "password")
		if tag.DataAtom == atom.P {
			paragraphs++
		}
	}
	return asks && paragraphs <= maxParagraphs
}
