package sandbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hostfn"
	"github.com/grotto-run/grotto/sandbox/internal/qjs"
)

// The events that the host gives the guest's half of the loop: see js/loop/kernel.js.
const (
	eventStart = iota
	eventResolve
	eventReject
	eventWake
	eventThrow
)

const (
	// asyncBytes is charged for the goroutine of each unfinished [hostfn.Async].
	asyncBytes = 16 << 10
	// callsPerCheck is how many host calls pass between looks at the CPU clock.
	callsPerCheck = 8
)

// A loop is the host's half of a run's event loop. The guest keeps the timers.
type loop struct {
	hostCalls  int
	pending    int
	lastTicket qjs.Ticket
	finished   chan completion
	// alarm is when the guest's next timer is due, and zero if it has none.
	alarm time.Time

	settled bool
	result  string
	failure error
	// causes holds the first errors that were thrown into the guest.
	causes []error
}

// A completion is the outcome of a [hostfn.Async], and the bytes held for it.
type completion struct {
	ticket qjs.Ticket
	result any
	err    error
	held   int
}

func loopFuncs() map[string]hostfn.Func {
	return map[string]hostfn.Func{
		"loop.return": func(call hostfn.Call, args hostfn.Args) (any, error) {
			if r := call.(*run); !r.settled {
				r.settled, r.result = true, args.String(0)
			}
			return nil, nil
		},
		"loop.throw": func(call hostfn.Call, args hostfn.Args) (any, error) {
			if r := call.(*run); !r.settled {
				r.settled, r.failure = true, r.thrown(args)
			}
			return nil, nil
		},
		"loop.alarm": func(call hostfn.Call, args hostfn.Args) (any, error) {
			r := call.(*run)
			r.alarm = time.Time{}
			if args.Int(0) >= 0 {
				r.alarm = time.Now().Add(time.Duration(args.Int(0)) * time.Millisecond)
			}
			return nil, nil
		},
	}
}

// drive runs start, and then the event loop until the guest has returned or thrown.
func (r *run) drive(instance *qjs.Instance, start func() error) (string, error) {
	r.instance = instance
	instance.Attach(r)
	err := r.Resize(len(instance.Memory()))
	if err == nil {
		err = r.compute(start)
	}
	for err == nil && !r.settled {
		err = r.next()
	}
	return r.result, r.outcome(err)
}

// next waits for an event and gives it to the guest.
func (r *run) next() error {
	var due <-chan time.Time
	if !r.alarm.IsZero() {
		due = time.After(time.Until(r.alarm))
	} else if r.pending == 0 {
		return abi.Errorf(abi.CodePluginError,
			"it awaits a promise that can never settle: no timer or request is pending")
	}
	select {
	case <-r.ctx.Done():
		return Interrupted(r.ctx)
	case <-due:
		r.alarm = time.Time{}
		return r.compute(func() error { return r.instance.Enter(eventWake) })
	case done := <-r.finished:
		r.pending--
		defer r.Release(done.held)
		return r.compute(func() error {
			if done.err != nil {
				return r.instance.Enter(eventReject, done.ticket, r.describe(done.err))
			}
			return r.instance.Enter(eventResolve, done.ticket, done.result)
		})
	}
}

// outcome returns the run's error, given what stopped the loop.
func (r *run) outcome(stopped error) error {
	if crash, ok := errors.AsType[*qjs.Crash](stopped); ok {
		return abi.Errorf(abi.CodePluginError, "it crashed the JavaScript engine: %w", crash)
	}
	if r.failure != nil || stopped == nil {
		return r.failure
	}
	return stopped
}

// Answer implements [qjs.Host].
func (r *run) Answer(all []any) (any, error) {
	name := hostfn.Args(all).String(0)
	function := r.machine.funcs[name]
	if function == nil {
		unknown := hostfn.Throw("TypeError", "there is no host function %.40q", name)
		return qjs.Throw{Value: r.describe(unknown)}, nil
	}
	if r.settled {
		// Nothing that the guest does after it has ended takes effect.
		return nil, nil
	}
	result, err := function(r, all[1:])
	if work, ok := result.(hostfn.Async); ok && err == nil {
		result, err = r.begin(work)
	}
	// A host call may cost the host far more than the guest, whose own meter would then check too late.
	r.hostCalls++
	if r.ctx.Err() != nil || r.hostCalls%callsPerCheck == 0 {
		if err := r.Check(); err != nil {
			return nil, err
		}
	}
	if err != nil {
		return qjs.Throw{Value: r.describe(err)}, nil
	}
	return result, nil
}

func (r *run) begin(work hostfn.Async) (qjs.Ticket, error) {
	if err := r.Hold(asyncBytes); err != nil {
		return 0, err
	}
	if r.finished == nil {
		r.finished = make(chan completion)
	}
	r.pending++
	r.lastTicket++
	done := completion{ticket: r.lastTicket}
	r.working.Go(func() {
		done.result, done.err = safely(r.ctx, work)
		done.held = sizeOf(done.result)
		if r.Hold(done.held) == nil {
			done.held += asyncBytes
			select {
			case r.finished <- done:
			case <-r.ctx.Done():
			}
		}
	})
	return r.lastTicket, nil
}

// safely keeps a fault in a host function from ending the process.
func safely(ctx context.Context, work hostfn.Async) (result any, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("a host function failed: %v", fault)
		}
	}()
	return work(ctx)
}

func sizeOf(result any) int {
	switch result := result.(type) {
	case string:
		return len(result)
	case []byte:
		return cap(result)
	}
	return 0
}
