// Package tape lets a test stand between a call and the world, to record the call or to replay it.
package tape

import (
	"context"
	"net/http"
	"time"
)

// A Request is one hop of an exchange as the plugin made it. It holds placeholders, and nothing that the host adds.
type Request struct {
	Method, URL string
	Header      http.Header
	Body        []byte
}

// A Tape is given what one call sends and stores. Each function is optional, and must be safe for concurrent use.
type Tape struct {
	// Record is given each allowed request with its outcome, and returns the outcome that the plugin gets.
	// The response has been decompressed and redacted.
	Record func(Request, *http.Response, error) (*http.Response, error)
	// Replay answers each allowed request. With it the call has no network, and makes no credential.
	Replay func(Request) (*http.Response, error)
	// Found is told the JSON that the plugin found under a key of its storage, or "" for none.
	Found func(key, value string)
	// Listed is told of keys that it found, and Wrote of each change that it made.
	Listed func(keys []string)
	Wrote  func(key, value string)
	// Began, if it is not zero, is what the plugin's clock says as it is called.
	Began time.Time
}

type contextKey struct{}

// With returns a context whose calls use a tape. They use no cached page.
func With(ctx context.Context, t *Tape) context.Context {
	return context.WithValue(ctx, contextKey{}, t)
}

// From returns a context's tape, or nil.
func From(ctx context.Context) *Tape {
	t, _ := ctx.Value(contextKey{}).(*Tape)
	return t
}
