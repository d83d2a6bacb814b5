package browser

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/meter"
)

// maxAsked bounds the requests that a page asks for, with those that are never sent.
const maxAsked = 5000

// sentTypes are the kinds of request that can change a page's text. Images, fonts, media, beacons,
// prefetches, event streams and the like are never sent.
var sentTypes = []string{"Document", "Script", "Stylesheet", "XHR", "Fetch", "Preflight", "Other"}

// documentPolicy is added to each document. By what it leaves out, a page
// has no pop-ups, dialogs or downloads, and cannot open another program.
const documentPolicy = "sandbox allow-scripts allow-same-origin allow-forms"

// A pausedRequest is one that the browser wants answered.
type pausedRequest struct {
	ID      string `json:"requestId"`
	Frame   string `json:"frameId"`
	Type    string `json:"resourceType"`
	Request struct {
		URL     string            `json:"url"`
		Method  string            `json:"method"`
		Headers map[string]string `json:"headers"`
		Body    []struct {
			Bytes []byte `json:"bytes"`
		} `json:"postDataEntries"`
	} `json:"request"`
}

// traffic is the state of a page's requests.
type traffic struct {
	// asked counts them all, sent those that were given to [Page.Send], and pending those of them that have no answer yet.
	asked, sent, pending int
	// limit is the error of the first that passed a limit. None is answered after it.
	limit *abi.Error
	// failures counts those that got no response, a server's error, or no script.
	failures     int
	firstFailure error
	// status is that of the last document that a script went to.
	status int
}

// An answerer answers a browser's requests. It is safe for concurrent use.
type answerer struct {
	ctx     context.Context
	browser *connection
	page    Page
	working sync.WaitGroup

	mu sync.Mutex
	// mainFrame is that of the first document, which is the page.
	mainFrame string
	traffic   traffic
}

func (a *answerer) state() traffic {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.traffic
}

// accept starts to answer a request.
func (a *answerer) accept(paused pausedRequest) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.traffic.asked++
	switch {
	case a.traffic.limit != nil:
	case a.traffic.asked > maxAsked:
		a.traffic.limit = abi.Errorf(abi.CodeLimitExceeded, "the page asked for more than %d things", maxAsked)
	case a.mainFrame == "" && paused.Type == "Document":
		a.mainFrame = paused.Frame
		a.working.Go(func() { a.fulfilPage(paused) })
	case a.mainFrame == "" || !isWanted(paused):
		a.working.Go(func() { a.fail(paused) })
	default:
		a.traffic.sent++
		a.traffic.pending++
		a.working.Go(func() { a.answer(paused) })
	}
}

func isWanted(paused pausedRequest) bool {
	header := headerOf(paused)
	isSpeculative := header.Get("Sec-Purpose") != "" || header.Get("Purpose") != ""
	isForShow := strings.HasPrefix(header.Get("Accept"), "image/") || header.Get("Accept") == "text/event-stream"
	return slices.Contains(sentTypes, paused.Type) && !isSpeculative && !isForShow
}

func headerOf(paused pausedRequest) http.Header {
	header := http.Header{}
	for name, value := range paused.Request.Headers {
		header.Set(name, value)
	}
	// The server is told what is really asking, as it was for the page.
	header.Del("User-Agent")
	return header
}

// fulfilPage answers with the page that the caller has, so that it is not fetched twice.
func (a *answerer) fulfilPage(paused pausedRequest) {
	header := a.page.Header.Clone()
	header.Set("Content-Type", "text/html; charset=utf-8")
	// The caller has followed any refresh that is prompt, and wants the page shown whatever its server meant.
	header.Del("Refresh")
	header.Del("Content-Disposition")
	_ = a.fulfil(paused, http.StatusOK, header, []byte(a.page.HTML)) // If this fails, so does the navigation.
}

func (a *answerer) answer(paused pausedRequest) {
	status, err := a.relay(paused)
	if err != nil {
		a.fail(paused)
	}
	// Pages ask for data that may not be there as a matter of course, but not for scripts.
	if status >= http.StatusInternalServerError || status >= http.StatusBadRequest && paused.Type == "Script" {
		location, _, _ := strings.Cut(paused.Request.URL, "?")
		err = abi.Errorf(abi.CodeFetchFailed, "%.200s answered with status %d", location, status)
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	a.traffic.pending--
	if status != 0 && paused.Type == "Document" && paused.Frame == a.mainFrame {
		a.traffic.status = status
	}
	switch {
	case err == nil:
	case abi.AsError(err).Code == abi.CodeLimitExceeded:
		a.traffic.limit = cmp.Or(a.traffic.limit, abi.AsError(err))
	default:
		a.traffic.failures++
		a.traffic.firstFailure = cmp.Or(a.traffic.firstFailure, err)
	}
}

// relay sends a request, and gives the browser its response.
func (a *answerer) relay(paused pausedRequest) (status int, err error) {
	var body bytes.Buffer
	for _, part := range paused.Request.Body {
		body.Write(part.Bytes)
	}
	req, err := http.NewRequestWithContext(a.ctx, paused.Request.Method, paused.Request.URL, &body)
	if err != nil {
		return 0, abi.Errorf(abi.CodeFetchFailed, "a request's URL or method is malformed")
	}
	req.Header = headerOf(paused)
	resp, err := a.page.Send(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	// The body is held as bytes, and again as JSON.
	charged := &meter.ChargedReader{Source: resp.Body, Meter: meter.Of(a.ctx), Copies: 3}
	defer func() { charged.Meter.Release(charged.Held) }()
	data, err := io.ReadAll(charged)
	if err != nil {
		return 0, err
	}
	if a.fulfil(paused, resp.StatusCode, resp.Header, data) != nil {
		// Most often the page has given the request up.
		a.fail(paused)
	}
	return resp.StatusCode, nil
}

func (a *answerer) fulfil(paused pausedRequest, status int, header http.Header, body []byte) error {
	header.Del("Content-Length")
	if paused.Type == "Document" {
		header.Add("Content-Security-Policy", documentPolicy)
	}
	var fields []object
	for name, values := range header {
		for _, value := range values {
			fields = append(fields, object{"name": name, "value": value})
		}
	}
	return a.browser.call(a.ctx, "", "Fetch.fulfillRequest", object{
		"requestId":       paused.ID,
		"responseCode":    status,
		"responsePhrase":  cmp.Or(http.StatusText(status), "Unknown"),
		"responseHeaders": fields,
		"body":            body,
	}, nil)
}

func (a *answerer) fail(paused pausedRequest) {
	// An aborted navigation leaves the page as it was, and shows no error page in its place.
	params := object{"requestId": paused.ID, "errorReason": "Aborted"}
	_ = a.browser.call(a.ctx, "", "Fetch.failRequest", params, nil) // The page may have given the request up.
}
