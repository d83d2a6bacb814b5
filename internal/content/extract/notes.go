package extract

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/content/dom"
)

// A reference is a link from a block to a footnote.
type reference struct {
	block int
	id    string
}

// maxMarkBytes bounds the text of a link to a footnote, such as "[12]" or "[Knuth84]".
const maxMarkBytes = 16

// countLink notes what sort of link an <a> is. Its text has been laid out, from start on.
func (l *Layout) countLink(link *html.Node, counts *tally, start int) {
	text := l.text[start:]
	rel, key := dom.Attr(link, "rel"), dom.Attr(link, "accesskey")
	if rel == "next" || rel == "prev" || rel == "up" || key == "n" || key == "p" || key == "u" || isTurn(text) {
		counts.turns++
	}
	id, isOnPage := strings.CutPrefix(dom.Attr(link, "href"), "#")
	if !isOnPage || id == "" {
		return
	}
	counts.jumps++
	if len(text) <= maxMarkBytes && strings.ContainsAny(string(text), "0123456789[*†‡") {
		l.references = append(l.references, reference{len(l.blocks) - 1, id})
	} else if len(text) <= 4 || dom.HeadingLevel(link.Parent) > 0 {
		counts.permalinks++
	}
}

// isTurn reports whether the text of a link is only a word for turning the page.
func isTurn(text []byte) bool {
	if len(text) > 16 {
		return false
	}
	word := strings.ToLower(strings.Trim(string(text), " <>«»‹›←→[]:"))
	return word == "next" || word == "prev" || word == "previous" || word == "up"
}

// keepNotes keeps the footnotes and references that kept text points to.
func (l *Layout) keepNotes() {
	isWanted := map[string]bool{}
	for _, r := range l.references {
		if b := &l.blocks[r.block]; b.keep && !b.isLinks() {
			isWanted[r.id] = true
		}
	}
	if len(isWanted) == 0 {
		return
	}
	next := 0
	for i := 1; i < len(l.boxes); i++ {
		b := &l.boxes[i]
		// A box that is a great part of the page is no note.
		if b.first < next || b.headings > 0 || b.end-b.first > maxNoteBlocks || !hasAnchor(b.node, isWanted) {
			continue
		}
		// The anchor may be on the note's number, in a box of its own.
		end := b.end
		if b.size <= maxMarkBytes {
			end = min(b.end+1, l.boxes[b.outer].end)
		}
		for j := b.first; j < end; j++ {
			l.blocks[j].keep = true
		}
		next = end
	}
}

// maxNoteBlocks bounds a footnote.
const maxNoteBlocks = 12

// hasAnchor reports whether n, or something on its own lines, has one of some ids.
func hasAnchor(n *html.Node, ids map[string]bool) bool {
	if ids[cmp.Or(dom.Attr(n, "id"), dom.Attr(n, "name"))] {
		return true
	}
	for child := dom.FirstElement(n); child != nil; child = dom.NextElement(child) {
		if !dom.IsBlock(child) && child.DataAtom != atom.Button && hasAnchor(child, ids) {
			return true
		}
	}
	return false
}
