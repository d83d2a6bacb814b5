// Package reply gives results and errors the JSON shapes that the command line, REST and MCP share.
package reply

import (
	"encoding/json"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/view"
	"github.com/grotto-run/grotto/runtime"
)

// A Failure is an error.
type Failure struct {
	OK     bool     `json:"ok"`
	Error  string   `json:"error"`
	Reason abi.Code `json:"error_reason"`
	Hint   string   `json:"hint,omitempty"`
}

// FailureOf describes an error.
func FailureOf(err error) Failure {
	failure := abi.AsError(err)
	return Failure{Error: failure.Message, Reason: failure.Code, Hint: failure.Hint}
}

// A Cut says what a view of a page leaves out.
type Cut struct {
	Truncated  bool     `json:"truncated,omitempty"`
	NextOffset int      `json:"next_offset,omitempty"`
	Headings   []string `json:"headings,omitzero"`
}

// CutOf describes a view.
func CutOf(v view.View) Cut { return Cut{v.NextOffset > 0, v.NextOffset, v.Headings} }

// A Text is a plugin's string.
type Text struct {
	Result string `json:"result"`
	Cut
}

// A Page has wigolo's fields for a fetch, and ours.
type Page struct {
	URL   string `json:"url"`
	Title string `json:"title"`
	// Markdown is the content, in whichever format was asked for.
	Markdown string `json:"markdown"`
	Metadata struct {
		abi.Metadata
		SectionMatched *bool `json:"section_matched,omitempty"`
	} `json:"metadata"`
	Links     []string        `json:"links,omitzero"`
	Images    []string        `json:"images,omitzero"`
	Extractor string          `json:"extractor,omitempty"`
	SiteData  json.RawMessage `json:"site_data,omitempty"`
	// Cached is always false: grotto keeps no pages.
	Cached     bool `json:"cached"`
	HTTPStatus int  `json:"http_status,omitempty"`
	Cut
}

// PageOf describes a view of a page.
func PageOf(page *abi.Page, v view.View, options view.Options) Page {
	described := Page{
		URL: page.URL, Title: page.Title, Markdown: v.Text, Links: page.Links, Images: page.Images,
		Extractor: page.Extractor, SiteData: page.SiteData, HTTPStatus: page.HTTPStatus, Cut: CutOf(v),
	}
	if described.Metadata.Metadata = page.Metadata; options.Section != "" {
		described.Metadata.SectionMatched = new(!v.Missed)
	}
	return described
}

// Of returns a result's search report, or else its page, or else its text.
func Of(result runtime.Result, v view.View, options view.Options) any {
	switch {
	case result.Search != nil:
		return result.Search
	case result.Page != nil:
		return PageOf(result.Page, v, options)
	}
	return Text{v.Text, CutOf(v)}
}
