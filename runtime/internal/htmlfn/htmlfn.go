// Package htmlfn holds the host functions behind grotto:html. The trees stay on
// the host, charged to the call, and the guest holds numbers for their nodes.
package htmlfn

import (
	"encoding/binary"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/markdown"
	"github.com/grotto-run/grotto/internal/content/selector"
	"github.com/grotto-run/grotto/internal/hostfn"
)

const (
	// handleBytes is charged for each node that the guest is told of.
	handleBytes = 48
	// nodesPerCheck is how many nodes are worked on between looks at the clock.
	nodesPerCheck = 64
)

// A forest is one call's trees.
type forest struct {
	call  hostfn.Call
	pacer dom.Pacer
	// first is the handle of nodes[0]. It is random, so that a handle from the load names no node.
	first     int
	nodes     []*html.Node
	handles   map[*html.Node]int
	selectors map[string]selector.List
}

type forestKey struct{}

// Funcs returns the functions that modules/html.js calls.
func Funcs() map[string]hostfn.Func {
	return map[string]hostfn.Func{
		"html.parse":        parse,
		"html.read":         onNode((*forest).read),
		"html.relative":     onNode((*forest).relative),
		"html.children":     onNode((*forest).children),
		"html.first":        onNode((*forest).queryFirst),
		"html.all":          onNode((*forest).queryAll),
		"html.closest":      onNode((*forest).closest),
		"html.attribute":    onNode(attribute),
		"html.setAttribute": onNode((*forest).setAttribute),
		"html.remove":       onNode(remove),
		"html.markdown":     onNode((*forest).markdown),
	}
}

func forestOf(call hostfn.Call) *forest {
	return call.State(forestKey{}, func() any {
		return &forest{
			call: call, pacer: dom.NewPacer(call.Check), first: rand.IntN(1 << 30),
			handles: map[*html.Node]int{}, selectors: map[string]selector.List{},
		}
	}).(*forest)
}

// onNode adapts a function whose first argument is a node's handle.
func onNode(work func(*forest, *html.Node, hostfn.Args) (any, error)) hostfn.Func {
	return func(call hostfn.Call, args hostfn.Args) (any, error) {
		f := forestOf(call)
		index := args.Int(0) - f.first
		if index < 0 || index >= len(f.nodes) {
			const stale = "the node is not from this call: call parseHTML inside the plugin's function, not as it loads"
			return nil, hostfn.Throw("TypeError", stale)
		}
		if err := f.pacer.Check(); err != nil {
			return nil, err
		}
		return work(f, f.nodes[index], args[1:])
	}
}

func parse(call hostfn.Call, args hostfn.Args) (any, error) {
	root, err := dom.Parse(args.String(0), call)
	if err != nil {
		return nil, err
	}
	return forestOf(call).one(root)
}

// one returns a node's handle, or nil for no node.
func (f *forest) one(n *html.Node) (any, error) {
	if n == nil {
		return nil, nil
	}
	handle, known := f.handles[n]
	if known {
		return handle, nil
	}
	handle = f.first + len(f.nodes)
	f.nodes, f.handles[n] = append(f.nodes, n), handle
	return handle, f.call.Hold(handleBytes)
}

// many returns nodes' handles as the bytes of an Int32Array.
func (f *forest) many(nodes []*html.Node) (any, error) {
	packed := make([]byte, 0, 4*len(nodes))
	for index, n := range nodes {
		if index%nodesPerCheck == 0 {
			if err := f.pacer.Check(); err != nil {
				return nil, err
			}
		}
		handle, err := f.one(n)
		if err != nil {
			return nil, err
		}
		packed = binary.LittleEndian.AppendUint32(packed, uint32(handle.(int)))
	}
	return packed, nil
}

func (f *forest) children(n *html.Node, args hostfn.Args) (any, error) {
	nodes := slices.Collect(n.ChildNodes())
	if onlyElements := args.Bool(0); onlyElements {
		nodes = slices.DeleteFunc(nodes, func(child *html.Node) bool { return child.Type != html.ElementNode })
	}
	return f.many(nodes)
}

func (f *forest) relative(n *html.Node, args hostfn.Args) (any, error) {
	name := args.String(0)
	step := func(n *html.Node) *html.Node { return n.NextSibling }
	if strings.HasPrefix(name, "last") || strings.HasPrefix(name, "previous") {
		step = func(n *html.Node) *html.Node { return n.PrevSibling }
	}
	switch {
	case strings.HasPrefix(name, "parent"):
		n, step = n.Parent, func(*html.Node) *html.Node { return nil }
	case strings.HasPrefix(name, "first"):
		n = n.FirstChild
	case strings.HasPrefix(name, "last"):
		n = n.LastChild
	default:
		n = step(n)
	}
	for n != nil && n.Type != html.ElementNode && strings.Contains(name, "Element") {
		n = step(n)
	}
	return f.one(n)
}

func attribute(_ *forest, n *html.Node, args hostfn.Args) (any, error) {
	for _, attr := range n.Attr {
		if strings.EqualFold(attributeName(attr), args.String(0)) {
			return attr.Val, nil
		}
	}
	return nil, nil
}

func attributeName(attr html.Attribute) string {
	if attr.Namespace != "" {
		return attr.Namespace + ":" + attr.Key
	}
	return attr.Key
}

// setAttribute(name, value) removes the attribute if there is no value.
func (f *forest) setAttribute(n *html.Node, args hostfn.Args) (any, error) {
	attr := html.Attribute{Key: strings.ToLower(args.String(0)), Val: args.String(1)}
	index := slices.IndexFunc(n.Attr, func(old html.Attribute) bool { return old.Key == attr.Key })
	removing := len(args) < 2 || args[1] == nil
	switch {
	case removing && index >= 0:
		n.Attr = slices.Delete(n.Attr, index, index+1)
	case index >= 0:
		n.Attr[index] = attr
	case !removing:
		n.Attr = append(n.Attr, attr)
	}
	return nil, f.call.Hold(handleBytes + len(attr.Key) + len(attr.Val))
}

func remove(_ *forest, n *html.Node, _ hostfn.Args) (any, error) {
	if n.Parent != nil {
		n.Parent.RemoveChild(n)
	}
	return nil, nil
}

func (f *forest) markdown(n *html.Node, args hostfn.Args) (any, error) {
	root := n
	for root.Parent != nil {
		root = root.Parent
	}
	var pageURL *url.URL
	if parsed, err := url.Parse(args.String(0)); err == nil && parsed.IsAbs() {
		pageURL = parsed
	}
	return markdown.FromHTML(n, markdown.BaseOf(root, pageURL), f.call)
}
