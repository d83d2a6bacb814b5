package view

import (
	"slices"
	"strings"

	"github.com/grotto-run/grotto/internal/content/markdown"
)

// find returns the blocks of a document that hold a text, each under its headings and terms, and counts them.
// Of a table or a list it takes only the rows or items that do. A heading or a term that holds
// the text comes with the block after it.
func find(document, text string) (found string, matches int) {
	wanted := fold(text)
	holds := func(part string) bool { return strings.Contains(fold(markdown.Text(part)), wanted) }
	var parts []string
	// trail holds the headings and terms above the block, of which the first so many have been written.
	var trail []markdown.Block
	written, isAfterTitle := 0, false
	for block := range markdown.Blocks(document) {
		trail = slices.DeleteFunc(trail, func(above markdown.Block) bool { return !encloses(above, block) })
		written = min(written, len(trail))
		part := document[block.Start:block.End]
		isTitle := block.Level > 0 || block.Term != ""
		count := 0
		switch {
		case isTitle || block.IsCode:
			if holds(part) {
				count = 1
			}
		default:
			var narrowed string
			narrowed, count = narrow(part, holds)
			if count > 0 {
				part = narrowed
			}
		}
		isWanted := count > 0 || isAfterTitle && !isTitle && written > 0
		matches, isAfterTitle = matches+count, isTitle && count > 0
		if isWanted {
			for _, above := range trail[written:] {
				parts = append(parts, document[above.Start:above.End])
			}
			parts = append(parts, part)
		}
		if isTitle {
			trail = append(trail, block)
		}
		if isWanted {
			written = len(trail)
		}
	}
	return strings.Join(parts, "\n\n"), matches
}

// encloses reports whether a block lies under a heading or a term that came before it.
func encloses(above, block markdown.Block) bool {
	if above.Term != "" {
		return block.Depth > above.Depth
	}
	return block.Depth > above.Depth || block.Depth == above.Depth && (block.Level == 0 || block.Level > above.Level)
}

// narrow returns the rows of a table that hold a text, under its head, or such items of a list, or
// any other block whole. It also counts them.
func narrow(block string, holds func(string) bool) (narrowed string, count int) {
	lines := strings.Split(block, "\n")
	var head, pieces []string
	// A block may begin with the last paragraph of one item, and go on with the next items.
	listIndent := -1
	for _, line := range lines {
		if indent := markerIndent(line); indent >= 0 && (listIndent < 0 || indent < listIndent) {
			listIndent = indent
		}
	}
	isItem := func(line string) bool { return markerIndent(line) == listIndent }
	switch {
	case len(lines) > 2 && markdown.IsTableRule(lines[1]):
		if holds(lines[0]) {
			return block, 1
		}
		head, pieces = lines[:2:2], lines[2:]
	case listIndent >= 0 && (isItem(lines[0]) || strings.HasPrefix(lines[0], strings.Repeat(" ", listIndent+1))):
		first := 0
		for i := 1; i <= len(lines); i++ {
			if i == len(lines) || isItem(lines[i]) {
				pieces, first = append(pieces, strings.Join(lines[first:i], "\n")), i
			}
		}
	default:
		pieces = []string{block}
	}
	pieces = slices.DeleteFunc(pieces, func(piece string) bool { return !holds(piece) })
	return strings.Join(append(head, pieces...), "\n"), len(pieces)
}

// markerIndent returns the indent of a line that starts an item of a list, and otherwise -1.
func markerIndent(line string) int {
	text := strings.TrimLeft(line, " ")
	marker, _, _ := strings.Cut(text, " ")
	isNumber := len(marker) > 1 && strings.TrimLeft(marker, "0123456789") == "."
	if isNumber || marker == "-" || marker == "*" || strings.HasPrefix(marker, "[^") && strings.HasSuffix(marker, "]:") {
		return len(line) - len(text)
	}
	return -1
}
