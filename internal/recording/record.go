package recording

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/internal/tape"
	"github.com/grotto-run/grotto/runtime"
)

// A Subject is what a test needs to know of the package that is recorded.
type Subject struct {
	Manifest abi.Manifest
	// Variable returns one of the user's variables, or "".
	Variable func(name string) string
}

// A Recorder notes what one call sends and stores.
type Recorder struct {
	began   time.Time
	storage storageLog

	mu      sync.Mutex
	entries []entry
}

// NewRecorder returns a recorder, and the context for the one call that it records.
func NewRecorder(ctx context.Context) (*Recorder, context.Context) {
	r := &Recorder{began: time.Now().UTC().Truncate(time.Second)}
	return r, tape.With(ctx, &tape.Tape{
		Record: r.record, Found: r.storage.noteFound, Listed: r.storage.noteListed, Wrote: r.storage.noteWritten, Began: r.began,
	})
}

func (r *Recorder) record(sent tape.Request, resp *http.Response, failure error) (*http.Response, error) {
	if failure != nil && abi.AsError(failure).Code != abi.CodeFetchFailed {
		// It was refused, and a replay is refused in the same way.
		return nil, failure
	}
	e := entry{Started: r.began, Request: requestOf(sent)}
	if failure != nil {
		e.Error = failure.Error()
	} else {
		// The whole body is kept, so that the test still serves once the plugin reads more of it.
		body, err := io.ReadAll(resp.Body)
		resp.Body.Close()
		resp.Body, e.Response = bodyOf(body, err), responseOf(resp, body)
		if err != nil {
			e.Error = err.Error()
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.entries = append(r.entries, e)
	return resp, failure
}

// bodyOf returns a body that gives some bytes, and then an error if that is not nil.
func bodyOf(data []byte, err error) io.ReadCloser {
	if err == nil {
		return io.NopCloser(bytes.NewReader(data))
	}
	return io.NopCloser(io.MultiReader(bytes.NewReader(data), failingReader{err}))
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }

func pairsOf(named map[string][]string) (pairs []pair) {
	for _, name := range slices.Sorted(maps.Keys(named)) {
		for _, value := range named[name] {
			pairs = append(pairs, pair{strings.ToValidUTF8(name, "\uFFFD"), strings.ToValidUTF8(value, "\uFFFD")})
		}
	}
	return pairs
}

func messageOf(header http.Header, body []byte) message {
	return message{Headers: pairsOf(header), HTTPVersion: "HTTP/1.1", HeadersSize: -1, BodySize: len(body)}
}

func requestOf(sent tape.Request) request {
	r := request{Method: sent.Method, URL: sent.URL, message: messageOf(sent.Header, sent.Body)}
	if address, err := url.Parse(sent.URL); err == nil {
		r.QueryString = pairsOf(address.Query())
	}
	if len(sent.Body) > 0 {
		r.PostData = contentOf(sent.Body, sent.Header.Get("Content-Type"))
	}
	return r
}

func responseOf(resp *http.Response, body []byte) response {
	return response{
		Status:      resp.StatusCode,
		StatusText:  strings.ToValidUTF8(strings.TrimSpace(strings.TrimPrefix(resp.Status, strconv.Itoa(resp.StatusCode))), "\uFFFD"),
		Content:     *contentOf(body, resp.Header.Get("Content-Type")),
		RedirectURL: strings.ToValidUTF8(resp.Header.Get("Location"), "\uFFFD"),
		message:     messageOf(resp.Header, body),
	}
}

// IsOutcome reports whether a call's error is one that a test can expect, and not a fault in how it was called.
func IsOutcome(err error) bool {
	return err == nil || slices.Contains([]abi.Code{abi.CodePluginError, abi.CodeFetchFailed}, abi.AsError(err).Code)
}

// Finish returns the test of a call that has ended, with a stand-in for each key and token.
// It also names the variables whose own values the test holds.
func (r *Recorder) Finish(
	subject Subject, request runtime.Request, result runtime.Result, failure error,
) (test *Test, revealed []string) {
	plugin := result.Plugin
	grant := plugin.Grant
	asked := policy.AskedWith(subject.Manifest, abi.Grant{Settings: grant.Settings})
	test = &Test{entries: r.entries, Call: Call{
		Plugin:      shortName(plugin),
		Kind:        plugin.Kind,
		Time:        r.began,
		Input:       inputOf(request.Input),
		Permissions: policy.Lacking(grant.Permissions, asked.Permissions),
		Limits:      request.Limits,
		Settings:    maps.Clone(grant.Settings),
		Storage:     r.storage.found,
		Result:      resultOf(plugin, result, failure, &r.storage),
	}}
	hider := newHider()
	test.Call.Variables, revealed = hider.noteVariables(grant.Permissions, subject.Variable)
	hider.hide(test)
	return test, revealed
}

func shortName(plugin abi.PluginInfo) string {
	if plugin.Kind == abi.KindTool {
		return strings.TrimPrefix(plugin.Name, plugin.Package+"_")
	}
	return plugin.Name
}

func inputOf(in abi.Input) Input {
	recorded := Input{Query: in.Query, URL: in.URL, Content: in.Content, Options: in.Search}
	if in.JSON != "" {
		recorded.JSON = jsontext.Value(in.JSON)
	}
	if in.File != nil {
		recorded.File = contentOf(in.File.Data, in.File.MediaType)
	}
	return recorded
}

func (in Input) forCall() abi.Input {
	given := abi.Input{Query: in.Query, URL: in.URL, Content: in.Content, JSON: string(in.JSON), Search: in.Options}
	if in.File != nil {
		data, _ := in.File.bytes() // The test has been checked.
		given.File = &abi.File{Data: data, MediaType: in.File.MimeType}
	}
	return given
}

// A storageLog holds what a plugin found in its storage before it changed that, and its changes.
type storageLog struct {
	mu    sync.Mutex
	found values
	// written holds "" for a key that was deleted.
	written map[string]string
}

func (l *storageLog) noteFound(key, value string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, isOwn := l.written[key]; isOwn || value == "" {
		return
	}
	if l.found == nil {
		l.found = values{}
	}
	l.found[key] = jsontext.Value(value)
}

// noteListed keeps keys whose values the plugin has not read, and which the test therefore need not hold.
func (l *storageLog) noteListed(keys []string) {
	for _, key := range keys {
		l.mu.Lock()
		isKnown := l.found[key] != nil
		l.mu.Unlock()
		if !isKnown {
			l.noteFound(key, "null")
		}
	}
}

func (l *storageLog) noteWritten(key, value string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.written == nil {
		l.written = map[string]string{}
	}
	l.written[key] = value
}

// AddPage gives a test an HTML page as the answer to a GET.
func (t *Test) AddPage(address, html string) {
	resp := &http.Response{StatusCode: http.StatusOK, Status: "200 OK", Header: http.Header{"Content-Type": {"text/html; charset=utf-8"}}}
	sent := requestOf(tape.Request{Method: http.MethodGet, URL: address})
	t.entries = append(t.entries, entry{Started: t.Call.Time, Request: sent, Response: responseOf(resp, []byte(html))})
}
