package webapi

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"

	"github.com/grotto-run/grotto/internal/hostfn"
)

// maxGrowth is the most bytes of UTF-8 that one byte can decode to.
const maxGrowth = 3

// textEncoding(label) returns the Encoding Standard's name for a label.
func textEncoding(_ hostfn.Call, args hostfn.Args) (any, error) {
	charset, err := findCharset(args.String(0))
	if err != nil {
		return nil, err
	}
	return htmlindex.Name(charset)
}

func findCharset(label string) (encoding.Encoding, error) {
	charset, err := htmlindex.Get(label)
	if err != nil || charset == encoding.Replacement {
		return nil, hostfn.Throw("RangeError", "The %.40q encoding is not supported", label)
	}
	return charset, nil
}

// textDecode(bytes, label, fatal, stream) returns the text of bytes. With stream
// it returns [text, used]: the bytes past used begin a character that is still to come.
func textDecode(call hostfn.Call, args hostfn.Args) (any, error) {
	data, label, fatal, stream := args.Bytes(0), args.String(1), args.Bool(2), args.Bool(3)
	if label == "utf-8" && !stream && utf8.Valid(data) {
		return holding(call, len(data), func() (any, error) { return string(data), nil })
	}
	charset, err := findCharset(label)
	if err != nil {
		return nil, err
	}
	return holding(call, maxGrowth*len(data), func() (any, error) {
		text, used, err := decode(call, charset.NewDecoder(), data, !stream)
		switch {
		case err != nil:
			return nil, err
		case fatal && wasDamaged(charset, data[:used], text):
			return nil, hostfn.Throw("TypeError", "The encoded data was not valid for encoding %s", label)
		case stream:
			return []any{string(text), used}, nil
		}
		return string(text), nil
	})
}

func decode(call hostfn.Call, decoder *encoding.Decoder, data []byte, atEnd bool) (text []byte, used int, err error) {
	scratch := make([]byte, min(chunkBytes, maxGrowth*len(data)+utf8.UTFMax))
	for call.Check() == nil {
		written, read, err := decoder.Transform(scratch, data[used:], atEnd)
		text, used = append(text, scratch[:written]...), used+read
		// Decoders replace bad input, so they stop only for want of room or input.
		if !errors.Is(err, transform.ErrShortDst) {
			return text, used, nil
		}
	}
	return nil, 0, call.Check()
}

// wasDamaged tells a U+FFFD that replaced bad input from one that data spells.
func wasDamaged(charset encoding.Encoding, data, text []byte) bool {
	if !bytes.Contains(text, []byte("\uFFFD")) {
		return false
	}
	again, err := charset.NewEncoder().Bytes(text)
	return err != nil || !bytes.Equal(again, data)
}
