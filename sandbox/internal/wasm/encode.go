package wasm

import "encoding/binary"

// Encode writes the module, without its Data.
func (m *Module) Encode() []byte {
	out := []byte(header)
	section := func(id byte, content []byte) {
		if content != nil {
			out = appendSized(append(out, id), content)
		}
	}
	section(sectionType, vector(m.Types, func(b []byte, t Type) []byte {
		return appendSized(appendSized(append(b, 0x60), t.Params), t.Results)
	}))
	section(sectionImport, vector(m.Imports, func(b []byte, i Import) []byte {
		b = appendSized(appendSized(b, []byte(i.Module)), []byte(i.Name))
		return appendUint(append(b, KindFunction), i.Type)
	}))
	section(sectionFunction, vector(m.Functions, func(b []byte, f Function) []byte { return appendUint(b, f.Type) }))
	section(sectionTable, m.table)
	section(sectionMemory, m.memory)
	section(sectionGlobal, vector(m.Globals, func(b []byte, g Global) []byte {
		constant := byte(I32Const)
		if g.Type == I64 {
			constant = I64Const
		}
		return append(append(append(b, g.Type, 1), Op(constant, g.Initial)...), End)
	}))
	section(sectionExport, vector(m.Exports, func(b []byte, e Export) []byte {
		return appendUint(append(appendSized(b, []byte(e.Name)), e.Kind), e.Index)
	}))
	section(sectionElement, m.elements)
	section(sectionCode, vector(m.Functions, func(b []byte, f Function) []byte {
		if len(f.Locals) == 0 {
			f.Locals = []byte{0}
		}
		b = appendUint(b, uint32(len(f.Locals)+len(f.Code)))
		return append(append(b, f.Locals...), f.Code...)
	}))
	return out
}

// Op encodes one instruction. The immediate of a constant is read as a signed number of 32 bits.
func Op(opcode byte, immediates ...uint32) []byte {
	out := []byte{opcode}
	for _, immediate := range immediates {
		if opcode == I32Const || opcode == I64Const {
			out = appendInt(out, int32(immediate))
		} else {
			out = appendUint(out, immediate)
		}
	}
	return out
}

// appendInt appends a signed LEB128 number.
func appendInt(out []byte, value int32) []byte {
	for ; value < -64 || value >= 64; value >>= 7 {
		out = append(out, byte(value)|0x80)
	}
	return append(out, byte(value)&0x7f)
}

func vector[T any](items []T, appendItem func([]byte, T) []byte) []byte {
	out := appendUint(nil, uint32(len(items)))
	for _, item := range items {
		out = appendItem(out, item)
	}
	return out
}

func appendUint(out []byte, value uint32) []byte { return binary.AppendUvarint(out, uint64(value)) }

func appendSized(out, content []byte) []byte {
	return append(appendUint(out, uint32(len(content))), content...)
}
