// Package page turns what a URL returns, or a file holds, into an [abi.Page].
package page

import (
	"bytes"
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"golang.org/x/net/html"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/extract"
	"github.com/grotto-run/grotto/internal/content/markdown"
	"github.com/grotto-run/grotto/internal/content/results"
	"github.com/grotto-run/grotto/internal/meter"
)

// Builtin is the Extractor of a page that no plugin read.
const Builtin = "builtin"

const (
	// maxFactRunes bounds a title, and each item of metadata.
	maxFactRunes = 4096
	// textCopies is how many times over a text is in memory, as it is decoded or its links are read.
	textCopies = 2
	// itemBytes is what an item of a list in JSON can cost.
	itemBytes = 64
)

func describe(root *html.Node, address string) (page *abi.Page, base *url.URL, article string) {
	base = markdown.BaseOf(root, baseOf(address))
	said := extract.Describe(root, base)
	return clip(&abi.Page{URL: address, Title: said.Title, Metadata: said.Metadata, Extractor: Builtin}), base, said.Article
}

// clip cuts what a page says about itself, which no size that a reader asks for would bound.
func clip(page *abi.Page) *abi.Page {
	meta := &page.Metadata
	meta.Keywords = slices.Clone(meta.Keywords[:min(len(meta.Keywords), extract.MaxKeywords)])
	facts := []*string{
		&page.Title, &meta.Description, &meta.Author, &meta.Date, &meta.Language, &meta.OGImage, &meta.OGType,
		&meta.CanonicalURL,
	}
	for i := range meta.Keywords {
		facts = append(facts, &meta.Keywords[i])
	}
	for _, fact := range facts {
		if len(*fact) > maxFactRunes {
			*fact = results.Line(*fact, maxFactRunes)
		}
	}
	return page
}

func baseOf(address string) *url.URL {
	if base, err := url.Parse(address); err == nil && base.IsAbs() {
		return base
	}
	return nil
}

// FromText returns a page that is a document's text as it stands.
func FromText(document Document, address string) *abi.Page {
	page := &abi.Page{URL: address, Title: document.Title, Markdown: document.Text, Extractor: Builtin}
	page.Metadata.Author = document.Author
	_, page.Links, page.Images = markdown.Links(document.Text, baseOf(address))
	first, _, _ := strings.Cut(strings.TrimSpace(document.Text), "\n")
	for block := range markdown.Blocks(first) {
		page.Title = cmp.Or(page.Title, block.Title)
	}
	return clip(page)
}

// FromExtractor checks the JSON that an extractor made of a document, makes its
// links absolute, and fills the gaps in its metadata from the document's head.
func FromExtractor(ctx context.Context, result []byte, source, address string) (*abi.Page, error) {
	return meter.Compute(ctx, func(payer meter.Meter) (*abi.Page, error) {
		return fromExtractor(result, source, address, payer)
	})
}

func fromExtractor(result []byte, source, address string, payer meter.Meter) (*abi.Page, error) {
	cost := textCopies*len(result) + itemBytes*bytes.Count(result, []byte(","))
	if err := cmp.Or(payer.Hold(cost), payer.Check()); err != nil {
		return nil, err
	}
	var said struct {
		Title, Markdown string
		Metadata        abi.Metadata
		SiteData        jsontext.Value `json:"site_data"`
	}
	// A field of the wrong type is left empty, and the others are still read.
	_ = json.Unmarshal(result, &said, jsonv1.DefaultOptionsV1())
	if strings.TrimSpace(said.Markdown) == "" {
		return nil, abi.Errorf(abi.CodePluginError, "extract returned no markdown").
			WithHint("return null to pass a page on")
	}
	// The head is enough, and a small part of the cost.
	head, _, _ := strings.Cut(source, "<body")
	page, base := &abi.Page{URL: address}, baseOf(address)
	if root, err := dom.Parse(head, payer); err == nil {
		page, base, _ = describe(root, address)
	}
	page.Title = cmp.Or(dom.OneLine(said.Title), page.Title)
	page.Markdown, page.Links, page.Images = markdown.Links(said.Markdown, base)
	if strings.HasPrefix(string(said.SiteData), "{") {
		page.SiteData = []byte(said.SiteData)
	}
	// Encoding leaves out what the extractor did, so decoding changes only what it gave.
	given, _ := json.Marshal(said.Metadata)
	err := json.Unmarshal(given, &page.Metadata)
	return clip(page), err
}
