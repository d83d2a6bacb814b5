package main

import (
	"context"
	"hash/crc32"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/grotto-run/grotto/internal/cli/batch"
	"github.com/grotto-run/grotto/internal/content/boost"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/extract"
	"github.com/grotto-run/grotto/internal/content/markdown"
	"github.com/grotto-run/grotto/internal/meter"
	"github.com/grotto-run/grotto/internal/tools/labelled"
)

const (
	folds                   = 5
	firstTrees, secondTrees = 250, 150
	// newsWeight makes up for how few news pages there are.
	newsWeight = 3
)

// foldOf keeps all the pages of a site together.
func foldOf(p labelled.Page) int {
	site := p.URL
	if parsed, err := url.Parse(p.URL); err == nil {
		site = strings.TrimPrefix(parsed.Host, "www.")
	}
	return int(crc32.ChecksumIEEE([]byte(site)) % folds)
}

// A lesson is a page, with an example for each block.
type lesson struct {
	fold     int
	layout   *extract.Layout
	rows     [][]byte
	examples []boost.Example
}

var nobody = meter.Of(meter.Unlimited(context.Background()))

func layoutOf(p labelled.Page) *extract.Layout {
	doc, err := dom.Parse(p.HTML, nobody)
	if err != nil {
		doc, _ = dom.Parse("", nobody)
	}
	title := extract.Describe(doc, nil).Title
	layout, _ := extract.Lay(doc, title, nobody) // Only a payer with limits can fail it.
	return layout
}

func layOut(pages []labelled.Page) []lesson {
	return slices.Collect(batch.Map(slices.Values(pages), func(p labelled.Page) lesson {
		layout := layoutOf(p)
		l := lesson{foldOf(p), layout, layout.Rows(), label(layout.Texts(), p.Text)}
		for i := range l.examples {
			if l.examples[i].Row = l.rows[i]; p.Set == labelled.News {
				l.examples[i].Weight *= newsWeight
			}
		}
		return l
	}))
}

// label gives each block the share of its words that are in the right text, and a weight by what it could add to the page's score.
func label(blocks []string, right string) []boost.Example {
	right = strings.ToLower(right)
	wanted := words(right)
	runs, lines := counts(shingles(wanted)), map[string]int{}
	for line := range strings.Lines(right) {
		lines[strings.Join(words(line), " ")]++
	}
	var stream []string
	ends := make([]int, len(blocks))
	for i, text := range blocks {
		stream = append(stream, words(strings.ToLower(text))...)
		ends[i] = len(stream)
	}
	covered := make([]bool, len(stream)+shingleWords)
	for i, run := range shingles(stream) {
		for j := 0; j < shingleWords && runs[run] > 0; j++ {
			covered[i+j] = true
		}
	}
	examples, start := make([]boost.Example, len(blocks)), 0
	seen, joined := map[string]int{}, strings.Join(wanted, " ")
	for i, end := range ends {
		text, found := strings.Join(stream[start:end], " "), 0.0
		// A copy of a block counts only if the right text has it again too.
		isSpare := seen[text] > 0 && end-start > 2*shingleWords && strings.Count(joined, text) <= seen[text]
		for j := start; j < end && !isSpare; j++ {
			if covered[j] || lines[text] > 0 && end-start > 1 {
				found++
			}
		}
		size := float64(end - start)
		examples[i] = boost.Example{Label: found / max(size, 1), Weight: min((size+1)/float64(len(wanted)+100), 0.3)}
		seen[text], start = seen[text]+1, end
	}
	return examples
}

// noFold leaves out none.
const noFold = -1

// fit trains trees on every fold but one.
func fit(lessons []lesson, trees, leftOut int) boost.Model {
	var examples []boost.Example
	for _, l := range lessons {
		if l.fold != leftOut {
			examples = append(examples, l.examples...)
		}
	}
	return boost.Train(examples, trees)
}

// fitEach returns, for each fold, trees that have not seen it.
func fitEach(lessons []lesson, trees int) (models [folds]boost.Model) {
	var training sync.WaitGroup
	for fold := range folds {
		training.Go(func() { models[fold] = fit(lessons, trees, fold) })
	}
	training.Wait()
	return models
}

// addScores readies lessons for the second trees.
// They learn from scores that the first gave to sites they had not seen, as they will in use.
func addScores(lessons []lesson, first [folds]boost.Model) {
	for _, l := range lessons {
		for i, row := range l.layout.WithScores(l.rows, first[l.fold].Predict(l.rows)) {
			l.examples[i].Row = row
		}
	}
}

func train(pages []labelled.Page) (first, second boost.Model) {
	lessons := layOut(pages)
	first = fit(lessons, firstTrees, noFold)
	addScores(lessons, fitEach(lessons, firstTrees))
	return first, fit(lessons, secondTrees, noFold)
}

// crossValidate returns each page's text, as extracted by trees that were not fitted to its site.
func crossValidate(pages []labelled.Page) (texts []string) {
	lessons := layOut(pages)
	first := fitEach(lessons, firstTrees)
	addScores(lessons, first)
	second := fitEach(lessons, secondTrees)
	for i, p := range pages {
		fold := lessons[i].fold
		document, _ := markdown.FromHTML(layoutOf(p).Choose(first[fold], second[fold]).Root, nil, nobody)
		texts = append(texts, markdown.Text(document))
	}
	return texts
}
