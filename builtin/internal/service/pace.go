package service

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/grotto-run/grotto/abi"
)

// CodePaced is the code of a [Failure] whose request was not sent, since the service's pause would outlast the call.
const CodePaced = "rate_limited"

// A pacer keeps one tenant's requests to a service as far apart as the service asks.
type pacer struct {
	// turn holds a value while a request to a service with an Interval is waiting or under way.
	turn chan struct{}
	// notBefore is the earliest time for the next request, in Unix nanoseconds.
	notBefore atomic.Int64
}

func pacerOf(host abi.Host) *pacer {
	return host.Shared("service pacer", func() any { return &pacer{turn: make(chan struct{}, 1)} }).(*pacer)
}

// Pause holds back the calling built-in's requests for a time, as its service has asked.
func Pause(host abi.Host, pause time.Duration) {
	if pause > 0 {
		pacerOf(host).notBefore.Store(time.Now().Add(pause).UnixNano())
	}
}

// inTurn calls send once the service may be asked.
func (s Service) inTurn(ctx context.Context, host abi.Host, send func() (Reply, error)) (Reply, error) {
	p := pacerOf(host)
	if s.Interval > 0 {
		select {
		case p.turn <- struct{}{}:
			defer func() { <-p.turn }()
		case <-ctx.Done():
			return Reply{}, ctx.Err()
		}
	}
	if wait := time.Until(time.Unix(0, p.notBefore.Load())); wait > 0 {
		if !hasTime(ctx, wait) {
			return Reply{}, s.Failf(CodePaced, "it may not be asked again for %v", wait.Round(time.Second))
		}
		if err := sleep(ctx, wait); err != nil {
			return Reply{}, err
		}
	}
	reply, err := send()
	// A denied request never left, and a caller with no grant must not make others wait.
	if err == nil || abi.AsError(err).Code != abi.CodePermissionDenied {
		Pause(host, s.Interval)
	}
	return reply, err
}

// hasTime reports whether a wait would end before the call does.
func hasTime(ctx context.Context, wait time.Duration) bool {
	deadline, hasDeadline := ctx.Deadline()
	return !hasDeadline || wait < time.Until(deadline)
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
