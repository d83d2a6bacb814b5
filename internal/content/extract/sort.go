package extract

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/content/dom"
)

const (
	// A page with fewer distinct class attributes than this is plain. The trees have seen few such pages.
	maxPlainStyles = 30
	// maxJudgedBlocks bounds the work of the trees. A longer page is nearly all content.
	maxJudgedBlocks = 20_000

	// A page reads as a manual from so many signs of one, or with fewer than so many images and controls.
	minSigns, minPictures = 3, 8
	// One that is adorned needs more signs, and one for each so many bytes.
	minAdornedSigns, maxBytesPerSign = 8, 1000
	// denseBytesPerLiteral is the most text for each piece of code in a page that is no thread, whatever its names.
	denseBytesPerLiteral = 200
)

// isPlain reports whether a page is judged by rules alone.
func (l *Layout) isPlain() bool {
	return len(l.styles) < maxPlainStyles || len(l.blocks) > maxJudgedBlocks
}

// isAdorned reports whether a page is dressed for an audience: it describes itself to social
// networks and search engines, or loads scripts from several other sites.
func isAdorned(doc *html.Node) bool {
	foreign := 0
	for n := range doc.Descendants() {
		switch n.DataAtom {
		case atom.Meta:
			if name := dom.Attr(n, "property") + dom.Attr(n, "name"); name == "og:image" || name == "twitter:card" {
				return true
			}
		case atom.Script:
			if dom.Attr(n, "type") == "application/ld+json" {
				return true
			}
			if source := dom.Attr(n, "src"); strings.HasPrefix(source, "http") || strings.HasPrefix(source, "//") {
				foreign++
			}
		}
	}
	return foreign > 3
}

// readsAsManual reports whether a region has the markup of reference text: code, defined terms, or
// headings that can be linked to. A thread is none, though its posts may have code.
func (l *Layout) readsAsManual(r region) bool {
	if l.declared[kindNews] || l.declared[kindThread] || l.declared[kindProduct] || r.size == 0 {
		return false
	}
	if l.isThread(r) {
		return false
	}
	signs := r.literals + 3*r.permalinks + r.terms/2
	if l.isAdorned {
		return signs >= minAdornedSigns && signs*maxBytesPerSign >= r.size
	}
	return signs >= minSigns || r.images+r.controls < minPictures
}

// isThread reports whether much of a region is posts, each with its author.
func (l *Layout) isThread(r region) bool {
	authors := 0
	for i := r.first; i < r.end; i++ {
		b := &l.blocks[i]
		in := &l.boxes[b.box]
		isName := b.size <= maxAuthorBytes && in.literals == 0 && (b.marks | in.marks).has(namedAuthor)
		if isName && in.within.has(namedPost, namedComment) && !isNamedMember(in.node) {
			authors++
		}
	}
	// A manual that nobody has dressed up may name its parts as it likes.
	isDenseWithCode := !l.isAdorned && r.literals*denseBytesPerLiteral >= r.size
	return authors > 2 && !isDenseWithCode
}

// isNamedMember reports whether a box's class, or its first child's, says "member". So do those of an API's members.
func isNamedMember(n *html.Node) bool {
	class := dom.Attr(n, "class")
	if child := dom.FirstElement(n); child != nil {
		class += dom.Attr(child, "class")
	}
	return strings.Contains(class[:min(len(class), maxNameBytes)], "member")
}
