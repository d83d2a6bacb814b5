package sandbox

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/grotto-run/grotto/abi"
)

// A Budget is what a call may spend, with all the calls that it leads to. A zero
// limit is no limit. Set its fields before it is used.
type Budget struct {
	CPU time.Duration
	// MemoryBytes bounds the guest's memory. Apart from that, it bounds the host
	// memory held for the guest, with all that its callees add to their snapshots.
	MemoryBytes int
	// Parent is the caller's budget, which is charged too.
	Parent *Budget

	spent, held atomic.Int64
}

// Spent returns the CPU time charged so far.
func (b *Budget) Spent() time.Duration { return time.Duration(b.spent.Load()) }

// Left returns the CPU time that is left in this budget and all above it, or false if none has a limit.
func (b *Budget) Left() (left time.Duration, isLimited bool) {
	for ; b != nil; b = b.Parent {
		if own := b.CPU - b.Spent(); b.CPU > 0 && (!isLimited || own < left) {
			left, isLimited = own, true
		}
	}
	return left, isLimited
}

// Spend charges CPU time, and fails if that exhausts this budget or one above it.
func (b *Budget) Spend(cpu time.Duration) (err error) {
	for ; b != nil; b = b.Parent {
		spent := b.spent.Add(int64(cpu))
		if b.CPU > 0 && spent > int64(b.CPU) {
			err = abi.Errorf(abi.CodeCPULimit, "it used more than its %v of CPU time", b.CPU).
				WithRemedies(raise("cpuMs"))
		}
	}
	return err
}

// hold charges memory, or gives it back if bytes is negative. It charges even if it fails.
func (b *Budget) hold(bytes int) (err error) {
	for ; b != nil; b = b.Parent {
		held := b.held.Add(int64(bytes))
		if b.MemoryBytes > 0 && held > int64(b.MemoryBytes) {
			err = b.memoryError()
		}
	}
	return err
}

func (b *Budget) memoryError() error {
	return abi.Errorf(abi.CodeMemoryLimit, "it needed more than its %d MiB of memory", b.MemoryBytes>>20).
		WithRemedies(raise("memoryMiB"))
}

// TimedOut returns the error for a call that has had all its time.
func TimedOut(limit time.Duration) *abi.Error {
	// Each call makes one before it starts, so this does without fmt.
	late := &abi.Error{Code: abi.CodeTimeout, Message: "it took more than its " + limit.String()}
	return late.WithRemedies(raise("timeoutMs"))
}

// raise returns the remedy of raising one of [abi.Limits].
func raise(limit string) abi.Remedy {
	return abi.Remedy{Kind: abi.RemedyRaiseLimit, Names: []string{limit}}
}

// Interrupted returns the error for a context that has ended: its cause, if that
// is an [*abi.Error].
func Interrupted(ctx context.Context) *abi.Error {
	cause := context.Cause(ctx)
	if known, ok := errors.AsType[*abi.Error](cause); ok {
		return known
	}
	if errors.Is(cause, context.DeadlineExceeded) {
		return &abi.Error{Code: abi.CodeTimeout, Message: "it ran out of time", Err: cause}
	}
	return &abi.Error{Code: abi.CodeCanceled, Message: "it was cancelled", Err: cause}
}
