package markdown

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/content/dom"
)

const (
	cellJoiner = "<br>"
	// maxSpanned bounds the columns in which spans count, since a span costs nothing to write.
	maxSpanned = 40
	// maxCellBytes is the most text in a cell of a table that has no header, and is not for layout.
	maxCellBytes = 800
	// maxNestedCellBytes is the same for one that also holds a table, as most tables for layout do.
	maxNestedCellBytes = 120
	// maxRepeatedBytes is the most text in a cell that is written again in each row that it spans.
	maxRepeatedBytes = 100
)

func isCell(n *html.Node) bool { return n.DataAtom == atom.Td || n.DataAtom == atom.Th }

func rowsOf(table *html.Node) (rows []*html.Node) {
	for group := range table.ChildNodes() {
		if group.DataAtom == atom.Tr {
			rows = append(rows, group)
		}
		for row := range group.ChildNodes() {
			if row.DataAtom == atom.Tr {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

// isDataTable tells a table of data from one that lays out a page, or holds what a cell cannot.
func isDataTable(table *html.Node) bool {
	if role := dom.Attr(table, "role"); role == "presentation" || role == "none" {
		return false
	}
	rows := rowsOf(table)
	hasHeader, hasTable, longest := false, false, 0
	for _, row := range rows {
		for cell := range row.ChildNodes() {
			content := contentOf(cell, 0)
			if content.needsLines || isCodeFurniture(cell) || isGutterCell(cell) {
				return false
			}
			hasHeader = hasHeader || cell.DataAtom == atom.Th
			hasTable = hasTable || content.hasTable
			longest = max(longest, content.bytes)
		}
	}
	width := layOut(rows, func([]*html.Node) {})
	switch {
	case hasHeader && !hasTable:
		return width > 0
	case hasTable && !hasHeader:
		return len(rows) > 1 && width > 1 && longest <= maxNestedCellBytes
	}
	return len(rows) > 1 && width > 1 && longest <= maxCellBytes
}

// cellContent is what decides whether a cell can be written on one line.
type cellContent struct {
	bytes    int
	hasTable bool
	// needsLines is set for code of several lines, and for tables within tables within the cell.
	needsLines bool
}

// contentOf measures what is under n, which is inside so many of the cell's own tables.
func contentOf(n *html.Node, tables int) (content cellContent) {
	for child := n.FirstChild; child != nil && !content.needsLines; child = child.NextSibling {
		var inner cellContent
		switch {
		case child.Type == html.TextNode:
			inner.bytes = len(strings.TrimSpace(child.Data))
		case child.DataAtom == atom.Table && tables > 0:
			inner.needsLines = true
		case child.DataAtom == atom.Table:
			inner = contentOf(child, tables+1)
			inner.hasTable = true
		case child.DataAtom == atom.Pre:
			code := codeText(child)
			inner = cellContent{bytes: len(code), needsLines: strings.Contains(code, "\n")}
		case !dom.IsInert(child):
			inner = contentOf(child, tables)
		}
		content = cellContent{content.bytes + inner.bytes, content.hasTable || inner.hasTable, inner.needsLines}
	}
	return content
}

// layOut visits each row's cells by column, and returns the width. A short cell that spans rows is
// in each of them, so that a row can be read alone. Any other place that a span covers is nil.
func layOut(rows []*html.Node, visit func(cells []*html.Node)) (width int) {
	// coveredUntil holds, for each column, the first row that no cell above reaches.
	var coveredUntil [maxSpanned]int
	var repeated [maxSpanned]*html.Node
	var cells []*html.Node
	for index, row := range rows {
		cells = cells[:0]
		fillCovered := func() {
			for len(cells) < maxSpanned && coveredUntil[len(cells)] > index {
				cells = append(cells, repeated[len(cells)])
			}
		}
		for cell := range row.ChildNodes() {
			if !isCell(cell) {
				continue
			}
			fillCovered()
			across, _ := strconv.Atoi(dom.Attr(cell, "colspan"))
			down, _ := strconv.Atoi(dom.Attr(cell, "rowspan"))
			start := len(cells)
			cells = append(cells, cell)
			for len(cells) < maxSpanned && len(cells)-start < across {
				cells = append(cells, nil)
			}
			for column := start; column < min(len(cells), maxSpanned); column++ {
				coveredUntil[column], repeated[column] = index+min(down, len(rows)), nil
			}
			if down > 1 && start < maxSpanned && isRepeatable(cell) {
				repeated[start] = cell
			}
		}
		if len(cells) > 0 {
			fillCovered()
		}
		visit(cells)
		// A span past every other cell adds no column.
		used := len(cells)
		for used > 0 && cells[used-1] == nil {
			used--
		}
		width = max(width, used)
	}
	return width
}

func isRepeatable(cell *html.Node) bool {
	text, isShort := shortText(cell)
	return isShort && len(text) <= maxRepeatedBytes
}

// flatRow writes a row of a table that is itself in a cell, as "a: b" or "a; b; c".
func (c *converter) flatRow(row *html.Node) {
	cells, separator := dom.Elements(row), ";"
	if len(cells) == 2 {
		separator = ":"
	}
	start := len(c.out)
	for _, cell := range cells {
		if len(c.out) > start {
			c.owed = oweNothing
			c.text(separator + " ")
		}
		c.children(cell)
	}
}

func (c *converter) table(table *html.Node) {
	for child := range table.ChildNodes() {
		if child.DataAtom == atom.Caption {
			c.block(child)
		}
	}
	c.rows(rowsOf(table))
}

// groupsOf returns the cell above each column, if a header has two rows and the first groups the columns.
// Markdown has only one row for a header, so each column is then named by both of its cells.
func groupsOf(rows []*html.Node) (groups []*html.Node) {
	if len(rows) < 3 || len(dom.Elements(rows[1])) < 2 {
		return nil
	}
	isData := func(cell *html.Node) bool { return cell.DataAtom != atom.Th || !isRepeatable(cell) }
	if slices.ContainsFunc(slices.Concat(dom.Elements(rows[0]), dom.Elements(rows[1])), isData) {
		return nil
	}
	var lower []*html.Node
	layOut(rows[:2], func(cells []*html.Node) { groups, lower = lower, slices.Clone(cells) })
	// A column with no cell in the second row would lose its name.
	if !slices.Contains(groups, nil) || len(lower) < len(groups) || slices.Contains(lower, nil) {
		return nil
	}
	for i := 1; i < len(groups); i++ {
		groups[i] = cmp.Or(groups[i], groups[i-1])
	}
	return groups
}

func (c *converter) rows(rows []*html.Node) {
	width, started := layOut(rows, func([]*html.Node) {}), false
	groups := groupsOf(rows)
	index := -1
	layOut(rows, func(cells []*html.Node) {
		index++
		if len(cells) == 0 || c.err != nil || index == 0 && groups != nil {
			return
		}
		c.anchored(rows[index], func() { c.line("|") })
		// Only the header must be padded to the full width, which in a ragged table could be vast.
		columns := max(min(len(cells), width), min(width, maxSpanned))
		if !started {
			columns = width
		}
		for column := range columns {
			c.out = append(c.out, ' ')
			if start := len(c.out); column < len(cells) && cells[column] != nil {
				cell := cells[column]
				c.flat(cellJoiner, func() {
					if !started && column < len(groups) && groups[column] != cell {
						c.children(groups[column])
						c.owe(oweLine)
					}
					c.anchored(cell, func() { c.children(cell) })
				})
				if len(c.out) > start {
					c.out = append(c.out, ' ')
				}
			}
			c.out = append(c.out, '|')
		}
		if !started {
			c.line("|" + strings.Repeat(" --- |", width))
			started = true
		}
	})
}
