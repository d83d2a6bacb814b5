//go:build !linux

package memory

import (
	"os"
	"slices"
)

// A Linear is one guest's memory.
type Linear struct {
	image *Image
	bytes []byte
	// size is what it started with.
	size int
}

// New returns a copy of an image, or an empty memory for nil.
func New(image *Image) (*Linear, error) {
	memory := new(Linear)
	if image != nil {
		memory.image, memory.size = image.whole(), image.Size
		memory.Grow(image.Size)
		memory.Reset(0)
	}
	return memory, nil
}

// Grow returns the first size bytes, or nil if a memory cannot be that large.
func (l *Linear) Grow(size int) []byte {
	if size > MaxBytes {
		return nil
	}
	if size > len(l.bytes) {
		l.bytes = slices.Grow(l.bytes, size-len(l.bytes))[:size]
	}
	return l.bytes[:size:size]
}

// Free returns the memory to the system. It may be called again.
func (l *Linear) Free() { l.bytes = nil }

// Resident returns the bytes that a memory keeps from the system after a reset.
func (l *Linear) Resident() int { return len(l.bytes) }

// Reset makes the memory equal to its image again, or reports that it cannot.
func (l *Linear) Reset(_ int) bool {
	if l.image == nil || len(l.bytes) != l.size {
		return false
	}
	for address := 0; address < len(l.bytes); address += os.Getpagesize() {
		l.image.restorePage(l.bytes, address)
	}
	return true
}
