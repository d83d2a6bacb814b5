package extract

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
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
			b.node.FirstChild, b.node.LastChild = nil, nil
			if b.node.DataAtom == atom.Hr {
				b.node.DataAtom, b.node.Data = atom.Div, "div"
			}
		case 2*b.kept < b.size && !l.illustrates(b):
			removeImages(b.node)
		}
	}
}

// illustrates reports whether a box is a picture, a formula or a rule among kept text.
func (l *Layout) illustrates(b *box) bool {
	if b.size > 0 && !b.within.has(tagFigure) || b.marks.has(tagNav, namedShare, namedAdvert, namedAuthor, namedButton) {
		return false
	}
	around := b
	for around != &l.boxes[0] && (around.size == 0 || around.within.has(tagFigure)) {
		around = &l.boxes[around.parent]
	}
	before, after := b.first > around.first && l.blocks[b.first-1].keep, b.end < around.end && l.blocks[b.end].keep
	return around.size == 0 || before && after || (before || after || b.within.has(tagFigure)) && 10*around.kept >= 7*around.size
}

// removeImages removes the images that are in a box itself, and in no other inside it.
func removeImages(parent *html.Node) {
	for n := range parent.ChildNodes() {
		switch n.DataAtom {
		case atom.Img:
			n.Attr = nil
		case atom.A, atom.Span, atom.Picture:
			removeImages(n)
		}
	}
}
