package office

import (
	"cmp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxSpan bounds the columns of one cell, as Word does those of a table.
const maxSpan = 63

// A wordReader reads a docx file.
type wordReader struct {
	*archive
	styles    wordStyles
	numbering *numbering
	// links are the relationships of the part that is being read.
	links relationships
	// notes holds the footnotes, endnotes and comments that have not been referred to yet, by kind and id.
	notes      map[[2]string]note
	referenced []note
	// fields are those that are open, the innermost last. A field's runs may span paragraphs.
	fields []field
}

type note struct {
	content *element
	links   relationships
}

// A field is an instruction, such as HYPERLINK, followed by the text that shows its result.
type field struct {
	instruction []byte
	link        string
}

// A flow is where paragraphs and tables go: the body, a cell, a note or a text box.
type flow struct {
	node  *html.Node
	lists lists
}

func (a *archive) readText(part string) string {
	links := a.relationshipsOf(part)
	r := &wordReader{archive: a, links: links, notes: map[[2]string]note{}}
	r.styles = readStyles(a.optional(links.ofType("styles")))
	r.numbering = readNumbering(a.optional(links.ofType("numbering")))
	for _, kind := range []string{"footnote", "endnote", "comment"} {
		notesPart := links.ofType(kind + "s")
		notesLinks := a.relationshipsOf(notesPart)
		for e := range a.optional(notesPart).named(kind) {
			r.notes[[2]string{kind, e.attr("id")}] = note{e, notesLinks}
		}
	}
	body := &flow{node: a.add(nil, "div")}
	a.each(part, 2, func(e *element) { r.block(body, e) })

	list := a.add(body.node, "ol")
	// A note may refer to more.
	for i := 0; i < len(r.referenced); i++ {
		n := r.referenced[i]
		item := a.add(list, "li", "id", noteID(i+1))
		if n.content.name == "comment" {
			a.addText(item, "Comment by "+cmp.Or(n.content.attr("author"), "a reader")+":")
		}
		r.links = n.links
		r.blocks(&flow{node: item}, n.content)
	}
	return a.markdownOf(body.node)
}

func noteID(number int) string { return "note-" + strconv.Itoa(number) }

func (r *wordReader) blocks(f *flow, parent *element) {
	for _, e := range parent.all() {
		r.block(f, e)
	}
}

func (r *wordReader) block(f *flow, e *element) {
	switch {
	case r.err != nil || r.isDeleted(e):
	case e.name == "p":
		r.paragraph(f, e)
	case e.name == "tbl":
		f.lists = lists{}
		r.table(f.node, e)
	case e.name == "altChunk":
		r.warn("the document has another file embedded in it, which was not read")
	case e.name == "AlternateContent":
		r.blocks(f, e.child("Choice"))
	default:
		r.blocks(f, e)
	}
}

// isDeleted knows what a tracked change removes.
func (r *wordReader) isDeleted(e *element) bool {
	isGone := e.name == "del" || e.name == "moveFrom" || e.name == "tr" && e.child("trPr", "del") != nil
	if isGone || e.name == "ins" {
		r.warn("the document has tracked changes, and is shown as if all were accepted")
	}
	return isGone
}

func (r *wordReader) paragraph(f *flow, e *element) {
	style := r.styles.ofParagraph(e.child("pPr"))
	content := r.add(nil, "span")
	// What floats beside the paragraph, such as a text box, comes after it.
	floats := &flow{node: r.add(nil, "div")}
	r.inlines(content, floats, e, format{isCode: style.isCode})
	mark, isListed := r.numbering.next(style.list, style.level)

	switch last := f.node.LastChild; {
	case style.isCode && last != nil && last.DataAtom == atom.Pre:
		r.addText(last, "\n"+plainText(content))
	case content.FirstChild == nil:
	case style.isCode:
		f.lists = lists{}
		r.addText(r.add(f.node, "pre"), plainText(content))
	case style.heading > 0:
		f.lists = lists{}
		heading := r.add(f.node, "h"+strconv.Itoa(min(style.heading, 6)))
		r.addText(heading, mark.label+" ")
		heading.AppendChild(content)
	case isListed && mark.isBlank && len(f.lists.open) > 0:
		r.add(f.lists.open[len(f.lists.open)-1].node.LastChild, "p").AppendChild(content)
	case isListed && !mark.isBlank:
		item := r.addItem(&f.lists, f.node, style.level, mark.number)
		if mark.number == 0 {
			r.addText(item, mark.label+" ")
		}
		item.AppendChild(content)
	case style.isQuote:
		f.lists = lists{}
		if last == nil || last.DataAtom != atom.Blockquote {
			last = r.add(f.node, "blockquote")
		}
		r.add(last, "p").AppendChild(content)
	default:
		f.lists = lists{}
		r.add(f.node, "p").AppendChild(content)
	}
	if floats.node.FirstChild != nil {
		f.lists = lists{}
		f.node.AppendChild(floats.node)
	}
}

func plainText(content *html.Node) string {
	var text strings.Builder
	for n := range content.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		} else if n.DataAtom == atom.Br {
			text.WriteByte('\n')
		}
	}
	return text.String()
}

// inlines adds the runs under parent to a paragraph.
func (r *wordReader) inlines(paragraph *html.Node, floats *flow, parent *element, outer format) {
	for _, e := range parent.all() {
		f := outer
		if len(r.fields) > 0 {
			f.link = cmp.Or(f.link, r.fields[len(r.fields)-1].link)
		}
		if r.err != nil || r.isDeleted(e) {
			continue
		}
		switch e.name {
		case "pPr", "rPr", "sdtPr", "Fallback", "rt":
		case "r":
			if marked, isShown := r.styles.ofRun(e.child("rPr"), f); isShown {
				r.inlines(paragraph, floats, e, marked)
			}
		case "t":
			r.addRun(paragraph, string(e.text), f)
		case "tab", "ptab":
			r.addRun(paragraph, "\t", f)
		case "noBreakHyphen":
			r.addRun(paragraph, "-", f)
		case "sym":
			r.addRun(paragraph, symbol(e), f)
		case "br", "cr":
			r.add(paragraph, "br")
		case "hyperlink":
			f.link = r.links.url(e)
			if f.link != "" && e.attr("anchor") != "" {
				f.link += "#" + e.attr("anchor")
			}
			r.inlines(paragraph, floats, e, f)
		case "fldSimple":
			f.link = cmp.Or(linkOfField(e.attr("instr")), f.link)
			r.inlines(paragraph, floats, e, f)
		case "fldChar", "instrText":
			r.field(paragraph, e)
		case "footnoteReference", "endnoteReference", "commentReference":
			r.refer(paragraph, strings.TrimSuffix(e.name, "Reference"), e.attr("id"))
		case "oMath":
			r.addText(r.add(paragraph, "span", "class", "math"), texOf(e))
		case "docPr":
			r.addPicture(floats.node, e)
		case "txbxContent":
			r.blocks(floats, e)
		case "chart", "relIds":
			r.addGraphic(floats.node, e, r.links)
		default:
			r.inlines(paragraph, floats, e, f)
		}
	}
}

// symbol returns a character of a symbol font. Those fonts have codes of their own, of which a few are known here.
func symbol(e *element) string {
	code, _ := strconv.ParseUint(e.attr("char"), 16, 16)
	const greek = "αβχδεφγηιϕκλμνοπθρστυϖωξψζ"
	switch font, low := e.attr("font"), code&0xff; {
	case font == "Symbol" && 'a' <= low && low <= 'z':
		return string([]rune(greek)[low-'a'])
	case font == "Symbol":
		known := map[uint64]string{'D': "Δ", 'S': "Σ", 'W': "Ω", 0xa3: "≤", 0xb0: "°", 0xb1: "±", 0xb3: "≥", 0xb4: "×"}
		return cmp.Or(known[low], "\ufffd")
	case font == "Wingdings":
		known := map[uint64]string{0xa8: "☐", 0xe0: "→", 0xfb: "✗", 0xfc: "✓", 0xfd: "☒", 0xfe: "☑"}
		return cmp.Or(known[low], "\ufffd")
	}
	return string(rune(code))
}

// field follows the marks that begin, divide and end a field.
func (r *wordReader) field(paragraph *html.Node, e *element) {
	last := len(r.fields) - 1
	switch stage := e.attr("fldCharType"); {
	case stage == "begin":
		r.hold(nodeBytes)
		r.fields = append(r.fields, field{})
		box := e.child("ffData", "checkBox")
		if box != nil && isOn(cmp.Or(box.child("checked"), box.child("default"))) {
			r.addText(paragraph, "☒")
		} else if box != nil {
			r.addText(paragraph, "☐")
		}
	case last < 0:
	case stage == "separate":
		r.fields[last] = field{link: linkOfField(string(r.fields[last].instruction))}
	case stage == "end":
		r.fields = r.fields[:last]
	default:
		r.hold(2 * len(e.text))
		r.fields[last].instruction = append(r.fields[last].instruction, e.text...)
	}
}

// linkOfField returns the URL of an instruction such as HYPERLINK "https://example.com", or "".
func linkOfField(instruction string) string {
	rest, isLink := strings.CutPrefix(strings.TrimSpace(instruction), `HYPERLINK "`)
	if !isLink {
		return ""
	}
	link, _, _ := strings.Cut(rest, `"`)
	return link
}

func (r *wordReader) refer(paragraph *html.Node, kind, id string) {
	n, ok := r.notes[[2]string{kind, id}]
	if !ok {
		return
	}
	delete(r.notes, [2]string{kind, id})
	r.referenced = append(r.referenced, n)
	number := len(r.referenced)
	r.addText(r.add(r.add(paragraph, "sup"), "a", "href", "#"+noteID(number)), strconv.Itoa(number))
}

func (r *wordReader) table(parent *html.Node, e *element) {
	table := r.add(parent, "table")
	tag := "th"
	for _, row := range e.find("tr") {
		if r.isDeleted(row) {
			continue
		}
		rowNode := r.add(table, "tr")
		pad := func(count int) {
			for i := 0; i < min(count, maxSpan) && r.err == nil; i++ {
				r.add(rowNode, tag)
			}
		}
		pad(row.child("trPr", "gridBefore").number("val", 0))
		for _, cell := range row.find("tc") {
			r.blocks(&flow{node: r.add(rowNode, tag)}, cell)
			pad(cell.child("tcPr", "gridSpan").number("val", 1) - 1)
		}
		tag = "td"
	}
}
