package server

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/job"
)

const (
	// watchInterval is the least time between looks for a change in a client's tools.
	watchInterval = 2 * time.Second
	// keepAliveInterval is shorter than the time after which proxies close a silent stream.
	keepAliveInterval = 25 * time.Second
	// A stream holds a connection and no other resource. These bound them: for one account,
	// and in all as a part of the server's connections, where 4 means a quarter.
	maxAccountStreams = 32
	streamsPart       = 4

	methodListen = "subscriptions/listen"
)

// watchTools calls tell each time that it has looked at the tools of a token, and says whether
// they have changed since those known. It returns when ctx ends, tell fails or the token is refused.
func (s *Server) watchTools(ctx context.Context, token string, known job.ToolList, tell func(hasChanged bool) error) {
	const neverSeen = -1
	seen := int64(neverSeen)
	for wait := watchInterval; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		client, err := s.Accounts.Find(ctx, token)
		if err != nil {
			return
		}
		began := time.Now()
		revision := client.Account.Revision(ctx)
		// A home of very many files is looked at less often, so that an idle server stays idle.
		wait = max(watchInterval, 100*time.Since(began))

		hasChanged := false
		if revision != seen {
			// If they cannot be listed now, the next look tries again.
			if tools, err := s.toolsOf(ctx, client, ""); err == nil {
				hasChanged = !reflect.DeepEqual(tools, known)
				seen, known = revision, tools
			}
		}
		if tell(hasChanged) != nil {
			return
		}
	}
}

// watchOnStdio returns what to call with each list that the one client of an MCP server is given.
// From the first, the client is told of changes until ctx ends.
func (s *Server) watchOnStdio(ctx context.Context, tools *mcp.Server) func(job.ToolList) {
	var start sync.Once
	tell := func(hasChanged bool) error { //nolint:unparam // watchTools also serves streams, which can fail.
		if hasChanged {
			// The SDK tells its client, in that client's version of the protocol, whenever a tool is added.
			s.addDispatcher(tools)
		}
		return nil
	}
	return func(listed job.ToolList) {
		start.Do(func() { go s.watchTools(ctx, "", listed, tell) })
	}
}

// whileListening returns the context in which the SDK holds a subscription open. On stdio it ends
// with the input. Over HTTP a subscription is a stream of ours, so the SDK may hold none.
func (c toolCaller) whileListening(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	if c.reading == nil {
		cancel()
		return ctx, cancel
	}
	stop := context.AfterFunc(c.reading, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// An endingReader calls end once its source has nothing more.
type endingReader struct {
	source io.Reader
	end    func()
}

func (r endingReader) Read(buffer []byte) (int, error) {
	size, err := r.source.Read(buffer)
	if err != nil {
		r.end()
	}
	return size, err
}

// streamCounts counts the open streams of events.
type streamCounts struct {
	mu        sync.Mutex
	total     int
	byAccount map[*account.Account]int
}

func (c *streamCounts) open(owner *account.Account) (closeStream func(), err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.byAccount[owner] >= maxAccountStreams:
		return nil, abi.Errorf(account.CodeTooMany, "%d clients are listening for changes already", maxAccountStreams)
	case c.total >= maxConnections()/streamsPart:
		return nil, abi.Errorf(abi.CodeOverloaded, "too many clients are listening for changes")
	case c.byAccount == nil:
		c.byAccount = map[*account.Account]int{}
	}
	c.total++
	c.byAccount[owner]++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.total--
		c.byAccount[owner]--
		if c.byAccount[owner] == 0 {
			delete(c.byAccount, owner)
		}
	}, nil
}

// serveStream answers GET /mcp, on which clients before MCP's version 2026-07-28 listen.
func (s *Server) serveStream(x *exchange) error {
	if err := x.authenticate(); err != nil {
		return err
	}
	x.warnOfQuery()
	return s.streamChanges(x, nil)
}

// streamChanges sends an event whenever the caller's tools change, until the client leaves or the server
// stops. subscription is the id of a request to listen, or nil. Any server can hold any client's stream.
func (s *Server) streamChanges(x *exchange, subscription jsontext.Value) error {
	var known job.ToolList
	err := s.admit(x.Context(), x.client, x.id, func(ctx context.Context, a *account.Admission) (err error) {
		if err := a.RequireScope(ctx, x.Pattern, store.ScopeCall); err != nil {
			return err
		}
		known, err = listTools(ctx, &request{Admission: a}, noInput{})
		return err
	})
	if err != nil {
		return err
	}
	if !acceptsEvents(x.Request) {
		return abi.Errorf(codeMethod, "this is a stream of events").WithHint("send the header Accept: text/event-stream")
	}
	closeStream, err := s.streams.open(x.client.Account)
	if err != nil {
		return err
	}
	defer closeStream()
	defer keepConnection(x.Context())()

	stream := openEventStream(x, subscription)
	if subscription != nil {
		agreed := object{"notifications": object{"toolsListChanged": true}}
		_ = stream.notify("notifications/subscriptions/acknowledged", agreed) // If this fails, so does the next.
	}
	ctx, cancel := context.WithCancel(x.Context())
	defer cancel()
	defer context.AfterFunc(s.draining, cancel)()
	s.watchTools(ctx, x.bearerToken(), known, func(hasChanged bool) error {
		if hasChanged {
			return stream.notify("notifications/tools/list_changed", object{})
		}
		return stream.keepAlive()
	})
	return nil
}

func acceptsEvents(r *http.Request) bool {
	return strings.Contains(strings.Join(r.Header.Values("Accept"), ","), "text/event-stream")
}

// An eventStream is a reply of server-sent events.
type eventStream struct {
	exchange     *exchange
	subscription jsontext.Value
	lastWrite    time.Time
}

func openEventStream(x *exchange, subscription jsontext.Value) *eventStream {
	x.Header().Set("Content-Type", "text/event-stream")
	x.Header().Set("Cache-Control", "no-store")
	// The limit on the time to read a request would end the stream too.
	_ = http.NewResponseController(x).SetReadDeadline(time.Time{})
	stream := &eventStream{exchange: x, subscription: subscription}
	_ = stream.keepAlive() // This sends the headers. If it fails, so does the next write.
	return stream
}

func (e *eventStream) keepAlive() error {
	if time.Since(e.lastWrite) < keepAliveInterval {
		return nil
	}
	return e.write(":\n\n")
}

func (e *eventStream) notify(method string, params object) error {
	if e.subscription != nil {
		params["_meta"] = object{mcp.MetaKeySubscriptionID: e.subscription}
	}
	message, err := json.Marshal(object{"jsonrpc": "2.0", "method": method, "params": params}, json.Deterministic(true))
	if err != nil {
		return err
	}
	return e.write(fmt.Sprintf("data: %s\n\n", message))
}

func (e *eventStream) write(text string) error {
	e.lastWrite = time.Now()
	control := http.NewResponseController(e.exchange)
	_ = control.SetWriteDeadline(e.lastWrite.Add(writeTime)) // If the connection has gone, the write fails.
	if _, err := io.WriteString(e.exchange, text); err != nil {
		return err
	}
	return control.Flush()
}
