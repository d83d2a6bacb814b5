package guard

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

const (
	// maxCodings bounds how many times over a body may be compressed.
	maxCodings = 3
	// maxZstdWindowBytes is the largest window that HTTP allows, by RFC 9659.
	maxZstdWindowBytes = 8 << 20
	// maxWindows bounds a call's open Brotli and zstd decoders, of which each may hold 16 MiB.
	maxWindows = 8
)

// decoder returns a reader that undoes each of the body's content codings, the last one first.
func (b *body) decoder() (io.Reader, error) {
	codings := strings.FieldsFunc(b.encoding, func(char rune) bool { return char == ',' || char == ' ' })
	if len(codings) > maxCodings {
		return nil, fmt.Errorf("the response has more than the limit of %d content encodings", maxCodings)
	}
	var stream io.Reader = b.raw
	for _, coding := range slices.Backward(codings) {
		if (coding == "br" || coding == "zstd") && !b.reserveWindow() {
			return nil, fmt.Errorf("more than %d Brotli or zstd responses are being read at once", maxWindows)
		}
		var err error
		// Empty blocks decode to nothing, so the compressed bytes need a bound of their own.
		stream, err = decode(coding, bufio.NewReader(io.LimitReader(stream, 2*maxResponseBytes)))
		if err != nil {
			return nil, err
		}
	}
	return stream, nil
}

// reserveWindow counts one more large decoder until the body is closed, and reports whether there is room for it.
func (b *body) reserveWindow() bool {
	b.windows.Add(1)
	return b.scope.allowance.windows.Add(1) <= maxWindows
}

// decode undoes one content coding. Servers put all kinds of things in that header, such as a charset. So a
// name that is no coding changes nothing, and nor does one whose format's signature is not there.
func decode(coding string, stream *bufio.Reader) (io.Reader, error) {
	start, err := stream.Peek(2)
	if len(start) == 0 {
		return nil, err
	}
	switch coding {
	case "gzip", "x-gzip":
		if bytes.Equal(start, []byte{0x1f, 0x8b}) {
			return gzip.NewReader(stream)
		}
	case "deflate":
		if isZlibHeader(start) {
			return zlib.NewReader(stream)
		}
		return flate.NewReader(stream), nil
	case "br":
		return brotli.NewReader(stream), nil
	case "zstd":
		// With a concurrency of one it starts no goroutine, and so need not be closed.
		return zstd.NewReader(stream, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindowBytes))
	case "compress", "x-compress", "aes128gcm", "dcb", "dcz", "exi", "pack200-gzip":
		return nil, fmt.Errorf("the response is in the encoding %s, which was not asked for", coding)
	}
	return stream, nil
}

// isZlibHeader applies the checks of RFC 1950: the method is deflate, and the two bytes are a multiple of 31.
func isZlibHeader(start []byte) bool {
	return len(start) == 2 && start[0]&0x0f == 8 && (int(start[0])<<8|int(start[1]))%31 == 0
}
