// Package kit is how the engine is given the built-in plugins, so that it need not import them.
package kit

import (
	"context"
	"time"

	"github.com/grotto-run/grotto/abi"
)

// A Kit is a set of built-in plugins, with what they need from the engine. The zero value has none.
type Kit struct {
	// Plugins returns them all.
	Plugins func() []abi.Builtin
	// Defaults names the plugin that does each job when none is configured.
	Defaults map[abi.Kind]string
	// Equip returns the context in which one of them runs. spend charges CPU time to its call.
	Equip func(ctx context.Context, cacheDir string, spend func(time.Duration) error) context.Context
	// ReadExtracted makes a page of the JSON that an extractor returned for some HTML.
	ReadExtracted func(ctx context.Context, result []byte, html, url string) (*abi.Page, error)
}
