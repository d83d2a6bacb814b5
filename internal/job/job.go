// Package job does what users ask for: search, fetch, parse, ask and crawl. A job may take many calls.
//
// Each job is one method of [Runner], with a type for its input and one for its output.
// The command line, REST and MCP only translate. They read the input's struct tags, so an
// option is added to all three by adding one field:
//
//	json        its name over REST and MCP
//	jsonschema  its description on every surface
//	flag        its flag, and after a comma the name of its value; or "-" for one of the command's arguments
package job

import (
	"cmp"
	"context"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/runtime"
)

// A Runner does the jobs of one command or request. Its functions must be safe for concurrent use.
type Runner struct {
	// Call runs a plugin. It shows or gathers the call's warnings.
	Call func(context.Context, runtime.Request) (runtime.Result, error)
	// Compute runs the job's own work on a result, at the expense of whoever asked.
	Compute func(ctx context.Context, work func() error) error
	// Variable returns one of the user's variables, or "".
	Variable func(name string) string
	// Warn tells of something that did not fail the job.
	Warn func(text string)
	// Progress, if set, is told how far a long job has come.
	Progress func(activity string)
	// Cache has the pages that the calls have fetched.
	Cache Cache
	// Bounds hold for a job that reads many pages.
	Bounds Bounds
}

// Choice is the part of every job's input that chooses its plugin.
type Choice struct {
	Plugin string `json:"plugin,omitempty" flag:"plugin,name" jsonschema:"A plugin to use in place of the configured one"`
	// Kind tells apart two plugins of one name. It may be empty.
	Kind abi.Kind `json:"-"`
}

// request returns the call of the chosen plugin, or else of the one that is configured for a job.
func (c Choice) request(job abi.Kind, in abi.Input) runtime.Request {
	return runtime.Request{Kind: cmp.Or(c.Kind, job), Plugin: c.Plugin, Input: in}
}

func invalid(format string, args ...any) *abi.Error {
	return abi.Errorf(abi.CodeInvalidInput, format, args...)
}
