// Package schema checks JSON against a JSON Schema, when neither can be trusted.
//
// It reads drafts 7 and 2020-12, and refuses a schema with a keyword that it could not enforce.
// It does no I/O, and all its work is charged to a meter. The common libraries cannot be
// stopped part-way, and a schema of a few lines keeps them busy for ever.
package schema

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxBytes bounds the text of a schema.
const MaxBytes = 32 << 10

var (
	typeNames = []string{"null", "boolean", "object", "array", "number", "integer", "string"}
	// unenforced lists the keywords that would make a schema stricter, and that are not implemented.
	unenforced = []string{"unevaluatedItems", "unevaluatedProperties", "$dynamicRef", "$recursiveRef"}
	// The values of these keywords are a schema or a list of them, and those of the next a map of them.
	subschemaKeywords = []string{
		"items", "prefixItems", "additionalItems", "contains", "additionalProperties", "propertyNames",
		"allOf", "anyOf", "oneOf", "not", "if", "then", "else",
	}
	schemaMapKeywords = []string{"properties", "patternProperties", "dependentSchemas", "dependencies"}
	numberKeywords    = []string{
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength",
		"minItems", "maxItems", "minContains", "maxContains", "minProperties", "maxProperties",
	}
)

// A Schema is one that has been found sound. It is not safe for concurrent use.
type Schema struct {
	root any
	// targets holds what each $ref points to.
	targets  map[string]any
	patterns map[string]*pattern
	// patternSize adds up the sizes of the patterns.
	patternSize int
	// visits counts the subschemas that Parse has looked at.
	visits int
}

// Parse reads a schema. Its errors say what is wrong, and where.
func Parse(text []byte) (*Schema, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d KiB", MaxBytes>>10)
	}
	if _, err := Measure(text); err != nil {
		return nil, err
	}
	s := &Schema{targets: map[string]any{}, patterns: map[string]*pattern{}}
	if err := json.Unmarshal(text, &s.root); err != nil {
		return nil, err
	}
	return s, s.vet(s.root, true)
}

// IsForObjects reports whether the schema says that its type is "object".
func (s *Schema) IsForObjects() bool {
	return child(s.root, "type") == "object"
}

// HasBooleanField reports whether one of its top-level properties is true or false, in place of an object.
func (s *Schema) HasBooleanField() bool {
	fields, _ := child(s.root, "properties").(map[string]any)
	for _, field := range fields {
		if typeOf(field) == "boolean" {
			return true
		}
	}
	return false
}

// vet fails for a subschema that is malformed. It also finds the targets and the patterns.
func (s *Schema) vet(schema any, isRoot bool) error {
	s.visits++
	if s.visits > MaxBytes {
		return errors.New("it is too intricate")
	}
	if _, isBoolean := schema.(bool); isBoolean {
		return nil
	}
	keywords, isObject := schema.(map[string]any)
	if !isObject {
		return fmt.Errorf("%s is not a schema", quote(schema))
	}
	if _, hasID := keywords["$id"]; hasID && !isRoot {
		return errors.New("$id is supported only at the top")
	}
	for _, keyword := range sortedKeys(keywords) {
		if err := s.vetKeyword(keyword, keywords[keyword]); err != nil {
			return fmt.Errorf("%s: %w", keyword, err)
		}
	}
	return nil
}

func (s *Schema) vetKeyword(keyword string, value any) error {
	switch {
	case slices.Contains(unenforced, keyword):
		return errors.New("that keyword is not supported")
	case slices.Contains(subschemaKeywords, keyword):
		return s.vetSubschemas(keyword, value)
	case slices.Contains(schemaMapKeywords, keyword):
		return s.vetSchemaMap(keyword, value)
	case slices.Contains(numberKeywords, keyword):
		number, isNumber := value.(float64)
		return expect(isNumber && (keyword != "multipleOf" || number > 0), value, "a number that it can have")
	}
	text, isText := value.(string)
	switch keyword {
	case "$ref":
		return s.vetReference(text)
	case "pattern":
		return errors.Join(expect(isText, value, "a string"), s.addPattern(text))
	case "type":
		isUnknown := func(name any) bool { return !slices.Contains(typeNames, fmt.Sprint(name)) }
		return expect(!slices.ContainsFunc(asList(value), isUnknown), value, "one of "+strings.Join(typeNames, ", "))
	case "required":
		return expect(isNameList(value), value, "a list of names")
	case "dependentRequired":
		lists, isValid := value.(map[string]any)
		for _, list := range lists {
			isValid = isValid && isNameList(list)
		}
		return expect(isValid, value, "an object of lists of names")
	case "enum":
		_, isList := value.([]any)
		return expect(isList, value, "a list")
	}
	return nil
}

func (s *Schema) vetSubschemas(keyword string, value any) error {
	_, isList := value.([]any)
	wantsList := keyword == "prefixItems" || strings.HasSuffix(keyword, "Of")
	if isList != wantsList && keyword != "items" {
		return fmt.Errorf("%s is not what that keyword takes", quote(value))
	}
	for _, subschema := range asList(value) {
		if err := s.vet(subschema, false); err != nil {
			return err
		}
	}
	return nil
}

func (s *Schema) vetSchemaMap(keyword string, value any) error {
	schemas, isObject := value.(map[string]any)
	for _, name := range sortedKeys(schemas) {
		var err error
		if keyword == "patternProperties" {
			err = s.addPattern(name)
		}
		if err == nil && (keyword != "dependencies" || !isNameList(schemas[name])) {
			err = s.vet(schemas[name], false)
		}
		if err != nil {
			return fmt.Errorf("%.80s: %w", name, err)
		}
	}
	return expect(isObject, value, "an object")
}

// vetReference finds the target of a $ref, which must be a JSON pointer into the same schema.
func (s *Schema) vetReference(reference string) error {
	if _, isKnown := s.targets[reference]; isKnown {
		return nil
	}
	fragment, isLocal := strings.CutPrefix(reference, "#")
	pointer, err := url.PathUnescape(fragment)
	if !isLocal || err != nil || !jsontext.Pointer(pointer).IsValid() {
		return fmt.Errorf(`%.100q is not a place in this schema, such as "#/$defs/name", and nothing is fetched`, reference)
	}
	target := s.root
	for name := range jsontext.Pointer(pointer).Tokens() {
		target = child(target, name)
	}
	if target == nil {
		return fmt.Errorf("there is nothing at %.100q", reference)
	}
	s.targets[reference] = target
	return s.vet(target, pointer == "")
}

// child returns a member of an object or an array, or nil.
func child(parent any, name string) any {
	if list, isList := parent.([]any); isList {
		if index, err := strconv.Atoi(name); err == nil && index >= 0 && index < len(list) {
			return list[index]
		}
	}
	members, _ := parent.(map[string]any)
	return members[name]
}

func expect(holds bool, value any, wanted string) error {
	if holds {
		return nil
	}
	return fmt.Errorf("%s is not %s", quote(value), wanted)
}

// asList returns a list as it is, and any other value as a list of one.
func asList(value any) []any {
	if list, isList := value.([]any); isList {
		return list
	}
	return []any{value}
}

func isNameList(value any) bool {
	list, isList := value.([]any)
	return isList && !slices.ContainsFunc(list, func(name any) bool { return typeOf(name) != "string" })
}
