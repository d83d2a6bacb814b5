package passage

import (
	"slices"
	"strings"

	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/rank"
)

// maxSymbols bounds the words of a question that are compared with names.
const maxSymbols = 64

// Words that only say what kind of thing a name is, and words with which a question asks what it is.
const (
	keywords = " argument attribute class command constant const data def directive enum event exception field flag " +
		"func function interface keyword macro method module option parameter property setting struct type variable "
	askingWords = " about default define definition describe explain mean meaning means purpose return returns " +
		"use used value work works "
)

func isKeyword(word string) bool { return strings.Contains(keywords, " "+strings.ToLower(word)+" ") }

// isFraming reports whether a word says nothing of what a question is about.
func isFraming(word string) bool {
	word = strings.ToLower(word)
	return rank.IsCommon(word) || isKeyword(word) || strings.Contains(askingWords, " "+word+" ")
}

// A question is split into symbols, to be compared with names.
type question struct {
	text    string
	symbols []symbol
	// topics counts the symbols that are topics.
	topics int
}

type symbol struct {
	text string
	// isTopic says that it is part of what the question is about.
	isTopic bool
	// isCode says that its spelling or its punctuation shows it to be a name.
	isCode bool
}

func parseQuestion(text string) question {
	q := question{text: text[:cutAt(text, rank.MaxQueryBytes)]}
	words := symbolsOf(q.text)
	for _, word := range words[:min(len(words), maxSymbols)] {
		isCode := isCodeLike(word) || strings.Contains(q.text, word+"(") || strings.Contains(q.text, "`"+word+"`")
		q.symbols = append(q.symbols, symbol{text: word, isTopic: isCode || !isFraming(word), isCode: isCode})
		if q.symbols[len(q.symbols)-1].isTopic {
			q.topics++
		}
	}
	// In "What does default do?" the name is itself a framing word: the last but for the verb.
	if q.topics == 0 && len(q.symbols) > 0 {
		last := len(q.symbols) - 1
		if last > 0 && slices.Contains([]string{"do", "mean", "for", "work"}, q.symbols[last].text) {
			last--
		}
		q.symbols[last].isTopic, q.topics = true, 1
	}
	return q
}

// A mention is how a question refers to a name. The zero value is not at all.
type mention struct {
	// strength is how sure it is that the name is meant, and share how much of the question's topic it is.
	// Each is from 0 to 1.
	strength, share float64
}

// score is what a mention adds to a passage, whose words can earn at most 1. A question that is
// all about the name wants the lead. One that asks more is left to its words, among the name's passages.
func (m mention) score(isLead bool) float64 {
	if isLead {
		return m.strength * (2 + m.share)
	}
	return m.strength * 2
}

func (m mention) times(factor float64) mention { return mention{m.strength * factor, m.share} }

func stronger(a, b mention) mention {
	if b.score(true) > a.score(true) {
		return b
	}
	return a
}

// mentions returns how the question refers to each passage: by its section, one around that, or one of its items.
func (x *Index) mentions(q question, check func() error) ([]mention, error) {
	const outerFactor, itemFactor = 0.4, 0.6
	// A section's passages are mostly in a row, and those around it are few, so little is remembered.
	var known [maxSectionDepth + 8]struct {
		section *section
		mention mention
	}
	var ofSection func(*section) mention
	ofSection = func(s *section) mention {
		if s.parent == nil {
			return mention{}
		}
		slot := &known[s.depth%len(known)]
		if slot.section != s {
			m := stronger(q.mention(s.names, s.parent), ofSection(s.parent).times(outerFactor))
			slot.section, slot.mention = s, m
		}
		return slot.mention
	}
	mentions := make([]mention, len(x.passages))
	for i, p := range x.passages {
		if err := check(); err != nil {
			return nil, err
		}
		mentions[i] = stronger(ofSection(p.section), q.mention(p.names, p.section).times(itemFactor))
	}
	return mentions, nil
}

// mention returns the question's strongest mention of some names, which stand inside a section.
func (q question) mention(names []name, around *section) (best mention) {
	for _, n := range names {
		for start := 0; start+len(n.symbols) <= len(q.symbols); start++ {
			best = stronger(best, q.mentionAt(start, n, around))
		}
	}
	return best
}

func (q question) mentionAt(start int, n name, around *section) mention {
	strength, topics, isCode := n.certainty, 0, false
	for i, defined := range n.symbols {
		asked := q.symbols[start+i]
		strength *= likeness(asked.text, defined, around)
		if strength == 0 {
			return mention{}
		}
		if asked.isTopic {
			topics++
		}
		isCode = isCode || asked.isCode
	}
	share := float64(topics) / float64(q.topics)
	if isCode {
		// A name with its arguments tells one overload from another.
		return mention{strength * (0.9 + 0.1*share), share}
	}
	// A plain word may be in the question by chance, the more so the more else there is.
	return mention{strength * share * share, share}
}

// likeness returns how surely a symbol of a question means one that is defined inside a section, from 0 to 1.
// Either may have qualifiers that the other lacks, as json.dumps and dumps.
func likeness(asked, defined string, around *section) float64 {
	short, long := asked, defined
	if len(short) > len(long) {
		short, long = long, short
	}
	qualifier, ending := long[:len(long)-len(short)], long[len(long)-len(short):]
	if qualifier != "" && !strings.HasSuffix(qualifier, ".") || !strings.EqualFold(short, ending) {
		if strings.HasPrefix(defined, "--") && defined[2:] == asked {
			return 0.7
		}
		return 0
	}
	sure := 1.0
	if short != ending {
		if isOption(asked) {
			return 0 // -u and -U are different options.
		}
		sure = 0.8
	}
	switch {
	case qualifier == "":
		return sure
	case long == defined:
		return 0.85 * sure
	}
	// The question has a qualifier, whose last part should name the class or the page around the definition.
	qualifier = strings.TrimSuffix(qualifier, ".")
	owner := qualifier[strings.LastIndex(qualifier, ".")+1:]
	for factor := 0.95; around != nil; around, factor = around.parent, factor*0.95 {
		isOwner := func(symbol string) bool { return symbol == owner || strings.HasSuffix(symbol, "."+owner) }
		if slices.ContainsFunc(symbolsOf(around.title), isOwner) {
			return factor * sure
		}
	}
	return 0.5 * sure
}

// missing returns the names in a question that no page has. The words of such a name are
// often on the page, in the names of its neighbours, whose passages would pass for the answer.
func (x *Index) missing(q question, pacer dom.Pacer) (missing []string, err error) {
	const maxChecked = 4
	checked := 0
	for _, s := range q.symbols {
		if !isCodeLike(s.text) || checked == maxChecked || slices.Contains(missing, s.text) {
			continue
		}
		checked++
		// A page may leave out a name's qualifiers, and write an option as --[no-]color.
		word := s.text[strings.LastIndex(s.text, ".")+1:]
		word = strings.ToLower(strings.TrimPrefix(strings.TrimPrefix(word, "--"), "no-"))
		isFound := false
		for i := 0; i < len(x.passages) && !isFound; i++ {
			if err := pacer.Check(); err != nil {
				return nil, err
			}
			p := x.passages[i]
			isFound = hasWord(p.text, word) || hasWord(p.section.context(true), word)
		}
		if !isFound {
			missing = append(missing, s.text)
		}
	}
	return missing, nil
}

// hasWord reports whether Markdown has a word, which is in lower case, other than as part of a longer name.
func hasWord(text, word string) bool {
	isInName := func(char byte) bool { return isASCIILetter(char) || char == '_' }
	text = " " + strings.ToLower(strings.ReplaceAll(text, `\`, "")) + " "
	for word != "" {
		before, after, isFound := strings.Cut(text[1:], word)
		if !isFound {
			return false
		}
		if !isInName(text[len(before)]) && !isInName(after[0]) {
			return true
		}
		text = text[len(before)+len(word):]
	}
	return true
}
