// Package passage finds the parts of some pages that answer a question, with no model.
//
// A page's Markdown is split into passages, each of which keeps its headings, its term and its table's
// header. A passage is scored by the words that it shares with the question, and by whether the question
// names the thing that it defines.
package passage

import (
	"cmp"
	"context"
	"slices"
	"unicode/utf8"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/rank"
	"github.com/grotto-run/grotto/internal/meter"
)

const (
	defaultMaxQuotes = 5
	defaultMaxChars  = 3000
	// minShareOfBest drops passages that match far less well than the best.
	minShareOfBest = 0.3
	// minCoverage is the share of a question that the best passage must have, or the answer is weak.
	minCoverage = 0.3
)

// A Page is a document to quote from. Only Markdown is required.
type Page struct {
	URL, Title, Markdown string
	// Anchors are those of [abi.Page]. Without them a quote's URL is that of its page.
	Anchors []abi.Anchor
}

// Options bound an answer. A field that is zero has its default.
type Options struct {
	// MaxQuotes is 5 by default.
	MaxQuotes int
	// MaxChars bounds the quotes' text together, and is 3,000 by default. The first quote is given whatever its size.
	MaxChars int
}

// Find returns the passages of some pages that best answer a question. The work is charged to ctx's meter.
func Find(ctx context.Context, pages []Page, question string, options Options) (Answer, error) {
	index, err := NewIndex(ctx, pages)
	if err != nil {
		return Answer{}, err
	}
	return index.Find(ctx, question, options)
}

// An Index holds the passages of some pages, for asking several questions. It is not safe for concurrent use.
type Index struct {
	pages    []Page
	passages []passage
	corpus   *rank.Corpus
}

// NewIndex splits pages into passages. What it holds is charged to ctx's meter until the call ends.
func NewIndex(ctx context.Context, pages []Page) (*Index, error) {
	return meter.Compute(ctx, func(m meter.Meter) (*Index, error) {
		index := &Index{pages: pages, corpus: rank.NewCorpus()}
		for number := range pages {
			if err := index.split(number, m); err != nil {
				return nil, err
			}
		}
		return index, nil
	})
}

// A ranked passage is one with its score for a question.
type ranked struct {
	// position is its place among the index's passages.
	position int
	score    float64
	// isConvincing says that it has enough of the question, or defines what the question names.
	isConvincing bool
}

// rank returns all the passages, the best first.
func (x *Index) rank(q question, m meter.Meter) ([]ranked, error) {
	pacer := dom.NewPacer(m.Check)
	matches, err := x.corpus.Match(q.text, pacer.Check)
	if err != nil {
		return nil, err
	}
	bestWords := 0.0
	for _, match := range matches {
		bestWords = max(bestWords, match.Score)
	}
	mentions, err := x.mentions(q, pacer.Check)
	if err != nil {
		return nil, err
	}
	// The more surely a question only asks what something is, the less it matters how often a passage says its name.
	wordsWeight := 1.0
	for _, mention := range mentions {
		wordsWeight = min(wordsWeight, 1-0.8*mention.strength*mention.share)
	}
	all := make([]ranked, len(matches))
	for i, match := range matches {
		score := mentions[i].score(x.passages[i].isLead)
		if match.Score > 0 {
			score += wordsWeight * match.Score / bestWords
		}
		all[i] = ranked{i, score, match.Coverage >= minCoverage || mentions[i].strength >= 0.5}
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Compare(b.score, a.score) })
	return all, nil
}

// Find is the function [Find], for the index's pages.
func (x *Index) Find(ctx context.Context, text string, options Options) (Answer, error) {
	return meter.Compute(ctx, func(m meter.Meter) (Answer, error) {
		q := parseQuestion(text)
		all, err := x.rank(q, m)
		if err != nil {
			return Answer{}, err
		}
		answer := Answer{Quotes: x.choose(all, options)}
		answer.Missing, err = x.missing(q, dom.NewPacer(m.Check))
		answer.IsWeak = len(answer.Quotes) == 0 || !all[0].isConvincing || len(answer.Missing) > 0
		return answer, err
	})
}

// choose quotes the best passages that fit. A text that several pages repeat is quoted once.
func (x *Index) choose(all []ranked, options Options) []Quote {
	quotes := []Quote{}
	maxQuotes, room := cmp.Or(options.MaxQuotes, defaultMaxQuotes), cmp.Or(options.MaxChars, defaultMaxChars)
	// Looking further down for a passage that is short enough would find only poor ones.
	for _, r := range all[:min(len(all), 2*max(maxQuotes, 1))] {
		if len(quotes) == maxQuotes || r.score == 0 || r.score < minShareOfBest*all[0].score {
			break
		}
		quote := x.quote(r)
		size := utf8.RuneCountInString(quote.Text)
		isRepeat := slices.ContainsFunc(quotes, func(earlier Quote) bool {
			return earlier.Text == quote.Text && earlier.heading == quote.heading
		})
		if len(quotes) == 0 || size <= room && !isRepeat {
			quotes = append(quotes, quote)
			room -= size
		}
	}
	return quotes
}

// Fit returns the passages that best match a question and fit in maxBytes, in their pages' order and under
// their headings. It is for a model that cannot take the whole pages.
func Fit(ctx context.Context, pages []Page, question string, maxBytes int) (string, error) {
	x, err := NewIndex(ctx, pages)
	if err != nil {
		return "", err
	}
	return x.Fit(ctx, question, maxBytes)
}

// Fit is the function [Fit], for the index's pages.
func (x *Index) Fit(ctx context.Context, question string, maxBytes int) (string, error) {
	return meter.Compute(ctx, func(m meter.Meter) (string, error) {
		all, err := x.rank(parseQuestion(question), m)
		if err != nil {
			return "", err
		}
		pacer := dom.NewPacer(m.Check)
		var kept []ranked
		for _, r := range all {
			if err := pacer.Check(); err != nil {
				return "", err
			}
			if size := len(x.excerpt([]ranked{r})) + len(blockBreak); size <= maxBytes {
				kept = append(kept, r)
				maxBytes -= size
			}
		}
		slices.SortFunc(kept, func(a, b ranked) int { return a.position - b.position })
		return x.excerpt(kept), nil
	})
}
