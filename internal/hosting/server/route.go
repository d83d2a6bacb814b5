package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/jsonfile"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/hosting/account"
)

// A route is served, and described in the OpenAPI document, from this one value.
type route struct {
	// pattern is a method and a path.
	pattern, summary string
	// in is the type of its body, and out of its reply. Either is nil where there is no JSON to describe.
	in, out reflect.Type
	// query describes its query parameters, by name.
	query  map[string]string
	isOpen bool
	serve  func(*exchange) error
}

// A request is an admitted one, with what its handler needs.
type request struct {
	*account.Turn
	// exchange is nil for a call of an MCP tool.
	*exchange
	tab *tab

	mu sync.Mutex
	// warnings are for the reply.
	warnings []string
}

type (
	// noBody and archiveBody stand for the input of a route that decodes none.
	noBody      struct{}
	archiveBody struct{}
	// A lenient input is a job's: an unknown field gives a warning. Any other is read strictly.
	lenient interface{ maxBytes() int64 }
)

// accountRoute returns a route whose handler runs within the caller's quota.
func accountRoute[In, Out any](pattern, summary string, handle func(context.Context, *request, In) (Out, error)) route {
	return route{pattern: pattern, summary: summary, in: reflect.TypeFor[In](), out: reflect.TypeFor[Out](), serve: func(x *exchange) error {
		if err := x.authenticate(); err != nil {
			return err
		}
		var line string
		err := x.server.within(x.Context(), x.owner, func(ctx context.Context, turn *account.Turn) (err error) {
			var in In
			r := &request{Turn: turn, exchange: x, tab: &x.tab}
			if err = r.readBody(ctx, &in); err == nil {
				line, err = answer(ctx, r, in, handle)
			}
			return err
		})
		if err == nil {
			x.replyJSON(http.StatusOK, line)
		}
		return err
	}}
}

// answer returns what a handler makes of its input, as JSON.
func answer[In, Out any](ctx context.Context, r *request, in In, handle func(context.Context, *request, In) (Out, error)) (line string, err error) {
	out, err := handle(ctx, r, in)
	if err != nil {
		return "", err
	}
	err = r.compute(ctx, func() (err error) {
		line, err = term.JSONLine(out)
		return err
	})
	return line, err
}

func (r *request) readBody(ctx context.Context, into any) error {
	limit := int64(maxSmallBytes)
	switch in := into.(type) {
	case *noBody, *archiveBody:
		return nil
	case lenient:
		limit = in.maxBytes()
	}
	data, err := r.readJSON(limit)
	if err != nil {
		return err
	}
	return r.compute(ctx, func() error { return r.decode("the body", data, into) })
}

func (r *request) decode(name string, data []byte, into any) error {
	err := jsonfile.Strict(name, data, into)
	if _, isLenient := into.(lenient); isLenient && err != nil {
		if err = jsonfile.Lenient(name, data, into); err == nil {
			r.warnOfUnknown(data, reflect.TypeOf(into).Elem())
		}
	}
	if _, isSyntax := errors.AsType[*jsontext.SyntacticError](err); isSyntax {
		failure := abi.AsError(err)
		failure.Code = codeInvalidJSON
		return failure
	}
	return err
}

func (r *request) warnOfUnknown(data []byte, known reflect.Type) {
	var names firstKeys
	_ = jsonfile.Lenient("", data, &names) // It has been read once already.
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if !slices.Contains(jsonfile.Keys(known), name) {
			r.warnings = append(r.warnings, fmt.Sprintf("the field %.60q is not acted on", name))
		}
	}
}

// firstKeys are those of an object, up to more than any client sends.
type firstKeys []string

func (k *firstKeys) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	const most = 64
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() == '"' {
		var key jsontext.Token
		if key, err = decoder.ReadToken(); err == nil && len(*k) < most {
			*k = append(*k, key.String())
		}
		err = cmp.Or(err, decoder.SkipValue())
	}
	_, end := decoder.ReadToken()
	return cmp.Or(err, end)
}

// mount serves the routes, and answers in JSON for any other method or path.
func (s *Server) mount(routes []route) {
	handle := func(pattern string, serve func(*exchange) error) {
		s.mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
			if err := serve(w.(*exchange)); err != nil {
				w.(*exchange).fail(err)
			}
		})
	}
	methods := map[string][]string{}
	for _, r := range routes {
		handle(r.pattern, r.serve)
		method, path, _ := strings.Cut(r.pattern, " ")
		methods[path] = append(methods[path], method)
	}
	for path, allowed := range methods {
		handle(path, func(x *exchange) error {
			x.Header().Set("Allow", strings.Join(allowed, ", "))
			return abi.Errorf(codeMethod, "%s takes %s", path, strings.Join(allowed, " or "))
		})
	}
	handle("/", func(x *exchange) error {
		return abi.Errorf(abi.CodeNotFound, "there is no route %.100q", x.URL.Path).WithHint("GET /openapi.json describes those that there are")
	})
}
