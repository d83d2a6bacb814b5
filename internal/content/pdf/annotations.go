package pdf

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// These are PDFium's numbers for kinds of annotation and of field, and the PDF standard's flags.
const (
	annotationLink     = 2
	annotationFreeText = 3
	annotationWidget   = 20

	fieldCheckBox    = 2
	fieldRadioButton = 3
	fieldComboBox    = 4
	fieldListBox     = 5
	fieldText        = 6

	flagHidden   = 1 << 1
	flagPassword = 1 << 13
)

// maxAnnotations bounds those of one page, since each is compared with every word.
const maxAnnotations = 5000

// scanAnnotations gives words their links, and adds what was typed into a form or onto the page.
func (f *file) scanAnnotations(pageHandle uint64, p *page) {
	for index := range min(f.count("FPDFPage_GetAnnotCount", pageHandle), maxAnnotations) {
		annotation := f.handle("FPDFPage_GetAnnot", pageHandle, index)
		if annotation == 0 {
			continue
		}
		f.call("FPDFAnnot_GetRect", annotation, f.scratch)
		place := f.rectangle().turned(p.angle)
		isShown := f.integer("FPDFAnnot_GetFlags", annotation)&flagHidden == 0
		switch kind := f.integer("FPDFAnnot_GetSubtype", annotation); {
		case kind == annotationLink:
			p.link(place, f.linkTarget(annotation))
		case kind == annotationFreeText && isShown:
			p.typeIn(place, f.text("FPDFAnnot_GetStringValue", annotation, f.key("Contents")))
		case kind == annotationWidget && isShown && f.form != 0:
			p.typeIn(place, f.fieldValue(annotation))
		}
		f.call("FPDFPage_CloseAnnot", annotation)
	}
}

// linkTarget returns the URL of a link, or "" if it leads within the file.
func (f *file) linkTarget(annotation uint64) string {
	action := f.handle("FPDFLink_GetAction", f.handle("FPDFAnnot_GetLink", annotation))
	if action == 0 {
		return ""
	}
	return f.ascii("FPDFAction_GetURIPath", f.document, action)
}

func (f *file) fieldValue(annotation uint64) string {
	switch f.integer("FPDFAnnot_GetFormFieldType", f.form, annotation) {
	case fieldCheckBox, fieldRadioButton:
		// FPDFAnnot_IsChecked works only on a page that is being shown.
		if state := f.text("FPDFAnnot_GetStringValue", annotation, f.key("AS")); state != "" && state != "Off" {
			return "☒"
		}
		return "☐"
	case fieldComboBox, fieldListBox:
		var chosen []string
		for option := range f.count("FPDFAnnot_GetOptionCount", f.form, annotation) {
			if f.integer("FPDFAnnot_IsOptionSelected", f.form, annotation, option) != 0 {
				chosen = append(chosen, f.text("FPDFAnnot_GetOptionLabel", f.form, annotation, option))
			}
		}
		return cmp.Or(strings.Join(chosen, ", "), f.text("FPDFAnnot_GetFormFieldValue", f.form, annotation))
	case fieldText:
		if f.integer("FPDFAnnot_GetFormFieldFlags", f.form, annotation)&flagPassword == 0 {
			return f.text("FPDFAnnot_GetFormFieldValue", f.form, annotation)
		}
	}
	return ""
}

func (p *page) link(place box, target string) {
	if target == "" {
		return
	}
	for _, w := range p.words {
		if w.angle == p.angle && place.holds(w.middle()) {
			w.link = target
		}
	}
}

// typeIn adds text as one word, on the line of the label that is beside its place, and next to that in the order.
func (p *page) typeIn(place box, text string) {
	text = strings.Join(strings.Fields(text), " ")
	if text == "" {
		return
	}
	const defaultSize = 10
	typed := &word{
		style:    style{font: &font{}, size: defaultSize, angle: p.angle},
		text:     reorder(text, isRightToLeft(firstRune(text))),
		baseline: place.top + min(place.height()/2, defaultSize) + 0.3*defaultSize,
		isSpaced: true,
	}
	position, nearest := len(p.words), math.Inf(1)
	for i, w := range p.words {
		_, y := w.middle()
		if gap := place.gapTo(w.box); w.angle == p.angle && place.top <= y && y <= place.bottom && gap < nearest {
			position, nearest = i+1, gap
			typed.baseline, typed.size = w.baseline, w.size
		}
	}
	inset := min(0.25*typed.size, place.width()/4)
	width := min(place.width()-2*inset, 0.5*typed.size*float64(len(text)))
	typed.box = box{place.left + inset, typed.baseline - 0.8*typed.size, place.left + inset + width, typed.baseline}
	p.words = slices.Insert(p.words, position, typed)
}
