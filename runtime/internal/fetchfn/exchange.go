package fetchfn

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/grotto-run/grotto/internal/hostfn"
	"github.com/grotto-run/grotto/internal/meter"
)

// chunkBytes is the most that one read takes from a body.
const chunkBytes = 32 << 10

// An exchange is a request and its response, until the guest closes it.
type exchange struct {
	ctx    context.Context
	cancel context.CancelFunc
	// held is what the call was charged for the exchange.
	held int
	// busy is set during a step, which alone may use the fields below.
	busy atomic.Bool
	body io.Reader
}

// exchanges are a call's, by id. Only the guest's goroutine uses the map.
type exchanges map[int]*exchange

type exchangesKey struct{}

func exchangesOf(call hostfn.Call) exchanges {
	return call.State(exchangesKey{}, func() any { return exchanges{} }).(exchanges)
}

func (all exchanges) open(call hostfn.Call, id, bytes int) (*exchange, error) {
	if all[id] != nil {
		return nil, hostfn.Throw("TypeError", "request %d is already open", id)
	}
	if err := call.Hold(bytes); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(call.Context())
	all[id] = &exchange{ctx: ctx, cancel: cancel, held: bytes}
	return all[id], nil
}

// receive keeps a body for reading, until the exchange or its call ends.
func (e *exchange) receive(body io.ReadCloser) {
	e.body = body
	context.AfterFunc(e.ctx, func() { body.Close() })
}

// step returns work as an Async, unless an earlier step is still running.
func (e *exchange) step(work func() (any, error)) (any, error) {
	if !e.busy.CompareAndSwap(false, true) {
		return nil, hostfn.Throw("TypeError", "the response is already being read")
	}
	return hostfn.Async(func(ctx context.Context) (any, error) {
		defer e.busy.Store(false)
		defer context.AfterFunc(ctx, e.cancel)()
		return work()
	}), nil
}

// readStep returns a step that reads the body of the exchange that args name.
func readStep(call hostfn.Call, args hostfn.Args, work func(body io.Reader) (any, error)) (any, error) {
	exchange := exchangesOf(call)[args.Int(0)]
	if exchange == nil {
		return nil, errNoResponse()
	}
	return exchange.step(func() (any, error) {
		if exchange.body == nil {
			return nil, errNoResponse()
		}
		return work(exchange.body)
	})
}

func errNoResponse() error { return hostfn.Throw("TypeError", "there is no such response") }

// read(id) promises the next bytes of a body as they arrive, or nil at its end.
func read(call hostfn.Call, args hostfn.Args) (any, error) {
	return readStep(call, args, func(body io.Reader) (any, error) {
		chunk := make([]byte, chunkBytes)
		size, err := io.ReadAtLeast(body, chunk, 1)
		if errors.Is(err, io.EOF) {
			return nil, nil
		}
		return chunk[:size], err
	})
}

// rest(id) promises all that is left of a body, which saves the guest a turn of
// its event loop and a copy for each chunk.
func rest(call hostfn.Call, args hostfn.Args) (any, error) {
	return readStep(call, args, func(body io.Reader) (any, error) {
		charged := &meter.ChargedReader{Source: body, Meter: call, Copies: 1}
		defer func() { call.Release(charged.Held) }()
		return io.ReadAll(charged)
	})
}

// closeExchange(id) ends an exchange, finished or not.
func closeExchange(call hostfn.Call, args hostfn.Args) (any, error) {
	all, id := exchangesOf(call), args.Int(0)
	if exchange := all[id]; exchange != nil {
		delete(all, id)
		exchange.cancel()
		call.Release(exchange.held)
	}
	return nil, nil
}
