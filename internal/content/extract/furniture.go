package extract

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/content/dom"
)

// This file has the reasons for which a box is dropped, each one that a reader would accept.

// namesOf returns what a box is named as. Unlike its marks, that includes words which are run together,
// as in "navheader", and leaves out an id that only repeats the box's heading, as a section's does.
func (l *Layout) namesOf(b *box) marks {
	if b.isNamed {
		return b.names
	}
	name := dom.Attr(b.node, "class")
	name = name[:min(len(name), maxNameBytes)]
	if id := dom.Attr(b.node, "id"); len(id) < maxNameBytes && !l.repeatsHeading(id, b) {
		name += " " + id
	}
	if b.node.DataAtom == 0 {
		name += " " + b.node.Data
	}
	b.names, b.isNamed = l.names.inName(name), true
	for word := range strings.FieldsFuncSeq(strings.ToLower(name), func(char rune) bool { return char < 'a' || char > 'z' }) {
		switch {
		case strings.Contains(word, "sidebar"):
			b.names |= setOf(namedSidebar)
		case strings.Contains(word, "breadcrumb"):
			b.names |= setOf(namedCrumbs)
		case strings.HasPrefix(word, "nav"), strings.HasSuffix(word, "nav"), strings.HasSuffix(word, "menu"):
			b.names |= setOf(namedMenu)
		case strings.HasSuffix(word, "footer"):
			b.names |= setOf(namedFooter)
		case strings.HasPrefix(word, "toc"), strings.HasSuffix(word, "toc"):
			b.names |= setOf(namedContents)
		}
	}
	return b.names
}

func (l *Layout) repeatsHeading(id string, b *box) bool {
	if id == "" || b.first == b.end || !l.isHeading(b.first) {
		return false
	}
	words := strings.FieldsFunc(strings.ToLower(id), func(char rune) bool { return char < 'a' || char > 'z' })
	heading := l.textOf(b.first)
	heading = bytes.ToLower(heading[:min(len(heading), maxNameBytes)])
	return len(words) > 0 && bytes.Contains(heading, []byte(words[len(words)-1]))
}

// isMostOfPage reports whether a box has most of the text that is no link. Whatever its name, it is then the content.
func (l *Layout) isMostOfPage(b *box) bool {
	page := &l.boxes[0]
	return 2*(b.size-b.linked) > page.size-page.linked && !b.isLinks()
}

// isSitePart reports whether a box that is outside any content is the site's header, footer, menu or sidebar.
func (l *Layout) isSitePart(b *box) bool {
	if b.size == 0 || l.isMostOfPage(b) || b.marks.has(tagMain) {
		return false
	}
	if b.marks.has(tagNav, tagDialog) {
		return 2*b.prose < b.size || b.marks.has(tagDialog)
	}
	if l.boxes[b.parent].within.has(tagMain, tagArticle, tagSection, tagQuote, tagFigure, namedPost, namedComment) {
		return false
	}
	names := l.namesOf(b)
	switch {
	case b.codeSize > 0, names.has(namedNote), isText(b):
		return false
	case b.marks.has(tagFooter, tagAside), names.has(namedFooter, namedCrumbs):
		return true
	case b.marks.has(tagHeader):
		return b.prose == 0 || b.isLinks()
	case names.has(namedMenu, namedSidebar, namedHeader):
		return b.isLinks() || b.prose == 0 && b.links+b.controls > 0
	}
	return false
}

// isText reports whether a box is a piece of running text, whose class and id say nothing of the site.
func isText(b *box) bool {
	switch b.node.DataAtom {
	case atom.Dt, atom.Dd, atom.Li, atom.Tr, atom.Th, atom.Pre, atom.Caption, atom.Figcaption, atom.Summary:
		return true
	}
	return dom.HeadingLevel(b.node) > 0
}

// isFurniture reports whether a box is for getting about the site or acting on it, and not for reading.
func (l *Layout) isFurniture(b *box, r region) bool {
	parent := &l.boxes[b.parent]
	switch {
	case b.size == 0 || isText(b) || l.isMostOfPage(b):
		return false
	case b.node.DataAtom == atom.Button:
		return !b.within.has(namedPanel) || b.size < 15
	case b.marks.has(tagDialog), l.isPager(b):
		return true
	case l.isContentsList(b, r):
		return false
	case b.marks.has(tagNav):
		return 2*b.prose < b.size
	case b.codeSize > 0:
		return false
	case b.marks.has(tagForm):
		return b.controls > 0 && b.prose == 0
	}
	names := l.namesOf(b)
	isControls := b.isLinks() || b.controls > 0 && b.prose == 0
	switch {
	case names.has(namedNote) && !names.has(namedConsent):
		return false
	case names.has(namedCrumbs):
		return b.prose == 0 || b.isLinks()
	case names.has(namedMenu):
		return isControls || b.prose == 0 && b.links > 1 && !parent.within.has(tagList, tagTable)
	case names.has(namedShare, namedSidebar) || b.marks.has(tagAside) && b.links > 2:
		return isControls
	case names.has(namedRelated):
		return isControls && !parent.within.has(tagList, tagTable) && (l.isAdorned || b.end == r.end || b.first == r.first)
	case names.has(namedConsent, namedSignup, namedAdvert, namedPopup):
		return b.controls > 0 || b.node.DataAtom != atom.P && b.headings == 0 && !parent.within.has(tagList, tagTable) &&
			(names.has(namedConsent) || b.isLinks() || b.prose == 0 && names.has(namedAdvert))
	case names.has(namedSignature):
		return parent.within.has(namedPost) && l.boxes[b.repeat].twins > 2 && b.node.DataAtom == atom.Div && !l.isManual
	case b.marks.has(tagFooter) || names.has(namedFooter):
		return b.isLinks() || !parent.within.has(tagArticle, tagSection, tagQuote, tagFigure, tagTable, namedPost, namedCard) &&
			b.end == r.end
	}
	// The site's own header or sidebar is in the region where that is the whole page.
	return !r.isMarked && (b.first < r.headline && b.end <= r.headline || b.end == r.end) && l.isSitePart(b) ||
		l.listsThisPage(b, r)
}

// maxPagerBytes bounds a box that only leads to the pages before and after.
const maxPagerBytes = 400

// isPager reports whether a box is only links, of which some say that they lead to the next or the previous page.
func (l *Layout) isPager(b *box) bool {
	return b.turns > 0 && b.size < maxPagerBytes && b.headings == 0 && b.end-b.first < 12 &&
		(b.isLinks() && b.links < 8 && b.paragraphs < 2 || b.turns > 1 && b.prose == 0 && b.paragraphs < 2)
}

// isContentsList reports whether a box lists the parts of this chapter, among its text.
func (l *Layout) isContentsList(b *box, r region) bool {
	if b.links == 0 || b.first <= r.headline || !r.encloses(b) || !l.boxes[b.outer].isFlow && !l.boxes[b.parent].isFlow {
		return false
	}
	names := l.namesOf(b)
	if b.within.has(tagAside) || names.has(namedSidebar, namedCrumbs, namedShare) || l.listsThisPage(b, r) {
		return false
	}
	isList := b.marks.has(tagList, tagTable) && !b.marks.has(tagNav) && l.boxes[b.parent].isFlow && !l.isAdorned
	return b.isLinks() && names.has(namedContents) && (!l.isAdorned || 2*b.jumps < b.links) || isList && b.links > 1 && b.turns == 0
}

// minMenuLinks is the fewest links in a list that is taken for a menu by its place alone.
const minMenuLinks = 8

// listsThisPage reports whether a box is a menu of the site that has this page among its items.
func (l *Layout) listsThisPage(b *box, r region) bool {
	if r.headline < 0 || b.holds(r.headline) || b.links < minMenuLinks || 10*b.linked < 8*b.size {
		return false
	}
	// A page's list of its own parts may begin with its headline too.
	if 2*b.jumps > b.links || b.first > r.headline && l.boxes[b.parent].isFlow || l.boxes[b.parent].isLinks() && b.parent > 0 &&
		!l.boxes[b.parent].holds(r.headline) {
		return false
	}
	if marksCurrentItem(b.node) {
		return true
	}
	headline := bytes.TrimRight(l.textOf(r.headline), "¶#§ ")
	for i := b.first; i < b.end; i++ {
		if bytes.Equal(bytes.TrimSpace(l.textOf(i)), headline) {
			return true
		}
	}
	return false
}

// marksCurrentItem reports whether a link or an item of a list is marked as the one that the reader is at.
func marksCurrentItem(list *html.Node) bool {
	for n := range list.Descendants() {
		if n.DataAtom != atom.A && n.DataAtom != atom.Li {
			continue
		}
		if dom.Attr(n, "aria-current") == "page" {
			return true
		}
		for class := range strings.FieldsSeq(dom.Attr(n, "class")) {
			if class == "current" || class == "active" || class == "selected" {
				return true
			}
		}
	}
	return false
}

// isMenuBeside reports whether a box outside the region is a menu.
func (l *Layout) isMenuBeside(b *box, r region) bool {
	if !b.isLinks() || b.holds(r.headline) {
		return false
	}
	return b.end <= r.first || b.size < r.size || l.namesOf(b).has(namedContents) || b.node.DataAtom == atom.Td
}

// isClutter reports whether a box is named as something that sites put around an article, and the trees keep none of it.
func (l *Layout) isClutter(b *box) bool {
	if b.kept > 0 || b.size == 0 || isText(b) || b.codeSize > 0 && !b.marks.has(namedComment) || l.namesOf(b).has(namedNote) {
		return false
	}
	if l.isManual && (b.literals > 0 && b.controls == 0 || l.boxes[b.parent].within.has(tagList, tagTable)) {
		return false
	}
	return b.marks.has(tagAside, tagFooter, tagForm) || l.namesOf(b).has(
		namedComment, namedRelated, namedShare, namedAdvert, namedConsent, namedPopup, namedSignup, namedAuthor, namedMeta,
		namedWidget, namedSidebar, namedFooter, namedButton, namedReview, namedMenu, namedHidden)
}

// isTeaser reports whether a box is a picture and a link that lead to another page, or one of many such cards.
func isTeaser(b *box) bool {
	return b.end-b.first > 1 && !b.marks.has(tagFigure) &&
		(b.isLinks() || b.controls > 0 || b.links > 0 && b.images > 0 || b.marks.has(namedCard, namedSlider, namedProduct))
}

// isAside reports whether a short text points elsewhere, appeals to the reader, or is small print.
func isAside(text []byte) bool {
	cues := cuesOf(text)
	return cues[cueAppeal] || cues[cueSmallPrint]
}
