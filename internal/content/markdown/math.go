package markdown

import (
	"cmp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/content/dom"
)

// math writes a formula as TeX, and reports whether n was one.
func (c *converter) math(n *html.Node) bool {
	tex, isDisplayed, found := formulaOf(n)
	tex = inertTeX(dom.OneLine(tex))
	switch {
	case tex == "":
	case isDisplayed && c.joiner == "":
		c.gap(oweParagraph)
		c.raw("$$" + tex + "$$")
		c.owe(oweParagraph)
	default:
		c.raw("$" + tex + "$")
	}
	return found
}

// inertTeX returns a formula that means the same, but cannot end early, and holds nothing that
// a renderer with no mathematics would take for a tag, a link or the start of code.
func inertTeX(tex string) string {
	out := make([]byte, 0, len(tex))
	isEscaped := false
	for i := range len(tex) {
		c := tex[i]
		if (c == '$' || c == '`') && !isEscaped {
			out = append(out, '\\')
		}
		out = append(out, c)
		isEscaped = c == '\\' && !isEscaped
		// TeX ignores these spaces. A tag needs a > to end it, but that may come later in the paragraph.
		next := tex[i+1 : min(i+2, len(tex))]
		if c == '<' && next != "" && next != " " && next != "=" || c == ']' && next == "(" || isEscaped && next == "" {
			out = append(out, ' ')
		}
	}
	return string(out)
}

// formulaOf reads a formula from its source if the page has that, and otherwise from how it is drawn.
// The TeX is empty for the picture of a formula whose source stands beside it.
func formulaOf(n *html.Node) (tex string, isDisplayed, found bool) {
	switch {
	case n.DataAtom == atom.Script && n.FirstChild != nil:
		return n.FirstChild.Data, strings.Contains(dom.Attr(n, "type"), "display"), true
	case n.DataAtom == atom.Math:
		return texOfMathML(n), dom.Attr(n, "display") == "block", true
	case n.Data == "mjx-container":
		return texOfDrawing(n), dom.Attr(n, "display") == "true", true
	}
	for class := range strings.FieldsSeq(dom.Attr(n, "class")) {
		switch class {
		case "katex":
			return texOfDrawing(n), n.Parent != nil && dom.HasClass(n.Parent, "katex-display"), true
		case "katex-html":
			return texOfDrawing(n), false, true
		case "MathJax_Preview", "MathJax", "MathJax_Display", "MathJax_CHTML", "MathJax_SVG", "MJXc-display":
			if hasSourceAfter(n) {
				return "", false, true
			}
			return texOfDrawing(n), class == "MathJax_Display", true
		case "mwe-math-fallback-image-inline", "mwe-math-fallback-image-display":
			if hasMathBefore(n) {
				return "", false, true
			}
			return dom.Attr(n, "alt"), strings.HasSuffix(class, "display"), true
		case "math", "arithmatex":
			if n.FirstChild != nil && n.FirstChild == n.LastChild && n.FirstChild.Type == html.TextNode {
				source := strings.TrimSpace(n.FirstChild.Data)
				return withoutDelimiters(source), dom.IsBlock(n) || strings.HasPrefix(source, `\[`), true
			}
		}
	}
	return "", false, false
}

// hasSourceAfter reports whether one of the next few nodes is the script that MathJax drew n from.
func hasSourceAfter(n *html.Node) bool {
	for range 4 {
		n = n.NextSibling
		if n == nil {
			return false
		}
		if n.DataAtom == atom.Script && !dom.IsInert(n) {
			return true
		}
	}
	return false
}

func hasMathBefore(n *html.Node) bool {
	before := n.PrevSibling
	if before != nil && before.Type == html.TextNode {
		before = before.PrevSibling
	}
	return before != nil && (before.DataAtom == atom.Math || dom.First(before, atom.Math) != nil)
}

func withoutDelimiters(tex string) string {
	for _, pair := range [][2]string{{`\(`, `\)`}, {`\[`, `\]`}, {"$$", "$$"}, {"$", "$"}} {
		if inner, ok := strings.CutPrefix(tex, pair[0]); ok {
			return strings.TrimSuffix(inner, pair[1])
		}
	}
	return tex
}

func texOfMathML(math *html.Node) string {
	for n := range math.Descendants() {
		if n.DataAtom == atom.Annotation && strings.Contains(strings.ToLower(dom.Attr(n, "encoding")), "tex") {
			return dom.Text(n)
		}
	}
	if source := cmp.Or(dom.Attr(math, "alttext"), dom.Attr(math, "data-latex")); source != "" {
		return source
	}
	var w texWriter
	w.children(math)
	return w.String()
}

// texOfDrawing reads what KaTeX or MathJax made of a formula.
func texOfDrawing(drawing *html.Node) string {
	if math := dom.First(drawing, atom.Math); math != nil {
		return texOfMathML(math)
	}
	var w texWriter
	w.children(drawing)
	return cmp.Or(w.String(), dom.Attr(drawing, "aria-label"))
}

// A texWriter writes MathML as TeX. It also reads the drawings of MathJax, which
// are named after MathML's elements, and those of KaTeX.
type texWriter struct{ strings.Builder }

func (w *texWriter) children(n *html.Node) {
	for child := range n.ChildNodes() {
		w.node(child)
	}
}

// format writes a pattern, in which each digit stands for that one of parts.
func (w *texWriter) format(pattern string, parts []*html.Node) {
	for _, char := range pattern {
		index := int(char - '0')
		switch {
		case index < 0 || index > 9:
			w.WriteRune(char)
		case index < len(parts):
			w.node(parts[index])
		}
	}
}

// texPattern gives the TeX of each element that lays out its children.
func texPattern(name string) string {
	switch name {
	case "mfrac":
		return `\frac{0}{1}`
	case "mroot":
		return `\sqrt[1]{0}`
	case "msup":
		return `0^{1}`
	case "msub":
		return `0_{1}`
	case "msubsup", "munderover":
		return `0_{1}^{2}`
	case "mover":
		return `\overset{1}{0}`
	case "munder":
		return `\underset{1}{0}`
	}
	return ""
}

func (w *texWriter) node(n *html.Node) {
	if n.Type == html.TextNode {
		w.text(strings.TrimSpace(n.Data))
		return
	}
	name := cmp.Or(dom.Attr(n, "data-mml-node"), strings.TrimPrefix(n.Data, "mjx-"))
	switch {
	case n.Type != html.ElementNode:
	case name == "annotation", name == "annotation-xml", name == "mphantom", name == "defs", name == "style":
	case texPattern(name) != "":
		w.laidOut(n, name)
	case name == "msqrt", dom.HasClass(n, "sqrt"):
		w.around(`\sqrt{`, n, "}")
	case name == "mtext" && dom.Text(n) != "":
		w.WriteString(`\text{` + strings.ReplaceAll(dom.RawText(n), "$", `\$`) + "}")
	case name == "mi" && len(dom.Text(n)) > 1 && isWord(dom.Text(n)) && dom.Text(n)[0] < 0x80:
		w.around(`\operatorname{`, n, "}")
	case name == "mspace" && n.Namespace != "":
		w.WriteString(`\ `)
	case name == "mfenced":
		w.fenced(n)
	case name == "mmultiscripts":
		w.multiscripts(n)
	case name == "mtable":
		w.joined(`\begin{matrix}`, n, ` \\ `, `\end{matrix}`)
	case name == "mtr", name == "mlabeledtr":
		w.joined("", n, " & ", "")
	case name == "surd":
	case name == "c", name == "use", name == "path":
		w.glyph(n)
	case dom.HasClass(n, "vlist-t"):
		w.stack(n)
	default:
		w.children(n)
	}
}

func (w *texWriter) text(text string) {
	for _, char := range text {
		switch {
		case '\u2061' <= char && char <= '\u2064', char == '\u200b': // These are invisible.
		case strings.ContainsRune("{}$%#&_", char):
			w.WriteString(`\` + string(char))
		default:
			w.WriteRune(char)
		}
	}
}

func (w *texWriter) around(before string, n *html.Node, after string) {
	w.WriteString(before)
	w.children(n)
	w.WriteString(after)
}

func (w *texWriter) joined(before string, n *html.Node, separator, after string) {
	w.WriteString(before)
	for i, part := range dom.Elements(n) {
		if i > 0 {
			w.WriteString(separator)
		}
		w.node(part)
	}
	w.WriteString(after)
}

// laidOut writes a fraction, a root, or something with scripts.
func (w *texWriter) laidOut(n *html.Node, name string) {
	parts, pattern := dom.Elements(n), texPattern(name)
	if strings.HasPrefix(n.Data, "mjx-") && name == "mfrac" && len(parts) == 1 {
		parts = dom.Elements(parts[0]) // MathJax wraps the two in one box.
	}
	switch {
	case name == "mfrac" && strings.HasPrefix(dom.Attr(n, "linethickness")+" ", "0 "):
		pattern = `{0 \atop 1}`
	case pattern[0] == '0' && len(parts) > 0 && len(dom.Elements(parts[0])) > 1:
		pattern = "{0}" + pattern[1:]
	}
	w.format(pattern, parts)
}

func (w *texWriter) fenced(n *html.Node) {
	attribute := func(key, standard string) string {
		value, given := dom.Lookup(n, key)
		if !given || len(value) > 8 {
			return standard
		}
		return value
	}
	w.text(attribute("open", "("))
	w.joined("", n, attribute("separators", ","), "")
	w.text(attribute("close", ")"))
}

// multiscripts writes a base with pairs of scripts after it, and after <mprescripts> those before it.
func (w *texWriter) multiscripts(n *html.Node) {
	parts := dom.Elements(n)
	for i, part := range parts {
		if part.Data == "mprescripts" {
			w.scriptPairs(parts[i+1:])
			parts = parts[:i]
			break
		}
	}
	if len(parts) > 0 {
		w.node(parts[0])
		w.scriptPairs(parts[1:])
	}
}

func (w *texWriter) scriptPairs(scripts []*html.Node) {
	for ; len(scripts) > 1; scripts = scripts[2:] {
		w.format("{}_{0}^{1}", scripts)
	}
}

// glyph writes a character that MathJax names by its code point, in data-c or in a class such as mjx-c1D465.
func (w *texWriter) glyph(n *html.Node) {
	code := dom.Attr(n, "data-c")
	for class := range strings.FieldsSeq(dom.Attr(n, "class")) {
		if rest, ok := strings.CutPrefix(class, "mjx-c"); ok {
			code = rest
		}
	}
	if point, err := strconv.ParseInt(code, 16, 32); err == nil && n.FirstChild == nil && point != '√' {
		w.text(string(rune(point)))
	}
	w.children(n)
}

// stack writes one of KaTeX's vertical lists, which holds its rows from the bottom up.
func (w *texWriter) stack(n *html.Node) {
	var rows []*html.Node
	if list := dom.FirstElement(dom.FirstElement(n)); list != nil {
		for _, row := range dom.Elements(list) {
			if strings.Trim(dom.Text(row), "\u200b ") != "" {
				rows = append(rows, row)
			}
		}
	}
	switch isScripts := dom.HasClass(n.Parent, "msupsub"); {
	case dom.HasClass(n.Parent, "mfrac") && len(rows) == 2:
		w.format(`\frac{1}{0}`, rows)
	case isScripts && len(rows) == 2:
		w.format("_{0}^{1}", rows)
	case isScripts && len(rows) == 1 && dom.HasClass(n, "vlist-t2"): // It reaches below the line.
		w.format("_{0}", rows)
	case isScripts && len(rows) == 1:
		w.format("^{0}", rows)
	case dom.HasClass(n.Parent, "op-limits") && len(rows) == 3:
		w.format("1_{0}^{2}", rows)
	case dom.HasClass(n.Parent, "op-limits") && len(rows) == 2:
		w.format("1_{0}", rows)
	default:
		for i, row := range rows {
			if i > 0 {
				w.WriteByte(' ')
			}
			w.node(row)
		}
	}
}
