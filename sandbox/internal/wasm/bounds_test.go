package wasm

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/grotto-run/grotto/internal/testenv"
)

const pageBytes = 1 << 16

// memoryAfter compiles and runs a module's export f, and returns its memory, or the trap.
func memoryAfter(t *testing.T, module *Module) ([]byte, error) {
	engine := wazero.NewRuntime(t.Context())
	defer engine.Close(t.Context())
	instance, err := engine.Instantiate(t.Context(), module.Encode())
	testenv.OK(t, err)
	memory, _ := instance.Memory().Read(0, pageBytes)
	for i := range memory {
		memory[i] = byte(i * 7)
	}
	_, err = instance.ExportedFunction("f").Call(t.Context())
	return bytes.Clone(memory), err
}

// withLocals returns a module whose one function has some locals of type i32.
func withLocals(t *testing.T, count byte, code []byte) *Module {
	module := moduleOf(t, code)
	module.Functions[0].Locals = []byte{1, count, I32}
	return module
}

// randomAccesses returns code that copies about in memory, through three locals, and keeps to the margins.
func randomAccesses(random *rand.Rand) []byte {
	const firstI32Load, i32Store8, i32Store16 = 0x2c, 0x3a, 0x3b
	inside := func() []byte { return Op(I32Const, MarginBytes+64+random.Uint32N(pageBytes-3*MarginBytes)) }
	address := func() []byte {
		local := random.Uint32N(3)
		base := [][]byte{Op(LocalGet, local), Op(LocalGet, local), inside(), slices.Concat(inside(), Op(LocalTee, local))}
		code := base[random.IntN(len(base))]
		for range random.IntN(3) {
			code = slices.Concat(code, Op(I32Const, random.Uint32N(200)-32), Op(I32Add))
		}
		return code
	}
	var code []byte
	for local := range uint32(3) {
		code = slices.Concat(code, inside(), Op(LocalSet, local))
	}
	for range 30 {
		load := []byte{opFirstLoad, firstI32Load, firstI32Load + 3}[random.IntN(3)]
		store := []byte{I32Store, i32Store8, i32Store16}[random.IntN(3)]
		copying := slices.Concat(address(), address(), Op(load, 0, random.Uint32N(300)), Op(store, 0, random.Uint32N(300)))
		if random.IntN(4) == 0 {
			copying = slices.Concat(Op(I32Const, random.Uint32N(2)), Op(opIf, NoResult), copying, Op(End))
		}
		code = append(code, copying...)
	}
	return code
}

func TestSharedChecksChangeNoResult(t *testing.T) {
	for seed := range uint64(40) {
		module := withLocals(t, 3, randomAccesses(rand.New(rand.NewPCG(seed, 0))))
		want, err := memoryAfter(t, module)
		testenv.OK(t, err)
		testenv.OK(t, module.ShareBoundsChecks())
		got, err := memoryAfter(t, module)
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("seed %d leaves another memory, or traps: %v", seed, err)
		}
	}
}

func TestSharedChecksStillTrap(t *testing.T) {
	store := func(offset uint32) []byte {
		return slices.Concat(Op(LocalGet, 0), Op(I32Const, 1), Op(I32Store, 0, offset))
	}
	setLocal := func(address uint32) []byte { return slices.Concat(Op(I32Const, address), Op(LocalSet, 0)) }
	for name, code := range map[string][]byte{
		"the farther of two":  slices.Concat(setLocal(pageBytes-8), store(0), store(5)),
		"a local that moved":  slices.Concat(setLocal(0), store(0), store(64), setLocal(pageBytes), store(0)),
		"a constant address":  slices.Concat(Op(I32Const, pageBytes-3), Op(opFirstLoad, 0, 0), Op(Drop)),
		"a negative constant": slices.Concat(Op(I32Const, 1<<32-4), Op(opFirstLoad, 0, 8), Op(Drop)),
	} {
		t.Run(name, func(t *testing.T) {
			module := withLocals(t, 1, code)
			testenv.OK(t, module.ShareBoundsChecks())
			if _, err := memoryAfter(t, module); err == nil {
				t.Fatal("it did not trap")
			}
		})
	}
}
