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

// FuzzNothingBecomesMarkup puts text in each place that is not escaped as prose is, and checks
// with the same parser that it makes no tag and no link of its own.
func FuzzNothingBecomesMarkup(f *testing.F) {
	for _, text := range []string{
		"x$ <img src=x onerror=go()> $y", "<img src=x>", "[a](evil)", "](evil) <b>", "`", "a` <b> `", "\\", "<\u200bb>",
		"``` <b>", "<http://evil>", "a <b", "<!-- a -->",
	} {
		f.Add(text)
	}
	places := []string{
		"<p>TEXT", "<math><mi>TEXT</mi></math>", "<math><mtext>TEXT</mtext></math>", `<math alttext="TEXT"></math>`,
		`<span class="math">TEXT</span>`, "<code>TEXT</code>", "<pre>TEXT</pre>", `<img src="i.png" alt="TEXT">`,
		`<a href="a">TEXT</a>`, `<iframe src="f" title="TEXT"></iframe>`, "<h2>TEXT</h2>", "2<sup>TEXT</sup>",
		"<ruby>a<rt>TEXT</rt></ruby>", `<dl><dt class="sig">TEXT<dd>a</dl>`, "<dl><dt>TEXT<dd>a</dl>",
	}
	f.Fuzz(func(t *testing.T, text string) {
		payer := meter.Of(meter.Unlimited(t.Context()))
		for _, place := range places {
			// What follows would finish a tag that was left open, or be let out of its code by a stray backtick.
			source := strings.Replace(place, "TEXT", html.EscapeString(text), 1) + " a &gt; <code>&lt;b&gt;</code>"
			page, err := dom.Parse(source, payer)
			testenv.OK(t, err)
			document, err := FromHTML(page, nil, payer)
			testenv.OK(t, err)
			var rendered strings.Builder
			testenv.OK(t, goldmark.Convert([]byte(document), &rendered))
			if strings.Contains(rendered.String(), "<!-- raw HTML") || strings.Contains(rendered.String(), `evil"`) {
				t.Errorf("%s is written %q, and rendered %q", source, document, rendered.String())
			}
		}
	})
}

func TestStructureThatMarkdownLacks(t *testing.T) {
	for source, want := range map[string]string{
		`<h3>Types</h3><div class="note"><h3>Note</h3><p>Mind.</p></div><p>More.`: "### Types\n\n> ### Note\n>\n> Mind.\n\nMore.",
		`<div class="note"><h1>A diary</h1><p>Text.</p></div>`:                    "# A diary\n\nText.",

		`<table><tr><th rowspan=2>Mode<th colspan=2>Lock<tr><th>A<th>B<tr><td>x<td>1<td>2</table>`: "" +
			"| Mode | Lock<br>A | Lock<br>B |\n| --- | --- | --- |\n| x | 1 | 2 |",
	} {
		unlimited := meter.Of(meter.Unlimited(t.Context()))
		page, err := dom.Parse(source, unlimited)
		testenv.OK(t, err)
		document, err := FromHTML(page, nil, unlimited)
		testenv.OK(t, err)
		testenv.Equal(t, document, want)
	}
}
