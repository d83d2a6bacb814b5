// Package wasm reads, changes and writes the part of WebAssembly's binary
// format that a C compiler produces. It refuses whatever else it meets, so that
// nothing passes through unexamined. It does not validate: wazero does.
package wasm

import (
	"bytes"
	"errors"
	"fmt"
)

const header = "\x00asm\x01\x00\x00\x00"

const (
	sectionCustom = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
	sectionDataCount
)

// The kinds of export.
const (
	KindFunction = 0
	KindMemory   = 2
	KindGlobal   = 3
)

// The types of value.
const (
	I32 = 0x7f
	I64 = 0x7e
)

// A Module is a decoded binary, without its custom sections.
type Module struct {
	Types     []Type
	Imports   []Import
	Functions []Function
	Globals   []Global
	Exports   []Export
	// Data is the initial content of memory. Encode leaves it out.
	Data []Segment

	// Indirect lists the functions in the table.
	Indirect []uint32

	table, memory, elements []byte
}

// A Type is a function's signature.
type Type struct{ Params, Results []byte }

// An Import is an imported function.
type Import struct {
	Module, Name string
	Type         uint32
}

// A Function is one that the module defines. Functions are numbered after imports.
type Function struct {
	Type uint32
	// Locals is the encoded declaration of its locals, and may be empty.
	Locals []byte
	Code   []byte
}

// A Global is a mutable integer.
type Global struct {
	Type    byte
	Initial uint32
}

// An Export names a function, a memory or a global.
type Export struct {
	Name  string
	Kind  byte
	Index uint32
}

// A Segment is bytes at an address.
type Segment struct {
	Address uint32
	Bytes   []byte
}

// Decode reads a binary. The module shares its bytes.
func Decode(binary []byte) (*Module, error) {
	rest, ok := bytes.CutPrefix(binary, []byte(header))
	if !ok {
		return nil, errors.New("not a WebAssembly binary")
	}
	module := new(Module)
	file := reader{rest: rest}
	for len(file.rest) > 0 {
		id := file.byte()
		section := reader{rest: file.sized()}
		module.decodeSection(id, &section)
		if section.err != nil {
			return nil, fmt.Errorf("section %d: %w", id, section.err)
		}
	}
	return module, file.err
}

func (m *Module) decodeSection(id byte, r *reader) {
	switch id {
	case sectionCustom, sectionDataCount:
	case sectionType:
		r.each(func() {
			r.expect(0x60, "type")
			m.Types = append(m.Types, Type{r.sized(), r.sized()})
		})
	case sectionImport:
		r.each(func() {
			module, name := string(r.sized()), string(r.sized())
			r.expect(KindFunction, "import")
			m.Imports = append(m.Imports, Import{module, name, r.uint()})
		})
	case sectionFunction:
		r.each(func() { m.Functions = append(m.Functions, Function{Type: r.uint()}) })
	case sectionTable:
		m.table = r.rest
	case sectionMemory:
		m.memory = r.rest
	case sectionGlobal:
		r.each(func() {
			r.expect(I32, "global")
			r.expect(1, "global")
			m.Globals = append(m.Globals, Global{I32, r.offset()})
		})
	case sectionExport:
		r.each(func() { m.Exports = append(m.Exports, Export{string(r.sized()), r.byte(), r.uint()}) })
	case sectionElement:
		m.elements = r.rest
		r.each(func() {
			r.expect(0, "element segment")
			r.offset()
			r.each(func() { m.Indirect = append(m.Indirect, r.uint()) })
		})
	case sectionCode:
		m.decodeCode(r)
	case sectionData:
		r.each(func() {
			r.expect(0, "data segment")
			m.Data = append(m.Data, Segment{r.offset(), r.sized()})
		})
	default:
		r.fail(errors.New("unsupported section"))
	}
}

func (m *Module) decodeCode(r *reader) {
	if count := r.uint(); int(count) != len(m.Functions) {
		r.fail(fmt.Errorf("%d bodies for %d functions", count, len(m.Functions)))
	}
	for i := range m.Functions {
		whole := r.sized()
		body := reader{rest: whole}
		body.each(func() { body.uint(); body.byte() })
		if body.err != nil {
			r.fail(body.err)
			return
		}
		m.Functions[i].Locals, m.Functions[i].Code = whole[:len(whole)-len(body.rest)], body.rest
	}
}

// Append adds a function, which shifts no index, and returns its own.
func (m *Module) Append(signature Type, code []byte) uint32 {
	m.Types = append(m.Types, signature)
	return m.Add(Function{Type: uint32(len(m.Types) - 1), Code: code})
}

// SetMemory declares one memory, which starts with some pages and has no maximum.
func (m *Module) SetMemory(pages uint32) { m.memory = appendUint([]byte{1, 0}, pages) }

// Function returns the defined function with an index.
func (m *Module) Function(index uint32) *Function { return &m.Functions[int(index)-len(m.Imports)] }

// DefineImports turns all but the first keep imports into functions with the
// given code, which shifts no index.
func (m *Module) DefineImports(keep int, code func(Import) []byte) {
	var defined []Function
	for _, imported := range m.Imports[keep:] {
		defined = append(defined, Function{Type: imported.Type, Code: code(imported)})
	}
	m.Imports, m.Functions = m.Imports[:keep], append(defined, m.Functions...)
}
