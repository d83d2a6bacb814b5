// Package recording records a call of a package's plugin as a test, and replays such tests
// with no network, key or grant. A test is an HTTP Archive (HAR 1.2) with one more member, "_grotto".
package recording

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/jsonfile"
	"github.com/grotto-run/grotto/internal/base/userfile"
	"github.com/grotto-run/grotto/internal/policy"
)

const (
	// formatVersion is that of the member "_grotto".
	formatVersion = 1
	// maxFileBytes is the most that package jsonfile reads.
	maxFileBytes = 16 << 20
)

// A Test is one recorded call.
type Test struct {
	Call    Call
	entries []entry
}

// A Call is what a plugin was given, and what came of it.
type Call struct {
	Version int `json:"version"`
	// Plugin is the plugin's name. A tool's does not have its package's before it, since the folder may be renamed.
	Plugin string   `json:"plugin"`
	Kind   abi.Kind `json:"type"`
	// Time is what the plugin's clock starts from. With zero, it is the present.
	Time  time.Time `json:"time,omitzero"`
	Input Input     `json:"input"`
	// Permissions are those that it had beyond what its manifest asks.
	Permissions abi.Permissions   `json:"permissions,omitzero"`
	Limits      abi.Limits        `json:"limits,omitzero"`
	Settings    map[string]string `json:"settings,omitempty"`
	// Variables holds those of its grant that had a value. A key has a stand-in.
	Variables map[string]string `json:"variables,omitempty"`
	// Storage holds what it found in its storage.
	Storage values `json:"storage,omitempty"`
	// Ignore names the query parameters, and the top-level fields of bodies, that differ in each call.
	Ignore []string `json:"ignore,omitempty"`
	Result Result   `json:"result"`
}

// values holds JSON by key.
type values = map[string]jsontext.Value

// Input is an [abi.Input] as a test holds it.
type Input struct {
	Query   string            `json:"query,omitempty"`
	URL     string            `json:"url,omitempty"`
	Content string            `json:"content,omitempty"`
	File    *content          `json:"file,omitempty"`
	JSON    jsontext.Value    `json:"json,omitzero"`
	Options abi.SearchOptions `json:"options,omitzero"`
}

// A Result is what a test compares.
type Result struct {
	// Text is the result of a plugin that returns a string, and JSON that of any other.
	Text  string         `json:"text,omitempty"`
	JSON  jsontext.Value `json:"json,omitzero"`
	Error string         `json:"error,omitempty"`
	// Stored and Deleted are the plugin's changes of its storage.
	Stored  values   `json:"stored,omitempty"`
	Deleted []string `json:"deleted,omitempty"`
}

type archive struct {
	Log struct {
		Version string  `json:"version"`
		Creator creator `json:"creator"`
		// Call is read strictly, unlike the rest, which other programs write too.
		Call    jsontext.Value `json:"_grotto"`
		Entries []entry        `json:"entries"`
	} `json:"log"`
}

type creator struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// An entry is one request and its response. Beside what a replay reads, it has the members that HAR requires.
type entry struct {
	Started  time.Time `json:"startedDateTime"`
	Time     float64   `json:"time"`
	Request  request   `json:"request"`
	Response response  `json:"response"`
	Cache    struct{}  `json:"cache"`
	Timings  struct {
		Send    float64 `json:"send"`
		Wait    float64 `json:"wait"`
		Receive float64 `json:"receive"`
	} `json:"timings"`
	// Error is why the request failed, or with a response why its body was cut short.
	Error string `json:"_error,omitempty"`
}

type request struct {
	Method      string   `json:"method"`
	URL         string   `json:"url"`
	QueryString []pair   `json:"queryString"`
	PostData    *content `json:"postData,omitempty"`
	message
}

type response struct {
	Status      int     `json:"status"`
	StatusText  string  `json:"statusText"`
	Content     content `json:"content"`
	RedirectURL string  `json:"redirectURL"`
	message
}

// A message is what requests and responses share.
type message struct {
	Headers     []pair `json:"headers"`
	Cookies     []pair `json:"cookies"`
	HTTPVersion string `json:"httpVersion"`
	HeadersSize int    `json:"headersSize"`
	BodySize    int    `json:"bodySize"`
}

type pair struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// A content is a body, or a file.
type content struct {
	Size     int    `json:"size"`
	MimeType string `json:"mimeType"`
	Text     string `json:"text"`
	// Encoding is "base64" for bytes that are not UTF-8.
	Encoding string `json:"encoding,omitempty"`
}

func contentOf(data []byte, mediaType string) *content {
	if utf8.Valid(data) {
		return &content{Size: len(data), MimeType: mediaType, Text: string(data)}
	}
	return &content{Size: len(data), MimeType: mediaType, Text: base64.StdEncoding.EncodeToString(data), Encoding: "base64"}
}

func (c *content) bytes() ([]byte, error) {
	switch {
	case c == nil:
		return nil, nil
	case c.Encoding == "base64":
		return base64.StdEncoding.DecodeString(c.Text)
	}
	return []byte(c.Text), nil
}

// Read reads a test.
func Read(path string) (*Test, error) {
	data, err := jsonfile.Read(path)
	if err != nil {
		return nil, err
	}
	var file archive
	if err := jsonfile.Lenient(path, data, &file); err != nil {
		return nil, err
	}
	test := &Test{entries: file.Log.Entries}
	var head struct {
		Version int `json:"version"`
	}
	switch {
	case file.Log.Call == nil:
		return nil, abi.Errorf(abi.CodeInvalidInput, `%s has no "_grotto" in its "log", so it does not say what to call`, path).
			WithHint("make a test with: grotto run DIR ARG… --record FILE")
	case jsonfile.Lenient(path, file.Log.Call, &head) == nil && head.Version > formatVersion:
		const tooNew = "%s is of format version %d, and this grotto reads up to %d"
		return nil, abi.Errorf(abi.CodeInvalidInput, tooNew, path, head.Version, formatVersion).WithHint("upgrade grotto")
	}
	if err := jsonfile.Strict(path+`, within "_grotto"`, file.Log.Call, &test.Call); err != nil {
		return nil, err
	}
	if err := test.check(); err != nil {
		return nil, abi.Errorf(abi.CodeInvalidInput, "%s: %w", path, err)
	}
	return test, nil
}

// check fails for what a test's JSON can hold and a replay cannot use.
func (t *Test) check() error {
	contents := []*content{t.Call.Input.File}
	for _, e := range t.entries {
		contents = append(contents, e.Request.PostData, &e.Response.Content)
	}
	for _, c := range contents {
		if _, err := c.bytes(); err != nil {
			return err
		}
	}
	return policy.CheckGrant(abi.Grant{Permissions: t.Call.Permissions, Limits: t.Call.Limits})
}

// Encode returns a test as a file.
func (t *Test) Encode() ([]byte, error) {
	call := t.Call
	call.Version = formatVersion
	var file archive
	var err error
	file.Log.Version, file.Log.Creator, file.Log.Entries = "1.2", creator{"grotto", "1"}, t.entries
	if file.Log.Call, err = jsonfile.Encode(call); err != nil {
		return nil, err
	}
	data, err := jsonfile.Encode(file)
	if len(data) > maxFileBytes {
		const tooLarge = "the recording has %d bytes, and a test may have %d MiB"
		return nil, abi.Errorf(abi.CodeLimitExceeded, tooLarge, len(data), maxFileBytes>>20).WithHint("record a call that reads less")
	}
	return data, err
}

// Write replaces a file with a test, in one step.
func (t *Test) Write(path string) error {
	data, err := t.Encode()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := userfile.WriteFile(path, data); err != nil {
		return err
	}
	// A test is a source file, and not a private one.
	return os.Chmod(path, 0o644)
}
