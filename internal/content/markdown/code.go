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
	switch n.DataAtom {
	case atom.Pre:
		return true
	case atom.Table, atom.Td, atom.Div:
		// Some highlighters give each line a row or a <div>, and use no <pre>.
		return dom.HasClass(n, "js-file-line-container", "syntaxhighlighter", "cm-content")
	case atom.Code:
		return dom.First(n, atom.Pre) == nil && (dom.First(n, atom.Br) != nil || dom.First(n, atom.Div) != nil || ownLanguage(n) != "" && strings.Contains(codeText(n), "\n"))
	}
	return false
}

// isCodeFurniture knows the line numbers and buttons that highlighters add.
func isCodeFurniture(n *html.Node) bool {
	return len(n.Attr) > 0 && dom.HasClass(n, "linenos", "lineno", "linenodiv", "line-numbers-rows", "line-number", "linenumber", "rouge-gutter",
		"lnt", "ln", "hljs-ln-numbers", "blob-num", "react-syntax-highlighter-line-number", "copy-button", "copybtn") && n.DataAtom != atom.Pre ||
		n.DataAtom == atom.Td && dom.HasClass(n, "gutter")
}

// codeText returns the text of code, with a line break wherever a browser shows one.
func codeText(root *html.Node) string {
	var text []byte
	endLine := func() {
		if len(text) > 0 && text[len(text)-1] != '\n' {
			text = append(text, '\n')
		}
	}
	var walk func(parent *html.Node)
	walk = func(parent *html.Node) {
		afterLine := false
		for n := parent.FirstChild; n != nil; n = n.NextSibling {
			isLine := n.DataAtom == atom.Div || n.DataAtom == atom.Tr || n.DataAtom == atom.Li || n.DataAtom == atom.P || dom.HasClass(n, "line", "token-line", "code-line")
			switch {
			case n.Type == html.TextNode && (parent.DataAtom == atom.Tr || parent.DataAtom == atom.Tbody || parent.DataAtom == atom.Table):
			case n.Type == html.TextNode && afterLine:
				text = append(text, strings.TrimPrefix(n.Data, "\n")...)
			case n.Type == html.TextNode:
				text = append(text, n.Data...)
			case n.DataAtom == atom.Br && !afterLine:
				text = append(text, '\n')
			case n.DataAtom == atom.Button || dom.IsInert(n) || isCodeFurniture(n):
			case isLine:
				endLine()
				start := len(text)
				if walk(n); len(text) == start && (n.DataAtom != atom.Div || dom.HasClass(n, "line", "token-line", "code-line", "ec-line", "cm-line")) {
					text = append(text, '\n')
				}
				endLine()
			default:
				walk(n)
			}
			afterLine = isLine
		}
	}
	walk(root)
	text = bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" "))
	return strings.TrimRight(strings.TrimLeft(strings.ReplaceAll(string(text), "\r", ""), "\n"), " \t\n")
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
	c.span(dom.Text(n))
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
	for n, up := block, 0; n != nil && up < 7; n, up = n.Parent, up+1 {
		if name := ownLanguage(n); name != "" {
			return name
		}
	}
	return ""
}

func ownLanguage(n *html.Node) string {
	candidates := []string{dom.Attr(n, "data-language"), dom.Attr(n, "data-lang"), dom.Attr(n, "data-tagsearch-lang")}
	if n.DataAtom == atom.Pre {
		candidates = append(candidates, dom.Attr(n, "lang"))
	}
	class := dom.Attr(n, "class")
	classes := strings.Fields(class[:min(len(class), 512)])
	for i, class := range classes {
		for _, prefix := range [...]string{"language-", "lang-", "highlight-source-", "highlight-text-", "highlight-", "brush:", "mw-highlight-lang-", "src-"} {
			if name, ok := strings.CutPrefix(class, prefix); ok && n.DataAtom != atom.Body && n.DataAtom != atom.Html {
				candidates = append(candidates, name)
				break
			}
		}
		// These are followed by the bare name.
		if slices.Contains([]string{"brush:", "sourceCode", "hljs", "highlight", "syntaxhighlighter"}, class) && i+1 < len(classes) && !strings.Contains(classes[i+1], "-") {
			candidates = append(candidates, classes[i+1])
		} else if class == "hljs" && i > 0 && !strings.Contains(classes[0], "-") {
			candidates = append(candidates, classes[0])
		}
	}
	for _, name := range candidates {
		name = strings.ToLower(strings.TrimSuffix(name, ";"))
		if name != "" && len(name) < 24 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789+#-_") == "" &&
			!slices.Contains([]string{"default", "none", "plain", "plaintext", "text", "undefined", "en", "notranslate", "highlight", "wrapper", "container", "nogutter"}, name) {
			return name
		}
	}
	return ""
}
