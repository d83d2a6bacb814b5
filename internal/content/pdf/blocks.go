package pdf

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
)

type blockKind int

const (
	paragraphBlock blockKind = iota
	itemBlock
	headingBlock
	codeBlock
	tableBlock
)

// A block is a paragraph, a list's item, a heading, some code or a table.
type block struct {
	kind  blockKind
	lines []*line
	// breaks holds the lines before which the author, and not the margin, ended a line.
	breaks map[*line]bool
	table  *table
	// level is a heading's, from 1. isOutlined is set if the outline gave it.
	level      int
	isOutlined bool
}

func (b *block) last() *line { return b.lines[len(b.lines)-1] }

// blocksOf returns a page's blocks in reading order. Text at other angles than most comes last.
func blocksOf(p *page, bookmarks []bookmark) (blocks []*block) {
	tables, words := takeRuledTables(p.rules, p.wordsAt(p.angle))
	regions := regionsOf(append(phrasesOf(words), tables...), 0)
	markOutlined(slices.Concat(regions...), bookmarks, p.isRightToLeft)
	otherAngles := map[int]bool{}
	for _, w := range p.words {
		otherAngles[w.angle] = true
	}
	delete(otherAngles, p.angle)
	for _, angle := range slices.Sorted(maps.Keys(otherAngles)) {
		regions = append(regions, linesOf(phrasesOf(p.wordsAt(angle))))
	}
	for _, lines := range regions {
		more := regionOf(lines).blocks()
		if len(blocks) > 0 && runsOn(blocks[len(blocks)-1], more[0]) {
			last := blocks[len(blocks)-1]
			last.lines = append(last.lines, more[0].lines...)
			maps.Copy(last.breaks, more[0].breaks)
			more = more[1:]
		}
		blocks = append(blocks, more...)
	}
	return blocks
}

// runsOn reports whether a paragraph at the foot of one column goes on at the head of the next.
func runsOn(last, next *block) bool {
	return last.kind <= itemBlock && next.kind == paragraphBlock && isSameSize(last.last(), next.lines[0]) &&
		!endsSentence(last.last().text()) && unicode.IsLower(firstRune(next.lines[0].text()))
}

func isSameSize(a, b *line) bool { return math.Abs(a.size-b.size) < 0.06*a.size }

func endsSentence(text string) bool {
	return strings.ContainsRune(".!?:。！？", lastRune(strings.TrimRight(text, `"')”’`)))
}

// A region is lines that are read from top to bottom.
type region struct {
	box
	lines []*line
	// leading is the usual distance between the baselines of a paragraph, in ems.
	leading float64
}

func regionOf(lines []*line) region {
	r := region{box: extentOf(lines), lines: lines, leading: 1.3}
	counts := map[float64]int{}
	for i := 1; i < len(lines); i++ {
		above, l := lines[i-1], lines[i]
		if above.table == nil && l.table == nil && isSameSize(above, l) && above.right > r.right-0.15*r.width() &&
			!endsSentence(above.text()) && !hasLeader(above) {
			counts[math.Round(20*(l.baseline-above.baseline)/l.size)/20]++
		}
	}
	if leading := commonest(counts); leading > 1 && leading < 2.6 {
		r.leading = leading
	}
	return r
}

func (r region) blocks() (blocks []*block) {
	open := &block{kind: tableBlock}
	for i := 0; i < len(r.lines); i++ {
		l := r.lines[i]
		t, length := l.table, 1
		if t == nil && (open.kind != codeBlock || !r.continues(open, l)) {
			t, length = tableAt(r.lines[i:])
		}
		switch {
		case t != nil:
			open = &block{kind: tableBlock, table: t}
			blocks = append(blocks, open)
			i += length - 1
		case r.continues(open, l):
			open.breaks[l] = open.kind <= itemBlock && r.endedEarly(open, i)
			open.lines = append(open.lines, l)
		default:
			open = &block{kind: kindOf(l), lines: []*line{l}, breaks: map[*line]bool{}}
			open.level, open.isOutlined = l.heading, l.heading > 0
			blocks = append(blocks, open)
		}
	}
	return blocks
}

func kindOf(l *line) blockKind {
	switch {
	case l.heading > 0:
		return headingBlock
	case l.isCode():
		return codeBlock
	case l.startsItem():
		return itemBlock
	}
	return paragraphBlock
}

// continues reports whether a line belongs to the block above it.
func (r region) continues(b *block, l *line) bool {
	if b.kind == tableBlock || b.kind == headingBlock || l.heading > 0 {
		return l.continuesHeading && b.kind == headingBlock
	}
	above := b.last()
	drop := (l.baseline - above.baseline) / max(l.size, above.size)
	if b.kind == codeBlock {
		// The words that stand for arguments are often in another font.
		isIndented := l.left > r.left+l.size && l.left > b.lines[0].left-l.size && l.words[0].font.isMonospace()
		return l.isCode() && drop < 4 || isIndented && drop < 1.15*r.leading
	}
	if drop > 1.14*r.leading || !isSameSize(above, l) && !l.isCode() {
		return false
	}
	isFull := above.right+l.words[0].width()+l.size > r.right
	indent := (l.left - above.left) / l.size
	switch {
	case l.isCode():
		return isFull && !endsSentence(above.text()) && (indent < 0.5 || b.kind == itemBlock)
	case l.startsItem():
		// A dash or a number may also fall at the start of a line by chance.
		return isFull && b.kind != itemBlock && !endsSentence(above.text()) && !isSureBullet(l.words[0].text)
	case above.isBold() != l.isBold():
		return isFull && !hasLeader(above) && !endsInPageNumber(above)
	case b.kind == itemBlock:
		return l.left > b.lines[0].left+l.size/2 || isFull && !endsSentence(above.text())
	}
	isCentred := math.Abs(l.left+l.right-above.left-above.right) < l.size
	startsIndented := indent > 0.7 && (!isFull || len(b.lines) > 1 && endsSentence(above.text()))
	wasSetRight := indent < -8
	return !startsIndented && !wasSetRight || isCentred && !isFull
}

// endedEarly reports whether the first word of the line at an index would have fitted on the line before it.
func (r region) endedEarly(b *block, index int) bool {
	above, l := b.last(), r.lines[index]
	if hasLeader(above) || endsInPageNumber(above) {
		return true
	}
	// A quotation or an abstract has a margin of its own, which the lines around show.
	margin := max(above.right, l.right, b.lines[max(0, len(b.lines)-2)].right)
	if margin-above.left < 0.6*r.width() || above.left < r.left+l.size/2 {
		margin = r.right
	}
	firstWord := l.words[0].box
	for i := 1; i < len(l.words) && !l.hasSpaceBefore(i); i++ {
		firstWord = firstWord.union(l.words[i].box)
	}
	if isUnspaced(firstRune(l.words[0].text)) {
		firstWord.right = firstWord.left + l.size
	}
	room := margin - above.right - firstWord.width()
	if unicode.IsLower(firstRune(l.text())) && !endsSentence(above.text()) {
		return room > 0.3*r.width()
	}
	// A few short lines, such as an address, are as wide as their longest, which therefore seems full.
	isShortLine := r.width() < 2*minColumnWidth*l.size && len(above.words) < 4 && math.Abs(above.right-l.right) > 1
	return room > 1.5*l.size || isShortLine
}

// isCode reports whether a line is monospaced, up to any comment.
func (l *line) isCode() bool {
	for i, w := range l.words {
		if !w.font.isMonospace() || isUnspaced(firstRune(w.text)) {
			return i > 0 && strings.HasPrefix(w.text, "#")
		}
		if strings.HasPrefix(w.text, "#") && (i > 0 || len(w.text) == 1) || w.text == "//" {
			return true
		}
	}
	return len(l.words) > 0
}

func (l *line) startsItem() bool {
	return len(l.words) > 1 && isMarker(l.words[0].text) && l.hasSpaceBefore(1) && !hasLeader(l)
}

func isMarker(text string) bool { return isBullet(text) || itemNumber(text) > 0 }

func isBullet(text string) bool {
	return isSureBullet(text) || text == "-" || text == "–" || text == "*"
}

// isSureBullet also knows the private characters of the fonts Symbol and Wingdings.
func isSureBullet(text string) bool {
	char := firstRune(text)
	isOneChar := len(text) == len(string(char))
	return isOneChar && (strings.ContainsRune("•◦▪▫■●○‣⁃∙·➢►", char) || unicode.Is(unicode.Co, char))
}

// itemNumber returns the number of a marker such as "3.", or 0. Read from the right, it stands as ".3".
func itemNumber(text string) int {
	digits := strings.Trim(text, ".")
	if len(digits) != len(text)-1 || len(digits) > 3 || hasLetter(digits) || text[0] == '.' && len(digits) > 1 {
		return 0
	}
	return max(0, numeral(digits))
}

// hasLeader reports whether a line has a row of dots, as an entry in a list of contents does.
func hasLeader(l *line) bool {
	dots := 0
	for i, w := range l.words {
		// A long entry leaves room for only a few dots before its page's number.
		if dots >= 5 || strings.Contains(w.text, ".....") || dots >= 2 && i+1 == len(l.words) && numeral(w.text) > 0 {
			return !l.isCode()
		}
		dots++
		if w.text != "." {
			dots = 0
		}
	}
	return false
}

// endsInPageNumber reports whether a line ends in a number that stands apart.
func endsInPageNumber(l *line) bool {
	cells := l.cells()
	return len(cells) > 1 && numeral(cells[len(cells)-1].text()) > 0
}
