package core

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/runtime/internal/catalog"
	"github.com/grotto-run/grotto/runtime/internal/guard"
	"github.com/grotto-run/grotto/sandbox"
)

// An invocation is one plugin running, or one package loading.
type invocation struct {
	call *call
	// name is that of the plugin, or of the package that is loading.
	name  string
	scope *guard.Scope
	// sourceMap returns that of the guest's script.
	sourceMap func() []byte
	// signed holds the secrets whose placeholders the guest has been warned of hashing or signing.
	signed []string
	// plugin is nil while a package loads, and so are the fields below.
	plugin *catalog.Plugin
	// caller is nil if the user called the plugin.
	caller *invocation
	limits abi.Limits
	// budget is charged for the plugin and for all that it calls.
	budget *sandbox.Budget
	// pageURL is the page that it was called about, which its callees are told of.
	pageURL     string
	attachments *attachments
}

// newLoad returns the invocation of a package that is loading.
func (c *call) newLoad(scope *guard.Scope, packageName string, sourceMap func() []byte) any {
	return &invocation{call: c, name: packageName, scope: scope, sourceMap: sourceMap}
}

// invoke runs a plugin for a caller, or for the user if that is nil.
func (c *call) invoke(ctx context.Context, caller *invocation, p *catalog.Plugin, in abi.Input) (abi.Output, error) {
	v := &invocation{call: c, name: p.Name, plugin: p, caller: caller, pageURL: in.URL, attachments: new(attachments)}
	parent := &c.spent
	if caller == nil {
		v.scope = c.loader.Session.Root(p.Principal)
		v.attachments = cmp.Or(c.attachments, v.attachments)
	} else {
		var err error
		if v.plugin, err = c.generation.catalog.Refresh(c.ctx, &c.loader, p); err != nil {
			return abi.Output{}, err
		}
		if p.Kind == abi.KindExtractor && !v.plugin.IsOffered(in.URL) {
			return abi.Output{}, nil
		}
		if v.scope, err = caller.scope.Enter(ctx, v.plugin.Principal); err != nil {
			return abi.Output{}, err
		}
		v.pageURL = cmp.Or(in.URL, caller.pageURL)
		parent = caller.budget
	}
	v.limits = c.generation.guard.Model.Limits(p.Kind, p.Grant.Limits, c.request.Limits)
	v.budget = catalog.BudgetFor(v.limits, parent)
	if p.IsBuiltin {
		// The limits bound a built-in's own work. Each plugin that it calls has limits of its own.
		v.budget = &sandbox.Budget{Parent: parent}
	}
	return v.runAndRecord(ctx, in)
}

func (v *invocation) runAndRecord(ctx context.Context, in abi.Input) (abi.Output, error) {
	began := time.Now()
	out, err := v.run(ctx, in)
	v.scope.Close()
	record := abi.Record{
		BytesIn:    int64(len(in.Query) + len(in.Content) + len(in.JSON)),
		BytesOut:   int64(len(out.Text)),
		CPUMs:      v.budget.Spent().Seconds() * 1000,
		DurationMs: time.Since(began).Seconds() * 1000,
	}
	if in.File != nil {
		record.BytesIn += int64(len(in.File.Data))
	}
	if err != nil {
		err = v.blame(err)
		record.Error = abi.AsError(err).Code
	}
	v.scope.RecordCall(record)
	return out, err
}

func (v *invocation) run(ctx context.Context, in abi.Input) (out abi.Output, err error) {
	// It may be on a goroutine of its own, where a fault that a page or a result provoked would end the process.
	defer func() {
		if fault := recover(); fault != nil {
			err = abi.Errorf(abi.CodeInternal, "grotto failed unexpectedly: %v", fault)
		}
	}()
	// Loading may have to compile the engine, so the clock starts after it.
	var snapshot *sandbox.Snapshot
	if !v.plugin.IsBuiltin {
		if snapshot, err = v.plugin.Snapshot(ctx, &v.call.loader, v.scope); err != nil {
			return abi.Output{}, err
		}
		defer snapshot.Release()
		v.sourceMap = func() []byte { return catalog.SourceMap(snapshot) }
	}
	timeout := catalog.Milliseconds(v.limits.TimeoutMs)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, sandbox.TimedOut(timeout))
	defer cancel()

	if kind.Of(v.plugin.Kind).ReadsPages() {
		if in, err = v.preparePage(ctx, in); err != nil {
			return abi.Output{}, err
		}
	}
	if v.plugin.Kind == abi.KindTool {
		in.JSON = cmp.Or(in.JSON, "{}")
		if err := v.checkToolInput(ctx, in.JSON); err != nil {
			return abi.Output{}, err
		}
	}
	runPlugin := func() (abi.Output, error) {
		if v.plugin.IsBuiltin {
			return v.runBuiltin(ctx, in)
		}
		return v.runGuest(ctx, snapshot, in)
	}
	if v.plugin.Kind == abi.KindFetch && v.caller == nil {
		return v.fetchAndKeep(in, runPlugin)
	}
	out, err = runPlugin()
	if err != nil {
		return out, err
	}
	switch v.plugin.Kind {
	case abi.KindEngine:
		return v.finishSearch(in, out)
	case abi.KindTool:
		return v.finishTool(ctx, out)
	case abi.KindExport:
		return out, v.finishExport(ctx, out.Text)
	}
	return out, nil
}

// work runs Go code at the expense of a budget.
func (v *invocation) work(ctx context.Context, budget *sandbox.Budget, run func(context.Context) error) error {
	engine := v.call.engine
	return engine.pool.machine.Work(ctx, engine.tenant, budget, run)
}

// plugins lists every plugin. Callers must not change the list.
func (v *invocation) plugins() []abi.PluginInfo {
	registry, err := v.call.registry(catalog.Presume)
	if err != nil {
		return nil
	}
	return registry.Infos()
}

// callPlugin runs another plugin for this one.
func (v *invocation) callPlugin(ctx context.Context, callee abi.PluginInfo, in abi.Input) (abi.Output, error) {
	registry, err := v.call.registry(catalog.Presume)
	if err != nil {
		return abi.Output{}, err
	}
	p := registry.Plugin(callee.Name, callee.Kind)
	if p == nil {
		return abi.Output{}, abi.Errorf(abi.CodeNotFound, "there is no %.20s plugin %.200q", callee.Kind, callee.Name)
	}
	return v.call.invoke(ctx, v, p, in)
}

// A pluginFailure is an error that already names the plugin that failed.
type pluginFailure struct {
	name string
	err  *abi.Error
}

func (f *pluginFailure) Error() string { return f.name + ": " + f.err.Message }
func (f *pluginFailure) Unwrap() error { return f.err }

// blame names the plugin in its error, and notes what it may have lacked.
func (v *invocation) blame(err error) error {
	failure := abi.AsError(err)
	if failure.Code == abi.CodePluginError && v.scope.WasDenied() {
		failure.Code = abi.CodePermissionDenied
	}
	switch failure.Code {
	case abi.CodePluginError, abi.CodePermissionDenied, abi.CodeFetchFailed:
		v.scope.NoteFailure()
	}
	// Each plugin of a cycle passes the same error up, and need be named only once.
	var inner *pluginFailure
	for rest := err; errors.As(rest, &inner); rest = inner.err {
		if inner.name == v.name && strings.Contains(failure.Message, inner.err.Message) {
			return inner
		}
	}
	return &pluginFailure{v.name, failure}
}
