// Package hostfn is the contract between a sandbox and the Go functions that a guest
// may call as __host(name, ...args).
package hostfn

import (
	"context"
	"fmt"

	"github.com/grotto-run/grotto/internal/meter"
)

// A Func answers one call from the guest, on the guest's goroutine and at its
// expense. Its arguments are hostile.
//
// The result reaches the guest as itself if it is nil (undefined), a bool, an
// int, a float64, a string or a []byte (ArrayBuffer), as a promise if it is an
// [Async], and otherwise by way of JSON. An error is thrown in the guest, which
// may catch it: see [Exception].
type Func func(call Call, args Args) (any, error)

// An Async is work that runs on its own goroutine while the guest goes on. Its
// result settles the promise, as a [Func]'s would be returned. It must return
// soon after ctx ends, and may use Hold, Release and Stop but not the rest of [Call].
type Async func(ctx context.Context) (any, error)

// A Call is the run of a guest that a [Func] serves. A package's load is a run
// of its own, so no state or handle made during it reaches a later call.
type Call interface {
	meter.Meter
	// Context ends when the call does.
	Context() context.Context
	// Stop ends the call with an error that the guest cannot catch.
	Stop(err error)
	// State returns the call's value for key, making it on first use. A value
	// with a Close() method is closed when the call ends.
	State(key any, create func() any) any
	// Owner returns the value that the sandbox's caller attached to the call.
	Owner() any
}

// A CryptoWatcher is an owner that is shown each key and message that its guest
// hashes, signs or encrypts. It must not keep or change the data.
type CryptoWatcher interface {
	WatchCrypto(data []byte)
}

// An Exception is an error that the guest sees as an Error of a given class.
// Any other error is a plain Error, with the code of an [abi.Error] as its code.
type Exception struct {
	// Name is that of a global error class, such as TypeError, or else of a DOMException.
	Name    string
	Message string
}

// Throw makes an [*Exception].
func Throw(name, format string, args ...any) error {
	return &Exception{Name: name, Message: fmt.Sprintf(format, args...)}
}

// Error returns the message.
func (e *Exception) Error() string { return e.Message }
