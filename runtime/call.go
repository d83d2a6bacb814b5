package runtime

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/grotto-run/grotto/abi"
	adv "github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime/internal/guard"
	"github.com/grotto-run/grotto/sandbox"
)

// maxQueryBytes bounds a query or a question.
const maxQueryBytes = 16 << 20

// A call is one request, with all the plugins that run for it.
type call struct {
	setup   *setup
	ctx     context.Context
	request Request
	session *guard.Session
	// spent adds up the CPU time of them all, and sets no limit.
	spent sandbox.Budget
	// learning, in a dry run, tells its snapshots from others.
	learning string
	logging  sync.Mutex
}

func (s *setup) newCall(ctx context.Context, request Request) *call {
	ctx = s.children.Within(ctx)
	session, _ := s.guard.Begin(ctx, guard.Start{}) // With no URL it cannot fail.
	return &call{setup: s, ctx: ctx, request: request, session: session}
}

// Call runs one plugin, and returns when all work begun for it has ended. Its
// error is an [*abi.Error], whose hint says how to allow what was denied.
func (e *Engine) Call(ctx context.Context, request Request) (Result, error) {
	c := e.current.Load().newCall(ctx, request)
	result, err := c.run()
	advice := c.teach(result.Plugin, err != nil)
	result.CPU = c.spent.Spent()
	if err != nil {
		failure := adv.ReaderOf(ctx).Explain(err)
		return result, failure.WithHint("%s", strings.TrimSpace(failure.Hint+"\n"+advice))
	}
	if advice != "" {
		c.warn("a plugin was denied something, and carried on without it\n" + advice)
	}
	return result, nil
}

func (c *call) run() (Result, error) {
	request := c.request
	if err := policy.CheckLimits(request.Limits); err != nil {
		return Result{}, err
	}
	if request.Kind == "" && request.Plugin == "" {
		return Result{}, abi.Errorf(abi.CodeInvalidInput, "the request names neither a kind nor a plugin")
	}
	if name := cmp.Or(request.Plugin, c.setup.configured(request.Kind)); !isReserved(name) && len(c.setup.units) > 0 {
		c.setup.pool.machine.Warm()
	}
	chosen, err := c.choose(request.Kind, request.Plugin, request.Input.URL)
	if all := c.setup.registry.Load(); all != nil && request.Log != nil && (err == nil || len(c.setup.units) > 1 || abi.AsError(err).Code == abi.CodeNotFound) {
		all.warned.Do(func() {
			for _, warning := range all.warnings {
				c.warn(warning)
			}
		})
	}
	if err != nil {
		return Result{}, err
	}
	result := Result{Plugin: chosen.PluginInfo}
	if err := c.begin(chosen.Kind, nil); err != nil {
		return result, err
	}
	result.Output, err = c.invoke(c.ctx, nil, chosen, request.Input)
	if err == nil && chosen.Kind == abi.KindExtractor && result.Page == nil {
		err = abi.Errorf(abi.CodeNotFound, "the extractor %q passed on the page: its canHandle was false, or its extract returned null", chosen.Name)
	}
	return result, err
}

// begin checks the input for a kind of plugin, and opens the session that may fetch its URL.
func (c *call) begin(kind abi.Kind, learn func(*guard.Actor, string, bool) bool) (err error) {
	in := c.request.Input
	start := guard.Start{Remote: c.request.Remote, Learn: learn}
	needsQuery := kind == abi.KindSearch || kind == abi.KindEngine || kind == abi.KindAsk
	switch {
	case needsQuery && strings.TrimSpace(in.Query) == "":
		return abi.Errorf(abi.CodeInvalidInput, "the query is empty")
	case len(in.Query) > maxQueryBytes:
		return abi.Errorf(abi.CodeLimitExceeded, "the query is longer than the limit of %d MiB", maxQueryBytes>>20)
	case len(in.Content) > dom.MaxBytes:
		return dom.TooLarge()
	case in.URL == "" && (kind == abi.KindFetch || kind == abi.KindAsk && in.Content == "" && in.File == nil):
		return abi.Errorf(abi.CodeInvalidInput, "the URL is empty")
	case kind == abi.KindFetch || kind == abi.KindAsk:
		start.URL = in.URL
	case in.URL != "":
		if _, err := policy.ParseTarget("", in.URL, ""); err != nil {
			return err
		}
	}
	c.session, err = c.setup.guard.Begin(c.ctx, start)
	return err
}

func (c *call) log(message Message) {
	if c.request.Log != nil {
		c.logging.Lock()
		defer c.logging.Unlock()
		c.request.Log(message)
	}
}

func (c *call) warn(text string) { c.log(Message{Level: "warn", Text: text}) }

func interrupted(ctx context.Context) error { return sandbox.Interrupted(ctx) }

func milliseconds(count int) time.Duration { return time.Duration(count) * time.Millisecond }

func budgetFor(limits abi.Limits, parent *sandbox.Budget) *sandbox.Budget {
	return &sandbox.Budget{CPU: milliseconds(limits.CPUMs), MemoryBytes: limits.MemoryMiB << 20, Parent: parent}
}
