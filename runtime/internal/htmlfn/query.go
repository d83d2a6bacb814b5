package htmlfn

import (
	"iter"

	"golang.org/x/net/html"

	"github.com/grotto-run/grotto/internal/content/selector"
	"github.com/grotto-run/grotto/internal/hostfn"
)

const (
	// maxSelectors bounds those that are kept parsed for a call.
	maxSelectors = 256
	// selectorGrowth is the memory that a parsed selector takes, for each byte of its text.
	selectorGrowth = 64
)

func (f *forest) queryFirst(n *html.Node, args hostfn.Args) (any, error) {
	return f.firstOf(n.Descendants(), n, args.String(0))
}

func (f *forest) closest(n *html.Node, args hostfn.Args) (any, error) {
	upwards := func(yield func(*html.Node) bool) {
		for next := n; next != nil && yield(next); next = next.Parent {
			continue
		}
	}
	return f.firstOf(upwards, n, args.String(0))
}

func (f *forest) firstOf(candidates iter.Seq[*html.Node], scope *html.Node, text string) (any, error) {
	found, err := f.find(candidates, scope, text, 1)
	if len(found) == 0 || err != nil {
		return nil, err
	}
	return f.one(found[0])
}

func (f *forest) queryAll(n *html.Node, args hostfn.Args) (any, error) {
	found, err := f.find(n.Descendants(), n, args.String(0), -1)
	if err != nil {
		return nil, err
	}
	return f.many(found)
}

func (f *forest) find(candidates iter.Seq[*html.Node], scope *html.Node, text string, limit int) ([]*html.Node, error) {
	list, known := f.selectors[text]
	if !known {
		var err error
		if list, err = selector.Parse(text); err != nil {
			return nil, hostfn.Throw("SyntaxError", "%v", err)
		}
		if len(f.selectors) < maxSelectors {
			if err := f.call.Hold(selectorGrowth * len(text)); err != nil {
				return nil, err
			}
			f.selectors[text] = list
		}
	}
	return list.Find(candidates, scope, limit, &f.pacer)
}
