package child

import (
	"context"
	"runtime"
)

func maxAtOnce() int { return max(4, runtime.NumCPU()) }

// A Share bounds the children of one tenant, so that others get their turn at each job.
// Its children also run at a low priority, so that they do not slow other tenants' calls.
type Share chan struct{}

type shareKey struct{}

// NewShare returns a share for one tenant.
func NewShare() Share { return make(Share, maxAtOnce()/4) }

// Within returns a context under which jobs keep to the share. A nil share sets no bound.
func (s Share) Within(ctx context.Context) context.Context {
	if s == nil {
		return ctx
	}
	return context.WithValue(ctx, shareKey{}, s)
}

func isShared(ctx context.Context) bool { return ctx.Value(shareKey{}) != nil }

// Slots bound the processes of one kind that run at once.
type Slots chan struct{}

// NewSlots returns as many as there are cores, and at least four.
func NewSlots() Slots { return make(Slots, maxAtOnce()) }

// Take waits for a place in the [Share] of ctx, if it has one, and then for a slot.
// If ctx ends first, the error is its cause. Otherwise the caller must call release.
func (s Slots) Take(ctx context.Context) (release func(), err error) {
	leaveShare := func() {}
	if share, hasShare := ctx.Value(shareKey{}).(Share); hasShare {
		select {
		case share <- struct{}{}:
			leaveShare = func() { <-share }
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	select {
	case s <- struct{}{}:
		return func() {
			<-s
			leaveShare()
		}, nil
	case <-ctx.Done():
		leaveShare()
		return nil, context.Cause(ctx)
	}
}

// Deprioritise gives a process group a low priority, if ctx has a [Share].
func Deprioritise(ctx context.Context, leader int) {
	if isShared(ctx) {
		lowerPriority(leader)
	}
}
