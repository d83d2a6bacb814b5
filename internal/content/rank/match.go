package rank

import (
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The parts of a passage's score, each relative to its BM25. They were fitted to SQuAD's questions, and rounded.
const (
	// sentenceWeight is for the question's terms in the passage's best sentence.
	sentenceWeight = 0.8
	// exactWeight is for those that it has in the very form in which they were asked.
	exactWeight = 0.4
	// phraseWeight is for each two words that are neighbours in the question and in the passage.
	phraseWeight = 0.8
	// kindWeight is for a date or an amount in a good sentence, if the question asks for one.
	kindWeight = 3.0
	// neighbourWeight is for the BM25 of the passage before or after, which shows that this part of the page is on topic.
	neighbourWeight = 0.2
	// relatedWeight is what a word counts for that is only like one of the question's.
	relatedWeight = 0.5
)

// A Match is how well a passage matches a question.
type Match struct {
	// Score is 0 for a passage with no term in common. It can be compared only with those for the same question.
	Score float64
	// Coverage is the share of the question's terms that the passage has, with rare terms counting most.
	Coverage float64
}

// Match returns how well each passage matches a question, in the order in which they were added.
// check is called often, and its error ends the work.
func (c *Corpus) Match(question string, check func() error) ([]Match, error) {
	s, err := c.newScorer(question[:min(len(question), MaxQueryBytes)], check)
	if err != nil {
		return nil, err
	}
	matches := make([]Match, len(c.passages))
	// bm25s has a zero at each end, for the neighbours of the first and the last.
	bm25s := make([]float64, len(c.passages)+2)
	averageLength := float64(max(c.totalWords, 1)) / float64(max(len(c.passages), 1))
	for i, p := range c.passages {
		if err := check(); err != nil {
			return nil, err
		}
		matches[i], bm25s[i+1] = s.match(p, float64(len(p.words))/averageLength)
	}
	for i := range matches {
		if matches[i].Score > 0 {
			matches[i].Score += neighbourWeight * max(bm25s[i], bm25s[i+2])
		}
	}
	return matches, nil
}

// A hit is what one word of the corpus is to a question.
type hit struct {
	// term is the index of the question's term that it stands for, and weight how fully: 0 for none.
	term   int
	weight float64
	// isExact says that the question has this very word.
	isExact bool
	// places has a bit for each of the question's first 64 words, common ones too, that has the same stem.
	places uint64
	// isOfKind says that it is the kind of answer that is asked for.
	isOfKind bool
}

// A scorer scores passages for one question.
type scorer struct {
	// hits has an item for each word of the vocabulary.
	hits []hit
	// worths and counts have an item for each of the question's terms. counts is scratch space.
	worths, counts []float64
	// phraseWorth is phraseWeight, but less among a few passages, where no term can be rare and worth much.
	phraseWorth float64
	// doubtful has a bit for each term that may be no word at all, and so is not missed where a passage lacks it.
	doubtful uint64
}

func (c *Corpus) newScorer(question string, check func() error) (*scorer, error) {
	words := c.analyser.queryWords(question)
	hits, err := c.hits(question, words, check)
	if err != nil {
		return nil, err
	}
	s := &scorer{hits: hits, worths: make([]float64, len(words)), counts: make([]float64, len(words))}
	holders := make([]float64, len(words))
	for _, p := range c.passages {
		if err := check(); err != nil {
			return nil, err
		}
		s.count(p)
		for i, count := range s.counts {
			holders[i] += min(count, 1)
		}
	}
	names := capitalised(question)
	size := float64(len(c.passages))
	for i, word := range words {
		s.worths[i] = rarity(holders[i], size) * importance(word, slices.Contains(names, word))
		// Many pairs of Chinese characters are the end of one word and the start of the next.
		first, width := utf8.DecodeRuneInString(word)
		if holders[i] == 0 && width < len(word) && unicode.Is(unicode.Han, first) {
			s.doubtful |= 1 << i
		}
	}
	const usualSize = 40
	s.phraseWorth = phraseWeight * min(1, rarity(1, size)/rarity(1, usualSize))
	return s, nil
}

// importance guesses how much a word tells, from the word alone. One page is too small a sample to show
// which words are rare in the language, but long words, names and numbers mostly are.
func importance(word string, isName bool) float64 {
	const longWord = 10
	worth := 0.4 + 0.6*float64(min(utf8.RuneCountInString(word), longWord))/longWord
	if isName || word[0] >= '0' && word[0] <= '9' {
		worth += 0.25
	}
	if strings.Contains(vagueWords, " "+word+" ") {
		worth *= 0.55
	}
	return worth
}

// capitalised returns the words that start with a capital, other than the first, as eachWord gives them.
func capitalised(text string) (words []string) {
	for i, word := range strings.FieldsFunc(text, func(char rune) bool { return !unicode.IsLetter(char) }) {
		if first, _ := utf8.DecodeRuneInString(word); i > 0 && unicode.IsUpper(first) {
			words = append(words, fold(word))
		}
	}
	return words
}

// hits returns the hit of each word of the vocabulary. words are those of the question that count.
func (c *Corpus) hits(question string, words []string, check func() error) ([]hit, error) {
	stems := make([]string, len(words))
	for i, word := range words {
		stems[i] = c.analyser.stemOf(word)
	}
	places, place := map[string]uint64{}, 0
	eachWord(question, func(word string) {
		places[c.analyser.stemOf(word)] |= 1 << place // Past the 64th word this is 0.
		place++
	})
	kind := kindAskedFor(question)
	hits, isFound := make([]hit, len(c.vocabulary)), make([]bool, len(words))
	for id, e := range c.vocabulary {
		if err := check(); err != nil {
			return nil, err
		}
		h := hit{places: places[e.stem]}
		h.isOfKind = kind != anyAnswer && e.kind == kind && h.places == 0
		if term := slices.Index(stems, e.stem); term >= 0 {
			h.term, h.weight, h.isExact = term, 1, e.word == words[term]
			isFound[term] = true
		}
		hits[id] = h
	}
	for term, stem := range stems {
		if !mayHaveRelatives(stem) {
			continue
		}
		if err := check(); err != nil {
			return nil, err
		}
		for id, e := range c.vocabulary {
			if hits[id].weight == 0 && (isRelated(stem, e.stem) || !isFound[term] && isMisspelling(stem, e.stem)) {
				hits[id].term, hits[id].weight = term, relatedWeight
			}
		}
	}
	return hits, nil
}

// count sets counts to how often a passage has each term, and returns a bit for each that it has exactly.
func (s *scorer) count(p indexed) (exact uint64) {
	clear(s.counts)
	for _, words := range [][]wordID{p.words, p.context} {
		for _, id := range words {
			if h := &s.hits[id]; h.weight > 0 {
				s.counts[h.term] += h.weight
				if h.isExact {
					exact |= 1 << h.term
				}
			}
		}
	}
	return exact
}

// match scores a passage, whose length is given relative to the average. It returns the passage's BM25 too.
func (s *scorer) match(p indexed, length float64) (m Match, bm25 float64) {
	exact := s.count(p)
	var all, held, heldExactly float64
	for term, count := range s.counts {
		worth := s.worths[term]
		if s.doubtful&(1<<term) == 0 {
			all += worth
		}
		held += worth * min(count, 1)
		bm25 += worth * passageBM25.frequency(count, length)
		if exact&(1<<term) != 0 {
			heldExactly += worth
		}
	}
	if bm25 == 0 {
		return Match{}, 0
	}
	best, bestOfKind := s.bestSentences(p)
	score := bm25 + exactWeight*heldExactly + s.phraseWorth*float64(s.phrases(p))
	if best > 0 {
		score += sentenceWeight*best + kindWeight*bestOfKind/best
	}
	return Match{Score: score, Coverage: held / all}, bm25
}

// bestSentences returns the worth of the terms in a passage's best sentence, and
// in the best of those that have the kind of answer that is asked for.
func (s *scorer) bestSentences(p indexed) (best, bestOfKind float64) {
	const usualWords, lengthEffect = 25, 0.3
	weights := s.counts
	clear(weights)
	sum, start, hasKind := 0.0, 0, false
	for at, id := range p.words {
		if id != sentenceEnd {
			h := &s.hits[id]
			hasKind = hasKind || h.isOfKind
			if h.weight > weights[h.term] {
				sum += s.worths[h.term] * (h.weight - weights[h.term])
				weights[h.term] = h.weight
			}
			continue
		}
		sum /= 1 - lengthEffect + lengthEffect*float64(at-start)/usualWords
		best = max(best, sum)
		if hasKind {
			bestOfKind = max(bestOfKind, sum)
		}
		clear(weights)
		sum, start, hasKind = 0, at+1, false
	}
	return best, bestOfKind
}

// phrases counts the pairs of neighbouring words in the question that are neighbours in a passage too.
func (s *scorer) phrases(p indexed) int {
	var found, previous uint64
	for _, id := range p.words {
		places := s.hits[id].places
		found |= previous << 1 & places
		previous = places
	}
	return bits.OnesCount64(found)
}
