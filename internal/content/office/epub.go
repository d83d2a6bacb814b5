package office

import (
	"io"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/markdown"
	"github.com/grotto-run/grotto/internal/content/tree"
	"github.com/grotto-run/grotto/internal/meter"
)

const epubContainer = "META-INF/container.xml"

// readBook reads the chapters of an epub file, in the order of its spine.
func (a *archive) readBook() (document Document) {
	part := a.resolve("", a.root(epubContainer).child("rootfiles", "rootfile").attr("full-path"))
	book := a.root(part)
	document.Title = dom.OneLine(book.child("metadata", "title").allText())
	var authors []string
	for creator := range book.child("metadata").named("creator") {
		authors = append(authors, dom.OneLine(creator.allText()))
	}
	document.Author = strings.Join(authors, ", ")

	// Fonts are often listed here too, which does not stop the text from being read.
	isEncrypted := map[string]bool{}
	for _, reference := range a.optional("META-INF/encryption.xml").find("CipherReference") {
		isEncrypted[a.resolve("", reference.attr("URI"))] = true
	}
	items := map[string]*element{}
	for item := range book.child("manifest").named("item") {
		items[item.attr("id")] = item
	}
	var out strings.Builder
	for reference := range book.child("spine").named("itemref") {
		item := items[reference.attr("idref")]
		delete(items, reference.attr("idref"))
		if a.err != nil || !strings.Contains(item.attr("media-type"), "ml") {
			continue
		}
		switch chapter := a.resolve(part, item.attr("href")); {
		case isEncrypted[chapter]:
			a.fail(abi.Errorf(abi.CodeInvalidInput, "the book is encrypted with DRM").
				WithHint("get a copy that has none"))
		case !a.has(chapter):
			a.warn("the book is damaged: some of its chapters are missing")
		default:
			a.writeBlock(&out, a.readChapter(chapter))
		}
	}
	document.Markdown = out.String()
	return document
}

func (a *archive) readChapter(part string) string {
	content := a.open(part)
	if content == nil {
		return ""
	}
	defer content.Close()
	payer := &refundable{Meter: a.payer}
	defer func() { a.payer.Release(payer.held) }()
	// The standard allows only UTF-8 and UTF-16.
	decoded := transform.NewReader(content, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	charged := &meter.ChargedReader{Source: decoded, Meter: payer, Copies: 3}
	source, err := io.ReadAll(io.LimitReader(charged, dom.MaxBytes+1))
	if err != nil && abi.AsError(err).Code == abi.CodeInternal {
		err = damaged(part, err)
	}
	if err != nil {
		a.fail(err)
		return ""
	}
	root, err := dom.Parse(dom.FromXHTML(string(source)), payer)
	if err != nil {
		a.fail(err)
		return ""
	}
	body := dom.First(root, atom.Body)
	if body == nil {
		return ""
	}
	unlinkParts(body)
	markFootnotes(body)
	text, err := markdown.FromHTML(body, nil, payer)
	a.fail(err)
	return text
}

// unlinkParts removes the addresses of the book's own files, which lead nowhere outside it.
// A picture leaves its description.
func unlinkParts(body *html.Node) {
	isWithin := func(reference string) bool {
		parsed, err := url.Parse(reference)
		return err != nil || !parsed.IsAbs()
	}
	for n := range body.Descendants() {
		switch {
		case n.DataAtom == atom.A && isWithin(dom.Attr(n, "href")) && !isFootnoteLink(n):
			n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "href" })
		case n.DataAtom == atom.Img && isWithin(dom.Attr(n, "src")):
			description := dom.OneLine(dom.Attr(n, "alt"))
			n.Type, n.DataAtom, n.Attr, n.Data = html.TextNode, 0, nil, ""
			if description != "" {
				n.Data = "[Image: " + description + "]"
			}
		}
	}
}

// isFootnoteLink knows the links to a note in the same chapter, and back from one.
func isFootnoteLink(link *html.Node) bool {
	if !strings.HasPrefix(dom.Attr(link, "href"), "#") {
		return false
	}
	role := dom.Attr(link, "epub:type") + dom.Attr(link, "role")
	return link.Parent.DataAtom == atom.Sup || strings.Contains(role, "noteref") || strings.Contains(role, "backlink")
}

// markFootnotes gives a book's notes the markup that a web page's have: a link in <sup>, and an item of a list.
func markFootnotes(body *html.Node) {
	var marks, notes []*html.Node
	for n := range body.Descendants() {
		role := strings.Fields(dom.Attr(n, "epub:type"))
		if slices.Contains(role, "noteref") && n.Parent.DataAtom != atom.Sup {
			marks = append(marks, n)
		} else if slices.Contains(role, "footnote") && n.DataAtom == atom.Aside {
			notes = append(notes, n)
		}
	}
	wrap := func(n *html.Node, tag string) {
		wrapper := tree.Add(nil, tag)
		n.Parent.InsertBefore(wrapper, n)
		n.Parent.RemoveChild(n)
		wrapper.AppendChild(n)
	}
	for _, mark := range marks {
		for inner := range mark.ChildNodes() {
			if inner.DataAtom == atom.Sup {
				inner.DataAtom, inner.Data = atom.Span, "span"
			}
		}
		wrap(mark, "sup")
	}
	for _, note := range notes {
		note.DataAtom, note.Data = atom.Li, "li"
		wrap(note, "ul")
	}
}

// A refundable meter counts what it holds, so that one chapter's memory can be released before the next.
type refundable struct {
	meter.Meter
	held int
}

func (r *refundable) Hold(bytes int) error {
	r.held += bytes
	return r.Meter.Hold(bytes)
}

func (r *refundable) Release(bytes int) {
	r.held -= bytes
	r.Meter.Release(bytes)
}
