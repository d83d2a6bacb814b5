package pdf

import (
	"cmp"
	"math"
	"slices"
	"unicode"
)

// maxTableColumns bounds a table that has no rules.
const maxTableColumns = 64

// tableAt finds a table that is set out only by white space, and starts at the first of some lines.
// It returns how many lines that takes, or 0.
func tableAt(lines []*line) (*table, int) {
	var (
		columns []box
		rows    [][]*line
		// length is the number of rows up to the last that is sure to be in the table.
		length, fullRows int
	)
	for i, l := range lines {
		if l.table != nil || l.heading > 0 || hasLeader(l) || i > 0 && l.top-lines[i-1].bottom > 2*l.size {
			break
		}
		cells := splitAtColumns(l.cells(), columns)
		widened, fits := widen(columns, cells)
		isAlone := len(cells) == 1
		if !fits || isAlone && (i == 0 || i > length) {
			break
		}
		// A line that stands alone past the first column goes on with a cell. One in the first may be a paragraph.
		continuesCell := isAlone && cells[0].left > columns[0].right && l.top-lines[i-1].bottom < l.size
		if isAlone && !continuesCell && cells[0].right > columns[1].left-cellGap*l.size/2 {
			break
		}
		columns, rows = widened, append(rows, cells)
		if !isAlone {
			fullRows++
		}
		if !isAlone || continuesCell {
			length = i + 1
		}
	}
	if fullRows < 2 || !isTabular(lines[:length], rows[:length], columns) {
		return nil, 0
	}
	return tableOf(rows[:length], columns), length
}

// splitAtColumns divides each cell that has a word at the very start of a column, after more than a usual space.
func splitAtColumns(cells []*line, columns []box) (split []*line) {
	for _, cell := range cells {
		start := 0
		for i := 1; i < len(cell.words); i++ {
			left := cell.words[i].left
			startsColumn := slices.ContainsFunc(columns, func(c box) bool { return math.Abs(c.left-left) < 0.3 })
			if startsColumn && left-cell.words[i-1].right > 0.4*cell.size {
				split = append(split, lineOf(cell.words[start:i:i]))
				start = i
			}
		}
		split = append(split, lineOf(cell.words[start:]))
	}
	return split
}

// widen returns the columns that hold both those so far and a line's cells, and whether none had to be merged.
func widen(columns []box, cells []*line) ([]box, bool) {
	for _, cell := range cells {
		overlapped := 0
		for _, column := range columns {
			if column.gapTo(cell.box) < cell.size/3 {
				overlapped++
			}
		}
		if overlapped > 1 {
			return nil, false
		}
	}
	all := slices.Clone(columns)
	for _, cell := range cells {
		all = append(all, cell.box)
	}
	slices.SortFunc(all, func(a, b box) int { return cmp.Compare(a.left, b.left) })
	merged := all[:1]
	for _, b := range all[1:] {
		if last := &merged[len(merged)-1]; b.left <= last.right {
			*last = last.union(b)
		} else {
			merged = append(merged, b)
		}
	}
	return merged, len(merged) >= max(2, len(columns)) && len(merged) <= maxTableColumns
}

// isTabular refuses code, and text whose wide spaces happen to be near each other.
func isTabular(lines []*line, rows [][]*line, columns []box) bool {
	if !slices.ContainsFunc(lines, func(l *line) bool { return !l.isCode() }) {
		return false
	}
	aligned, count := 0, 0
	for _, row := range rows {
		for _, cell := range row {
			column := columns[columnOf(cell, columns)]
			before, after := cell.left-column.left, column.right-cell.right
			if min(before, after, max(before-after, after-before)) < cell.size/4 {
				aligned++
			}
			count++
		}
	}
	widestGap := 0.0
	for i := 1; i < len(columns); i++ {
		widestGap = max(widestGap, columns[i].left-columns[i-1].right)
	}
	if len(rows) == 2 {
		return aligned == count && len(rows[0]) == len(columns) && widestGap > 1.5*lines[0].size
	}
	return 3*aligned >= 2*count || widestGap > 2*lines[0].size
}

func columnOf(cell *line, columns []box) int {
	return slices.IndexFunc(columns, func(column box) bool { return column.gapTo(cell.box) <= 0 })
}

func tableOf(rows [][]*line, columns []box) *table {
	t := &table{}
	for i, cells := range rows {
		if i == 0 || !continuesRow(t.rows[len(t.rows)-1], cells, columns) {
			t.rows = append(t.rows, make([][]*line, len(columns)))
		}
		row := t.rows[len(t.rows)-1]
		for _, cell := range cells {
			column := columnOf(cell, columns)
			row[column] = append(row[column], cell)
		}
	}
	return t
}

// continuesRow reports whether a line holds the wrapped text of the row above, and so is no row with empty cells.
func continuesRow(row [][]*line, cells []*line, columns []box) bool {
	for _, cell := range cells {
		column := columnOf(cell, columns)
		if column == 0 && (len(cells) > 1 || !unicode.IsLower(firstRune(cell.text()))) || len(row[column]) == 0 {
			return false
		}
		above := row[column][len(row[column])-1]
		wasFull := above.right+cell.words[0].width()+cell.size > columns[column].right
		isText := len(above.words) > 1 && hasLetter(above.text())
		if !isText || !wasFull && len(cells) > 1 || cell.top-above.bottom > cell.size {
			return false
		}
	}
	return true
}
