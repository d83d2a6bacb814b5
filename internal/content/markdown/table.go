package markdown

import (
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
	hasHeader, longest, cellBytes := false, 0, 0
	for n := range table.Descendants() {
		switch {
		case n.DataAtom == atom.Table, n.DataAtom == atom.Pre && strings.Contains(codeText(n), "\n"), isCodeFurniture(n):
			return false
		case isCell(n):
			hasHeader, cellBytes = hasHeader || n.DataAtom == atom.Th, 0
		case n.Type == html.TextNode:
			cellBytes += len(strings.TrimSpace(n.Data))
			longest = max(longest, cellBytes)
		}
	}
	rows := rowsOf(table)
	width := layOut(rows, func([]*html.Node) {})
	return dom.Attr(table, "role") != "presentation" && width > 0 && (hasHeader || len(rows) > 1 && width > 1 && longest <= maxCellBytes)
}

// layOut visits each row's cells by column, with nil where a span covers one. It returns the width.
func layOut(rows []*html.Node, visit func(cells []*html.Node)) (width int) {
	// coveredUntil holds, for each column, the first row that no cell above reaches.
	var coveredUntil [maxSpanned]int
	var cells []*html.Node
	for index, row := range rows {
		cells = cells[:0]
		for cell := range row.ChildNodes() {
			if !isCell(cell) {
				continue
			}
			for len(cells) < maxSpanned && coveredUntil[len(cells)] > index {
				cells = append(cells, nil)
			}
			across, _ := strconv.Atoi(dom.Attr(cell, "colspan"))
			down, _ := strconv.Atoi(dom.Attr(cell, "rowspan"))
			start := len(cells)
			cells = append(cells, cell)
			for len(cells) < maxSpanned && len(cells)-start < across {
				cells = append(cells, nil)
			}
			for column := start; column < min(len(cells), maxSpanned); column++ {
				coveredUntil[column] = index + min(down, len(rows))
			}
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

func (c *converter) table(table *html.Node) {
	for child := range table.ChildNodes() {
		if child.DataAtom == atom.Caption {
			c.block(child)
		}
	}
	rows := rowsOf(table)
	width, started := layOut(rows, func([]*html.Node) {}), false
	layOut(rows, func(cells []*html.Node) {
		if len(cells) == 0 || c.err != nil {
			return
		}
		c.line("|")
		// Only the header must be padded to the full width, which in a ragged table could be vast.
		columns := max(min(len(cells), width), min(width, maxSpanned))
		if !started {
			columns = width
		}
		for column := range columns {
			c.out = append(c.out, ' ')
			if start := len(c.out); column < len(cells) && cells[column] != nil {
				if c.flat(cellJoiner, func() { c.children(cells[column]) }); len(c.out) > start {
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
