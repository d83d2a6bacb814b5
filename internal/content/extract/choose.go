package extract

import (
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/content/dom"
)

const (
	// keepShare of the page's expected F1 is the least score of a block that is kept on its
	// own merit. A half would be best if the scores were exact, and if no rule then filled the gaps.
	keepShare = 0.66
	// maxAuthorBytes bounds the name of a post's author.
	maxAuthorBytes = 40
)

// keep decides which blocks are kept. scores is nil for a page that the trees have not judged.
func (l *Layout) keep(scores []float64) {
	isJudged := scores != nil
	if isJudged {
		l.keepByScore(scores)
	}
	r := l.documentRegion()
	l.isManual = l.readsAsManual(r)
	if l.isManual || !isJudged {
		l.keepDocument(r, isJudged)
	} else {
		l.dropSiteParts(r)
		l.keepStory()
		l.keepFlow()
		l.keepAuthors()
	}
	l.keepNotes()
	l.keepHeadings()
}

// keepByScore keeps the blocks that score well.
func (l *Layout) keepByScore(scores []float64) {
	l.evenOut(scores)
	least := keepShare * l.expectedF1(scores)
	for i := range l.blocks {
		l.blocks[i].keep = scores[i] >= least
	}
	l.countKept()
}

// expectedF1 returns the best that keeping the highest scores could do, if they are the chances of being content.
func (l *Layout) expectedF1(scores []float64) (best float64) {
	var steps [101]struct{ size, content float64 }
	var content, keptSize, keptContent float64
	for i, score := range scores {
		size, step := float64(l.blocks[i].size), &steps[int(100*(1-score))]
		step.size, step.content, content = step.size+size, step.content+score*size, content+score*size
	}
	for _, step := range steps {
		keptSize, keptContent = keptSize+step.size, keptContent+step.content
		best = max(best, 2*keptContent/max(keptSize+content, 1))
	}
	return best
}

// evenOut gives all the blocks of a simple table or list one score, so that it is kept or dropped whole.
func (l *Layout) evenOut(scores []float64) {
	next := 0
	for i := range l.boxes {
		b := &l.boxes[i]
		blocks := b.end - b.first
		if !b.marks.has(tagTable, tagList) || b.first < next || b.headings+b.controls > 0 || b.elements-b.links > 3*blocks+2 {
			continue
		}
		sum := 0.0
		for j := b.first; j < b.end; j++ {
			sum += scores[j] * float64(l.blocks[j].size)
		}
		for j := b.first; j < b.end; j++ {
			scores[j] = sum / float64(b.size)
		}
		next = b.end
	}
}

func (l *Layout) countKept() {
	for i := range l.boxes {
		l.boxes[i].kept = 0
	}
	for i := range l.blocks {
		if b := &l.blocks[i]; b.keep {
			l.boxes[b.box].kept += b.size
		}
	}
	for i := len(l.boxes) - 1; i > 0; i-- {
		l.boxes[l.boxes[i].parent].kept += l.boxes[i].kept
	}
}

// keepFlow keeps the code, tables and notes that stand in a box of content.
func (l *Layout) keepFlow() {
	next := 0
	for i := 1; i < len(l.boxes); i++ {
		b := &l.boxes[i]
		isNote := b.marks.has(namedNote) && b.controls == 0 && !b.marks.has(namedSignup, namedAdvert, namedConsent, namedHidden)
		isCode := b.codeSize > 0 && 10*b.codeSize > 9*b.size
		if b.first < next || !isCode && (!isNote && !b.marks.has(tagTable) || 2*b.linked > b.size) {
			continue
		}
		if outer := &l.boxes[b.outer]; 3*(outer.kept-b.kept) > 2*(outer.size-b.size) {
			for j := b.first; j < b.end; j++ {
				l.blocks[j].keep = l.boxes[l.blocks[j].box].node.DataAtom != atom.Button
			}
			next = b.end
		}
	}
}

// keepAuthors keeps the first name in each post of a thread that is kept.
func (l *Layout) keepAuthors() {
	named := map[int]bool{}
	for i := range l.blocks {
		b := &l.blocks[i]
		if b.size > maxAuthorBytes || b.size < 3 {
			continue
		}
		isNumber := 2*b.digits > b.size && l.text[b.start] <= '9'
		if isNumber || !(b.marks | l.boxes[b.box].marks).has(namedAuthor) {
			continue
		}
		for at := b.box; at > 0; at = l.boxes[at].parent {
			if post := &l.boxes[at]; post.twins > 1 && post.kept > b.size && post.within.has(namedPost, namedComment) {
				b.keep, named[at] = b.keep || !named[at], true
				break
			}
		}
	}
}

// keepHeadings keeps each heading or label whose text is kept, and the headline.
// That of a news story is left to the trees: it is the page's title.
func (l *Layout) keepHeadings() {
	headline := l.headline()
	for i := len(l.blocks) - 1; i >= 0; i-- {
		in := &l.boxes[l.blocks[i].box]
		level := dom.HeadingLevel(in.node)
		_, isLabel := dom.Lookup(in.node, labelKey)
		isTitle := level > 1 || isLabel || in.node.DataAtom == atom.Dt || in.node.DataAtom == atom.Summary
		leads := i+1 < len(l.blocks) && l.blocks[i+1].keep && i+1 < l.boxes[in.outer].end
		isHeadline := level == 1 && i == headline && !l.declared[kindNews] && !l.isManual && !l.isPlain()
		if isHeadline || isTitle && leads {
			l.blocks[i].keep = true
		}
	}
}
