package server

import (
	"context"
	"net/http"
	"reflect"
	"strings"
	"sync"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/internal/hosting/store"
)

// A route is served, and described in the OpenAPI document, from this one value.
type route struct {
	// pattern is a method and a path.
	pattern, summary string
	// in is the type of its input, which also says how that is read, and out is the type of its reply.
	// Either is nil where there is nothing to describe.
	in, out reflect.Type
	// scopes lists those of which a tenant's token needs one.
	scopes []store.Scope
	// isOpen says that it needs no token, and isAdmin that it needs the operator's.
	isOpen, isAdmin bool
	serve           func(*exchange) error
}

// A request is an admitted one, with what its handler needs.
type request struct {
	*account.Admission
	// exchange is nil for a call of an MCP tool.
	*exchange
	memory *memoryReservation

	mu sync.Mutex
	// warnings are for the reply.
	warnings []string
}

// A handler does the work of a route or a tool.
type handler[In, Out any] func(context.Context, *request, In) (Out, error)

// A reply whose type has this method chooses its own status.
type withStatus interface{ status() int }

func needs(anyOf ...store.Scope) []store.Scope { return anyOf }

// accountRoute returns a route whose handler runs within the caller's quota, if its token has one of the scopes.
func accountRoute[In, Out any](pattern string, scopes []store.Scope, summary string, handle handler[In, Out]) route {
	described := route{
		pattern: pattern, summary: summary, scopes: scopes, in: reflect.TypeFor[In](), out: reflect.TypeFor[Out](),
	}
	described.serve = func(x *exchange) error {
		if err := x.authenticate(); err != nil {
			return err
		}
		var out Out
		var line string
		err := x.server.admit(x.Context(), x.client, x.id, func(ctx context.Context, a *account.Admission) (err error) {
			if err := a.RequireScope(ctx, pattern, scopes...); err != nil {
				return err
			}
			defer x.stopReadingWith(ctx)()
			var in In
			r := &request{Admission: a, exchange: x, memory: &x.reserved}
			if r.warnings, err = x.readInput(&in, func(work func() error) error { return r.compute(ctx, work) }); err != nil {
				return err
			}
			out, line, err = answer(ctx, r, in, handle)
			return err
		})
		if err != nil {
			return err
		}
		status := http.StatusOK
		if chooser, ok := any(out).(withStatus); ok {
			status = chooser.status()
		}
		x.replyJSON(status, line)
		return nil
	}
	return described
}

// answer returns what a handler makes of its input, and that as JSON.
func answer[In, Out any](ctx context.Context, r *request, in In, handle handler[In, Out]) (out Out, line string, err error) {
	if out, err = handle(ctx, r, in); err != nil {
		return out, "", err
	}
	err = r.compute(ctx, func() (err error) {
		line, err = term.JSONLine(out)
		return err
	})
	return out, line, err
}

// openRoute returns a route that needs no token and has no input.
func openRoute[Out any](pattern, summary string, handle func(context.Context) (Out, error)) route {
	serve := func(x *exchange) error {
		x.warnOfQuery()
		out, err := handle(x.Context())
		if err == nil {
			x.reply(http.StatusOK, out)
		}
		return err
	}
	return route{pattern: pattern, summary: summary, out: reflect.TypeFor[Out](), isOpen: true, serve: serve}
}

// handler serves some routes, and answers in JSON for any other method or path.
func (s *Server) handler(routes []route) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, serve func(*exchange) error) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
			x := w.(*exchange)
			if err := serve(x); err != nil {
				x.fail(err)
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
		return abi.Errorf(abi.CodeNotFound, "there is no route %.100q", x.URL.Path).
			WithHint("GET /openapi.json describes those that there are")
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.exchange(w, r, mux) })
}
