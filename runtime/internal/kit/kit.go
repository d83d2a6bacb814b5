// Package kit is how the engine is given the built-in plugins, so that it need not import them.
package kit

import (
	"context"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/meter"
	"github.com/grotto-run/grotto/runtime/internal/token"
)

// A Kit is a set of built-in plugins, with what they need from the engine. The zero value has none.
type Kit struct {
	// Plugins returns them all.
	Plugins func() []abi.Builtin
	// Defaults names the plugin that does each job when none is configured.
	Defaults map[abi.Kind]string
	// Equip returns the context in which one of them runs. The budget pays for the processes that it starts.
	Equip func(ctx context.Context, cacheDir string, budget meter.CPUBudget) context.Context
	// Minter makes credentials.
	Minter token.Minter
	// ReadExtracted makes a page of the JSON that an extractor returned for some HTML.
	ReadExtracted func(ctx context.Context, result []byte, html, url string) (*abi.Page, error)
}
