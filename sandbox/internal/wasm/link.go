package wasm

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
)

// Add appends a function that is already typed, and returns its index.
func (m *Module) Add(function Function) uint32 {
	m.Functions = append(m.Functions, function)
	return uint32(len(m.Imports) + len(m.Functions) - 1)
}

// Link copies the functions of another module into this one, whose memory, table and first global they then use.
//
// indices has an element for each function of other, imports first, which says what it is in this module. A defined
// function overwrites the one with that index. Link fails unless the two have the same signature, or the one that it
// overwrites has no code.
func (m *Module) Link(other *Module, indices []uint32) error {
	if len(other.Globals) > 1 || len(other.Indirect) > 0 {
		return fmt.Errorf("it has %d globals and %d functions in a table", len(other.Globals), len(other.Indirect))
	}
	firstType := uint32(len(m.Types))
	m.Types = append(m.Types, other.Types...)
	for i, function := range other.Functions {
		function.Type += firstType
		err := function.edit(func(next instruction) []byte {
			switch next.opcode {
			case Call:
				return Op(Call, indices[next.operand])
			case opCallIndirect:
				return Op(opCallIndirect, firstType+next.operand, 0)
			}
			return next.bytes
		})
		if err != nil {
			return err
		}
		index := indices[len(other.Imports)+i]
		if m.Function(index).Code != nil && !m.hasType(index, m.Types[function.Type]) {
			return fmt.Errorf("function %d has not the signature of its replacement", index)
		}
		*m.Function(index) = function
	}
	for i, imported := range other.Imports {
		if !m.hasType(indices[i], other.Types[imported.Type]) {
			return fmt.Errorf("%s %s is declared with the wrong signature", imported.Module, imported.Name)
		}
	}
	return nil
}

func (m *Module) hasType(index uint32, want Type) bool {
	got := m.Types[m.Function(index).Type]
	return bytes.Equal(got.Params, want.Params) && bytes.Equal(got.Results, want.Results)
}

// DataAsCode returns code that writes the module's Data into a memory of zeros. It may write up to three more zeros
// after a segment.
func (m *Module) DataAsCode() []byte {
	var code []byte
	for _, segment := range m.Data {
		address := segment.Address
		for part := range slices.Chunk(segment.Bytes, 4) {
			var word [4]byte
			copy(word[:], part)
			value := binary.LittleEndian.Uint32(word[:])
			code = append(code, slices.Concat(Op(I32Const, address), Op(I32Const, value), Op(I32Store, 0, 0))...)
			address += 4
		}
	}
	return code
}

// EmptyUnused takes the code out of each function that no export or table leads to. No index shifts.
func (m *Module) EmptyUnused() error {
	queue := slices.Clone(m.Indirect)
	for _, export := range m.Exports {
		if export.Kind == KindFunction {
			queue = append(queue, export.Index)
		}
	}
	used := make([]bool, len(m.Functions))
	for ; len(queue) > 0; queue = queue[1:] {
		i := int(queue[0]) - len(m.Imports)
		if i < 0 || used[i] {
			continue
		}
		used[i] = true
		err := walk(m.Functions[i].Code, func(next instruction) {
			if next.opcode == Call {
				queue = append(queue, next.operand)
			}
		})
		if err != nil {
			return err
		}
	}
	for i, function := range m.Functions {
		if !used[i] {
			m.Functions[i] = Function{Type: function.Type, Code: []byte{Unreachable, End}}
		}
	}
	return nil
}
