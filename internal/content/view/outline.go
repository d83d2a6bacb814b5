package view

import (
	"strings"

	"github.com/grotto-run/grotto/internal/content/markdown"
)

const (
	// maxHeadings bounds an outline, and maxTitleChars each line of it.
	maxHeadings   = 100
	maxTitleChars = 200
	// headingsBehind is how many of those before the reader's place are shown, where not all fit.
	headingsBehind = 20
)

// An Outline is a run of a page's headings, as Markdown.
type Outline struct {
	Headings []string
	// Before and After count the headings that did not fit.
	Before, After int
}

// outlineNear returns the headings around an offset of a document.
func outlineNear(document string, place int) Outline {
	passed, total := 0, 0
	for block := range markdown.Blocks(document) {
		if block.Level > 0 {
			total++
			if block.Start < place {
				passed++
			}
		}
	}
	outline := Outline{Headings: []string{}, Before: max(0, min(passed-headingsBehind, total-maxHeadings))}
	outline.After = max(0, total-outline.Before-maxHeadings)
	index := 0
	for block := range markdown.Blocks(document) {
		if block.Level == 0 {
			continue
		}
		if index >= outline.Before && len(outline.Headings) < maxHeadings {
			title := block.Title[:advance(block.Title, maxTitleChars)]
			outline.Headings = append(outline.Headings, strings.Repeat("#", block.Level)+" "+title)
		}
		index++
	}
	return outline
}

// outlineLike returns the headings around the one that has the longest start of a section that was not found.
func outlineLike(document, section string) Outline {
	wanted := fold(section)
	place, matched := 0, min(len(wanted), 2)
	for block := range markdown.Blocks(document) {
		title := fold(block.Title)
		for matched < len(wanted) && strings.Contains(title, wanted[:matched+1]) {
			place, matched = block.Start, matched+1
		}
	}
	return outlineNear(document, place)
}
