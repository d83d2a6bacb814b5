package markdown

import (
	"iter"
	"strings"
)

// A Block is a heading, a block of code, or lines up to a blank one.
type Block struct {
	// Start and End are its bytes in the document, without the last line break.
	Start, End int
	// Level is 1 to 6 for a heading, and otherwise 0.
	Level int
	// Title is a heading's plain text.
	Title  string
	IsCode bool
	// Term is the plain text of the term that the block names, for the start of an entry in a list
	// of definitions. Several terms with one definition are on a line each.
	Term string
	// Under is the Term of the innermost entry whose definition holds the block, and Depth counts all that do.
	Under string
	Depth int
}

// Blocks splits a document.
func Blocks(document string) iter.Seq[Block] {
	type entry struct {
		term   string
		indent int
	}
	return func(yield func(Block) bool) {
		var open []entry
		for block := range splitBlocks(document) {
			text := document[block.Start:block.End]
			indent := len(text) - len(strings.TrimLeft(text, " "))
			for len(open) > 0 && indent < open[len(open)-1].indent {
				open = open[:len(open)-1]
			}
			if len(open) > 0 {
				block.Under, block.Depth = open[len(open)-1].term, len(open)
				if level, title := headingOf(text[indent:]); level > 0 && !strings.Contains(text, "\n") {
					block.Level, block.Title = level, inlineText(title)
				}
			}
			if term, indent := termsOf(text); term != "" && !block.IsCode {
				block.Term = term
				open = append(open, entry{term, indent})
			}
			if !yield(block) {
				return
			}
		}
	}
}

// splitBlocks yields the blocks of a document, with nothing said of terms.
func splitBlocks(document string) iter.Seq[Block] {
	return func(yield func(Block) bool) {
		var code fence
		// last is open while the next line may add to it. Its End is 0 before the first block.
		var last Block
		isOpen, offset := false, 0
		for line := range strings.Lines(document) {
			next := Block{Start: offset}
			offset += len(line)
			line = strings.TrimRight(line, "\r\n")
			next.End = next.Start + len(line)
			wasCode := code.marker != ""
			next.IsCode = code.covers(stripMarkers(line))
			level, title := headingOf(line)
			switch trimmed := strings.TrimSpace(line); {
			case wasCode:
				last.End, isOpen = next.End, code.marker != ""
			case trimmed == "":
				isOpen = false
			case next.IsCode || level > 0 || !isOpen:
				if last.End > 0 && !yield(last) {
					return
				}
				last, isOpen = next, level == 0
				if level > 0 {
					last.Level, last.Title = level, inlineText(title)
				}
			case isUnderline(trimmed) && !strings.Contains(document[last.Start:last.End], "\n"):
				last.Level, last.Title = 1+strings.Count(trimmed[:1], "-"), inlineText(document[last.Start:last.End])
				last.End, isOpen = next.End, false
			default:
				last.End = next.End
			}
		}
		if last.End > 0 {
			yield(last)
		}
	}
}

// isUnderline reports whether a line makes a heading of the one above it.
func isUnderline(line string) bool {
	return len(line) > 1 && (strings.Trim(line, "=") == "" || strings.Trim(line, "-") == "")
}

func headingOf(line string) (level int, title string) {
	title = strings.TrimLeft(line, "#")
	level = len(line) - len(title)
	if level == 0 || level > 6 || !strings.HasPrefix(title, " ") {
		return 0, line
	}
	if bare := strings.TrimRight(title, "# "); strings.HasPrefix(title[len(bare):], " ") {
		title = bare
	}
	return level, strings.TrimSpace(title)
}

// A fence follows lines into and out of blocks of code.
type fence struct{ marker string }

// covers reports whether the next line, without its containers' markers, is code or a fence.
func (f *fence) covers(line string) bool {
	if f.marker != "" {
		if strings.HasPrefix(line, f.marker) && strings.Trim(line, f.marker[:1]+" ") == "" {
			f.marker = ""
		}
		return true
	}
	if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
		if info := strings.TrimLeft(line, line[:1]); !strings.Contains(info, "`") {
			f.marker = line[:len(line)-len(info)]
		}
	}
	return f.marker != ""
}

// stripMarkers removes the indentation, quote marks and list markers that start a line.
func stripMarkers(line string) string {
	for {
		line = strings.TrimLeft(line, " \t>")
		afterNumber := strings.TrimLeft(line, "0123456789")
		endsNumber := strings.HasPrefix(afterNumber, ". ") || strings.HasPrefix(afterNumber, ") ")
		switch {
		case len(line) > 1 && line[1] == ' ' && strings.IndexByte("-*+", line[0]) >= 0:
			line = line[2:]
		case len(afterNumber) < len(line) && endsNumber:
			line = afterNumber[2:]
		default:
			return line
		}
	}
}
