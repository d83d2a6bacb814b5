package abi

import "encoding/json"

// A Format is a form in which a page is returned.
type Format string

// The formats of a page.
const (
	FormatMarkdown Format = "markdown"
	FormatText     Format = "text"
	FormatHTML     Format = "html"
	// FormatTables is the page's tables, as JSON.
	FormatTables Format = "tables"
)

// Render says when the built-in fetch has a browser run a page's scripts.
type Render string

// The times to render. The empty value is RenderAuto.
const (
	// RenderAuto renders a page that is an empty shell.
	RenderAuto   Render = "auto"
	RenderAlways Render = "always"
	RenderNever  Render = "never"
)

// ReadOptions say what to take from a document. The zero value takes its main content.
type ReadOptions struct {
	// Whole takes all of a page's body, with its menus and footers.
	Whole bool
	// Selector takes the elements that a CSS selector matches.
	Selector string
	// Pages takes some pages of a PDF, such as "3-7" or "1,4-".
	Pages string
	// AllLinks has a built-in fetch list the links of the whole document, in [Findings.Links].
	AllLinks bool
}

// A Link is a place that a document leads to.
type Link struct {
	// URL is absolute. It has a fragment only if that is the route of a single-page site.
	URL string
	// Text is what the document's links to it say, with the names of the parts that they point at.
	Text string
}

// A Passage is a part of a page that answers a question.
type Passage struct {
	// URL is its page's, with the nearest anchor above it. It is empty if the page has no URL.
	URL string `json:"url,omitempty"`
	// Headings are the titles and terms that it stands under, the outermost first.
	Headings []string `json:"headings,omitempty"`
	// Text is Markdown.
	Text string `json:"text"`
}

// A Page is the main content of a document.
type Page struct {
	// URL is where it was found, after redirects.
	URL      string   `json:"url"`
	Title    string   `json:"title"`
	Markdown string   `json:"markdown"`
	Metadata Metadata `json:"metadata"`
	// Links and Images are the absolute URLs in Markdown, in order, each once.
	Links  []string `json:"links"`
	Images []string `json:"images"`
	// Extractor names the plugin that read it.
	Extractor string `json:"extractor,omitempty"`
	// SiteData is a JSON object of an extractor's own.
	SiteData   json.RawMessage `json:"site_data,omitempty"`
	HTTPStatus int             `json:"http_status,omitempty"`
	// Cached says that it came from a stored copy, such as a fetch service's, and not from its site.
	Cached bool `json:"cached,omitzero"`
	// Rendered says that a browser ran its scripts.
	Rendered bool `json:"rendered,omitzero"`
	// Anchors are the places in Markdown that a URL's fragment can name, in order.
	// Only the built-in reader of HTML sets them.
	Anchors []Anchor `json:"anchors,omitempty"`
	// LeftOut is set if much of the document's text is not in Markdown.
	LeftOut LeftOut `json:"left_out,omitzero"`
}

// An Anchor is an element of a document that has an id.
type Anchor struct {
	ID string `json:"id"`
	// Start is the offset, in bytes of the Markdown, of the line on which the element begins.
	// End is where it ends, and equals Start for an element with no text.
	Start int `json:"start"`
	End   int `json:"end"`
}

// LeftOut measures the text of a document that was not taken for its main content.
// [ReadOptions.Whole] takes that too.
type LeftOut struct {
	// Chars counts its characters, and Percent is its share of all the text.
	Chars   int `json:"chars"`
	Percent int `json:"percent"`
}

// Metadata is what a page says about itself.
type Metadata struct {
	Description  string   `json:"description,omitempty"`
	Author       string   `json:"author,omitempty"`
	Date         string   `json:"date,omitempty"`
	Language     string   `json:"language,omitempty"`
	OGImage      string   `json:"og_image,omitempty"`
	OGType       string   `json:"og_type,omitempty"`
	CanonicalURL string   `json:"canonical_url,omitempty"`
	Keywords     []string `json:"keywords,omitempty"`
}
