package passage

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// maxTitleBytes bounds a heading or a term, where it is repeated for each passage under it.
	maxTitleBytes = 400
	// maxSectionDepth bounds the nesting of terms. Deeper ones are read as plain text.
	maxSectionDepth = 12
)

// A section is what stands under one heading or one defined term, or else a whole page.
type section struct {
	// parent is nil for a page.
	parent *section
	depth  int
	// level is that of a heading, and 0 for a term or a page.
	level int
	// openTerms counts the terms whose definitions hold its text, with its own.
	openTerms int
	// start is the offset of its heading or term in the page's Markdown.
	start int
	// title is plain text, on one line.
	title string
	// termLine is the Markdown of a term.
	termLine string
	names    []name
	// hasLead says that one of its passages has been marked as its lead.
	hasLead bool
}

// isEntry reports whether a section defines one thing, so that its blocks are best read together.
func (s *section) isEntry() bool {
	return s.termLine != "" || s.level > 0 && slices.ContainsFunc(s.names, name.isIdentifier)
}

// context returns the words that all a section's passages are about: its title, and those around it.
func (s *section) context(hasPageTitle bool) string {
	var titles []string
	for ; s != nil; s = s.parent {
		if isPageTitle := s.parent == nil || s.level == 1; hasPageTitle || !isPageTitle {
			titles = append(titles, s.title)
		}
	}
	return strings.Join(titles, "\n")
}

// headingLine returns the nearest heading as Markdown, followed by the terms between it and the section's own.
func (s *section) headingLine() string {
	if s.termLine != "" {
		s = s.parent
	}
	var titles []string
	for ; s.termLine != ""; s = s.parent {
		signature, _, _ := strings.Cut(s.title, "(")
		titles = append(titles, strings.TrimSpace(signature))
	}
	if s.level > 0 {
		titles = append(titles, strings.Repeat("#", s.level)+" "+s.title)
	}
	slices.Reverse(titles)
	return strings.Join(titles, " › ")
}

// shorten cuts text to maxBytes, and marks the cut.
func shorten(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return text[:cutAt(text, maxBytes)] + "…"
}

// cutAt returns where to end text within limit bytes: after a line, a sentence, a word or a character.
func cutAt(text string, limit int) int {
	if len(text) <= limit {
		return len(text)
	}
	for _, end := range []string{"\n", ". ", "。", " "} {
		if i := strings.LastIndex(text[:limit], end); i > limit/2 {
			return i + len(end)
		}
	}
	for back := 0; back < utf8.UTFMax && !utf8.RuneStart(text[limit]); back++ {
		limit--
	}
	return limit
}
