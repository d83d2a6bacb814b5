package wasm

import (
	"fmt"
	"slices"
)

// bytesPerUnitLog2 prices a bulk copy: 16 bytes cost what one turn of a loop does.
const bytesPerUnitLog2 = 4

// Meter makes the module run the code of pause after each so many units of
// work, whatever its memory holds. A turn of a loop costs a unit, as does
// entering a function that could recur, and bulk copies cost by their size.
// All other work is straight-line code, which the module's own size bounds.
func (m *Module) Meter(units uint32, pause []byte) error {
	recurring, err := m.recurring()
	if err != nil {
		return err
	}
	fuel := uint32(len(m.Globals))
	length := fuel + 1
	m.Globals = append(m.Globals, Global{I64, units}, Global{Type: I32})
	refuel := m.Append(Type{}, slices.Concat(pause, Op(I64Const, units), Op(GlobalSet, fuel), Op(End)))

	// After a pause the loop starts over, so that its body never follows a call and can keep its
	// registers. The pause is the else, which wazero lays out of the way.
	spendOne := slices.Concat(
		Op(opGlobalGet, fuel), Op(I64Const, 1), Op(opI64Sub), Op(GlobalSet, fuel),
		Op(opGlobalGet, fuel), Op(I64Const, 0), Op(opI64GeS),
		Op(opIf, NoResult), Op(opElse), Op(Call, refuel), Op(opBr, 1), Op(End))
	spendByLength := slices.Concat(
		Op(GlobalSet, length),
		Op(opGlobalGet, fuel), Op(opGlobalGet, length), Op(I64ExtendU), Op(I64Const, bytesPerUnitLog2), Op(opI64ShrU),
		Op(opI64Sub), Op(GlobalSet, fuel),
		Op(opGlobalGet, length))

	for i, recurs := range recurring {
		var code []byte
		if recurs {
			code = slices.Concat(Op(Loop, NoResult), spendOne, Op(End))
		}
		err := walk(m.Functions[i].Code, func(next instruction) {
			if next.opcode == opPrefixed && next.operand >= prefixedCopy {
				code = append(code, spendByLength...)
			}
			code = append(code, next.bytes...)
			if next.opcode == Loop {
				code = append(code, spendOne...)
			}
		})
		if err != nil {
			return err
		}
		m.Functions[i].Code = code
	}
	return nil
}

// recurring marks enough functions that every cycle of calls enters one. A cycle
// with an indirect call enters a function of the table that calls on, and any
// other has an edge that a depth-first search finds leading back up its path.
func (m *Module) recurring() ([]bool, error) {
	local := func(index uint32) (int, bool) {
		i := int(index) - len(m.Imports)
		return i, i >= 0 && i < len(m.Functions)
	}
	callees := make([][]int, len(m.Functions))
	callsOn := make([]bool, len(m.Functions))
	for i, function := range m.Functions {
		err := walk(function.Code, func(next instruction) {
			callsOn[i] = callsOn[i] || next.opcode == Call || next.opcode == opCallIndirect
			if callee, ok := local(next.operand); ok && next.opcode == Call {
				callees[i] = append(callees[i], callee)
			}
		})
		if err != nil {
			return nil, fmt.Errorf("function %d: %w", len(m.Imports)+i, err)
		}
	}

	marked := make([]bool, len(m.Functions))
	for _, index := range m.Indirect {
		if i, ok := local(index); ok {
			marked[i] = callsOn[i]
		}
	}
	seen, onPath := make([]bool, len(marked)), make([]bool, len(marked))
	var search func(int)
	search = func(i int) {
		marked[i] = marked[i] || onPath[i]
		if seen[i] {
			return
		}
		seen[i], onPath[i] = true, true
		for _, callee := range callees[i] {
			search(callee)
		}
		onPath[i] = false
	}
	for i := range marked {
		search(i)
	}
	return marked, nil
}
