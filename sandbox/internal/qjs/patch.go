package qjs

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/grotto-run/grotto/sandbox/internal/wasm"
)

// patchBinary is the C in the folder patch, compiled. Its functions replace the engine's slow and wrong ones.
//
//go:generate patch/build
//go:embed patch/patch.wasm
var patchBinary []byte

// What we know of the inside of the engine's interpreter: its locals, and which of its loops runs each instruction.
const (
	localCallee       = 1
	localPC           = 6
	localStackEnd     = 9
	localFrame        = 19
	localCFrame       = 20
	localVariables    = 23
	localArguments    = 24
	localFirstToFree  = 35
	dispatchLoop      = 8
	interpreterCBytes = 256
)

// stackPointer is the index of the global that holds the end of the C stack.
const stackPointer = 0

// initialPages is one more than the engine asks for, as a margin after its heap.
const initialPages = 4

// applyPatch links the patch into the engine. The names of its exports say what they replace, and those of its imports
// say what they call: see patch/quickjs.h.
func applyPatch(engine *wasm.Module) error {
	patch, err := wasm.Decode(patchBinary)
	if err != nil {
		return err
	}
	engine.SetMemory(initialPages)
	indices := make([]uint32, len(patch.Imports)+len(patch.Functions))
	// The originals are copied after the calls in them are redirected, and before they are overwritten.
	if err := placeFunctions(engine, patch, indices); err != nil {
		return err
	}
	for i, imported := range patch.Imports {
		if indices[i], err = resolveImport(engine, patch, imported); err != nil {
			return fmt.Errorf("import %s %s: %w", imported.Module, imported.Name, err)
		}
	}
	return engine.Link(patch, indices)
}

// placeFunctions gives each function that the patch defines an index in the engine.
func placeFunctions(engine, patch *wasm.Module, indices []uint32) error {
	names := map[uint32]string{}
	for _, export := range patch.Exports {
		if export.Kind == wasm.KindFunction {
			names[export.Index] = export.Name
		}
	}
	for i := len(patch.Imports); i < len(indices); i++ {
		name := names[uint32(i)]
		if name == "settle" {
			isSettle := func(export wasm.Export) bool { return export.Name == exportSettle.name() }
			indices[i] = engine.Exports[slices.IndexFunc(engine.Exports, isSettle)].Index
			continue
		}
		numbers, err := functionNumbers(strings.Replace(name, " in ", " ", 1))
		if err != nil {
			return err
		}
		if len(numbers) == 1 {
			indices[i] = numbers[0]
			continue
		}
		indices[i] = engine.Add(wasm.Function{})
		for j := 1; j < len(numbers); j++ {
			if err := engine.Function(numbers[j]).Redirect(numbers[0], indices[i]); err != nil {
				return fmt.Errorf("export %s: %w", name, err)
			}
		}
	}
	return nil
}

func functionNumbers(list string) ([]uint32, error) {
	var numbers []uint32
	for field := range strings.FieldsSeq(list) {
		number, err := strconv.ParseUint(field, 10, 32)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, uint32(number))
	}
	return numbers, nil
}

// resolveImport returns the index in the engine of a function that the patch calls.
func resolveImport(engine, patch *wasm.Module, imported wasm.Import) (uint32, error) {
	switch imported.Module + " " + imported.Name {
	case "rewrite data":
		return engine.Append(wasm.Type{}, append(patch.DataAsCode(), wasm.End)), nil
	case "rewrite step":
		step, err := singleStep(*engine.Function(funcInterpreter))
		return engine.Add(step), err
	}
	number, err := strconv.ParseUint(imported.Name, 10, 32)
	if err == nil && imported.Module == "original" {
		return engine.Add(*engine.Function(uint32(number))), nil
	}
	return uint32(number), err
}

// singleStep turns the engine's interpreter into one that runs a single instruction of a suspended frame.
func singleStep(interpreter wasm.Function) (wasm.Function, error) {
	op := wasm.Op
	storeInFrame := func(local, offset uint32) []byte {
		return slices.Concat(op(wasm.LocalGet, localFrame), op(wasm.LocalGet, local), op(wasm.I32Store, 0, offset))
	}
	returnEarly := slices.Concat(
		storeInFrame(localPC, framePC),
		storeInFrame(localStackEnd, frameStackEnd),
		op(wasm.LocalGet, localCFrame), op(wasm.I32Const, interpreterCBytes), op(wasm.I32Add),
		op(wasm.GlobalSet, stackPointer),
		op(wasm.I64Const, tagUninitialized), op(wasm.I64Const, 32), op(wasm.I64Shl), op(wasm.Return))

	// A suspended frame owns its arguments, but ours may not. So it must free only from its variables on.
	freeFromArguments := slices.Concat(op(wasm.LocalTee, localArguments), op(wasm.LocalSet, localFirstToFree))
	freeFromVariables := slices.Concat(
		op(wasm.LocalSet, localArguments), op(wasm.LocalGet, localVariables), op(wasm.LocalSet, localFirstToFree))
	// A derived constructor looks at the callee, which on resuming is the address of the frame's state.
	restoreCallee := slices.Concat(
		op(wasm.LocalGet, localFrame), op(wasm.I64Load, 0, frameFunction), op(wasm.LocalSet, localCallee))

	err := errors.Join(
		interpreter.Substitute(freeFromArguments, slices.Concat(freeFromVariables, restoreCallee)),
		interpreter.BreakLoop(dispatchLoop, returnEarly))
	return interpreter, err
}
