package passage

import (
	"cmp"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/markdown"
	"github.com/grotto-run/grotto/internal/meter"
)

// The sizes of passages, in characters of Markdown.
const (
	// maxPassageChars is where a long paragraph or list is split.
	maxPassageChars = 2000
	// maxJoinedChars is how large a passage may grow by taking in the blocks that follow.
	maxJoinedChars = 1200
	// minPassageChars is the size below which a block is too short to stand alone.
	minPassageChars = 120
	// maxCodeChars is where a long block of code is split.
	maxCodeChars = 4800
	// maxRowsChars is how much of a long table one passage takes, but for a row that is longer by itself.
	maxRowsChars = 500
)

// recordBytes is what a passage, a section or a name costs beside its text.
const recordBytes = 256

// A passage is one or more blocks of a section, or part of a long one.
type passage struct {
	page    int
	section *section
	// text is Markdown. repeated goes before it, and is what it would lack by itself: its term or its table's header.
	text, repeated string
	// names are those of the things that its rows and items describe.
	names []name
	// isLead marks its section's first passage with a sentence in it, which is the one that says what a term is.
	isLead bool
}

func (p passage) markdown() string { return p.repeated + p.text }

// A splitter makes the passages of one page.
type splitter struct {
	index *Index
	meter meter.Meter
	pacer dom.Pacer
	page  int
	// section is the innermost that is open.
	section *section
	// open is the passage that the next block may join. Its text is empty if there is none.
	open passage
	// hasOnlyTerm says that the open passage is a term, with none of its definition yet.
	hasOnlyTerm bool
}

// split adds the passages of one of the index's pages.
func (x *Index) split(page int, m meter.Meter) error {
	document := x.pages[page].Markdown
	s := splitter{index: x, meter: m, pacer: dom.NewPacer(m.Check), page: page}
	s.section = &section{title: shorten(x.pages[page].Title, maxTitleBytes)}
	for block := range blocksOf(document) {
		if err := cmp.Or(s.pacer.Check(), s.block(block, document[block.Start:block.End])); err != nil {
			return err
		}
	}
	return s.finish()
}

// blocksOf is [markdown.Blocks], but also finds each heading that is an item of a list, as Javadoc's members are.
func blocksOf(document string) iter.Seq[markdown.Block] {
	return func(yield func(markdown.Block) bool) {
		for block := range markdown.Blocks(document) {
			text, offset := document[block.Start:block.End], block.Start
			if block.IsCode || !strings.Contains(text, "- #") {
				text = ""
			}
			for line := range strings.Lines(text) {
				start := offset
				offset += len(line)
				heading := headingInItem(line)
				if heading.Level == 0 {
					continue
				}
				before := block
				before.End = start - len("\n")
				heading.Start, heading.End = start, offset
				if start > block.Start && !yield(before) || !yield(heading) {
					return
				}
				block.Start = offset
			}
			if block.Start < block.End && !yield(block) {
				return
			}
		}
	}
}

// headingInItem returns the heading that an item of a list is, or else a block whose Level is 0.
func headingInItem(line string) markdown.Block {
	if item, isItem := strings.CutPrefix(strings.TrimLeft(line, " "), "- "); isItem {
		for block := range markdown.Blocks(item) {
			return block
		}
	}
	return markdown.Block{}
}

func (s *splitter) block(block markdown.Block, text string) error {
	// A label such as "Returns:" belongs to the entry around it, and defines nothing.
	isTerm := block.Term != "" && !strings.HasSuffix(block.Term, ":") && s.section.depth < maxSectionDepth
	if parent := s.parentOf(block); parent != s.section || isTerm || block.Level > 0 {
		if err := s.finish(); err != nil {
			return err
		}
		s.section = parent
	}
	// A block inside a definition or a list is indented, which would make it code once it stands alone.
	text = unindent(text)
	switch {
	case block.Level > 0:
		return s.enter(&section{level: block.Level, openTerms: block.Depth, start: block.Start}, block.Title)
	case isTerm:
		term := &section{openTerms: block.Depth + 1, start: block.Start, termLine: shorten(termLine(text), maxTitleBytes)}
		if err := s.enter(term, block.Term); err != nil {
			return err
		}
		err := s.addParts(termLine(text), false)
		s.hasOnlyTerm = true
		return err
	case block.IsCode:
		return s.addCode(text)
	}
	if header, rows, isTable := cutTableHeader(text); isTable {
		return s.addTable(header, rows)
	}
	return s.addParts(text, isProse(text))
}

// parentOf returns the innermost open section that holds a block.
func (s *splitter) parentOf(block markdown.Block) *section {
	parent := s.section
	for parent.openTerms > block.Depth {
		parent = parent.parent
	}
	for block.Level > 0 && parent.level >= block.Level {
		parent = parent.parent
	}
	return parent
}

// enter opens a section inside the current one. title has a line for each of its terms.
func (s *splitter) enter(inner *section, title string) error {
	inner.parent, inner.depth = s.section, s.section.depth+1
	inner.title = strings.ReplaceAll(shorten(title, maxTitleBytes), "\n", ", ")
	inner.names = namesOf(title)
	s.section = inner
	return s.meter.Hold(recordBytes*(1+len(inner.names)) + len(inner.title) + len(inner.termLine))
}

// addParts adds a paragraph or a list, in parts if it is long.
func (s *splitter) addParts(text string, isProse bool) error {
	for text != "" {
		size := partSize(text, maxPassageChars)
		if err := s.add("", strings.TrimSpace(text[:size]), false); err != nil {
			return err
		}
		if isProse && !s.section.hasLead {
			s.section.hasLead, s.open.isLead = true, true
		}
		text = text[size:]
	}
	return nil
}

// addCode adds a block of code. If it is long, each part is fenced as the whole was.
func (s *splitter) addCode(text string) error {
	opening, code, _ := strings.Cut(text, "\n")
	opening = strings.TrimSpace(opening)
	closing := opening[:len(opening)-len(strings.TrimLeft(opening, "`~"))]
	if closing == "" || len(opening) > maxTitleBytes {
		return s.addParts(text, false) // The fence is inside a list or a quotation.
	}
	if partSize(text, maxCodeChars) == len(text) {
		return s.add("", text, true)
	}
	code = strings.TrimSuffix(code, closing)
	for code != "" {
		size := partSize(code, maxCodeChars)
		if err := s.add("", opening+"\n"+strings.TrimSuffix(code[:size], "\n")+"\n"+closing, true); err != nil {
			return err
		}
		code = code[size:]
	}
	return nil
}

// addTable adds a short table whole, and a long one a few rows at a time, each under the header.
func (s *splitter) addTable(header, rows string) error {
	if partSize(rows, maxJoinedChars) == len(rows) {
		return s.add(header, rows, false)
	}
	for rows != "" {
		size := partSize(rows, maxRowsChars)
		if size < len(rows) && rows[size-1] != '\n' {
			// The part ends inside a row, so it takes the rest of that row, unless that is too much.
			size = max(size, partSize(rows, maxCodeChars))
			if end := strings.IndexByte(rows[:size], '\n'); end >= 0 {
				size = end + 1
			}
		}
		if err := s.add(header, strings.TrimSpace(rows[:size]), false); err != nil {
			return err
		}
		if err := s.finish(); err != nil {
			return err
		}
		rows = rows[size:]
	}
	return nil
}

// add joins text to the open passage, or starts another with it. header is that of text's table, or empty.
func (s *splitter) add(header, text string, isCode bool) error {
	if text == "" {
		return nil
	}
	openChars := utf8.RuneCountInString(s.open.text)
	// Code, and what follows a colon, make sense only with what comes before.
	belongs := isCode || strings.HasSuffix(s.open.text, ":") || openChars < minPassageChars || s.section.isEntry()
	fits := openChars+utf8.RuneCountInString(text) <= maxJoinedChars
	if s.open.text != "" && (s.hasOnlyTerm || belongs && fits) {
		s.open.text += blockBreak + header + text
	} else {
		if err := s.finish(); err != nil {
			return err
		}
		s.open = passage{page: s.page, section: s.section, text: header + text}
		if s.section.termLine != "" && !strings.HasPrefix(text, strings.TrimSuffix(s.section.termLine, "…")) {
			s.open.repeated = s.section.termLine + blockBreak
		}
	}
	s.hasOnlyTerm = false
	if !isCode {
		s.open.names = append(s.open.names, itemNames(text)...)
	}
	return nil
}

// finish adds the open passage to the index.
func (s *splitter) finish() error {
	p := s.open
	s.open, s.hasOnlyTerm = passage{}, false
	if p.text == "" {
		return nil
	}
	s.index.passages = append(s.index.passages, p)
	if err := s.meter.Hold(recordBytes*(1+len(p.names)) + len(p.markdown())); err != nil {
		return err
	}
	if err := s.pacer.Check(); err != nil {
		return err
	}
	// Among the passages of one page, that page's title would add the same to each.
	hasTitle := len(s.index.pages) > 1
	return s.index.corpus.Add(markdown.Text(p.text), p.section.context(hasTitle), s.meter)
}

// partSize returns how many bytes of text make its first part, of at most maxChars characters.
// Text that needs just two parts is cut near its middle, so that the second is no scrap.
func partSize(text string, maxChars int) int {
	limit, chars := len(text), 0
	for i := range text {
		if chars == maxChars {
			limit = i
			break
		}
		chars++
	}
	if limit < len(text) {
		limit = min(limit, len(text)*2/3)
	}
	return cutAt(text, limit)
}

// cutTableHeader splits a table after the line that underlines its header.
func cutTableHeader(text string) (header, rows string, isTable bool) {
	const maxHeaderBytes = 2000
	first, rest, _ := strings.Cut(text, "\n")
	second, rows, _ := strings.Cut(rest, "\n")
	isRule := strings.Contains(second, "|") && strings.Contains(second, "-") && strings.Trim(second, "|-: \r") == ""
	if !isRule || rows == "" || len(first)+len(second) > maxHeaderBytes {
		return "", "", false
	}
	return text[:len(text)-len(rows)], rows, true
}

// isProse reports whether a block is a sentence or more, and not a list, a quotation or a line such as "Since: 1.2".
func isProse(text string) bool {
	const fewestWords = 3
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "- ") || strings.HasPrefix(text, "* ") || strings.HasPrefix(text, ">") {
		return false
	}
	hasEnd := strings.HasSuffix(text, ".") || strings.HasSuffix(text, ":") || strings.Contains(text, ". ")
	return hasEnd && strings.Count(text, " ") >= fewestWords-1 || strings.Contains(text, "。")
}

// termLine returns the block of a term without the mark that makes it an item of a list.
func termLine(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(strings.TrimSpace(text), "- "), "\n  ", "\n")
}

// unindent takes the first line's indentation off every line.
func unindent(text string) string {
	trimmed := strings.TrimLeft(text, " ")
	indent := text[:len(text)-len(trimmed)]
	return strings.ReplaceAll(trimmed, "\n"+indent, "\n")
}
