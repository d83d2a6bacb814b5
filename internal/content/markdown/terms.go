package markdown

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/content/dom"
)

// CommonMark has no list of definitions. An entry of one is written as a list item
// whose first paragraph is its terms, each in bold on a line of its own:
//
//	- **`-f`**
//	  **`--force`**
//
//	  Overwrites the file.

// definitions writes a <dl>.
func (c *converter) definitions(list *html.Node) {
	parts := partsOf(list)
	isContents := isContentsList(parts)
	for len(parts) > 0 && c.err == nil {
		terms := 0
		for terms < len(parts) && parts[terms].DataAtom == atom.Dt && isOneLine(parts[terms]) {
			terms++
			if isContents {
				break
			}
		}
		end := terms
		for end < len(parts) && parts[end].DataAtom == atom.Dd {
			end++
		}
		switch {
		case terms == 0:
			end = 1
			c.node(parts[0])
		case isContents:
			c.contentsEntry(parts[0], parts[1:end])
		default:
			c.entry(parts[:terms], parts[terms:end])
		}
		parts = parts[end:]
	}
}

// partsOf returns the children of a <dl>, with those of any <div> that groups them.
func partsOf(list *html.Node) (parts []*html.Node) {
	for n := range list.ChildNodes() {
		switch {
		case n.DataAtom == atom.Div && hasChild(n, atom.Dt):
			parts = append(parts, partsOf(n)...)
		case n.Type == html.ElementNode || n.Type == html.TextNode && strings.TrimSpace(n.Data) != "":
			parts = append(parts, n)
		}
	}
	return parts
}

func hasChild(n *html.Node, tag atom.Atom) bool {
	for child := range n.ChildNodes() {
		if child.DataAtom == tag {
			return true
		}
	}
	return false
}

// isOneLine reports whether a <dt> loses nothing by being written on one line.
func isOneLine(term *html.Node) bool {
	for n := range term.Descendants() {
		if dom.HeadingLevel(n) > 0 || n.DataAtom == atom.Pre || n.DataAtom == atom.Table || n.DataAtom == atom.Dl {
			return false
		}
	}
	return true
}

// isContentsList reports whether a <dl> is only an outline of links, which defines nothing.
func isContentsList(parts []*html.Node) bool {
	for _, n := range parts {
		switch n.DataAtom {
		case atom.Dt:
			if !isOneLine(n) || !hasLink(n) {
				return false
			}
		case atom.Dd:
			if inner := dom.FirstElement(n); inner == nil || inner.DataAtom != atom.Dl && !isList(inner) {
				return false
			}
		}
	}
	return true
}

// hasLink reports whether most of an element's text is one link.
func hasLink(n *html.Node) bool {
	return 2*len(dom.Text(dom.First(n, atom.A))) > len(dom.Text(n))
}

func (c *converter) contentsEntry(title *html.Node, nested []*html.Node) {
	c.gap(oweLine)
	c.within("- ", "  ", func() {
		c.anchored(title, func() { c.children(title) })
		for _, n := range nested {
			for inner := range n.ChildNodes() {
				c.owe(oweLine)
				if inner.DataAtom == atom.Dl {
					c.definitions(inner)
				} else {
					c.node(inner)
				}
			}
		}
	})
	c.owe(oweLine)
}

func (c *converter) entry(terms, definitions []*html.Node) {
	c.gap(oweParagraph)
	c.within("- ", "  ", func() {
		for _, term := range terms {
			c.anchored(term, func() {
				c.ownLine("", func() { c.marked("**", "**", func() { c.term(term) }) })
			})
		}
		for _, definition := range definitions {
			c.node(definition)
		}
	})
	c.owe(oweParagraph)
}

// term writes a <dt>. A signature is written as code, so that its stars and underscores need no escapes.
func (c *converter) term(n *html.Node) {
	c.isInTerm = true
	defer func() { c.isInTerm = false }()
	if !dom.HasClass(n, "sig", "signature") {
		c.children(n)
		return
	}
	// The links at its end lead to its source or to itself, and are no part of it.
	var links *html.Node
	for last := n.LastChild; last != nil && isAfterSignature(last); last = last.PrevSibling {
		links = last
	}
	var code codeReader
	code.read(n.FirstChild, links)
	c.span(dom.OneLine(string(code.text)))
	for ; links != nil; links = links.NextSibling {
		c.owe(oweSpace)
		c.node(links)
	}
}

func isAfterSignature(n *html.Node) bool {
	if n.DataAtom == atom.A {
		return isPermalink(n) || strings.HasPrefix(dom.Text(n), "[")
	}
	return n.DataAtom == atom.Br || n.Type == html.TextNode && strings.TrimSpace(n.Data) == ""
}

// termsOf returns the plain text of the terms that a block names, one on a line, and the indent of
// their definition. It returns "" for a block that is not the start of an entry.
func termsOf(block string) (terms string, indent int) {
	indent = len(block) - len(stripMarkers(block))
	if !strings.HasSuffix(block, "**") || !strings.HasSuffix(block[:indent], "- ") {
		return "", 0
	}
	var all []string
	for line := range strings.Lines(block[indent:]) {
		inner, opens := strings.CutPrefix(strings.TrimSpace(line), "**")
		inner, closes := strings.CutSuffix(inner, "**")
		if !opens || !closes || hasBoldMark(inner) {
			return "", 0
		}
		all = append(all, inlineText(inner))
	}
	return strings.Join(all, "\n"), indent
}

// hasBoldMark reports whether a line has ** outside its code.
func hasBoldMark(line string) bool {
	isCode := false
	for part := range strings.SplitSeq(line, "`") {
		if !isCode && strings.Contains(strings.ReplaceAll(part, `\*`, ""), "**") {
			return true
		}
		isCode = !isCode
	}
	return false
}
