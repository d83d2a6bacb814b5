package wasm

import (
	"fmt"
	"slices"
)

// MarginBytes is how much of each end of its memory a module must leave unused, for [Module.ShareBoundsChecks].
const MarginBytes = 1024

// ShareBoundsChecks lets wazero check the bounds of several loads and stores at once. It removes no check.
//
// wazero checks an access unless it has already checked the same address with an offset that is at least as large. So
// each constant that is added to an address moves into the offset, and a local that serves as an address is first
// read at the largest offset that is to come. wazero keeps the check of that read, and drops the read.
//
// A module that stays [MarginBytes] away from both ends of its memory behaves as before. Another may trap sooner.
func (m *Module) ShareBoundsChecks() error {
	for i := range m.Functions {
		if err := m.shareBoundsChecks(&m.Functions[i]); err != nil {
			return fmt.Errorf("function %d: %w", len(m.Imports)+i, err)
		}
	}
	return nil
}

// A step is an instruction, and what is known of it within its function.
type step struct {
	instruction
	// first is the step that computed its first operand, or nil if that is not known.
	first, previous *step
	// reach is set on a step that gives an address from a local. It is where the access ends, from that address.
	reach uint32
}

func (m *Module) shareBoundsChecks(function *Function) error {
	steps, err := trace(function.Code)
	if err != nil {
		return err
	}
	// Constant addresses become offsets from one local, which stays zero.
	zero := function.addLocal(m.Types[function.Type], I32)
	for i := range steps {
		if steps[i].isAccess() && steps[i].first != nil {
			steps[i].moveConstantsToOffset(zero)
		}
	}
	function.Code = addProbes(steps, farthestReaches(steps))
	return nil
}

// trace decodes code, and follows values through the operand stack as far as the next branch or call.
func trace(code []byte) ([]step, error) {
	steps := make([]step, 0, len(code)/2)
	if err := walk(code, func(next instruction) { steps = append(steps, step{instruction: next}) }); err != nil {
		return nil, err
	}
	var stack []*step
	for i := range steps {
		current := &steps[i]
		if i > 0 {
			current.previous = &steps[i-1]
		}
		pops, pushes, known := current.stackEffect()
		switch {
		case !known || pops > len(stack):
			stack = stack[:0]
		case pops > 0:
			current.first = stack[len(stack)-pops]
			stack = stack[:len(stack)-pops]
		}
		if pushes {
			stack = append(stack, current)
		}
	}
	return steps, nil
}

func (in instruction) stackEffect() (pops int, pushes, known bool) {
	between := func(low, high byte) bool { return in.opcode >= low && in.opcode <= high }
	switch op := in.opcode; {
	case op == LocalGet, op == opGlobalGet, between(I32Const, opF64Const):
		return 0, true, true
	case op == LocalSet, op == GlobalSet, op == Drop:
		return 1, false, true
	case between(I32Store, opLastStore):
		return 2, false, true
	case op == opSelect:
		return 3, true, true
	case between(0x46, 0x4f), between(0x51, 0x66): // The comparisons.
		return 2, true, true
	case between(I32Add, 0x78), between(0x7c, 0x8a), between(0x92, 0x98), between(0xa0, 0xa6): // The binary operators.
		return 2, true, true
	case op == LocalTee, in.isAccess(), between(opFirstNumeric, opLastNumeric):
		return 1, true, true
	}
	return 0, false, false
}

func (in instruction) isAccess() bool { return in.opcode >= opFirstLoad && in.opcode <= opLastStore }

// accessBytes returns the width of a load or store.
func (in instruction) accessBytes() uint32 {
	const loads, stores = "48481122112244", "484812124"
	return uint32((loads + stores)[in.opcode-opFirstLoad] - '0')
}

// moveConstantsToOffset simplifies the address of a load or store, and notes how far the access reaches from a local.
func (access *step) moveConstantsToOffset(zero uint32) {
	const maxConstant = 1 << 30
	if access.offset >= maxConstant {
		return
	}
	address := access.first
	// A sum wraps round and an offset does not. They agree here, since no address in use is below MarginBytes.
	for ; address.opcode == I32Add && address.first != nil; address = address.first {
		constant := address.previous
		if constant.opcode != I32Const || uint64(constant.operand)+uint64(access.offset) >= MarginBytes {
			break
		}
		access.offset += constant.operand
		address.bytes, constant.bytes = nil, nil
	}
	isConstant := address.opcode == I32Const && address.operand < maxConstant
	if isConstant {
		access.offset += address.operand
		address.instruction = instruction{opcode: LocalGet, operand: zero, bytes: Op(LocalGet, zero)}
	}
	access.bytes = Op(access.opcode, access.operand, access.offset)

	reach := access.offset + access.accessBytes()
	isLocal := address.opcode == LocalGet || address.opcode == LocalTee
	if isConstant || isLocal && reach <= MarginBytes {
		address.reach = reach
	}
}

// farthestReaches returns, for each step that gives an address, the largest reach from there until its local is set.
func farthestReaches(steps []step) []uint32 {
	reaches := make([]uint32, len(steps))
	toCome := map[uint32]uint32{}
	for i := len(steps) - 1; i >= 0; i-- {
		current := &steps[i]
		if current.reach > 0 {
			reaches[i] = max(current.reach, toCome[current.operand])
			toCome[current.operand] = reaches[i]
		}
		if current.opcode == LocalSet || current.opcode == LocalTee {
			delete(toCome, current.operand)
		}
	}
	return reaches
}

// addProbes encodes the steps, with a read of one byte wherever it would check more than the access that follows.
func addProbes(steps []step, reaches []uint32) []byte {
	var code []byte
	// checked holds the locals that were probed on every way to the current step.
	checked := map[uint32]bool{}
	for i := range steps {
		current := &steps[i]
		code = append(code, current.bytes...)
		switch current.opcode {
		case Loop, opElse, End:
			clear(checked)
		case LocalSet, LocalTee:
			delete(checked, current.operand)
		}
		if reaches[i] > current.reach && !checked[current.operand] {
			checked[current.operand] = true
			probe := slices.Concat(Op(LocalGet, current.operand), Op(opI32Load8U, 0, reaches[i]-1), Op(Drop))
			code = append(code, probe...)
		}
	}
	return code
}

// addLocal declares one more local in a function of the given signature, and returns its index.
func (f *Function) addLocal(signature Type, valueType byte) uint32 {
	index := uint32(len(signature.Params))
	var groups uint32
	var declared []byte
	if len(f.Locals) > 0 {
		r := reader{rest: f.Locals}
		groups = r.uint()
		declared = r.rest
		for range groups {
			index += r.uint()
			r.byte()
		}
	}
	f.Locals = slices.Concat(appendUint(nil, groups+1), declared, []byte{1, valueType})
	return index
}
