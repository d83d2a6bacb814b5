package rank

import (
	"cmp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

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

// MaxQueryBytes is how much of a query is read.
const MaxQueryBytes = 4096

// maxQueryTerms bounds the work for each document.
const maxQueryTerms = 64

// ligatures replaces the letters that Unicode does not take apart.
var ligatures = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("ß", "ss", "ø", "o", "Ø", "o", "ł", "l", "Ł", "l", "œ", "oe", "Œ", "oe", "æ", "ae", "Æ", "ae")
})

// An analyser turns words into terms, which are their stems.
type analyser struct {
	stem func(*snowballstem.Env) bool
	// plainForms maps the language's irregular forms to their words, and stems holds the stems found so far.
	plainForms, stems map[string]string
}

func newAnalyser(language string) *analyser {
	code, _, _ := strings.Cut(strings.ToLower(language), "-")
	stem := map[string]func(*snowballstem.Env) bool{
		"de": german.Stem, "es": spanish.Stem, "fr": french.Stem,
		"it": italian.Stem, "nl": dutch.Stem, "pt": portuguese.Stem, "sv": swedish.Stem,
	}[code]
	if stem == nil {
		return &analyser{stem: english.Stem, plainForms: plainForms(), stems: map[string]string{}}
	}
	return &analyser{stem: stem, stems: map[string]string{}}
}

func isUnspaced(char rune) bool {
	return char >= 0xe00 &&
		(unicode.In(char, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai) || char == 'ー')
}

// fold drops case, the accents of Latin, Greek and Cyrillic letters, and the vowel marks of Arabic.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(char rune) bool { return char > unicode.MaxASCII }) {
		return strings.ToLower(text)
	}
	return norm.NFC.String(strings.Map(func(char rune) rune {
		if char >= 0x300 && char <= 0x36f || char >= 0x64b && char <= 0x655 {
			return -1
		}
		return unicode.ToLower(char)
	}, norm.NFKD.String(ligatures().Replace(text))))
}

// queryWords returns a query's words in order, one for each stem. Common words count only in a query with no others.
func (a *analyser) queryWords(query string) []string {
	var telling, common []string
	seen := map[string]bool{}
	eachWord(query[:min(len(query), MaxQueryBytes)], func(word string) {
		list := &telling
		if IsCommon(word) {
			list = &common
		}
		if stem := a.stemOf(word); len(*list) < maxQueryTerms && !seen[stem] {
			seen[stem] = true
			*list = append(*list, word)
		}
	})
	if len(telling) == 0 {
		return common
	}
	return telling
}

// eachWord visits each word of text, without case or accents. In a script that
// has no spaces, each character and each pair of characters is a word.
func eachWord(text string, visit func(word string)) {
	text = fold(text) + " "
	// start is where the current word began, and previous is the last character if its script has no spaces.
	start, previous := -1, ""
	for i, char := range text {
		unspaced := isUnspaced(char)
		if !unspaced && (unicode.IsLetter(char) || unicode.IsDigit(char) || unicode.IsMark(char)) {
			if start < 0 {
				start = i
			}
			previous = ""
			continue
		}
		if start >= 0 {
			visit(text[start:i])
			start = -1
		}
		if !unspaced {
			previous = ""
			continue
		}
		visit(string(char))
		if previous != "" {
			visit(previous + string(char))
		}
		previous = string(char)
	}
}

func (a *analyser) stemOf(word string) string {
	first, _ := utf8.DecodeRuneInString(word)
	if len(word) > maxStemBytes || isUnspaced(first) {
		return word
	}
	if stem, isKnown := a.stems[word]; isKnown {
		return stem
	}
	env := snowballstem.NewEnv(cmp.Or(a.plainForms[word], word))
	if unicode.Is(unicode.Cyrillic, first) {
		russian.Stem(env)
	} else {
		a.stem(env)
	}
	a.stems[word] = env.Current()
	return env.Current()
}
