package markdown

import (
	"bytes"
	"slices"
	"strings"
)

// maxNesting bounds the lists and quotes that indent a line.
const maxNesting = 10

// What may be owed before the next text.
const (
	oweNothing = iota
	oweSpace
	oweLine
	oweParagraph
)

// A writer lays out Markdown in one pass. It writes white space, markers and
// the openings of marks only when text follows, so empty elements leave no trace.
type writer struct {
	out        []byte
	owed       int
	containers []container
	// shown is how many containers the last line was in, and have not ended since.
	shown int
	marks []mark
	// lineStart is where the text of the current line begins.
	lineStart int
	// joiner, if set, stands for each break: in a heading or a table's cell.
	joiner string
	// cellStart is where the heading or cell begins.
	cellStart int
	// closed is the last mark that was closed, and closedAt the length of out just after.
	closed   string
	closedAt int
	// underscoreOpen is set once a _ in this paragraph could open emphasis.
	underscoreOpen bool
}

// A container is a list item or a quote. Its marker starts its first line, and its indent the others.
type container struct{ marker, indent string }

// A mark is emphasis or a link.
type mark struct {
	open, close string
	written     bool
	// spent is set for a link that has had its text, in an earlier block.
	spent, hasText bool
}

func (w *writer) owe(gap int) { w.owed = max(w.owed, gap) }

// within runs write inside a container.
func (w *writer) within(marker, indent string, write func()) {
	if len(w.containers) >= maxNesting || w.joiner != "" {
		write()
		return
	}
	w.containers = append(w.containers, container{marker, indent})
	write()
	w.containers = w.containers[:len(w.containers)-1]
	w.shown = min(w.shown, len(w.containers))
}

// marked runs write inside a mark, unless it is in one of that kind already.
func (w *writer) marked(opening, closing string, write func()) {
	if w.inMark(opening) {
		write()
		return
	}
	w.marks = append(w.marks, mark{open: opening, close: closing})
	write()
	if w.marks[len(w.marks)-1].written {
		w.out = append(w.out, closing...)
		w.closed, w.closedAt = closing, len(w.out)
	}
	w.marks = w.marks[:len(w.marks)-1]
}

func (w *writer) inMark(opening string) bool {
	return slices.ContainsFunc(w.marks, func(m mark) bool { return m.open == opening })
}

// flat runs write with each break replaced by joiner.
func (w *writer) flat(joiner string, write func()) {
	outer := w.joiner
	w.joiner, w.cellStart, w.owed = joiner, len(w.out), oweNothing
	write()
	w.suspendMarks()
	w.joiner, w.owed = outer, oweNothing
}

// suspendMarks closes the open marks, which cannot span lines. They reopen with the next text.
func (w *writer) suspendMarks() {
	for i := len(w.marks) - 1; i >= 0; i-- {
		if m := &w.marks[i]; m.written {
			w.out = append(w.out, m.close...)
			m.written, m.spent = false, m.open == "[" && m.hasText
		}
	}
}

// settle writes what is owed before something that is not white space.
func (w *writer) settle() {
	owed := w.owed
	w.owed = oweNothing
	switch {
	case w.joiner != "" && len(w.out) == w.cellStart:
	case w.joiner != "" && owed >= oweLine:
		w.out = append(w.out, w.joiner...)
	case w.joiner == "" && (owed >= oweLine || len(w.out) == 0):
		w.suspendMarks()
		if len(w.out) > 0 {
			if owed == oweParagraph {
				w.underscoreOpen = false
				w.blankLine()
			}
			w.out = append(w.out, '\n')
		}
		for i, c := range w.containers {
			if i < w.shown {
				c.marker = c.indent
			}
			w.out = append(w.out, c.marker...)
		}
		w.shown, w.lineStart = len(w.containers), len(w.out)
	case owed == oweSpace:
		w.out = append(w.out, ' ')
	}
}

func (w *writer) blankLine() {
	w.out = append(w.out, '\n')
	for _, c := range w.containers[:w.shown] {
		w.out = append(w.out, c.indent...)
	}
	w.out = bytes.TrimRight(w.out, " ")
}

// begin readies the line for inline content.
func (w *writer) begin(isText bool) {
	w.settle()
	for i := range w.marks {
		m := &w.marks[i]
		m.hasText = m.hasText || isText
		if m.written || m.spent {
			continue
		}
		m.written = true
		if w.closedAt == len(w.out) && w.closed == m.open {
			// Two runs of the same emphasis are one.
			w.out, w.closed = w.out[:len(w.out)-len(m.open)], ""
			continue
		}
		if n := len(w.out); m.open == "[" && n > 0 && w.out[n-1] == '!' {
			w.out = append(w.out[:n-1], `\!`...)
		}
		w.out = append(w.out, m.open...)
	}
}

// raw writes inline Markdown as it is.
func (w *writer) raw(text string) {
	if w.joiner == cellJoiner {
		text = strings.ReplaceAll(text, "|", `\|`)
	}
	w.begin(!strings.HasPrefix(text, "!["))
	w.out = append(w.out, text...)
}

// line writes Markdown as it is, on a line of its own.
func (w *writer) line(text string) {
	if text == "" {
		w.blankLine()
		return
	}
	w.owe(oweLine)
	w.settle()
	w.out = append(w.out, text...)
}
