package extract

import "golang.org/x/net/html/atom"

const (
	// A page with fewer distinct class attributes than this is plain. The trees have seen few such pages.
	maxPlainStyles = 30
	// maxJudgedBlocks bounds the work of the trees. A longer page is nearly all content.
	maxJudgedBlocks = 20_000
)

func (l *Layout) isPlain() bool {
	return len(l.styles) < maxPlainStyles || len(l.blocks) > maxJudgedBlocks
}

// keepByRule keeps the page's main element, or else all of it, but for the furniture.
func (l *Layout) keepByRule() {
	root, headline := l.mainBox(), l.headline()
	dropped := make([]bool, len(l.boxes))
	for i := 1; i < len(l.boxes); i++ {
		b := &l.boxes[i]
		holdsRoot := b.first <= root.first && root.end <= b.end
		dropped[i] = dropped[b.parent] || !holdsRoot && l.isFurniture(b, root)
	}
	kept := false
	for i := root.first; i < root.end; i++ {
		l.blocks[i].keep = !dropped[l.blocks[i].box]
		kept = kept || l.blocks[i].keep
	}
	for i := range l.blocks {
		b := &l.blocks[i]
		b.keep = b.keep || !kept || i == headline && l.boxes[b.box].node.DataAtom == atom.H1 && b.linked == 0
	}
}

// mainBox returns <main>, or the only <article> if that has most of the prose, or the body.
func (l *Layout) mainBox() *box {
	root := &l.boxes[0]
	var articles []*box
	for i := range l.boxes {
		if b := &l.boxes[i]; b.marks.has(tagMain) && b.size > 0 && root == &l.boxes[0] {
			root = b
		} else if b.marks.has(tagArticle) && !l.boxes[b.parent].within.has(tagArticle, tagAside) {
			articles = append(articles, b)
		}
	}
	if len(articles) == 1 && root == &l.boxes[0] && articles[0].size > 0 && 3*articles[0].prose >= 2*root.prose {
		return articles[0]
	}
	return root
}

// isFurniture reports whether a box is part of the site, and not of the page.
func (l *Layout) isFurniture(b, root *box) bool {
	inContent := l.boxes[b.parent].within.has(tagMain, tagArticle, tagSection, tagQuote, tagFigure, namedPost, namedComment)
	isLinks := 2*b.linked > b.size
	switch {
	case b.marks.has(tagNav, tagDialog), b.node.DataAtom == atom.Button && !b.within.has(namedPanel):
		return true
	case b.codeSize > 0, b.marks.has(namedNote) && !b.marks.has(namedConsent), b.within.has(tagTable) && b.node.DataAtom != atom.Div:
		return false
	case b.marks.has(tagHeader, tagFooter, tagAside) && !inContent:
		return !b.marks.has(tagHeader) || b.prose == 0 || isLinks
	case 2*b.size > root.size, b.node.DataAtom == atom.P, b.end-b.first == b.headings && b.linked == 0:
		return false
	case b.marks.has(tagForm):
		return b.controls > 0 && b.prose == 0
	case b.marks.has(namedMenu, namedRelated, namedShare, namedCrumbs, namedContents, tagAside, tagFooter) && (isLinks || b.controls > 0):
		return true
	case b.node.DataAtom == atom.Section && b.headings > 0 && !isLinks && b.controls == 0:
		// Its id is, as a rule, only its heading's words.
		return false
	}
	return b.marks.has(namedAdvert, namedConsent, namedPopup, namedSignup, namedSignature) && (b.headings == 0 || b.controls+b.links > 0) ||
		b.marks.has(namedSidebar, namedFooter, namedHeader) && !inContent && (b.prose == 0 || !b.marks.has(namedHeader))
}
