package dom

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// IsCodeBlock reports whether an element is a block of code. Some highlighters use no <pre>:
// they give each line a row or a <div>, or leave the spaces to a style.
func IsCodeBlock(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Pre, atom.Xmp, atom.Listing:
		return true
	case atom.Table, atom.Td, atom.Div:
		if len(n.Attr) == 0 {
			return false
		}
		return HasClass(n, "js-file-line-container", "syntaxhighlighter", "cm-content", "CodeMirror-code") ||
			n.DataAtom == atom.Div && isNamedCode(n) && holdsOnlyLines(n)
	}
	return false
}

// KeepsSpaces reports whether an element's own style shows its spaces and line breaks as they are, and wraps no line.
func KeepsSpaces(n *html.Node) bool {
	_, rest, found := strings.Cut(Attr(n, "style"), "white-space:")
	value, _, _ := strings.Cut(rest, ";")
	return found && strings.TrimSpace(value) == "pre" || HasClass(n, "whitespace-pre")
}

// IsNamedLine reports whether a highlighter's class says that an element is one line of code.
func IsNamedLine(n *html.Node) bool {
	return HasClass(n, "line", "token-line", "code-line", "ec-line", "cm-line", "view-line")
}

func isNamedCode(n *html.Node) bool {
	for class := range strings.FieldsSeq(Attr(n, "class")) {
		switch class {
		case "code", "codeblock", "code-block", "codeBlock", "code_block", "code-snippet", "code-sample", "sourcecode",
			"sourceCode", "source-code", "codehilite", "hljs", "programlisting", "fragment", "verbatim", "terminal", "pre":
			return true
		case "highlight":
			return Attr(n, "data-lang") != "" || strings.Contains(Attr(n, "class"), "language-")
		}
		if strings.HasPrefix(class, "language-") {
			return true
		}
	}
	style := Attr(n, "style")
	return KeepsSpaces(n) || strings.Contains(style, "monospace") && strings.Contains(style, "pre-wrap")
}

// holdsOnlyLines reports whether an element has several lines, and none of the structure of prose.
func holdsOnlyLines(n *html.Node) bool {
	breaks := 0
	for d := range n.Descendants() {
		switch {
		case d.Type == html.TextNode:
			breaks += strings.Count(strings.TrimSpace(d.Data), "\n")
			if d.PrevSibling != nil && d.NextSibling != nil && strings.Contains(d.Data, "\n") {
				breaks++
			}
		case d.DataAtom == atom.Br, d.DataAtom == atom.Div && (IsNamedLine(d) || d.Parent == n && len(d.Attr) == 0):
			breaks++
		case IsBlock(d), d.DataAtom == atom.Img:
			return false
		}
	}
	return breaks > 0
}
