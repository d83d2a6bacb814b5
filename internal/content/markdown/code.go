package markdown

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/content/dom"
)

func isCodeBlock(n *html.Node) bool {
	if n.DataAtom != atom.Code {
		return dom.IsCodeBlock(n)
	}
	if n.FirstChild == nil || dom.First(n, atom.Pre) != nil {
		return false
	}
	if dom.First(n, atom.Br) != nil || dom.First(n, atom.Div) != nil {
		return true
	}
	return (ownLanguage(n) != "" || dom.KeepsSpaces(n)) && strings.Contains(codeText(n), "\n")
}

// isCodeFurniture knows, by their names, the line numbers and buttons that highlighters add.
func isCodeFurniture(n *html.Node) bool {
	for class := range strings.FieldsSeq(dom.Attr(n, "class")) {
		switch class {
		case "copy-button", "copybtn", "line-numbers-rows":
			return n.DataAtom != atom.Pre
		case "linenos", "lineno", "linenodiv", "line-number", "linenumber", "rouge-gutter", "gutter", "lnt", "ln",
			"hljs-ln-numbers", "blob-num", "react-syntax-highlighter-line-number", "line-numbers":
			return isLineNumbers(n)
		}
	}
	return false
}

// isLineNumbers reports whether an element has numbers and no other text.
func isLineNumbers(n *html.Node) bool {
	found := false
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			if strings.Trim(d.Data, "0123456789:.| \u00a0\t\r\n") != "" {
				return false
			}
			found = found || strings.ContainsAny(d.Data, "0123456789")
		}
	}
	return found
}

// isGutter reports whether an element inside code is line numbers that the page keeps out of what is copied.
func isGutter(n *html.Node) bool {
	if len(n.Attr) == 0 || !isLineNumbers(n) {
		return false
	}
	style := strings.ReplaceAll(dom.Attr(n, "style"), " ", "")
	class := strings.ToLower(dom.Attr(n, "class"))
	namesLines := strings.Contains(class, "line") && (strings.Contains(class, "num") || strings.Contains(class, "no"))
	return namesLines || strings.Contains(style, "user-select:none") || dom.Attr(n, "aria-hidden") == "true" ||
		strings.Contains(class, "gutter") || strings.Contains(class, "select-none") || strings.Contains(class, "noselect")
}

// isGutterCell reports whether a cell only counts the lines of the code in the next one.
func isGutterCell(cell *html.Node) bool {
	if cell.DataAtom != atom.Td || dom.FirstElement(cell.Parent) != cell || !isLineNumbers(cell) {
		return false
	}
	next := dom.NextElement(cell)
	if next == nil || dom.NextElement(next) != nil || dom.First(next, atom.Pre) == nil {
		return false
	}
	numbers := strings.Fields(codeText(cell))
	return dom.First(cell, atom.Pre) != nil || len(numbers) > 1
}

// codeText returns the text of code, with a line break wherever a browser shows one.
func codeText(root *html.Node) string {
	var code codeReader
	code.read(root.FirstChild, nil)
	text := strings.ReplaceAll(strings.ReplaceAll(string(code.text), "\u00a0", " "), "\r", "")
	return strings.TrimRight(strings.TrimLeft(text, "\n"), " \t\n")
}

// A codeReader gathers the text of code.
type codeReader struct{ text []byte }

func (r *codeReader) endLine() {
	if len(r.text) > 0 && r.text[len(r.text)-1] != '\n' {
		r.text = append(r.text, '\n')
	}
}

// read adds the siblings from first up to end, which is nil for all.
func (r *codeReader) read(first, end *html.Node) {
	isAfterLine := false
	for n := first; n != end; n = n.NextSibling {
		isLine := isCodeLine(n)
		switch {
		case n.Type == html.TextNode && isBetweenLines(n):
		case n.Type == html.TextNode && isAfterLine:
			r.text = append(r.text, strings.TrimPrefix(n.Data, "\n")...)
		case n.Type == html.TextNode:
			r.text = append(r.text, n.Data...)
		case n.DataAtom == atom.Br && !isAfterLine:
			r.text = append(r.text, '\n')
		case n.DataAtom == atom.Button || dom.IsInert(n) || isCodeFurniture(n) || isGutter(n):
		case n.DataAtom == atom.Sup || n.DataAtom == atom.Sub:
			opening, closing := scriptMarks(n)
			r.text = append(r.text, opening...)
			r.read(n.FirstChild, nil)
			r.text = append(r.text, closing...)
		case isLine:
			r.readLine(n)
		default:
			r.read(n.FirstChild, nil)
		}
		isAfterLine = isLine
	}
}

func (r *codeReader) readLine(n *html.Node) {
	r.endLine()
	start := len(r.text)
	r.read(n.FirstChild, nil)
	if len(r.text) == start && (n.DataAtom != atom.Div || dom.IsNamedLine(n)) {
		r.text = append(r.text, '\n')
	}
	r.endLine()
}

func isCodeLine(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Div, atom.Tr, atom.Li, atom.P:
		return true
	}
	return dom.IsNamedLine(n)
}

// isBetweenLines reports whether a text only indents the HTML of a table's cells, or of the boxes of lines.
func isBetweenLines(text *html.Node) bool {
	switch text.Parent.DataAtom {
	case atom.Tr, atom.Tbody, atom.Table:
		return true
	}
	isBox := func(n *html.Node) bool { return n != nil && n.DataAtom == atom.Div }
	return (isBox(text.PrevSibling) || isBox(text.NextSibling)) && strings.TrimSpace(text.Data) == "" &&
		strings.Count(text.Data, "\n") == 1
}

func (c *converter) codeBlock(n *html.Node) {
	code := codeText(n)
	if code == "" {
		return
	}
	c.gap(oweParagraph)
	if c.joiner != "" {
		for line := range strings.SplitSeq(code, "\n") {
			c.owe(oweLine)
			c.span(line)
		}
		return
	}
	fence := fenceFor(code, 3)
	c.line(fence + language(n))
	for line := range strings.SplitSeq(code, "\n") {
		c.line(line)
	}
	c.line(fence)
	c.owe(oweParagraph)
}

func (c *converter) inlineCode(n *html.Node) {
	if dom.First(n, atom.Pre) != nil {
		c.children(n)
		return
	}
	if first := n.FirstChild; first != nil && strings.HasPrefix(first.Data, " ") {
		c.owe(oweSpace)
	}
	var code codeReader
	code.read(n.FirstChild, nil)
	c.span(dom.OneLine(string(code.text)))
	if last := n.LastChild; last != nil && strings.HasSuffix(last.Data, " ") {
		c.owe(oweSpace)
	}
}

func (c *converter) span(code string) {
	if strings.TrimSpace(code) == "" {
		return
	}
	fence := fenceFor(code, 1)
	if len(fence) > 1 {
		code = " " + code + " "
	}
	if bytes.HasSuffix(c.out, []byte("`")) {
		c.owe(oweSpace) // Two spans that touch would read as one.
	}
	c.raw(fence + code + fence)
}

// language looks for a block's language on its <code>, on itself and on its wrappers.
func language(block *html.Node) string {
	if code := dom.First(block, atom.Code); code != nil && ownLanguage(code) != "" {
		return ownLanguage(code)
	}
	// A wrapper is read again for each block in it, so one with a vast number of attributes ends the search.
	for n, up := block, 0; n != nil && up < 7 && len(n.Attr) < 64; n, up = n.Parent, up+1 {
		if name := ownLanguage(n); name != "" {
			return name
		}
	}
	return ""
}

var (
	// languagePrefixes stand before the name of a language, in one class.
	languagePrefixes = [...]string{
		"language-", "lang-", "highlight-source-", "highlight-text-", "highlight-", "brush:", "mw-highlight-lang-", "src-",
	}
	// languageIntroducers are classes that the bare name of a language follows.
	languageIntroducers = [...]string{"brush:", "sourceCode", "hljs", "highlight", "syntaxhighlighter"}
	// notLanguages are found where a language would be.
	notLanguages = [...]string{
		"default", "none", "plain", "plaintext", "text", "undefined", "en", "notranslate", "highlight", "wrapper",
		"container", "nogutter",
	}
)

func ownLanguage(n *html.Node) string {
	if n.DataAtom == atom.Body || n.DataAtom == atom.Html {
		return ""
	}
	candidates := []string{dom.Attr(n, "data-language"), dom.Attr(n, "data-lang"), dom.Attr(n, "data-tagsearch-lang")}
	if n.DataAtom == atom.Pre {
		candidates = append(candidates, dom.Attr(n, "lang"))
	}
	class := dom.Attr(n, "class")
	classes := strings.Fields(class[:min(len(class), 512)])
	for i, class := range classes {
		for _, prefix := range languagePrefixes {
			if name, ok := strings.CutPrefix(class, prefix); ok {
				candidates = append(candidates, name)
				break
			}
		}
		isBeforeName := i+1 < len(classes) && !strings.Contains(classes[i+1], "-")
		if isBeforeName && slices.Contains(languageIntroducers[:], class) {
			candidates = append(candidates, classes[i+1])
		} else if class == "hljs" && i > 0 && !strings.Contains(classes[0], "-") {
			candidates = append(candidates, classes[0])
		}
	}
	for _, name := range candidates {
		if name == "" || len(name) >= 24 {
			continue
		}
		name = strings.ToLower(strings.TrimSuffix(name, ";"))
		isName := name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789+#-_") == ""
		if isName && !slices.Contains(notLanguages[:], name) {
			return name
		}
	}
	return ""
}
