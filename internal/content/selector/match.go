package selector

import (
	"iter"
	"slices"

	"golang.org/x/net/html"

	"github.com/grotto-run/grotto/internal/content/dom"
)

// Find returns the candidates that match, up to limit, which is -1 for all. scope is what :scope stands for.
// It stops with the pacer's error.
func (l List) Find(
	candidates iter.Seq[*html.Node], scope *html.Node, limit int, pacer *dom.Pacer,
) ([]*html.Node, error) {
	var found []*html.Node
	s := &search{pacer: pacer}
	for n := range candidates {
		if s.matchesAny(l, n, scope) {
			found = append(found, n)
		}
		if len(found) == limit || s.err != nil {
			break
		}
	}
	return found, s.err
}

// A search matches selectors until its pacer fails, and then matches nothing.
type search struct {
	pacer *dom.Pacer
	steps int
	err   error
}

func (s *search) matchesAny(list List, n, scope *html.Node) bool {
	return n.Type == html.ElementNode &&
		slices.ContainsFunc(list, func(steps chain) bool { return s.matches(steps, n, scope) })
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
	s.steps++
	if s.err == nil && (s.steps%64 == 0 || t.costly) {
		s.err = s.pacer.Check()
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

func (s *search) has(list List, n *html.Node) bool {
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
