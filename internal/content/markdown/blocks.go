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
}

// Blocks splits a document.
func Blocks(document string) iter.Seq[Block] {
	return func(yield func(Block) bool) {
		var code fence
		// last is open while the next line may add to it. Its End is 0 before the first block.
		var last Block
		open, offset := false, 0
		for line := range strings.Lines(document) {
			next := Block{Start: offset}
			offset += len(line)
			line = strings.TrimRight(line, "\r\n")
			next.End = next.Start + len(line)
			wasCode := code.marker != ""
			next.IsCode = code.covers(stripMarkers(line))
			level, title := headingOf(line)
			switch underline := strings.TrimSpace(line); {
			case wasCode:
				last.End, open = next.End, code.marker != ""
			case underline == "":
				open = false
			case next.IsCode || level > 0 || !open:
				if last.End > 0 && !yield(last) {
					return
				}
				if last, open = next, level == 0; level > 0 {
					last.Level, last.Title = level, inlineText(title)
				}
			case len(underline) > 1 && (strings.Trim(underline, "=") == "" || strings.Trim(underline, "-") == "") && !strings.Contains(document[last.Start:last.End], "\n"):
				last.Level, last.Title = 1+strings.Count(underline[:1], "-"), inlineText(document[last.Start:last.End])
				last.End, open = next.End, false
			default:
				last.End = next.End
			}
		}
		if last.End > 0 {
			yield(last)
		}
	}
}

func headingOf(line string) (level int, title string) {
	title = strings.TrimLeft(line, "#")
	if level = len(line) - len(title); level == 0 || level > 6 || !strings.HasPrefix(title, " ") {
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
		switch {
		case len(line) > 1 && line[1] == ' ' && strings.IndexByte("-*+", line[0]) >= 0:
			line = line[2:]
		case len(afterNumber) < len(line) && (strings.HasPrefix(afterNumber, ". ") || strings.HasPrefix(afterNumber, ") ")):
			line = afterNumber[2:]
		default:
			return line
		}
	}
}
