package guard

import (
	"bytes"
	"html"
	"slices"
	"strconv"
	"unicode/utf8"
)

// An encoding is a way in which a server may escape what it echoes.
type encoding struct {
	// starts holds the bytes with which its escapes begin.
	starts string
	// unescape reads the escape at the start of text. It returns what that stands for and its
	// length, or a length of 0 if there is none.
	unescape func(text []byte) (meant []byte, length int)
}

// encodings are each tried alone, and then together. Together is not enough, since a plugin
// can put a stray % before its secret, to swallow the secret's first characters.
var encodings = [...]encoding{
	{"%+", unescapeURL},
	{`\`, unescapeJSON},
	{"&", unescapeHTML},
	{`%+\&`, unescapeAny},
}

func hexNumber(text []byte, digits int) (number uint64, isHex bool) {
	if len(text) < digits {
		return 0, false
	}
	number, err := strconv.ParseUint(string(text[:digits]), 16, 32)
	return number, err == nil
}

func unescapeURL(text []byte) ([]byte, int) {
	if text[0] == '+' {
		return []byte{' '}, 1
	}
	// A URL inside another URL is escaped twice.
	for _, prefix := range []string{"%25", "%"} {
		if rest, hasPrefix := bytes.CutPrefix(text, []byte(prefix)); hasPrefix {
			if number, isHex := hexNumber(rest, 2); isHex {
				return []byte{byte(number)}, len(prefix) + 2
			}
		}
	}
	return nil, 0
}

func unescapeJSON(text []byte) ([]byte, int) {
	if len(text) < 2 || text[0] != '\\' {
		return nil, 0
	}
	if number, isHex := hexNumber(text[2:], 4); isHex && text[1] == 'u' {
		return utf8.AppendRune(nil, rune(number)), len(`\u0000`)
	}
	if at := bytes.IndexByte([]byte(`"'/\nrt`), text[1]); at >= 0 {
		return []byte{"\"'/\\\n\r\t"[at]}, 2
	}
	return nil, 0
}

func unescapeHTML(text []byte) ([]byte, int) {
	length := bytes.IndexByte(text[:min(len(text), maxSwelling)], ';') + 1
	if text[0] != '&' || length == 0 {
		return nil, 0
	}
	meant := html.UnescapeString(string(text[:length]))
	if utf8.RuneCountInString(meant) != 1 {
		return nil, 0
	}
	return []byte(meant), length
}

func unescapeAny(text []byte) ([]byte, int) {
	switch text[0] {
	case '\\':
		return unescapeJSON(text)
	case '&':
		return unescapeHTML(text)
	}
	return unescapeURL(text)
}

// each gives visit the pieces of text in order: what each stands for, and how many bytes of text it takes.
// A run with no escape is one piece.
func (e *encoding) each(text []byte, visit func(meant []byte, length int, isEscape bool)) {
	for len(text) > 0 {
		plain := bytes.IndexAny(text, e.starts)
		if plain < 0 {
			plain = len(text)
		}
		meant, length := text[:plain], plain
		if plain == 0 {
			meant, length = e.unescape(text)
		}
		isEscape := plain == 0 && length > 0
		if length == 0 {
			meant, length = text[:1], 1
		}
		visit(meant, length, isEscape)
		text = text[length:]
	}
}

// decode returns text with its escapes undone.
func (e *encoding) decode(text []byte) []byte {
	decoded := make([]byte, 0, len(text))
	e.each(text, func(meant []byte, _ int, _ bool) { decoded = append(decoded, meant...) })
	return decoded
}

// locate turns spans of the decoded text into spans of text itself.
func (e *encoding) locate(text []byte, spans []span) {
	var offsets []*int
	for i := range spans {
		offsets = append(offsets, &spans[i].start, &spans[i].end)
	}
	slices.SortFunc(offsets, func(a, b *int) int { return *a - *b })
	inText, inDecoded := 0, 0
	e.each(text, func(meant []byte, length int, isEscape bool) {
		for len(offsets) > 0 && *offsets[0] < inDecoded+len(meant) {
			within := *offsets[0] - inDecoded
			if isEscape {
				within = 0
			}
			*offsets[0] = inText + within
			offsets = offsets[1:]
		}
		inText += length
		inDecoded += len(meant)
	})
	for _, offset := range offsets {
		*offset = len(text)
	}
}
