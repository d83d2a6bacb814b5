package pdf

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	maxHeadingLines = 3
	maxHeadingBytes = 200
	// maxLabelBytes bounds what a page may have before a bookmark's title, such as "Appendix A".
	maxLabelBytes = 12
	// minHeadingScale is the least size of a heading that is not bold, as a multiple of the body's.
	minHeadingScale = 1.14
	// maxPageBookmarks bounds those that are looked for on one page.
	maxPageBookmarks = 200
)

// lettersOf returns what a title has in common with its heading, however each is spaced and punctuated.
func lettersOf(text string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsLetter(char) || unicode.IsDigit(char) {
			return unicode.ToLower(char)
		}
		return -1
	}, norm.NFKD.String(text))
}

// markOutlined finds the lines that each bookmark of a page names, and gives them its level.
func markOutlined(lines []*line, bookmarks []bookmark, isMirrored bool) {
	if len(bookmarks) == 0 {
		return
	}
	letters := make([]string, len(lines))
	for i, l := range lines {
		letters[i] = lettersOf(l.readingText(isMirrored))
	}
	for _, mark := range bookmarks[:min(len(bookmarks), maxPageBookmarks)] {
		title := lettersOf(mark.title)
		var best []*line
		bestScore := math.Inf(-1)
		for i, l := range lines {
			length := titleLength(title, lines[i:], letters[i:])
			if length == 0 {
				continue
			}
			// Of several, it is the one in the largest type, or else the nearest to where the bookmark leads.
			score := 100*l.size - math.Abs(l.top-max(mark.y, lines[0].top))
			if l.isBold() {
				score += 100
			}
			if score > bestScore {
				best, bestScore = lines[i:i+length], score
			}
		}
		for i, l := range best {
			l.heading, l.continuesHeading = mark.level, i > 0
		}
	}
}

// titleLength returns how many lines from the first make up a title, or 0.
func titleLength(title string, lines []*line, letters []string) int {
	joined := ""
	for i, l := range lines[:min(len(lines), maxHeadingLines)] {
		if title == "" || letters[i] == "" || l.heading > 0 || hasLeader(l) {
			return 0
		}
		joined += letters[i]
		if joined == title {
			return i + 1
		}
		// Either may have a number that the other lacks.
		label, pageHasMore := strings.CutSuffix(joined, title)
		if pageHasMore && len(label) <= maxLabelBytes && startsWithLabel(lines[0]) {
			if i > 0 && len(label) >= len(letters[0]) && len(lines[0].words) > 2 {
				return 0
			}
			return i + 1
		}
		label, titleHasMore := strings.CutSuffix(title, joined)
		if titleHasMore && len(label) <= 4 && len(joined) > len(label) && l.isBold() {
			return i + 1
		}
	}
	// A reference manual names an entry, and describes it on the same line.
	if cells := lines[0].cells(); len(cells) == 2 && lettersOf(cells[0].text()) == title && !lines[0].isCode() {
		return 1
	}
	return 0
}

// startsWithLabel reports whether the first or second word of a line numbers it, as in "2.1" or "Appendix B".
func startsWithLabel(l *line) bool {
	return slices.ContainsFunc(l.words[:min(2, len(l.words))], isNumbering)
}

func isNumbering(w *word) bool {
	text := strings.Trim(w.text, ".:")
	isCapital := len(text) == 1 && unicode.IsUpper(rune(text[0]))
	return isCapital || numeral(text) > 0 || strings.ContainsFunc(text, unicode.IsDigit)
}

// markHeadingsBySize makes a heading of each short paragraph in large or bold type. Its level is the one that the
// outline gives such type, or else the rank of its size.
func markHeadingsBySize(pages []*page, bodySize float64) {
	outlined := map[float64]map[int]int{}
	sizes := map[float64]bool{}
	var headings []*block
	for _, p := range pages {
		for i, b := range p.blocks {
			if b.isOutlined {
				size := roundSize(b.last().size)
				if outlined[size] == nil {
					outlined[size] = map[int]int{}
				}
				outlined[size][b.level]++
			} else if looksLikeHeading(b, p.blocks[i+1:], bodySize) {
				sizes[roundSize(b.last().size)] = true
			} else {
				continue
			}
			headings = append(headings, b)
		}
	}
	ranked := slices.Sorted(maps.Keys(sizes))
	slices.Reverse(ranked)
	var section *block
	for _, b := range headings {
		size := roundSize(b.last().size)
		switch {
		case b.isOutlined:
			section = b
		case section != nil && (size < roundSize(section.last().size) || size < minHeadingScale*bodySize):
			b.level = section.level + 1
		case outlined[size] != nil:
			b.level = commonest(outlined[size])
		case section != nil:
			b.level = section.level
		default:
			b.level = slices.Index(ranked, size) + 1
		}
		b.kind, b.level = headingBlock, min(b.level, 6)
	}
	for _, p := range pages {
		p.blocks = joinLabels(p.blocks)
	}
}

// joinLabels makes one heading of a label such as "Chapter 3" and the title, in type no smaller, that is under it.
func joinLabels(blocks []*block) (joined []*block) {
	for i, b := range blocks {
		isLabel := b.kind == headingBlock && !b.isOutlined && len(b.lines) == 1 && len(b.last().words) == 2 &&
			isNumbering(b.last().words[1])
		hasTitle := i+1 < len(blocks) && blocks[i+1].kind == headingBlock
		if isLabel && hasTitle && blocks[i+1].last().size >= b.last().size {
			blocks[i+1].lines = slices.Concat(b.lines, blocks[i+1].lines)
			continue
		}
		joined = append(joined, b)
	}
	return joined
}

func looksLikeHeading(b *block, later []*block, bodySize float64) bool {
	if b.kind > itemBlock || len(b.lines) > maxHeadingLines || isBullet(b.lines[0].words[0].text) {
		return false
	}
	text, isBold := "", true
	for _, l := range b.lines {
		if hasLeader(l) || endsInPageNumber(l) || len(l.cells()) > 2 {
			return false
		}
		text += l.text()
		isBold = isBold && l.isBold()
	}
	if !hasLetter(text) || len(text) > maxHeadingBytes || strings.ContainsRune(",;", lastRune(text)) {
		return false
	}
	if b.last().size >= minHeadingScale*bodySize {
		return len(b.lines) == 1 || lastRune(text) != '.'
	}
	return isBold && len(b.lines) == 1 && b.last().size > 0.97*bodySize && !endsSentence(text) && len(later) > 0
}

func firstHeading(p *page) string {
	for _, b := range p.blocks {
		if b.kind == headingBlock {
			var parts []string
			for _, l := range b.lines {
				parts = append(parts, l.readingText(p.isRightToLeft))
			}
			return strings.Join(parts, " ")
		}
	}
	return ""
}
