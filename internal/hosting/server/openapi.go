package server

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/grotto-run/grotto/internal/job"
	"github.com/grotto-run/grotto/internal/local/auditlog"
	"github.com/grotto-run/grotto/internal/reply"
)

type object = map[string]any

// schemaOf describes a type's JSON. It leaves objects open, since later releases may add fields.
func schemaOf(of reflect.Type) (*jsonschema.Schema, error) {
	text := func() *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }
	schema, err := jsonschema.ForType(of, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Type: "object"},
		reflect.TypeFor[arguments]():       {Type: "array"},
		reflect.TypeFor[jsontext.Value]():  {Type: "object"},
		reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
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
		} else if len(s.Properties) > 0 {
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
func openAPI(routes []route, version string) (document any, err error) {
	content := func(of reflect.Type) object {
		if of == reflect.TypeFor[archiveBody]() {
			return object{"application/gzip": object{}}
		}
		schema, failure := schemaOf(of)
		if failure != nil {
			err = failure
		}
		return object{"application/json": object{"schema": schema}}
	}
	paths := map[string]object{}
	for _, r := range routes {
		success := object{"description": "Success"}
		operation := object{"summary": r.summary, "parameters": parametersOf(r), "responses": object{"200": success, "default": object{"$ref": "#/components/responses/Failure"}}}
		if r.out != nil {
			success["content"] = content(r.out)
		}
		if r.in != nil && r.in != reflect.TypeFor[noBody]() {
			operation["requestBody"] = object{"required": true, "content": content(r.in)}
		}
		if r.isOpen {
			operation["security"] = []object{}
		}
		method, path, _ := strings.Cut(r.pattern, " ")
		if paths[path] == nil {
			paths[path] = object{}
		}
		paths[path][strings.ToLower(method)] = operation
	}
	failure := object{"description": "A failure. A 429 or a 503 has a Retry-After header.", "content": content(reflect.TypeFor[reply.Failure]())}
	return object{
		"openapi": "3.1.0", "info": object{"title": "grotto", "version": version}, "paths": paths, "security": []object{{"token": []string{}}},
		"components": object{"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}}, "responses": object{"Failure": failure}},
	}, err
}

func parametersOf(r route) []object {
	parameters := []object{}
	for _, match := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(r.pattern, -1) {
		parameters = append(parameters, object{"name": match[1], "in": "path", "required": true, "schema": object{"type": "string"}})
	}
	for _, name := range slices.Sorted(maps.Keys(r.query)) {
		parameters = append(parameters, object{"name": name, "in": "query", "description": r.query[name], "schema": object{"type": "string"}})
	}
	return parameters
}
