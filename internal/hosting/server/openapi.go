package server

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/job"
	"github.com/grotto-run/grotto/internal/local/auditlog"
)

type object = map[string]any

// schemaOf describes a type's JSON. It leaves objects open, since later releases may add fields.
func schemaOf(of reflect.Type) (*jsonschema.Schema, error) {
	text := func() *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }
	place := func() *jsonschema.Schema {
		fields := map[string]*jsonschema.Schema{"host": text(), "header": text(), "query": text(), "body": text()}
		return &jsonschema.Schema{Type: "object", Required: []string{"host"}, Properties: fields}
	}
	schema, err := jsonschema.ForType(of, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Type: "object"},
		reflect.TypeFor[toolInput]():       {Type: "object"},
		reflect.TypeFor[arguments]():       {Type: "array"},
		reflect.TypeFor[jsontext.Value]():  {Type: "object"},
		reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
		reflect.TypeFor[abi.Secret]():      {AnyOf: []*jsonschema.Schema{place(), {Type: "array", Items: place()}}},
		reflect.TypeFor[job.Queries]():     {AnyOf: []*jsonschema.Schema{text(), {Type: "array", Items: text()}}},
	}})
	if err != nil {
		return nil, err
	}
	if of == reflect.TypeFor[auditlog.Page]() {
		schema.Properties["next"] = text()
	}
	var open func(*jsonschema.Schema)
	open = func(s *jsonschema.Schema) {
		if s == nil {
			return
		}
		if len(s.Properties) > 0 {
			s.AdditionalProperties = nil
		}
		for _, inner := range append(slices.Collect(maps.Values(s.Properties)), s.Items, s.AdditionalProperties) {
			open(inner)
		}
	}
	open(schema)
	return schema, nil
}

// openAPI describes the routes.
func openAPI(routes []route, version string) (object, error) {
	paths := map[string]object{}
	for _, r := range routes {
		operation, err := operationOf(r)
		if err != nil {
			return nil, err
		}
		method, path, _ := strings.Cut(r.pattern, " ")
		if paths[path] == nil {
			paths[path] = object{}
		}
		paths[path][strings.ToLower(method)] = operation
	}
	failure, err := contentOf(reflect.TypeFor[failureOutput]())
	bearer := func(description string) object {
		return object{"type": "http", "scheme": "bearer", "description": description}
	}
	return object{
		"openapi":  "3.1.0",
		"info":     object{"title": "grotto", "version": version},
		"paths":    paths,
		"security": []object{{"token": []string{}}},
		"components": object{
			"securitySchemes": object{
				"token": bearer("A tenant's token, with one of the scopes listed, or GROTTO_API_TOKEN"),
				"admin": bearer(AdminTokenVariable + ". These routes are served only at the address in --admin-addr"),
			},
			"responses": object{
				"Failure": object{"description": "A failure. A 429 or a 503 has a Retry-After header.", "content": failure},
			},
		},
	}, err
}

func operationOf(r route) (object, error) {
	success := object{"description": "Success"}
	responses := object{"200": success, "default": object{"$ref": "#/components/responses/Failure"}}
	operation := object{"summary": r.summary, "responses": responses, "security": securityOf(r)}
	if r.isAdmin {
		operation["tags"] = []string{"operator"}
	}
	if r.out != nil {
		content, err := contentOf(r.out)
		if err != nil {
			return nil, err
		}
		success["content"] = content
		if r.out == reflect.TypeFor[changedPackage]() {
			responses["202"] = object{"description": "The change waits for the operator's review", "content": content}
		}
	}

	parameters := pathParameters(r.pattern)
	if r.in != nil {
		method, _, _ := strings.Cut(r.pattern, " ")
		in := reflect.New(r.in).Interface()
		if _, hasArchive := in.(archiveInput); hasArchive {
			operation["requestBody"] = object{"required": true, "content": archiveContent()}
		}
		if isFromQuery(method, in) {
			parameters = append(parameters, queryParameters(r.in)...)
		} else {
			content, err := contentOf(r.in)
			if err != nil {
				return nil, err
			}
			_, isOptional := in.(optionalInput)
			operation["requestBody"] = object{"required": !isOptional, "content": content}
		}
	}
	operation["parameters"] = parameters
	return operation, nil
}

func securityOf(r route) []object {
	if r.isAdmin {
		return []object{{"admin": []string{}}}
	}
	anyOf := []object{}
	for _, scope := range r.scopes {
		anyOf = append(anyOf, object{"token": []string{string(scope)}})
	}
	return anyOf
}

func archiveContent() object { return object{"application/gzip": object{}} }

func contentOf(of reflect.Type) (object, error) {
	if of == reflect.TypeFor[archiveOutput]() {
		return archiveContent(), nil
	}
	schema, err := schemaOf(of)
	return object{"application/json": object{"schema": schema}}, err
}

func pathParameters(pattern string) []object {
	parameters := []object{}
	for _, match := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(pattern, -1) {
		parameters = append(parameters,
			object{"name": match[1], "in": "path", "required": true, "schema": object{"type": "string"}})
	}
	return parameters
}

func queryParameters(query reflect.Type) (parameters []object) {
	// A cursor may be an int64 inside, but a client knows it as text.
	types := map[reflect.Kind]string{reflect.Bool: "boolean", reflect.Int: "integer"}
	fields := parametersIn(query)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		parameters = append(parameters, object{
			"name":        name,
			"in":          "query",
			"description": fields[name].Tag.Get("jsonschema"),
			"schema":      object{"type": cmp.Or(types[fields[name].Type.Kind()], "string")},
		})
	}
	return parameters
}
