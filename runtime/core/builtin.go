package core

import (
	"context"
	"io"
	"net/http"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/meter"
	"github.com/grotto-run/grotto/runtime/internal/catalog"
	"github.com/grotto-run/grotto/sandbox"
)

// ownBudget returns a budget for work of the plugin's own, apart from the plugins that it calls.
func (v *invocation) ownBudget() *sandbox.Budget {
	if !v.plugin.IsBuiltin {
		return v.budget
	}
	own := catalog.BudgetFor(v.limits, v.budget)
	// The default limit on memory is sized for a guest. A large page takes more, so only a limit that was set holds.
	if v.call.request.Limits.MemoryMiB == 0 && v.call.generation.config.Limits.MemoryMiB == 0 {
		own.MemoryBytes = 0
	}
	return own
}

// runBuiltin calls a plugin that is written in Go.
func (v *invocation) runBuiltin(ctx context.Context, in abi.Input) (out abi.Output, err error) {
	own := v.ownBudget()
	if engine := v.call.engine; engine.kit.Equip != nil {
		ctx = engine.kit.Equip(ctx, engine.pool.cacheDir, own)
	}
	err = v.work(ctx, own, func(ctx context.Context) (err error) {
		out, err = v.plugin.Builtin.Run(ctx, builtinHost{v}, in)
		return err
	})
	return out, err
}

// A builtinHost is the [abi.Host] of one invocation.
type builtinHost struct{ invocation *invocation }

func (h builtinHost) Do(req *http.Request) (*http.Response, error) {
	resp, err := h.invocation.scope.Do(req.Context(), req, "follow")
	if err != nil {
		return nil, err
	}
	// A built-in keeps a body's bytes, and the text that it makes of them.
	charged := &meter.ChargedReader{Source: resp.Body, Meter: meter.Of(req.Context()), Copies: 2}
	resp.Body = struct {
		io.Reader
		io.Closer
	}{charged, resp.Body}
	return resp, nil
}

func (h builtinHost) Variable(name string) string { return h.invocation.scope.Variable(name) }

func (h builtinHost) Warn(message string) { h.invocation.call.warn(message) }

func (h builtinHost) Plugins() []abi.PluginInfo { return h.invocation.plugins() }

// CalledByPackage reports whether a package chose the built-in's input. Built-ins find it by a type assertion.
func (h builtinHost) CalledByPackage() bool { return h.invocation.scope.IsCalledByPackage() }

func (h builtinHost) Config() abi.Config {
	config := h.invocation.call.generation.config
	config.Variables, config.Headers = nil, nil
	return config
}

func (h builtinHost) Call(ctx context.Context, callee abi.PluginInfo, in abi.Input) (out abi.Output, err error) {
	// The callee has a goroutine of its own, so that its time is not on the built-in's clock too.
	done := make(chan struct{})
	go func() {
		defer close(done)
		out, err = h.invocation.callPlugin(ctx, callee, in)
	}()
	<-done
	if err != nil {
		// The built-in may quote the hint in a warning.
		return out, h.invocation.call.reader.Explain(err)
	}
	return out, nil
}

func (h builtinHost) Shared(key string, create func() any) any {
	shared := &h.invocation.call.generation.shared
	fullKey := [2]string{h.invocation.name, key}
	value, exists := shared.Load(fullKey)
	if !exists {
		value, _ = shared.LoadOrStore(fullKey, create())
	}
	return value
}
