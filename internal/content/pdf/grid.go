package pdf

import (
	"cmp"
	"slices"
	"sort"
)

const (
	// ruleSlack is how far apart, in points, two rules may be and still meet or be one.
	ruleSlack = 3
	// maxGridCells bounds a ruled table. A finer grid is graph paper.
	maxGridCells = 20_000
)

// takeRuledTables returns the tables that rules divide into rows and columns, and the words that are in none.
func takeRuledTables(rules []box, words []*word) (tables []*line, rest []*word) {
	rest = words
	for _, group := range touchingGroups(rules) {
		g := gridOf(group)
		if len(g.xs) < 3 || len(g.ys) < 3 || len(g.xs)*len(g.ys) > maxGridCells {
			continue
		}
		var inside, outside []*word
		for _, w := range rest {
			if g.holds(w.middle()) {
				inside = append(inside, w)
			} else {
				outside = append(outside, w)
			}
		}
		if t := g.fill(inside); t != nil {
			tables = append(tables, &line{box: g.box, baseline: g.top, size: inside[0].size, table: t})
			rest = outside
		}
	}
	return tables, rest
}

// touchingGroups sorts rules into groups that are connected.
func touchingGroups(rules []box) (groups [][]box) {
	rules = slices.Clone(rules)
	for len(rules) > 0 {
		// The rules before size are in the group, and those before next have been compared with the rest.
		size := 1
		for next := 0; next < size; next++ {
			for i := size; i < len(rules); i++ {
				a, b := rules[next], rules[i]
				if a.gapTo(b) <= ruleSlack && max(a.top-b.bottom, b.top-a.bottom) <= ruleSlack {
					rules[size], rules[i] = rules[i], rules[size]
					size++
				}
			}
		}
		groups = append(groups, rules[:size])
		rules = rules[size:]
	}
	return groups
}

// A grid is a group of rules. xs and ys are the edges of its columns and rows.
type grid struct {
	box
	xs, ys         []float64
	upright, level []box
}

func gridOf(rules []box) grid {
	g := grid{box: rules[0]}
	for _, rule := range rules {
		g.box = g.union(rule)
		if rule.height() > rule.width() {
			g.upright, g.xs = append(g.upright, rule), append(g.xs, rule.left)
		} else {
			g.level, g.ys = append(g.level, rule), append(g.ys, rule.top)
		}
	}
	distinct := func(edges []float64) []float64 {
		slices.Sort(edges)
		return slices.CompactFunc(edges, func(a, b float64) bool { return max(a-b, b-a) <= ruleSlack })
	}
	g.xs, g.ys = distinct(append(g.xs, g.left, g.right)), distinct(append(g.ys, g.top, g.bottom))
	return g
}

// cellOf returns the row and column of a word. A cell that spans several is known by its first.
func (g grid) cellOf(w *word) (row, column int) {
	x, y := w.middle()
	left, top := g.left, g.top
	for _, rule := range g.upright {
		if rule.left <= x && rule.top-1 <= y && y <= rule.bottom+1 {
			left = max(left, rule.left)
		}
	}
	for _, rule := range g.level {
		if rule.top <= y && rule.left-1 <= x && x <= rule.right+1 {
			top = max(top, rule.top)
		}
	}
	index := func(edges []float64, edge float64) int {
		return max(0, min(sort.SearchFloat64s(edges, edge+0.01)-1, len(edges)-2))
	}
	return index(g.ys, top), index(g.xs, left)
}

// fill returns the table that some words make in the grid, or nil if it is rather a chart or a frame.
func (g grid) fill(words []*word) *table {
	columns := len(g.xs) - 1
	cells := make([][]*word, columns*(len(g.ys)-1))
	for _, w := range words {
		row, column := g.cellOf(w)
		cells[row*columns+column] = append(cells[row*columns+column], w)
	}
	t := &table{}
	filled, usedColumns := 0, map[int]bool{}
	for wordsByColumn := range slices.Chunk(cells, columns) {
		row := make([][]*line, columns)
		before := filled
		for column, cell := range wordsByColumn {
			if len(cell) > 0 {
				row[column] = linesOf(phrasesOf(cell))
				usedColumns[column] = true
				filled++
			}
		}
		if filled > before {
			t.rows = append(t.rows, splitUnruledRows(row)...)
		}
	}
	if len(t.rows) < 2 || len(usedColumns) < 2 || filled < 3 || 6*filled < len(cells) {
		return nil
	}
	for i, row := range t.rows {
		t.rows[i] = nil
		for column, cell := range row {
			// The room between double rules is no column.
			if usedColumns[column] || g.xs[column+1]-g.xs[column] > 4*ruleSlack {
				t.rows[i] = append(t.rows[i], cell)
			}
		}
	}
	return t
}

// splitUnruledRows divides a row that is really several with no rules between them: one in which a column is a stack
// of numbers, and every line of the other cells is level with a line of the first.
func splitUnruledRows(row [][]*line) [][][]*line {
	whole := [][][]*line{row}
	isNumbers := func(cell []*line) bool {
		return len(cell) > 1 && !slices.ContainsFunc(cell, func(l *line) bool { return hasLetter(l.text()) })
	}
	if len(row[0]) < 2 || !slices.ContainsFunc(row, isNumbers) {
		return whole
	}
	rows := make([][][]*line, len(row[0]))
	for i := range rows {
		rows[i] = make([][]*line, len(row))
	}
	for column, cell := range row {
		for _, l := range cell {
			i, _ := slices.BinarySearchFunc(row[0], l.baseline-l.size/4, func(first *line, y float64) int {
				return cmp.Compare(first.baseline, y)
			})
			if i == len(rows) || row[0][i].baseline > l.baseline+l.size/4 {
				return whole
			}
			rows[i][column] = append(rows[i][column], l)
		}
	}
	return rows
}
