package office

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// maxInheritance bounds a chain of styles, which may be a cycle.
const maxInheritance = 16

// A wordStyle is one entry of a file's styles. Its name is in English and in lower case, whatever its id.
type wordStyle struct {
	name, basedOn  string
	paragraph, run properties
}

// properties are the children of a pPr or an rPr, by name.
type properties map[string]*element

func propertiesOf(e *element) properties {
	all := properties{}
	for _, child := range e.all() {
		all[child.name] = child
	}
	return all
}

// wordStyles are keyed by id.
type wordStyles map[string]wordStyle

func readStyles(root *element) wordStyles {
	styles := wordStyles{}
	for e := range root.named("style") {
		styles[e.attr("styleId")] = wordStyle{
			name:      strings.ToLower(e.child("name").attr("val")),
			basedOn:   e.child("basedOn").attr("val"),
			paragraph: propertiesOf(e.child("pPr")),
			run:       propertiesOf(e.child("rPr")),
		}
	}
	return styles
}

// chain returns a style and those that it inherits from, the nearest first.
func (s wordStyles) chain(id string) (chain []wordStyle) {
	for id != "" && len(chain) < maxInheritance {
		style, ok := s[id]
		if !ok {
			// Word knows its own styles even if a file leaves them out.
			style.name = strings.Replace(strings.ToLower(id), "heading", "heading ", 1)
		}
		chain = append(chain, style)
		id = style.basedOn
	}
	return chain
}

// A paragraphStyle says what kind of block a paragraph is.
type paragraphStyle struct {
	// heading is a level from 1, or 0.
	heading         int
	isCode, isQuote bool
	// list is the id of its numbering, and level its depth in that from 0.
	list  string
	level int
}

func (s wordStyles) ofParagraph(direct *element) (style paragraphStyle) {
	outline, numbered := direct.child("outlineLvl"), direct.child("numPr")
	list, level := numbered.child("numId"), numbered.child("ilvl")
	for i, inherited := range s.chain(direct.child("pStyle").attr("val")) {
		name := inherited.name
		outline = cmp.Or(outline, inherited.paragraph["outlineLvl"])
		list = cmp.Or(list, inherited.paragraph["numPr"].child("numId"))
		level = cmp.Or(level, inherited.paragraph["numPr"].child("ilvl"))
		if number, ok := strings.CutPrefix(name, "heading "); ok && style.heading == 0 {
			style.heading, _ = strconv.Atoi(number)
		} else if name == "title" && i == 0 {
			style.heading = 1
		}
		quotes := []string{"quote", "intense quote", "block text", "quotations"}
		style.isQuote = style.isQuote || slices.Contains(quotes, name)
		style.isCode = style.isCode || name == "code" || name == "source code" || strings.Contains(name, "preformatted")
	}
	// The outline's level 9 is body text.
	if depth := outline.number("val", 9); style.heading <= 0 && 0 <= depth && depth < 9 {
		style.heading = depth + 1
	}
	style.list, style.level = list.attr("val"), max(0, min(level.number("val", 0), maxListLevel))
	return style
}

// isOn reads a switch such as <w:b/>, which is on unless its value says otherwise.
func isOn(e *element) bool { return e != nil && (e.attr("val") == "" || isTrue(e.attr("val"))) }

// ofRun adds a run's properties to a format, and reports whether the run is shown.
func (s wordStyles) ofRun(direct *element, f format) (_ format, isShown bool) {
	chain := s.chain(direct.child("rStyle").attr("val"))
	property := func(name string) *element {
		found := direct.child(name)
		for _, style := range chain {
			found = cmp.Or(found, style.run[name])
		}
		return found
	}
	f.isBold, f.isItalic = isOn(property("b")), isOn(property("i"))
	f.isStruck = isOn(property("strike")) || isOn(property("dstrike"))
	f.isCode = f.isCode || isMonospace(property("rFonts").attr("ascii"))
	switch property("vertAlign").attr("val") {
	case "superscript":
		f.position = "sup"
	case "subscript":
		f.position = "sub"
	}
	return f, !isOn(property("vanish"))
}
