package extract

import (
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/content/dom"
)

const (
	// storyShare is the percentage of what the trees keep that the region of a story has at least.
	storyShare = 97
	// minStyleShare is the percentage of the kept text from which its style counts as that of the story.
	minStyleShare = 5
	// maxAsideBytes bounds a block that is dropped for its words alone.
	maxAsideBytes = 150
	// minMainBytes is the least kept text with which a page's main element is trusted to be its content.
	minMainBytes = 500
)

// keepStory fills the gaps that the trees leave in any page that is not a manual. From the first block that
// they keep to the end of its region, text stays unless it is in a box of clutter, is links, or is said already.
func (l *Layout) keepStory() {
	r := region{headline: -1, box: l.coreOf(storyShare, func(i int) int {
		if b := &l.blocks[i]; b.keep {
			return b.size
		}
		return 0
	})}
	dropped := make([]bool, len(l.boxes))
	for i := 1; i < len(l.boxes); i++ {
		if b := &l.boxes[i]; r.encloses(b) && b != r.box {
			dropped[i] = dropped[b.parent] || b.kept == 0 && (l.isFurniture(b, r) || l.isClutter(b) || isTeaser(b))
		}
	}
	// styles holds the size of the kept text in each style. isSaid holds that text, so
	// that a pulled quote or a copy for small screens is not kept again.
	styles, isSaid := map[style]int{}, map[string]bool{}
	first := r.end
	for i := r.first; i < r.end; i++ {
		if b := &l.blocks[i]; b.keep {
			first = min(first, i)
			styles[l.styleOf(i)] += b.size
			isSaid[string(l.textOf(i))] = true
		}
	}
	for i := first; i < r.end; i++ {
		b := &l.blocks[i]
		in := &l.boxes[b.box]
		around := in.within &^ r.within
		// A post that is quoted from a social network is named as the buttons for sharing are.
		isQuoted := around.has(tagQuote) &&
			!around.has(tagAside, namedComment, namedReview, namedSidebar, namedSlider, namedSignature, namedPost)
		if b.keep || dropped[b.box] && !isQuoted || isSaid[string(l.textOf(i))] {
			continue
		}
		switch {
		case isCaption(in):
			b.keep = true
		case b.isLinks(), l.isHeading(i), b.size < maxAsideBytes && isAside(l.textOf(i)):
		default:
			isAlike := 100*styles[l.styleOf(i)] >= minStyleShare*r.kept
			b.keep = isAlike || isQuoted || b.prose > 0 || around.has(tagList, tagTable)
		}
		// The cells of a table may well repeat themselves.
		if b.keep && !around.has(tagTable) {
			isSaid[string(l.textOf(i))] = true
		}
	}
	l.countKept()
}

func isCaption(b *box) bool {
	return b.within.has(tagCaption) || b.node.DataAtom == atom.Caption ||
		b.marks.has(namedCaption) && b.end-b.first == 1 && strings.Contains(dom.Attr(b.node, "class"), "caption")
}

// dropSiteParts drops what the trees kept of the site's menus, and of sidebars outside the page's main element.
func (l *Layout) dropSiteParts(r region) {
	next := 0
	for i := 1; i < len(l.boxes); i++ {
		b := &l.boxes[i]
		if b.kept == 0 || b.first < next || b.holds(r.headline) || b.encloses(r.box) {
			continue
		}
		isSidebar := r.isMarked && r.kept > minMainBytes && !r.encloses(b) &&
			(b.marks.has(tagAside) || l.namesOf(b).has(namedSidebar))
		isMenu := b.marks.has(tagNav, namedCrumbs) && l.isFurniture(b, r) && 4*b.kept < l.boxes[0].kept
		if isSidebar || isMenu {
			for j := b.first; j < b.end; j++ {
				l.blocks[j].keep = false
			}
			next = b.end
		}
	}
	l.countKept()
}
