package office

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A format is how a run of text is marked.
type format struct {
	link string
	// position is "sup", "sub" or empty.
	position                           string
	isBold, isItalic, isStruck, isCode bool
}

// addRun adds text to a paragraph. It goes into the marks that the run before it has too, since editors split
// text into runs anywhere, even within a word.
func (a *archive) addRun(paragraph *html.Node, text string, f format) {
	if text == "" {
		return
	}
	node := paragraph
	enter := func(applies bool, tag string, attributes ...string) {
		if !applies {
			return
		}
		last := node.LastChild
		isSame := last != nil && last.Type == html.ElementNode && last.Data == tag
		isSame = isSame && len(last.Attr) == len(attributes)/2
		if isSame && (len(attributes) == 0 || last.Attr[0].Val == attributes[1]) && !isNoteMark(last) {
			node = last
		} else {
			node = a.add(node, tag, attributes...)
		}
	}
	enter(f.link != "", "a", "href", f.link)
	enter(f.isBold && !f.isCode, "b")
	enter(f.isItalic && !f.isCode, "i")
	enter(f.isStruck, "del")
	enter(f.position != "", f.position)
	enter(f.isCode, "code")
	a.addText(node, text)
}

func isNoteMark(n *html.Node) bool {
	return n.DataAtom == atom.Sup && n.FirstChild != nil && n.FirstChild.DataAtom == atom.A
}

func isMonospace(typeface string) bool {
	name := strings.ToLower(typeface)
	return strings.Contains(name, "courier") || name == "consolas" || name == "menlo" ||
		strings.HasSuffix(name, " mono")
}

// maxListLevel is the deepest that either format has, from 0.
const maxListLevel = 8

// lists nests the items of lists, which both Word and PowerPoint store as flat paragraphs with levels.
type lists struct{ open []openList }

type openList struct {
	node  *html.Node
	level int
	// next is the number of its next item, or 0 for bullets.
	next int
}

// addItem returns a new item, with a number or for 0 a bullet.
func (a *archive) addItem(l *lists, parent *html.Node, level, number int) *html.Node {
	for len(l.open) > 0 {
		last := l.open[len(l.open)-1]
		if last.level < level || last.level == level && last.next == number {
			break
		}
		l.open = l.open[:len(l.open)-1]
	}
	if len(l.open) == 0 || l.open[len(l.open)-1].level < level {
		if len(l.open) > 0 {
			parent = l.open[len(l.open)-1].node.LastChild
		}
		l.open = append(l.open, openList{node: a.addList(parent, number), level: level})
	}
	list := &l.open[len(l.open)-1]
	if number > 0 {
		list.next = number + 1
	}
	return a.add(list.node, "li")
}
