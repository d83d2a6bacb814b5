package server

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/jsonfile"
	"github.com/grotto-run/grotto/internal/base/spell"
)

// The type of a route's input says how it is read. Unless it is one of these, it is
// read strictly: from the query for a GET or a DELETE, and otherwise from a JSON body.
type (
	// noInput is for a route that takes none.
	noInput struct{}
	// An archiveInput is read from the query, and leaves the body, a .tar.gz, to the handler.
	archiveInput interface{ hasArchive() }
	// An optionalInput is a JSON body that may be left out.
	optionalInput interface{ isOptional() }
	// A lenient input is a job's JSON body: what is unknown in the request gives a warning.
	lenient interface{ maxBytes() int64 }
)

// isFromQuery reports whether a route reads its input from the query.
func isFromQuery(method string, in any) bool {
	switch in.(type) {
	case *noInput, archiveInput:
		return true
	}
	return method == http.MethodGet || method == http.MethodHead || method == http.MethodDelete
}

// readInput fills in a route's input, and returns warnings for the reply. It decodes a body within compute.
func (x *exchange) readInput(into any, compute func(work func() error) error) (warnings []string, err error) {
	if isFromQuery(x.Method, into) {
		return nil, decodeQuery(x.URL.RawQuery, into)
	}
	limit := int64(maxSmallBytes)
	if in, isLenient := into.(lenient); isLenient {
		limit = in.maxBytes()
		warnings = x.unknownParameters()
		x.warnOfQuery()
	} else if err := decodeQuery(x.URL.RawQuery, &noInput{}); err != nil {
		return nil, err
	}
	if _, isOptional := into.(optionalInput); isOptional && x.ContentLength == 0 {
		return nil, nil
	}
	data, err := x.readJSON(limit)
	if err != nil {
		return nil, err
	}
	err = compute(func() error {
		more, err := decodeJSON("the body", data, into)
		warnings = append(warnings, more...)
		return err
	})
	return warnings, err
}

// maxNamed bounds the unknown fields or parameters that one reply names.
const maxNamed = 64

// unknownParameters returns a warning for each parameter of a route that takes none.
func (x *exchange) unknownParameters() (warnings []string) {
	if x.URL.RawQuery == "" {
		return nil
	}
	names := slices.Sorted(maps.Keys(x.URL.Query()))
	for _, name := range names[:min(len(names), maxNamed)] {
		warnings = append(warnings, fmt.Sprintf("the query parameter %+.60q is not acted on", name))
	}
	return warnings
}

// warnOfQuery names the parameters in a header, since a failure and some other replies have no place for a warning.
func (x *exchange) warnOfQuery() {
	for _, warning := range x.unknownParameters() {
		x.Header().Add("Warning", "299 - "+strconv.Quote(warning))
	}
}

// parametersIn lists the fields of a query's type.
func parametersIn(query reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(query) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			fields[name] = field
		}
	}
	return fields
}

// decodeQuery reads a query into a struct of strings, whole numbers and booleans, by their JSON names.
// An empty value leaves its field as it is, but for a boolean, which it sets.
func decodeQuery(query string, into any) error {
	if query == "" {
		return nil
	}
	values, err := url.ParseQuery(query)
	if err != nil {
		return abi.Errorf(abi.CodeInvalidInput, "the query is malformed: %.200v", err)
	}
	target := reflect.ValueOf(into).Elem()
	fields := parametersIn(target.Type())
	for _, name := range slices.Sorted(maps.Keys(values)) {
		field, isKnown := fields[name]
		if !isKnown {
			hint := "this route takes none"
			if len(fields) > 0 {
				hint = spell.Hint(name[:min(len(name), 100)], slices.Sorted(maps.Keys(fields)))
			}
			return abi.Errorf(abi.CodeInvalidInput, "unknown query parameter %.60q", name).WithHint("%s", hint)
		}
		if len(slices.Compact(values[name])) > 1 {
			return abi.Errorf(abi.CodeInvalidInput, "the query parameter %s has several values", name).WithHint("give one")
		}
		if err := setParameter(target.FieldByIndex(field.Index), name, values.Get(name)); err != nil {
			return err
		}
	}
	return nil
}

func setParameter(field reflect.Value, name, text string) error {
	switch {
	case field.Kind() == reflect.Bool:
		value, err := strconv.ParseBool(cmp.Or(text, "true"))
		if err != nil {
			return abi.Errorf(abi.CodeInvalidInput, "%s must be true or false", name)
		}
		field.SetBool(value)
	case field.Kind() == reflect.String:
		field.SetString(text)
	case text != "":
		value, err := strconv.ParseInt(text, 10, 64)
		// In a struct, a limit of 0 would stand for the default.
		if err != nil || name == "limit" && value == 0 {
			return abi.Errorf(abi.CodeInvalidInput, "%s must be a whole number above 0", name)
		}
		field.SetInt(value)
	}
	return nil
}

// decodeJSON reads an input from JSON that came from the named place, and returns warnings for the reply.
func decodeJSON(name string, data []byte, into any) (warnings []string, err error) {
	err = jsonfile.Strict(name, data, into)
	if _, isLenient := into.(lenient); isLenient && err != nil {
		err = jsonfile.Lenient(name, data, into)
		if err == nil {
			warnings = unknownFields(data, reflect.TypeOf(into).Elem())
		}
	}
	if _, isSyntax := errors.AsType[*jsontext.SyntacticError](err); isSyntax {
		failure := abi.AsError(err)
		failure.Code = codeInvalidJSON
		return nil, failure
	}
	return warnings, err
}

// unknownFields returns a warning for each key of an object that a type does not have.
func unknownFields(data []byte, known reflect.Type) (warnings []string) {
	var names firstKeys
	_ = jsonfile.Lenient("", data, &names) // It has been read once already.
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if !slices.Contains(jsonfile.Keys(known), name) {
			warnings = append(warnings, fmt.Sprintf("the field %.60q is not acted on", name))
		}
	}
	return warnings
}

// firstKeys are those of an object, up to more than any client sends.
type firstKeys []string

func (k *firstKeys) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	for decoder.PeekKind() == '"' {
		key, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		if len(*k) < maxNamed {
			*k = append(*k, key.String())
		}
		if err := decoder.SkipValue(); err != nil {
			return err
		}
	}
	_, err := decoder.ReadToken()
	return err
}
