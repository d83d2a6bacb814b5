package schema

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth bounds the nesting of arrays and objects.
const MaxDepth = 64

// Measure fails unless text is one JSON value within [MaxDepth]. It returns about how
// many bytes of memory the value would take once it is decoded.
func Measure(text []byte, options ...jsontext.Options) (memory int, err error) {
	const bytesPerToken = 64
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), options...)
	for memory = len(text); ; memory += bytesPerToken {
		if _, err := decoder.ReadToken(); err != nil {
			return 0, notJSON(err)
		}
		if decoder.StackDepth() > MaxDepth {
			return 0, fmt.Errorf("it is nested more than %d deep", MaxDepth)
		}
		if decoder.StackDepth() == 0 {
			break
		}
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return 0, errors.New("it is not JSON: there is more after its end")
	}
	return memory, nil
}

func notJSON(err error) error {
	if syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err); isSyntax {
		return fmt.Errorf("it is not JSON: %w, at byte %d", syntax.Err, syntax.ByteOffset+1)
	}
	return errors.New("it is not JSON: it is empty")
}

// typeOf names the type of a decoded value. It never says "integer".
func typeOf(value any) string {
	switch value.(type) {
	case bool:
		return "boolean"
	case float64:
		return "number"
	case string:
		return "string"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "null"
}

// canonical returns a text that is the same for equal values.
func canonical(value any) string {
	text, _ := json.Marshal(value, json.Deterministic(true)) // It was decoded from JSON.
	return string(text)
}

// quote returns the start of a part of a schema, for a message.
func quote(value any) string { return fmt.Sprintf("%.200s", canonical(value)) }

func sortedKeys(members map[string]any) []string { return slices.Sorted(maps.Keys(members)) }
