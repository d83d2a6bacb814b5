package rank

import (
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"golang.org/x/text/unicode/norm"
)

// maxStemBytes is longer than any word that has a stem.
const maxStemBytes = 48

const stopWords = " a an and are as at be by can did do does for from how i in is it its me of on or that the this to was were what when where which who why will with you "

// ligatures are the letters that Unicode does not take apart.
var ligatures = strings.NewReplacer("ß", "ss", "ø", "o", "Ø", "o", "ł", "l", "Ł", "l", "œ", "oe", "Œ", "oe", "æ", "ae", "Æ", "ae")

// An analyser turns text into terms: stems without case or accents, and for
// scripts that have no spaces, each character and each pair.
type analyser struct {
	stem  func(*snowballstem.Env) bool
	stems map[string]string
}

func newAnalyser(language string) *analyser {
	code, _, _ := strings.Cut(strings.ToLower(language), "-")
	stem := map[string]func(*snowballstem.Env) bool{
		"de": german.Stem, "es": spanish.Stem, "fr": french.Stem, "it": italian.Stem, "nl": dutch.Stem, "pt": portuguese.Stem, "sv": swedish.Stem,
	}[code]
	if stem == nil {
		stem = english.Stem
	}
	return &analyser{stem, map[string]string{}}
}

func isUnspaced(char rune) bool {
	return char >= 0xe00 && (unicode.In(char, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai) || char == 'ー')
}

// fold drops case and the accents of Latin, Greek and Cyrillic letters.
func fold(text string) string {
	return norm.NFC.String(strings.Map(func(char rune) rune {
		if char >= 0x300 && char <= 0x36f {
			return -1
		}
		return unicode.ToLower(char)
	}, norm.NFKD.String(ligatures.Replace(text))))
}

// terms visits each term of text, and says whether it is a word too common to matter.
func (a *analyser) terms(text string, visit func(term string, isCommon bool)) {
	text = fold(text) + " "
	start, previous := -1, ""
	for i, char := range text {
		unspaced := isUnspaced(char)
		if !unspaced && (unicode.IsLetter(char) || unicode.IsDigit(char) || unicode.IsMark(char)) {
			if previous = ""; start < 0 {
				start = i
			}
			continue
		}
		if start >= 0 {
			word := text[start:i]
			visit(a.stemOf(word), len(word) < 6 && strings.Contains(stopWords, " "+word+" "))
			start = -1
		}
		if !unspaced {
			previous = ""
			continue
		}
		if visit(string(char), false); previous != "" {
			visit(previous+string(char), false)
		}
		previous = string(char)
	}
}

func (a *analyser) stemOf(word string) string {
	if stem, known := a.stems[word]; known {
		return stem
	} else if len(word) > maxStemBytes {
		return word
	}
	env := snowballstem.NewEnv(word)
	if unicode.Is(unicode.Cyrillic, []rune(word)[0]) {
		russian.Stem(env)
	} else {
		a.stem(env)
	}
	a.stems[word] = env.Current()
	return env.Current()
}
