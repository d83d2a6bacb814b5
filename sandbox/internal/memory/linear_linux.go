package memory

import (
	"encoding/binary"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// maxDirtyBytes is the most that a reset copies. A page that was once written is
// copied by each later reset, so past this they are all given back instead. A page that
// is given back costs far more to write again, and one use of a library such as zod writes 2 MiB.
const maxDirtyBytes = 4 << 20

// The bits of an entry in /proc/self/pagemap.
const (
	pagePresent = 1 << 63
	pageSwapped = 1 << 62
	pageOfFile  = 1 << 61
)

// A Linear is one guest's memory: a private mapping of an image, whose pages
// are shared until they are written.
type Linear struct {
	image    *Image
	reserved []byte
	// length is its size now, and size is what it started with.
	length, size int
	// entries is the buffer into which its part of the page map is read.
	entries []byte
	// dirty is the bytes of its own pages, as of the last reset.
	dirty int
}

// New returns a copy of an image, or an empty memory for nil. It reserves
// [MaxBytes] of addresses, so that the memory can grow without moving.
func New(image *Image) (*Linear, error) {
	reserved, err := unix.Mmap(-1, 0, MaxBytes, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return nil, os.NewSyscallError("mmap", err)
	}
	// One written byte would otherwise cost a whole huge page, now and at each reset.
	_ = unix.Madvise(reserved, unix.MADV_NOHUGEPAGE)
	memory := &Linear{reserved: reserved}
	if image == nil {
		return memory, nil
	}
	memory.image, memory.size = image.whole(), image.Size
	memory.image.users.Add(1)
	if memory.Grow(image.Size) == nil {
		err = unix.ENOMEM
	} else {
		err = memory.mapImage(memory.image)
	}
	if err != nil {
		memory.Free()
		return nil, os.NewSyscallError("mmap", err)
	}
	return memory, nil
}

// mapImage maps an image's base, and then its own extents over that.
func (l *Linear) mapImage(image *Image) error {
	if image.base != nil {
		if err := l.mapImage(image.base); err != nil {
			return err
		}
	}
	for _, e := range image.extents {
		offset, address := image.block.start+int64(e.offset), unsafe.Pointer(&l.reserved[e.address])
		_, err := unix.MmapPtr(image.block.descriptor(), offset, address, uintptr(e.length),
			unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_FIXED)
		if err != nil {
			return err
		}
	}
	return nil
}

// Grow returns the first size bytes, or nil if the system has no room for them.
func (l *Linear) Grow(size int) []byte {
	if size > l.length {
		if size > MaxBytes || unix.Mprotect(l.reserved[l.length:size], unix.PROT_READ|unix.PROT_WRITE) != nil {
			return nil
		}
		l.length = size
	}
	return l.reserved[:size:size]
}

// Free returns the memory to the system. It may be called again.
func (l *Linear) Free() {
	if l.reserved == nil {
		return
	}
	_ = unix.Munmap(l.reserved)
	l.reserved = nil
	if l.image != nil {
		l.image.Close()
	}
}

// Resident returns the bytes that a memory keeps from the system after a reset.
func (l *Linear) Resident() int { return l.dirty + len(l.entries) }

var pagemap = sync.OnceValue(func() int {
	fd, _ := unix.Open("/proc/self/pagemap", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	return fd
})

// Reset makes the memory equal to its image again, or reports that it is not
// worth it. The caller names an address that it has written to.
//
// The kernel says which pages are no longer the image's. Copying over just those
// spares the next call a page fault for each.
func (l *Linear) Reset(written int) bool {
	if l.image == nil || l.length != l.size {
		return false
	}
	memory, pageBytes := l.reserved[:l.length], os.Getpagesize()
	if l.entries == nil {
		l.entries = make([]byte, len(memory)/pageBytes*8)
	}
	isDirty := func(page int) bool {
		entry := binary.NativeEndian.Uint64(l.entries[page*8:])
		return entry&pageSwapped != 0 || entry&(pagePresent|pageOfFile) == pagePresent
	}
	giveBack := func() bool {
		l.dirty = 0
		return unix.Madvise(memory, unix.MADV_DONTNEED) == nil
	}
	first := uintptr(unsafe.Pointer(&memory[0])) / uintptr(pageBytes)
	read, _ := unix.Pread(pagemap(), l.entries, int64(first*8))
	// Some kernels and emulators hide the map, or fill it with zeros.
	if read != len(l.entries) || !isDirty(written/pageBytes) {
		return giveBack()
	}
	l.dirty = 0
	for page := range len(memory) / pageBytes {
		if !isDirty(page) {
			continue
		}
		l.dirty += pageBytes
		if l.dirty > maxDirtyBytes {
			return giveBack()
		}
		l.image.restorePage(memory, page*pageBytes)
	}
	return true
}
