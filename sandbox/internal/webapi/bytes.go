package webapi

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/grotto-run/grotto/internal/hostfn"
)

// bytesFrom(text, encoding) returns the bytes that text stands for, reading it
// as leniently as Node's Buffer.from does.
func bytesFrom(call hostfn.Call, args hostfn.Args) (any, error) {
	text := args.String(0)
	return holding(call, len(text), func() (any, error) {
		switch encoding := args.String(1); encoding {
		case "utf8":
			return []byte(text), nil
		case "latin1", "ascii":
			return fromLatin1(call, text)
		case "hex":
			data := []byte(text)
			size, _ := hex.Decode(data, data) // Node keeps what precedes a bad digit.
			return data[:size], nil
		case "base64", "base64url":
			return fromBase64(call, text)
		default:
			return nil, unknownEncoding(encoding)
		}
	})
}

// fromLatin1 keeps the low byte of each UTF-16 code unit.
func fromLatin1(call hostfn.Call, text string) ([]byte, error) {
	data := make([]byte, 0, len(text))
	for _, char := range text {
		if len(data)%chunkBytes < 2 {
			if err := call.Check(); err != nil {
				return nil, err
			}
		}
		if utf16.RuneLen(char) == 2 {
			high, low := utf16.EncodeRune(char)
			data, char = append(data, byte(high)), low
		}
		data = append(data, byte(char))
	}
	return data, nil
}

// fromBase64 reads both alphabets up to the first "=", and skips all else.
func fromBase64(call hostfn.Call, text string) ([]byte, error) {
	text, _, _ = strings.Cut(text, "=")
	source := []byte(text)
	digits := source[:0]
	err := eachChunk(call, source, func(chunk []byte) {
		for _, c := range chunk {
			switch {
			case c == '-':
				digits = append(digits, '+')
			case c == '_':
				digits = append(digits, '/')
			case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '/' <= c && c <= '9', c == '+':
				digits = append(digits, c)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	// Decoding writes fewer bytes than it has read, so it can be done in place.
	// All that can fail is a last digit on its own, which makes no byte.
	size := 0
	err = eachChunk(call, digits, func(chunk []byte) {
		written, _ := base64.RawStdEncoding.Decode(source[size:], chunk)
		size += written
	})
	return source[:size], err
}

// bytesText(bytes, encoding) spells bytes as Node's Buffer.toString does.
// UTF-8 is textDecode's.
func bytesText(call hostfn.Call, args hostfn.Args) (any, error) {
	var spell func(text, data []byte) []byte
	switch encoding := args.String(1); encoding {
	case "latin1":
		spell = appendMasked(0xff)
	case "ascii":
		spell = appendMasked(0x7f)
	case "hex":
		spell = hex.AppendEncode
	case "base64":
		spell = base64.StdEncoding.AppendEncode
	case "base64url":
		spell = base64.RawURLEncoding.AppendEncode
	default:
		return nil, unknownEncoding(encoding)
	}
	data := args.Bytes(0)
	return holding(call, 2*len(data), func() (any, error) {
		var text strings.Builder
		var scratch []byte
		err := eachChunk(call, data, func(chunk []byte) {
			scratch = spell(scratch[:0], chunk)
			text.Write(scratch)
		})
		return text.String(), err
	})
}

func appendMasked(mask byte) func(text, data []byte) []byte {
	return func(text, data []byte) []byte {
		for _, b := range data {
			text = utf8.AppendRune(text, rune(b&mask))
		}
		return text
	}
}

func unknownEncoding(name string) error {
	return hostfn.Throw("TypeError", "Unknown encoding: %.40s", name)
}
