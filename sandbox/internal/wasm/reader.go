package wasm

import (
	"encoding/binary"
	"errors"
	"fmt"
)

var (
	errTruncated       = errors.New("the binary ends too soon")
	errMalformedNumber = errors.New("a number is malformed")
)

// A reader consumes bytes. After its first failure it is empty and reads zeros.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.rest = nil
}

func (r *reader) take(count uint32) []byte {
	if uint64(count) > uint64(len(r.rest)) {
		r.fail(errTruncated)
		return nil
	}
	taken := r.rest[:count:count]
	r.rest = r.rest[count:]
	return taken
}

func (r *reader) byte() byte {
	if taken := r.take(1); taken != nil {
		return taken[0]
	}
	return 0
}

func (r *reader) expect(want byte, what string) {
	if got := r.byte(); got != want {
		r.fail(fmt.Errorf("unsupported %s: byte %#x, not %#x", what, got, want))
	}
}

// uint reads an unsigned LEB128 number. It also reads a signed one that is not negative.
func (r *reader) uint() uint32 {
	value, length := binary.Uvarint(r.rest)
	if length <= 0 || value > 1<<32-1 {
		r.fail(errMalformedNumber)
		return 0
	}
	r.rest = r.rest[length:]
	return uint32(value)
}

// int reads a signed LEB128 number.
func (r *reader) int() int64 {
	var value int64
	for shift := 0; shift < 64; shift += 7 {
		next := r.byte()
		if next&0x80 == 0 {
			// The top bit of the last group is the sign.
			return value | int64(int8(next<<1)>>1)<<shift
		}
		value |= int64(next&0x7f) << shift
	}
	r.fail(errMalformedNumber)
	return 0
}

// skipNumber passes a LEB128 number of any sign and width.
func (r *reader) skipNumber() {
	for r.byte()&0x80 != 0 {
		continue
	}
}

// sized reads bytes that follow their length.
func (r *reader) sized() []byte { return r.take(r.uint()) }

// each calls read once for each item of a vector.
func (r *reader) each(read func()) {
	for count := r.uint(); count > 0 && r.err == nil; count-- {
		read()
	}
}

// offset reads the constant expression that places a segment.
func (r *reader) offset() uint32 {
	r.expect(I32Const, "offset")
	value := r.uint()
	r.expect(End, "offset")
	return value
}
