package runtime

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime/internal/guard"
	"github.com/grotto-run/grotto/sandbox"
)

// maxResultBytes bounds what a package's plugin returns.
const maxResultBytes = 16 << 20

// A frame is one plugin running, or one package loading.
type frame struct {
	*call
	name   string
	scope  *guard.Scope
	budget *sandbox.Budget
	// pageURL is the page that it was called about, which its callees are told of.
	pageURL string
	loading bool
}

// A pluginFailure is an error that already names the plugin that failed.
type pluginFailure struct {
	name string
	err  *abi.Error
}

func (f *pluginFailure) Error() string { return f.name + ": " + f.err.Message }
func (f *pluginFailure) Unwrap() error { return f.err }

// invoke runs a plugin for a caller, or for the user if that is nil.
func (c *call) invoke(ctx context.Context, caller *frame, p *plugin, in abi.Input) (out abi.Output, err error) {
	f := &frame{call: c, name: p.Name, scope: c.session.Root(p.Actor), pageURL: in.URL}
	parent := &c.spent
	if caller != nil {
		if p, err = c.fresh(p); err != nil {
			return out, err
		}
		if p.Kind == abi.KindExtractor && len(p.Grant.Match) > 0 && !policy.MatchesHost(p.Grant.Match, in.URL) {
			return out, nil
		}
		if f.scope, err = caller.scope.Enter(ctx, p.Actor); err != nil {
			return out, err
		}
		f.pageURL, parent = cmp.Or(in.URL, caller.pageURL), caller.budget
	}
	limits := c.setup.guard.Limits(p.Kind, p.Grant.Limits, c.request.Limits)
	// A built-in's work is bounded by its input, and each plugin that it calls has limits of its own.
	if f.budget = (&sandbox.Budget{Parent: parent}); p.unit != nil {
		f.budget = budgetFor(limits, parent)
	}

	began := time.Now()
	record := abi.Record{Event: abi.EventCall, BytesIn: int64(len(in.Query) + len(in.Content))}
	out, err = f.perform(ctx, caller, p, in, milliseconds(limits.TimeoutMs))
	f.scope.Close()
	if err != nil {
		err = f.blame(err)
		record.Error = abi.AsError(err).Code
	}
	record.BytesOut, record.CPUMs, record.DurationMs = int64(len(out.Text)), f.budget.Spent().Seconds()*1000, time.Since(began).Seconds()*1000
	f.scope.Record(record)
	return out, err
}

// fresh returns a plugin as its files now declare it.
func (c *call) fresh(p *plugin) (*plugin, error) {
	if p.unit == nil || p.unit.inspected.Load() && p.unit.facts.Load() == p.facts {
		return p, nil
	}
	all, err := c.list(inspect, p.unit)
	if err != nil {
		return nil, err
	}
	if now := all.byName[declared{p.Name, p.Kind}]; now != nil && now.unit == p.unit {
		return now, nil
	}
	return nil, c.notFound(all, p.Kind, p.Package, false)
}

func (f *frame) perform(ctx context.Context, caller *frame, p *plugin, in abi.Input, timeout time.Duration) (out abi.Output, err error) {
	// It may be on a goroutine of its own, where a fault that a page or a result provoked would end the process.
	defer func() {
		if fault := recover(); fault != nil {
			err = abi.Errorf(abi.CodeInternal, "grotto failed unexpectedly: %v", fault)
		}
	}()
	// Loading may have to compile the engine, so the clock starts after it.
	var snapshot *sandbox.Snapshot
	if p.unit != nil {
		if snapshot, err = p.unit.snapshot(ctx, f.call, f.scope, p.facts, nil); err != nil {
			return abi.Output{}, err
		}
		defer snapshot.Release()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, sandbox.TimedOut(timeout))
	defer cancel()

	if p.Kind != abi.KindSearch && p.Kind != abi.KindEngine {
		in.URL = f.pageURL
		if err := f.scope.Admit(ctx, in.URL); err != nil {
			return abi.Output{}, err
		}
	}
	if in.File != nil && p.Name != builtin.Default(abi.KindParse) {
		reader, err := f.choose(abi.KindParse, builtin.Default(abi.KindParse), "")
		if err != nil {
			return abi.Output{}, err
		}
		if p.Kind != abi.KindAsk {
			in.Format = abi.FormatHTML
		}
		read, err := f.invoke(ctx, caller, reader, in)
		if err != nil {
			return abi.Output{}, err
		}
		in.File, in.Content = nil, cmp.Or(read.Text, " ")
	}
	if p.Kind == abi.KindAsk && in.Content == "" && !p.takesURL() {
		if in.Content, err = f.readPage(ctx, caller, in.URL); err != nil {
			return abi.Output{}, err
		}
	}
	if p.unit != nil {
		out, err = f.runGuest(ctx, p, snapshot, in)
	} else {
		out, err = f.runBuiltin(ctx, p, in)
	}
	if err == nil && p.Kind == abi.KindEngine {
		err = f.finishSearch(p, in, &out)
	}
	return out, err
}

// takesURL reports whether an ask plugin fetches the page for itself.
func (p *plugin) takesURL() bool {
	return p.unit != nil && (p.facts.Manifest.AskInput == "url" || p.facts.Manifest.AskInput == "" && p.unit.AskURL)
}

// readPage fetches a page for an ask plugin, on the authority of whoever asked.
func (c *call) readPage(ctx context.Context, asker *frame, url string) (string, error) {
	through := func(kind abi.Kind, in abi.Input) (abi.Output, error) {
		chosen, err := c.choose(kind, "", url)
		if err != nil {
			return abi.Output{}, err
		}
		return c.invoke(ctx, asker, chosen, in)
	}
	page, err := through(abi.KindFetch, abi.Input{URL: url})
	start := strings.ToLower(strings.TrimSpace(page.Text[:min(len(page.Text), 200)]))
	if err == nil && page.Page == nil && (strings.HasPrefix(start, "<!doctype html") || strings.HasPrefix(start, "<html")) {
		page, err = through(abi.KindParse, abi.Input{URL: url, Content: page.Text})
	}
	if err == nil && strings.TrimSpace(page.Text) == "" {
		err = abi.Errorf(abi.CodeFetchFailed, "the page has no text to ask about")
	}
	return page.Text, err
}

// blame names the plugin in its error, and notes what it may have lacked.
func (f *frame) blame(err error) error {
	failure := abi.AsError(err)
	if failure.Code == abi.CodePluginError && f.scope.Denied() {
		failure.Code = abi.CodePermissionDenied
	}
	if failure.Code == abi.CodePluginError || failure.Code == abi.CodePermissionDenied || failure.Code == abi.CodeFetchFailed {
		f.scope.Failed()
	}
	// Each plugin of a cycle passes the same error up, and need be named only once.
	for inner, rest := (*pluginFailure)(nil), err; errors.As(rest, &inner); rest = inner.err {
		if inner.name == f.name && strings.Contains(failure.Message, inner.err.Message) {
			return inner
		}
	}
	return &pluginFailure{f.name, failure}
}

func resultTooLarge(size int) error {
	return abi.Errorf(abi.CodeLimitExceeded, "its result of %d bytes is larger than the limit of %d MiB", size, maxResultBytes>>20)
}
