package page

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/extract"
	"github.com/grotto-run/grotto/internal/content/markdown"
	"github.com/grotto-run/grotto/internal/content/selector"
	"github.com/grotto-run/grotto/internal/meter"
)

// FromHTML returns the main content of a document, which was found at address if that is not empty.
func FromHTML(ctx context.Context, source, address string) (*abi.Page, error) {
	return Read(ctx, source, address, abi.ReadOptions{})
}

// Read is [FromHTML], for the part of the document that options name.
func Read(ctx context.Context, source, address string, options abi.ReadOptions) (*abi.Page, error) {
	return meter.Compute(ctx, func(payer meter.Meter) (*abi.Page, error) {
		root, err := dom.Parse(dom.FromXHTML(source), payer)
		if err != nil {
			return nil, err
		}
		r := reader{source: source, root: root, payer: payer}
		r.page, r.base, r.article = describe(root, address)
		switch {
		case options.Selector != "":
			err = r.readSelected(options.Selector)
		case options.Whole:
			err = r.readWhole()
		default:
			err = r.readMain()
		}
		if err := cmp.Or(err, payer.Hold(textCopies*len(r.page.Markdown))); err != nil {
			return nil, err
		}
		_, r.page.Links, r.page.Images = markdown.Links(r.page.Markdown, nil)
		return r.page, nil
	})
}

// A reader fills a page from a parsed document.
type reader struct {
	source string
	root   *html.Node
	base   *url.URL
	// article is [extract.Description.Article].
	article string
	page    *abi.Page
	payer   meter.Meter
}

func (r *reader) write(elements ...*html.Node) (err error) {
	r.page.Markdown, r.page.Anchors, err = markdown.Convert(elements, r.base, r.payer)
	return err
}

func (r *reader) readMain() error {
	// An empty shell is told by its scripts, which extraction removes.
	signs := signsOf(r.root)
	content, err := extract.Main(r.root, r.page.Title, r.payer)
	if err != nil {
		return err
	}
	r.page.LeftOut = content.LeftOut
	if err := r.write(content.Root); err != nil {
		return err
	}
	if shown := len(r.page.Markdown); shown < maxChallengeBytes && len(r.article) > 2*shown {
		if err := r.readArticle(); err != nil {
			return err
		}
	}
	return signs.refusal(r.page, r.source)
}

// readArticle reads the text that a page gives only to search engines.
func (r *reader) readArticle() error {
	source := r.article
	if !strings.Contains(source, "</") {
		source = "<p>" + strings.ReplaceAll(html.EscapeString(html.UnescapeString(source)), "\n", "<p>")
	}
	root, err := dom.Parse("<h1>"+html.EscapeString(r.page.Title)+"</h1>"+source, r.payer)
	if err != nil {
		return err
	}
	return r.write(root)
}

func (r *reader) readWhole() error {
	body, err := extract.Reveal(r.root, r.payer)
	if err != nil {
		return err
	}
	return r.write(body)
}

func (r *reader) readSelected(text string) error {
	list, err := selector.Parse(text)
	if err != nil {
		return abi.Errorf(abi.CodeInvalidInput, "%w", err)
	}
	pacer := dom.NewPacer(r.payer.Check)
	matches, err := list.Find(r.root.Descendants(), r.root, -1, &pacer)
	if err != nil {
		return err
	}
	if len(matches) == 0 {
		return abi.Errorf(abi.CodeNotFound, "no element matches the selector %.200q", text).
			WithHint("it is matched against the HTML as it came, or as its scripts left it if it was rendered")
	}
	matches = outermost(matches)
	for i, n := range matches {
		matches[i] = readable(n)
	}
	if _, err := extract.Reveal(r.root, r.payer); err != nil {
		return err
	}
	return r.write(matches...)
}

// outermost removes, from elements in the page's order, those that are inside another.
func outermost(elements []*html.Node) []*html.Node {
	var last *html.Node
	return slices.DeleteFunc(elements, func(n *html.Node) bool {
		for ancestor := range n.Ancestors() {
			if ancestor == last {
				return true
			}
		}
		last = n
		return false
	})
}

// readable returns n, or for an element that a page does not show, one that shows what it holds.
func readable(n *html.Node) *html.Node {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Textarea, atom.Noscript:
		if n.FirstChild != nil {
			return dom.NewElement(atom.Pre, dom.NewText(n.FirstChild.Data))
		}
	case atom.Title, atom.Svg, atom.Template:
		return dom.NewElement(atom.P, dom.NewText(dom.Text(n)))
	case atom.Meta, atom.Link, atom.Input:
		return dom.NewElement(atom.P, dom.NewText(cmp.Or(dom.Attr(n, "content"), dom.Attr(n, "href"), dom.Attr(n, "value"))))
	case atom.Select:
		list := dom.NewElement(atom.Ul)
		for option := range n.Descendants() {
			if option.DataAtom == atom.Option {
				list.AppendChild(dom.NewElement(atom.Li, dom.NewText(dom.Text(option))))
			}
		}
		return list
	case atom.Tbody, atom.Thead, atom.Tfoot:
		dom.Rename(n, atom.Table)
	}
	return n
}
