// Package runtime runs plugins that nobody has to trust: it is the engine behind
// the grotto command, for Go programs to embed.
//
// Make an [Engine] with [New], giving it each [Package] and what that was
// granted, and then use [Engine.Call]. A package can do nothing but compute
// until its [abi.Grant] says otherwise, and nothing survives from one call to the next.
//
// A package's modules are bundled in a child process, which is this same program
// entered from an init function. So other init functions may run in that child too.
package runtime

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/child"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime/internal/guard"
	"github.com/grotto-run/grotto/sandbox"
)

// An Engine runs the plugins of one user or tenant. It is safe for concurrent use.
type Engine struct {
	pool     *Pool
	ownsPool bool
	tenant   string
	children child.Share
	current  atomic.Pointer[setup]
}

// A setup is an engine under one set of options.
type setup struct {
	*Engine
	options Options
	guard   *guard.Guard
	units   []*unit
	// listing admits one goroutine at a time to the work of loading units.
	listing  chan struct{}
	registry atomic.Pointer[registry]
	// shared holds what built-ins keep between calls.
	shared sync.Map
}

// New makes an engine. It checks the options, and loads no package.
func New(options Options) (*Engine, error) {
	e := &Engine{pool: options.Pool, tenant: options.Tenant}
	if e.pool == nil {
		e.pool, e.ownsPool = NewPool(PoolOptions{}), true
	}
	if e.tenant != "" {
		e.children = child.NewShare()
	}
	if err := e.Update(options); err != nil {
		return nil, err
	}
	return e, nil
}

// Update replaces the options, but for Pool and Tenant, and looks at the
// packages' folders afresh. Calls in flight finish as they began.
func (e *Engine) Update(options Options) error {
	if err := check(options); err != nil {
		return abi.AsError(err)
	}
	outbound, err := guard.New(guard.Options{
		Config: options.Config, Policies: options.Policies, LookupEnv: options.LookupEnv,
		Audit: options.Audit, Resolve: options.Resolve, Dial: options.Dial,
	})
	if err != nil {
		return err
	}
	next := &setup{Engine: e, options: options, guard: outbound, listing: make(chan struct{}, 1)}
	earlier := map[string]*facts{}
	if old := e.current.Load(); old != nil {
		for _, u := range old.units {
			earlier[u.place()] = u.facts.Load()
		}
	}
	for _, p := range options.Packages {
		u := &unit{Package: p, setup: next}
		u.earlier = earlier[u.place()]
		next.units = append(next.units, u)
	}
	if old := e.current.Swap(next); old != nil {
		old.guard.Close()
	}
	return nil
}

func check(options Options) error {
	if err := policy.CheckConfig(options.Config); err != nil {
		return fmt.Errorf("the config: %w", err)
	}
	for _, ceiling := range options.Policies {
		if err := policy.CheckPolicy(ceiling); err != nil {
			return fmt.Errorf("a policy: %w", err)
		}
	}
	for _, p := range options.Packages {
		if p.Name == "" || (p.Open == nil) == (p.Dir == "") || p.Open != nil && p.Hash == "" {
			return abi.Errorf(abi.CodeInvalidInput, "package %q needs a Name, and either a Dir or else Open and a Hash", p.Name)
		}
		if policy.IsEmptyGrant(p.Grant) {
			continue
		}
		if err := policy.CheckGrant(p.Grant); err != nil {
			return fmt.Errorf("the grant of %s: %w", p.Name, err)
		}
	}
	return nil
}

// Plugins lists the plugins that can be called, built-ins first.
func (e *Engine) Plugins(ctx context.Context) ([]abi.PluginInfo, error) {
	all, err := e.current.Load().newCall(ctx, Request{}).list(glance)
	if err != nil {
		return nil, err
	}
	return append([]abi.PluginInfo(nil), all.infos...), nil
}

// Plugin returns the plugin that a request with this name, and no kind, would run.
func (e *Engine) Plugin(ctx context.Context, name string) (abi.PluginInfo, error) {
	chosen, err := e.current.Load().newCall(ctx, Request{}).choose("", name, "")
	if err != nil {
		return abi.PluginInfo{}, err
	}
	return chosen.PluginInfo, nil
}

// Packages describes each package, in order. It loads those whose files have
// changed since they were last loaded, by this program or another with the same cache.
func (e *Engine) Packages(ctx context.Context) ([]PackageInfo, error) {
	return e.current.Load().newCall(ctx, Request{}).describe(inspect)
}

// Validate is [Engine.Packages], but reads and loads every package again, with the given limits.
func (e *Engine) Validate(ctx context.Context, limits abi.Limits) ([]PackageInfo, error) {
	return e.current.Load().newCall(ctx, Request{Limits: limits}).describe(reload)
}

// Variable returns the value of a variable: the config's, or else that of [Options.LookupEnv], or else "".
func (e *Engine) Variable(name string) string { return e.current.Load().guard.Variable(name) }

// Reserve counts bytes that the caller holds for this engine's tenant, such as a request's
// body, against [PoolOptions.MemoryMiB] until it calls release, once. An error counts nothing.
func (e *Engine) Reserve(bytes int) (release func(), err error) {
	return e.pool.machine.Reserve(e.tenant, max(bytes, 0))
}

// Compute runs the caller's own work for this engine's tenant within [PoolOptions.CoresPerTenant], and
// returns the CPU time that it took. The work must wait for nothing. It fails only if ctx ends first.
func (e *Engine) Compute(ctx context.Context, work func()) (time.Duration, error) {
	var spent sandbox.Budget
	err := e.pool.machine.InLane(ctx, e.tenant, &spent, work)
	return spent.Spent(), err
}

// Close frees the engine, and its pool if it made one. Call it once all calls have returned.
func (e *Engine) Close() error {
	e.current.Load().guard.Close()
	if e.ownsPool {
		return e.pool.Close()
	}
	return nil
}
