// Package abi is the contract between grotto and its plugins: what a plugin is
// given, what it returns, what it may be granted and how it fails.
//
// It holds plain data and no behaviour beyond it. Start at [Input] and
// [Output] to call plugins, and at [Grant] to permit them something.
package abi

import (
	"context"
	"net/http"
)

// A Kind is the job that a plugin does.
type Kind string

// The kinds of plugin. The first four are the types of a SilbylPlugin export;
// the next three are the searchEngine, extractor and tools exports.
const (
	KindSearch    Kind = "search"
	KindFetch     Kind = "fetch"
	KindParse     Kind = "parse"
	KindAsk       Kind = "ask"
	KindEngine    Kind = "engine"
	KindExtractor Kind = "extractor"
	KindTool      Kind = "tool"
	// KindExport is a function that the embedding program requires of a package.
	KindExport Kind = "export"
)

// Input is what one call of a plugin is given.
type Input struct {
	// Query is the query of a search or engine call, or the question of an ask call.
	Query string
	// URL is the page to fetch or ask about, or where Content came from.
	URL string
	// Content is HTML for a parse or extractor call, and Markdown for an ask call.
	Content string
	// Anchors are those of the [Page] that an ask call's Content came from. Only built-ins are given them.
	Anchors []Anchor
	// Pages, if set, are the several pages that an ask call's Content was joined from. Only built-ins are given them.
	Pages []Page
	// File is a document to parse or ask about, in place of Content.
	File *File
	// Search narrows a search or engine call.
	Search SearchOptions
	// Format is [FormatHTML] to ask a built-in fetch for the page as it came.
	// With any other, Text is Markdown.
	Format Format
	// Read says what a built-in fetch or parse takes from the document.
	Read ReadOptions
	// Render says when the built-in fetch runs the page's scripts.
	Render Render
	// JSON is the input of a tool or an export. Empty stands for {}.
	JSON string
}

// A File is a document as it was saved. The built-in parser reads it, whatever its format,
// and another plugin is given the text.
type File struct {
	Data []byte
	// MediaType is what its name or a header says that it is. It may be empty.
	MediaType string
}

// Output is what one call of a plugin returns.
type Output struct {
	// Text is the result as it is printed. An engine or extractor may leave it empty. A tool's is JSON.
	Text string
	// Page is set by extractors and by the built-ins that read a page.
	Page *Page
	// Search is set by engines and by the built-in search plugins.
	Search *SearchReport
	// Findings is set by the built-ins that list links or answer with quotes.
	Findings *Findings
}

// Findings are the lists that a built-in gives beside its text.
type Findings struct {
	// Links is set by a fetch that was asked for [ReadOptions.AllLinks]. No plugin has a say in it.
	Links []Link
	// Passages is set by the built-in that answers with quotes. The best comes first.
	Passages []Passage
}

// Found returns the output's findings, which are empty if it has none.
func (o Output) Found() Findings {
	if o.Findings == nil {
		return Findings{}
	}
	return *o.Findings
}

// PluginInfo describes a plugin that can be called.
type PluginInfo struct {
	Name string `json:"name"`
	Kind Kind   `json:"type"`
	// Package is the name of the package that declares it, and empty for a built-in.
	Package string `json:"package,omitempty"`
	// Dir is the real path of that package, if it is a folder.
	Dir string `json:"-"`
	// Configured reports that it is the plugin in use for its kind. For an
	// engine, it reports that the config's engines list names it.
	Configured bool `json:"configured,omitempty"`
	// Permissions is what it may do on its own authority.
	Permissions Permissions `json:"-"`
	// Grant is its package's whole grant, which holds Permissions.
	Grant Grant `json:"-"`
	// IsBuiltin reports that it is Go code of the program itself, and so is trusted.
	IsBuiltin bool `json:"-"`
	// Tool is set for a tool. Callers must not change it.
	Tool *Tool `json:"tool,omitempty"`
}

// A Builtin is a plugin written in Go. It meets the same guard, limits and
// audit as a sandboxed one, because it gets everything from its [Host].
type Builtin struct {
	Name string
	Kind Kind
	// Needs returns its own grant, given the user's variables. Nil means none.
	Needs func(variable func(name string) string) Permissions
	// Tool describes it, if it is of [KindTool]. It is then given Input.JSON, and returns JSON as Output.Text.
	Tool *Tool
	// Run makes one call, and must return soon after ctx ends.
	Run func(ctx context.Context, host Host, in Input) (Output, error)
}

// A Host is all that a running [Builtin] may use. It is safe for concurrent
// use, and valid until Run returns.
type Host interface {
	// Do sends a request through the outbound guard, which follows redirects,
	// decompresses the body and bounds its size. The response's Request.URL is
	// the last URL visited. A request whose Response is set to an earlier response
	// follows its refresh, and is judged as a redirect. A refusal is an [*Error].
	Do(*http.Request) (*http.Response, error)
	// Variable returns a variable's value, or "" if it is unset. For a name
	// under Secrets in the built-in's Needs it returns a placeholder, which Do
	// replaces in the granted header or parameter.
	Variable(name string) string
	// Config returns the user's settings, without their Variables and Headers.
	Config() Config
	// Plugins lists every plugin, built-ins first. Callers must not change it.
	Plugins() []PluginInfo
	// Call runs one of Plugins.
	Call(ctx context.Context, plugin PluginInfo, in Input) (Output, error)
	// Warn tells the user of something that did not fail the call.
	Warn(message string)
	// Shared returns the value kept under key for this built-in and tenant,
	// making it on first use. It lasts until the engine's options change.
	Shared(key string, create func() any) any
}
