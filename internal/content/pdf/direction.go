package pdf

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/bidi"
	"golang.org/x/text/unicode/norm"
)

func firstRune(text string) rune {
	char, _ := utf8.DecodeRuneInString(text)
	return char
}

func lastRune(text string) rune {
	char, _ := utf8.DecodeLastRuneInString(text)
	return char
}

func hasLetter(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }

// isUnspaced knows the scripts that put no space between words, and their punctuation.
func isUnspaced(char rune) bool {
	return char >= 0xe00 && (unicode.In(char, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) ||
		0x3000 <= char && char <= 0x30ff || 0xff00 <= char && char <= 0xff60)
}

func isRightToLeft(char rune) bool {
	if char < 0x590 {
		return false
	}
	properties, _ := bidi.LookupRune(char)
	return properties.Class() == bidi.R || properties.Class() == bidi.AL
}

// rightToLeftLead returns how many more of some words are read from the right than from the left.
func rightToLeftLead(words []*word) (lead int) {
	for _, w := range words {
		if strings.ContainsFunc(w.text, isRightToLeft) {
			lead++
		} else if hasLetter(w.text) {
			lead--
		}
	}
	return lead
}

// mirrorIfRightToLeft flips a page that is mostly read from the right, so that its first column is the leftmost.
func mirrorIfRightToLeft(p *page) {
	p.isRightToLeft = rightToLeftLead(p.words) > 0
	if !p.isRightToLeft {
		return
	}
	p.bounds = p.bounds.mirrored()
	for _, w := range p.words {
		w.box = w.mirrored()
	}
	for i, rule := range p.rules {
		p.rules[i] = rule.mirrored()
	}
}

// spellFromLeft returns a word's characters as they stand on the page, with each mark after the letter that bears it.
func spellFromLeft(glyphs []glyph) string {
	var letters, marks []glyph
	for _, g := range glyphs {
		switch last := len(letters) - 1; {
		case unicode.Is(unicode.Mn, firstRune(g.text)):
			marks = append(marks, g)
		case last >= 0 && letters[last].left == g.left:
			// These are the letters of one ligature, which PDFium has reversed with the rest of the word.
			letters[last].text += g.text
		default:
			letters = append(letters, g)
		}
	}
	slices.SortStableFunc(letters, func(a, b glyph) int { return cmp.Compare(a.left, b.left) })
	for _, mark := range marks {
		if len(letters) == 0 {
			letters = append(letters, mark)
			continue
		}
		middle := (mark.left + mark.right) / 2
		bearer, _ := slices.BinarySearchFunc(letters, middle, func(g glyph, x float64) int {
			return int(math.Copysign(1, g.left-x))
		})
		letters[max(0, bearer-1)].text += mark.text
	}
	var text strings.Builder
	for _, letter := range letters {
		text.WriteString(letter.text)
	}
	return text.String()
}

// readingText returns a line's text in the order in which it is read.
func (l *line) readingText(isMirrored bool) string {
	if !isMirrored && !l.hasRightToLeft() {
		return l.text()
	}
	var parts []string
	for i, w := range l.words {
		if l.hasSpaceBefore(i) {
			parts = append(parts, " ")
		}
		parts = append(parts, w.text)
	}
	if isMirrored {
		slices.Reverse(parts)
	}
	text := strings.Join(parts, "")
	if !l.hasRightToLeft() && hasLetter(text) {
		return text
	}
	// A line is read as its page is, unless both its first word and most of its words say otherwise.
	fromRight, first, lead := isMirrored, rightToLeftLead(l.words[:1]), rightToLeftLead(l.words)
	if isMirrored && first <= 0 && lead < 0 || !isMirrored && first >= 0 && lead > 0 {
		fromRight = !isMirrored
	}
	// Normalizing replaces the shaped forms of Arabic letters by the letters.
	return norm.NFKC.String(faceBrackets(reorder(text, fromRight)))
}

func (l *line) hasRightToLeft() bool {
	return slices.ContainsFunc(l.words, func(w *word) bool { return strings.ContainsFunc(w.text, isRightToLeft) })
}

// reorder turns text that is in the page's order into reading order, or back. It reverses what is read from the
// right, and keeps the order of the numbers and the Latin phrases in that.
func reorder(text string, fromRight bool) string {
	var letters []string
	for _, char := range text {
		if unicode.Is(unicode.Mn, char) && len(letters) > 0 {
			letters[len(letters)-1] += string(char)
		} else {
			letters = append(letters, string(char))
		}
	}
	isLatin := func(char rune) bool { return unicode.IsLetter(char) && !isRightToLeft(char) }
	if fromRight {
		reverseFromRight(letters, isLatin)
		return strings.Join(letters, "")
	}
	for _, run := range runsOf(letters, isRightToLeft, isRightToLeft, isLatin) {
		reverseFromRight(run, isLatin)
	}
	return strings.Join(letters, "")
}

func reverseFromRight(letters []string, isLatin func(rune) bool) {
	endsLatin := func(char rune) bool { return isLatin(char) || unicode.IsDigit(char) }
	endsNumber := func(char rune) bool { return unicode.IsDigit(char) || char == '%' }
	leavesNumber := func(char rune) bool { return !endsNumber(char) && !strings.ContainsRune(".,:/-", char) }
	// What keeps its order is reversed twice. A number in a Latin phrase moves with that phrase.
	phrases := runsOf(letters, isLatin, endsLatin, isRightToLeft)
	inPhrase := map[*string]bool{}
	for _, phrase := range phrases {
		slices.Reverse(phrase)
		for i := range phrase {
			inPhrase[&phrase[i]] = true
		}
	}
	for _, number := range runsOf(letters, unicode.IsDigit, endsNumber, leavesNumber) {
		if !inPhrase[&number[0]] {
			slices.Reverse(number)
		}
	}
	slices.Reverse(letters)
}

// runsOf returns the longest parts of letters that start and end as they may, and hold no letter that breaks them.
func runsOf(letters []string, starts, ends, breaks func(rune) bool) (runs [][]string) {
	for i := 0; i < len(letters); i++ {
		if !starts(firstRune(letters[i])) {
			continue
		}
		first, last := i, i
		for ; i+1 < len(letters) && !breaks(firstRune(letters[i+1])); i++ {
			if ends(firstRune(letters[i+1])) {
				last = i + 1
			}
		}
		runs = append(runs, letters[first:last+1])
	}
	return runs
}

// faceBrackets makes the first bracket of a pair the opening one. Files differ in whether a mirrored bracket is
// recorded by its shape or by its meaning.
func faceBrackets(text string) string {
	for _, pair := range []string{"()", "[]"} {
		first := strings.IndexAny(text, pair)
		if first < 0 || strings.Count(text, pair[:1])+strings.Count(text, pair[1:]) < 2 {
			continue
		}
		faced := []byte(text)
		for i, char := range faced {
			if char != pair[0] && char != pair[1] {
				continue
			}
			spaceBefore := i == 0 || text[i-1] == ' '
			spaceAfter := i+1 == len(text) || strings.IndexByte(" .,:;", text[i+1]) >= 0
			if spaceBefore && !spaceAfter {
				faced[i] = pair[0]
			} else if spaceAfter && !spaceBefore {
				faced[i] = pair[1]
			}
		}
		text = string(faced)
	}
	return text
}
