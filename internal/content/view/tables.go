package view

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/markdown"
)

const (
	// maxKeyChars bounds the name of a column, which is written again for each row.
	maxKeyChars = 200
	// maxTablesBytes bounds the JSON of one view.
	maxTablesBytes = markdown.MaxBytes
)

// A table has the plain text of its cells.
type table struct {
	// heading is the nearest one above it.
	heading string
	// headers are never empty, and no two are the same.
	headers []string
	rows    []string
}

// tablesOf returns the tables of a document, with each row still in Markdown.
func tablesOf(document string) (tables []table) {
	heading := ""
	for block := range markdown.Blocks(document) {
		if block.Level > 0 {
			heading = block.Title[:advance(block.Title, maxTitleChars)]
		}
		if block.IsCode {
			continue
		}
		lines := strings.Split(document[block.Start:block.End], "\n")
		for i := 1; i < len(lines); i++ {
			if !markdown.IsTableRule(lines[i]) || !strings.Contains(lines[i-1], "|") {
				continue
			}
			end := i + 1
			for end < len(lines) && strings.Contains(lines[end], "|") {
				end++
			}
			tables = append(tables, table{heading, headersOf(lines[i-1]), lines[i+1 : end]})
			i = end
		}
	}
	return tables
}

func headersOf(row string) []string {
	headers, isTaken := markdown.Cells(row), map[string]bool{}
	for i, header := range headers {
		header = header[:advance(header, maxKeyChars)]
		for header == "" || isTaken[header] {
			header = strings.TrimSpace(header + " (column " + strconv.Itoa(i+1) + ")")
		}
		headers[i], isTaken[header] = header, true
	}
	return headers
}

// withTables gives v the tables of a document as JSON, with a line for each row. So that the JSON is
// whole however it is cut, a view ends only between rows, and its offset counts rows.
func (v View) withTables(document string, o Options) (View, error) {
	var out []byte
	passed, chars := 0, len("[]")
	add := func(text string) { out, chars = append(out, text...), chars+utf8.RuneCountInString(text) }
	const closing = "\n]}"
	for _, t := range tablesOf(document) {
		opening := t.opening()
		if len(out) > 0 {
			opening = ",\n" + opening
		}
		isOpen := false
		// A table with no rows is written too, and counts as one.
		for i := 0; i < max(len(t.rows), 1) && v.NextOffset == 0; i++ {
			passed++
			if passed <= o.Offset {
				continue
			}
			next := ",\n" + t.row(i)
			if !isOpen {
				next = opening + "\n" + t.row(i)
			}
			isFull := o.MaxChars > 0 && chars+utf8.RuneCountInString(next)+len(closing) > o.MaxChars
			if len(out) > 0 && (isFull || len(out) > maxTablesBytes) {
				v.NextOffset = passed - 1
				break
			}
			add(next)
			isOpen = true
		}
		if isOpen {
			add(closing)
		}
	}
	if o.Offset > 0 && len(out) == 0 {
		return View{}, abi.Errorf(abi.CodeInvalidInput, "the offset %d is past the end: there are %d rows", o.Offset, passed)
	}
	v.Text = "[" + string(out) + "]"
	if v.NextOffset > 0 {
		v.Outline = outlineNear(document, 0)
	}
	return v, nil
}

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // It fails only for bad UTF-8, which it also replaces.
	return string(quoted)
}

func (t table) opening() string {
	headers := make([]string, len(t.headers))
	for i, header := range t.headers {
		headers[i] = quote(header)
	}
	return `{"heading": ` + quote(t.heading) + `, "headers": [` + strings.Join(headers, ", ") + `], "rows": [`
}

// row returns a row as an object whose members are in the order of the columns, or "" if there is no such row.
func (t table) row(index int) string {
	if index >= len(t.rows) {
		return ""
	}
	var members []string
	for i, cell := range markdown.Cells(t.rows[index]) {
		header := "(extra column " + strconv.Itoa(i+1) + ")"
		if i < len(t.headers) {
			header = t.headers[i]
		}
		members = append(members, quote(header)+": "+quote(cell))
	}
	return "  {" + strings.Join(members, ", ") + "}"
}
