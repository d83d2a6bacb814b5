package pdf

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	// marginShare is the part of a page's height, at its top and at its bottom, in which running lines are found.
	marginShare = 0.16
	// maxRunningLines bounds those at each edge.
	maxRunningLines = 3
	// maxFrontMatter is how far a page's printed number may be from its place in the file, unless it stands alone.
	maxFrontMatter = 60
)

// An edgeLine is a line in a margin, and so may be a running header or footer.
type edgeLine struct {
	*line
	text string
	// offsets holds, for each number in it that could be the page's, that number less the page's place in the file.
	offsets []int
}

// removeRunningLines removes each line in a margin that pages nearby have in the same place, either with the same
// text or with the page's number.
func removeRunningLines(pages []*page, bodySize float64) {
	edges := make([][]edgeLine, len(pages))
	for i, p := range pages {
		edges[i] = edgeLines(p, bodySize)
	}
	for i, p := range pages {
		nearby := slices.Concat(edges[max(0, i-contextPages):i], edges[i+1:min(len(edges), i+1+contextPages)])
		running := map[*word]bool{}
		for _, edge := range edges[i] {
			if edge.isRunning(nearby) {
				for _, w := range edge.words {
					running[w] = true
				}
			}
		}
		// A short page that is much like the others keeps its text.
		isNumbered := slices.ContainsFunc(edges[i], func(e edgeLine) bool { return e.offsets != nil })
		if len(running) < len(p.words) || isNumbered {
			p.words = slices.DeleteFunc(p.words, func(w *word) bool { return running[w] })
		}
	}
}

func (e edgeLine) isRunning(nearby [][]edgeLine) bool {
	sameText := 0
	for _, others := range nearby {
		for _, other := range others {
			countsPages := slices.ContainsFunc(e.offsets, func(n int) bool { return slices.Contains(other.offsets, n) })
			isLevel := math.Abs(e.baseline-other.baseline) < e.size/2
			// The first page of a chapter often has its number alone, in another place.
			if countsPages && (isLevel || len(e.words) == 1) {
				return true
			}
			if isLevel && e.text == other.text {
				sameText++
			}
		}
	}
	return sameText > 0 && sameText >= min(2, len(nearby))
}

// edgeLines returns the lines in a page's margins that a gap parts from its body.
func edgeLines(p *page, bodySize float64) (edges []edgeLine) {
	lines := linesOf(phrasesOf(p.wordsAt(p.angle)))
	margin := marginShare * p.bounds.height()
	for range 2 {
		count := 0
		for i, l := range lines[:min(len(lines), maxRunningLines)] {
			if min(l.baseline-p.bounds.top, p.bounds.bottom-l.baseline) > margin || l.size > 1.25*bodySize {
				break
			}
			if i+1 == len(lines) || math.Abs(lines[i+1].baseline-l.baseline) > 1.7*l.size {
				count = i + 1
				// Beyond the first gap, a line that is repeated is more likely a table's header.
				break
			}
		}
		for _, l := range lines[:count] {
			edges = append(edges, edgeLine{l, l.text(), pageOffsets(l, p.number)})
		}
		lines = lines[count:]
		slices.Reverse(lines)
	}
	return edges
}

// pageOffsets finds the numbers that start or end a part of a line, or follow the word "page".
func pageOffsets(l *line, place int) (offsets []int) {
	isSeparator := func(char rune) bool { return strings.ContainsRune(" /-–—|·[]()", char) }
	for _, cell := range l.cells() {
		fields := strings.FieldsFunc(cell.text(), isSeparator)
		for i, field := range fields {
			// A total may follow, as in "3 / 20" or "3 of 20".
			isOfTotal := i+3 >= len(fields) && numeral(fields[len(fields)-1]) > 0
			if i > 0 && i+1 < len(fields) && !isOfTotal && !strings.EqualFold(fields[i-1], "page") {
				continue
			}
			number := numeral(field)
			if number > 0 && (len(fields) == 1 || max(number-place, place-number) <= maxFrontMatter) {
				offsets = append(offsets, number-place)
			}
		}
	}
	return offsets
}

// numeral returns the value of an Arabic numeral or a small Roman one, and 0 for other text.
func numeral(text string) int {
	if number, err := strconv.Atoi(text); err == nil {
		return number
	}
	text = strings.ToLower(text)
	units := strings.TrimLeft(text, "x")
	digit := slices.Index([]string{"", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"}, units)
	if digit < 0 {
		return 0
	}
	return 10*(len(text)-len(units)) + digit
}

func (p *page) wordsAt(angle int) []*word {
	return slices.DeleteFunc(slices.Clone(p.words), func(w *word) bool { return w.angle != angle })
}
