package dom

import (
	"reflect"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/abi"
)

const (
	// shortList is the length from which a list that the parser reads again for each tag is moved out of its way.
	shortList = 32
	// maxUnclosed bounds the parser's list of formatting tags, and of the cells and objects that they were opened in.
	maxUnclosed = 4096
)

// parserState is the part of the parser's own state that decides what a tag costs.
// The parser exports none of it, so a test holds these fields to its version.
type parserState struct {
	root *html.Node
	// open and formatting are its stack of open elements, and its list of active formatting elements.
	open, formatting *[]*html.Node
	// attributeNames holds those of the tag that it read last.
	attributeNames *map[string]bool
	// setAside holds the earlier attributes of <html> and <body>.
	setAside map[*html.Node][]html.Attribute
}

// attach returns an option that points s at the parser that is given it.
func (s *parserState) attach() html.ParseOption {
	return reflect.MakeFunc(reflect.TypeFor[html.ParseOption](), func(arguments []reflect.Value) []reflect.Value {
		parser := arguments[0].Elem()
		tokenizer := parser.FieldByName("tokenizer").Elem()
		s.root = (*html.Node)(parser.FieldByName("doc").UnsafePointer())
		s.open = (*[]*html.Node)(parser.FieldByName("oe").Addr().UnsafePointer())
		s.formatting = (*[]*html.Node)(parser.FieldByName("afe").Addr().UnsafePointer())
		s.attributeNames = (*map[string]bool)(tokenizer.FieldByName("attrNames").Addr().UnsafePointer())
		return nil
	}).Interface().(html.ParseOption)
}

// keepListsShort stops the cost of a tag from growing with what came before it.
func (s *parserState) keepListsShort() error {
	// Each further <html> or <body> tag reads all the attributes that the element has so far.
	for _, n := range (*s.open)[:min(len(*s.open), 2)] {
		if len(n.Attr) > shortList && (n.DataAtom == atom.Html || n.DataAtom == atom.Body) {
			if s.setAside == nil {
				s.setAside = map[*html.Node][]html.Attribute{}
			}
			s.setAside[n], n.Attr = append(s.setAside[n], n.Attr...), nil
		}
	}
	// Each tag clears this map, which takes as long as the map was ever large.
	if len(*s.attributeNames) > 8*shortList {
		*s.attributeNames = map[string]bool{}
	}
	if len(*s.formatting) > maxUnclosed {
		return abi.Errorf(abi.CodeLimitExceeded, "the HTML leaves more than the limit of %d tags unclosed", maxUnclosed).
			WithHint("look for tags, such as <b> or <object>, that are never closed")
	}
	return nil
}

// restoreAttributes gives back what keepListsShort set aside. Of two with one name, the first counts.
func (s *parserState) restoreAttributes() {
	for n, earlier := range s.setAside {
		all := append(earlier, n.Attr...)
		seen := make(map[string]bool, len(all))
		n.Attr = all[:0]
		for _, attribute := range all {
			if !seen[attribute.Key] {
				seen[attribute.Key] = true
				n.Attr = append(n.Attr, attribute)
			}
		}
	}
}
