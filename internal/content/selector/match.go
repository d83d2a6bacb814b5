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
	// work counts the nodes that were visited since the last look at the clock.
	work int
	err  error
}

// nodesPerCheck is how many nodes are visited between looks at the clock.
const nodesPerCheck = 64

// spend counts work, in visits to a node, and reports whether the search may go on.
func (s *search) spend(work int) bool {
	s.work += work
	if s.err == nil && s.work >= nodesPerCheck {
		s.work, s.err = 0, s.pacer.Check()
	}
	return s.err == nil
}

// costOf returns the work of a test, which may read all of a node's attributes.
func costOf(t test, n *html.Node) int {
	// One of cascadia's pseudo-classes may walk the whole tree.
	if t.costly {
		return nodesPerCheck
	}
	const bytesPerVisit = 256
	cost := 1
	for _, attr := range n.Attr {
		cost += 1 + len(attr.Val)/bytesPerVisit
	}
	return cost
}

func (s *search) matchesAny(list List, n, scope *html.Node) bool {
	if !s.spend(1) || n.Type != html.ElementNode {
		return false
	}
	return slices.ContainsFunc(list, func(steps chain) bool { return s.matches(steps, n, scope) })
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
	for s.spend(1) {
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
	switch {
	case !s.spend(costOf(t, n)):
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
