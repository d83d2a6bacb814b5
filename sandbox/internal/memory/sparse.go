package memory

import (
	"bytes"
	"encoding/binary"
	"os"
)

// A small program changes a few bytes in each of many pages of the base. So its image is sparse: it has no extents,
// and holds only runs of changed bytes. Each run is its address, its length and its bytes.
//
// A memory that is made from a sparse image, or reset, has only the base's content. So it can serve any such image.

const (
	// lineBytes is the unit of a run.
	lineBytes      = 32
	runHeaderBytes = 8
	// These bound a sparse image, since each call writes all its runs and then restores each page that they are in.
	maxSparseBytes = 128 << 10
	maxSparsePages = 96
)

// IsSparse reports whether a memory of the image needs [Image.Overlay] before each use.
func (i *Image) IsSparse() bool { return len(i.runs) > 0 }

// Overlay writes what a sparse image adds to its base. For any other image it does nothing.
func (i *Image) Overlay(memory []byte) {
	for runs := i.runs; len(runs) > 0; {
		address, length := binary.LittleEndian.Uint32(runs), binary.LittleEndian.Uint32(runs[4:])
		copy(memory[address:], runs[runHeaderBytes:][:length])
		runs = runs[runHeaderBytes+length:]
	}
}

// whole returns the image that a memory of this one is reset to.
func (i *Image) whole() *Image {
	if i.IsSparse() {
		return i.base
	}
	return i
}

// changedRuns returns the runs in which some extents of a memory differ from the base, or nil if there are too many.
func changedRuns(memory []byte, base *Image, extents []extent) (runs []byte) {
	pageBytes, pages := os.Getpagesize(), 0
	zeros := make([]byte, pageBytes)
	for _, e := range extents {
		for address := e.address; address < e.end(); address += pageBytes {
			now, before := memory[address:][:pageBytes], base.page(address)
			if before == nil {
				before = zeros
			}
			if bytes.Equal(now, before) {
				continue
			}
			runs = appendRuns(runs, address, now, before)
			pages++
			if pages > maxSparsePages || len(runs) > maxSparseBytes {
				return nil
			}
		}
	}
	return runs
}

// appendRuns appends the runs in which the page at an address differs from what it was.
func appendRuns(runs []byte, address int, now, before []byte) []byte {
	for start := 0; start < len(now); start += lineBytes {
		end := start
		for end < len(now) && !bytes.Equal(now[end:][:lineBytes], before[end:][:lineBytes]) {
			end += lineBytes
		}
		if end > start {
			runs = binary.LittleEndian.AppendUint32(runs, uint32(address+start))
			runs = binary.LittleEndian.AppendUint32(runs, uint32(end-start))
			runs = append(runs, now[start:end]...)
			start = end
		}
	}
	return runs
}
