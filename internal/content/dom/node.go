package dom

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Lookup returns the value of an attribute, and whether n has it.
func Lookup(n *html.Node, key string) (string, bool) {
	for i := range n.Attr {
		if n.Attr[i].Key == key {
			return n.Attr[i].Val, true
		}
	}
	return "", false
}

// Attr returns the value of an attribute, or "".
func Attr(n *html.Node, key string) string {
	value, _ := Lookup(n, key)
	return value
}

// HasClass reports whether n has one of some classes.
func HasClass(n *html.Node, names ...string) bool {
	for class := range strings.FieldsSeq(Attr(n, "class")) {
		if slices.Contains(names, class) {
			return true
		}
	}
	return false
}

// First returns the first element under n with a tag, or nil.
func First(n *html.Node, tag atom.Atom) *html.Node {
	for d := range n.Descendants() {
		if d.DataAtom == tag && d.Type == html.ElementNode {
			return d
		}
	}
	return nil
}

// FirstElement returns the first child of n that is an element, or nil. A nil n has none.
func FirstElement(n *html.Node) *html.Node {
	if n == nil || n.FirstChild == nil {
		return nil
	}
	if n.FirstChild.Type == html.ElementNode {
		return n.FirstChild
	}
	return NextElement(n.FirstChild)
}

// NextElement returns the first sibling after n that is an element, or nil.
func NextElement(n *html.Node) *html.Node {
	n = n.NextSibling
	for n != nil && n.Type != html.ElementNode {
		n = n.NextSibling
	}
	return n
}

// Elements returns the children of n that are elements.
func Elements(n *html.Node) (elements []*html.Node) {
	for child := FirstElement(n); child != nil; child = NextElement(child) {
		elements = append(elements, child)
	}
	return elements
}

// HasMoreNodes reports whether there are more than limit nodes under n.
func HasMoreNodes(n *html.Node, limit int) bool {
	for range n.Descendants() {
		limit--
		if limit < 0 {
			return true
		}
	}
	return false
}

// Text returns the text under n, but for scripts and styles, on one line. A nil n has none.
func Text(n *html.Node) string { return OneLine(RawText(n)) }

// RawText is [Text], with the white space as it is.
func RawText(n *html.Node) string {
	if n == nil {
		return ""
	}
	var text strings.Builder
	for d := range n.Descendants() {
		if d.Type == html.TextNode && d.Parent.DataAtom != atom.Script && d.Parent.DataAtom != atom.Style {
			text.WriteString(d.Data)
		}
	}
	return text.String()
}

// CharBefore returns the last character of the sibling before n, or a space.
func CharBefore(n *html.Node) rune {
	n = n.PrevSibling
	for n != nil && n.LastChild != nil {
		n = n.LastChild
	}
	if n == nil || n.Type != html.TextNode {
		return ' '
	}
	char, _ := utf8.DecodeLastRuneInString(n.Data)
	return char
}

// CharAfter returns the first character of the sibling after n. It returns a space if
// there is none, or if that sibling is raised or lowered.
func CharAfter(n *html.Node) rune {
	n = n.NextSibling
	for n != nil && n.FirstChild != nil && n.DataAtom != atom.Sup && n.DataAtom != atom.Sub {
		n = n.FirstChild
	}
	if n == nil || n.Type != html.TextNode {
		return ' '
	}
	char, _ := utf8.DecodeRuneInString(n.Data)
	return char
}

// OneLine turns each run of white space into one space, and trims the ends.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// IsBlock reports whether a browser sets an element apart from the text around it.
func IsBlock(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Caption, atom.Center, atom.Dd,
		atom.Details, atom.Dialog, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer,
		atom.Form, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hgroup, atom.Hr, atom.Legend,
		atom.Li, atom.Main, atom.Menu, atom.Nav, atom.Ol, atom.P, atom.Pre, atom.Section, atom.Summary, atom.Table,
		atom.Tbody, atom.Td, atom.Tfoot, atom.Th, atom.Thead, atom.Tr, atom.Ul:
		return true
	}
	return false
}

// HeadingLevel returns 1 for <h1>, and so on, and 0 for any other node.
func HeadingLevel(n *html.Node) int {
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return int(n.Data[1] - '0')
	}
	return 0
}

// IsInert reports whether an element holds nothing to read, as a script or a control does.
func IsInert(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Head, atom.Style, atom.Noscript, atom.Template, atom.Svg, atom.Iframe, atom.Object, atom.Canvas,
		atom.Video, atom.Audio, atom.Select, atom.Textarea, atom.Datalist, atom.Noframes, atom.Noembed, atom.Title:
		return true
	case atom.Script:
		return !strings.HasPrefix(Attr(n, "type"), "math/tex")
	}
	return false
}
