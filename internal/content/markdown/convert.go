// Package markdown writes HTML as lean Markdown, and reads Markdown for its
// blocks, links and plain text. All of it takes time in step with the input.
package markdown

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/meter"
)

// MaxBytes bounds the Markdown of one document.
const MaxBytes = 64 << 20

type converter struct {
	writer
	base *url.URL
	// footnotes holds the label of each note that has been referred to, by its id.
	footnotes map[string]string
	anchors   []abi.Anchor
	isInTerm  bool

	payer       meter.Meter
	pacer       dom.Pacer
	nodes, held int
	err         error
}

// FromHTML converts a node and all under it. Links are resolved against base, which may be nil.
func FromHTML(root *html.Node, base *url.URL, payer meter.Meter) (string, error) {
	document, _, err := Convert([]*html.Node{root}, base, payer)
	return document, err
}

// Convert converts elements, each as a block of its own, and also returns where their ids lead.
// Rows that follow one another make one table.
func Convert(elements []*html.Node, base *url.URL, payer meter.Meter) (string, []abi.Anchor, error) {
	c := &converter{base: base, footnotes: map[string]string{}, payer: payer, pacer: dom.NewPacer(payer.Check)}
	defer func() { payer.Release(c.held) }()
	for len(elements) > 0 && c.err == nil {
		c.owe(oweParagraph)
		rows := 0
		for rows < len(elements) && elements[rows].DataAtom == atom.Tr && elements[rows].Parent == elements[0].Parent {
			rows++
		}
		if rows > 1 {
			c.rows(elements[:rows])
		} else {
			c.node(elements[0])
		}
		elements = elements[max(rows, 1):]
	}
	return string(c.out), c.placedAnchors(), c.err
}

func (c *converter) children(n *html.Node) {
	for child := n.FirstChild; child != nil && c.err == nil; child = child.NextSibling {
		c.node(child)
	}
}

func (c *converter) node(n *html.Node) {
	c.nodes++
	if c.nodes%64 == 0 {
		// Links and tables can make the Markdown far larger than its HTML.
		c.err = cmp.Or(c.err, c.pacer.Check(), c.payer.Hold(2*cap(c.out)-c.held))
		c.held = 2 * cap(c.out)
	}
	if len(c.out) > MaxBytes {
		c.err = abi.Errorf(abi.CodeLimitExceeded, "its Markdown is larger than the limit of %d MiB", MaxBytes>>20)
	}
	switch {
	case c.err != nil:
	case n.Type == html.TextNode:
		c.text(n.Data)
	case n.Type == html.DocumentNode:
		c.children(n)
	case n.Type == html.ElementNode:
		c.anchored(n, func() { c.element(n) })
	}
}

func (c *converter) element(n *html.Node) {
	switch {
	case n.DataAtom == atom.Iframe || n.DataAtom == atom.Frame:
		c.frame(n)
	case dom.IsInert(n) || isCodeFurniture(n) || isGutterCell(n) || c.math(n):
	case isCodeBlock(n):
		c.codeBlock(n)
	case dom.IsBlock(n):
		c.block(n)
	default:
		c.inline(n)
	}
}

func (c *converter) block(n *html.Node) {
	content := func() { c.children(n) }
	gap := oweParagraph
	if n.DataAtom == atom.Li || isList(n) && n.Parent != nil && n.Parent.DataAtom == atom.Li {
		gap = oweLine
	}
	c.gap(gap)
	switch level := dom.HeadingLevel(n); {
	case c.joiner != "" && n.DataAtom == atom.Tr:
		c.flatRow(n)
	case c.joiner != "" && !isList(n):
		content()
	case level > 0:
		c.ownLine(strings.Repeat("#", level)+" ", content)
	case isList(n):
		c.list(n)
	case n.DataAtom == atom.Dl:
		c.definitions(n)
	case n.DataAtom == atom.Table && isDataTable(n):
		c.table(n)
	case n.DataAtom == atom.Hr:
		if len(c.out) > 0 && len(c.containers) == 0 && n.NextSibling != nil {
			c.line("---")
		}
	case isSetApart(n):
		c.within("> ", "> ", content)
	default:
		content()
	}
	c.owe(gap)
}

// gap owes a break before a block, but no more than is owed at the start of a list item.
func (c *converter) gap(gap int) {
	if c.shown == len(c.containers) || c.owed < oweLine {
		c.owe(gap)
	}
}

// isSetApart reports whether a block is a quotation or a note, which are both written as a quotation.
func isSetApart(n *html.Node) bool {
	return n.DataAtom == atom.Blockquote || dom.Attr(n, "role") == "note" || isTitledNote(n) ||
		dom.HasClass(n, "admonition", "callout", "markdown-alert", "theme-admonition")
}

// isTitledNote reports whether a block is a note under a minor heading of its own, such as "Tip".
// Such a heading must not end the section that the note is in.
func isTitledNote(n *html.Node) bool {
	if !dom.HasClass(n, "note", "tip", "important", "caution", "warning") {
		return false
	}
	children := dom.Elements(n)
	isHeading := func(child *html.Node) bool { return dom.HeadingLevel(child) > 0 }
	return len(children) > 0 && dom.HeadingLevel(children[0]) >= 3 && !slices.ContainsFunc(children[1:], isHeading)
}

// ownLine runs write on one line after a prefix, and leaves no trace if it writes nothing.
func (c *converter) ownLine(prefix string, write func()) {
	before := c.writer
	before.marks = slices.Clone(c.marks)
	c.owe(oweLine)
	c.settle()
	c.out = append(c.out, prefix...)
	start := len(c.out)
	c.flat(" ", write)
	if len(c.out) == start {
		before.out = c.out[:len(before.out)]
		c.writer = before
	}
}

// startsWithHeading reports whether the first text under n is that of a heading.
func startsWithHeading(n *html.Node) bool {
	seen := 0
	for d := range n.Descendants() {
		seen++
		switch {
		case dom.HeadingLevel(d) > 0:
			return true
		case seen > 32, d.Type == html.TextNode && strings.TrimSpace(d.Data) != "":
			return false
		}
	}
	return false
}

// maxItemNumber keeps the number of an item within the nine digits that Markdown allows.
const maxItemNumber = 1e8

func isList(n *html.Node) bool {
	return n.DataAtom == atom.Ul || n.DataAtom == atom.Ol || n.DataAtom == atom.Menu
}

func (c *converter) list(n *html.Node) {
	number, step := 1, 1
	if _, isReversed := dom.Lookup(n, "reversed"); isReversed {
		number, step = len(dom.Elements(n)), -1
	}
	if start, err := strconv.Atoi(dom.Attr(n, "start")); err == nil && 0 <= start && start <= maxItemNumber {
		number = start
	}
	for item := n.FirstChild; item != nil && c.err == nil; item = item.NextSibling {
		if isList(item) {
			// A list straight inside a list belongs to the item before it.
			c.owe(oweLine)
			c.within("  ", "  ", func() { c.list(item) })
			continue
		}
		if item.DataAtom != atom.Li {
			c.node(item)
			continue
		}
		if n.DataAtom != atom.Ol && len(c.containers) == 0 && startsWithHeading(item) {
			// The item is a section of the page. Its heading would be none inside a list.
			c.owe(oweParagraph)
			c.anchored(item, func() { c.children(item) })
			c.owe(oweParagraph)
			continue
		}
		marker := "- "
		if n.DataAtom == atom.Ol {
			if value, err := strconv.Atoi(dom.Attr(item, "value")); err == nil && 0 <= value && value <= maxItemNumber {
				number = value
			}
			marker = strconv.Itoa(number) + ". "
			number = max(number+step, 0)
		}
		indent := strings.Repeat(" ", len(marker))
		if label, ok := c.footnotes[dom.Attr(item, "id")]; ok {
			marker, indent = "[^"+label+"]: ", "    "
		}
		c.owe(oweLine)
		before := len(c.out)
		c.within(marker, indent, func() { c.anchored(item, func() { c.children(item) }) })
		if len(c.out) > before {
			c.owed = min(c.owed, oweLine) // Items stay close, even if each is a paragraph.
		}
		c.owe(oweLine)
	}
}
