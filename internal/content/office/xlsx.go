package office

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/grotto-run/grotto/internal/content/markdown"
	"github.com/grotto-run/grotto/internal/content/tree"
)

// cellBytes is what a cell or a shared string costs beside its text, in a slice that grows by copying.
const cellBytes = 64

// A workbook is an xlsx file being read.
type workbook struct {
	*archive
	strings []string
	// formats holds the number format of each cell style.
	formats    []numberFormat
	isFrom1904 bool
	out        strings.Builder
}

// A place is a cell's row and column, from 1.
type place struct{ row, column int32 }

type cell struct {
	place
	text string
}

func (a *archive) readWorkbook(part string) string {
	root, links := a.root(part), a.relationshipsOf(part)
	w := &workbook{archive: a, isFrom1904: isTrue(root.child("workbookPr").attr("date1904"))}
	w.formats = readFormats(a.optional(links.ofType("styles")))
	if shared := links.ofType("sharedStrings"); a.has(shared) {
		a.each(shared, 1, func(e *element) {
			text := stringOf(e)
			a.hold(cellBytes + len(text))
			w.strings = append(w.strings, text)
		})
	}
	for sheet := range root.child("sheets").named("sheet") {
		name := sheet.attr("name")
		if state := sheet.attr("state"); state != "" && state != "visible" {
			name += " (hidden)"
		}
		w.writeText("h2", name)
		w.sheet(links[sheet.attr("r:id")].target)
	}
	return w.out.String()
}

func (w *workbook) writeText(tag, text string) {
	node := tree.Add(nil, tag)
	tree.AddText(node, text)
	w.writeBlock(&w.out, w.markdownOf(node))
}

// stringOf returns the text of a string, which may be in runs, without its phonetic guides.
func stringOf(e *element) string {
	var text strings.Builder
	text.WriteString(e.child("t").allText())
	for run := range e.named("r") {
		text.WriteString(run.child("t").allText())
	}
	return unescape(text.String())
}

// unescape replaces each _xHHHH_, which is how a sheet stores a character that XML cannot hold.
func unescape(text string) string {
	var plain strings.Builder
	for {
		before, rest, found := strings.Cut(text, "_x")
		plain.WriteString(before)
		if !found {
			return plain.String()
		}
		code, err := strconv.ParseUint(rest[:min(4, len(rest))], 16, 16)
		if err == nil && len(rest) > 4 && rest[4] == '_' {
			plain.WriteRune(rune(code))
			text = rest[5:]
		} else {
			plain.WriteString("_x")
			text = rest
		}
	}
}

// placeOf reads a reference such as "B7", or the start of one such as "B7:C9". What it lacks is taken from fallback.
func placeOf(reference string, fallback place) place {
	reference, _, _ = strings.Cut(reference, ":")
	digits := strings.TrimLeft(reference, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	if letters := reference[:len(reference)-len(digits)]; letters != "" && len(letters) <= 3 {
		fallback.column = 0
		for _, letter := range letters {
			fallback.column = 26*fallback.column + letter - 'A' + 1
		}
	}
	if row, err := strconv.ParseInt(digits, 10, 32); err == nil {
		fallback.row = int32(row)
	}
	return fallback
}

func (w *workbook) sheet(part string) {
	links := w.relationshipsOf(part)
	var cells []cell
	var at place
	urls := map[place]string{}
	weight := 0
	w.each(part, 2, func(e *element) {
		if e.name == "hyperlink" {
			w.hold(cellBytes)
			urls[placeOf(e.attr("ref"), place{})] = links.url(e)
		}
		if e.name != "row" {
			return
		}
		at = placeOf(e.attr("r"), place{row: at.row + 1})
		for c := range e.named("c") {
			at = placeOf(c.attr("r"), place{at.row, at.column + 1})
			if text := w.valueOf(c); strings.TrimSpace(text) != "" {
				cells = append(cells, cell{at, text})
				weight += cellBytes + len(text)
				w.hold(cellBytes + len(text))
			}
			if w.err != nil {
				return
			}
		}
	})
	w.table(cells, urls)
	w.hold(-weight)

	for _, comment := range w.optional(links.ofType("comments")).find("comment") {
		w.writeText("p", "Comment on "+comment.attr("ref")+": "+stringOf(comment.child("text")))
	}
}

func (w *workbook) valueOf(c *element) string {
	value, kind := c.child("v").allText(), c.attr("t")
	if formula := c.child("f").allText(); value == "" && formula != "" && (kind != "str" || c.child("v") == nil) {
		w.warn("some formulas have no saved result, and are shown as they were typed")
		return "=" + formula
	}
	switch kind {
	case "s":
		index, err := strconv.Atoi(strings.TrimSpace(value))
		if err == nil && 0 <= index && index < len(w.strings) {
			return w.strings[index]
		} else if value != "" {
			w.fail(damaged("the text of cell "+c.attr("r"), errMissing))
		}
		return ""
	case "inlineStr":
		return stringOf(c.child("is"))
	case "b":
		return strings.ToUpper(strconv.FormatBool(isTrue(value)))
	case "str", "e", "d":
		return unescape(value)
	}
	if style := c.number("s", 0); 0 <= style && style < len(w.formats) {
		return w.formats[style].apply(value, w.isFrom1904)
	}
	return plainNumber(value)
}

// table writes the rows and columns that hold anything. It makes no tree, since a sheet may have millions of cells.
func (w *workbook) table(cells []cell, urls map[place]string) {
	if w.err != nil {
		return
	}
	slices.SortStableFunc(cells, func(a, b cell) int {
		return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.column, b.column))
	})
	titles := titleCount(cells)
	for _, title := range cells[:titles] {
		w.writeText("p", title.text)
	}
	cells = cells[titles:]
	used := map[int32]bool{}
	for _, c := range cells {
		used[c.column] = true
	}
	columns := slices.Sorted(maps.Keys(used))
	for isHeader := true; len(cells) > 0 && w.err == nil; isHeader = false {
		if isHeader {
			w.writeBlock(&w.out, "|")
		} else {
			w.write(&w.out, "\n|")
		}
		row := cells[0].row
		for _, column := range columns {
			// A damaged sheet may have two cells in one place.
			for len(cells) > 0 && cells[0].place == (place{row, column}) {
				w.write(&w.out, " "+w.cellMarkdown(cells[0].text, urls[cells[0].place]))
				cells = cells[1:]
			}
			w.write(&w.out, " |")
		}
		if isHeader {
			w.write(&w.out, "\n|"+strings.Repeat(" --- |", len(columns)))
		}
	}
}

// titleCount returns how many cells stand alone in their rows above a table, and so are not its header.
func titleCount(cells []cell) int {
	const maxTitles = 5
	for i := 0; i <= maxTitles && i+1 < len(cells); i++ {
		if cells[i].row != cells[i+1].row {
			continue
		}
		isWide := i+2 < len(cells) && cells[i+2].row == cells[i].row
		if i > 0 && !isWide && cells[i].row == cells[i-1].row+1 {
			return i - 1 // The last may be the header of two columns, with one left blank.
		}
		return i
	}
	return 0
}

func (w *workbook) cellMarkdown(text, link string) string {
	isPlain := !strings.ContainsFunc(text, func(char rune) bool { return char < ' ' }) &&
		!strings.ContainsAny(text, "\\`*_[]<&~|")
	if isPlain && link == "" || w.err != nil {
		return strings.TrimSpace(text)
	}
	// Package markdown knows what to escape in a cell, so it is given a table of one.
	table := tree.Add(nil, "table")
	node := tree.Add(tree.Add(table, "tr"), "th")
	if link != "" {
		node = tree.AddLink(node, link)
	}
	for line := range strings.Lines(strings.TrimSpace(text)) {
		if node.FirstChild != nil {
			w.add(node, "br")
		}
		tree.AddText(node, line)
	}
	written, err := markdown.FromHTML(table, nil, w.payer)
	w.fail(cmp.Or(err, w.pacer.Check()))
	row, _, _ := strings.Cut(written, "\n")
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(row, "|"), "|"))
}
