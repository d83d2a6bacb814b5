package guard

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
)

const (
	// maxSwelling is how many times longer an escaped echo can be than its value, as with &#x00002F;.
	maxSwelling = 10
	// windowStep is what the length of held text is rounded up to, so that it does not tell a value's length.
	windowStep = 2048
	// Either half of a value counts as a partial echo if it has at least minPartBytes.
	minPartBytes = 16
)

// errPartialEcho fails a response that holds either half of a secret, and not the whole. Replacing
// just the part that matches would show where a guess goes wrong, and so give a character a request.
var errPartialEcho = errors.New("the response holds part of a secret")

// A redactor turns secrets' values back into their placeholders. It serves only the host that they
// belong to. What it lets through, and when, depends on a value only where the whole value or a
// whole half of it occurs. A nil redactor changes nothing.
type redactor struct {
	echoes []echo
	// window is how much of a stream must be held back, in case an echo starts there.
	window int
	// hasLineBreak says that a value spans lines, so that not even a whole line is safe to let through.
	hasLineBreak bool
}

// An echo is some text to look for. With no shown, finding it outside a whole echo is [errPartialEcho].
type echo struct {
	value, shown []byte
}

// addSecret looks for a secret's value, and for each half of it. A server may cut an echo short, and
// a plugin can have one drop the start, by putting the secret where the server expects "Bearer ".
func (r *redactor) addSecret(value, shown string) {
	r.addSpelling(value, shown)
	half := max(minPartBytes, len(value)/2)
	// A secret that is a URL is in part like any other URL of its service.
	if half >= len(value) || strings.Contains(value, "://") {
		return
	}
	r.echoes = append(r.echoes, echo{value: []byte(value[:half])})
	// An email address ends like those of its owner's colleagues.
	if !isEmailAddress(value) {
		r.echoes = append(r.echoes, echo{value: []byte(value[len(value)-half:])})
	}
}

func isEmailAddress(text string) bool {
	_, domain, _ := strings.Cut(strings.ToLower(text), "@")
	return strings.Contains(domain, ".") && strings.Trim(domain, "abcdefghijklmnopqrstuvwxyz0123456789.-") == ""
}

// addSpelling looks for one more text, such as a secret within Basic credentials.
func (r *redactor) addSpelling(value, shown string) {
	if value == "" {
		return
	}
	r.echoes = append(r.echoes, echo{[]byte(value), []byte(shown)})
	r.window = max(r.window, (maxSwelling*len(value)/windowStep+1)*windowStep)
	r.hasLineBreak = r.hasLineBreak || strings.Contains(value, "\n")
}

// A span is where an echo was found.
type span struct {
	start, end int
	shown      []byte
}

// find returns the echoes in text, in order. They may overlap.
func (r *redactor) find(text []byte) []span {
	spans := r.findIn(text, nil)
	for _, encoding := range encodings {
		if bytes.ContainsAny(text, encoding.starts) {
			spans = append(spans, r.findIn(text, &encoding)...)
		}
	}
	// Of those that start together the longest comes first, so that a whole echo covers its own first half.
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	return spans
}

// findIn returns the echoes that text holds once it is decoded. With no encoding, it is searched as it is.
func (r *redactor) findIn(text []byte, as *encoding) (spans []span) {
	decoded := text
	if as != nil {
		decoded = as.decode(text)
	}
	for _, echo := range r.echoes {
		spans = appendSpans(spans, decoded, echo.value, echo.shown)
		// A value that looks escaped itself may have been echoed with only its other characters escaped.
		if as != nil && bytes.ContainsAny(echo.value, as.starts) {
			spans = appendSpans(spans, decoded, as.decode(echo.value), echo.shown)
		}
	}
	if as != nil && len(spans) > 0 {
		as.locate(text, spans)
	}
	return spans
}

func appendSpans(spans []span, text, value, shown []byte) []span {
	for from := 0; ; {
		at := bytes.Index(text[from:], value)
		if at < 0 {
			return spans
		}
		from += at + len(value)
		spans = append(spans, span{from - len(value), from, shown})
	}
}

// redact appends to output the text before limit, with each echo that starts there replaced.
// It returns how much of text it has dealt with, which is past limit only if an echo is.
func (r *redactor) redact(output, text []byte, limit int) (_ []byte, done int, err error) {
	for _, found := range r.find(text) {
		switch {
		case found.start >= limit || found.end <= done:
			continue
		case found.shown == nil:
			return output, done, errPartialEcho
		}
		output = append(output, text[done:max(done, found.start)]...)
		output = append(output, found.shown...)
		done = found.end
	}
	end := max(done, limit)
	return append(output, text[done:end]...), end, nil
}

// text redacts a header's value or an error. It reports false for a partial echo.
func (r *redactor) text(text string) (redacted string, isSafe bool) {
	if r == nil {
		return text, true
	}
	output, _, err := r.redact(nil, []byte(text), len(text))
	return string(output), err == nil
}

// isIn reports whether text holds a value in any letter case, as a header's name would.
func (r *redactor) isIn(text string) bool {
	const minBytes = 8 // A shorter value would be found in common names.
	return r != nil && slices.ContainsFunc(r.echoes, func(e echo) bool {
		return len(e.value) >= minBytes && bytes.Contains(bytes.ToLower([]byte(text)), bytes.ToLower(e.value))
	})
}

func (r *redactor) reader(source io.Reader) io.Reader {
	if r == nil || len(r.echoes) == 0 {
		return source
	}
	return &redactingReader{redactor: r, source: source, chunk: make([]byte, 16<<10)}
}

// A redactingReader lets each whole line through at once, so that streams of events keep flowing.
// Of a line that goes on, it holds back the last window, whatever that holds.
type redactingReader struct {
	redactor            *redactor
	source              io.Reader
	chunk, held, output []byte
	err                 error
}

func (r *redactingReader) Read(buffer []byte) (int, error) {
	for len(r.output) == 0 && r.err == nil {
		r.fill()
	}
	if len(r.output) == 0 {
		return 0, r.err
	}
	size := copy(buffer, r.output)
	r.output = r.output[size:]
	return size, nil
}

// fill reads once, and moves what is then safe to the output. If the source has
// failed, what is still held is dropped: it may be a value that was cut short.
func (r *redactingReader) fill() {
	size, err := r.source.Read(r.chunk)
	r.err = err
	before := len(r.held)
	r.held = append(r.held, r.chunk[:size]...)

	var searched, limit int
	window := r.redactor.window
	switch lineEnd := bytes.LastIndexByte(r.chunk[:size], '\n'); {
	case errors.Is(err, io.EOF):
		searched, limit = len(r.held), len(r.held)
	case lineEnd >= 0 && !r.redactor.hasLineBreak:
		searched, limit = before+lineEnd+1, before+lineEnd+1
	case len(r.held) >= 2*window:
		// Waiting for two windows keeps the cost of searching in step with the size of the body.
		searched, limit = len(r.held), len(r.held)-window
	default:
		return
	}
	output, done, err := r.redactor.redact(nil, r.held[:searched], limit)
	if err != nil {
		r.err = err
		return
	}
	r.output = output
	r.held = r.held[:copy(r.held, r.held[done:])]
}
