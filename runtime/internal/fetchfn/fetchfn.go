// Package fetchfn holds the host functions behind a guest's fetch. They carry
// messages across the sandbox's border and charge for them. What may be
// requested, and how much, is for the function given to [Funcs] to judge.
package fetchfn

import (
	"bytes"
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"github.com/grotto-run/grotto/internal/hostfn"
)

const (
	// maxHeadBytes bounds a request's method, URL and headers, as JSON.
	maxHeadBytes = 256 << 10
	// exchangeBytes is charged for the goroutine and buffers of an open exchange.
	exchangeBytes = 64 << 10
)

// Funcs returns fetch.send, fetch.read, fetch.rest and fetch.close.
//
// do sends a request. It runs on a goroutine of its own, so it may use only
// call's Context, Owner, Hold and Release. The request's context ends when the guest
// aborts or the call ends. redirect is "follow", "manual" or "error". The
// response's Request is the last one sent, and its Request.Response is not nil
// if a redirect led to it, as with [http.Client].
func Funcs(
	do func(call hostfn.Call, req *http.Request, redirect string) (*http.Response, error),
) map[string]hostfn.Func {
	return map[string]hostfn.Func{
		"fetch.send":  sender(do).send,
		"fetch.read":  read,
		"fetch.rest":  rest,
		"fetch.close": closeExchange,
	}
}

type sender func(call hostfn.Call, req *http.Request, redirect string) (*http.Response, error)

// In both heads, a character of a header stands for one byte.
type (
	requestHead struct {
		Method   string      `json:"method"`
		URL      string      `json:"url"`
		Headers  [][2]string `json:"headers"`
		Redirect string      `json:"redirect"`
	}
	responseHead struct {
		Status     int         `json:"status"`
		StatusText string      `json:"statusText"`
		URL        string      `json:"url"`
		Redirected bool        `json:"redirected"`
		Headers    [][2]string `json:"headers"`
	}
)

// send(id, head, body) opens an exchange under an id of the guest's choosing, so
// that it can be closed at any time, and promises the head of the response.
func (do sender) send(call hostfn.Call, args hostfn.Args) (any, error) {
	id, message, body := args.Int(0), args.String(1), args.Bytes(2)
	if len(message) > maxHeadBytes {
		return nil, hostfn.Throw("TypeError", "the URL and headers are longer than %d KiB", maxHeadBytes>>10)
	}
	var head requestHead
	// A lone surrogate in a header becomes U+FFFD.
	if err := json.Unmarshal([]byte(message), &head, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, hostfn.Throw("TypeError", "malformed request: %.200s", err)
	}
	req, err := head.request(body)
	if err != nil {
		return nil, hostfn.Throw("TypeError", "%.200s", err)
	}
	exchange, err := exchangesOf(call).open(call, id, exchangeBytes+len(message)+len(body))
	if err != nil {
		return nil, err
	}
	req = req.WithContext(exchange.ctx)
	return exchange.step(func() (any, error) {
		resp, err := do(call, req, head.Redirect) //nolint:bodyclose // The exchange closes it.
		if err != nil {
			return nil, err
		}
		exchange.receive(resp.Body)
		return describe(resp, req), nil
	})
}

func (h requestHead) request(body []byte) (*http.Request, error) {
	if h.Redirect != "follow" && h.Redirect != "manual" && h.Redirect != "error" {
		return nil, hostfn.Throw("TypeError", "unknown redirect mode %q", h.Redirect)
	}
	req, err := http.NewRequestWithContext(context.Background(), h.Method, h.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	for _, header := range h.Headers {
		name, value := header[0], narrow(header[1])
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, hostfn.Throw("TypeError", "invalid header %q", name)
		}
		req.Header.Add(name, value)
	}
	return req, nil
}

func describe(resp *http.Response, first *http.Request) responseHead {
	last := first
	if resp.Request != nil {
		last = resp.Request
	}
	url, _, _ := strings.Cut(last.URL.String(), "#")
	head := responseHead{
		Status:     resp.StatusCode,
		StatusText: widen(strings.TrimSpace(strings.TrimPrefix(resp.Status, strconv.Itoa(resp.StatusCode)))),
		URL:        url,
		Redirected: last.Response != nil,
		Headers:    [][2]string{},
	}
	for _, name := range slices.Sorted(maps.Keys(resp.Header)) {
		for _, value := range resp.Header[name] {
			head.Headers = append(head.Headers, [2]string{strings.ToLower(name), widen(value)})
		}
	}
	return head
}

// narrow returns a byte for each character.
func narrow(text string) string {
	raw := make([]byte, 0, len(text))
	for _, char := range text {
		raw = append(raw, byte(char))
	}
	return string(raw)
}

// widen returns a character for each byte.
func widen(raw string) string {
	text := make([]rune, len(raw))
	for i := range text {
		text[i] = rune(raw[i])
	}
	return string(text)
}
