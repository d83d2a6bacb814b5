package pdf

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"reflect"
	"strings"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// scratchBytes is the room for what a function returns through pointers, and so bounds a title or a form's value.
const scratchBytes = 1 << 20

// A library calls PDFium's C functions. go-pdfium sets the module up, but its wrappers allocate for each argument and
// name each handle with a UUID, which is too slow for several calls on every character.
type library struct {
	module    reflect.Value
	memory    api.Memory
	functions map[string]api.Function
	stack     [8]uint64
	// scratch is the address of scratchBytes in the module's memory.
	scratch uint64
	// err is the first trap. After it, every call returns 0.
	err error
}

// start returns a library, and whether it came from the cache.
func start(cacheDir string) (lib *library, wasCached bool, err error) {
	if cacheDir != "" && removeDamaged(cacheDir) == nil {
		lib, err = instantiate(cacheDir)
		if err == nil && !recordChecksums(cacheDir) {
			return lib, true, nil
		}
	}
	if lib == nil {
		// There is no cache, or it cannot be written to.
		lib, err = instantiate("")
	}
	return lib, false, err
}

func instantiate(cacheDir string) (*library, error) {
	config := wazero.NewRuntimeConfig().
		WithMemoryLimitPages(maxMemoryBytes / (64 << 10)).
		WithDebugInfoEnabled(false).
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling)
	if cacheDir != "" {
		cache, err := wazero.NewCompilationCacheWithDir(cacheDir)
		if err != nil {
			return nil, err
		}
		config = config.WithCompilationCache(cache)
	}
	pool, err := webassembly.Init(webassembly.Config{
		Context:       experimental.WithCompilationWorkers(context.Background(), 2),
		MaxIdle:       1,
		MaxTotal:      1,
		FSConfig:      wazero.NewFSConfig(), // Left nil, it would mount the whole disk.
		RuntimeConfig: config,
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
	if err != nil {
		return nil, err
	}
	instance, err := pool.GetInstance(maxTime)
	if err != nil {
		return nil, err
	}
	// The field and its methods are exported, but their types are in an internal package.
	module := reflect.ValueOf(instance.GetImplementation()).Elem().FieldByName("Module")
	memory, ok := module.MethodByName("Memory").Call(nil)[0].Interface().(api.Memory)
	if !ok {
		return nil, errors.New("go-pdfium does not give its module's memory")
	}
	lib := &library{module: module, memory: memory, functions: map[string]api.Function{}}
	lib.scratch = lib.call("malloc", scratchBytes)
	return lib, lib.err
}

// call returns a function's result as it is: a pointer, a boolean or the bits of a float.
func (l *library) call(name string, args ...uint64) uint64 {
	if l.err != nil {
		return 0
	}
	function := l.functions[name]
	if function == nil {
		found := l.module.MethodByName("ExportedFunction").Call([]reflect.Value{reflect.ValueOf(name)})
		function = found[0].Interface().(api.Function)
		l.functions[name] = function
	}
	copy(l.stack[:], args)
	l.err = function.CallWithStack(context.Background(), l.stack[:])
	if l.err != nil {
		return 0
	}
	return l.stack[0]
}

// handle calls a function that returns a pointer, which is 0 for none.
func (l *library) handle(name string, args ...uint64) uint64 {
	return uint64(uint32(l.call(name, args...)))
}

// integer calls a function that returns a number or a boolean.
func (l *library) integer(name string, args ...uint64) int { return int(int32(l.call(name, args...))) }

// count calls a function that returns a count, or -1 for a failure.
func (l *library) count(name string, args ...uint64) uint64 {
	return uint64(max(0, l.integer(name, args...)))
}

// text calls a function whose last arguments are a buffer for UTF-16 and its size.
func (l *library) text(name string, args ...uint64) string {
	data := l.buffer(name, args...)
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(data[2*i:])
	}
	return strings.TrimRight(string(utf16.Decode(units)), "\x00")
}

// ascii is text for a function that fills its buffer with bytes.
func (l *library) ascii(name string, args ...uint64) string {
	return string(bytes.TrimRight(l.buffer(name, args...), "\x00"))
}

func (l *library) buffer(name string, args ...uint64) []byte {
	size := l.count(name, append(args, l.scratch, scratchBytes)...)
	if size > scratchBytes {
		return nil
	}
	data, _ := l.memory.Read(uint32(l.scratch), uint32(size))
	return data
}

// place copies data and a final zero into the module for good. It returns 0 if there is no room.
func (l *library) place(data []byte) uint64 {
	address := l.handle("malloc", uint64(len(data)+1))
	if address != 0 {
		l.memory.Write(uint32(address), data)
		l.memory.WriteByte(uint32(address)+uint32(len(data)), 0)
	}
	return address
}

// float returns a C float from the scratch space, by its index.
func (l *library) float(index uint32) float64 {
	value, _ := l.memory.ReadFloat32Le(uint32(l.scratch) + 4*index)
	return bounded(float64(value))
}

// double returns a C double from the scratch space, by its index.
func (l *library) double(index uint32) float64 {
	value, _ := l.memory.ReadFloat64Le(uint32(l.scratch) + 8*index)
	return bounded(value)
}

// bounded keeps a file's numbers finite, so that they can be sorted and rounded.
func bounded(value float64) float64 {
	if math.IsNaN(value) {
		return 0
	}
	return max(-1e6, min(value, 1e6))
}
