package extract

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/content/dom"
)

const (
	// maxLabelBytes bounds the label of a tab or an icon.
	maxLabelBytes = 120
	// labelKey is an attribute that marks a block which, like a heading, names what follows it.
	// No page can give it, since the parser lowers the case of keys.
	labelKey = "Label"
)

// widgets opens a page's tabs and folds.
type widgets struct {
	byID map[string]*html.Node
	// labelled holds the panels that have been given their label.
	labelled map[*html.Node]bool
}

func newWidgets(byID map[string]*html.Node) *widgets {
	return &widgets{byID: byID, labelled: map[*html.Node]bool{}}
}

// panelOf returns the element that a tab or a button says that it shows, or nil.
func (w *widgets) panelOf(control *html.Node) *html.Node {
	target := cmp.Or(dom.Attr(control, "data-bs-target"), dom.Attr(control, "data-target"), dom.Attr(control, "href"))
	id := cmp.Or(dom.Attr(control, "aria-controls"), strings.TrimPrefix(target, "#"))
	if id == "" {
		return nil
	}
	return w.byID[id]
}

// unfold opens an accordion's panel, and makes text of the button that holds its question.
func (w *widgets) unfold(control *html.Node) {
	holder := control.Parent
	if holder == nil || hasRole(control, "tab") || dom.Attr(control, "aria-haspopup") != "" {
		return
	}
	isTitle := (dom.HeadingLevel(holder) > 0 || holder.DataAtom == atom.Dt || holder.DataAtom == atom.Th) &&
		isOnlyContent(control)
	panel := w.panelOf(control)
	isFold := panel != nil && (dom.NextElement(control) == panel || dom.NextElement(holder) == panel)
	if !isTitle && !isFold || textSize(control) == 0 {
		return
	}
	if isTitle && panel == nil && dom.Attr(control, "aria-expanded") != "" {
		panel = dom.NextElement(holder)
	}
	if panel != nil && !w.labelled[panel] {
		w.labelled[panel] = true
		if isMenu(panel) && !isTitle {
			return
		}
		show(panel)
	}
	switch {
	case control.DataAtom != atom.Button:
	case isTitle:
		dom.Rename(control, atom.Span)
		dom.RemoveAttributes(control, "class")
	default:
		dom.Rename(control, atom.Div)
		control.Attr = []html.Attribute{{Key: labelKey}}
	}
}

// isOnlyContent reports whether n has no text beside it.
func isOnlyContent(n *html.Node) bool {
	for _, sibling := range [...]*html.Node{n.PrevSibling, n.NextSibling} {
		if sibling != nil && (sibling.Type == html.TextNode && hasInk(sibling.Data) || textSize(sibling) > 2) {
			return false
		}
	}
	return true
}

// isMenu reports whether most of the text under n is links and buttons.
func isMenu(n *html.Node) bool { return 2*linkedSize(n) >= textSize(n) }

func linkedSize(n *html.Node) (size int) {
	for child := range n.ChildNodes() {
		if child.DataAtom == atom.A || child.DataAtom == atom.Button || child.DataAtom == atom.Label {
			size += textSize(child)
		} else {
			size += linkedSize(child)
		}
	}
	return size
}

func show(n *html.Node) { dom.RemoveAttributes(n, "hidden", "style", "aria-hidden") }

// labelPanels starts each panel of a set of tabs with its tab's label, and then removes the tab.
func (w *widgets) labelPanels(list *html.Node) {
	tabs, inOrder := tabsOf(list), panelsAfter(list)
	byLabel := map[string]*html.Node{}
	for _, panel := range inOrder {
		byLabel[dom.Attr(panel, "aria-labelledby")] = panel
	}
	delete(byLabel, "")
	for i, tab := range tabs {
		panel := cmp.Or(w.panelOf(tab), byLabel[dom.Attr(tab, "id")])
		switch {
		case panel != nil:
		case len(inOrder) == len(tabs):
			panel = inOrder[i]
		case len(inOrder) == 1 && dom.Attr(tab, "aria-selected") == "true":
			panel = inOrder[0]
		}
		label := cmp.Or(dom.Text(tab), dom.Attr(tab, "aria-label"))
		if panel == nil || w.labelled[panel] || label == "" || len(label) > maxLabelBytes || textSize(panel) == 0 {
			continue
		}
		w.labelled[panel] = true
		show(panel)
		title := dom.NewElement(atom.P, dom.NewElement(atom.Strong, dom.NewText(label)))
		title.Attr = []html.Attribute{{Key: labelKey}}
		if dom.IsCodeBlock(panel) && panel.Parent != nil {
			panel.Parent.InsertBefore(title, panel)
		} else {
			panel.InsertBefore(title, panel.FirstChild)
		}
		dom.SetChildren(tab)
	}
}

// tabsOf returns the tabs in a list of them.
func tabsOf(list *html.Node) (tabs []*html.Node) {
	for n := dom.FirstElement(list); n != nil; n = dom.NextElement(n) {
		switch {
		case hasRole(n, "tabpanel"), hasRole(n, "tablist"):
		case hasRole(n, "tab"), n.DataAtom == atom.Label, n.DataAtom == atom.A, n.DataAtom == atom.Button:
			tabs = append(tabs, n)
		default:
			tabs = append(tabs, tabsOf(n)...)
		}
	}
	return tabs
}

// panelsAfter returns the panels that follow a list of tabs, or its wrapper, as siblings or in a box of their own.
func panelsAfter(list *html.Node) (panels []*html.Node) {
	isPanel := func(n *html.Node) bool {
		return hasRole(n, "tabpanel") || dom.HasClass(n, "tabbed-block", "tab-pane", "tab-panel")
	}
	for up := 0; up < 3 && list != nil && len(panels) == 0; up++ {
		next := dom.NextElement(list)
		if next != nil && !isPanel(next) {
			next = dom.FirstElement(next)
		}
		for ; next != nil && isPanel(next); next = dom.NextElement(next) {
			panels = append(panels, next)
		}
		if dom.NextElement(list) != nil {
			break
		}
		list = list.Parent
	}
	return panels
}
