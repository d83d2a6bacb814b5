package htmlfn

import (
	"iter"
	"slices"

	"golang.org/x/net/html"

	"github.com/grotto-run/grotto/internal/hostfn"
)

// A search matches selectors until the call's budget is spent, and then matches nothing.
type search struct {
	forest *forest
	steps  int
	err    error
}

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

func (f *forest) firstOf(candidates iter.Seq[*html.Node], scope *html.Node, selector string) (any, error) {
	found, err := f.find(candidates, scope, selector, 1)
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

func (f *forest) find(candidates iter.Seq[*html.Node], scope *html.Node, selector string, limit int) (found []*html.Node, err error) {
	list, err := f.selector(selector)
	if err != nil {
		return nil, err
	}
	s := &search{forest: f}
	for n := range candidates {
		if s.matchesAny(list, n, scope) {
			found = append(found, n)
		}
		if len(found) == limit || s.err != nil {
			break
		}
	}
	return found, s.err
}

func (s *search) matchesAny(list selectorList, n, scope *html.Node) bool {
	return n.Type == html.ElementNode && slices.ContainsFunc(list, func(steps chain) bool { return s.matches(steps, n, scope) })
}

// matches works from the right of a chain to its left.
func (s *search) matches(steps chain, n, scope *html.Node) bool {
	last, left := steps[len(steps)-1], steps[:len(steps)-1]
	for _, t := range last.tests {
		if !s.passes(t, n, scope) {
			return false
		}
	}
	if len(left) == 0 {
		return true
	}
	for s.err == nil {
		if last.combinator == ' ' || last.combinator == '>' {
			n = n.Parent
		} else {
			n = n.PrevSibling
		}
		if n == nil {
			break
		} else if n.Type != html.ElementNode && n != scope {
			continue
		}
		if matched := s.matches(left, n, scope); matched || last.combinator == '>' || last.combinator == '+' {
			return matched
		}
	}
	return false
}

func (s *search) passes(t test, n, scope *html.Node) bool {
	// One of cascadia's pseudo-classes may walk the whole tree.
	if s.steps++; s.err == nil && (s.steps%64 == 0 || t.costly) {
		s.err = s.forest.pacer.Check()
	}
	switch {
	case s.err != nil:
		return false
	case t.simple != nil:
		return t.simple.Match(n)
	case t.pseudo == "scope":
		return n == scope
	case t.pseudo == "has":
		return s.has(t.list, n)
	}
	return s.matchesAny(t.list, n, scope) != (t.pseudo == "not")
}

func (s *search) has(list selectorList, n *html.Node) bool {
	bySibling := slices.ContainsFunc(list, func(steps chain) bool {
		return len(steps) > 1 && (steps[1].combinator == '+' || steps[1].combinator == '~')
	})
	for root := n; root != nil; root = root.NextSibling {
		if root != n && s.matchesAny(list, root, n) {
			return true
		}
		for d := range root.Descendants() {
			if s.matchesAny(list, d, n) || s.err != nil {
				return s.err == nil
			}
		}
		if !bySibling {
			break
		}
	}
	return false
}
