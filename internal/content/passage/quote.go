package passage

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/markdown"
)

const blockBreak = "\n\n"

// An Answer is what some pages have to say to a question.
type Answer struct {
	// Quotes has the best first. It is empty, and not nil, if no passage has a word of the question.
	Quotes []Quote `json:"quotes"`
	// IsWeak says that no passage matches well, so that any quotes are only the nearest.
	IsWeak bool `json:"weak,omitzero"`
	// Missing lists the names in the question, such as max_workers, that no page has.
	Missing []string `json:"missing,omitempty"`
}

// A Quote is one passage of a page.
type Quote struct {
	// Page is the index of its page, among those that were given.
	Page int `json:"-"`
	// URL is its page's, with Anchor as the fragment if there is one. It is empty if the page has no URL.
	URL string `json:"url,omitempty"`
	// Title is its page's.
	Title string `json:"title,omitempty"`
	// Anchor is the id of the nearest term or heading above it that has one.
	Anchor string `json:"anchor,omitempty"`
	// Headings are the titles and terms that it stands under, the outermost first, in plain text.
	Headings []string `json:"headings,omitempty"`
	// Text is Markdown. It starts with its term or its table's header, if it has one.
	Text string `json:"text"`
	// Score can be compared only with those of the same answer.
	Score float64 `json:"score"`

	// heading is the line of Markdown that is printed above it.
	heading string
}

func (x *Index) quote(r ranked) Quote {
	p := x.passages[r.position]
	page := x.pages[p.page]
	q := Quote{Page: p.page, Title: page.Title, Text: p.markdown(), Score: r.score, heading: p.section.headingLine()}
	for s := p.section; s.parent != nil; s = s.parent {
		q.Headings = append(q.Headings, s.title)
		q.Anchor = cmp.Or(q.Anchor, markdown.AnchorAt(page.Anchors, s.start))
	}
	slices.Reverse(q.Headings)
	q.URL = withAnchor(page.URL, q.Anchor)
	return q
}

// withAnchor returns a page's URL with an anchor in place of its fragment. A fragment that is a route is kept.
func withAnchor(address, anchor string) string {
	page, fragment, _ := strings.Cut(address, "#")
	if address == "" || anchor == "" || dom.IsRoute(fragment) {
		return address
	}
	return page + (&url.URL{Fragment: anchor}).String()
}

// Markdown returns the quotes, each under its heading and above its URL. It says first if they match poorly.
func (a Answer) Markdown() string {
	var parts []string
	if caveat := a.caveat(); caveat != "" {
		parts = append(parts, caveat)
	}
	for i, q := range a.Quotes {
		isNewPlace := i == 0 || q.heading != a.Quotes[i-1].heading || q.Page != a.Quotes[i-1].Page
		if isNewPlace && q.heading != "" {
			parts = append(parts, q.heading)
		}
		lines := strings.Split(q.Text, "\n")
		for i, line := range lines {
			lines[i] = strings.TrimRight("> "+line, " ")
		}
		parts = append(parts, strings.Join(lines, "\n"))
		// Quotes in a row from one place share a line for it.
		if q.URL != "" && (i == len(a.Quotes)-1 || a.Quotes[i+1].URL != q.URL) {
			parts = append(parts, "Source: "+q.URL)
		}
	}
	return strings.Join(parts, blockBreak)
}

func (a Answer) caveat() string {
	switch {
	case len(a.Quotes) == 0:
		return "No passage of the page matches the question."
	case len(a.Missing) > 0:
		return "No passage mentions `" + strings.Join(a.Missing, "` or `") + "`. These are only the nearest."
	case a.IsWeak:
		return "No passage matches the question well. These are only the nearest."
	}
	return ""
}

// excerpt writes passages under their headings. Where there are several pages, each is named.
func (x *Index) excerpt(kept []ranked) string {
	var parts []string
	lastPage, lastHeading := -1, ""
	for _, r := range kept {
		p := x.passages[r.position]
		if p.page != lastPage && len(x.pages) > 1 {
			parts = append(parts, "Page: "+x.pages[p.page].URL)
		}
		heading := p.section.headingLine()
		if heading != "" && (heading != lastHeading || p.page != lastPage) {
			parts = append(parts, heading)
		}
		parts = append(parts, p.markdown())
		lastPage, lastHeading = p.page, heading
	}
	return strings.Join(parts, blockBreak)
}
