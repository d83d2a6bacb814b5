package extract

import (
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/content/dom"
)

// A region is the box that holds a page's content. What is in it stays, unless there is a reason to drop it.
type region struct {
	*box
	// isMarked says that the page itself calls it its main element or its only article.
	isMarked bool
	// headline is the block of the page's main heading, or -1 if it has none.
	headline int
	// title is the block that is most like the page's title, though it may be no heading.
	title int
}

func (b *box) holds(block int) bool { return b.first <= block && block < b.end }

func (b *box) encloses(other *box) bool {
	return b.first <= other.first && other.end <= b.end && b.depth <= other.depth
}

// isLinks reports whether most of some text is that of links.
func (t *tally) isLinks() bool { return 2*t.linked > t.size }

func (l *Layout) isHeading(block int) bool {
	return dom.HeadingLevel(l.boxes[l.blocks[block].box].node) > 0
}

// coreOf returns the smallest box of several blocks that has so many percent of the weight of all the blocks.
func (l *Layout) coreOf(percent int, weight func(block int) int) *box {
	before := make([]int, len(l.blocks)+1)
	for i := range l.blocks {
		before[i+1] = before[i] + weight(i)
	}
	core, total := &l.boxes[0], before[len(l.blocks)]
	for i := range l.boxes {
		b := &l.boxes[i]
		if total > 0 && b.end-b.first > 1 && 100*(before[b.end]-before[b.first]) >= percent*total {
			core = b
		}
	}
	return core
}

// documentRegion finds the content of a page by its markup alone.
func (l *Layout) documentRegion() region {
	// Text weighs something if it is no link or tag on a link, and in nothing that looks like a part of the site.
	body := &l.boxes[0]
	isSite := make([]bool, len(l.boxes))
	for i := 1; i < len(l.boxes); i++ {
		isSite[i] = isSite[l.boxes[i].parent] || l.isSitePart(&l.boxes[i])
	}
	weight := func(i int) int {
		if b := &l.blocks[i]; !isSite[b.box] && (b.prose > 0 || 3*b.linked < 2*b.size) {
			return b.size - b.linked
		}
		return 0
	}
	core := l.coreOf(coreShare, weight)
	r := region{box: core, headline: l.headline()}
	r.title = r.headline
	if len(l.blocks) == 0 || !l.isHeading(r.headline) || isSite[l.blocks[r.headline].box] && !core.holds(r.headline) {
		r.headline = -1
	}
	if marked := l.markedMain(core); marked != nil {
		r.box, r.isMarked = marked, true
		return r
	}
	if l.headsAMenu(r) {
		r.headline = core.first
	}
	// The core may be only the longest section. The region also has the headline, or else some heading.
	for r.box != body && (r.headline >= 0 && r.headline < r.first || r.headings == 0) {
		r.box = &l.boxes[r.parent]
	}
	return r
}

// minColumnLinks is the fewest links in a list that is taken for a column of the site by its size.
const minColumnLinks = 40

// headsAMenu reports whether the headline is only the site's name, over a long menu
// that stands apart from a core with a heading of its own.
func (l *Layout) headsAMenu(r region) bool {
	if r.headline < 0 || r.headline >= r.first || !l.isHeading(r.first) {
		return false
	}
	column := &l.boxes[l.blocks[r.headline].box]
	for !l.boxes[column.parent].encloses(r.box) {
		column = &l.boxes[column.parent]
	}
	return column.links-column.jumps >= minColumnLinks && column.isLinks() && column.size > 3*r.size &&
		!l.namesOf(column).has(namedContents)
}

// isTitleLine reports whether a block before the region is the title of a page that has no heading for that.
func (l *Layout) isTitleLine(block int, r region) bool {
	if block != r.title || r.headline >= 0 || block >= r.first || r.isMarked || l.blocks[block].linked > 0 {
		return false
	}
	text := l.textOf(block)
	return 2*len(text) > len(l.title) && strings.Contains(l.title, string(text)) && !l.isHeading(r.first)
}

// coreShare is the percentage of a page's own text that its region has at least.
const coreShare = 90

// markedMain returns the largest main element, or else the only article, if it has a fair part of the page's prose.
func (l *Layout) markedMain(core *box) *box {
	var main, article *box
	articles := 0
	for i := range l.boxes {
		b := &l.boxes[i]
		switch {
		case b.size == 0:
		case b.marks.has(tagMain) && (main == nil || b.size > main.size || main.encloses(b) && b.encloses(core)):
			main = b
		case b.marks.has(tagArticle) && !l.boxes[b.parent].within.has(tagArticle, tagAside):
			article, articles = b, articles+1
		}
	}
	switch {
	case main != nil && (main.encloses(core) || 4*main.prose >= core.prose):
		return main
	case articles == 1 && 3*article.prose >= 2*l.boxes[0].prose:
		return article
	}
	return nil
}

// findFlows finds the boxes that hold running text directly, as paragraphs and headings.
func (l *Layout) findFlows() {
	for i := range l.boxes {
		b := &l.boxes[i]
		if b.size > 0 && !b.isLinks() && (b.node.DataAtom == atom.P || dom.HeadingLevel(b.node) > 0) {
			l.boxes[b.parent].isFlow = true
			// A heading is often wrapped in boxes of its own.
			if dom.HeadingLevel(b.node) > 0 {
				l.boxes[b.outer].isFlow = true
			}
		}
	}
}

// keepDocument keeps all of a region but for its furniture. isJudged says that the trees have had their say.
func (l *Layout) keepDocument(r region, isJudged bool) {
	dropped := make([]bool, len(l.boxes))
	for i := 1; i < len(l.boxes); i++ {
		switch b := &l.boxes[i]; {
		case b.encloses(r.box):
		case dropped[b.parent]:
			dropped[i] = true
		case r.encloses(b):
			dropped[i] = l.isFurniture(b, r) || isJudged && l.isAdorned && l.isClutter(b)
		default:
			dropped[i] = l.isSitePart(b) || l.isFurniture(b, r) || l.isMenuBeside(b, r)
		}
	}
	keepsAny := false
	for i := range l.blocks {
		b := &l.blocks[i]
		switch {
		case dropped[b.box]:
			b.keep = false
		case r.holds(i):
			b.keep = true
		case isJudged:
			b.keep = b.keep && (b.prose > 0 || !r.isMarked)
		default:
			b.keep = !r.isMarked
		}
		keepsAny = keepsAny || b.keep
	}
	for i := range l.blocks {
		b := &l.blocks[i]
		isHeadline := i == r.headline && (r.holds(i) || l.boxes[b.box].node.DataAtom == atom.H1 && b.linked == 0)
		b.keep = b.keep || isHeadline || l.isTitleLine(i, r) || !keepsAny
	}
}
