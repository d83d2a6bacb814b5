// Package core is grotto's engine, with no built-in plugins. Package runtime adds those.
//
// Make an [Engine] with [New], giving it each [Package] and what that was
// granted. Call a package's own functions through an [Export], and give it yours
// as a [Func]. [Engine.Call] runs a tool or any other plugin. A package can do nothing but
// compute until its [abi.Grant] says otherwise, and only its storage survives from one call to the next.
//
// A package's modules are bundled in a child process, which is this same program
// entered from an init function. So other init functions may run in that child too.
package core

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/child"
	"github.com/grotto-run/grotto/internal/memstore"
	"github.com/grotto-run/grotto/runtime/internal/catalog"
	"github.com/grotto-run/grotto/runtime/internal/guard"
	"github.com/grotto-run/grotto/runtime/internal/kit"
	"github.com/grotto-run/grotto/runtime/internal/pagecache"
	"github.com/grotto-run/grotto/runtime/internal/token"
	"github.com/grotto-run/grotto/sandbox"
)

// An Engine runs the plugins of one user or tenant. It is safe for concurrent use.
type Engine struct {
	pool     *Pool
	ownsPool bool
	tenant   string
	kit      *kit.Kit
	children child.Share
	cache    pagecache.Cache
	// tokens and store serve options that have none of their own.
	tokens  *token.MemoryStore
	store   *memstore.Store
	current atomic.Pointer[generation]
}

// A generation is what an engine makes of one set of options. A call keeps the one with which it began.
type generation struct {
	config    abi.Config
	guard     *guard.Guard
	catalog   *catalog.Catalog
	funcs     map[string]Func
	mayRender bool
	// settingsKey stands for its options, in the cache.
	settingsKey func() pagecache.Key
	// shared holds what built-ins keep between calls.
	shared sync.Map
}

// New makes an engine. It checks the options, and loads no package.
func New(options Options) (*Engine, error) { return NewWithKit(options, kit.Kit{}) }

// NewWithKit is [New] with built-in plugins. It serves package runtime, and cannot be used from outside grotto.
func NewWithKit(options Options, builtins kit.Kit) (*Engine, error) {
	e := &Engine{pool: options.Pool, tenant: options.Tenant, kit: &builtins}
	if e.pool == nil {
		e.pool = NewPool(PoolOptions{})
		e.ownsPool = true
	}
	e.cache = e.pool.pages.Of(e.tenant)
	e.tokens, e.store = new(token.MemoryStore), new(memstore.Store)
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
	if err := options.check(); err != nil {
		return abi.AsError(err)
	}
	if options.Tokens == nil {
		options.Tokens = e.tokens
	}
	if options.Store == nil {
		options.Store = e.store
	}
	outbound, err := guard.New(guard.Options{
		Config:    options.Config,
		Policies:  options.Policies,
		LookupEnv: options.LookupEnv,
		Audit:     options.Audit,
		Resolve:   options.Resolve,
		Dial:      options.Dial,
		Tokens:    options.Tokens,
		Store:     options.Store,
		Minter:    e.kit.Minter,
		IsTenant:  e.tenant != "",
	})
	if err != nil {
		return err
	}
	if err := catalog.CheckOwn(options.Plugins, outbound.Variable); err != nil {
		outbound.Close()
		return err
	}
	sources := make([]catalog.Source, len(options.Packages))
	for i, p := range options.Packages {
		sources[i] = catalog.Source(p)
	}
	var earlier *catalog.Catalog
	if old := e.current.Load(); old != nil {
		earlier = old.catalog
	}
	packages := catalog.New(catalog.Options{
		Sources:  sources,
		Builtins: e.kit.Plugins,
		Defaults: e.kit.Defaults,
		Own:      slices.Clone(options.Plugins),
		Config:   options.Config,
		Tenant:   e.tenant,
		Guard:    outbound,
		Machine:  e.pool.machine,
		Index:    e.pool.index,
		Bundles:  e.pool.bundles,
	}, earlier)
	next := &generation{
		config: options.Config, guard: outbound, catalog: packages,
		funcs: maps.Clone(options.Funcs), mayRender: options.Render,
	}
	options.Packages = slices.Clone(options.Packages)
	next.settingsKey = sync.OnceValue(func() pagecache.Key { return settingsKey(options) })
	if old := e.current.Swap(next); old != nil {
		old.guard.Close()
	}
	return nil
}

// Variable returns the value of a variable: the config's, or else that of [Options.LookupEnv], or else "".
func (e *Engine) Variable(name string) string { return e.current.Load().guard.Variable(name) }

// Reserve counts bytes that the caller holds for this engine's tenant, such as a request's body,
// against [PoolOptions.MemoryMiB]. The caller must call release once. If Reserve fails, nothing is counted.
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
