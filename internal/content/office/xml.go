package office

import (
	"encoding/xml"
	"errors"
	"io"
	"iter"
	"strconv"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/grotto-run/grotto/abi"
)

// maxDepth bounds the nesting of XML, and with it the readers' recursion.
const maxDepth = 256

var errMissing = errors.New("it is missing")

// An element is a node of XML, known by its name without a prefix. The methods take nil for an empty element.
type element struct {
	name       string
	attributes []xml.Attr
	children   []*element
	text       []byte
}

// attr returns an attribute's value. "r:id" stands for an id with any prefix, since an element may have a bare one too.
func (e *element) attr(name string) string {
	if e == nil {
		return ""
	}
	local, needsPrefix := strings.CutPrefix(name, "r:")
	for _, attribute := range e.attributes {
		if attribute.Name.Local == local && (!needsPrefix || attribute.Name.Space != "") {
			return attribute.Value
		}
	}
	return ""
}

// number returns an attribute's value, or fallback if that is not a number.
func (e *element) number(name string, fallback int) int {
	number, err := strconv.ParseInt(e.attr(name), 10, 32)
	if err != nil {
		return fallback
	}
	return int(number)
}

func isTrue(value string) bool { return value == "1" || value == "true" || value == "on" }

// child follows a path of names, taking the first child of each.
func (e *element) child(path ...string) *element {
	for _, name := range path {
		parent := e
		e = nil
		for child := range parent.named(name) {
			e = child
			break
		}
	}
	return e
}

func (e *element) all() []*element {
	if e == nil {
		return nil
	}
	return e.children
}

// named yields the children that have a name.
func (e *element) named(name string) iter.Seq[*element] {
	return func(yield func(*element) bool) {
		for _, child := range e.all() {
			if child.name == name && !yield(child) {
				return
			}
		}
	}
}

// find returns the descendants that have a name, without looking inside them.
func (e *element) find(name string) (found []*element) {
	for _, child := range e.all() {
		if child.name == name {
			found = append(found, child)
		} else {
			found = append(found, child.find(name)...)
		}
	}
	return found
}

func (e *element) allText() string {
	if e == nil {
		return ""
	}
	if len(e.children) == 0 {
		return string(e.text)
	}
	var text strings.Builder
	for _, child := range e.children {
		text.WriteString(child.allText())
	}
	return text.String()
}

// root returns the whole tree of a part, which stays charged.
func (a *archive) root(part string) (root *element) {
	a.stream(part, func(_ string, depth int) bool { return depth == 0 }, func(e *element, weight int) bool {
		root = e
		a.hold(weight)
		return false
	})
	return root
}

// optional is root for a part that may be missing.
func (a *archive) optional(part string) *element {
	if !a.has(part) {
		return nil
	}
	return a.root(part)
}

// rootName returns the name of a part's root element, or "" if the part is missing or is not XML.
func (a *archive) rootName(part string) (name string) {
	if part == "" || !strings.HasSuffix(part, ".xml") {
		return ""
	}
	before := a.unpacked
	a.stream(part, func(first string, _ int) bool {
		name = first
		return false
	}, nil)
	a.unpacked = before
	return name
}

// each calls visit with every element at a depth, where the root's is 0, and keeps none of them.
func (a *archive) each(part string, depth int, visit func(*element)) {
	a.stream(part, func(_ string, at int) bool { return at == depth }, func(e *element, _ int) bool {
		visit(e)
		return true
	})
}

// stream builds the tree of each element that is wanted, and gives it and its weight in bytes to visit, until that
// returns false. The weight is charged only until then. With no visit it stops after the first element's start.
func (a *archive) stream(part string, wants func(name string, depth int) bool, visit func(*element, int) bool) {
	content := a.open(part)
	if content == nil {
		return
	}
	defer content.Close()
	source := &chargedReader{archive: a, source: transform.NewReader(content, unicode.BOMOverride(transform.Nop))}
	defer func() { a.hold(-source.weight) }()
	decoder := newDecoder(source)
	var open []*element
	for depth := 0; a.err == nil; {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) && depth > 0 {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			if !errors.Is(err, io.EOF) {
				a.fail(damaged(part, err))
			}
			return
		}
		switch token := token.(type) {
		case xml.StartElement:
			if len(open) > 0 || wants(token.Name.Local, depth) {
				e := &element{name: token.Name.Local, attributes: token.Attr}
				if len(open) > 0 {
					open[len(open)-1].children = append(open[len(open)-1].children, e)
				}
				open = append(open, e)
				source.charge(nodeBytes)
			}
			depth++
			if depth > maxDepth {
				a.fail(abi.Errorf(abi.CodeLimitExceeded,
					"%.100s is nested deeper than the limit of %d levels", part, maxDepth))
			}
			if visit == nil {
				return
			}
		case xml.CharData:
			if len(open) > 0 {
				open[len(open)-1].text = append(open[len(open)-1].text, token...)
			}
		case xml.EndElement:
			depth--
			if len(open) == 1 && !visit(open[0], source.weight) {
				return
			}
			open = open[:max(0, len(open)-1)]
		}
		if len(open) == 0 {
			source.charge(-source.weight)
		}
	}
}

// newDecoder returns one for a source in which any UTF-16 is decoded already. It expands no entities but XML's own.
func newDecoder(source io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(source)
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if strings.EqualFold(label, "utf-16") {
			return input, nil
		}
		return charset.NewReaderLabel(label, input)
	}
	return decoder
}

// A chargedReader charges for XML before the decoder sees it, since one tag or one text may be a whole part.
type chargedReader struct {
	archive *archive
	source  io.Reader
	// weight is what is charged now.
	weight int
}

func (r *chargedReader) charge(size int) {
	r.weight += size
	r.archive.hold(size)
}

func (r *chargedReader) Read(buffer []byte) (int, error) {
	size, err := r.source.Read(buffer)
	// Each text is in the decoder's buffer and in its element, and each = may be an attribute.
	r.charge(2*size + nodeBytes/2*strings.Count(string(buffer[:size]), "="))
	r.archive.fail(r.archive.pacer.Check())
	if r.archive.err != nil {
		return 0, r.archive.err
	}
	return size, err
}
