// Package advice puts the permission model's answers, and failures' remedies, into words.
//
// It decides nothing. The same [abi.Remedy] becomes a command for someone at a
// terminal, and a request for a tenant.
package advice

import (
	"context"
	"strings"

	"github.com/grotto-run/grotto/abi"
)

// A Reader is whom advice is for.
type Reader int

// The readers.
const (
	// CommandLine is someone who runs the grotto command, or a program whose engine is from runtime.New.
	CommandLine Reader = iota
	// Client uses its own user's server, over REST or MCP. It cannot give flags, but its user can run commands.
	Client
	// Tenant has only the REST routes.
	Tenant
	// Embedder is a Go program that has the engine and none of the commands.
	Embedder
)

type readerKey struct{}

// WithReader returns a context in which the engine words its warnings and hints for a reader.
func WithReader(ctx context.Context, reader Reader) context.Context {
	return context.WithValue(ctx, readerKey{}, reader)
}

// ReaderOf returns the reader of a context. The default is [CommandLine].
func ReaderOf(ctx context.Context) Reader {
	reader, _ := ctx.Value(readerKey{}).(Reader)
	return reader
}

// Explain returns err with a hint that words its remedies, if it has any.
func (r Reader) Explain(err error) *abi.Error {
	failure := abi.AsError(err)
	if remedies := failure.Remedies(); len(remedies) > 0 {
		failure.Hint = r.Words(remedies...)
	}
	return failure
}

// Words returns remedies as lines of text. Each command has a line of its own, to be pasted.
func (r Reader) Words(remedies ...abi.Remedy) string {
	var lines []string
	for _, remedy := range remedies {
		lines = append(lines, r.lines(remedy)...)
	}
	return strings.Join(lines, "\n")
}

// choose returns the wording for a tenant, or else the one for the machine's own user.
func (r Reader) choose(forUser, forTenant string) string {
	if r == Tenant {
		return forTenant
	}
	return forUser
}
