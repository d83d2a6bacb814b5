// Package jsonfile reads JSON that people write, with errors that give the
// file, the place and the likely fix.
package jsonfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/spell"
)

const (
	maxFileBytes    = 16 << 20
	maxDecodedBytes = 32 << 20
)

func tooLarge(name string, limit int) error {
	return abi.Errorf(abi.CodeLimitExceeded, "%s is larger than %d MiB", name, limit>>20)
}

// Read returns a file's bytes, or nil if it does not exist.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, tooLarge(path, maxFileBytes)
	}
	return data, err
}

// Strict decodes data, which came from the named file. An unknown or repeated key is an error.
func Strict(name string, data []byte, into any) error {
	return decode(name, data, into, json.RejectUnknownMembers(true))
}

// Lenient is [Strict] for a format that others own: it ignores unknown keys,
// and the last of a repeated one wins.
func Lenient(name string, data []byte, into any) error {
	return decode(name, data, into, jsontext.AllowDuplicateNames(true))
}

// Encode returns a value as an indented file.
func Encode(value any) ([]byte, error) {
	data, err := json.Marshal(value, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowDuplicateNames(true))
	return append(data, '\n'), err
}

func decode(name string, data []byte, into any, option json.Options) error {
	if len(data) > maxDecodedBytes {
		return tooLarge(name, maxDecodedBytes)
	}
	// A byte-order mark says whether it is UTF-8 or UTF-16.
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err == nil {
		err = json.Unmarshal(data, into, option)
	}
	if err != nil {
		return explain(name, data, err)
	}
	return nil
}

// explain words a decoder's error, with its place in the file and the likely fix.
func explain(name string, data []byte, cause error) error {
	at := func(offset int64, format string, args ...any) *abi.Error {
		before := data[:min(int(offset), len(data))]
		line := bytes.Count(before, []byte("\n")) + 1
		column := len(before) - bytes.LastIndexByte(before, '\n')
		message := fmt.Sprintf("%s:%d:%d: %s", name, line, column, fmt.Sprintf(format, args...))
		return &abi.Error{Code: abi.CodeInvalidInput, Message: message, Err: cause}
	}
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](cause)
	semantic, isSemantic := errors.AsType[*json.SemanticError](cause)
	switch {
	case isSyntax && errors.Is(cause, jsontext.ErrDuplicateName):
		return at(syntax.ByteOffset, "the key %.80q is repeated", syntax.JSONPointer.LastToken()).
			WithHint("keep one of the two")
	case isSyntax && errors.Is(cause, io.ErrUnexpectedEOF):
		return at(syntax.ByteOffset, "the JSON ends too soon").WithHint("close each { and [; an empty object is {}")
	case isSyntax:
		return at(syntax.ByteOffset, "%v", syntax.Err).
			WithHint(`JSON is UTF-8 with straight "double quotes", and no comments or trailing commas`)
	case isSemantic && errors.Is(cause, json.ErrUnknownName):
		key := semantic.JSONPointer.LastToken()
		return at(semantic.ByteOffset, "unknown key %.80q", key).WithHint("%s", spell.Hint(key, Keys(semantic.GoType)))
	case isSemantic:
		place := strings.ReplaceAll(strings.TrimPrefix(string(semantic.JSONPointer), "/"), "/", ".")
		return at(semantic.ByteOffset, "%.80s must be %s", cmp.Or(place, "it"), describe(semantic.GoType))
	}
	return abi.Errorf(abi.CodeInvalidInput, "%s: %w", name, cause)
}

// Keys returns the JSON keys of a struct type, and nil for any other type.
func Keys(object reflect.Type) (keys []string) {
	if object == nil || object.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(object) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}

func describe(want reflect.Type) string {
	if want != nil {
		switch want.Kind() {
		case reflect.String:
			return "a string, in quotes"
		case reflect.Slice:
			return "a list, in [ ]"
		case reflect.Bool:
			return "true or false"
		case reflect.Int, reflect.Int64:
			return "a whole number"
		}
	}
	return "an object, in { }"
}
