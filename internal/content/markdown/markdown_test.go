package markdown

import (
	"html"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"

	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/meter"
	"github.com/grotto-run/grotto/internal/testenv"
)

// FuzzTextStaysText checks, with another's CommonMark parser, that nothing in a page's text becomes markup.
func FuzzTextStaysText(f *testing.F) {
	for _, text := range []string{"# a", "1) a", "*a* _b_ `c`", "[a](b) ![c](d)", "<b> &amp; \\*", "---", "> a", "[a]: b", "snake_case", "~~~"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, func(char rune) bool { return !unicode.IsPrint(char) }) {
			return
		}
		page, err := dom.Parse("<p>"+html.EscapeString(text), meter.Of(meter.Unlimited(t.Context())))
		testenv.OK(t, err)
		document, err := FromHTML(page, nil, meter.Of(meter.Unlimited(t.Context())))
		testenv.OK(t, err)
		var rendered strings.Builder
		testenv.OK(t, goldmark.Convert([]byte(document), &rendered))
		inner := strings.TrimSuffix(strings.TrimPrefix(rendered.String(), "<p>"), "</p>\n")
		if want := strings.Join(strings.Fields(text), " "); strings.Contains(inner, "<") || html.UnescapeString(inner) != want || Text(document) != want {
			t.Errorf("%q is written %q, rendered %q and read %q", text, document, rendered.String(), Text(document))
		}
	})
}
