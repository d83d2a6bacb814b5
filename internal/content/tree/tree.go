// Package tree builds HTML trees. The readers of other formats make one, so that package markdown
// is the only place that knows how to write and escape Markdown.
package tree

import (
	"strconv"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Add returns a new element, which is the last child of parent unless that is nil.
// attributes are names and values in turn.
func Add(parent *html.Node, tag string, attributes ...string) *html.Node {
	node := &html.Node{Type: html.ElementNode, Data: tag, DataAtom: atom.Lookup([]byte(tag))}
	for i := 0; i+1 < len(attributes); i += 2 {
		node.Attr = append(node.Attr, html.Attribute{Key: attributes[i], Val: attributes[i+1]})
	}
	if parent != nil {
		parent.AppendChild(node)
	}
	return node
}

// AddText adds text, if there is any, to the end of parent.
func AddText(parent *html.Node, text string) {
	if text != "" {
		parent.AppendChild(&html.Node{Type: html.TextNode, Data: text})
	}
}

// AddLink returns a link at the end of parent. If one to the same target is there already, it is that one.
func AddLink(parent *html.Node, target string) *html.Node {
	if last := parent.LastChild; last != nil && last.DataAtom == atom.A && last.Attr[0].Val == target {
		return last
	}
	return Add(parent, "a", "href", target)
}

// AddList adds a list whose first item has a number, or that has bullets if the number is 0.
func AddList(parent *html.Node, number int) *html.Node {
	if number == 0 {
		return Add(parent, "ul")
	}
	return Add(parent, "ol", "start", strconv.Itoa(number))
}
