package core

import (
	"context"
	"errors"
	"runtime/debug"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hostfn"
	"github.com/grotto-run/grotto/internal/kind"
)

// maxAsyncAtOnce bounds the asynchronous functions that run at one time for a call. The rest wait their turn.
const maxAsyncAtOnce = 16

// A Func is a Go function for [Options.Funcs]. A package imports it from "grotto:host", and may call it if its
// grant has the name under Functions. Its values cross as those of an [Export] do.
//
// Its input is the package's, so trust none of it. The text of its error is thrown in the package. It is
// audited, and its CPU time is charged to the call. A panic ends that call, with [abi.CodeInternal].
type Func struct {
	// newInput returns a pointer to a zero input, which call is then given.
	newInput func() any
	call     func(ctx context.Context, caller Caller, input any) (any, error)
	isAsync  bool
}

// A Caller is who called a [Func]. The engine vouches for it.
type Caller struct {
	// Tenant is [Options.Tenant].
	Tenant  string
	Package string
}

// NewFunc makes a function that returns its result. It runs in the package's turn on a core, so it must not wait.
// Its context is derived from that of the call.
func NewFunc[In, Out any](function func(context.Context, Caller, In) (Out, error)) Func {
	return Func{
		newInput: func() any { return new(In) },
		call: func(ctx context.Context, caller Caller, input any) (any, error) {
			return function(ctx, caller, *input.(*In))
		},
	}
}

// NewAsyncFunc makes a function that returns a promise. It runs on a goroutine of its own, and
// may wait, but must return soon after its context ends.
func NewAsyncFunc[In, Out any](function func(context.Context, Caller, In) (Out, error)) Func {
	f := NewFunc(function)
	f.isAsync = true
	return f
}

// guestFunction(name, input) calls one of the program's functions, and returns or promises its result.
func guestFunction(call hostfn.Call, args hostfn.Args) (any, error) {
	v, err := running(call)
	if err != nil {
		return nil, err
	}
	use := functionCall{invocation: v, guest: call, name: args.String(0), input: args.String(1)}
	use.function = v.call.generation.funcs[use.name]
	switch {
	case use.function.call == nil:
		return nil, abi.Errorf(abi.CodeNotFound, "the host has no function %.80q", use.name)
	case len(use.input) > kind.MaxTextBytes:
		return nil, abi.Errorf(abi.CodeLimitExceeded, "the input of %s is larger than %d MiB", use.name, kind.MaxTextBytes>>20)
	}
	if err := v.scope.AdmitFunction(use.name); err != nil {
		return nil, err
	}
	if use.function.isAsync {
		return use.promise()
	}
	return use.runAndRecord(call.Context())
}

// A functionCall is one use of a [Func] that has been allowed.
type functionCall struct {
	*invocation
	guest    hostfn.Call
	function Func
	name     string
	input    string
}

type asyncSlotsKey struct{}

func (f functionCall) promise() (hostfn.Async, error) {
	slots := f.guest.State(asyncSlotsKey{}, func() any { return make(chan struct{}, maxAsyncAtOnce) }).(chan struct{})
	if err := f.guest.Hold(len(f.input)); err != nil {
		return nil, err
	}
	return func(ctx context.Context) (any, error) {
		defer f.guest.Release(len(f.input))
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		var result string
		err := f.work(ctx, f.budget, func(ctx context.Context) (err error) {
			result, err = f.runAndRecord(ctx)
			return err
		})
		return result, err
	}, nil
}

func (f functionCall) runAndRecord(ctx context.Context) (string, error) {
	began := time.Now()
	result, err := f.run(ctx)
	record := abi.Record{
		Event:      abi.EventFunction,
		Function:   f.name,
		BytesOut:   int64(len(f.input)),
		BytesIn:    int64(len(result)),
		DurationMs: time.Since(began).Seconds() * 1000,
	}
	if err != nil {
		record.Error = abi.AsError(err).Code
	}
	f.scope.Record(record)
	return result, err
}

func (f functionCall) run(ctx context.Context) (result string, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			// The guest is stopped, so it learns nothing of the fault and cannot carry on past it.
			failure := abi.Errorf(abi.CodeInternal, "the host's function %s panicked: %v", f.name, fault)
			failure.Err = errors.New(string(debug.Stack()))
			f.guest.Stop(failure)
			err = abi.Errorf(abi.CodeInternal, "the host's function %s failed", f.name)
		}
	}()
	input := f.function.newInput()
	fault, err := f.attachments.decode(f.guest, f.input, input)
	if fault != nil {
		return "", abi.Errorf(abi.CodePluginError, "the input of %s is not valid: %w", f.name, fault)
	}
	if err != nil {
		return "", err
	}
	output, err := f.function.call(ctx, Caller{Tenant: f.call.engine.tenant, Package: f.plugin.Package}, input)
	if _, hasCode := errors.AsType[*abi.Error](err); err != nil && !hasCode {
		// With a code it stays the cause of the call's failure, if the package does not catch it.
		err = abi.Errorf(abi.CodePluginError, "%w", err)
	}
	if err != nil {
		return "", err
	}
	return f.attachments.encode(f.guest, output)
}
