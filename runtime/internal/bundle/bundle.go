// Package bundle turns a package's modules into one script, with esbuild.
//
// esbuild can be made to read outside a package, to overflow its stack and to
// run for ever. So it is handed the files in memory, resolves nothing itself,
// and runs in a child process.
package bundle

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/child"
	"github.com/grotto-run/grotto/internal/pack"
)

// FileName is what the engine's stack traces call the script.
const FileName = "grotto:bundle"

// A Bundle is a script that sets globalThis.__entries to a function for each
// entry, which promises that module's exports.
type Bundle struct {
	Script string
	// SourceMap is for [Locate] and [Trace].
	SourceMap []byte
	// Warnings name what the package uses that a guest lacks.
	Warnings []string
}

type request struct {
	Files   pack.Files
	Entries []string
}

type response struct {
	Bundle
	Problem, Hint string
}

var job child.Job[request, response]

func init() { job = child.Define("bundle", build) }

// Build bundles the entries of a package within a time, and returns the CPU time that it took.
func Build(
	ctx context.Context, files pack.Files, entries []string, patience time.Duration,
) (Bundle, time.Duration, error) {
	late := abi.Errorf(abi.CodeCPULimit, "bundling it took more than %v", patience).
		WithRemedies(abi.Remedy{Kind: abi.RemedyRaiseLimit, Names: []string{"cpuMs"}})
	reply, cpu, err := job.Run(ctx, request{sources(files), entries}, patience, late)
	switch {
	case errors.Is(err, child.ErrMemory):
		err = abi.Errorf(abi.CodeInvalidPlugin, "it crashed the bundler: %w", err)
	case errors.Is(err, child.ErrCrashed):
		err = abi.Errorf(abi.CodeInvalidPlugin, "it crashed the bundler").
			WithHint("look for code that is nested thousands of levels deep")
	case reply.Problem != "":
		err = &abi.Error{Code: abi.CodeInvalidPlugin, Message: reply.Problem, Hint: reply.Hint}
	}
	return reply.Bundle, cpu, err
}

// sources leaves out the bulk of a vendored dependency, which no import names.
func sources(files pack.Files) pack.Files {
	kept := make(pack.Files, len(files))
	for name, data := range files {
		if !strings.HasSuffix(name, ".map") && !strings.HasSuffix(name, ".d.ts") {
			kept[name] = data
		}
	}
	return kept
}
