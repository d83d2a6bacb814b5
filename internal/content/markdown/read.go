package markdown

import (
	"net/url"
	"strings"
	"unicode/utf8"
)

const (
	maxLinks = 100_000
	// maxOpen bounds the brackets, and the marks of each kind, that wait to be closed. Later ones are text.
	maxOpen = 1000
)

// Text returns a document's words without its syntax, its images or the addresses of its links.
func Text(document string) string {
	var out strings.Builder
	var code fence
	indent, blank := 0, false
	for line := range strings.Lines(document) {
		line = strings.TrimRight(line, "\r\n")
		content, wasCode := stripMarkers(line), code.marker != ""
		switch isCode := code.covers(content); {
		case wasCode && code.marker != "":
			content = line[min(indent, len(line)):]
		case isCode:
			indent, content = len(line)-len(content), ""
		case isRule(content):
			continue
		default:
			_, content = headingOf(content)
			if strings.HasPrefix(content, "|") {
				content = strings.TrimRight(strings.Join(Cells(content), "\t"), "\t")
			} else {
				content = strings.TrimSpace(inlineText(content))
			}
		}
		if content == "" && code.marker == "" || !wasCode && code.marker != "" {
			blank = true
			continue
		}
		if out.Len() > 0 {
			out.WriteByte('\n')
			if blank {
				out.WriteByte('\n')
			}
		}
		out.WriteString(content)
		blank = false
	}
	return out.String()
}

// Cells returns the plain text of each cell in a row of a table. A cell that is only an image gives its description.
func Cells(row string) (cells []string) {
	row = strings.TrimPrefix(strings.TrimSpace(stripMarkers(row)), "|")
	for row != "" {
		end := 0
		for end < len(row) && (row[end] != '|' || end > 0 && row[end-1] == '\\') {
			end++
		}
		cell := strings.ReplaceAll(strings.TrimSpace(row[:end]), `\|`, "|")
		text := strings.TrimSpace(inlineText(cell))
		if text == "" {
			text = inlineText(strings.TrimPrefix(cell, "!"))
		}
		cells = append(cells, text)
		row = row[min(end+1, len(row)):]
	}
	return cells
}

// IsTableRule reports whether a line is the one under the head of a table.
func IsTableRule(line string) bool {
	line = stripMarkers(line)
	return strings.Contains(line, "|") && strings.Contains(line, "-") && strings.Trim(line, "-|: \r\n") == ""
}

// isRule reports whether a line only draws: a break, the line under a heading or a table's head, or an empty row.
func isRule(line string) bool {
	marks := strings.ReplaceAll(line, " ", "")
	return strings.Trim(marks, "-|:") == "" && (strings.HasPrefix(marks, "|") || strings.Contains(marks, "--|")) ||
		len(marks) >= 3 && strings.Contains("-=*_", marks[:1]) && strings.Trim(marks, marks[:1]) == ""
}

// Links returns a document with its links and images made absolute, and lists
// the web addresses of each, in order and once. base may be nil. Links are left as they
// are once they have made the document several times as long, and only the first maxLinks are listed.
func Links(document string, base *url.URL) (absolute string, links, images []string) {
	var out strings.Builder
	var code fence
	links, images = []string{}, []string{}
	seen, maxBytes := map[link]bool{}, min(MaxBytes, 1<<20+4*len(document))
	for line := range strings.Lines(document) {
		copied := 0
		isCode := code.covers(stripMarkers(strings.TrimRight(line, "\r\n")))
		if !isCode && strings.Contains(line, "](") && out.Len() < maxBytes {
			scanInline(line, func(found link, start int) {
				if !strings.HasPrefix(found.target, "http://") && !strings.HasPrefix(found.target, "https://") {
					if out.Len() > maxBytes {
						return
					}
					resolved := destination(Resolve(base, found.target))
					if resolved == "" {
						return
					}
					out.WriteString(line[copied:start] + resolved)
					copied, found.target = start+len(found.target), resolved
				}
				if seen[found] || len(seen) == maxLinks || !strings.HasPrefix(found.target, "http") {
					return
				}
				seen[found] = true
				if found.isImage {
					images = append(images, found.target)
				} else {
					links = append(links, found.target)
				}
			})
		}
		out.WriteString(line[copied:])
	}
	return out.String(), links, images
}

type link struct {
	target  string
	isImage bool
}

func inlineText(line string) string { return scanInline(line, func(link, int) {}) }

// dropped stands in the text for syntax that was recognised only later.
const dropped = "\x00"

// scanInline returns the plain text of a line, and tells found of each link and where its address starts.
func scanInline(line string, found func(link link, start int)) string {
	if !strings.ContainsAny(line, "\\`*_~[<") {
		return line
	}
	type opening struct {
		at, length int
		isImage    bool
	}
	var text []byte
	var brackets []opening
	emphasis := map[byte][]opening{}
	unclosed := map[int]bool{}
	drop := func(o opening) { copy(text[o.at:], strings.Repeat(dropped, o.length)) }
	for i := 0; i < len(line); {
		c, rest := line[i], line[i:]
		run := 1
		switch c {
		case '\\':
			if len(rest) > 1 && strings.IndexByte(punctuation, rest[1]) >= 0 {
				i++
			}
		case '<':
			if strings.HasPrefix(rest, cellJoiner) {
				text, i = append(text, ' '), i+len(cellJoiner)
				continue
			}
		case '`':
			run = len(rest) - len(strings.TrimLeft(rest, "`"))
			if run < 16 && !unclosed[run] {
				if end := strings.Index(rest[run:], rest[:run]); end >= 0 {
					text, i = append(text, strings.TrimSpace(rest[run:run+end])...), i+2*run+end
					continue
				}
				unclosed[run] = true
			}
		case '*', '_', '~':
			run = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			before, _ := utf8.DecodeLastRuneInString(" " + line[max(0, i-utf8.UTFMax):i])
			after, _ := utf8.DecodeRuneInString(rest[run:min(len(rest), run+utf8.UTFMax)] + " ")
			open, left := emphasis[c], run
			for ; left > 0 && len(open) > 0 && before != ' ' && (c != '_' || !isWordChar(after)); left-- {
				drop(open[len(open)-1])
				open = open[:len(open)-1]
			}
			canOpen := after != ' ' && (c != '_' || !isWordChar(before)) && (c != '~' || run == 2)
			for j := 0; canOpen && j < left && len(open) < maxOpen; j++ {
				open = append(open, opening{at: len(text) + j, length: 1})
			}
			emphasis[c], i, run = open, i+run-left, left
		case '!', '[':
			if strings.HasPrefix(rest, "![") {
				run = 2
			}
			if rest[run-1] == '[' && len(brackets) < maxOpen {
				brackets = append(brackets, opening{len(text), run, run == 2})
			}
		case ']':
			if len(brackets) == 0 {
				break
			}
			start := brackets[len(brackets)-1]
			brackets = brackets[:len(brackets)-1]
			if target, length := cutDestination(rest[1:]); length > 0 {
				found(link{target, start.isImage}, i+2)
				if start.isImage && len(text)-start.at < maxURLBytes {
					start.length = len(text) - start.at
				}
				drop(start)
				i += 1 + length
				continue
			}
		}
		text, i = append(text, line[i:i+run]...), i+run
	}
	return strings.ReplaceAll(string(text), dropped, "")
}

// cutDestination reads (address "title") from the start of text, and returns the address and the length of it all.
func cutDestination(text string) (target string, length int) {
	if !strings.HasPrefix(text, "(") {
		return "", 0
	}
	for i, depth := 0, 0; i < len(text) && !strings.HasPrefix(text[i:], "]("); i++ {
		switch text[i] {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 {
			target, title, _ := strings.Cut(text[1:i], " ")
			if title != "" && title[0] != '"' && title[0] != '\'' {
				break
			}
			return target, i + 1
		}
	}
	return "", 0
}
