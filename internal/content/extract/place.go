package extract

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/meter"
)

// placeStreamed does what React's streaming does: it sends late content as
// <div hidden id="S:1">, for the place of <template id="B:1"> or "P:1".
func placeStreamed(candidates []*html.Node) {
	places := map[string]*html.Node{}
	var late []*html.Node
	for _, n := range candidates {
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
		n.Attr = nil
		if place == nil || !canMove(n, place) {
			continue
		}
		// What stood in for it runs to the comment that closes the boundary.
		hasFallback := strings.Contains(dom.Attr(place, "id"), "B:")
		for next := place.NextSibling; hasFallback && next != nil; next = place.NextSibling {
			if next.Type == html.CommentNode || next == n {
				break
			}
			dom.Remove(next)
		}
		dom.Remove(n)
		place.Parent.InsertBefore(n, place)
	}
}

// maxPlaceDepth keeps moves from nesting a page without end.
const maxPlaceDepth = 100

func canMove(n, place *html.Node) bool {
	depth := 0
	for ancestor := range place.Ancestors() {
		depth++
		if ancestor == n || depth > maxPlaceDepth {
			return false
		}
	}
	return place.Parent != nil
}

// attachShadow does what a browser does with a declarative shadow root: the template's
// content replaces that of its parent, whose own children go into the template's slots.
func attachShadow(template *html.Node) {
	host := template.Parent
	if host == nil {
		return
	}
	dom.Remove(template)
	slotted := map[string][]*html.Node{}
	for child := range host.ChildNodes() {
		name := dom.Attr(child, "slot")
		slotted[name] = append(slotted[name], child)
	}
	slots := slotsOf(template, nil)
	dom.SetChildren(host, slices.Collect(template.ChildNodes())...)
	for _, slot := range slots {
		name := dom.Attr(slot, "name")
		children := slotted[name]
		delete(slotted, name)
		isEmpty := !slices.ContainsFunc(children, func(n *html.Node) bool {
			return n.Type == html.ElementNode || n.Type == html.TextNode && hasInk(n.Data)
		})
		if isEmpty {
			continue // The slot shows its own content.
		}
		if canMove(nil, slot) {
			dom.SetChildren(slot, children...)
		} else {
			host.AppendChild(dom.NewElement(atom.Div, children...))
		}
	}
}

// slotsOf appends the slots under n, but for those of the shadow roots inside it.
func slotsOf(n *html.Node, slots []*html.Node) []*html.Node {
	for child := range n.ChildNodes() {
		if child.DataAtom == atom.Slot {
			slots = append(slots, child)
		}
		if child.DataAtom != atom.Template {
			slots = slotsOf(child, slots)
		}
	}
	return slots
}

// minNoscriptBytes is the least text for which a <noscript> is more than a notice.
const minNoscriptBytes = 60

// openNoscript puts in place what a <noscript> has for a reader: an image that a script
// would load, or text. visible is the size of the page's other text. It returns the size of what it added.
func openNoscript(noscript *html.Node, visible int, payer meter.Meter) int {
	if noscript.FirstChild == nil || noscript.Parent == nil {
		return 0
	}
	source, placeholder := noscript.FirstChild.Data, imageBeside(noscript)
	if placeholder != nil && hasAddress(placeholder) || len(source) < minNoscriptBytes && !strings.Contains(source, "<img") {
		return 0
	}
	doc, err := dom.Parse(source, payer)
	if err != nil {
		return 0
	}
	body := dom.First(doc, atom.Body)
	if body == nil {
		return 0
	}
	size := textSize(body)
	switch image := dom.First(body, atom.Img); {
	case size == 0 && image != nil && placeholder != nil:
		placeholder.Attr = image.Attr
		return 0
	case size == 0 && image != nil && dom.Attr(image, "alt") != "":
		dom.Rename(body, atom.Span)
	case size >= max(visible, 5*minNoscriptBytes), size >= minNoscriptBytes && !asksForScripts(dom.Text(body)):
		dom.Rename(body, atom.Div)
	default:
		return 0
	}
	dom.Remove(body)
	noscript.Parent.InsertBefore(body, noscript)
	return size
}

func asksForScripts(text string) bool {
	text = strings.ToLower(text)
	return strings.Contains(text, "javascript") || strings.Contains(text, "scripts") || strings.Contains(text, "browser")
}

// imageBeside returns the image that stands just before or after n, or nil.
func imageBeside(n *html.Node) *html.Node {
	before := n.PrevSibling
	if before != nil && before.Type == html.TextNode && !hasInk(before.Data) {
		before = before.PrevSibling
	}
	for _, sibling := range [...]*html.Node{before, n.NextSibling} {
		if sibling != nil && sibling.DataAtom == atom.Img {
			return sibling
		}
	}
	return nil
}

// hasAddress reports whether an image names its own file, and does not wait for a script to.
func hasAddress(image *html.Node) bool {
	if dom.Attr(image, "data-src") != "" || dom.Attr(image, "data-lazy-src") != "" {
		return true
	}
	source := dom.Attr(image, "src")
	isLazy := strings.Contains(dom.Attr(image, "class"), "lazy") || strings.Contains(source, "placeholder")
	return source != "" && !strings.HasPrefix(source, "data:") && !isLazy
}

// openSourceDocument puts the document that an <iframe> holds in its srcdoc in the frame's place.
func openSourceDocument(frame *html.Node, payer meter.Meter) {
	doc, err := dom.Parse(dom.Attr(frame, "srcdoc"), payer)
	if err != nil {
		return
	}
	if body := dom.First(doc, atom.Body); body != nil && textSize(body) > 0 {
		dom.Rename(frame, atom.Div)
		dom.RemoveAttributes(frame, "src", "srcdoc")
		dom.SetChildren(frame, slices.Collect(body.ChildNodes())...)
	}
}
