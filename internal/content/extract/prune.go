package extract

import (
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/dom"
)

// prune removes from the page all that is not kept.
func (l *Layout) prune() {
	l.countKept()
	for i := range l.blocks {
		if b := &l.blocks[i]; !b.keep {
			for _, n := range b.nodes {
				n.Data = " "
			}
		}
	}
	for i := range l.boxes {
		b := &l.boxes[i]
		switch {
		case i > 0 && b.kept == 0 && !l.illustrates(b):
			// It stays, empty, so that a table keeps its columns and the text around it its break.
			empty(b)
			if b.node.DataAtom == atom.Hr {
				dom.Rename(b.node, atom.Div)
			}
		case 2*b.kept < b.size && !l.illustrates(b):
			removeImages(b.node)
		}
	}
}

// empty removes all that is in a box. One that had no text keeps its anchors, which mark a place in the content.
func empty(b *box) {
	var anchors []*html.Node
	if b.size > 0 {
		dom.RemoveAttributes(b.node, "id")
	} else {
		for n := range b.node.ChildNodes() {
			if n.FirstChild == nil && (n.DataAtom == atom.A || n.DataAtom == atom.Span) {
				anchors = append(anchors, n)
			}
		}
	}
	dom.SetChildren(b.node, anchors...)
}

// What is left out is much if it has so many characters, and is so large a share of the page's text.
// Links count for less than other text, since nearly every page has a menu.
const (
	muchUnlinkedChars, muchUnlinkedPercent = 500, 20
	muchChars, muchPercent                 = 2000, 50
)

// leftOut measures the text that is not kept, if that is much.
func (l *Layout) leftOut() abi.LeftOut {
	all, dropped, unlinked := 0, 0, 0
	for i := range l.blocks {
		b, chars := &l.blocks[i], utf8.RuneCount(l.textOf(i))
		all += chars
		if !b.keep {
			dropped += chars
			unlinked += chars * (b.size - b.linked) / max(b.size, 1)
		}
	}
	if unlinked >= muchUnlinkedChars && 100*unlinked >= muchUnlinkedPercent*all ||
		dropped >= muchChars && 100*dropped >= muchPercent*all {
		return abi.LeftOut{Chars: dropped, Percent: 100 * dropped / all}
	}
	return abi.LeftOut{}
}

// illustrates reports whether a box is a picture, a formula or a rule among kept text.
func (l *Layout) illustrates(b *box) bool {
	isFurniture := b.marks.has(tagNav, namedShare, namedAdvert, namedAuthor, namedButton)
	if isFurniture || b.size > 0 && !b.within.has(tagFigure) {
		return false
	}
	around := b
	for around != &l.boxes[0] && (around.size == 0 || around.within.has(tagFigure)) {
		around = &l.boxes[around.parent]
	}
	before := b.first > around.first && l.blocks[b.first-1].keep
	after := b.end < around.end && l.blocks[b.end].keep
	isInContent := 10*around.kept >= 7*around.size
	return around.size == 0 || before && after || isInContent && (before || after || b.within.has(tagFigure))
}

// removeImages removes the images that are in a box itself, and in no other inside it.
func removeImages(parent *html.Node) {
	for n := range parent.ChildNodes() {
		switch n.DataAtom {
		case atom.Img, atom.Iframe:
			n.Attr = nil
		case atom.A, atom.Span, atom.Picture:
			removeImages(n)
		}
	}
}
