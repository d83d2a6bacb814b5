// Package catalog finds, indexes and loads packages, and knows which plugins there are.
//
// A [Catalog] is one set of packages. It loads a package only when nothing that it
// remembers, in memory or in the [Index], still describes the package's files.
package catalog

import (
	"context"
	goruntime "runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/runtime/internal/guard"
	"github.com/grotto-run/grotto/sandbox"
)

// Options are all that a [Catalog] knows.
type Options struct {
	Sources []Source
	// Builtins returns the plugins that are written in Go, and Defaults names those that do each job.
	Builtins func() []abi.Builtin
	Defaults map[abi.Kind]string
	// Own are the embedding program's plugins.
	Own     []abi.Builtin
	Config  abi.Config
	Tenant  string
	Guard   *guard.Guard
	Machine *sandbox.Machine
	Index   *Index
	Bundles *SharedBundles
}

// A Catalog is safe for concurrent use.
type Catalog struct {
	options  Options
	packages []*Package
	// loading admits one goroutine at a time to the work of loading packages.
	loading  chan struct{}
	registry atomic.Pointer[Registry]
}

// A Loader is the call for which packages are loaded, and which pays for that.
type Loader struct {
	Session *guard.Session
	// Limits are those that the call asked for.
	Limits abi.Limits
	Spent  *sandbox.Budget
	// Owner returns the value that host functions are given while a package loads.
	Owner func(scope *guard.Scope, packageName string, sourceMap func() []byte) any
	// DryRunID, in a dry run, tells its snapshots from all others.
	DryRunID string
}

// Freshness is how hard to look for changes in a package's files.
type Freshness int

// The degrees of freshness.
const (
	// Presume is CheckEntries, but does not load a package whose plugins are expected. It suits a
	// list of names, from which a plugin is then checked before it runs.
	Presume Freshness = iota
	// CheckEntries looks at the entry files of a package that loaded, and at all files of one that did not.
	CheckEntries
	// CheckAllFiles looks at every file's size and time.
	CheckAllFiles
	// Reload trusts nothing that is remembered.
	Reload
)

// New makes a catalog, and loads nothing. It keeps what an earlier one, which may be nil, had learnt.
func New(options Options, earlier *Catalog) *Catalog {
	c := &Catalog{options: options, loading: make(chan struct{}, 1)}
	known := map[string]*loadResult{}
	if earlier != nil {
		for _, p := range earlier.packages {
			known[p.identity()] = p.loaded()
		}
	}
	for _, source := range options.Sources {
		p := &Package{Source: source, options: &c.options}
		// Nothing shows that the files of an FS with no hash are still the same.
		if p.identity() != "" {
			p.earlier = known[p.identity()]
		}
		c.packages = append(c.packages, p)
	}
	return c
}

// Packages returns them all, in order. Callers must not change the list.
func (c *Catalog) Packages() []*Package { return c.packages }

// Package returns the package of a name, or nil.
func (c *Catalog) Package(name string) *Package {
	for _, p := range c.packages {
		if p.Name == name {
			return p
		}
	}
	return nil
}

// LastRegistry returns the registry that was last made, or nil.
func (c *Catalog) LastRegistry() *Registry { return c.registry.Load() }

// Registry returns the plugins that there are, once the given packages, or else all, are fresh enough.
func (c *Catalog) Registry(ctx context.Context, loader *Loader, freshness Freshness, only ...*Package) (*Registry, error) {
	last := c.registry.Load()
	if last != nil && (freshness == Presume || freshness == CheckEntries && !last.hasPresumed) {
		return last, nil
	}
	select {
	case c.loading <- struct{}{}:
		defer func() { <-c.loading }()
	case <-ctx.Done():
		return nil, sandbox.Interrupted(ctx)
	}
	if only == nil {
		only = c.packages
	}
	changed, err := refresh(ctx, loader, freshness, only)
	if changed {
		c.options.Index.save()
	}
	if err != nil {
		if changed {
			c.registry.Store(nil)
		}
		return nil, err
	}
	if changed || c.registry.Load() == nil {
		c.registry.Store(c.register())
	}
	return c.registry.Load(), nil
}

// refresh loads those of some packages of which nothing fresh enough is remembered.
func refresh(ctx context.Context, loader *Loader, freshness Freshness, packages []*Package) (changed bool, err error) {
	var loads errgroup.Group
	loads.SetLimit(max(2, goruntime.GOMAXPROCS(0)))
	for _, p := range packages {
		before := p.result.Load()
		remembered := p.recall(loader, max(freshness, CheckEntries))
		if remembered == nil && freshness == Presume {
			remembered = p.presume()
		}
		if remembered == nil {
			loads.Go(func() error { return p.load(ctx, loader) })
		}
		changed = changed || remembered == nil || remembered != before
	}
	return changed, loads.Wait()
}
