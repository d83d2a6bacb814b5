package extract

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/meter"
)

// Reveal rewrites a page as the plain HTML that says what a browser would show, with every
// tab and fold open. It removes nothing that is hidden, and returns the page's body.
func Reveal(doc *html.Node, payer meter.Meter) (*html.Node, error) {
	body := cmp.Or(dom.First(doc, atom.Body), doc)
	var found parts
	found.gather(body)
	placeStreamed(found.streamed)

	pacer := dom.NewPacer(payer.Check)
	visible := 0
	if len(found.noscripts) > 0 {
		visible = textSize(body)
	}
	tabs := newWidgets(found.byID)
	steps := []struct {
		nodes []*html.Node
		apply func(*html.Node)
	}{
		{found.shadows, attachShadow},
		{found.noscripts, func(n *html.Node) { visible += openNoscript(n, visible, payer) }},
		{found.sourceDocuments, func(n *html.Node) { openSourceDocument(n, payer) }},
		{found.tables, makeTable},
		{found.cells, labelCell},
		{found.editLinks, dom.Remove},
		{found.toggles, tabs.unfold},
		{found.tabLists, tabs.labelPanels},
		{found.code, makePre},
	}
	for _, step := range steps {
		for _, n := range step.nodes {
			if err := pacer.Check(); err != nil {
				return nil, err
			}
			step.apply(n)
		}
	}
	return body, nil
}

// parts are the elements of a page that Reveal works on, each list in the page's order.
type parts struct {
	streamed, shadows, noscripts, sourceDocuments []*html.Node
	tables, cells, code                           []*html.Node
	editLinks, toggles, tabLists                  []*html.Node
	byID                                          map[string]*html.Node
}

func (p *parts) gather(parent *html.Node) {
	for n := dom.FirstElement(parent); n != nil; n = dom.NextElement(n) {
		p.gatherByTag(n)
		p.gatherByAttributes(n)
		if n.DataAtom != atom.Pre && n.DataAtom != atom.Svg {
			p.gather(n)
		}
	}
}

func (p *parts) gatherByTag(n *html.Node) {
	switch n.DataAtom {
	case atom.Template:
		if dom.Attr(n, "shadowrootmode") != "" || dom.Attr(n, "shadowroot") != "" {
			p.shadows = append(p.shadows, n)
		}
	case atom.Noscript:
		p.noscripts = append(p.noscripts, n)
	case atom.Iframe:
		if dom.Attr(n, "srcdoc") != "" {
			p.sourceDocuments = append(p.sourceDocuments, n)
		}
	case atom.Td, atom.Th:
		p.cells = append(p.cells, n)
	case atom.Button:
		p.toggles = append(p.toggles, n)
	case atom.A:
		if isEditLink(n) {
			p.editLinks = append(p.editLinks, n)
		}
	case atom.Div, atom.Xmp, atom.Listing:
		if dom.IsCodeBlock(n) {
			p.code = append(p.code, n)
		}
	}
}

func (p *parts) gatherByAttributes(n *html.Node) {
	for _, attribute := range n.Attr {
		switch value := attribute.Val; attribute.Key {
		case "id":
			if p.byID == nil {
				p.byID = map[string]*html.Node{}
			}
			p.byID[value] = cmp.Or(p.byID[value], n)
			if (n.DataAtom == atom.Template || n.DataAtom == atom.Div) && strings.Contains(value, ":") {
				p.streamed = append(p.streamed, n)
			}
		case "aria-controls":
			if n.DataAtom != atom.Button {
				p.toggles = append(p.toggles, n)
			}
		case "class":
			if strings.Contains(value, "edit") && dom.HasClass(n, editClasses[:]...) && textSize(n) < 40 {
				p.editLinks = append(p.editLinks, n)
			}
			if strings.Contains(value, "tab") && dom.HasClass(n, "tabbed-labels", "nav-tabs") && !hasRole(n, "tablist") {
				p.tabLists = append(p.tabLists, n)
			}
		case "role":
			p.gatherByRole(n, value)
		}
	}
}

func (p *parts) gatherByRole(n *html.Node, role string) {
	switch role {
	case "table", "grid", "treegrid":
		if n.DataAtom != atom.Table {
			p.tables = append(p.tables, n)
		}
	case "cell", "gridcell":
		if n.DataAtom != atom.Td {
			p.cells = append(p.cells, n)
		}
	case "tablist":
		p.tabLists = append(p.tabLists, n)
	case "heading":
		level := cmp.Or(dom.Attr(n, "aria-level"), "2")
		if len(level) == 1 && "1" <= level && level <= "6" && dom.HeadingLevel(n) == 0 && !dom.HasMoreNodes(n, 40) {
			dom.Rename(n, atom.Lookup([]byte("h"+level)))
		}
	}
}

func hasRole(n *html.Node, role string) bool { return dom.Attr(n, "role") == role }

// makePre renames a block of code, so that it is judged as one.
func makePre(n *html.Node) { dom.Rename(n, atom.Pre) }

// editClasses mark the links that wikis put beside each heading.
var editClasses = [...]string{"mw-editsection", "editsection", "editbutton_section", "edit-section", "section-edit"}

// isEditLink reports whether a link in a heading only offers to edit its section.
func isEditLink(link *html.Node) bool {
	holder := link.Parent
	if holder.DataAtom == atom.Span || holder.DataAtom == atom.Small {
		holder = holder.Parent
	}
	if dom.HeadingLevel(holder) == 0 || holder.FirstChild == holder.LastChild {
		return false
	}
	text := strings.ToLower(strings.Trim(dom.Text(link), "[]() "))
	href := dom.Attr(link, "href")
	return strings.Contains(href, "action=edit") || strings.Contains(href, "do=edit") ||
		!strings.HasPrefix(href, "#") && link != holder.FirstChild && (text == "edit" || text == "edit source")
}

// textSize returns the bytes of the text under n that could be read.
func textSize(n *html.Node) (size int) {
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		if child.Type == html.TextNode {
			size += len(strings.TrimSpace(child.Data))
		} else if !dom.IsInert(child) {
			size += textSize(child)
		}
	}
	return size
}

func isHidden(n *html.Node) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		switch a.Key {
		case "hidden":
			return a.Val != "until-found"
		case "style":
			style := strings.ReplaceAll(a.Val, " ", "")
			return strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden")
		case "class":
			return strings.Contains(a.Val, "-") && dom.HasClass(n, "sr-only", "visually-hidden", "screen-reader-text")
		}
		return false
	})
}

// dropHidden removes hidden elements, but not tabs and folds, code, formulas, or most of the page.
func dropHidden(parent *html.Node, names lexicon, pageSize int) {
	// The parent's names are read at most once, and only if a child is hidden.
	var isRead, isParentPanel bool
	isPanel := func(n *html.Node) bool {
		if !isRead {
			isRead, isParentPanel = true, names.marksOf(parent).has(namedPanel)
		}
		return isParentPanel || names.marksOf(n).has(namedPanel)
	}
	for n, next := parent.FirstChild, (*html.Node)(nil); n != nil; n = next {
		next = n.NextSibling
		switch {
		case n.Type != html.ElementNode || n.DataAtom == atom.Pre || dom.IsInert(n) && n.DataAtom != atom.Iframe:
		case !isHidden(n) || dom.IsBlock(n) && isPanel(n):
			dropHidden(n, names, pageSize)
		case n.DataAtom == atom.Iframe,
			dom.First(n, atom.Pre) == nil && dom.First(n, atom.Math) == nil && 2*textSize(n) <= pageSize:
			parent.RemoveChild(n)
		}
	}
}
