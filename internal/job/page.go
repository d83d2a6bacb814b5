package job

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/view"
)

// A Page is the output of a fetch or a parse. It has wigolo's fields, and ours.
type Page struct {
	URL   string `json:"url"`
	Title string `json:"title"`
	// Markdown is the content, in whichever format was asked for.
	Markdown  string         `json:"markdown"`
	Metadata  Metadata       `json:"metadata"`
	Links     []string       `json:"links,omitzero"`
	Images    []string       `json:"images,omitzero"`
	Extractor string         `json:"extractor,omitempty"`
	SiteData  jsontext.Value `json:"site_data,omitempty"`
	// Cached says that it came from a stored copy, and not from its site.
	Cached     bool `json:"cached"`
	HTTPStatus int  `json:"http_status,omitempty"`
	// Rendered says that a browser ran the page's scripts.
	Rendered bool `json:"rendered,omitzero"`
	// LeftOut is set if much of the page's text was not taken for its main content.
	LeftOut abi.LeftOut `json:"left_out,omitzero"`
	// Matches counts the blocks, items and rows that hold the text to find, if there was one.
	Matches *int `json:"matches,omitempty"`
	Cut
	Result string `json:"result,omitempty" jsonschema:"The same as markdown, where it is a plugin's own string"`
	// IsPlain says that the plugin gave only a string, from which the other fields were made.
	IsPlain bool `json:"-"`
}

// Metadata is what a page says about itself, and whether it had the section that was asked for.
type Metadata struct {
	abi.Metadata
	SectionMatched *bool `json:"section_matched,omitempty"`
}

// A Cut says what the wanted part of a page leaves out.
type Cut struct {
	Truncated  bool     `json:"truncated,omitempty"`
	NextOffset int      `json:"next_offset,omitempty"`
	Headings   []string `json:"headings,omitzero"`
	// HeadingsBefore and HeadingsAfter count those that did not fit in Headings.
	HeadingsBefore int `json:"headings_before,omitzero"`
	HeadingsAfter  int `json:"headings_after,omitzero"`
}

// MissedSection reports whether a section was asked for, and the page has none like it.
func (p Page) MissedSection() bool {
	return p.Metadata.SectionMatched != nil && !*p.Metadata.SectionMatched
}

func pageOf(whole *abi.Page, part view.View, wanted Reading) Page {
	described := Page{
		URL:        whole.URL,
		Title:      whole.Title,
		Markdown:   part.Text,
		Metadata:   Metadata{Metadata: whole.Metadata},
		Links:      whole.Links,
		Images:     whole.Images,
		Extractor:  whole.Extractor,
		SiteData:   jsontext.Value(whole.SiteData),
		HTTPStatus: whole.HTTPStatus,
		Rendered:   whole.Rendered,
		Cached:     whole.Cached,
		LeftOut:    whole.LeftOut,
		Cut: Cut{
			Truncated:      part.NextOffset > 0,
			NextOffset:     part.NextOffset,
			Headings:       part.Headings,
			HeadingsBefore: part.Before,
			HeadingsAfter:  part.After,
		},
	}
	if wanted.Find != "" && !part.Missed {
		described.Matches = new(part.Matches)
	}
	if wanted.Section != "" {
		described.Metadata.SectionMatched = new(!part.Missed)
	}
	return described
}
