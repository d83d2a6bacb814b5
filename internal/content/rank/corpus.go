package rank

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/grotto-run/grotto/internal/meter"
)

// What a corpus holds, in bytes: for a passage, for each word in it, and for each different word.
const (
	passageBytes    = 128
	wordBytes       = 8
	vocabularyBytes = 300
)

// A Corpus holds passages, ready to be matched with questions. It is not safe for concurrent use.
type Corpus struct {
	analyser *analyser
	// ids numbers the different words, from 1 on, and vocabulary lists them by number.
	ids        map[string]wordID
	vocabulary []entry
	passages   []indexed
	totalWords int
}

type wordID int32

// sentenceEnd stands in a passage's words after each sentence.
const sentenceEnd wordID = 0

// An entry is what a corpus knows of one word.
type entry struct {
	word, stem string
	kind       answerKind
}

type indexed struct {
	// words are those of the text, and context those of the headings and terms above it.
	words, context []wordID
}

// NewCorpus returns an empty corpus.
func NewCorpus() *Corpus {
	return &Corpus{analyser: newAnalyser(""), ids: map[string]wordID{}, vocabulary: []entry{sentenceEnd: {}}}
}

// Add adds the next passage, in plain text. context is the words that it stands under, such as its headings.
func (c *Corpus) Add(text, context string, m meter.Meter) error {
	known := len(c.vocabulary)
	var p indexed
	for sentence := range sentences(text) {
		p.words = append(c.appendWords(p.words, sentence), sentenceEnd)
	}
	p.context = c.appendWords(nil, context)
	c.passages = append(c.passages, p)
	c.totalWords += len(p.words)
	newWords := len(c.vocabulary) - known
	return m.Hold(passageBytes + wordBytes*(len(p.words)+len(p.context)) + vocabularyBytes*newWords)
}

func (c *Corpus) appendWords(ids []wordID, text string) []wordID {
	eachWord(text, func(word string) {
		id, isKnown := c.ids[word]
		if !isKnown {
			word = strings.Clone(word) // Otherwise it would keep the whole text in memory.
			id = wordID(len(c.vocabulary))
			c.ids[word] = id
			c.vocabulary = append(c.vocabulary, entry{word, c.analyser.stemOf(word), kindOf(word)})
		}
		ids = append(ids, id)
	})
	return ids
}

// sentences splits text after each line and each sentence. The parts add up to the text.
func sentences(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for i, char := range text {
			end := i + utf8.RuneLen(char)
			switch char {
			case '\n', '。', '！', '？':
			case ' ':
				if !endsSentence(text[start:i]) {
					continue
				}
			default:
				continue
			}
			if !yield(text[start:end]) {
				return
			}
			start = end
		}
		if start < len(text) {
			yield(text[start:])
		}
	}
}

// endsSentence reports whether text ends with a full stop or the like, and not with an initial or "e.g.".
func endsSentence(text string) bool {
	const shortestWord = 3
	if len(text) <= shortestWord || !strings.ContainsRune(".!?", rune(text[len(text)-1])) {
		return false
	}
	return !strings.ContainsAny(text[len(text)-1-shortestWord:len(text)-1], " .")
}
