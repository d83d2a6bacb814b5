package htmlfn

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"

	"github.com/grotto-run/grotto/internal/hostfn"
)

// read(property) returns one of the DOM's plain properties.
func (f *forest) read(n *html.Node, args hostfn.Args) (any, error) {
	isElement := n.Type == html.ElementNode
	switch property := args.String(0); {
	case property == "textContent" || property == "innerHTML" || property == "outerHTML":
		return f.serialise(n, property)
	case property == "nodeType":
		return map[html.NodeType]int{
			html.ElementNode: 1, html.TextNode: 3, html.CommentNode: 8, html.DocumentNode: 9, html.DoctypeNode: 10,
		}[n.Type], nil
	case property == "attributeNames":
		names := []string{}
		for _, attr := range n.Attr {
			names = append(names, attributeName(attr))
		}
		return names, nil
	case isElement && (property == "localName" || n.Namespace != ""):
		return n.Data, nil
	case isElement:
		return strings.ToUpper(n.Data), nil
	case property == "nodeName":
		return map[html.NodeType]string{
			html.TextNode: "#text", html.CommentNode: "#comment", html.DocumentNode: "#document", html.DoctypeNode: n.Data,
		}[n.Type], nil
	}
	return nil, nil
}

// A serialiser gathers text. Nodes may share an attribute's text, so the result
// can be far larger than the tree, and is charged for as it grows.
type serialiser struct {
	strings.Builder
	forest *forest
	held   int
	err    error
}

func (s *serialiser) add(parts ...string) {
	const step = 256 << 10
	for _, part := range parts {
		if s.err == nil {
			s.WriteString(part)
		}
	}
	if grown := s.Len() - s.held; grown > step && s.err == nil {
		s.held += grown
		s.err = s.forest.call.Hold(grown)
		if s.err == nil {
			s.err = s.forest.pacer.Check()
		}
	}
}

// addEscaped adds text with an entity in place of each of the special characters.
func (s *serialiser) addEscaped(text, special string) {
	for s.err == nil {
		index := strings.IndexAny(text, special)
		if index < 0 {
			s.add(text)
			return
		}
		char, size := utf8.DecodeRuneInString(text[index:])
		s.add(text[:index], entityOf(char))
		text = text[index+size:]
	}
}

func entityOf(char rune) string {
	switch char {
	case '&':
		return "&amp;"
	case '<':
		return "&lt;"
	case '>':
		return "&gt;"
	case '"':
		return "&quot;"
	}
	return "&nbsp;"
}

func holdsRawText(tag string) bool {
	switch tag {
	case "script", "style", "xmp", "iframe", "noembed", "noframes", "noscript", "plaintext":
		return true
	}
	return false
}

func isVoid(tag string) bool {
	switch tag {
	case "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr":
		return true
	}
	return false
}

func (f *forest) serialise(n *html.Node, property string) (any, error) {
	s := &serialiser{forest: f}
	defer func() { f.call.Release(s.held) }()
	switch {
	case property == "outerHTML":
		s.markup(n)
	case property == "innerHTML":
		for child := range n.ChildNodes() {
			s.markup(child)
		}
	case n.Type == html.TextNode || n.Type == html.CommentNode:
		return n.Data, nil
	default:
		for d := range n.Descendants() {
			if d.Type == html.TextNode {
				s.add(d.Data)
			}
		}
	}
	return s.String(), s.err
}

// markup writes as a browser does. html.Render escapes quotes and closes void
// elements, so plugins that match on the text would see something else.
func (s *serialiser) markup(n *html.Node) {
	switch n.Type {
	case html.TextNode:
		if n.Parent != nil && n.Parent.Type == html.ElementNode && holdsRawText(n.Parent.Data) {
			s.add(n.Data)
		} else {
			s.addEscaped(n.Data, "&\u00a0<>")
		}
	case html.CommentNode:
		s.add("<!--", n.Data, "-->")
	case html.DoctypeNode:
		s.add("<!DOCTYPE ", n.Data, ">")
	case html.ElementNode:
		s.add("<", n.Data)
		for _, attr := range n.Attr {
			s.add(" ", attributeName(attr), `="`)
			s.addEscaped(attr.Val, "&\u00a0\"")
			s.add(`"`)
		}
		s.add(">")
	}
	for child := n.FirstChild; child != nil && s.err == nil; child = child.NextSibling {
		s.markup(child)
	}
	if n.Type == html.ElementNode && !isVoid(n.Data) {
		s.add("</", n.Data, ">")
	}
}
