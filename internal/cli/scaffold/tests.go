package scaffold

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/recording"
)

const (
	sampleURL  = "https://example.com/"
	samplePage = "<title>Caves</title><main><h1>Caves</h1><p>A grotto is a small cave.</p></main>"
	sampleText = "# Caves\n\nA grotto is a small cave."
)

// firstTest returns a test that a new package passes. Its result is what the template gives for its input.
func firstTest(name string, of abi.Kind) *recording.Test {
	test := &recording.Test{Call: recording.Call{Plugin: name, Kind: of}}
	in, result := &test.Call.Input, &test.Call.Result
	switch of {
	case abi.KindSearch:
		in.Query, result.Text = "hello", "Results for hello\nhttps://example.com/?q=hello"
	case abi.KindEngine:
		in.Query, result.JSON = "hello", jsontext.Value(`[{"title": "About hello", "url": "https://example.com/?q=hello"}]`)
	case abi.KindFetch:
		in.URL, result.Text = sampleURL, sampleText
		test.AddPage(sampleURL, samplePage)
	case abi.KindParse:
		in.Content, result.Text = samplePage, sampleText
	case abi.KindExtractor:
		in.URL, in.Content = sampleURL, samplePage
		result.Text, result.JSON = sampleText, jsontext.Value(`{"title": "Caves"}`)
	case abi.KindAsk:
		in.Content, in.Query, result.Text = sampleText, "which grotto?", "A grotto is a small cave."
	default:
		test.Call.Plugin = "greet"
		in.JSON, result.JSON = jsontext.Value(`{"name": "world"}`), jsontext.Value(`{"greeting": "Hello, world!"}`)
	}
	return test
}
