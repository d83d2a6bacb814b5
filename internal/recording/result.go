package recording

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/runtime"
)

// A hit is a search result as its engine gave it, without the score that grotto adds.
type hit struct {
	Title         string         `json:"title"`
	URL           string         `json:"url"`
	Snippet       string         `json:"snippet,omitempty"`
	PublishedDate string         `json:"published_date,omitempty"`
	ImageURL      string         `json:"image_url,omitempty"`
	Extra         jsontext.Value `json:"extra,omitzero"`
}

func resultOf(plugin abi.PluginInfo, result runtime.Result, failure error, storage *storageLog) (r Result) {
	switch {
	case failure != nil:
		// Neither the folder's name nor the line of the fault is part of what is tested.
		message := strings.TrimPrefix(failure.Error(), plugin.Name+": ")
		r.Error = regexp.MustCompile(` \([^()]+:\d+\)$`).ReplaceAllString(message, "")
	case plugin.Kind == abi.KindTool:
		r.JSON = jsonOf(result.Text)
	case plugin.Kind == abi.KindEngine:
		var hits []hit
		for _, found := range result.Search.Results {
			extra := jsontext.Value(found.Extra)
			hits = append(hits, hit{found.Title, found.URL, found.Snippet, found.PublishedDate, found.ImageURL, extra})
		}
		r.JSON = toJSON(hits)
	case plugin.Kind == abi.KindExtractor:
		r.Text, r.JSON = result.Page.Markdown, toJSON(map[string]string{"title": result.Page.Title})
	default:
		r.Text = result.Text
	}
	r.Stored = values{}
	for _, key := range slices.Sorted(maps.Keys(storage.written)) {
		if value := storage.written[key]; value != "" {
			r.Stored[key] = jsonOf(value)
		} else {
			r.Deleted = append(r.Deleted, key)
		}
	}
	return r
}

// jsonOf returns a guest's JSON as a test can hold it, which is without half of a surrogate pair. Other text becomes a string.
func jsonOf(text string) jsontext.Value {
	value := jsontext.Value(text)
	if value.Format(jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(false)) != nil {
		return toJSON(text)
	}
	return value
}

func toJSON(value any) jsontext.Value {
	text, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true)) // It is plain data that the engine has checked.
	return text
}

// lines spells a result out for a diff. The order of an object's keys does not count.
func (r Result) lines() []byte {
	var text strings.Builder
	addJSON := func(label string, value jsontext.Value) {
		value = value.Clone()
		// What is not JSON is compared as it is.
		_ = value.Format(jsontext.WithIndent("  "), jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false),
			jsontext.CanonicalizeRawFloats(true), jsontext.AllowInvalidUTF8(true))
		text.WriteString(label + string(value) + "\n")
	}
	if r.Error != "" {
		text.WriteString("error: " + r.Error + "\n")
	}
	if r.JSON != nil {
		addJSON("", r.JSON)
	}
	if r.Text != "" {
		text.WriteString(r.Text + "\n")
	}
	for _, key := range slices.Sorted(maps.Keys(r.Stored)) {
		addJSON("stored "+key+": ", r.Stored[key])
	}
	for _, key := range r.Deleted {
		text.WriteString("deleted " + key + "\n")
	}
	return []byte(text.String())
}
