package core

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime/internal/catalog"
	"github.com/grotto-run/grotto/runtime/internal/guard"
	"github.com/grotto-run/grotto/sandbox"
)

// A call is one request, with all the plugins that run for it.
type call struct {
	engine     *Engine
	generation *generation
	ctx        context.Context
	request    Request
	// reader is whom its hints and warnings are worded for.
	reader advice.Reader
	// loader has the call's session, and is what loading packages is charged to.
	loader catalog.Loader
	// spent adds up the CPU time of all its plugins, and sets no limit.
	spent   sandbox.Budget
	logging sync.Mutex
	// For an [Export], attachments has the bytes of the input, and result points to where the output goes.
	attachments *attachments
	result      any
}

func (e *Engine) newCall(ctx context.Context, request Request) *call {
	return e.newCallIn(ctx, e.current.Load(), request)
}

func (e *Engine) newCallIn(ctx context.Context, generation *generation, request Request) *call {
	ctx = e.children.Within(ctx)
	c := &call{engine: e, generation: generation, ctx: ctx, request: request, reader: advice.ReaderOf(ctx)}
	if e.kit.Plugins == nil {
		c.reader = advice.Embedder
	}
	c.loader = catalog.Loader{Limits: request.Limits, Spent: &c.spent, Owner: c.newLoad}
	c.loader.Session, _ = generation.guard.Begin(ctx, guard.Start{}) // With no URL it cannot fail.
	return c
}

// Call runs one plugin, and returns when all work begun for it has ended. Its error is
// an [*abi.Error], whose remedies and hint say how to allow what was denied.
func (e *Engine) Call(ctx context.Context, request Request) (Result, error) {
	return e.newCall(ctx, request).runAndAdvise()
}

func (c *call) runAndAdvise() (Result, error) {
	result, err := c.run()
	remedies := c.remedies(result.Plugin, err != nil)
	result.CPU = c.spent.Spent()
	result.PrivatePages = c.loader.Session.PrivatePages()
	if err != nil {
		return result, c.reader.Explain(abi.AsError(err).WithRemedies(remedies...))
	}
	if len(remedies) > 0 {
		c.warn("a plugin was denied something, and carried on without it\n" + c.reader.Words(remedies...))
	}
	return result, nil
}

func (c *call) run() (Result, error) {
	request, packages := c.request, c.generation.catalog
	if err := policy.CheckLimits(request.Limits); err != nil {
		return Result{}, err
	}
	if request.Kind == "" && request.Plugin == "" {
		return Result{}, abi.Errorf(abi.CodeInvalidInput, "the request names neither a kind nor a plugin")
	}
	// The JavaScript engine takes a while to start, so it does that while the plugin is found.
	name := cmp.Or(request.Plugin, packages.Configured(request.Kind))
	if !catalog.IsReserved(name) && len(packages.Packages()) > 0 {
		c.engine.pool.machine.Warm()
	}
	chosen, err := c.choose(request.Kind, request.Plugin, request.Input.URL)
	c.warnOfPackages(err)
	if err != nil {
		return Result{}, err
	}

	result := Result{Plugin: chosen.PluginInfo}
	if err := c.begin(chosen.Kind, nil); err != nil {
		return result, err
	}
	result.Output, err = c.invoke(c.ctx, nil, chosen, request.Input)
	if err == nil && chosen.Kind == abi.KindExtractor && result.Page == nil {
		const passed = "the extractor %q passed on the page: its canHandle was false, or its extract returned null"
		return result, abi.Errorf(abi.CodeNotFound, passed, chosen.Name)
	}
	return result, err
}

func (c *call) registry(freshness catalog.Freshness) (*catalog.Registry, error) {
	return c.generation.catalog.Registry(c.ctx, &c.loader, freshness)
}

func (c *call) choose(job abi.Kind, name, url string) (*catalog.Plugin, error) {
	return c.generation.catalog.Choose(c.ctx, &c.loader, job, name, url)
}

// warnOfPackages tells the first call that has a log what was skipped, unless its failure to choose a plugin says the same.
func (c *call) warnOfPackages(failure error) {
	packages := c.generation.catalog
	saysTheSame := failure != nil && len(packages.Packages()) <= 1 && abi.AsError(failure).Code != abi.CodeNotFound
	registry := packages.LastRegistry()
	if registry == nil || c.request.Log == nil || saysTheSame {
		return
	}
	registry.WarnOnce(func(problem error) {
		explained := c.reader.Explain(problem)
		c.warn(strings.TrimSpace(explained.Message + "\n" + explained.Hint))
	})
}

// begin checks the input for a kind of plugin, and opens the session that knows the user's URL.
func (c *call) begin(of abi.Kind, dryRun *guard.DryRun) (err error) {
	in, spec := c.request.Input, kind.Of(of)
	if err := spec.Check(in); err != nil {
		return err
	}
	if len(in.Content) > dom.MaxBytes || in.File != nil && len(in.File.Data) > dom.MaxBytes {
		return dom.TooLarge()
	}
	start := guard.Start{MayFetch: spec.FetchesPage, Remote: c.request.Remote, Warn: c.warn, DryRun: dryRun}
	if spec.ReadsPages() {
		start.URL = in.URL
	}
	if dryRun == nil {
		start.Caching = c.caching()
	}
	if link := c.request.Link; link != nil {
		start.CheckRedirect = link.CheckRedirect
		if start.Link, err = c.resolveLink(*link); err != nil {
			return err
		}
	}
	if c.loader.Session, err = c.generation.guard.Begin(c.ctx, start); err != nil {
		return err
	}
	if err := c.loader.Session.HoldPrivatePages(c.request.PrivatePages); err != nil {
		return err
	}
	return c.loader.Session.CheckLink()
}

func (c *call) log(message Message) {
	if c.request.Log != nil {
		c.logging.Lock()
		defer c.logging.Unlock()
		c.request.Log(message)
	}
}

func (c *call) warn(text string) { c.log(Message{Level: "warn", Text: text}) }
