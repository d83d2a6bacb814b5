// Package memory gives guests linear memories that start as a copy of an image,
// and can be made so again for the cost of what a call wrote.
//
// An image lives in memory that only this process can change. It can be written to
// a file and read back, but no file is ever mapped: one that was cut short would
// end the process, and one that was overwritten would change the running guests.
package memory

import (
	"bytes"
	"cmp"
	"hash/crc32"
	"os"
	"slices"
	"sync/atomic"

	"github.com/grotto-run/grotto/internal/meter"
)

const (
	// PageBytes is WebAssembly's page, a multiple of every system's.
	PageBytes = 64 << 10
	// MaxBytes is the most that a memory can grow to.
	MaxBytes = 2 << 30
	// maxExtents bounds the mappings that an image adds to each instance, since a process may have only so many.
	maxExtents = 16
	// chunkBytes is how much is copied between two checks of the meter.
	chunkBytes = 256 << 10
)

// An Image is the content of a memory at one moment. It holds only the pages
// that differ from those of its base, or from zeros if it has none.
type Image struct {
	// Size is the memory's length in bytes.
	Size int
	// Note is what the image's maker stored with it. It lasts until the image is closed.
	Note []byte

	base    *Image
	extents []extent
	// runs is what a sparse image has in place of extents.
	runs []byte
	// block holds the extents end to end, or the runs, and then the note. checksum is the CRC-32 of that.
	block    *block
	checksum uint32
	// users counts its maker, the images that it is the base of, and the memories made from it.
	users atomic.Int32
}

// An extent is a run of the system's pages: at address in a memory, and at offset in the image's block.
type extent struct{ address, length, offset int }

func (e extent) end() int { return e.address + e.length }

// Capture makes an image of a memory. base may be nil. It holds the image's [Image.Resident] bytes on the meter.
func Capture(memory, note []byte, base *Image, work meter.Meter) (*Image, error) {
	extents, err := changedExtents(memory, base, work)
	if err != nil {
		return nil, err
	}
	var runs []byte
	if base != nil {
		runs = changedRuns(memory, base, extents)
	}
	if runs != nil {
		extents = nil
	}
	image, err := newImage(len(memory), extents, len(runs), len(note), base, work)
	if err != nil {
		return nil, err
	}
	var parts [][]byte
	for _, e := range extents {
		parts = append(parts, memory[e.address:e.end()])
	}
	for _, part := range append(parts, runs, note) {
		for chunk := range slices.Chunk(part, chunkBytes) {
			if err := image.append(chunk, work); err != nil {
				image.Close()
				return nil, err
			}
		}
	}
	return image, nil
}

// newImage returns an image whose content has yet to be appended.
func newImage(size int, extents []extent, runBytes, noteBytes int, base *Image, work meter.Meter) (*Image, error) {
	extentBytes := 0
	for i := range extents {
		extents[i].offset = extentBytes
		extentBytes += extents[i].length
	}
	if err := work.Hold(extentBytes + runBytes + noteBytes); err != nil {
		return nil, err
	}
	block, err := newBlock(extentBytes + runBytes + noteBytes)
	if err != nil {
		return nil, err
	}
	image := &Image{Size: size, base: base, extents: extents, block: block}
	image.runs, image.Note = block.bytes[extentBytes:][:runBytes], block.bytes[extentBytes+runBytes:]
	image.users.Add(1)
	if base != nil {
		base.users.Add(1)
	}
	return image, nil
}

func (i *Image) append(chunk []byte, work meter.Meter) error {
	if err := work.Check(); err != nil {
		return err
	}
	i.checksum = crc32.Update(i.checksum, crc32.IEEETable, chunk)
	return i.block.append(chunk)
}

// Resident returns the bytes of memory that the image keeps from the system, apart from its base's.
func (i *Image) Resident() int { return len(i.block.bytes) }

// Close gives up the image. It is freed once no memory or other image depends on it.
func (i *Image) Close() {
	if i.users.Add(-1) > 0 {
		return
	}
	i.block.free()
	if i.base != nil {
		i.base.Close()
	}
}

// page returns the image's content for the system's page at an address, or nil for zeros. The image may be nil.
func (i *Image) page(address int) []byte {
	if i == nil {
		return nil
	}
	for _, e := range i.extents {
		if e.address <= address && address < e.end() {
			return i.block.bytes[e.offset+address-e.address:][:os.Getpagesize()]
		}
	}
	return i.base.page(address)
}

// restorePage makes the system's page at an address of a memory what it is in the image.
func (i *Image) restorePage(memory []byte, address int) {
	if content := i.page(address); content != nil {
		copy(memory[address:], content)
	} else {
		clear(memory[address:][:os.Getpagesize()])
	}
}

// changedExtents returns extents that cover each page of a memory that differs from the base's.
func changedExtents(memory []byte, base *Image, work meter.Meter) ([]extent, error) {
	pageBytes := os.Getpagesize()
	zeros := make([]byte, pageBytes)
	var extents []extent
	for address := 0; address < len(memory); address += pageBytes {
		if address%chunkBytes == 0 {
			if err := work.Check(); err != nil {
				return nil, err
			}
		}
		before := base.page(address)
		if before == nil {
			before = zeros
		}
		if bytes.Equal(memory[address:][:pageBytes], before) {
			continue
		}
		if last := len(extents) - 1; last >= 0 && extents[last].end() == address {
			extents[last].length += pageBytes
		} else {
			extents = append(extents, extent{address: address, length: pageBytes})
		}
	}
	return joinNearest(extents), nil
}

// joinNearest joins extents across the narrowest gaps, until there are at most maxExtents.
func joinNearest(extents []extent) []extent {
	if len(extents) <= maxExtents {
		return extents
	}
	gapBefore := func(index int) int { return extents[index].address - extents[index-1].end() }
	var byGap []int
	for index := 1; index < len(extents); index++ {
		byGap = append(byGap, index)
	}
	slices.SortStableFunc(byGap, func(a, b int) int { return cmp.Compare(gapBefore(b), gapBefore(a)) })
	afterWidestGaps := byGap[:maxExtents-1]

	var joined []extent
	for index, e := range extents {
		if index == 0 || slices.Contains(afterWidestGaps, index) {
			joined = append(joined, e)
		} else {
			last := &joined[len(joined)-1]
			last.length = e.end() - last.address
		}
	}
	return joined
}
