package rank

import (
	"regexp"
	"strings"
	"sync"
)

// What is known of English. Text in other languages is ranked without it.

const stopWords = " a an and are as at be been by can did do does for from had has have how i in is it its many me " +
	"much of on or s that the there this to was were what when where which who whom whose why will with would you "

// IsCommon reports whether a word, in lower case, is too common in English to say what a text is about.
func IsCommon(word string) bool { return len(word) < 6 && strings.Contains(stopWords, " "+word+" ") }

// vagueWords are those that questions use and their answers need not, as in "What kind of… is called…?".
const vagueWords = " about according after also another before besides call called consider considered describe " +
	"described during example examples happen happened he her his into kind known long name named not often one other " +
	"refer referred she some sort term than their them they type types use used word year years "

// irregularForms lists, after each word, the forms of it that a stemmer does not know.
const irregularForms = `bear born birth, begin began begun, become became, break broke broken, bring brought,
	build built, buy bought, catch caught, child children, choose chose chosen, come came, die death dead,
	draw drew drawn, fall fell fallen, feel felt, fight fought, find found, flee fled, get got, give gave given,
	go went gone, grow grew grown growth, hold held, keep kept, know knew known, lead led, leave left, live life,
	lose lost loss, make made, man men, marry marriage, meet met, pay paid, rise rose risen, run ran, say said,
	see saw seen, seek sought, sell sold sale, send sent, speak spoke spoken, spend spent, take took taken,
	teach taught, tell told, think thought, throw threw thrown, win won, woman women, write wrote written,
	1 one, 2 two, 3 three, 4 four, 5 five, 6 six, 7 seven, 8 eight, 9 nine, 10 ten, 1st first, 2nd second, 3rd third`

// plainForms maps each irregular form to its word.
var plainForms = sync.OnceValue(func() map[string]string {
	words := map[string]string{}
	for group := range strings.SplitSeq(irregularForms, ",") {
		forms := strings.Fields(group)
		for _, form := range forms[1:] {
			words[form] = forms[0]
		}
	}
	return words
})

// An answerKind is a kind of word that some questions ask for.
type answerKind uint8

const (
	anyAnswer answerKind = iota
	dateAnswer
	amountAnswer
)

var (
	asksForDate = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(when (did|was|were)|(what|which) (year|date|day|month|decade|century))\b`)
	})
	asksForAmount = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(how (many|much|long|old|far|large|big|high)|what percent(age)?)\b`)
	})
)

// kindAskedFor returns the kind of answer that a question wants.
func kindAskedFor(question string) answerKind {
	switch {
	case asksForDate().MatchString(question):
		return dateAnswer
	case asksForAmount().MatchString(question):
		return amountAnswer
	}
	return anyAnswer
}

// kindOf returns the kind of answer that a word, in lower case, can be part of.
func kindOf(word string) answerKind {
	const (
		dateWords   = " january february march april june july august september october november december century "
		amountWords = " one two three four five six seven eight nine ten eleven twelve twenty thirty half dozen " +
			"hundred thousand million billion "
	)
	year := strings.TrimSuffix(word, "s")
	switch {
	case len(year) == 4 && year >= "1000" && year < "2100" && strings.Trim(year, "0123456789") == "":
		return dateAnswer
	case word[0] >= '0' && word[0] <= '9', strings.Contains(amountWords, " "+word+" "):
		return amountAnswer
	case strings.Contains(dateWords, " "+word+" "):
		return dateAnswer
	}
	return anyAnswer
}
