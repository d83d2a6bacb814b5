package browser

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/meter"
)

// This file speaks the Chrome DevTools Protocol over a pipe, where a NUL ends each JSON message.

// maxReceivedBytes bounds all that a browser says: its requests, with their bodies, and the page's HTML.
const maxReceivedBytes = 128 << 20

// errEnded means that the browser has closed its pipe.
var errEnded = errors.New("the browser has ended")

// A page can make text that is not Unicode, and a server can send a header that is not.
var anyText = jsontext.AllowInvalidUTF8(true)

// An object is the parameters of a command.
type object = map[string]any

// A message is a reply to a command, or else an event, which has a Method.
type message struct {
	ID     int            `json:"id"`
	Result jsontext.Value `json:"result"`
	Error  *refusal       `json:"error"`
	Method string         `json:"method"`
	Params jsontext.Value `json:"params"`
}

// A refusal is the browser's answer to a command that it could not carry out.
type refusal struct {
	Message string `json:"message"`
}

func (r *refusal) Error() string { return "the browser answered: " + r.Message }

// A connection is safe for concurrent use.
type connection struct {
	writing  sync.Mutex
	commands io.Writer

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan message
}

// call sends a command to a session, or to the browser if that is "", and decodes its reply unless result is nil.
func (c *connection) call(ctx context.Context, session, method string, params object, result any) error {
	replies := make(chan message, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.waiting[id] = replies
	c.mu.Unlock()

	command := object{"id": id, "method": method, "params": params}
	if session != "" {
		command["sessionId"] = session
	}
	data, err := json.Marshal(command, anyText)
	if err != nil {
		return err
	}
	c.writing.Lock()
	_, _ = c.commands.Write(append(data, 0)) // If the browser has ended, receive says so.
	c.writing.Unlock()

	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case reply := <-replies:
		if reply.Error != nil {
			return reply.Error
		}
		if result == nil {
			return nil
		}
		return json.Unmarshal(reply.Result, result, anyText)
	}
}

// receive hands out replies and events, and returns why it could not go on. onEvent must not wait.
func (c *connection) receive(events io.Reader, payer meter.Meter, onEvent func(message)) error {
	limited := &io.LimitedReader{R: events, N: maxReceivedBytes}
	charged := &meter.ChargedReader{Source: limited, Meter: payer, Copies: 3}
	defer func() { payer.Release(charged.Held) }()
	for reader := bufio.NewReaderSize(charged, 64<<10); ; {
		data, err := reader.ReadBytes(0)
		if limited.N == 0 {
			return abi.Errorf(abi.CodeLimitExceeded, "the page's requests and HTML are larger than the limit of %d MiB",
				maxReceivedBytes>>20)
		}
		if errors.Is(err, io.EOF) {
			return errEnded
		}
		if err != nil {
			return err
		}
		var received message
		if json.Unmarshal(data[:len(data)-1], &received, anyText) != nil {
			return errEnded
		}
		if received.Method != "" {
			onEvent(received)
			continue
		}
		c.mu.Lock()
		replies := c.waiting[received.ID]
		delete(c.waiting, received.ID)
		c.mu.Unlock()
		if replies != nil {
			replies <- received
		}
	}
}
