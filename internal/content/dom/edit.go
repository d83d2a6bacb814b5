package dom

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// NewElement returns an element with some children, which it takes from where they were.
func NewElement(tag atom.Atom, children ...*html.Node) *html.Node {
	n := &html.Node{Type: html.ElementNode, DataAtom: tag, Data: tag.String()}
	for _, child := range children {
		Remove(child)
		n.AppendChild(child)
	}
	return n
}

// NewText returns a node of text.
func NewText(text string) *html.Node { return &html.Node{Type: html.TextNode, Data: text} }

// Rename gives an element another tag.
func Rename(n *html.Node, tag atom.Atom) { n.DataAtom, n.Data, n.Namespace = tag, tag.String(), "" }

// Remove takes a node from its parent, if it has one.
func Remove(n *html.Node) {
	if n.Parent != nil {
		n.Parent.RemoveChild(n)
	}
}

// SetChildren makes children the only ones of n, and takes them from where they were.
func SetChildren(n *html.Node, children ...*html.Node) {
	for n.FirstChild != nil {
		n.RemoveChild(n.FirstChild)
	}
	for _, child := range children {
		Remove(child)
		n.AppendChild(child)
	}
}

// RemoveAttributes removes those with some keys.
func RemoveAttributes(n *html.Node, keys ...string) {
	n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return slices.Contains(keys, a.Key) })
}
