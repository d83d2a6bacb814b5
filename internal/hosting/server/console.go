package server

import (
	"cmp"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/console"
)

// consoleRoutes serve the console's files. They hold no data, so they need no token.
func consoleRoutes() []route {
	serve := func(x *exchange) error {
		name := cmp.Or(x.PathValue("file"), console.Page)
		if !console.Serve(x, name) {
			return abi.Errorf(abi.CodeNotFound, "the console has no file %.100q", name)
		}
		return nil
	}
	return []route{
		{pattern: "GET /{$}", isOpen: true, serve: serve},
		{pattern: "GET /console/{file}", isOpen: true, serve: serve},
	}
}
