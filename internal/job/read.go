package job

import (
	"cmp"
	"context"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/content/page"
	"github.com/grotto-run/grotto/internal/content/selector"
	"github.com/grotto-run/grotto/internal/content/view"
	"github.com/grotto-run/grotto/runtime"
)

// Reading says which part of a document is wanted, and in what form.
type Reading struct {
	Format       abi.Format `json:"format,omitempty" flag:"format" jsonschema:"markdown (the default), text, tables (as JSON rows), or for a fetch html"`
	Whole        bool       `json:"whole,omitzero" flag:"whole" jsonschema:"All of the page's body, and not only its main content"`
	Selector     string     `json:"selector,omitempty" flag:"selector,CSS" jsonschema:"Only the elements that this CSS selector matches"`
	Pages        string     `json:"pages,omitempty" flag:"pages,range" jsonschema:"Only these pages of a PDF, such as 3-7"`
	Section      string     `json:"section,omitempty" flag:"section,heading" jsonschema:"Only the part under this heading or defined term, or at this #anchor"`
	SectionIndex int        `json:"section_index,omitzero" flag:"section-index,N" jsonschema:"Which of several matching sections, from 0"`
	Find         string     `json:"find,omitempty" flag:"find,text" jsonschema:"Only the blocks that hold this text, under their headings"`
	MaxChars     int        `json:"max_chars,omitzero" flag:"max-chars,N" jsonschema:"The most characters, cut at the edge of a block"`
	// MaxContentChars is wigolo's name for MaxChars.
	MaxContentChars int `json:"max_content_chars,omitzero" flag:"-" jsonschema:"The same as max_chars"`
	Offset          int `json:"offset,omitzero" flag:"offset,N" jsonschema:"Where to read on from, in a page that was cut"`
}

func (r Reading) readOptions() abi.ReadOptions {
	return abi.ReadOptions{Whole: r.Whole, Selector: r.Selector, Pages: r.Pages}
}

func (r Reading) viewOptions() view.Options {
	return view.Options{
		Format:       r.Format,
		Section:      r.Section,
		SectionIndex: r.SectionIndex,
		Find:         r.Find,
		Offset:       r.Offset,
		// If both are given, the lower holds.
		MaxChars: min(cmp.Or(r.MaxChars, r.MaxContentChars), cmp.Or(r.MaxContentChars, r.MaxChars)),
	}
}

// Check fails for options that make no sense. A command calls it before it reads many files.
func (r Reading) Check() error {
	if r.Format == abi.FormatHTML && r.Selector != "" {
		return invalid("a selector cannot be applied to HTML that is given as it came").
			WithHint("use the format markdown, text or tables")
	}
	if r.Selector != "" {
		if _, err := selector.Parse(r.Selector); err != nil {
			return invalid("%w", err).WithHint("write CSS, such as main, #content or table.prices")
		}
	}
	return r.viewOptions().Check()
}

// FetchInput asks for a page of the web.
type FetchInput struct {
	URL string `json:"url" flag:"-" jsonschema:"The page's http or https address"`
	Rendering
	Freshness
	Reading
	Choice
}

// Fetch reads a page of the web.
func (r *Runner) Fetch(ctx context.Context, in FetchInput) (Page, error) {
	call := abi.Input{URL: strings.TrimSpace(in.URL), Format: in.Format, Render: in.Render}
	if err := in.checkRender(); err != nil {
		return Page{}, err
	}
	request := in.request(abi.KindFetch, call)
	request.Cache = in.cacheMode(in.Offset > 0 || in.Section != "" || in.Find != "" || in.Pages != "")
	return r.read(ctx, request, in.Reading)
}

// A Document is a file that the user already has.
type Document struct {
	Data      []byte `json:"data,omitzero" flag:"-" jsonschema:"A file's bytes in base64, such as those of a PDF"`
	MediaType string `json:"media_type,omitempty" flag:"-" jsonschema:"The media type of data, if its bytes do not tell"`
}

func (d Document) file() *abi.File {
	if d.Data == nil {
		return nil
	}
	return &abi.File{Data: d.Data, MediaType: d.MediaType}
}

// ParseInput asks for a saved document to be read. It has either HTML or Data.
type ParseInput struct {
	HTML string `json:"html,omitempty" flag:"-" jsonschema:"The page's HTML"`
	Document
	URL string `json:"url,omitempty" flag:"url" jsonschema:"Where the page came from, for its links and for extractors"`
	Reading
	Choice
}

// Parse reads a saved document.
func (r *Runner) Parse(ctx context.Context, in ParseInput) (Page, error) {
	if in.Format == abi.FormatHTML {
		return Page{}, invalid("parse gives markdown, text or tables, not html")
	}
	if (in.HTML == "") == (in.Data == nil) {
		return Page{}, invalid("parse needs html, or else a file's bytes as data")
	}
	call := abi.Input{URL: in.URL, Content: in.HTML, File: in.file()}
	return r.read(ctx, in.request(abi.KindParse, call), in.Reading)
}

// read runs a fetch or a parse, and takes the wanted part of its result.
func (r *Runner) read(ctx context.Context, request runtime.Request, wanted Reading) (Page, error) {
	if err := wanted.Check(); err != nil {
		return Page{}, err
	}
	request.Input.Read = wanted.readOptions()
	call := request.Input
	result, err := r.Call(ctx, request)
	if err != nil {
		return Page{}, err
	}
	r.warnIfNotRendered(call, result)
	var out Page
	err = r.Compute(ctx, func() error {
		whole := result.Page
		if whole == nil {
			whole = page.FromText(page.Document{Text: result.Text}, call.URL)
			whole.Extractor = ""
		}
		options := wanted.viewOptions()
		options.Anchors = whole.Anchors
		part, err := view.Of(result.Text, options)
		if err != nil {
			return err
		}
		out = pageOf(whole, part, wanted)
		if result.Page == nil {
			out.Result, out.IsPlain, out.Extractor = part.Text, true, page.Builtin
		}
		for _, note := range notesOn(whole, part, wanted, call.URL, advice.ReaderOf(ctx)) {
			r.Warn(note)
		}
		return nil
	})
	return out, err
}
