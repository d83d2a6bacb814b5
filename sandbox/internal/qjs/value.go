package qjs

import (
	"encoding/binary"
	"math"
	"unicode/utf16"
	"unicode/utf8"

	json "github.com/go-json-experiment/json/v1"
)

// A value is a JSValue: a float, or else a tag above 32 bits of payload.
type value uint64

const (
	tagFirst         = -9
	tagString        = -7
	tagObject        = -1
	tagInt           = 0
	tagBool          = 1
	tagUndefined     = 3
	tagUninitialized = 4
	tagException     = 6
	tagBigInt        = 7

	undefined   = value(tagUndefined) << 32
	floatOffset = 0x7ff8000a << 32
)

// A Ticket is a number that the guest can tell from any ordinary result.
type Ticket int32

// A Throw is a result that the guest is to throw.
type Throw struct{ Value any }

func (v value) tag() int32 { return int32(v >> 32) }

func intValue(number int) value { return value(uint32(number)) }

// read returns a view of guest memory, and halts if the guest lied about where.
func (in *Instance) read(address, length uint32) []byte {
	if uint64(address)+uint64(length) > uint64(len(in.bytes)) {
		check(&Crash{"it passed a pointer outside its memory"})
	}
	return in.bytes[address:][:length:length]
}

func (in *Instance) word(address uint32) uint32 {
	return binary.LittleEndian.Uint32(in.read(address, 4))
}

// fromGuest copies a value out, and adds what it charged for the copy to held.
func (in *Instance) fromGuest(v value, held *int) any {
	address := uint32(v)
	hold := func(bytes int) {
		check(in.host.Hold(bytes))
		*held += bytes
	}
	switch tag := v.tag(); {
	case tag == tagInt:
		return float64(int32(v))
	case tag == tagBool:
		return address != 0
	case tag == tagString:
		header := in.word(address + stringLength)
		wide := header >> 31
		units := in.read(in.textAddress(address), (header&math.MaxInt32)<<wide)
		hold(len(units))
		if wide == 1 {
			return fromUTF16(units)
		}
		return fromLatin1(units)
	case tag == tagObject && binary.LittleEndian.Uint16(in.read(address+objectClass, 2)) == classArrayBuffer:
		buffer := in.word(address + objectOpaque)
		data := in.read(in.word(buffer+bufferData), in.word(buffer+bufferLength))
		hold(len(data))
		return append([]byte{}, data...)
	case tag < tagFirst || tag > tagBigInt:
		return math.Float64frombits(uint64(v) + floatOffset)
	}
	return nil
}

// textAddress returns where the code units of a string lie.
func (in *Instance) textAddress(address uint32) uint32 {
	if in.word(address+stringFlags)&stringIsSlice != 0 {
		return in.word(address+sliceParent) + in.word(address+sliceOffset) + stringData
	}
	return address + stringData
}

func fromLatin1(units []byte) string {
	wide := 0
	for _, unit := range units {
		wide += int(unit >> 7)
	}
	if wide == 0 {
		return string(units)
	}
	text := make([]byte, 0, len(units)+wide)
	for _, unit := range units {
		text = utf8.AppendRune(text, rune(unit))
	}
	return string(text)
}

// fromUTF16 replaces each unpaired surrogate with U+FFFD.
func fromUTF16(units []byte) string {
	text := make([]byte, 0, len(units))
	for ; len(units) > 0; units = units[2:] {
		char := rune(binary.LittleEndian.Uint16(units))
		if utf16.IsSurrogate(char) && len(units) >= 4 {
			if pair := utf16.DecodeRune(char, rune(binary.LittleEndian.Uint16(units[2:]))); pair != utf8.RuneError {
				char, units = pair, units[2:]
			}
		}
		text = utf8.AppendRune(text, char)
	}
	return string(text)
}

func (in *Instance) toGuest(from any) value {
	switch from := from.(type) {
	case nil:
		return undefined
	case bool:
		if from {
			return tagBool<<32 | 1
		}
		return tagBool << 32
	case int:
		if from != int(int32(from)) {
			return in.toGuest(float64(from))
		}
		return intValue(from)
	case float64:
		if math.IsNaN(from) { // Other NaNs would read as tags.
			from = math.Float64frombits(0x7ff8 << 48)
		}
		return value(math.Float64bits(from) - floatOffset)
	case Ticket:
		return tagBigInt<<32 | intValue(int(from))
	case Throw:
		return value(in.call(exportThrow, in.context(), uint64(in.toGuest(from.Value))))
	case string:
		return in.construct(exportNewString, from)
	case []byte:
		return in.construct(exportNewBuffer, string(from))
	}
	text, err := json.Marshal(from)
	check(err)
	return in.construct(exportParseJSON, string(text))
}

// construct calls a C function of (context, bytes, length). JS_ParseJSON also
// takes a file name, for which the final NUL serves.
func (in *Instance) construct(function export, data string) value {
	return in.withBytes(data, func(address uint64) uint64 {
		return in.call(function, in.context(), address, uint64(len(data)), address+uint64(len(data)))
	})
}

// withBytes lends use the address of a copy of data, followed by a NUL.
func (in *Instance) withBytes(data string, use func(address uint64) uint64) value {
	address := in.layout.Scratch
	if len(data) >= scratchBytes {
		address = in.malloc(len(data) + 1)
	}
	place := in.read(address, uint32(len(data))+1)
	place[copy(place, data)] = 0
	result := use(uint64(address))
	if len(data) >= scratchBytes {
		in.call(exportFree, uint64(address))
	}
	return value(result)
}

func (in *Instance) malloc(size int) uint32 {
	address := uint32(in.call(exportMalloc, uint64(min(size, math.MaxInt32))))
	if address == 0 {
		check(&Crash{"the system has no memory for it"})
	}
	return address
}
