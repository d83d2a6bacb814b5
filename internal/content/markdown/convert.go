// Package markdown writes HTML as lean Markdown, and reads Markdown for its
// blocks, links and plain text. All of it takes time in step with the input.
package markdown

import (
	"cmp"
	"net/url"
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
	footnotes   map[string]string
	payer       meter.Meter
	pacer       dom.Pacer
	nodes, held int
	err         error
}

// FromHTML converts a node and all under it. Links are resolved against base,
// which may be nil.
func FromHTML(root *html.Node, base *url.URL, payer meter.Meter) (string, error) {
	c := &converter{base: base, footnotes: map[string]string{}, payer: payer, pacer: dom.NewPacer(payer.Check)}
	defer func() { payer.Release(c.held) }()
	c.node(root)
	return string(c.out), c.err
}

func (c *converter) children(n *html.Node) {
	for child := n.FirstChild; child != nil && c.err == nil; child = child.NextSibling {
		c.node(child)
	}
}

func (c *converter) node(n *html.Node) {
	if c.nodes++; c.nodes%64 == 0 {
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
	case n.Type != html.ElementNode || dom.IsInert(n) || isCodeFurniture(n) || c.math(n):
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
	case c.joiner != "" && !isList(n):
		content()
	case level > 0:
		c.heading(n, level)
	case isList(n):
		c.list(n)
	case n.DataAtom == atom.Table && isDataTable(n):
		c.table(n)
	case n.DataAtom == atom.Hr:
		if len(c.out) > 0 && len(c.containers) == 0 && n.NextSibling != nil {
			c.line("---")
		}
	case n.DataAtom == atom.Blockquote || dom.HasClass(n, "admonition", "callout", "markdown-alert", "theme-admonition") || dom.Attr(n, "role") == "note":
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

func (c *converter) heading(n *html.Node, level int) {
	before := c.writer
	before.marks = append([]mark(nil), c.marks...)
	c.line(strings.Repeat("#", level) + " ")
	start := len(c.out)
	c.flat(" ", func() { c.children(n) })
	if len(c.out) == start {
		before.out = c.out[:len(before.out)]
		c.writer = before
	}
}

func isList(n *html.Node) bool {
	return n.DataAtom == atom.Ul || n.DataAtom == atom.Ol || n.DataAtom == atom.Menu
}

func (c *converter) list(n *html.Node) {
	number, err := strconv.Atoi(dom.Attr(n, "start"))
	if err != nil || number < 0 || number > 1e8 {
		number = 1
	}
	for item := n.FirstChild; item != nil && c.err == nil; item = item.NextSibling {
		if isList(item) {
			// A list straight inside a list belongs to the item before it.
			c.owe(oweLine)
			c.within("  ", "  ", func() { c.list(item) })
			continue
		} else if item.DataAtom != atom.Li {
			c.node(item)
			continue
		}
		marker := "- "
		if n.DataAtom == atom.Ol {
			marker = strconv.Itoa(number) + ". "
			number++
		}
		indent := strings.Repeat(" ", len(marker))
		if label, ok := c.footnotes[dom.Attr(item, "id")]; ok {
			marker, indent = "[^"+label+"]: ", "    "
		}
		c.owe(oweLine)
		before := len(c.out)
		c.within(marker, indent, func() { c.children(item) })
		if len(c.out) > before {
			c.owed = min(c.owed, oweLine) // Items stay close, even if each is a paragraph.
		}
		c.owe(oweLine)
	}
}
