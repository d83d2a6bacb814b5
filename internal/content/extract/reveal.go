package extract

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/meter"
)

// reveal makes body hold what a reader would see: what scripts would put in place, and not what is hidden.
func reveal(body *html.Node, names lexicon, payer meter.Meter) {
	placeStreamed(body)
	size := textSize(body)
	size += openNoscript(body, size, payer)
	dropHidden(body, names, size)
}

// textSize returns the bytes of the text under n that could be read.
func textSize(n *html.Node) (size int) {
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		if child.Type == html.TextNode {
			size += len(strings.TrimSpace(child.Data))
		} else if !dom.IsInert(child) {
			size += textSize(child)
		}
	}
	return size
}

// placeStreamed does what React's streaming does: it sends late content as
// <div hidden id="S:1">, for the place of <template id="B:1"> or "P:1".
func placeStreamed(body *html.Node) {
	places := map[string]*html.Node{}
	var late []*html.Node
	for n := range body.Descendants() {
		if n.DataAtom != atom.Template && n.DataAtom != atom.Div {
			continue
		}
		kind, number, found := strings.Cut(dom.Attr(n, "id"), ":")
		if _, hidden := dom.Lookup(n, "hidden"); found && hidden && strings.HasSuffix(kind, "S") {
			late = append(late, n)
		} else if found && n.DataAtom == atom.Template {
			places[number] = n
		}
	}
	for _, n := range late {
		_, number, _ := strings.Cut(dom.Attr(n, "id"), ":")
		place := places[number]
		delete(places, number)
		if n.Attr = nil; place == nil || !canMove(n, place) {
			continue
		}
		// What stood in for it runs to the comment that closes the boundary.
		for strings.Contains(dom.Attr(place, "id"), "B:") && place.NextSibling != nil && place.NextSibling.Type != html.CommentNode && place.NextSibling != n {
			place.Parent.RemoveChild(place.NextSibling)
		}
		if n.Parent != nil {
			n.Parent.RemoveChild(n)
		}
		place.Parent.InsertBefore(n, place)
	}
}

// maxPlaceDepth keeps moves from nesting a page without end.
const maxPlaceDepth = 100

func canMove(n, place *html.Node) bool {
	depth := 0
	for ancestor := range place.Ancestors() {
		if depth++; ancestor == n || depth > maxPlaceDepth {
			return false
		}
	}
	return place.Parent != nil
}

// openNoscript opens a <noscript> that holds more text than the page does, and returns how much that is.
func openNoscript(body *html.Node, visible int, payer meter.Meter) int {
	var largest *html.Node
	for n := range body.Descendants() {
		if n.Parent.DataAtom == atom.Noscript && n.Type == html.TextNode && (largest == nil || len(n.Data) > len(largest.Data)) {
			largest = n
		}
	}
	if largest == nil || len(largest.Data) < max(visible, 500) {
		return 0
	}
	doc, err := dom.Parse(largest.Data, payer)
	if err != nil {
		return 0
	}
	inner := dom.First(doc, atom.Body)
	if inner == nil || textSize(inner) < visible {
		return 0
	}
	inner.Parent.RemoveChild(inner)
	inner.DataAtom, inner.Data = atom.Div, "div"
	largest.Parent.Parent.InsertBefore(inner, largest.Parent)
	return textSize(inner)
}

func isHidden(n *html.Node) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		switch a.Key {
		case "hidden":
			return a.Val != "until-found"
		case "style":
			style := strings.ReplaceAll(a.Val, " ", "")
			return strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden")
		case "class":
			return strings.Contains(a.Val, "-") && dom.HasClass(n, "sr-only", "visually-hidden", "screen-reader-text")
		}
		return false
	})
}

// dropHidden removes hidden elements, but not tabs and folds, code, formulas, or most of the page.
func dropHidden(parent *html.Node, names lexicon, pageSize int) {
	for n, next := parent.FirstChild, (*html.Node)(nil); n != nil; n = next {
		next = n.NextSibling
		switch {
		case n.Type != html.ElementNode || n.DataAtom == atom.Pre || dom.IsInert(n):
		case !isHidden(n) || dom.IsBlock(n) && (names.marksOf(n)|names.marksOf(parent)).has(namedPanel):
			dropHidden(n, names, pageSize)
		case dom.First(n, atom.Pre) == nil && dom.First(n, atom.Math) == nil && 2*textSize(n) <= pageSize:
			parent.RemoveChild(n)
		}
	}
}
