package extract

import (
	"bytes"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/content/dom"
)

// A row is the features of a block. Any change to them needs the trees trained again.
type row []byte

// rowBytes has room for the features of both sets of trees.
const rowBytes = 224

// share adds part/whole, with more steps near zero.
func (r *row) share(part, whole int) {
	*r = append(*r, byte(255*math.Sqrt(min(float64(part)/float64(max(whole, 1)), 1))))
}

// count adds a number on a logarithmic scale.
func (r *row) count(n int) {
	octave := bits.Len(uint(n + 1))
	*r = append(*r, byte(min(16*(octave-1)+(n+1)<<4>>(octave-1)&15, 255)))
}

// offset adds a signed number on a logarithmic scale.
func (r *row) offset(n int) {
	r.count(max(n, -n))
	if last := &(*r)[len(*r)-1]; n < 0 {
		*last = 127 - *last/2
	} else {
		*last = 128 + *last/2
	}
}

func (r *row) flags(all ...bool) {
	for _, set := range all {
		if *r = append(*r, 0); set {
			(*r)[len(*r)-1] = 255
		}
	}
}

// landmarks are what is known of a page as a whole.
type landmarks struct {
	// before holds the size of the blocks before each one, and proseBefore of their prose.
	before, proseBefore []int
	// headline is the block that repeats the title, and core the box that holds most prose close under it.
	headline, core int
	copies         map[uint64]int
	// marked holds the size of the text under each mark.
	marked [markCount]int
}

func (l *Layout) landmarks() *landmarks {
	m := &landmarks{before: []int{0}, proseBefore: []int{0}, copies: make(map[uint64]int, len(l.blocks)), headline: l.headline()}
	near := make([]int, len(l.boxes))
	for i := range l.blocks {
		b := &l.blocks[i]
		in := &l.boxes[b.box]
		m.before, m.proseBefore = append(m.before, m.before[i]+b.size), append(m.proseBefore, m.proseBefore[i]+b.prose)
		m.copies[maphash.Bytes(l.seed, l.textOf(i))]++
		for set := in.within; set != 0; set &= set - 1 {
			m.marked[bits.TrailingZeros64(uint64(set))] += b.size
		}
		near[in.outer] += 2 * b.prose
		near[l.boxes[in.outer].outer] += b.prose
	}
	m.core = slices.Index(near, slices.Max(near))
	return m
}

// headline returns the block that is most like the page's main heading, or 0.
func (l *Layout) headline() (found int) {
	best := 0
	for i := range l.blocks {
		in, text := &l.boxes[l.blocks[i].box], l.textOf(i)
		level := dom.HeadingLevel(in.node)
		score := 0
		if level == 1 {
			score = 4
		}
		if 2*len(text) > len(l.title) && len(text) < 300 &&
			(strings.Contains(l.title, string(text)) || len(l.title) > 12 && bytes.HasPrefix(text, []byte(l.title))) {
			score += 2 + min(level, 1)*3
		}
		if in.within.has(tagNav, tagFooter, tagAside, namedCrumbs) || l.blocks[i].linked > 0 {
			score--
		}
		if score > best {
			best, found = score, i
		}
	}
	return found
}

// Rows returns the features of each block, for the first trees.
func (l *Layout) Rows() [][]byte {
	m, page := l.landmarks(), &l.boxes[0]
	var common row
	common.count(page.size / 16)
	common.share(page.prose, page.size)
	common.share(page.linked, page.size)
	common.share(page.codeSize, page.size)
	common.share(l.boxes[m.core].prose, page.prose)
	common.flags(l.declared[:]...)
	for _, kind := range [...]mark{
		tagMain, tagArticle, namedArticle, namedPost, namedComment, namedProduct, namedPrice, namedAuthor, namedCard,
	} {
		common.share(m.marked[kind], page.size)
	}

	// nearest holds, for each box and mark, how small the nearest box with that mark is. One around the whole page says little.
	nearest := make([][markCount]byte, len(l.boxes))
	// shared holds, for each box, the nearest one around both it and the headline.
	shared := make([]int, len(l.boxes))
	for i := 1; i < len(l.boxes); i++ {
		b := &l.boxes[i]
		nearest[i], shared[i] = nearest[b.parent], shared[b.parent]
		for set := b.marks; set != 0; set &= set - 1 {
			nearest[i][bits.TrailingZeros64(uint64(set))] = 250 - byte(240*math.Sqrt(float64(b.size)/float64(page.size+1)))
		}
		if b.first <= m.headline && m.headline < b.end {
			shared[i] = i
		}
	}

	rows, store := make([][]byte, len(l.blocks)), make([]byte, rowBytes*len(l.blocks))
	seen := make(map[uint64]bool, len(l.blocks))
	heading, headingCues := 0, [len(cueWords)]bool{}
	for i := range l.blocks {
		b := &l.blocks[i]
		r := append(row(store[i*rowBytes:i*rowBytes:(i+1)*rowBytes]), nearest[b.box][:]...)
		for set := b.marks; set != 0 && b.prose == 0; set &= set - 1 {
			r[bits.TrailingZeros64(uint64(set))] = 255
		}
		r = append(r, common...)
		hash := maphash.Bytes(l.seed, l.textOf(i))
		r.count(m.copies[hash])
		r.flags(seen[hash])
		seen[hash] = true
		cues := cuesOf(l.textOf(i))
		if dom.HeadingLevel(l.boxes[b.box].node) > 0 {
			heading, headingCues = i, cues
		}
		r.count(i - heading)
		r.flags(cues[:]...)
		r.flags(headingCues[:]...)
		r.share(l.boxes[shared[b.box]].size, page.size)
		l.describeText(&r, i)
		l.describePlace(&r, i, m)
		l.describeBoxes(&r, i)
		rows[i] = r
	}
	return rows
}

func (l *Layout) describeText(r *row, i int) {
	b, text := &l.blocks[i], l.textOf(i)
	in := &l.boxes[b.box]
	r.count(b.size)
	r.share(b.linked, b.size)
	r.share(b.bold, b.size)
	r.share(b.stops*8, b.size)
	r.share(b.digits, b.size)
	r.share(bytes.Count(text, []byte(" "))*3, b.size)
	r.count(in.links)
	r.count(dom.HeadingLevel(in.node))
	tag, last := in.node.DataAtom, text[len(text)-1]
	r.flags(tag == atom.P, tag == atom.Li, tag == atom.Div, tag == atom.Button, last == '.', last == ':' || last == '?',
		bytes.HasSuffix(text, []byte("...")) || bytes.HasSuffix(text, []byte("…")), bytes.ContainsAny(text[:min(len(text), 60)], "$€£"))
}

func (l *Layout) describePlace(r *row, i int, m *landmarks) {
	page, core := &l.boxes[0], &l.boxes[m.core]
	r.share(m.before[i], page.size)
	r.share(m.proseBefore[i], page.prose)
	r.share(page.prose-m.proseBefore[i+1], page.prose)
	r.offset(i - m.headline)
	r.offset((m.proseBefore[i] - m.proseBefore[m.headline]) / 8)
	r.offset(i - core.first)
	r.offset(i - core.end)
	r.offset(l.boxes[l.blocks[i].box].depth - core.depth)
	r.flags(core.first <= i && i < core.end)
	for _, j := range [...]int{max(i-1, 0), min(i+1, len(l.blocks)-1)} {
		r.count(l.blocks[j].size)
		r.share(l.blocks[j].linked, l.blocks[j].size)
	}
	r.count(m.proseBefore[i] - m.proseBefore[max(i-5, 0)])
	r.count(m.proseBefore[min(i+6, len(l.blocks))] - m.proseBefore[i+1])
}

func (l *Layout) describeBoxes(r *row, i int) {
	page, in := &l.boxes[0], &l.boxes[l.blocks[i].box]
	for outer, level := in, 0; level < 3; level++ {
		outer = &l.boxes[outer.outer]
		blocks := outer.end - outer.first
		r.share(outer.size, page.size)
		r.share(outer.prose, page.prose)
		r.share(outer.prose, outer.size)
		r.share(outer.linked, outer.size)
		r.count(outer.size / (outer.elements + 1))
		r.share(outer.images, blocks)
		r.share(outer.controls, blocks)
		r.share(outer.paragraphs, blocks)
		r.share(i-outer.first, blocks)
		r.count(in.depth - outer.depth)
	}
	repeat := &l.boxes[in.repeat]
	r.count(repeat.twins)
	r.count(repeat.size)
	r.share(repeat.twinSize, page.size)
	r.share(repeat.linked, repeat.size)
	r.share(l.blocks[i].size, repeat.size)
	r.count(repeat.images)
}

// A style is the same for blocks that the page's markup treats alike.
type style struct{ shape, parentShape uint64 }

func (l *Layout) styleOf(block int) style {
	in := &l.boxes[l.blocks[block].box]
	return style{in.shape + uint64(in.depth), l.boxes[in.parent].shape}
}

// WithScores returns rows for the second trees: each with what the first made of the blocks around it.
func (l *Layout) WithScores(rows [][]byte, scores []float64) [][]byte {
	// size and liked hold the size of the blocks before each one, and how much of it is expected to be content.
	size, liked := make([]int, len(rows)+1), make([]int, len(rows)+1)
	const unit = 64
	styles := map[style][2]int{}
	for i, score := range scores {
		whole := unit * l.blocks[i].size
		part := int(score * float64(whole))
		size[i+1], liked[i+1] = size[i]+whole, liked[i]+part
		sum := styles[l.styleOf(i)]
		styles[l.styleOf(i)] = [2]int{sum[0] + part, sum[1] + whole}
	}
	total := liked[len(rows)]
	extended := make([][]byte, len(rows))
	for i := range rows {
		r := row(rows[i])
		span := func(first, end int) {
			first, end = max(first, 0), min(end, len(rows))
			r = append(r, byte(255*(liked[end]-liked[first])/max(size[end]-size[first], 1)))
		}
		for _, reach := range [...]int{1, 3, 10} {
			span(i-reach, i)
			span(i+1, i+1+reach)
		}
		span(i, i+1)
		r.count(total / unit / 4)
		r.share(liked[i], total)
		r.share(total-liked[i+1], total)
		sum := styles[l.styleOf(i)]
		r.share(sum[0], sum[1])
		r.share(sum[0], total)
		for outer, level := &l.boxes[l.blocks[i].box], 0; level < 4; level++ {
			outer = &l.boxes[outer.outer]
			span(outer.first, outer.end)
			r.share(liked[outer.end]-liked[outer.first], total)
		}
		extended[i] = r
	}
	return extended
}
