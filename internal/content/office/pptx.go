package office

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// A slideReader reads one slide of a pptx file, or its notes.
type slideReader struct {
	*archive
	links relationships
	// heading takes the slide's title.
	heading *html.Node
}

func (a *archive) readSlides(part string) string {
	links := a.relationshipsOf(part)
	var out strings.Builder
	for i, entry := range a.root(part).find("sldId") {
		if a.err != nil {
			break
		}
		before := a.used
		text := a.readSlide(links[entry.attr("r:id")].target, i+1)
		a.hold(before - a.used)
		a.writeBlock(&out, text)
	}
	return out.String()
}

func (a *archive) readSlide(part string, number int) string {
	slide, links := a.root(part), a.relationshipsOf(part)
	node := a.add(nil, "div")
	heading := a.add(node, "h2")
	a.addText(heading, fmt.Sprint("Slide ", number))
	if shown := slide.attr("show"); shown != "" && !isTrue(shown) {
		a.addText(heading, " (hidden)")
	}
	r := &slideReader{archive: a, links: links, heading: heading}
	r.shapes(node, slide.child("cSld", "spTree"))

	notesPart := links.ofType("notesSlide")
	r.links = a.relationshipsOf(notesPart)
	for _, shape := range a.optional(notesPart).find("sp") {
		if placeholderOf(shape).attr("type") == "body" && drawingText(shape) != "" {
			notes := a.add(node, "blockquote")
			a.addText(a.add(notes, "p"), "Notes:")
			r.text(notes, shape.child("txBody"), false)
		}
	}
	return a.markdownOf(node)
}

func placeholderOf(shape *element) *element { return shape.child("nvSpPr", "nvPr", "ph") }

// shapes writes a group's shapes in the order of the file, which is the one that a screen reader follows.
func (r *slideReader) shapes(parent *html.Node, group *element) {
	for _, e := range group.all() {
		switch e.name {
		case "sp":
			r.shape(parent, e)
		case "pic":
			r.addPicture(parent, e.child("nvPicPr", "cNvPr"))
		case "tbl":
			r.table(parent, e)
		case "chart", "relIds":
			r.addGraphic(parent, e, r.links)
		case "Fallback":
		default:
			r.shapes(parent, e)
		}
	}
}

func (r *slideReader) shape(parent *html.Node, e *element) {
	placeholder := placeholderOf(e)
	switch kind := placeholder.attr("type"); {
	case kind == "sldNum" || kind == "ftr" || kind == "hdr":
	case (kind == "title" || kind == "ctrTitle") && r.heading != nil && drawingText(e) != "":
		r.addText(r.heading, ":")
		for paragraph := range e.child("txBody").named("p") {
			r.addText(r.heading, " ")
			r.runs(r.heading, paragraph)
		}
		r.heading = nil
	default:
		// The usual layouts give bullets to the placeholders for content, and to nothing else.
		r.text(parent, e.child("txBody"), placeholder != nil && slices.Contains([]string{"", "body", "obj"}, kind))
	}
}

func (r *slideReader) text(parent *html.Node, body *element, hasBullets bool) {
	var open lists
	var counts [maxListLevel + 1]int
	for paragraph := range body.named("p") {
		content := r.add(nil, "span")
		r.runs(content, paragraph)
		if strings.TrimSpace(plainText(content)) == "" {
			continue
		}
		properties := paragraph.child("pPr")
		level := max(0, min(properties.number("lvl", 0), maxListLevel))
		clear(counts[level+1:])
		switch numbered := properties.child("buAutoNum"); {
		case numbered != nil:
			counts[level] = max(counts[level]+1, numbered.number("startAt", 1))
			r.addItem(&open, parent, level, counts[level]).AppendChild(content)
		case properties.child("buChar") != nil || hasBullets && properties.child("buNone") == nil:
			counts[level] = 0
			r.addItem(&open, parent, level, 0).AppendChild(content)
		default:
			open, counts[level] = lists{}, 0
			r.add(parent, "p").AppendChild(content)
		}
	}
}

func (r *slideReader) runs(parent *html.Node, paragraph *element) {
	for _, e := range paragraph.all() {
		switch e.name {
		case "br":
			r.add(parent, "br")
		case "r", "fld":
			r.addRun(parent, e.child("t").allText(), r.formatOf(e.child("rPr")))
		case "oMath":
			r.addText(r.add(parent, "span", "class", "math"), texOf(e))
		case "Fallback":
		default:
			r.runs(parent, e)
		}
	}
}

func (r *slideReader) formatOf(properties *element) format {
	f := format{
		link:     r.links.url(properties.child("hlinkClick")),
		isBold:   isTrue(properties.attr("b")),
		isItalic: isTrue(properties.attr("i")),
		isStruck: properties.attr("strike") != "" && properties.attr("strike") != "noStrike",
		isCode:   isMonospace(properties.child("latin").attr("typeface")),
	}
	if rise := properties.number("baseline", 0); rise > 0 {
		f.position = "sup"
	} else if rise < 0 {
		f.position = "sub"
	}
	return f
}

// table relies on the file having a cell, which is empty, for each place that another cell spans.
func (r *slideReader) table(parent *html.Node, e *element) {
	table := r.add(parent, "table")
	tag := "th"
	for row := range e.named("tr") {
		rowNode := r.add(table, "tr")
		for cell := range row.named("tc") {
			r.text(r.add(rowNode, tag), cell.child("txBody"), false)
		}
		tag = "td"
	}
}
