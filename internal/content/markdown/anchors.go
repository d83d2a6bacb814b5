package markdown

import (
	"cmp"
	"slices"
	"sort"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/dom"
)

const (
	// maxAnchors bounds those of a document, and maxAnchorBytes the id of one.
	maxAnchors     = 100_000
	maxAnchorBytes = 512
)

// AnchorAt returns the id that best names the line at an offset of a page's Markdown, or "".
// That is the id of the smallest element that begins there and has text, or else the first.
func AnchorAt(anchors []abi.Anchor, offset int) string {
	var best abi.Anchor
	first := sort.Search(len(anchors), func(i int) bool { return anchors[i].Start >= offset })
	for _, anchor := range anchors[first:] {
		if anchor.Start != offset {
			break
		}
		if best.ID == "" || anchor.End > offset && (best.End == offset || anchor.End < best.End) {
			best = anchor
		}
	}
	return best.ID
}

// anchored runs write, and notes where its output lies if n has an id.
func (c *converter) anchored(n *html.Node, write func()) {
	id := dom.Attr(n, "id")
	if id == "" && n.DataAtom == atom.A {
		id = dom.Attr(n, "name")
	}
	if id == "" || len(id) > maxAnchorBytes || len(c.anchors) == maxAnchors {
		write()
		return
	}
	index, before := len(c.anchors), len(c.out)
	anchor := abi.Anchor{ID: id, Start: before}
	if c.joiner != "" {
		// One at the very end of a heading names that heading, and not what follows.
		anchor.Start = c.cellStart - 1
	}
	c.anchors = append(c.anchors, anchor)
	write()
	if len(c.out) > before {
		c.anchors[index].End = len(c.out)
	}
}

// placedAnchors returns the anchors, each moved to the start of the line that has its first text.
func (c *converter) placedAnchors() []abi.Anchor {
	slices.SortStableFunc(c.anchors, func(a, b abi.Anchor) int { return cmp.Compare(a.Start, b.Start) })
	at, lineStart := 0, 0
	for i := range c.anchors {
		anchor := &c.anchors[i]
		for ; at < len(c.out) && (at < anchor.Start || c.out[at] == '\n'); at++ {
			if c.out[at] == '\n' {
				lineStart = at + 1
			}
		}
		anchor.Start, anchor.End = lineStart, min(max(anchor.End, lineStart), len(c.out))
	}
	return c.anchors
}
