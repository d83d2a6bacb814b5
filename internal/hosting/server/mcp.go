package server

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/grotto-run/grotto/internal/hosting/account"
)

const sessionHeader = "Mcp-Session-Id"

// An mcpRoute serves the tools with no session state, so that any server can take any request.
//
// The SDK then cannot match a cancellation to its call, which comes in another
// request. So each client is given a session id, which serves only for that.
type mcpRoute struct {
	handler func() http.Handler
	// running holds a *context.CancelFunc for each callKey.
	running sync.Map
}

type callKey struct {
	account     *account.Account
	session, id string
}

func newMCPRoute(s *Server) *mcpRoute {
	return &mcpRoute{handler: sync.OnceValue(func() http.Handler {
		tools := s.tools()
		// checkSender has judged the Host.
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools },
			&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true})
	})}
}

func (m *mcpRoute) serve(x *exchange) error {
	if err := x.authenticate(); err != nil {
		return err
	}
	data, err := x.readJSON(maxSmallBytes)
	if err != nil {
		return err
	}
	var message struct {
		ID     json.RawMessage
		Method string
		Params struct{ RequestID json.RawMessage }
	}
	_ = json.Unmarshal(data, &message) // The SDK answers what is malformed.
	ctx, cancel := context.WithCancel(x.Context())
	defer cancel()
	switch session := x.Request.Header.Get(sessionHeader); {
	case message.Method == "initialize":
		x.Header().Set(sessionHeader, rand.Text())
	case session == "":
	case message.Method == "tools/call":
		key := callKey{x.owner, session, string(message.ID)}
		m.running.Store(key, &cancel)
		defer m.running.CompareAndDelete(key, &cancel)
	case message.Method == "notifications/cancelled":
		if running, ok := m.running.Load(callKey{x.owner, session, string(message.Params.RequestID)}); ok {
			(*running.(*context.CancelFunc))()
		}
	}
	request := x.WithContext(context.WithValue(x.Context(), toolCallerKey{}, toolCaller{x.owner, ctx, &x.tab}))
	request.Body = io.NopCloser(bytes.NewReader(data))
	pass := func(context.Context, *account.Turn) error {
		m.handler().ServeHTTP(x, request)
		return nil
	}
	// A tool takes its own turn, and a cancellation must pass when all turns are taken.
	if message.Method == "" || message.Method == "tools/call" || message.Method == "notifications/cancelled" {
		return pass(ctx, nil)
	}
	return x.server.within(ctx, x.owner, pass)
}
