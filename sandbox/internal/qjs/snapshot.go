package qjs

import (
	"encoding/binary"
	"errors"

	"github.com/grotto-run/grotto/internal/meter"
	"github.com/grotto-run/grotto/sandbox/internal/memory"
	"github.com/grotto-run/grotto/sandbox/internal/wasm"
)

const (
	// stackBytes is the C stack, enough for JavaScript calls 3,500 deep.
	stackBytes = 1 << 20
	// stackMarginBytes is left for C code that does not check the stack.
	stackMarginBytes = 64 << 10
	// scratchBytes is the most that is passed to the guest without a malloc.
	scratchBytes = 32 << 10
	// headroomBytes is what a call can allocate before its memory must grow or be collected.
	headroomBytes = 2 << 20
)

// A layout is where things are in a guest. It is fixed before any untrusted code runs.
type layout struct {
	Runtime, Context, Stack, Scratch uint32
	// Kernel is the JavaScript function through which the host enters.
	Kernel uint64
}

// Boot starts a guest from nothing. The script must evaluate to a function that
// takes __host and returns the kernel: see [Instance.Enter].
func (e *Engine) Boot(host Host, name, script string) (in *Instance, err error) {
	module, err := wasm.Decode(original)
	if err != nil {
		return nil, err
	}
	in, err = e.instantiate(nil)
	if err != nil {
		return nil, err
	}
	in.host = host
	for _, segment := range module.Data {
		copy(in.bytes[segment.Address:], segment.Bytes)
	}
	if err := in.boot(name, script); err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

func (in *Instance) boot(name, script string) (err error) {
	defer catchHalt(&err)
	l := &in.layout
	l.Stack = in.malloc(stackBytes)
	in.setStack()
	l.Scratch = in.malloc(scratchBytes + 8*maxArguments)
	handle := uint32(in.call(exportNewQJS, 0, 0, 0, 0))
	l.Runtime, l.Context = in.word(handle), in.word(handle+4)
	binary.LittleEndian.PutUint32(in.read(l.Runtime+runtimeStackLimit, 4), l.Stack+stackMarginBytes)

	setUp := in.eval(name, script)
	if setUp.tag() == tagObject {
		proxy := in.withBytes("__host", func(name uint64) uint64 {
			return in.call(exportNewFunction, in.context(), proxySlot, name, 0, 0)
		})
		binary.LittleEndian.PutUint64(in.read(l.Scratch, 8), uint64(proxy))
		l.Kernel = in.call(exportCall, in.context(), uint64(setUp), uint64(undefined), 1, uint64(l.Scratch))
	}
	if value(l.Kernel).tag() != tagObject {
		return errors.New("the guest's own start-up script failed")
	}
	return nil
}

// Capture returns a snapshot of an idle guest, with a note. base is the snapshot that the guest
// began from, or nil. The guest's memory may grow first, but not past maxBytes.
func (in *Instance) Capture(
	note []byte, base *memory.Image, maxBytes int, work meter.Meter,
) (image *memory.Image, err error) {
	defer catchHalt(&err)
	in.call(exportSettle)
	if len(in.bytes)+headroomBytes+memory.PageBytes <= maxBytes {
		in.call(exportFree, uint64(in.malloc(headroomBytes)))
	}
	// The next collection is put off, since it would write to every object, and so to every page.
	inUse := in.word(in.layout.Runtime + runtimeMallocSize)
	binary.LittleEndian.PutUint32(in.read(in.layout.Runtime+runtimeGCThreshold, 4), inUse+inUse/2+headroomBytes)
	clear(in.read(in.layout.Stack, stackBytes))
	clear(in.read(in.layout.Scratch, scratchBytes))

	header, err := binary.Append(nil, binary.LittleEndian, in.layout)
	if err != nil {
		return nil, err
	}
	return memory.Capture(in.bytes, append(header, note...), base, work)
}

// Note returns the note that a snapshot was captured with.
func Note(image *memory.Image) []byte { return image.Note[binary.Size(layout{}):] }

// Restore makes a guest from a snapshot.
func (e *Engine) Restore(image *memory.Image) (*Instance, error) {
	var places layout
	if _, err := binary.Decode(image.Note, binary.LittleEndian, &places); err != nil {
		return nil, err
	}
	in, err := e.instantiate(image)
	if err != nil {
		return nil, err
	}
	in.layout = places
	return in, nil
}
