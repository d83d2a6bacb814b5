//go:build !linux

package memory

// A block is the bytes of an image. Its first filled bytes have been appended.
type block struct {
	bytes  []byte
	filled int
}

func newBlock(size int) (*block, error) { return &block{bytes: make([]byte, size)}, nil }

func (b *block) append(data []byte) error {
	b.filled += copy(b.bytes[b.filled:], data)
	return nil
}

// free leaves the bytes to the garbage collector.
func (*block) free() {}
