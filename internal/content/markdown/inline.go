package markdown

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/content/dom"
)

// maxURLBytes bounds the address of a link or an image.
const maxURLBytes = 4 << 10

func (c *converter) inline(n *html.Node) {
	content := func() { c.children(n) }
	switch n.DataAtom {
	case atom.Br:
		// A second break in a row ends the paragraph.
		c.owed = min(max(c.owed, oweSpace)+1, oweParagraph)
	case atom.B, atom.Strong:
		if c.joiner == " " {
			content()
		} else {
			c.marked("**", "**", content)
		}
	case atom.I, atom.Em:
		c.marked("*", "*", content)
	case atom.Del, atom.S, atom.Strike:
		c.marked("~~", "~~", content)
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		c.inlineCode(n)
	case atom.A:
		c.link(n)
	case atom.Img:
		c.image(n)
	case atom.Sup:
		c.superscript(n)
	case atom.Input:
		if _, checked := dom.Lookup(n, "checked"); dom.Attr(n, "type") == "checkbox" && c.shown < len(c.containers) {
			box := "[ ]"
			if checked {
				box = "[x]"
			}
			c.raw(box)
			c.owe(oweSpace)
		}
	case atom.Button, atom.Label:
		c.owe(oweSpace)
		content()
		c.owe(oweSpace)
	default:
		content()
	}
}

// Resolve returns the absolute form of an address, or as it is with no base. It
// returns "" for one that is malformed, or leads anywhere but to the web, mail or a telephone.
func Resolve(base *url.URL, ref string) string {
	ref = strings.TrimSpace(ref)
	if ref == "" || len(ref) > maxURLBytes {
		return ""
	}
	parsed, err := url.Parse(ref)
	if err != nil {
		// Browsers take a bare % as itself, and skip line breaks.
		parsed, err = url.Parse(strings.NewReplacer("%", "%25", "\n", "", "\r", "", "\t", "").Replace(ref))
	}
	if err != nil || !slices.Contains([]string{"", "http", "https", "ftp", "mailto", "tel"}, parsed.Scheme) {
		return ""
	}
	if base != nil {
		parsed = base.ResolveReference(parsed)
	}
	if text := parsed.String(); len(text) <= maxURLBytes {
		return text
	}
	return ""
}

// BaseOf returns what a document's links are relative to, given where it was found, which may be nil.
func BaseOf(document *html.Node, found *url.URL) *url.URL {
	if head := dom.First(document, atom.Head); head != nil {
		if tag := dom.First(head, atom.Base); tag != nil {
			if base, err := url.Parse(Resolve(found, dom.Attr(tag, "href"))); err == nil && base.Host != "" && base.IsAbs() {
				return base
			}
		}
	}
	return found
}

func (c *converter) link(n *html.Node) {
	href := dom.Attr(n, "href")
	content := func() { c.children(n) }
	if strings.HasPrefix(href, "#") {
		// Permalinks and the ways back from footnotes are of use only on the page.
		if text, short := shortText(n); short && strings.Trim(text, "#¶§🔗↩^↑\ufe0e\ufe0f\u200b\uf0c1 ") == "" {
			return
		} else if c.joiner == " " || href == "#" {
			content()
			return
		}
	}
	if target := Resolve(c.base, href); target != "" {
		c.marked("[", "]("+destination(target)+")", content)
	} else {
		content()
	}
}

// shortText returns the text of an element, if it has few nodes.
func shortText(n *html.Node) (string, bool) {
	count := 0
	for d := range n.Descendants() {
		if count++; count > 12 || len(d.Data) > 64 || d.DataAtom == atom.Img {
			return "", false
		}
	}
	return dom.Text(n), true
}

func (c *converter) image(n *html.Node) {
	alt := dom.OneLine(dom.Attr(n, "alt"))
	if dom.HasClass(n, "emoji", "wp-smiley", "smilie") {
		c.text(alt)
		return
	}
	var source string
	for _, key := range [...]string{"data-src", "data-lazy-src", "data-original", "src", "srcset"} {
		candidate := dom.Attr(n, key)
		if key == "srcset" {
			candidate, _, _ = strings.Cut(strings.TrimSpace(candidate), " ")
		}
		source = cmp.Or(source, Resolve(c.base, candidate))
	}
	if source != "" && dom.Attr(n, "width") != "1" && dom.Attr(n, "width") != "0" {
		escaped := writer{marks: []mark{{open: "[", written: true}}, joiner: "\x00"}
		escaped.text(alt)
		c.raw("![" + string(escaped.out) + "](" + destination(source) + ")")
	}
}

func (c *converter) superscript(n *html.Node) {
	text, short := shortText(n)
	if short && text != "" {
		label := strings.Trim(text, "[]() ")
		if link := dom.First(n, atom.A); link != nil {
			if id, ok := strings.CutPrefix(dom.Attr(link, "href"), "#"); ok && id != "" && label != "" && !strings.ContainsFunc(label, func(char rune) bool { return !isWordChar(char) }) {
				c.footnotes[id] = label
				c.raw("[^" + label + "]")
				return
			}
		} else if c.owed == oweNothing && strings.Trim(text, "0123456789+-−nxik") == "" {
			c.text("^")
		}
	}
	c.children(n)
}

// math writes a formula as TeX, and reports whether n was one.
func (c *converter) math(n *html.Node) bool {
	var tex string
	display := dom.Attr(n, "display") == "block"
	switch {
	case n.DataAtom == atom.Script && n.FirstChild != nil:
		tex, display = n.FirstChild.Data, strings.Contains(dom.Attr(n, "type"), "display")
	case n.DataAtom == atom.Math:
		tex = dom.Attr(n, "alttext")
		for d := range n.Descendants() {
			if d.DataAtom == atom.Annotation && strings.Contains(dom.Attr(d, "encoding"), "tex") {
				tex = dom.Text(d)
				break
			}
		}
		if tex == "" {
			tex = dom.Text(n)
		}
	case dom.HasClass(n, "katex-html", "MathJax_Preview", "MathJax", "MathJax_Display", "mwe-math-fallback-image-inline", "mwe-math-fallback-image-display") && n.Data != "mjx-container":
		return true // It is a picture of a formula that is also there as source.
	case dom.HasClass(n, "math", "arithmatex") && n.FirstChild != nil && n.FirstChild == n.LastChild && n.FirstChild.Type == html.TextNode:
		tex = strings.TrimSpace(n.FirstChild.Data)
		display = dom.IsBlock(n) || strings.HasPrefix(tex, `\[`)
		for _, pair := range [][2]string{{`\(`, `\)`}, {`\[`, `\]`}, {"$$", "$$"}, {"$", "$"}} {
			if inner, ok := strings.CutPrefix(tex, pair[0]); ok {
				tex = strings.TrimSuffix(inner, pair[1])
			}
		}
	default:
		return false
	}
	if tex = dom.OneLine(tex); tex != "" && display {
		c.gap(oweParagraph)
		c.raw("$$" + tex + "$$")
		c.owe(oweParagraph)
	} else if tex != "" {
		c.raw("$" + tex + "$")
	}
	return true
}
