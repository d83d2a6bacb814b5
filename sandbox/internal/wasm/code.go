package wasm

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// The opcodes that callers write.
const (
	Unreachable = 0x00
	Loop        = 0x03
	End         = 0x0b
	BrIf        = 0x0d
	Return      = 0x0f
	Call        = 0x10
	Drop        = 0x1a
	LocalGet    = 0x20
	LocalSet    = 0x21
	LocalTee    = 0x22
	GlobalSet   = 0x24
	I64Load     = 0x29
	I32Store    = 0x36
	I64Store    = 0x37
	I32Const    = 0x41
	I64Const    = 0x42
	I32Add      = 0x6a
	I64Shl      = 0x86
	I64ExtendU  = 0xad
	// NoResult is the type of a block that leaves nothing on the stack.
	NoResult = 0x40
)

const (
	opNop          = 0x01
	opBlock        = 0x02
	opIf           = 0x04
	opElse         = 0x05
	opBr           = 0x0c
	opBrTable      = 0x0e
	opCallIndirect = 0x11
	opSelect       = 0x1b
	opGlobalGet    = 0x23
	opFirstLoad    = 0x28
	opI32Load8U    = 0x2d
	opLastStore    = 0x3e
	opMemorySize   = 0x3f
	opF32Const     = 0x43
	opF64Const     = 0x44
	opFirstNumeric = 0x45
	opI64GeS       = 0x59
	opI64Sub       = 0x7d
	opI64ShrU      = 0x88
	opLastNumeric  = 0xc4
	opPrefixed     = 0xfc
	opVector       = 0xfd

	prefixedCopy = 10
	prefixedFill = 11
)

// An instruction is one opcode with its immediates.
type instruction struct {
	opcode byte
	// operand is the index of a callee, type, local or global, the alignment of a load or store, the value of an
	// I32Const, or what follows opPrefixed or opVector.
	operand uint32
	// offset is what a load or store adds to its address.
	offset uint32
	bytes  []byte
}

// walk calls visit for each instruction of code, in order.
func walk(code []byte, visit func(instruction)) error {
	r := reader{rest: code}
	for len(r.rest) > 0 {
		start := r.rest
		next := readInstruction(&r)
		if r.err != nil {
			return r.err
		}
		next.bytes = start[:len(start)-len(r.rest)]
		visit(next)
	}
	return nil
}

func readInstruction(r *reader) instruction {
	next := instruction{opcode: r.byte()}
	switch op := next.opcode; {
	case op <= opNop, op == opElse, op == End, op == Return, op == Drop, op == opSelect:
	case op >= opFirstNumeric && op <= opLastNumeric:
	case op == Call, op >= LocalGet && op <= GlobalSet:
		next.operand = r.uint()
	case op == I32Const:
		next.operand = uint32(r.int())
	case op >= opBlock && op <= opIf:
		// Anything but a negative number of one byte would be the index of a type, which Link does not renumber.
		if blockType := r.byte(); blockType&0xc0 != NoResult {
			r.fail(errors.New("unsupported block type"))
		}
	case op == opBr, op == BrIf, op >= opMemorySize && op <= I64Const:
		r.skipNumber()
	case op == opCallIndirect, op >= opFirstLoad && op <= opLastStore:
		next.operand = r.uint()
		next.offset = r.uint()
	case op == opBrTable:
		r.each(r.skipNumber)
		r.skipNumber()
	case op == opF32Const:
		r.take(4)
	case op == opF64Const:
		r.take(8)
	case op == opPrefixed:
		next.operand = r.uint()
		skipPrefixed(r, next.operand)
	case op == opVector:
		next.operand = r.uint()
		skipVector(r, next.operand)
	default:
		r.fail(fmt.Errorf("unsupported opcode %#x", op))
	}
	return next
}

func skipPrefixed(r *reader, operand uint32) {
	switch {
	case operand < 8: // The saturating conversions.
	case operand == prefixedCopy:
		r.take(2)
	case operand == prefixedFill:
		r.take(1)
	default:
		r.fail(fmt.Errorf("unsupported opcode %#x %d", opPrefixed, operand))
	}
}

// skipVector passes the immediates of a 128-bit instruction. Each of them takes constant time.
func skipVector(r *reader, operand uint32) {
	accessesMemory := operand <= 11 || operand >= 84 && operand <= 93
	namesLane := operand >= 21 && operand <= 34 || operand >= 84 && operand <= 91
	if accessesMemory {
		r.skipNumber()
		r.skipNumber()
	}
	switch {
	case namesLane:
		r.take(1)
	case operand == 12, operand == 13: // A constant and a shuffle.
		r.take(16)
	case operand > 255:
		r.fail(fmt.Errorf("unsupported opcode %#x %d", opVector, operand))
	}
}

// edit replaces each instruction of a function with what change returns for it.
func (f *Function) edit(change func(instruction) []byte) error {
	code := make([]byte, 0, len(f.Code))
	err := walk(f.Code, func(next instruction) { code = append(code, change(next)...) })
	f.Code = code
	return err
}

// Substitute replaces some code, which must occur exactly once in the function.
func (f *Function) Substitute(old, replacement []byte) error {
	if count := bytes.Count(f.Code, old); count != 1 {
		return fmt.Errorf("the code %x occurs %d times", old, count)
	}
	f.Code = bytes.Replace(f.Code, old, replacement, 1)
	return nil
}

// Redirect makes the function call another in place of callee, which it must call at least once.
func (f *Function) Redirect(callee, other uint32) error {
	err := fmt.Errorf("it does not call function %d", callee)
	malformed := f.edit(func(next instruction) []byte {
		if next.opcode != Call || next.operand != callee {
			return next.bytes
		}
		err = nil
		return Op(Call, other)
	})
	return errors.Join(malformed, err)
}

// BreakLoop makes one loop of the function run only once: where it would start over, it runs the code of instead.
// Loops are counted from zero, in the order in which they begin.
func (f *Function) BreakLoop(ordinal int, instead []byte) error {
	loops, depth := 0, 0
	err := fmt.Errorf("it has no loop %d", ordinal)
	malformed := f.edit(func(next instruction) []byte {
		if next.opcode == Loop {
			loops++
			if loops == ordinal+1 {
				// A branch to a block goes to its end.
				depth = 1
				return Op(opBlock, NoResult)
			}
		}
		switch {
		case depth == 0:
		case next.opcode >= opBlock && next.opcode <= opIf:
			depth++
		case next.opcode == End:
			depth--
			if depth == 0 {
				err = nil
				return slices.Concat(next.bytes, instead)
			}
		}
		return next.bytes
	})
	return errors.Join(malformed, err)
}
