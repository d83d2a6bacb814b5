package telemetry

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"
)

const (
	queueLength = 8192
	batchLength = 512
	// batchDelay is how long an item waits for others to share its request.
	batchDelay  = time.Second
	maxAttempts = 4
	// flushTime is how long a server that is stopping goes on sending.
	flushTime = 5 * time.Second
)

// A queue sends items in batches. It drops and counts what does not fit, so a slow collector delays no request.
type queue[T any] struct {
	// what names the items in the log.
	what    string
	send    func(context.Context, []T) error
	log     *slog.Logger
	items   chan T
	dropped atomic.Int64
}

func newQueue[T any](what string, log *slog.Logger, send func(context.Context, []T) error) *queue[T] {
	return &queue[T]{what: what, send: send, log: log, items: make(chan T, queueLength)}
}

func (q *queue[T]) add(item T) {
	select {
	case q.items <- item:
	default:
		q.dropped.Add(1)
	}
}

// run sends until stop ends, and then for up to flushTime sends what is left.
func (q *queue[T]) run(stop context.Context) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(stop))
	defer cancel()
	defer context.AfterFunc(stop, func() { time.AfterFunc(flushTime, cancel) })()
	for stop.Err() == nil || len(q.items) > 0 {
		if len(q.items) < batchLength {
			pause(stop, batchDelay)
		}
		batch := make([]T, min(len(q.items), batchLength))
		for i := range batch {
			batch[i] = <-q.items
		}
		if len(batch) > 0 {
			q.deliver(ctx, batch)
		}
		if count := q.dropped.Swap(0); count > 0 {
			q.log.Warn(q.what+" were not exported", "count", count, "error", "they came faster than the collector took them")
		}
	}
}

func (q *queue[T]) deliver(ctx context.Context, batch []T) {
	for attempt := 1; ; attempt++ {
		err := q.send(ctx, batch)
		if err == nil {
			return
		}
		if attempt == maxAttempts || !mayBeRetried(err) || !pause(ctx, retryWait(err, attempt)) {
			q.log.Warn(q.what+" were not exported", "count", len(batch), "error", err.Error())
			return
		}
	}
}

// pause waits for a time, and reports false if ctx ended first.
func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}
