package extract

import (
	"cmp"
	"hash/maphash"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/meter"
)

// A Layout is a page as boxes, and the blocks of text in them, both in the page's order.
type Layout struct {
	boxes  []box
	blocks []block
	// text holds the blocks' text, with white space collapsed.
	text  []byte
	title string
	// declared is the kinds of page that it says it is.
	declared kinds
	// isAdorned and isManual hold what [isAdorned] and [Layout.readsAsManual] found.
	isAdorned, isManual bool
	references          []reference
	// styles holds the distinct class attributes, up to maxPlainStyles.
	styles map[string]bool
	names  lexicon
	seed   maphash.Seed
	// open says that the last block may have more text, and inline holds the marks around that text.
	open   bool
	inline marks
	bold   bool
}

// A tally counts what is in a block or a box. Sizes are in bytes of text.
type tally struct {
	size, linked, bold int
	// prose is the size of the blocks that read as sentences.
	prose                                    int
	stops, digits, links, images, controls   int
	elements, paragraphs, headings, codeSize int
	// Of the links, jumps lead to a place on the page, permalinks to their own heading, and turns to the next
	// page or the one before.
	jumps, permalinks, turns int
	// literals counts the pieces of code, within lines or not, and terms those that are defined.
	literals, terms int
}

func (t *tally) add(u *tally) {
	t.size += u.size
	t.linked += u.linked
	t.bold += u.bold
	t.prose += u.prose
	t.stops += u.stops
	t.digits += u.digits
	t.links += u.links
	t.images += u.images
	t.controls += u.controls
	t.elements += u.elements
	t.paragraphs += u.paragraphs
	t.headings += u.headings
	t.codeSize += u.codeSize
	t.jumps += u.jumps
	t.permalinks += u.permalinks
	t.turns += u.turns
	t.literals += u.literals
	t.terms += u.terms
}

// A box is an element that a browser sets apart. The first is the body.
type box struct {
	node *html.Node
	tally
	parent, depth int
	// Its blocks run from first up to end.
	first, end int
	// marks are its own, and within has its ancestors' too.
	marks, within marks
	// shape is the same for boxes of one tag and first class.
	shape uint64
	// twins counts the boxes of its shape under its grandparent, and twinSize is their size.
	twins, twinSize int
	// outer is the nearest ancestor that is much larger.
	// repeat is the nearest box, or itself, that has twins and several blocks.
	outer, repeat int
	// kept is the size of its blocks that are kept.
	kept int
	// isFlow says that it holds paragraphs or headings directly.
	isFlow bool
	// names is set once isNamed is. See [Layout.namesOf].
	names   marks
	isNamed bool
}

// A block is a run of text that no box interrupts.
type block struct {
	tally
	box        int
	start, end int
	// marks are those of the inline elements around its text.
	marks marks
	nodes []*html.Node
	keep  bool
}

// boxBytes and blockBytes are what each costs, with its part in the work of choosing.
const boxBytes, blockBytes = 380, 290

// Lay lays out a page, and removes what a reader would not see.
func Lay(doc *html.Node, title string, payer meter.Meter) (*Layout, error) {
	l := &Layout{
		title:     title,
		declared:  kindsOf(doc),
		isAdorned: isAdorned(doc),
		styles:    map[string]bool{},
		names:     readVocabulary(),
		seed:      maphash.MakeSeed(),
	}
	body, err := Reveal(doc, payer)
	if err != nil {
		return nil, err
	}
	dropHidden(body, l.names, textSize(body))
	boxes, texts := 1, 0
	for n := range body.Descendants() {
		if n.Type == html.TextNode && hasInk(n.Data) {
			texts++
		} else if n.Type == html.ElementNode && (dom.IsBlock(n) || n.DataAtom == atom.Button) {
			boxes++
		}
	}
	// A block begins only where a box begins or ends.
	blocks := min(texts, 2*boxes)
	cost := boxes*boxBytes + blocks*blockBytes + min(blocks, maxJudgedBlocks)*2*rowBytes
	if err := cmp.Or(payer.Hold(cost), payer.Check()); err != nil {
		return nil, err
	}
	l.boxes, l.blocks = append(make([]box, 0, boxes), box{node: body}), make([]block, 0, blocks)
	l.walk(body, 0)
	l.boxes[0].end = len(l.blocks)
	l.sum()
	l.findRepeats()
	l.findFlows()
	return l, payer.Check()
}

func hasInk(text string) bool {
	return strings.ContainsFunc(text, func(char rune) bool { return char > ' ' && !unicode.IsSpace(char) })
}

// Texts returns the text of each block.
func (l *Layout) Texts() []string {
	texts := make([]string, len(l.blocks))
	for i := range l.blocks {
		texts[i] = string(l.textOf(i))
	}
	return texts
}

func (l *Layout) textOf(i int) []byte { return l.text[l.blocks[i].start:l.blocks[i].end] }

func (l *Layout) walk(parent *html.Node, in int) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode:
			l.addText(n, in)
		case n.Type != html.ElementNode || dom.IsInert(n):
		case dom.IsBlock(n) && !l.boxes[in].marks.has(tagCode), n.DataAtom == atom.Button:
			l.addBox(n, in)
		case l.boxes[in].marks.has(tagCode):
			l.walk(n, in)
		default:
			l.addInline(n, in)
		}
	}
}

func (l *Layout) addBox(n *html.Node, parent int) {
	class := dom.Attr(n, "class")
	if len(l.styles) < maxPlainStyles {
		l.styles[class] = true
	}
	firstClass, _, _ := strings.Cut(strings.TrimSpace(class), " ")
	b := box{
		node: n, parent: parent, depth: l.boxes[parent].depth + 1, first: len(l.blocks),
		marks: l.names.marksOf(n) | l.inline,
		shape: maphash.String(l.seed, strings.TrimRight(firstClass, "0123456789")) + uint64(n.DataAtom),
	}
	b.within = b.marks | l.boxes[parent].within
	index, inline := len(l.boxes), l.inline
	l.boxes, l.open, l.inline = append(l.boxes, b), false, inline&setOf(tagLink)
	l.walk(n, index)
	l.boxes[index].end, l.open, l.inline = len(l.blocks), false, inline
}

func (l *Layout) addInline(n *html.Node, in int) {
	counts, inline, bold := &l.boxes[in].tally, l.inline, l.bold
	counts.elements++
	switch n.DataAtom {
	case atom.A:
		counts.links++
	case atom.Img:
		counts.images++
	case atom.Input:
		counts.controls++
	case atom.B, atom.Strong, atom.Em, atom.I:
		l.bold = true
	case atom.Code, atom.Tt, atom.Kbd, atom.Var, atom.Samp:
		counts.literals++
	case atom.Time:
		l.inline |= setOf(namedMeta)
	case atom.Br:
		if l.open {
			l.text = append(l.text, ' ')
		}
	}
	l.inline |= l.names.marksOf(n)
	start := len(l.text)
	l.walk(n, in)
	if n.DataAtom == atom.A {
		l.countLink(n, counts, start)
	}
	l.inline, l.bold = inline, bold
}

func (l *Layout) addText(n *html.Node, in int) {
	if !l.open {
		if !hasInk(n.Data) {
			return
		}
		l.blocks, l.open = append(l.blocks, block{box: in, start: len(l.text)}), true
	}
	b := &l.blocks[len(l.blocks)-1]
	size := 0
	for _, c := range []byte(n.Data) {
		switch {
		case c <= ' ':
			if len(l.text) > b.start && l.text[len(l.text)-1] != ' ' {
				l.text = append(l.text, ' ')
			}
			continue
		case c == '.' || c == ',' || c == '?' || c == '!':
			b.stops++
		case '0' <= c && c <= '9':
			b.digits++
		}
		l.text, size = append(l.text, c), size+1
	}
	b.nodes, b.size = append(b.nodes, n), b.size+size
	if size == 0 {
		return
	}
	b.end, b.marks = len(l.text), b.marks|l.inline
	if l.inline.has(tagLink) {
		b.linked += size
	}
	if l.bold {
		b.bold += size
	}
}

// minProseBytes is the least unlinked text that counts as sentences.
const minProseBytes = 70

// sum adds each block and box to the boxes around it.
func (l *Layout) sum() {
	for i := range l.blocks {
		b := &l.blocks[i]
		if b.size-b.linked >= minProseBytes {
			b.prose = b.size - b.linked
		}
		if l.boxes[b.box].marks.has(tagCode) {
			b.codeSize = b.size
		}
		l.boxes[b.box].add(&b.tally)
	}
	for i := len(l.boxes) - 1; i > 0; i-- {
		b := &l.boxes[i]
		b.elements++
		switch {
		case b.node.DataAtom == atom.Pre:
			b.literals++
		case b.node.DataAtom == atom.Dt:
			b.terms++
		case b.node.DataAtom == atom.P:
			b.paragraphs++
		case b.node.DataAtom == atom.Button:
			b.controls++
		case dom.HeadingLevel(b.node) > 0:
			b.headings++
		}
		l.boxes[b.parent].add(&b.tally)
	}
}

// findRepeats finds the boxes that come many times over, as posts, cards and rows do.
func (l *Layout) findRepeats() {
	type group struct {
		grandparent, depth int
		shape              uint64
	}
	groups := make(map[group][2]int, len(l.boxes)/2)
	groupOf := func(b *box) group { return group{l.boxes[b.parent].parent, b.depth, b.shape} }
	for i := range l.boxes {
		if b := &l.boxes[i]; b.end-b.first > 1 {
			sum := groups[groupOf(b)]
			groups[groupOf(b)] = [2]int{sum[0] + 1, sum[1] + b.size}
		}
	}
	for i := 1; i < len(l.boxes); i++ {
		b := &l.boxes[i]
		if b.end-b.first > 1 {
			sum := groups[groupOf(b)]
			b.twins, b.twinSize = sum[0], sum[1]
		}
		b.repeat = l.boxes[b.parent].repeat
		if b.twins > 2 {
			b.repeat = i
		}
		for b.outer = b.parent; b.outer > 0 && l.boxes[b.outer].size <= b.size*3/2; {
			// An ancestor of its own size has looked already.
			if above := &l.boxes[b.outer]; above.size == b.size {
				b.outer = above.outer
			} else {
				b.outer = above.parent
			}
		}
	}
}
