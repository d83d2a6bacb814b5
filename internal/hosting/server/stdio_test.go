package server

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/internal/testenv"
)

// oneClient is the source of one tenant, whatever the token.
type oneClient struct {
	account.Source
	token string
}

func (o oneClient) Find(ctx context.Context, _ string) (*account.Client, error) {
	return o.Source.Find(ctx, o.token)
}

const initialize = `{"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}}`

// TestStdioAnswersEveryLine ends the input while a call is at work, after lines of every kind that cannot be read.
func TestStdioAnswersEveryLine(t *testing.T) {
	h := newHost(t, "")
	c := h.tenant("acme")
	c.upload("slow", `await new Promise((r) => setTimeout(r, 200)); return "at last"`)
	options := h.server.Options
	options.Accounts = oneClient{options.Accounts, c.token}
	ping := func(id, padding string) string {
		return `{"jsonrpc": "2.0", "method": "ping", "params": {"padding": "` + padding + `"}, "id": "` + id + `"}`
	}
	lines := map[string]string{
		"{not json":                `"code":-32700`,
		`{"id": "bare"}`:           `"id":"bare"`,
		"[]":                       "a batch must have",
		ping("spaced", "") + " \r": `"id":"spaced","result"`,
		"\uFEFF" + ping("bom", ""): `"id":"bom","result"`,
		ping("large", strings.Repeat("x", 20<<20)):      `"id":"large","result"`,
		ping("huge", strings.Repeat("x", maxLineBytes)): `larger than the limit of 32 MiB"},"id":"huge"`,
	}
	input := initialize + "\n\n"
	for line := range lines {
		input += line + "\n"
	}
	var output strings.Builder
	input += toolCall("search", `{"query": "q", "plugin": "slow"}`)
	testenv.OK(t, New(options).ServeMCP(t.Context(), strings.NewReader(input), &output))
	for _, want := range lines {
		testenv.Holds(t, output.String(), want)
	}
	testenv.Holds(t, output.String(), "at last")
	testenv.Equal(t, strings.Count(output.String(), "\n"), len(lines)+2)
}

// TestListeningHoldsNoPlace opens more subscriptions than the tenant may have requests at once.
func TestListeningHoldsNoPlace(t *testing.T) {
	c := newHost(t, "").tenant("acme")
	const listen = `{"jsonrpc": "2.0", "id": 1, "method": "subscriptions/listen", "params": {
		"notifications": {"toolsListChanged": true},
		"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}}}`
	for range maxAccountStreams {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, c.url+"/mcp", strings.NewReader(listen))
		testenv.OK(t, err)
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json, text/event-stream")
		stream, err := bearer(c.token).RoundTrip(request)
		testenv.OK(t, err)
		defer stream.Body.Close()
		testenv.Equal(t, stream.StatusCode, 200)
	}
	testenv.Equal(t, c.server.places.inUse(), 0)
	c.expect("POST /mcp", listen, 429, "listening for changes already")
}
