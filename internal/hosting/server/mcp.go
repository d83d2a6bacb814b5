package server

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/internal/hosting/store"
)

const (
	sessionHeader = "Mcp-Session-Id"
	// maxBatch bounds the messages of a JSON-RPC batch, which older versions of MCP allow.
	maxBatch = 32

	methodCallTool  = "tools/call"
	methodCancelled = "notifications/cancelled"
)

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

// An envelope is what must be known of a message before the SDK has it.
type envelope struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Params struct {
		RequestID     jsontext.Value `json:"requestId"`
		Notifications struct {
			ToolsListChanged bool `json:"toolsListChanged"`
		} `json:"notifications"`
	} `json:"params"`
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
	admit := func(work func()) error {
		return x.server.admit(x.Context(), x.client, x.id, func(ctx context.Context, a *account.Admission) error {
			if err := a.RequireScope(ctx, x.Pattern, store.ScopeCall); err != nil {
				return err
			}
			work()
			return nil
		})
	}
	if !x.client.HasScope(store.ScopeCall) {
		return admit(func() {})
	}
	x.warnOfQuery()
	data, err := x.readJSON(maxSmallBytes)
	if err != nil {
		return err
	}
	// The SDK answers what is malformed.
	var message envelope
	_ = json.Unmarshal(data, &message)

	ctx, cancel := context.WithCancel(x.Context())
	defer cancel()
	session := x.Request.Header.Get(sessionHeader)
	switch {
	case message.Method == methodListen && message.ID != nil && message.Params.Notifications.ToolsListChanged:
		return x.server.streamChanges(x, message.ID)
	case message.Method == "initialize":
		x.Header().Set(sessionHeader, rand.Text())
	case session != "" && message.Method == methodCallTool:
		key := callKey{x.client.Account, session, string(message.ID)}
		m.running.Store(key, &cancel)
		defer m.running.CompareAndDelete(key, &cancel)
	case session != "" && message.Method == methodCancelled:
		if running, ok := m.running.Load(callKey{x.client.Account, session, string(message.Params.RequestID)}); ok {
			(*running.(*context.CancelFunc))()
		}
	}

	caller := toolCaller{client: x.client, requestID: x.id, ctx: ctx, memory: &x.reserved}
	request := x.WithContext(context.WithValue(x.Context(), toolCallerKey{}, caller))
	request.Body = io.NopCloser(bytes.NewReader(data))
	// A tool's call is admitted by the tool, and a cancellation must pass when the tenant has no place left.
	// Any other message counts against the quota, but holds no place while the SDK answers it.
	if message.Method != methodCallTool && message.Method != methodCancelled {
		var batch []jsontext.Value
		if err := admit(func() { _ = json.Unmarshal(data, &batch) }); err != nil {
			return err
		}
		if len(batch) > maxBatch {
			return abi.Errorf(abi.CodeInvalidInput, "a batch may have %d messages", maxBatch)
		}
	}
	m.handler().ServeHTTP(x, request)
	return nil
}
