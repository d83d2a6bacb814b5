package memory

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"github.com/grotto-run/grotto/internal/meter"
)

// An image's file is a header, the CRC-32 of that header, and the image's block.

// formatVersion changes with that layout.
const formatVersion = 3

// ErrDamaged means that a file does not hold the image that was asked for.
var ErrDamaged = errors.New("the snapshot is damaged or stale")

type header struct {
	// Identity keeps a sound file from being taken for another image, or laid over another base.
	Identity                                         [sha256.Size]byte
	Size, RunBytes, NoteBytes, Checksum, ExtentCount uint32
	Extents                                          [maxExtents]struct{ Address, Length uint32 }
}

func headerBytes() int { return binary.Size(header{}) + crc32.Size }

func identity(name string, base *Image) [sha256.Size]byte {
	text := fmt.Appendf(nil, "%d %d %q", formatVersion, os.Getpagesize(), name)
	if base != nil {
		text = fmt.Append(text, base.checksum, base.extents)
	}
	return sha256.Sum256(text)
}

// FileBytes returns how much [Image.Write] writes.
func (i *Image) FileBytes() int { return headerBytes() + len(i.block.bytes) }

// Write writes the image for [Read], which must be given the same name and base.
func (i *Image) Write(file io.Writer, name string, work meter.Meter) error {
	head := header{
		Identity:    identity(name, i.base),
		Size:        uint32(i.Size),
		RunBytes:    uint32(len(i.runs)),
		NoteBytes:   uint32(len(i.Note)),
		Checksum:    i.checksum,
		ExtentCount: uint32(len(i.extents)),
	}
	for index, e := range i.extents {
		head.Extents[index].Address, head.Extents[index].Length = uint32(e.address), uint32(e.length)
	}
	encoded, err := binary.Append(nil, binary.LittleEndian, head)
	if err != nil {
		return err
	}
	if _, err := file.Write(binary.LittleEndian.AppendUint32(encoded, crc32.ChecksumIEEE(encoded))); err != nil {
		return err
	}
	for chunk := range slices.Chunk(i.block.bytes, chunkBytes) {
		if err := work.Check(); err != nil {
			return err
		}
		if _, err := file.Write(chunk); err != nil {
			return err
		}
	}
	return nil
}

// Read copies an image from a file, and holds its [Image.Resident] bytes on the meter.
// If the file is at fault, or cannot be read, the error is [ErrDamaged].
func Read(file io.Reader, name string, base *Image, work meter.Meter) (*Image, error) {
	head, isSound := readHeader(file)
	if !isSound || head.Identity != identity(name, base) {
		return nil, ErrDamaged
	}
	var extents []extent
	for _, e := range head.Extents[:head.ExtentCount] {
		extents = append(extents, extent{address: int(e.Address), length: int(e.Length)})
	}
	image, err := newImage(int(head.Size), extents, int(head.RunBytes), int(head.NoteBytes), base, work)
	if err != nil {
		return nil, err
	}
	err = image.appendAll(file, work)
	if err == nil && image.checksum != head.Checksum {
		err = ErrDamaged
	}
	if err != nil {
		work.Release(image.Resident())
		image.Close()
		return nil, err
	}
	return image, nil
}

func readHeader(file io.Reader) (head header, isSound bool) {
	encoded := make([]byte, headerBytes())
	if _, err := io.ReadFull(file, encoded); err != nil {
		return head, false
	}
	length, err := binary.Decode(encoded, binary.LittleEndian, &head)
	if err != nil || head.ExtentCount > maxExtents {
		return head, false
	}
	return head, crc32.ChecksumIEEE(encoded[:length]) == binary.LittleEndian.Uint32(encoded[length:])
}

func (i *Image) appendAll(file io.Reader, work meter.Meter) error {
	// A small buffer stays in the processor's cache between the two copies.
	buffer := make([]byte, 64<<10)
	for left := len(i.block.bytes); left > 0; left -= len(buffer) {
		chunk := buffer[:min(left, len(buffer))]
		if _, err := io.ReadFull(file, chunk); err != nil {
			return ErrDamaged
		}
		if err := i.append(chunk, work); err != nil {
			return err
		}
	}
	return nil
}
