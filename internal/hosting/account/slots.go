package account

import (
	"context"
	"time"
)

// slots admit as many holders at once as their capacity, in the order in which they came.
type slots chan struct{}

// take reports whether a slot came free within a time.
func (s slots) take(ctx context.Context, within time.Duration) bool {
	select {
	case s <- struct{}{}:
		return true
	default:
	}
	select {
	case s <- struct{}{}:
		return true
	case <-time.After(within):
	case <-ctx.Done():
	}
	return false
}

func (s slots) release() { <-s }
