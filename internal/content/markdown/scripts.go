package markdown

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/content/dom"
)

// script writes a superscript or a subscript, so that 2<sup>n+1</sup> reads as neither 2n+1 nor 2^n+1.
func (c *converter) script(n *html.Node) {
	if n.DataAtom == atom.Sup && c.footnoteReference(n) {
		return
	}
	if digits, ok := loweredDigits(n); ok {
		c.text(digits)
		return
	}
	opening, closing := scriptMarks(n)
	if opening != "" {
		c.text(opening)
	}
	c.children(n)
	if closing != "" {
		owed := c.owed
		c.owed = oweNothing
		c.text(closing)
		c.owe(owed)
	}
}

// footnoteReference writes a superscript that links to a note on the page, and reports whether n is one.
func (c *converter) footnoteReference(n *html.Node) bool {
	text, isShort := shortText(n)
	if !isShort {
		return false
	}
	link := dom.First(n, atom.A)
	if link == nil {
		return false
	}
	label := strings.Trim(text, "[]() ")
	id, isOnPage := strings.CutPrefix(dom.Attr(link, "href"), "#")
	if !isOnPage || id == "" || !isWord(label) {
		return false
	}
	c.footnotes[id] = label
	c.raw("[^" + label + "]")
	return true
}

func isWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(char rune) bool { return !isWordChar(char) })
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// loweredDigits returns a subscript that is a number in Unicode's own digits, as in H₂O.
func loweredDigits(n *html.Node) (string, bool) {
	text, _ := shortText(n)
	if n.DataAtom != atom.Sub || !isNumber(text) || n.FirstChild.Data != text {
		return "", false
	}
	return strings.Map(func(digit rune) rune { return digit - '0' + '₀' }, text), true
}

// ordinalEndings are raised only as a matter of style, after a number.
var ordinalEndings = [...]string{"st", "nd", "rd", "th", "er", "re", "ère", "e", "ème", "o", "º", "ª"}

// maxScriptBytes is the most text in a power or an index. More is small print.
const maxScriptBytes = 48

// scriptMarks returns what stands before and after the text of a superscript or a subscript.
// Both are empty for one that means the same on the line, such as ™, [1] or the end of 2nd.
func scriptMarks(n *html.Node) (opening, closing string) {
	if dom.HasMoreNodes(n, 40) {
		return "", ""
	}
	text := dom.Text(n)
	before, after := dom.CharBefore(n), dom.CharAfter(n)
	isSign := text == "+" || text == "-" || text == "−"
	switch {
	case !strings.ContainsFunc(text, isWordChar) && !isSign, len(text) > maxScriptBytes:
		return "", ""
	case text[0] == '[', text == "TM", text == "SM":
		return "", ""
	case unicode.IsDigit(before) && slices.Contains(ordinalEndings[:], text):
		return "", ""
	case !unicode.IsDigit(before) && (dom.First(n, atom.A) != nil || n.Parent != nil && n.Parent.DataAtom == atom.A):
		return "", "" // It is the mark of a note.
	}
	opening = "^"
	if n.DataAtom == atom.Sub {
		opening = "_"
	}
	isSimple := isNumber(strings.TrimLeft(text, "-−")) || utf8.RuneCountInString(text) == 1 ||
		n.DataAtom == atom.Sub && isWord(text)
	if isSimple && !isWordChar(after) && dom.First(n, atom.Sup) == nil {
		return opening, ""
	}
	return opening + "(", ")"
}

// ruby writes the reading of some characters in brackets after them, as a browser without ruby does.
func (c *converter) ruby(reading *html.Node) {
	if dom.Text(reading) != "" {
		c.text("(")
		c.children(reading)
		c.text(")")
	}
}
