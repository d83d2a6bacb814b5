// Package extract finds the main content of a web page, and what the page says about itself.
//
// A page is laid out as blocks of text in boxes. Two sets of decision trees judge
// each block: the first by its text, its boxes and the page, and the second also
// by what the first made of the blocks around it. Rules then keep whole what a
// reader needs whole. A page with little markup is judged by rules alone.
package extract

import (
	_ "embed"

	"golang.org/x/net/html"

	"github.com/grotto-run/grotto/internal/content/boost"
	"github.com/grotto-run/grotto/internal/meter"
)

// The trees are made by: go run ./internal/tools/eval -train
var (
	//go:embed first.trees
	firstTrees []byte
	//go:embed second.trees
	secondTrees []byte
)

// Main returns an element that holds the main content of doc. It changes doc, so call [Describe] first.
func Main(doc *html.Node, title string, payer meter.Meter) (*html.Node, error) {
	layout, err := Lay(doc, title, payer)
	if err != nil {
		return nil, err
	}
	return layout.Choose(firstTrees, secondTrees), nil
}

// Choose is [Main], with the given trees.
func (l *Layout) Choose(first, second boost.Model) *html.Node {
	if l.isPlain() {
		l.keepByRule()
	} else {
		rows := l.Rows()
		l.keepByScore(second.Predict(l.WithScores(rows, first.Predict(rows))))
	}
	l.prune()
	return l.boxes[0].node
}
