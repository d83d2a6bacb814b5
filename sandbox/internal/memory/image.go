// Package memory gives guests linear memories that start as a copy of an image,
// and can be made so again for the cost of what a call wrote.
package memory

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"

	"github.com/grotto-run/grotto/internal/base/userfile"
)

const (
	// PageBytes is WebAssembly's page, a multiple of every system's.
	PageBytes = 64 << 10
	// MaxBytes is the most that a memory can grow to.
	MaxBytes = 2 << 30
	// minGapBytes is the shortest run of zeros worth a mapping of its own.
	minGapBytes = 4 * PageBytes
)

var errDamaged = errors.New("the snapshot is damaged")

// An Image is the content of a memory at one moment.
//
// Its file holds the extents end to end, then the note, then 32-bit words: the
// address and length of each extent, their count, the note's length, the memory's
// size and a CRC-32 of all before it.
type Image struct {
	// Size is the memory's length in bytes.
	Size int
	// Note is what the image's maker stored with it. It lasts until the image is closed.
	Note []byte
	// extents are the parts that are not all zero, in order.
	extents []extent
	content
}

type extent struct{ address, length, offset int }

// Capture makes an image of a memory. It is kept in a file at path if that can
// be written, and otherwise in memory.
func Capture(memory, note []byte, path string) (*Image, error) {
	encoded := encode(memory, note)
	if path != "" && userfile.WriteFile(path, encoded) == nil {
		if image, err := Open(path); err == nil {
			return image, nil
		}
	}
	stored, err := contentInMemory(encoded)
	if err != nil {
		return nil, err
	}
	return decode(stored)
}

// Open reads an image that [Capture] wrote, and fails if it is damaged.
func Open(path string) (*Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	stored, err := contentOfFile(file)
	if err != nil {
		return nil, err
	}
	return decode(stored)
}

// Resident returns the bytes of memory that the image keeps from the system.
func (i *Image) Resident() int {
	if i.onDisk {
		return 0
	}
	return len(i.data)
}

func encode(memory, note []byte) []byte {
	var extents []extent
	zeros, total := make([]byte, PageBytes), 0
	for address := 0; address < len(memory); address += PageBytes {
		if bytes.Equal(memory[address:address+PageBytes], zeros) {
			continue
		}
		if n := len(extents); n == 0 || address-extents[n-1].address-extents[n-1].length >= minGapBytes {
			extents = append(extents, extent{address: address})
		}
		last := &extents[len(extents)-1]
		total += address + PageBytes - last.address - last.length
		last.length = address + PageBytes - last.address
	}
	out := make([]byte, 0, total+len(note)+8*len(extents)+16)
	var words []int
	for _, e := range extents {
		out = append(out, memory[e.address:e.address+e.length]...)
		words = append(words, e.address, e.length)
	}
	out = append(out, note...)
	for _, word := range append(words, len(extents), len(note), len(memory)) {
		out = binary.LittleEndian.AppendUint32(out, uint32(word))
	}
	return binary.LittleEndian.AppendUint32(out, crc32.ChecksumIEEE(out))
}

func decode(stored content) (*Image, error) {
	rest := stored.data
	pop := func() int {
		word := binary.LittleEndian.Uint32(rest[len(rest)-4:])
		rest = rest[:len(rest)-4]
		return int(word)
	}
	if len(rest) < 16 || pop() != int(crc32.ChecksumIEEE(stored.data[:len(stored.data)-4])) {
		stored.Close()
		return nil, errDamaged
	}
	image := &Image{Size: pop(), content: stored}
	noteLength := pop()
	image.extents = make([]extent, pop())
	offset := len(rest) - 8*len(image.extents) - noteLength
	image.Note = rest[offset : offset+noteLength]
	for i := len(image.extents) - 1; i >= 0; i-- {
		length, address := pop(), pop()
		offset -= length
		image.extents[i] = extent{address, length, offset}
	}
	return image, nil
}

// restore makes part, which lies at address in a memory, what it is in the image.
func (i *Image) restore(part []byte, address int) {
	for _, e := range i.extents {
		if gap := min(e.address-address, len(part)); gap > 0 {
			clear(part[:gap])
			part, address = part[gap:], address+gap
		}
		if len(part) == 0 {
			return
		}
		if skip := address - e.address; skip < e.length {
			copied := copy(part, i.data[e.offset+skip:e.offset+e.length])
			part, address = part[copied:], address+copied
		}
	}
	clear(part)
}
