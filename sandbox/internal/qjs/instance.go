package qjs

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/grotto-run/grotto/sandbox/internal/memory"
)

const (
	// maxArguments bounds the arguments of a call in either direction.
	maxArguments = 8
	// moduleBytes is about what wazero and the system's page tables take for an instance.
	moduleBytes = 256 << 10
)

// A Host answers a running guest. An error from Tick or Resize stops the guest
// where it is, and is returned by the method of [Instance] that ran it.
type Host interface {
	// Tick is called after each fraction of a millisecond of work.
	Tick() error
	// Resize is asked before the guest's memory grows to a size.
	Resize(bytes int) error
	Now() time.Time
	// Answer serves __host, with Go values for its arguments: see [Instance.Enter].
	// A result of type [Throw] is thrown, and an error stops the guest.
	Answer(args []any) (any, error)
	// Hold and Release charge for the copies of those arguments.
	Hold(bytes int) error
	Release(bytes int)
}

// A Crash is the failure of the engine itself, such as a trap.
type Crash struct{ reason string }

func (c *Crash) Error() string { return c.reason }

// An Instance is one guest. Only one goroutine may use it at a time. After an
// error it can only be closed.
type Instance struct {
	module    api.Module
	linear    *memory.Linear
	bytes     []byte
	functions [exportCount]api.Function
	layout    layout
	// ctx lets the host function find the instance.
	ctx  context.Context
	host Host
	// answering is set while the host serves a call, during which there can be no other.
	answering bool
}

type instanceKey struct{}

// A halt is a panic that unwinds the guest and the host code between its frames.
type halt struct{ error }

// catchHalt turns a halt into the error of the function that defers it.
func catchHalt(err *error) {
	switch cause := recover().(type) {
	case nil:
	case halt:
		*err = cause.error
	default:
		panic(cause)
	}
}

func check(err error) {
	if err != nil {
		panic(halt{err})
	}
}

func (e *Engine) instantiate(image *memory.Image) (*Instance, error) {
	linear, err := memory.New(image)
	if err != nil {
		return nil, err
	}
	in := &Instance{linear: linear}
	in.ctx = context.WithValue(context.Background(), instanceKey{}, in)
	allocator := experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return (*resizer)(in) })
	allocating := experimental.WithMemoryAllocator(in.ctx, allocator)
	in.module, err = e.runtime.InstantiateModule(allocating, e.compiled, wazero.NewModuleConfig().WithName(""))
	if err != nil {
		linear.Free()
		return nil, err
	}
	if image != nil {
		in.module.Memory().Grow(uint32((image.Size - len(in.bytes)) / memory.PageBytes))
	}
	return in, nil
}

// A resizer is an instance as wazero's allocator sees it.
type resizer Instance

func (r *resizer) Reallocate(size uint64) []byte {
	if r.host != nil {
		check(r.host.Resize(int(size)))
	}
	grown := r.linear.Grow(int(size))
	if grown != nil {
		r.bytes = grown
	}
	return grown
}

func (r *resizer) Free() { r.linear.Free() }

// Memory returns the guest's linear memory, until it next runs.
func (in *Instance) Memory() []byte { return in.bytes }

// Attach readies the instance for a call that host serves.
func (in *Instance) Attach(host Host) {
	in.host = host
	in.setStack()
	binary.LittleEndian.PutUint64(in.bytes[in.layout.Context+contextRandomState:], rand.Uint64()|1)
}

func (in *Instance) setStack() {
	in.module.ExportedGlobal("stack").(api.MutableGlobal).Set(uint64(in.layout.Stack + stackBytes))
}

// Reset returns the instance to the state of its snapshot, or reports that it cannot.
func (in *Instance) Reset() bool {
	in.host = nil
	return in.linear.Reset(int(in.layout.Context + contextRandomState))
}

// Resident returns the bytes that an instance keeps from the system after a reset.
func (in *Instance) Resident() int { return moduleBytes + in.linear.Resident() }

// Close frees the instance.
func (in *Instance) Close() {
	in.module.Close(in.ctx)
	in.linear.Free()
}

// Eval runs a script. What it throws is passed to the kernel, after the event onThrow.
func (in *Instance) Eval(name, source string, onThrow int) (err error) {
	defer catchHalt(&err)
	if in.eval(name, source).tag() == tagException {
		in.enter([]value{intValue(onThrow), value(in.call(exportGetException, in.context()))})
	}
	return nil
}

func (in *Instance) eval(name, source string) value {
	return in.withBytes(source+"\x00"+name, func(address uint64) uint64 {
		return in.call(exportEval, in.context(), address, uint64(len(source)), address+uint64(len(source))+1, 0)
	})
}

// Enter calls the guest's kernel, and then runs promise jobs until there are none.
//
// nil (undefined), bool, int, float64, string and []byte (ArrayBuffer) cross as
// themselves, a [Ticket] as a BigInt, and all else by way of JSON.
func (in *Instance) Enter(args ...any) (err error) {
	defer catchHalt(&err)
	values := make([]value, 0, maxArguments)
	for _, arg := range args {
		values = append(values, in.toGuest(arg))
	}
	in.enter(values)
	return nil
}

func (in *Instance) enter(args []value) {
	// The arguments have a place of their own, since host calls use the scratch space.
	argv := in.layout.Scratch + scratchBytes
	for i, arg := range args {
		binary.LittleEndian.PutUint64(in.bytes[argv+uint32(8*i):], uint64(arg))
	}
	if value(in.call(exportCall, in.context(), in.layout.Kernel, uint64(undefined), uint64(len(args)), uint64(argv))).tag() == tagException {
		check(&Crash{"its event loop failed"})
	}
	for _, arg := range args {
		if arg.tag() == tagObject || arg.tag() == tagString {
			in.call(exportFreeValue, in.context(), uint64(arg))
		}
	}
	in.call(exportRunJobs, uint64(in.layout.Runtime), uint64(argv))
}

func (in *Instance) context() uint64 { return uint64(in.layout.Context) }

// call calls a C function, and halts if it does not return.
func (in *Instance) call(function export, args ...uint64) uint64 {
	if in.functions[function] == nil {
		in.functions[function] = in.module.ExportedFunction(function.name())
	}
	var stack [5]uint64
	copy(stack[:], args)
	if err := in.functions[function].CallWithStack(in.ctx, stack[:]); err != nil {
		if stopped, ok := errors.AsType[halt](err); ok {
			panic(stopped)
		}
		reason, _, _ := strings.Cut(err.Error(), "\n")
		check(&Crash{reason})
	}
	return stack[0]
}

// answerGuest is the binary's one import.
func answerGuest(ctx context.Context, stack []uint64) {
	in := ctx.Value(instanceKey{}).(*Instance)
	count := uint32(stack[2])
	switch {
	case uint32(stack[0]) != 0:
		stack[0] = uint64(in.answer(count, uint32(stack[3])))
	case count == askClock:
		stack[0] = uint64(in.host.Now().UnixMilli()) * uint64(time.Millisecond)
	default:
		check(in.host.Tick())
	}
}

func (in *Instance) answer(count, argv uint32) value {
	if in.answering || count > maxArguments {
		check(&Crash{fmt.Sprintf("it made a malformed host call, with %d arguments", count)})
	}
	in.answering = true
	args, held := make([]any, count), 0
	for i := range args {
		args[i] = in.fromGuest(value(binary.LittleEndian.Uint64(in.read(argv+uint32(8*i), 8))), &held)
	}
	result, err := in.host.Answer(args)
	check(err)
	answer := in.toGuest(result)
	in.host.Release(held)
	in.answering = false
	return answer
}
