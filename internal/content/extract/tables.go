package extract

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/content/dom"
)

// makeTable turns a table that is made of ARIA roles into one of HTML's elements.
// It leaves alone one that has text outside its cells, which would be lost.
func makeTable(table *html.Node) {
	rows := withRoles(table, "row")
	cells := make([][]*html.Node, len(rows))
	size := 0
	for i, row := range rows {
		cells[i] = withRoles(row, "cell", "gridcell", "columnheader", "rowheader")
		for _, cell := range cells[i] {
			size += textSize(cell)
		}
	}
	captions := withRoles(table, "caption")
	if title := dom.FirstElement(table); len(captions) == 0 && title != nil && dom.Attr(title, "role") == "" {
		if len(withRoles(title, "row")) == 0 {
			captions = append(captions, title)
		}
	}
	for _, caption := range captions {
		size += textSize(caption)
	}
	if len(rows) == 0 || size < textSize(table) {
		return
	}
	for i, row := range rows {
		for _, cell := range cells[i] {
			makeCell(cell)
		}
		dom.Rename(row, atom.Tr)
		dom.SetChildren(row, cells[i]...)
	}
	for _, caption := range captions {
		dom.Rename(caption, atom.Caption)
	}
	dom.Rename(table, atom.Table)
	dom.SetChildren(table, append(captions, rows...)...)
}

func makeCell(cell *html.Node) {
	if strings.HasSuffix(dom.Attr(cell, "role"), "header") {
		dom.Rename(cell, atom.Th)
	} else {
		dom.Rename(cell, atom.Td)
	}
	for _, key := range [...]string{"colspan", "rowspan"} {
		if span := dom.Attr(cell, "aria-"+key); span != "" {
			cell.Attr = append(slices.Clip(cell.Attr), html.Attribute{Key: key, Val: span})
		}
	}
}

// withRoles returns the outermost elements under n that have one of some roles, and are in no other row.
func withRoles(n *html.Node, roles ...string) (found []*html.Node) {
	for child := dom.FirstElement(n); child != nil; child = dom.NextElement(child) {
		if role := dom.Attr(child, "role"); slices.Contains(roles, role) {
			found = append(found, child)
		} else if role != "row" {
			found = append(found, withRoles(child, roles...)...)
		}
	}
	return found
}

// maxIconNodes bounds a cell that is searched for an icon.
const maxIconNodes = 30

// labelCell gives a cell that shows only an icon the words that a screen reader would say for it.
func labelCell(cell *html.Node) {
	if dom.HasMoreNodes(cell, maxIconNodes) || showsText(cell) {
		return
	}
	label, sign := "", signOf(cell)
	for n := range cell.Descendants() {
		switch {
		case n.DataAtom == atom.Input, n.DataAtom == atom.Math, n.DataAtom == atom.Img && !isIcon(n):
			return
		case n.DataAtom == atom.A && dom.Attr(n, "href") != "":
			return
		case n.Type == html.TextNode && n.Parent.DataAtom != atom.Style && n.Parent.DataAtom != atom.Script:
			label = cmp.Or(label, dom.OneLine(n.Data))
		case n.Type == html.ElementNode:
			label = cmp.Or(label, dom.Attr(n, "aria-label"), dom.Attr(n, "alt"), dom.Attr(n, "title"))
			sign = cmp.Or(sign, signOf(n))
		}
	}
	label = cmp.Or(label, dom.Attr(cell, "aria-label"), sign)
	if cell.FirstChild != nil {
		label = cmp.Or(label, dom.Attr(cell, "title"))
	}
	if label != "" && len(label) <= maxLabelBytes {
		dom.SetChildren(cell, dom.NewText(label))
	}
}

// showsText reports whether a sighted reader would see any text under n.
func showsText(n *html.Node) bool {
	for child := range n.ChildNodes() {
		if child.Type == html.TextNode && hasInk(child.Data) || !dom.IsInert(child) && !isHidden(child) && showsText(child) {
			return true
		}
	}
	return false
}

func isIcon(image *html.Node) bool {
	width, err := strconv.Atoi(dom.Attr(image, "width"))
	isSmall := err == nil && width <= 32
	return dom.Attr(image, "alt") != "" && (isSmall || strings.Contains(dom.Attr(image, "class"), "icon")) ||
		signOf(image) != ""
}

// signOf returns a tick or a cross for an element that is named as the icon of one, and otherwise "".
func signOf(n *html.Node) string {
	file := dom.Attr(n, "src")
	if n.Data == "use" {
		file = dom.Attr(n, "href")
	}
	names := dom.Attr(n, "class") + " " + dom.Attr(n, "data-icon") + " " + file[strings.LastIndexByte(file, '/')+1:]
	isSeparator := func(char rune) bool { return char < 'a' || char > 'z' }
	for word := range strings.FieldsFuncSeq(strings.ToLower(names[:min(len(names), maxNameBytes)]), isSeparator) {
		switch word {
		case "check", "checkmark", "tick", "yes":
			return "✓"
		case "cross", "times", "xmark":
			return "✗"
		case "x", "close", "no":
			// These are also parts of the names of styles, such as overflow-x-auto and no-wrap.
			if slices.ContainsFunc(strings.Fields(names), func(name string) bool {
				name, _, _ = strings.Cut(name, ".")
				return name == word || strings.HasSuffix(name, "-"+word)
			}) {
				return "✗"
			}
		}
	}
	return ""
}
