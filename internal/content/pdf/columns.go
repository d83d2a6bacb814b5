package pdf

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
)

const (
	// maxGutters bounds the places at which a region is tried for a gutter, and maxColumnDepth how often it is divided.
	maxGutters     = 12
	maxColumnDepth = 6
	// minColumnWidth is in ems.
	minColumnWidth = 9
)

// regionsOf divides phrases into regions that are each read from top to bottom, and returns those in reading order.
func regionsOf(phrases []*line, depth int) (regions [][]*line) {
	if len(phrases) == 0 {
		return nil
	}
	slices.SortStableFunc(phrases, func(a, b *line) int { return cmp.Compare(a.baseline, b.baseline) })
	var best []columnPair
	mostPhrases := 0
	for _, x := range commonLeftEdges(phrases) {
		pairs := columnPairsAt(phrases, x)
		count := 0
		for _, pair := range pairs {
			count += pair.end - pair.start
		}
		if count > mostPhrases {
			best, mostPhrases = pairs, count
		}
	}
	if best == nil || depth == maxColumnDepth {
		return [][]*line{linesOf(phrases)}
	}
	done := 0
	for _, pair := range best {
		for _, part := range [][]*line{phrases[done:pair.start], pair.left, pair.right} {
			regions = append(regions, regionsOf(part, depth+1)...)
		}
		done = pair.end
	}
	return append(regions, regionsOf(phrases[done:], depth+1)...)
}

// commonLeftEdges returns the values of x at which most phrases start, from left to right.
func commonLeftEdges(phrases []*line) []float64 {
	counts := map[float64]int{}
	for _, phrase := range phrases {
		counts[math.Floor(phrase.left/2)*2]++
	}
	maps.DeleteFunc(counts, func(_ float64, count int) bool { return count < 2 })
	edges := slices.SortedFunc(maps.Keys(counts), func(a, b float64) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	})
	return slices.Sorted(slices.Values(edges[:min(len(edges), maxGutters)]))
}

// A columnPair is the phrases from start to end, which stand on the two sides of a gutter.
type columnPair struct {
	start, end  int
	left, right []*line
}

// columnPairsAt finds the stretches in which a gutter just before x parts columns of text.
func columnPairsAt(phrases []*line, x float64) (pairs []columnPair) {
	gutter := x - 1
	crosses := func(l *line) bool { return l.left < gutter && l.right > gutter }
	isLevel := func(i, j int) bool { return math.Abs(phrases[i].baseline-phrases[j].baseline) < phrases[i].size/2 }
	for next := 0; next < len(phrases); next++ {
		start := next
		for next < len(phrases) && !crosses(phrases[next]) {
			next++
		}
		// What shares a line with a phrase that crosses the gutter is in no column.
		pair := columnPair{start: start, end: next}
		for start > 0 && pair.start < pair.end && isLevel(pair.start, start-1) {
			pair.start++
		}
		for next < len(phrases) && pair.start < pair.end && isLevel(pair.end-1, next) {
			pair.end--
		}
		for _, phrase := range phrases[pair.start:pair.end] {
			if phrase.left < gutter {
				pair.left = append(pair.left, phrase)
			} else {
				pair.right = append(pair.right, phrase)
			}
		}
		if len(pair.left) >= 2 && len(pair.right) >= 2 && pair.isText() {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// isText tells columns of text from those of a table. Either the file has one after the other, whereas it has a
// table row by row, or both read as prose.
func (c columnPair) isText() bool {
	left, right := linesOf(c.left), linesOf(c.right)
	leftBox, rightBox := extentOf(left), extentOf(right)
	em := left[0].size
	if min(leftBox.bottom, rightBox.bottom) < max(leftBox.top, rightBox.top) || rightBox.left-leftBox.right < em/2 {
		return false
	}
	if min(leftBox.width(), rightBox.width()) < minColumnWidth*em {
		return false
	}
	return c.isInSequence() && max(len(left), len(right)) >= 4 || isProse(left, -1) && isProse(right, 0)
}

// isInSequence reports whether the file has one side mostly before the other, where the two stand side by side.
func (c columnPair) isInSequence() bool {
	type placed struct {
		order  int
		isLeft bool
	}
	var all []placed
	for i, phrase := range slices.Concat(c.left, c.right) {
		if phrase.table == nil {
			all = append(all, placed{phrase.words[0].order, i < len(c.left)})
		}
	}
	slices.SortFunc(all, func(a, b placed) int { return a.order - b.order })
	changes := len(slices.CompactFunc(all, func(a, b placed) bool { return a.isLeft == b.isLeft })) - 1
	return changes <= 1+min(len(c.left), len(c.right))/12
}

// isProse reports whether the first cells of some lines (which is 0), or their last (-1), are running text:
// they are long, about as long as each other, and often start in the middle of a sentence.
func isProse(lines []*line, which int) bool {
	var cells []*line
	widest := 0.0
	for _, l := range lines {
		if all := l.cells(); len(all) > 0 {
			cell := all[(len(all)+which)%len(all)]
			cells, widest = append(cells, cell), max(widest, cell.width())
		}
	}
	full, midSentence := 0, 0
	for _, cell := range cells {
		text := cell.text()
		isWordy := strings.Count(text, " ") >= 2 || isUnspaced(firstRune(text))
		if isWordy && cell.width() > max(0.7*widest, minColumnWidth*cell.size) && !cell.words[0].font.isMonospace() {
			full++
		}
		if first := firstRune(text); unicode.IsLetter(first) && !unicode.IsUpper(first) {
			midSentence++
		}
	}
	return full >= 2 && 2*full > len(cells) && 4*midSentence >= len(cells)
}

func extentOf(lines []*line) box {
	extent := lines[0].box
	for _, l := range lines {
		extent = extent.union(l.box)
	}
	return extent
}
