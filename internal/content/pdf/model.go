package pdf

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// A box is a rectangle in points. x grows in the direction of reading, and y from one line to the next,
// so a page that is turned, or is read from right to left, is laid out like any other.
type box struct{ left, top, right, bottom float64 }

func (b box) width() float64  { return b.right - b.left }
func (b box) height() float64 { return b.bottom - b.top }

func (b box) middle() (x, y float64) { return (b.left + b.right) / 2, (b.top + b.bottom) / 2 }

func (b box) union(other box) box {
	return box{min(b.left, other.left), min(b.top, other.top), max(b.right, other.right), max(b.bottom, other.bottom)}
}

func (b box) holds(x, y float64) bool {
	return b.left <= x && x <= b.right && b.top <= y && y <= b.bottom
}

// gapTo returns the room between two boxes along x, which is negative if they overlap.
func (b box) gapTo(other box) float64 { return max(other.left-b.right, b.left-other.right) }

// boxAround returns the box that has two opposite corners.
func boxAround(x0, y0, x1, y1 float64) box {
	return box{min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)}
}

// turn returns a point as a reader sees it whose lines run at an angle, in degrees anticlockwise.
func turn(x, y float64, angle int) (float64, float64) {
	if angle == 0 {
		return x, y
	}
	sin, cos := math.Sincos(float64(angle) * math.Pi / 180)
	return x*cos - y*sin, x*sin + y*cos
}

func (b box) turned(angle int) box {
	x0, y0 := turn(b.left, b.top, angle)
	x1, y1 := turn(b.right, b.bottom, angle)
	return boxAround(x0, y0, x1, y1)
}

func (b box) mirrored() box { return box{-b.right, b.top, -b.left, b.bottom} }

// A font is what is known of a typeface.
type font struct {
	isBold, isNamedMonospace bool
	// narrow and wide are the widths of a letter such as i and of one such as n, in ems, or 0 until one is seen.
	narrow, wide float64
}

func (f *font) isMonospace() bool {
	if f.narrow > 0 && f.wide > 0 {
		return math.Abs(f.narrow-f.wide) < 0.02
	}
	return f.isNamedMonospace
}

// A style is what the characters of one text object share.
type style struct {
	font *font
	// size is that of an em, in points.
	size  float64
	angle int
}

// A word is a run of characters in one style, with no space in it.
type word struct {
	box
	style
	// text is in the order in which it stands on the page, from left to right.
	text     string
	baseline float64
	link     string
	// order is its place among the page's words in the file.
	order int
	// isSpaced is set if the file has white space just before it.
	isSpaced bool
}

// A line is words that share a baseline, in the order of x. A ruled table takes the place of one line.
type line struct {
	box
	words []*word
	// baseline and size are those of most of its text.
	baseline, size float64
	table          *table
	// heading is its level in the outline, or 0. continuesHeading is set on a heading's later lines.
	heading          int
	continuesHeading bool
}

// A table has the lines of each cell, by row and column. Every row has every column.
type table struct{ rows [][][]*line }

type page struct {
	number int
	bounds box
	words  []*word
	// rules are the straight strokes, as boxes with no width or no height.
	rules []box
	// angle is that of most of the words. bounds and rules are turned by it.
	angle         int
	isRightToLeft bool

	isDamaged, hasImage bool
	unknownChars        int
	blocks              []*block
}

// lineOf returns the line of some words, and sorts them.
func lineOf(words []*word) *line {
	slices.SortStableFunc(words, func(a, b *word) int { return cmp.Compare(a.left, b.left) })
	l := &line{box: words[0].box, words: words}
	textBytes, largest := 0, 0.0
	for _, w := range words {
		l.box = l.union(w.box)
		textBytes += len(w.text)
		largest = max(largest, w.size)
	}
	// Indices may be most of a formula, and a large initial is little of a line.
	main := words[0]
	for _, w := range words {
		if w.size == largest && (main.size < largest || len(w.text) > len(main.text)) {
			main = w
		}
	}
	if len(main.text) == 1 && textBytes > 20 {
		main = slices.MaxFunc(words, func(a, b *word) int { return len(a.text) - len(b.text) })
	}
	l.baseline, l.size = main.baseline, main.size
	return l
}

// phrasesOf joins the words that follow each other both in the file and on the page, so that each index stays with
// its base. No phrase crosses from one column to the next.
func phrasesOf(words []*word) (phrases []*line) {
	for start := 0; start < len(words); {
		main, extent := words[start], words[start].box
		end := start + 1
		for ; end < len(words); end++ {
			next := words[end]
			em := max(main.size, next.size)
			gap := extent.gapTo(next.box)
			if math.Abs(next.baseline-main.baseline) > 0.55*em || gap > cellGap*min(main.size, next.size) {
				break
			}
			extent = extent.union(next.box)
			if next.size > main.size {
				main = next
			}
		}
		phrases = append(phrases, lineOf(slices.Clone(words[start:end])))
		start = end
	}
	return phrases
}

// linesOf joins the phrases that share a baseline, and returns the lines from top to bottom.
func linesOf(phrases []*line) (lines []*line) {
	phrases = slices.Clone(phrases)
	slices.SortStableFunc(phrases, func(a, b *line) int { return cmp.Compare(a.baseline, b.baseline) })
	for start := 0; start < len(phrases); {
		first := phrases[start]
		end := start + 1
		for ; end < len(phrases) && first.table == nil && phrases[end].table == nil; end++ {
			next := phrases[end]
			if next.baseline-first.baseline > min(0.48*max(first.size, next.size), 0.7*min(first.size, next.size)) {
				break
			}
		}
		if end > start+1 {
			var words []*word
			for _, phrase := range phrases[start:end] {
				words = append(words, phrase.words...)
			}
			first = lineOf(words)
		}
		lines = append(lines, first)
		start = end
	}
	return lines
}

// cellGap is the least room between two columns, in ems.
const cellGap = 0.85

// cells splits a line at its wide gaps. A list's marker stays with its item.
func (l *line) cells() (cells []*line) {
	start := 0
	for i := 1; i <= len(l.words); i++ {
		if i < len(l.words) {
			gap := l.words[i].left - l.words[i-1].right
			if gap <= cellGap*l.size || i == 1 && isMarker(l.words[0].text) && gap < 3*l.size {
				continue
			}
		}
		cells = append(cells, lineOf(l.words[start:i:i]))
		start = i
	}
	return cells
}

// hasSpaceBefore reports whether a space parts a word from the one before it in the line.
func (l *line) hasSpaceBefore(index int) bool {
	if index == 0 {
		return false
	}
	before, w := l.words[index-1], l.words[index]
	later := w
	if before.order > w.order {
		later = before
	}
	gap := (w.left - before.right) / max(w.size, before.size)
	return gap > 0.2 || later.isSpaced && gap > 0.09 || gap < -1
}

// text returns the words of a line in the order of x.
func (l *line) text() string {
	var text strings.Builder
	for i, w := range l.words {
		if l.hasSpaceBefore(i) {
			text.WriteByte(' ')
		}
		text.WriteString(w.text)
	}
	return text.String()
}

func (l *line) all(is func(*word) bool) bool {
	return len(l.words) > 0 && !slices.ContainsFunc(l.words, func(w *word) bool { return !is(w) })
}

func (l *line) isBold() bool {
	return l.all(func(w *word) bool { return w.font.isBold || !hasLetter(w.text) }) && hasLetter(l.text())
}

// commonest returns the key with the greatest count, and of several the least.
func commonest[K cmp.Ordered](counts map[K]int) (best K) {
	most := 0
	for key, count := range counts {
		if count > most || count == most && key < best {
			best, most = key, count
		}
	}
	return best
}

func roundSize(size float64) float64 { return math.Round(size*2) / 2 }

// commonSize returns the size of the body text. Code does not count, unless there is little else.
func commonSize(pages []*page) float64 {
	counts := map[float64]int{}
	for _, p := range pages {
		for _, w := range p.words {
			weight := 10
			if w.font.isMonospace() {
				weight = 1
			}
			counts[roundSize(w.size)] += weight * len(w.text)
		}
	}
	return commonest(counts)
}
