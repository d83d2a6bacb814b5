package rank

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// shortestRootBytes is the least that two words must share to be taken for relatives.
// Outside ASCII a letter takes two bytes or more, and so three letters are enough.
const shortestRootBytes = 5

// mayHaveRelatives reports whether a term is a word, and long enough that one like it is unlikely to be so by chance.
func mayHaveRelatives(term string) bool {
	first, _ := utf8.DecodeRuneInString(term)
	return len(term) >= shortestRootBytes && len(term) <= maxStemBytes && !isUnspaced(first) &&
		!strings.ContainsFunc(term, unicode.IsDigit)
}

// isRelated reports whether two stems seem to be forms of one word: one holds the other, or they start alike.
// This finds what a stemmer leaves, such as compounds, Arabic's prefixes, and "colonial" for "colonist".
func isRelated(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(a) < shortestRootBytes || len(b) > maxStemBytes {
		return false
	}
	shared := sharedPrefix(a, b)
	return shared >= shortestRootBytes && 3*shared >= 2*len(a) || strings.Contains(b, a)
}

// isMisspelling reports whether two words differ by one letter, or by the order of two.
func isMisspelling(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(b)-len(a) > 1 {
		return false
	}
	shared := sharedPrefix(a, b)
	a, b = a[shared:], b[shared:]
	switch {
	case len(a) < len(b):
		return a == b[1:]
	case len(a) >= 2 && a[0] == b[1] && a[1] == b[0]:
		return a[2:] == b[2:]
	}
	return len(a) > 0 && a[1:] == b[1:]
}

func sharedPrefix(a, b string) (size int) {
	for size < len(a) && size < len(b) && a[size] == b[size] {
		size++
	}
	return size
}
