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
		if c.isInTerm {
			content()
		} else {
			c.marked("*", "*", content)
		}
	case atom.Del, atom.S, atom.Strike:
		c.marked("~~", "~~", content)
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		c.inlineCode(n)
	case atom.A:
		c.link(n)
	case atom.Img:
		c.image(n)
	case atom.Sup, atom.Sub:
		c.script(n)
	case atom.Rt:
		c.ruby(n)
	case atom.Rp: // The brackets are written whether or not the page gives them.
	case atom.Q:
		c.text("“")
		content()
		c.text("”")
	case atom.Input:
		c.checkbox(n)
	case atom.Button, atom.Label:
		c.owe(oweSpace)
		content()
		c.owe(oweSpace)
	default:
		content()
	}
}

// checkbox writes one that starts a list item or a cell.
func (c *converter) checkbox(n *html.Node) {
	isFirst := c.shown < len(c.containers) || c.joiner == cellJoiner && len(c.out) == c.cellStart
	if dom.Attr(n, "type") != "checkbox" || !isFirst {
		return
	}
	if _, checked := dom.Lookup(n, "checked"); checked {
		c.raw("[x]")
	} else {
		c.raw("[ ]")
	}
	c.owe(oweSpace)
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
			base, err := url.Parse(Resolve(found, dom.Attr(tag, "href")))
			if err == nil && base.Host != "" && base.IsAbs() {
				return base
			}
		}
	}
	return found
}

func (c *converter) link(n *html.Node) {
	href := dom.Attr(n, "href")
	content := func() { c.children(n) }
	if isPermalink(n) {
		return
	}
	target := Resolve(c.base, href)
	if target == "" || href == "#" || href[0] == '#' && c.joiner == " " {
		content()
		return
	}
	c.marked("[", "]("+destination(target)+")", content)
}

// isPermalink reports whether a link is only a sign that leads to its own heading, or back from a footnote.
// Those are of use only on the page.
func isPermalink(link *html.Node) bool {
	if !strings.Contains(dom.Attr(link, "href"), "#") {
		return false
	}
	text, isShort := shortText(link)
	if text == "#" || text == "^" {
		// The index of a manual may list these as operators, and then links to other pages.
		return dom.Attr(link, "href")[0] == '#' || dom.Attr(link, "class") != ""
	}
	return isShort && strings.Trim(text, "#¶§🔗↩↑◆\ufe0e\ufe0f\u200b\uf0c1 ") == ""
}

// shortText returns the text of an element, if it has few nodes.
func shortText(n *html.Node) (string, bool) {
	count := 0
	for d := range n.Descendants() {
		count++
		if count > 12 || len(d.Data) > 64 || d.DataAtom == atom.Img {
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
	if source != "" && !isSpeck(n) {
		escaped := writer{marks: []mark{{open: "[", written: true}}, joiner: "\x00"}
		escaped.text(alt)
		c.raw("![" + string(escaped.out) + "](" + destination(source) + ")")
	}
}

// frame writes a link to the page that a frame shows, since that is no part of this one.
func (c *converter) frame(n *html.Node) {
	target := Resolve(c.base, cmp.Or(dom.Attr(n, "src"), dom.Attr(n, "data-src")))
	if target == "" || isSpeck(n) {
		return
	}
	if n.DataAtom == atom.Frame {
		c.gap(oweParagraph)
	}
	label := "Frame"
	if name := cmp.Or(dom.Attr(n, "title"), dom.Attr(n, "name")); name != "" && len(name) < 200 {
		label += ": " + name
	}
	c.owe(oweSpace)
	c.marked("[", "]("+destination(target)+")", func() { c.text(label) })
	c.owe(oweSpace)
}

// isSpeck reports whether an image or a frame is too small to see, as one that counts visitors is.
func isSpeck(n *html.Node) bool {
	width := dom.Attr(n, "width")
	return width == "0" || width == "1"
}
