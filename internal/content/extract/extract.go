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

	"github.com/grotto-run/grotto/abi"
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

// Content is the main content of a page.
type Content struct {
	Root *html.Node
	// LeftOut is set if much of the page's text is not under Root.
	LeftOut abi.LeftOut
}

// Main returns the main content of doc. It changes doc, so call [Describe] first.
func Main(doc *html.Node, title string, payer meter.Meter) (Content, error) {
	layout, err := Lay(doc, title, payer)
	if err != nil {
		return Content{}, err
	}
	return layout.Choose(firstTrees, secondTrees), nil
}

// Choose is [Main], with the given trees.
func (l *Layout) Choose(first, second boost.Model) Content {
	var scores []float64
	if !l.isPlain() {
		rows := l.Rows()
		scores = second.Predict(l.WithScores(rows, first.Predict(rows)))
	}
	l.keep(scores)
	l.prune()
	return Content{l.boxes[0].node, l.leftOut()}
}
