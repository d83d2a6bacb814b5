package webapi

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"github.com/grotto-run/grotto/internal/hostfn"
	"github.com/grotto-run/grotto/internal/meter"
)

const (
	// maxInflatedBytes bounds the result of one decompression.
	maxInflatedBytes = 64 << 20
	// compressorBytes is about what a compressor's tables take.
	compressorBytes = 1200 << 10
	// The best compression can take a microsecond for a byte, and so can a run of empty blocks to decompress.
	flateBytesPerCheck = 4 << 10
)

// zlibCompress(format, bytes, level) compresses to gzip, deflate or deflate-raw.
func zlibCompress(call hostfn.Call, args hostfn.Args) (any, error) {
	data, level := args.Bytes(1), args.Int(2)
	return holding(call, compressorBytes+2*len(data), func() (any, error) {
		var output bytes.Buffer
		var writer io.WriteCloser
		var err error
		switch args.String(0) {
		case "gzip":
			writer, err = gzip.NewWriterLevel(&output, level)
		case "deflate":
			writer, err = zlib.NewWriterLevel(&output, level)
		default:
			writer, err = flate.NewWriter(&output, level)
		}
		if err != nil {
			return nil, hostfn.Throw("RangeError", "The level of compression must be from -1 to 9")
		}
		for chunk := range slices.Chunk(data, flateBytesPerCheck) {
			if err := call.Check(); err != nil {
				return nil, err
			}
			_, _ = writer.Write(chunk) // A buffer takes all.
		}
		err = writer.Close()
		return output.Bytes(), err
	})
}

// zlibDecompress(format, bytes, limit) undoes [zlibCompress]. It throws a RangeError
// past the limit, if that is positive, or past [maxInflatedBytes].
func zlibDecompress(call hostfn.Call, args hostfn.Args) (any, error) {
	limit := args.Int(2)
	if limit <= 0 || limit > maxInflatedBytes {
		limit = maxInflatedBytes
	}
	data := args.Bytes(1)
	input := &checkedInput{Reader: bytes.NewReader(data), call: call}
	// Growing a buffer holds the old bytes beside the new.
	output := &meter.ChargedReader{Meter: call, Copies: 2}
	defer func() { call.Release(output.Held) }()

	var inflated bytes.Buffer
	for more := true; more; {
		reader, err := decompressor(args.String(0), input)
		if err == nil {
			output.Source = io.LimitReader(checkedOutput{reader, call}, int64(limit+1-inflated.Len()))
			_, err = inflated.ReadFrom(output)
		}
		if stopped := call.Check(); stopped != nil {
			return nil, stopped
		}
		switch {
		case inflated.Len() > limit:
			return nil, hostfn.Throw("RangeError", "The data decompresses to more than the limit of %d bytes", limit)
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return nil, hostfn.Throw("TypeError", "unexpected end of file")
		case errors.Is(err, gzip.ErrHeader), errors.Is(err, zlib.ErrHeader):
			return nil, hostfn.Throw("TypeError", "incorrect header check")
		case err != nil:
			return nil, hostfn.Throw("TypeError", "%.200s", err)
		}
		// As in Node, another member of a gzip file is read, and padding is not.
		more = args.String(0) == "gzip" && input.Len() > 0 && data[len(data)-input.Len()] != 0
	}
	return inflated.Bytes(), nil
}

func decompressor(format string, input flate.Reader) (io.Reader, error) {
	switch format {
	case "gzip":
		reader, err := gzip.NewReader(input)
		if err == nil {
			reader.Multistream(false)
		}
		return reader, err
	case "deflate":
		return zlib.NewReader(input)
	}
	return flate.NewReader(input), nil
}

// A checkedInput stops a decompressor that reads much and writes nothing.
type checkedInput struct {
	*bytes.Reader
	call  hostfn.Call
	count int
}

func (r *checkedInput) ReadByte() (byte, error) {
	r.count++
	if r.count%flateBytesPerCheck == 0 {
		if err := r.call.Check(); err != nil {
			return 0, err
		}
	}
	return r.Reader.ReadByte()
}

// A checkedOutput stops a decompressor that reads little and writes much.
type checkedOutput struct {
	source io.Reader
	call   hostfn.Call
}

func (r checkedOutput) Read(buffer []byte) (int, error) {
	if err := r.call.Check(); err != nil {
		return 0, err
	}
	return r.source.Read(buffer)
}

// zlibCRC32(bytes, previous) continues a checksum. Both sums are signed.
func zlibCRC32(call hostfn.Call, args hostfn.Args) (any, error) {
	checksum := uint32(args.Int(1))
	err := eachChunk(call, args.Bytes(0), func(chunk []byte) { checksum = crc32.Update(checksum, crc32.IEEETable, chunk) })
	return int(int32(checksum)), err
}
