package runtime

import (
	"context"
	"io"
	"net/http"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/content/pdf"
	"github.com/grotto-run/grotto/internal/meter"
)

// runBuiltin calls a plugin written in Go, with the frame as its host.
func (f *frame) runBuiltin(ctx context.Context, p *plugin, in abi.Input) (abi.Output, error) {
	ctx = pdf.With(ctx, pdf.Settings{CacheDir: f.setup.pool.cacheDir, Spend: f.budget.Spend})
	return f.work(ctx, func(ctx context.Context) (abi.Output, error) { return p.builtin.Run(ctx, &builtinHost{f}, in) })
}

// work runs Go code at the frame's expense.
func (f *frame) work(ctx context.Context, run func(context.Context) (abi.Output, error)) (out abi.Output, err error) {
	err = f.setup.pool.machine.Work(ctx, f.setup.tenant, f.budget, func(ctx context.Context) (err error) {
		out, err = run(ctx)
		return err
	})
	return out, err
}

// A builtinHost is a frame as [abi.Host].
type builtinHost struct{ *frame }

func (h *builtinHost) Do(req *http.Request) (*http.Response, error) {
	resp, err := h.scope.Do(req.Context(), req, "follow")
	if err == nil {
		// A built-in keeps a body's bytes, and the text that it makes of them.
		resp.Body = struct {
			io.Reader
			io.Closer
		}{&meter.ChargedReader{Source: resp.Body, Meter: meter.Of(req.Context()), Copies: 2}, resp.Body}
	}
	return resp, err
}

func (h *builtinHost) Variable(name string) string { return h.scope.Variable(name) }

func (h *builtinHost) Warn(message string) { h.warn(message) }

func (h *builtinHost) Config() abi.Config {
	config := h.setup.options.Config
	config.Variables = nil
	return config
}

func (h *builtinHost) Call(ctx context.Context, callee abi.PluginInfo, in abi.Input) (out abi.Output, err error) {
	// The callee has a goroutine of its own, so that its time is not on the built-in's clock too.
	done := make(chan struct{})
	go func() {
		defer close(done)
		out, err = h.callPlugin(ctx, callee, in)
	}()
	<-done
	if err != nil {
		return out, advice.ReaderOf(ctx).Explain(err)
	}
	return out, nil
}

func (h *builtinHost) Shared(key string, create func() any) any {
	full := [2]string{h.name, key}
	value, ok := h.setup.shared.Load(full)
	if !ok {
		value, _ = h.setup.shared.LoadOrStore(full, create())
	}
	return value
}

// Plugins lists every plugin. Callers must not change the list.
func (f *frame) Plugins() []abi.PluginInfo {
	all, err := f.list(glance)
	if err != nil {
		return nil
	}
	return all.infos
}

func (f *frame) callPlugin(ctx context.Context, callee abi.PluginInfo, in abi.Input) (abi.Output, error) {
	all, err := f.list(glance)
	if err != nil {
		return abi.Output{}, err
	}
	p := all.byName[declared{callee.Name, callee.Kind}]
	if p == nil {
		return abi.Output{}, abi.Errorf(abi.CodeNotFound, "there is no %.20s plugin %.200q", callee.Kind, callee.Name)
	}
	return f.invoke(ctx, f, p, in)
}
