package pdf

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"github.com/grotto-run/grotto/internal/content/markdown"
	"github.com/grotto-run/grotto/internal/content/tree"
	"github.com/grotto-run/grotto/internal/meter"
)

// maxCodeSpaces bounds a run of spaces in code.
const maxCodeSpaces = 200

// A writer makes HTML of a page's blocks.
type writer struct {
	// vocabulary holds the document's words in lower case, but for those that end a line with a hyphen and their rests.
	vocabulary map[string]bool
	leader     *regexp.Regexp
	isMirrored bool
}

// write returns the Markdown of some pages, each after a marker if marked is set.
func write(pages []*page, marked bool) (string, error) {
	w := writer{vocabulary: vocabularyOf(pages), leader: regexp.MustCompile(` ?(\. ?){5,}|( \.){2,} `)}
	// The child process as a whole is what is limited.
	payer := meter.Of(meter.Unlimited(context.Background()))
	var parts []string
	for _, p := range pages {
		if marked {
			parts = append(parts, fmt.Sprintf("<!-- page %d -->", p.number))
		}
		w.isMirrored = p.isRightToLeft
		text, err := markdown.FromHTML(w.page(p), nil, payer)
		if err != nil {
			return "", err
		}
		if text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n\n"), nil
}

// An openList is one that may get more items.
type openList struct {
	node *html.Node
	// left is where its markers are, and next is the number of its next item, or 0 for bullets.
	left float64
	next int
}

func (w writer) page(p *page) *html.Node {
	root := tree.Add(nil, "div")
	var lists []openList
	for _, b := range p.blocks {
		parent := root
		if b.kind == headingBlock || b.kind == tableBlock {
			lists = nil
		} else {
			// A block belongs to the innermost item that it is indented under.
			first := b.lines[0]
			var sibling openList
			for len(lists) > 0 && first.left < lists[len(lists)-1].left+first.size/2 {
				sibling, lists = lists[len(lists)-1], lists[:len(lists)-1]
			}
			if len(lists) > 0 && first.left > lists[len(lists)-1].left+6*first.size {
				lists = nil
			}
			if len(lists) > 0 {
				parent = lists[len(lists)-1].node.LastChild
			}
			if b.kind == itemBlock {
				lists = append(lists, w.item(parent, sibling, b))
				continue
			}
		}
		switch b.kind {
		case headingBlock:
			w.lines(tree.Add(parent, "h"+strconv.Itoa(b.level)), b.lines, nil)
		case tableBlock:
			w.table(parent, b.table)
		case codeBlock:
			tree.AddText(tree.Add(parent, "pre"), codeText(b.lines))
		default:
			w.lines(tree.Add(parent, "p"), b.lines, b.breaks)
		}
	}
	return root
}

// item adds an item to the list before it if it follows on from that, and otherwise to a new one.
func (w writer) item(parent *html.Node, list openList, b *block) openList {
	first := b.lines[0]
	number := itemNumber(first.words[0].text)
	if list.node == nil || list.next != number {
		list.node = tree.AddList(parent, number)
	}
	list.left, list.next = first.left, 0
	if number > 0 {
		list.next = number + 1
	}
	lines := slices.Clone(b.lines)
	lines[0] = lineOf(first.words[1:])
	w.lines(tree.Add(list.node, "li"), lines, b.breaks)
	return list
}

func (w writer) table(parent *html.Node, t *table) {
	node := tree.Add(parent, "table")
	tag := "th"
	for _, row := range t.rows {
		rowNode := tree.Add(node, "tr")
		for _, cell := range row {
			w.lines(tree.Add(rowNode, tag), cell, nil)
		}
		tag = "td"
	}
}

// A span is text that is marked in one way.
type span struct {
	text string
	// tag is "code", "sup", "sub" or empty. A line break is a span whose tag is "br".
	tag, link string
}

// lines writes lines as running text.
func (w writer) lines(parent *html.Node, lines []*line, breaks map[*line]bool) {
	var spans []span
	for i, l := range lines {
		more := w.spansOf(l)
		if i > 0 {
			last := &spans[len(spans)-1]
			end, start := lastRune(last.text), firstRune(more[0].text)
			isBrokenURL := last.link != "" && last.link == more[0].link && strings.Contains(last.text, "/") ||
				last.tag == "code" && more[0].tag == "code" && end == '/' && len(last.text) > 1
			switch {
			case breaks[l]:
				spans = append(spans, span{tag: "br"})
			case end == '-' && len(last.text) > 1 && !strings.HasSuffix(last.text, " -"):
				if last.tag == "" && w.isSplitWord(last.text, more[0].text) {
					last.text = strings.TrimSuffix(last.text, "-")
				}
			case !isBrokenURL && (!isUnspaced(end) || !isUnspaced(start)):
				spans = append(spans, spaceBetween(*last, more[0]))
			}
		}
		spans = append(spans, more...)
	}
	for start := 0; start < len(spans); {
		first := spans[start]
		var text strings.Builder
		for ; start < len(spans) && spans[start].tag == first.tag && spans[start].link == first.link; start++ {
			text.WriteString(spans[start].text)
		}
		node := parent
		if first.link != "" {
			node = tree.AddLink(parent, first.link)
		}
		if first.tag != "" {
			node = tree.Add(node, first.tag)
		}
		tree.AddText(node, text.String())
	}
}

// spaceBetween returns a space that has the marks which its neighbours share.
func spaceBetween(before, after span) span {
	space := span{text: " "}
	if before.tag == after.tag {
		space.tag = before.tag
	}
	if before.link == after.link {
		space.link = before.link
	}
	return space
}

// spansOf returns at least one span.
func (w writer) spansOf(l *line) (spans []span) {
	if hasLeader(l) {
		return []span{{text: w.leader.ReplaceAllString(l.readingText(w.isMirrored), " … ")}}
	}
	if w.isMirrored || l.hasRightToLeft() {
		return []span{{text: l.readingText(w.isMirrored)}}
	}
	for i, each := range l.words {
		s := span{text: each.text, link: each.link}
		rise := (l.baseline - each.baseline) / l.size
		switch isSmall := each.size < 0.92*l.size; {
		case isSmall && rise > 0.2 || rise > 0.3 && i > 0 && !l.hasSpaceBefore(i):
			s.tag = "sup"
		case isSmall && rise < -0.09:
			s.tag = "sub"
		case each.font.isMonospace() && !isUnspaced(firstRune(each.text)):
			s.tag = "code"
		}
		if l.hasSpaceBefore(i) {
			spans = append(spans, spaceBetween(spans[len(spans)-1], s))
		}
		spans = append(spans, s)
	}
	return spans
}

func bareWord(text string) string {
	return strings.ToLower(strings.TrimFunc(text, func(char rune) bool { return !unicode.IsLetter(char) }))
}

func vocabularyOf(pages []*page) map[string]bool {
	vocabulary := map[string]bool{}
	for _, p := range pages {
		wasSplit := false
		for _, w := range p.words {
			isSplit := strings.HasSuffix(w.text, "-")
			if !isSplit && !wasSplit {
				vocabulary[bareWord(w.text)] = true
			}
			wasSplit = isSplit
		}
	}
	return vocabulary
}

// isSplitWord reports whether the hyphen that ends a line is there only to break a word. The rest of the document
// tells that from a compound, such as "well-known".
func (w writer) isSplitWord(before, after string) bool {
	if !unicode.IsLetter(lastRune(strings.TrimSuffix(before, "-"))) || !unicode.IsLetter(firstRune(after)) {
		return false
	}
	head, tail := bareWord(before), bareWord(after)
	switch {
	case w.vocabulary[head+"-"+tail]:
		return false
	case w.vocabulary[head+tail]:
		return true
	}
	isCompound := w.vocabulary[head] && w.vocabulary[tail] && len(head) > 2 || strings.Contains(head+tail, "-")
	return unicode.IsLower(firstRune(after)) && !isCompound
}

// codeText returns monospaced lines with their indents, spaces and blank lines.
func codeText(lines []*line) string {
	left := extentOf(lines).left
	first := lines[0].words[0]
	charWidth := max(first.font.wide, 0.5) * first.size
	if first.font.wide == 0 {
		charWidth = max(1, first.width()/float64(len([]rune(first.text))))
	}
	var text strings.Builder
	for i, l := range lines {
		if i > 0 && l.baseline-lines[i-1].baseline > 1.9*l.size {
			text.WriteByte('\n')
		}
		end := left
		for j, w := range l.words {
			spaces := int(max(0, min(math.Round((w.left-end)/charWidth), maxCodeSpaces)))
			if spaces == 0 && l.hasSpaceBefore(j) && w.isSpaced {
				spaces = 1
			}
			text.WriteString(strings.Repeat(" ", spaces) + w.text)
			end = w.right
		}
		text.WriteByte('\n')
	}
	return text.String()
}
