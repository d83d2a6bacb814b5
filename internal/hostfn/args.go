package hostfn

import "math"

// Args are the arguments of a [Func], copied out of the guest. Each is nil, a
// bool, a float64, a string (valid UTF-8) or a []byte (from an ArrayBuffer or a
// view of one); any other object arrives as its JSON text. The methods give the
// zero value for an argument that is missing or of another type.
type Args []any

func argument[T any](args Args, index int) (value T) {
	if index < len(args) {
		value, _ = args[index].(T)
	}
	return value
}

// String returns a string argument.
func (a Args) String(index int) string { return argument[string](a, index) }

// Bool returns a boolean argument.
func (a Args) Bool(index int) bool { return argument[bool](a, index) }

// Bytes returns a buffer argument, or a string one as UTF-8.
func (a Args) Bytes(index int) []byte {
	if text := a.String(index); text != "" {
		return []byte(text)
	}
	return argument[[]byte](a, index)
}

// Int returns a number argument, clamped to 32 bits. It may be negative.
func (a Args) Int(index int) int {
	number := argument[float64](a, index)
	if math.IsNaN(number) {
		return 0
	}
	return int(max(math.MinInt32, min(number, math.MaxInt32)))
}
