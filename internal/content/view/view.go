// Package view cuts a page down to what a reader asked for: a format, a section and a size.
package view

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/markdown"
)

// Options say which part of a page is wanted. The zero value is all of it, as it is.
type Options struct {
	Format abi.Format
	// Section is a heading, a defined term, part of either, or # and an anchor.
	// SectionIndex picks among several that match, the best first.
	Section      string
	SectionIndex int
	// Anchors are those of the page, if it has any. A heading can also be named by its words, as in #getting-started.
	Anchors []abi.Anchor
	// Find keeps only the blocks of the section that hold a text, under their headings.
	Find string
	// Offset and MaxChars count characters of what those leave, once it is formatted.
	Offset, MaxChars int
}

// A View is part of a page.
type View struct {
	Text string
	// NextOffset is where to read on from, and 0 at the end.
	NextOffset int
	// Missed says that nothing matched the section, so there is no text.
	Missed bool
	// Rivals counts the other sections that match as well as this one, and come after it.
	Rivals int
	// Matches counts the blocks, items and rows that hold the text to find.
	Matches int
	// Outline is set if the view is cut or missed.
	Outline
}

// Check fails for options that make no sense.
func (o Options) Check() error {
	formats := []abi.Format{"", abi.FormatMarkdown, abi.FormatText, abi.FormatTables, abi.FormatHTML}
	switch {
	case !slices.Contains(formats, o.Format):
		return abi.Errorf(abi.CodeInvalidInput, "unknown format %.40q", o.Format).
			WithHint("use markdown, text, tables or html")
	case o.Offset < 0 || o.MaxChars < 0 || o.SectionIndex < 0:
		return abi.Errorf(abi.CodeInvalidInput, "an offset, a size or an index cannot be negative")
	case o.Format == abi.FormatHTML && o.Section != "":
		return abi.Errorf(abi.CodeInvalidInput, "a section cannot be taken from HTML").
			WithHint("use the format markdown or text")
	case o.Format == abi.FormatHTML && o.Find != "":
		return abi.Errorf(abi.CodeInvalidInput, "blocks cannot be found in HTML").
			WithHint("use the format markdown or text")
	case o.Find != "" && strings.TrimSpace(o.Find) == "":
		return abi.Errorf(abi.CodeInvalidInput, "the text to find is blank")
	case len(o.Section) > maxWantedBytes || len(o.Find) > maxWantedBytes:
		return abi.Errorf(abi.CodeInvalidInput, "a section or a text to find may have at most %d bytes", maxWantedBytes)
	}
	return nil
}

// maxWantedBytes bounds the name of a section, and a text to find.
const maxWantedBytes = 4096

// Of returns a view of a document, which is Markdown unless the format is HTML.
func Of(document string, o Options) (View, error) {
	var v View
	part := span{0, len(document)}
	if o.Section != "" {
		var found bool
		part, v.Rivals, found = findSection(document, o)
		if !found {
			return View{Missed: true, Outline: outlineLike(document, o.Section)}, nil
		}
	}
	text := part.of(document)
	if o.Find != "" {
		text, v.Matches = find(text, o.Find)
	}
	chosen := text
	switch o.Format {
	case abi.FormatText:
		text = markdown.Text(text)
	case abi.FormatTables:
		return v.withTables(text, o)
	}
	start, end, next, err := cut(text, o)
	if err != nil {
		return View{}, err
	}
	v.Text = text[start:end]
	if next > 0 {
		v.NextOffset = o.Offset + utf8.RuneCountInString(text[start:next])
		// Plain text is shorter than its Markdown, so the reader's place in that is judged by proportion.
		v.Outline = outlineNear(chosen, int(int64(next)*int64(len(chosen))/int64(len(text))))
		if len(v.Headings) <= 1 && o.Find == "" && o.Section != "" {
			v.Outline = outlineNear(document, part.start)
		}
	}
	return v, nil
}

// cut returns the bytes of text that an offset and a size ask for, and where the rest begins, or 0.
func cut(text string, o Options) (start, end, next int, err error) {
	if o.Offset == 0 && o.MaxChars == 0 {
		return 0, len(text), 0, nil
	}
	start = advance(text, o.Offset)
	if start == len(text) && o.Offset > 0 {
		return 0, 0, 0, abi.Errorf(abi.CodeInvalidInput, "the offset %d is past the end: there are %d characters",
			o.Offset, utf8.RuneCountInString(text))
	}
	limit := start + advance(text[start:], o.MaxChars)
	if o.MaxChars == 0 || strings.TrimSpace(text[limit:]) == "" {
		return start, start + len(strings.TrimRight(text[start:], "\n")), 0, nil
	}
	end = edge(text, start, limit)
	return start, end, len(text) - len(strings.TrimLeft(text[end:], "\r\n")), nil
}

// advance returns the bytes that the first so many characters of text take.
func advance(text string, chars int) int {
	for i := range text {
		chars--
		if chars < 0 {
			return i
		}
	}
	return len(text)
}

// edge returns the last end of a block up to limit that leaves no heading or term
// stranded, or for a block too long to fit, the last end of a line or a word.
func edge(text string, start, limit int) int {
	end := start
	for block := range markdown.Blocks(text) {
		if block.End > limit {
			// Stopping early is no help if the next block could never fit.
			if block.End-block.Start > limit-start && end-start < (limit-start)/2 {
				end = start
			}
			break
		}
		if block.Level == 0 && block.Term == "" {
			end = max(end, block.End)
		}
	}
	if end > start {
		return end
	}
	if i := strings.LastIndex(text[start:limit], "\n"); i > (limit-start)/2 {
		return start + len(strings.TrimRight(text[start:start+i], "\n"))
	} else if i := strings.LastIndex(text[start:limit], " "); i > (limit-start)/2 {
		return start + i + 1
	}
	return limit
}
