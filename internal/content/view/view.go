// Package view cuts a page down to what a reader asked for: a format, a section and a size.
package view

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/markdown"
)

// maxHeadings bounds the outline that comes with a cut page.
const maxHeadings = 100

// Options say which part of a page is wanted. The zero value is all of it, as it is.
type Options struct {
	Format abi.Format
	// Section is a heading, or part of one. SectionIndex picks among several that match.
	Section      string
	SectionIndex int
	// Offset and MaxChars count characters of the formatted section.
	Offset, MaxChars int
}

// A View is part of a page.
type View struct {
	Text string
	// NextOffset is where to read on from, and 0 at the end.
	NextOffset int
	// Missed says that no heading matched the section, so there is no text.
	Missed bool
	// Headings is the page's outline, as Markdown, if the view is cut or missed.
	Headings []string
}

// Check fails for options that make no sense.
func (o Options) Check() error {
	switch {
	case !slices.Contains([]abi.Format{"", abi.FormatMarkdown, abi.FormatText, abi.FormatHTML}, o.Format):
		return abi.Errorf(abi.CodeInvalidInput, "unknown format %.40q", o.Format).WithHint("use markdown, text or html")
	case o.Offset < 0 || o.MaxChars < 0 || o.SectionIndex < 0:
		return abi.Errorf(abi.CodeInvalidInput, "an offset, a size or an index cannot be negative")
	case o.Format == abi.FormatHTML && o.Section != "":
		return abi.Errorf(abi.CodeInvalidInput, "a section cannot be taken from HTML").WithHint("use the format markdown or text")
	}
	return nil
}

// Of returns a view of a document, which is Markdown unless the format is HTML.
func Of(document string, o Options) (View, error) {
	text := document
	if o.Section != "" {
		var found bool
		if text, found = section(document, o.Section, o.SectionIndex); !found {
			return View{Missed: true, Headings: outline(document)}, nil
		}
	}
	if o.Format == abi.FormatText {
		text = markdown.Text(text)
	}
	if o.Offset == 0 && o.MaxChars == 0 {
		return View{Text: text}, nil
	}
	start := advance(text, o.Offset)
	if start == len(text) && o.Offset > 0 {
		return View{}, abi.Errorf(abi.CodeInvalidInput, "the offset %d is past the end: there are %d characters", o.Offset, utf8.RuneCountInString(text))
	}
	limit := start + advance(text[start:], o.MaxChars)
	if o.MaxChars == 0 || strings.TrimSpace(text[limit:]) == "" {
		return View{Text: strings.TrimRight(text[start:], "\n")}, nil
	}
	end := edge(text, start, limit)
	next := len(text) - len(strings.TrimLeft(text[end:], "\r\n"))
	return View{Text: text[start:end], NextOffset: o.Offset + utf8.RuneCountInString(text[start:next]), Headings: outline(document)}, nil
}

// advance returns the bytes that the first so many characters of text take.
func advance(text string, chars int) int {
	for i := range text {
		if chars--; chars < 0 {
			return i
		}
	}
	return len(text)
}

// edge returns the last end of a block up to limit that leaves no heading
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
		if block.Level == 0 {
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

// section returns a heading with all under it. A whole title is preferred to part of one.
func section(document, wanted string, index int) (string, bool) {
	wanted = strings.ToLower(strings.Join(strings.Fields(markdown.Text(wanted)), " "))
	var heading markdown.Block
	for _, whole := range []bool{true, false} {
		for block := range markdown.Blocks(document) {
			if title := strings.ToLower(block.Title); block.Level > 0 && (title == wanted) == whole && strings.Contains(title, wanted) {
				if index--; index == -1 {
					heading = block
				}
			}
		}
	}
	if heading.Level == 0 {
		return "", false
	}
	rest, end := document[heading.End:], 0
	for block := range markdown.Blocks(rest) {
		if block.Level > 0 && block.Level <= heading.Level {
			break
		}
		end = block.End
	}
	return document[heading.Start : heading.End+end], true
}

func outline(document string) []string {
	headings := []string{}
	for block := range markdown.Blocks(document) {
		if block.Level > 0 && len(headings) < maxHeadings {
			headings = append(headings, strings.Repeat("#", block.Level)+" "+block.Title[:advance(block.Title, 200)])
		}
	}
	return headings
}
