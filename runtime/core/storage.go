package core

import (
	"context"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hostfn"
	"github.com/grotto-run/grotto/runtime/internal/guard"
)

// maxTTLMs is a hundred years, well within what a [time.Duration] holds.
const maxTTLMs = 100 * 365 * 24 * 60 * 60 * 1000

// guestStorageGet(key) returns or promises the JSON under a key, or "".
func guestStorageGet(call hostfn.Call, args hostfn.Args) (any, error) {
	key := args.String(0)
	// Handing such a read to another goroutine would take longer than the read does.
	if v := invocationOf(call); v.plugin != nil && v.scope.IsStorageAtHand() && storageQueueOf(call).isIdle() {
		return v.scope.ReadStored(call.Context(), key)
	}
	return inStorageOrder(call, len(key), func(ctx context.Context, v *invocation) (any, error) {
		return v.scope.ReadStored(ctx, key)
	})
}

// guestStorageList(prefix) promises the JSON of the keys that start with a prefix.
func guestStorageList(call hostfn.Call, args hostfn.Args) (any, error) {
	prefix := args.String(0)
	return inStorageOrder(call, len(prefix), func(ctx context.Context, v *invocation) (any, error) {
		keys, err := v.scope.ListStored(ctx, prefix)
		if err != nil {
			return nil, err
		}
		text, err := json.Marshal(keys)
		return string(text), err
	})
}

// guestStorageWrite(key, json, ttlMs, expected) promises whether a key was written. With
// expected, it is written only if it still has that JSON. In both, "" stands for no value.
func guestStorageWrite(call hostfn.Call, args hostfn.Args) (any, error) {
	write := guard.Write{Key: args.String(0), Value: args.String(1)}
	// The time is in digits, since a number crosses as 32 bits.
	if ttlMs, err := strconv.ParseInt(args.String(2), 10, 64); err == nil && ttlMs > 0 {
		write.TTL = time.Duration(min(ttlMs, maxTTLMs)) * time.Millisecond
	}
	expected := args.String(3)
	if len(args) > 3 && args[3] != nil {
		write.Expected = &expected
	}
	return inStorageOrder(call, len(write.Key)+len(write.Value)+len(expected), func(ctx context.Context, v *invocation) (any, error) {
		isWritten, err := false, ctx.Err()
		if err == nil {
			isWritten, err = v.scope.WriteStored(ctx, write)
		}
		if err != nil && ctx.Err() != nil {
			v.scope.Warn(v.name + ": it ended before a write to its storage did, so that write may be lost. It must await each one")
		}
		return isWritten, err
	})
}

// A storageQueue keeps a guest's uses of storage in the order in which it made them, whether or not it awaits each.
type storageQueue struct {
	// last is closed once the latest use has ended. It is nil before the first.
	last chan struct{}
}

type storageQueueKey struct{}

func storageQueueOf(call hostfn.Call) *storageQueue {
	return call.State(storageQueueKey{}, func() any { return new(storageQueue) }).(*storageQueue)
}

func (q *storageQueue) isIdle() bool {
	select {
	case <-q.last:
		return true
	default:
		return q.last == nil
	}
}

// inStorageOrder promises some work, which starts once the guest's earlier uses of storage have ended. It holds some bytes until then.
func inStorageOrder(call hostfn.Call, bytes int, work func(context.Context, *invocation) (any, error)) (any, error) {
	v := invocationOf(call)
	if v.plugin == nil {
		return nil, abi.Errorf(abi.CodePermissionDenied, "there is no storage while a package loads").
			WithHint("move that work into the plugin's function")
	}
	if err := call.Hold(bytes); err != nil {
		return nil, err
	}
	queue := storageQueueOf(call)
	earlier, done := queue.last, make(chan struct{})
	queue.last = done
	return hostfn.Async(func(ctx context.Context) (any, error) {
		defer close(done)
		defer call.Release(bytes)
		if earlier != nil {
			select {
			case <-earlier:
			case <-ctx.Done():
			}
		}
		return work(ctx, v)
	}), nil
}
