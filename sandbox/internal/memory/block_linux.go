package memory

import (
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// Only a file can be mapped privately, which is how instances share an image's pages.
// So blocks lie in an anonymous file in memory. They all share one, so that no number
// of images uses up the process's open files. There are more only under `ulimit -f`.

// A block is the bytes of an image, in a part of an arena.
type block struct {
	// bytes is a view that cannot be written to. Its first filled bytes have been appended.
	bytes  []byte
	filled int

	arena *arena
	// The block has the arena from start to end, which are at the borders of pages.
	start, end int64
}

type arena struct {
	file *os.File
	// blocks is in the order of their places.
	blocks []*block
}

var arenas struct {
	sync.Mutex
	all []*arena
}

func newBlock(size int) (*block, error) {
	b, err := placeBlock(int64(size/os.Getpagesize()+1) * int64(os.Getpagesize()))
	if err != nil {
		return nil, err
	}
	view, err := unix.Mmap(b.descriptor(), b.start, int(b.end-b.start), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		b.vacate()
		return nil, os.NewSyscallError("mmap", err)
	}
	b.bytes = view[:size]
	return b, nil
}

// placeBlock takes the first free part of an arena that is long enough.
func placeBlock(length int64) (*block, error) {
	var fileSize unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_FSIZE, &fileSize); err != nil {
		return nil, os.NewSyscallError("getrlimit", err)
	}
	if uint64(length) > fileSize.Cur {
		return nil, os.NewSyscallError("write", unix.EFBIG)
	}
	arenas.Lock()
	defer arenas.Unlock()
	for _, a := range arenas.all {
		start, index := a.firstGap(length)
		if uint64(start+length) <= fileSize.Cur {
			b := &block{arena: a, start: start, end: start + length}
			a.blocks = slices.Insert(a.blocks, index, b)
			return b, nil
		}
	}
	descriptor, err := unix.MemfdCreate("grotto snapshots", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	a := &arena{file: os.NewFile(uintptr(descriptor), "the snapshots in memory")}
	a.blocks = []*block{{arena: a, end: length}}
	arenas.all = append(arenas.all, a)
	return a.blocks[0], nil
}

// firstGap returns where a new block can start, and its index among the blocks.
func (a *arena) firstGap(length int64) (start int64, index int) {
	for index, b := range a.blocks {
		if b.start-start >= length {
			return start, index
		}
		start = b.end
	}
	return start, len(a.blocks)
}

func (b *block) descriptor() int { return int(b.arena.file.Fd()) }

func (b *block) append(data []byte) error {
	_, err := b.arena.file.WriteAt(data, b.start+int64(b.filled))
	b.filled += len(data)
	return err
}

// free returns the block's pages to the system. No memory may still map them.
func (b *block) free() {
	_ = unix.Munmap(b.bytes[:cap(b.bytes)])
	// If the system cannot make holes, the pages wait for the next block in this place.
	_ = unix.Fallocate(b.descriptor(), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, b.start, b.end-b.start)
	b.vacate()
}

func (b *block) vacate() {
	arenas.Lock()
	defer arenas.Unlock()
	b.arena.blocks = slices.DeleteFunc(b.arena.blocks, func(other *block) bool { return other == b })
}
