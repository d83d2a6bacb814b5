package qjs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/grotto-run/grotto/sandbox/internal/wasm"
)

// unitsPerTick is the work between two looks at the budget: about 0.2 ms.
const unitsPerTick = 50_000

// The binary's one remaining import takes (context, this, count, arguments).
// With no context, the count says what is asked.
const (
	hostImport = 0
	askTick    = 0
	askClock   = 1
)

// proxySlot is the slot in the function table of the C function behind __host.
const proxySlot = 1

const errnoBadFile = 8

// An export is a function that the host calls.
type export int

const (
	exportNewQJS export = iota
	exportMalloc
	exportFree
	exportFreeValue
	exportNewString
	exportNewFunction
	exportThrow
	exportGetException
	exportCall
	exportEval
	exportParseJSON
	exportNewBuffer
	exportRunJobs
	// exportSettle does nothing until the patch replaces it.
	exportSettle
	exportProbe
	exportCount
)

func (e export) name() string { return string(rune('a' + e)) }

// A variant says which steps of the rewrite to leave out. All but the zero value are for tests to compare with.
type variant struct{ unpatched, unmetered bool }

// rewrite returns the binary that guests run. docs/engine.md gives the reasons for each step.
func rewrite(wanted variant) (*wasm.Module, error) {
	module, err := wasm.Decode(original)
	if err != nil {
		return nil, err
	}
	replaceImports(module)
	replaceExports(module)
	if !wanted.unpatched {
		if err := applyPatch(module); err != nil {
			return nil, fmt.Errorf("patching the JavaScript engine: %w", err)
		}
		if err := errors.Join(module.EmptyUnused(), module.ShareBoundsChecks()); err != nil {
			return nil, err
		}
	}
	if !wanted.unmetered {
		err = module.Meter(unitsPerTick, slices.Concat(askHost(askTick), wasm.Op(wasm.Drop)))
	}
	return module, err
}

// replaceImports makes WASI inert, and has __host call the one import that is left.
func replaceImports(module *wasm.Module) {
	op := wasm.Op
	module.DefineImports(hostImport+1, inertWASI)
	*module.Function(module.Indirect[proxySlot-1]) = wasm.Function{
		Type: module.Imports[hostImport].Type,
		Code: slices.Concat(op(wasm.LocalGet, 0), op(wasm.LocalGet, 1), op(wasm.LocalGet, 2), op(wasm.LocalGet, 3),
			op(wasm.Call, hostImport), op(wasm.End)),
	}
}

// replaceExports leaves only what the host uses.
func replaceExports(module *wasm.Module) {
	op := wasm.Op
	// runJobs(runtime, scratch) runs promise jobs until there are none.
	runJobs := module.Append(wasm.Type{Params: []byte{wasm.I32, wasm.I32}}, slices.Concat(
		op(wasm.Loop, wasm.NoResult), op(wasm.LocalGet, 0), op(wasm.LocalGet, 1), op(wasm.Call, funcExecutePendingJob),
		op(wasm.BrIf, 0), op(wasm.End), op(wasm.End)))

	module.Exports = []wasm.Export{
		{Name: "memory", Kind: wasm.KindMemory},
		{Name: "stack", Kind: wasm.KindGlobal, Index: stackPointer},
	}
	for e, index := range [exportCount]uint32{
		exportNewQJS:       funcNewQJS,
		exportMalloc:       funcMalloc,
		exportFree:         funcFree,
		exportFreeValue:    funcFreeValue,
		exportNewString:    funcNewStringLen,
		exportNewFunction:  funcNewCFunction,
		exportThrow:        funcThrow,
		exportGetException: funcGetException,
		exportCall:         funcCall,
		exportEval:         funcEval,
		exportParseJSON:    funcParseJSON,
		exportNewBuffer:    funcNewArrayBufferCopy,
		exportRunJobs:      runJobs,
		exportSettle:       module.Append(wasm.Type{}, op(wasm.End)),
		exportProbe:        module.Append(wasm.Type{}, op(wasm.End)),
	} {
		module.Exports = append(module.Exports, wasm.Export{Name: export(e).name(), Index: index})
	}
}

// inertWASI returns the code that stands in for a WASI function. Only the clock
// reaches the host: there are no files, no environment and no sleep.
func inertWASI(imported wasm.Import) []byte {
	op := wasm.Op
	success := slices.Concat(op(wasm.I32Const, 0), op(wasm.End))
	storeZero := func(pointer uint32) []byte {
		return slices.Concat(op(wasm.LocalGet, pointer), op(wasm.I32Const, 0), op(wasm.I32Store, 0, 0))
	}
	switch imported.Name {
	case "clock_time_get":
		return slices.Concat(op(wasm.LocalGet, 2), askHost(askClock), op(wasm.I64Store, 0, 0), success)
	case "environ_sizes_get":
		return slices.Concat(storeZero(0), storeZero(1), success)
	case "environ_get":
		return success
	case "proc_exit":
		return slices.Concat(op(wasm.Unreachable), op(wasm.End))
	}
	return slices.Concat(op(wasm.I32Const, errnoBadFile), op(wasm.End))
}

func askHost(what uint32) []byte {
	op := wasm.Op
	return slices.Concat(op(wasm.I32Const, 0), op(wasm.I64Const, 0), op(wasm.I32Const, what), op(wasm.I32Const, 0),
		op(wasm.Call, hostImport))
}

// outline returns a binary of the same shape as module, whose functions all trap.
func outline(module wasm.Module) []byte {
	module.Functions = slices.Clone(module.Functions)
	for i, function := range module.Functions {
		module.Functions[i] = wasm.Function{Type: function.Type, Code: []byte{wasm.Unreachable, wasm.End}}
	}
	return module.Encode()
}
