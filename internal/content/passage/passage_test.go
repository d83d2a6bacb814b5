package passage_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/grotto-run/grotto/internal/content/page"
	"github.com/grotto-run/grotto/internal/content/passage"
	"github.com/grotto-run/grotto/internal/meter"
	"github.com/grotto-run/grotto/internal/testenv"
)

func find(t testing.TB, question string, pages ...passage.Page) passage.Answer {
	t.Helper()
	answer, err := passage.Find(meter.Unlimited(t.Context()), pages, question, passage.Options{})
	testenv.OK(t, err)
	return answer
}

func term(name, definition string) string { return "- **" + name + "**\n\n  " + definition + "\n\n" }

func longTable() string {
	table := "| Code | Meaning |\n| --- | --- |\n"
	for code := range 200 {
		table += fmt.Sprintf("| E%d | Fault number %d, which is not E150 |\n", code, code)
	}
	return table
}

func TestFirstQuote(t *testing.T) {
	options := term("-u", "Updates what is tracked.") + term("-U", "Sets the lines of context, unlike -u. See -u.") +
		term("-n, --dry-run", "Changes nothing.") + term("--[no-]verify", "Runs the hooks, even with --dry-run.")
	methods := term("`class json.Decoder(strict=True)`", "Reads text.\n\n  - **`run(text)`**\n\n    Returns a value.") +
		term("`class json.Encoder()`", "Writes text.\n\n  - **`run(value)`**\n\n    Returns a string.") +
		term("`json.dumps(value)`", "Serializes a value.") + "Call dumps, and dumps again: dumps is quick.\n"
	filler := strings.Repeat("It has a long history, which need not detain us here. ", 30)
	for _, c := range []struct{ question, page, want string }{
		{"What does -u do?", options, "**-u**\n\nUpdates what is tracked."},
		{"What does -U do?", options, "Sets the lines"},
		{"what is --dry-run for", options, "Changes nothing."},
		{"what is the dry-run option", options, "Changes nothing."},
		{"What does --no-verify do?", options, "Runs the hooks"},
		{"What does dumps do?", methods, "Serializes a value."},
		{"What does Encoder.run do?", methods, "Returns a string."},
		{"What does json.Decoder.run return?", methods, "Returns a value."},
		{"What does Decoder do?", methods, "Reads text."},
		{"What does default do?", term("other", "The default default.") + term("default", "Falls back."), "Falls back."},
		{"What is DEBUG?", "### DEBUG\n\nDefault: `False`\n\nShows all errors.\n\n### HOSTS\n\nUnless DEBUG.", "Shows all"},
		{"What does size do?", "- ### add\n\n  Adds to the size.\n- ### size\n\n  Counts the items.", "Counts the items."},
		{"What does E150 mean?", longTable(), "| Code | Meaning |\n| --- | --- |\n"},
		{"What does E150 mean?", longTable(), "| E150 |"},
		{
			"Does max_age count leap seconds?", term("max_age", filler+"\n\n  Leap seconds are left out."),
			"**max_age**\n\nLeap seconds are left out.",
		},
		{"How do I install it?", "Install it like this:\n\n```sh\nmake all\n```\n\nThat is all.", "make all"},
		{"Who won the race?", "## A\n\nThe race was long.\n\n## B\n\nAda wins each race.", "Ada"},
		{"When was the quay built?", "## A\n\nThe quay was built of oak.\n\n## B\n\nThe quay was built in 1821.", "1821"},
		{"Where is the lighthuose?", "## A\n\nThe quay is north.\n\n## B\n\nThe lighthouse is south.", "south"},
		{"東京の天気", "## A\n\n大阪は雨です。\n\n## B\n\n東京の天気は晴れです。", "晴れ"},
	} {
		t.Run(c.question, func(t *testing.T) {
			answer := find(t, c.question, passage.Page{Markdown: c.page})
			if len(answer.Quotes) == 0 || answer.IsWeak {
				t.Fatal(answer.Markdown())
			}
			testenv.Holds(t, answer.Quotes[0].Text, c.want)
			testenv.Equal(t, len(answer.Quotes[0].Text) < 1000, true)
		})
	}
}

func TestPoorMatchesAreCalledSo(t *testing.T) {
	settings := passage.Page{Markdown: term("max_workers", "The default is 100.") + term("min_threads", "It is 3.")}
	for question, want := range map[string]string{
		"Who painted volcanoes?":                      "No passage of the page matches the question.",
		"What is the default of max_threads?":         "No passage mentions `max_threads`.",
		"Do workers in Portugal get paid on holiday?": "No passage matches the question well.",
	} {
		answer := find(t, question, settings)
		testenv.Equal(t, answer.IsWeak, true)
		testenv.Equal(t, strings.HasPrefix(answer.Markdown(), want), true)
	}
}

func TestQuotesCiteTheirPageAndAnchor(t *testing.T) {
	read := func(address, body string) passage.Page {
		content, err := page.FromHTML(meter.Unlimited(t.Context()), "<main>"+body+"</main>", address)
		testenv.OK(t, err)
		return passage.Page{URL: address, Markdown: content.Markdown, Anchors: content.Anchors}
	}
	pages := []passage.Page{
		read("https://example.com/a", `<h1>Caves</h1><h2 id="bats">Bats</h2><p>They sleep by day.</p>`),
		read("https://example.com/b#old", `<h1>Settings</h1><h2 id="net">Network</h2>
			<dl><dt id="the port">port</dt><dd>It is 80 unless set.</dd><dt>host</dt><dd>It is any name.</dd></dl>`),
	}
	testenv.Equal(t, find(t, "when do bats sleep", pages...).Markdown(),
		"## Bats\n\n> They sleep by day.\n\nSource: https://example.com/a#bats")
	port := find(t, "What is port?", pages...).Quotes[0]
	testenv.Equal(t, fmt.Sprint(port.Page, port.Headings, port.URL),
		"1 [Settings Network port]https://example.com/b#the%20port")
	testenv.Equal(t, find(t, "What is host?", pages...).Quotes[0].Anchor, "net")
}

func TestAnswersKeepToTheirSize(t *testing.T) {
	ctx := meter.Unlimited(t.Context())
	var pages []passage.Page
	for i := range 20 {
		pages = append(pages, passage.Page{Markdown: fmt.Sprint("Page ", i, strings.Repeat(" has bats.", 30))})
	}
	for options, want := range map[passage.Options]int{{}: 5, {MaxQuotes: 2}: 2, {MaxChars: 1000}: 3, {MaxChars: 1}: 1} {
		answer, err := passage.Find(ctx, pages, "bats", options)
		testenv.OK(t, err)
		testenv.Equal(t, len(answer.Quotes), want)
	}
	testenv.Equal(t, len(find(t, "bats", pages[0], pages[0]).Quotes), 1)
}

func TestWorkIsMetered(t *testing.T) {
	_, err := passage.Find(t.Context(), nil, "bats", passage.Options{})
	testenv.Equal(t, err, meter.ErrMissing)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	pages := []passage.Page{{Markdown: strings.Repeat("# Bats\n\nThey sleep.\n\n", 100_000)}}
	_, err = passage.Find(meter.Unlimited(ctx), pages, "bats", passage.Options{})
	testenv.Equal(t, err, context.Canceled)
}

// Whatever the page, an excerpt keeps to its size, and no text is cut inside a character.
func FuzzFind(f *testing.F) {
	f.Add(longTable(), "what is E7_a.b")
	f.Add(term("a_b", term("`c(d)`", strings.Repeat("é", 5000))), "a_b c( `d` --no-")
	f.Add("x\n- ## y\n- # \n```\n"+strings.Repeat("z\n", 5000), "_ __ what does do")
	f.Fuzz(func(t *testing.T, document, question string) {
		pages := []passage.Page{{Markdown: document}}
		answer := find(t, question, pages...).Markdown()
		excerpt, err := passage.Fit(meter.Unlimited(t.Context()), pages, question, 3000)
		testenv.OK(t, err)
		testenv.Equal(t, len(excerpt) <= 3000, true)
		if utf8.ValidString(document) {
			testenv.Equal(t, utf8.ValidString(answer+excerpt), true)
		}
	})
}
