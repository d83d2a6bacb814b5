package core

import (
	_ "embed"
	"maps"

	"github.com/grotto-run/grotto/runtime/internal/catalog"
	"github.com/grotto-run/grotto/runtime/internal/htmlfn"
	"github.com/grotto-run/grotto/runtime/internal/pagecache"
	"github.com/grotto-run/grotto/sandbox"
)

//go:embed contract.js
var contract string

// A Pool holds compiled code, snapshots and idle sandboxes. It is safe for concurrent use.
type Pool struct {
	machine  *sandbox.Machine
	index    *catalog.Index
	bundles  *catalog.SharedBundles
	pages    *pagecache.Store
	cacheDir string
}

// NewPool makes a pool. It does no work until it is first needed.
func NewPool(options PoolOptions) *Pool {
	funcs := guestFuncs()
	maps.Copy(funcs, htmlfn.Funcs())
	machine := sandbox.New(sandbox.Options{
		Prelude: contract, Funcs: funcs, CacheDir: options.CacheDir, Progress: options.Progress,
		MemoryBytes: int64(options.MemoryMiB) << 20, CoresPerTenant: options.CoresPerTenant,
	})
	pages := pagecache.NewStore(options.PagesInMemoryMiB<<20, options.CacheDir, int64(options.PagesOnDiskMiB)<<20)
	return &Pool{
		machine:  machine,
		index:    catalog.NewIndex(options.CacheDir, machine),
		bundles:  new(catalog.SharedBundles),
		pages:    pages,
		cacheDir: options.CacheDir,
	}
}

// Close frees the pool. Call it once the calls of all its engines have returned.
func (p *Pool) Close() error {
	p.machine.Close()
	return nil
}

// MemoryInUse returns the bytes that count against [PoolOptions.MemoryMiB].
func (p *Pool) MemoryInUse() int64 { return p.machine.MemoryInUse() }

// RetainTenants deletes what is cached for each named tenant that is not in the list, from memory and from the disk.
func (p *Pool) RetainTenants(names []string) {
	p.machine.RetainTenants(names)
	p.pages.Retain(names)
}
