package server

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxLineBytes fits the largest input of a job, with its envelope.
const maxLineBytes = maxPageBytes + maxSmallBytes

// ServeMCP serves the tools to the one client at the other end of two streams.
// It ends with ctx, or once in has ended and every request has been answered.
func (s *Server) ServeMCP(ctx context.Context, in io.Reader, out io.Writer) error {
	client, err := s.Accounts.Find(ctx, "")
	if err != nil {
		return err
	}
	reading, endReading := context.WithCancel(ctx)
	defer endReading()
	tools := s.tools()
	caller := toolCaller{client: client, ctx: ctx, reading: reading, onList: s.watchOnStdio(reading, tools)}
	err = tools.Run(context.WithValue(ctx, toolCallerKey{}, caller), newLineTransport(endingReader{in, endReading}, out))
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// A lineTransport carries a JSON-RPC message on each line. The SDK's own ends the session at a line that it
// cannot read, and drops the answers that are owed when its input ends. This one answers both.
type lineTransport struct {
	in       *bufio.Reader
	incoming chan jsonrpc.Message
	// readErr is why incoming was closed.
	readErr error
	closed  chan struct{}
	close   func()

	// mu guards the fields below it.
	mu  sync.Mutex
	out io.Writer
	// owed has the batch of each request that has not been answered.
	owed map[jsonrpc.ID]*replyBatch
	// answered is signalled when a request is.
	answered chan struct{}
}

// A replyBatch gathers the replies to one line.
type replyBatch struct {
	isList  bool
	waiting int
	replies [][]byte
}

func newLineTransport(in io.Reader, out io.Writer) *lineTransport {
	t := &lineTransport{
		in:       bufio.NewReaderSize(in, 64<<10),
		incoming: make(chan jsonrpc.Message),
		closed:   make(chan struct{}),
		out:      out,
		owed:     map[jsonrpc.ID]*replyBatch{},
		answered: make(chan struct{}, 1),
	}
	t.close = sync.OnceFunc(func() { close(t.closed) })
	return t
}

// Connect implements [mcp.Transport].
func (t *lineTransport) Connect(context.Context) (mcp.Connection, error) {
	go func() {
		t.readErr = t.readLines()
		t.awaitAnswers()
		close(t.incoming)
	}()
	return t, nil
}

// SessionID implements [mcp.Connection].
func (t *lineTransport) SessionID() string { return "" }

// Close implements [mcp.Connection].
func (t *lineTransport) Close() error {
	t.close()
	return nil
}

// Read implements [mcp.Connection].
func (t *lineTransport) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, isOpen := <-t.incoming:
		if !isOpen {
			return nil, t.readErr
		}
		return message, nil
	case <-t.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Write implements [mcp.Connection].
func (t *lineTransport) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if response, isResponse := message.(*jsonrpc.Response); isResponse && t.owed[response.ID] != nil {
		return t.settle(response.ID, line)
	}
	_, err = t.out.Write(append(line, '\n'))
	return err
}

// settle notes that a request is owed nothing more. Its reply is nil if it was cancelled. The caller holds the lock.
func (t *lineTransport) settle(id jsonrpc.ID, reply []byte) error {
	batch := t.owed[id]
	delete(t.owed, id)
	batch.waiting--
	if reply != nil {
		batch.replies = append(batch.replies, reply)
	}
	select {
	case t.answered <- struct{}{}:
	default:
	}
	return t.flush(batch)
}

// flush writes a batch's replies, if it has them all. The caller holds the lock.
func (t *lineTransport) flush(batch *replyBatch) error {
	if batch.waiting > 0 || len(batch.replies) == 0 {
		return nil
	}
	line := bytes.Join(batch.replies, []byte(","))
	if batch.isList {
		line = fmt.Appendf(nil, "[%s]", line)
	}
	batch.replies = nil
	_, err := t.out.Write(append(line, '\n'))
	return err
}

func (t *lineTransport) awaitAnswers() {
	for {
		t.mu.Lock()
		owed := len(t.owed)
		t.mu.Unlock()
		if owed == 0 {
			return
		}
		select {
		case <-t.answered:
		case <-t.closed:
			return
		}
	}
}

// readLines passes on the messages of each line, until the input or the connection ends.
func (t *lineTransport) readLines() error {
	for {
		line, tail, readErr := t.readLine()
		messages, err := t.accept(line, tail)
		for _, message := range messages {
			select {
			case t.incoming <- message:
			case <-t.closed:
				return io.EOF
			}
		}
		if err := cmp.Or(readErr, err); err != nil {
			return err
		}
	}
}

// readLine returns the next line. Of one that is too long it returns the start, and in tail the end.
func (t *lineTransport) readLine() (line, tail []byte, err error) {
	const tailBytes = 256
	for {
		piece, err := t.in.ReadSlice('\n')
		if tail == nil && len(line)+len(piece) <= maxLineBytes {
			line = append(line, piece...)
		} else {
			tail = append(tail[max(0, len(tail)-tailBytes):], piece...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, tail, err
		}
	}
}

// accept returns the messages of a line that the SDK can take, and answers the others itself.
func (t *lineTransport) accept(line, tail []byte) (messages []jsonrpc.Message, err error) {
	const byteOrderMark = "\uFEFF"
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte(byteOrderMark)))
	batch := new(replyBatch)
	refuse := func(id jsontext.Value, code int, format string, args ...any) {
		batch.replies = append(batch.replies, errorReply(id, code, fmt.Sprintf(format, args...)))
	}
	var values []jsontext.Value
	switch {
	case len(line) == 0:
	case tail != nil:
		refuse(idIn(line, tail), jsonrpc.CodeInvalidRequest, "the request is larger than the limit of %d MiB", maxPageBytes>>20)
	case !jsontext.Value(line).IsValid(tolerantJSON()):
		refuse(nil, jsonrpc.CodeParseError, "the line is not JSON: send one whole message on each line")
	case line[0] != '[':
		values = []jsontext.Value{line}
	case json.Unmarshal(line, &values, tolerantJSON()) != nil || len(values) == 0 || len(values) > maxBatch:
		values = nil
		refuse(nil, jsonrpc.CodeInvalidRequest, "a batch must have from 1 to %d messages", maxBatch)
	default:
		batch.isList = true
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	for _, value := range values {
		message, err := jsonrpc.DecodeMessage(value)
		request, _ := message.(*jsonrpc.Request)
		switch {
		case err != nil:
			refuse(idIn(value, nil), jsonrpc.CodeInvalidRequest, "it is not a JSON-RPC 2.0 message: %.200v", err)
			continue
		case request != nil && t.owed[request.ID] != nil:
			id := fmt.Sprint(request.ID.Raw())
			refuse(nil, jsonrpc.CodeInvalidRequest, "the id %.100s is that of a request that is still at work", id)
			continue
		case request != nil && request.IsCall():
			t.owed[request.ID] = batch
			batch.waiting++
		case request != nil && request.Method == methodCancelled:
			t.forgetCancelled(request)
		}
		messages = append(messages, message)
	}
	return messages, t.flush(batch)
}

// forgetCancelled stops waiting for the answer to a request that a notification cancels. The caller holds the lock.
func (t *lineTransport) forgetCancelled(notification *jsonrpc.Request) {
	var params struct {
		RequestID any `json:"requestId"`
	}
	_ = json.Unmarshal(notification.Params, &params) // Without an id it cancels nothing.
	if id, err := jsonrpc.MakeID(params.RequestID); err == nil && t.owed[id] != nil {
		_ = t.settle(id, nil) // If the output has failed, so will the next write.
	}
}

// tolerantJSON accepts all that the SDK does.
func tolerantJSON() json.Options {
	return json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// idIn finds the id of a message that cannot be read whole: among the members at its start, or as its last.
func idIn(start, end []byte) jsontext.Value {
	last := regexp.MustCompile(`[,{]\s*"id"\s*:\s*(-?\d+|"[^"\\]*")\s*}\s*$`)
	if match := last.FindSubmatch(end); match != nil {
		return match[1]
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(start), tolerantJSON())
	if opening, err := decoder.ReadToken(); err != nil || opening.Kind() != '{' {
		return nil
	}
	for decoder.PeekKind() == '"' {
		name, _ := decoder.ReadToken() // If this fails, so does reading the value.
		isID := name.Kind() == '"' && name.String() == "id"
		value, err := decoder.ReadValue()
		if err != nil {
			return nil
		}
		if isID && (value.Kind() == '"' || value.Kind() == '0') {
			return value
		}
	}
	return nil
}

// errorReply returns a JSON-RPC error. With no id it has null, which the SDK cannot write.
func errorReply(id jsontext.Value, code int, message string) []byte {
	if id == nil {
		id = jsontext.Value("null")
	}
	reply := object{"jsonrpc": "2.0", "id": id, "error": object{"code": code, "message": message}}
	line, _ := json.Marshal(reply, json.Deterministic(true), tolerantJSON()) // It is plain data.
	return line
}
