package account

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/local/auditlog"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/runtime"
)

// slotWait is how long a request waits for the tenant's other requests of its kind.
const slotWait = 10 * time.Second

// A tenant is the backend of an account whose state is in the database.
type tenant struct {
	account *Account
	all     *Tenants
	store   *store.Store
	id      string
	// revision is the latest that the database has told of. changed is set by a change through this server.
	revision atomic.Int64
	changed  atomic.Bool
	// wasRefreshed is set once the engine has had the tenant's contents.
	wasRefreshed atomic.Bool
	// Each of these admits one request at a time, so that a tenant holds at most one of the database's
	// connections for each kind of work, and is in a queue that all tenants share at most once.
	uploading, changing, reporting slots
	values                         *values

	// refreshing guards loaded.
	refreshing slots
	loaded     loadedContents
}

// loadedContents is what the tenant's engine was last given.
type loadedContents struct {
	revision int64
	packages []runtime.Package
}

func (ts *Tenants) newTenant(row *store.Tenant) (*tenant, error) {
	t := &tenant{
		all:        ts,
		store:      ts.store,
		id:         row.ID,
		uploading:  make(slots, 1),
		changing:   make(slots, 1),
		reporting:  make(slots, 1),
		refreshing: make(slots, 1),
	}
	t.values = newValues(t)
	engine, err := runtime.New(t.options(store.Contents{}))
	t.account = &Account{Name: row.Name, engine: engine, backend: t}
	return t, err
}

// options gives an engine nothing but the tenant's contents, under the operator's policies.
func (t *tenant) options(contents store.Contents) runtime.Options {
	options := t.all.base
	contents.Config.Proxy = options.Config.Proxy
	contents.Config.CAFile = options.Config.CAFile
	contents.Config.Browser = options.Config.Browser
	options.Config = contents.Config
	options.Tenant = t.id
	options.Audit = gather
	options.Tokens = t.store.MintedTokens(t.id)
	options.Store = t.values
	options.Policies = t.all.policiesWith(contents.Policy)
	options.LookupEnv = func(name string) (string, bool) {
		value, ok := contents.Secrets[name]
		return value, ok
	}
	for _, p := range contents.Packages {
		options.Packages = append(options.Packages, t.source(p))
	}
	return options
}

// source returns a stored package as an engine takes it.
func (t *tenant) source(p store.Package) runtime.Package {
	return runtime.Package{
		Name:     p.Name,
		Hash:     p.Hash,
		Grant:    p.Grant,
		Expected: expectedOf(p),
		Shared:   p.FromCatalog,
		Open:     func(ctx context.Context) (map[string][]byte, error) { return t.open(ctx, p) },
	}
}

func (t *tenant) open(ctx context.Context, p store.Package) (pack.Files, error) {
	archive, err := t.store.Archive(ctx, t.id, p)
	if err != nil {
		// The engine would remember any other code as a fault of the package.
		return nil, abi.Errorf(abi.CodeInternal, "%w", err)
	}
	return pack.Unpack(bytes.NewReader(archive))
}

// refresh gives the engine the tenant's contents, if they have changed.
func (t *tenant) refresh(ctx context.Context) ([]runtime.Package, error) {
	if !t.refreshing.take(ctx, slotWait) {
		return nil, abi.Errorf(store.CodeUnavailable, "the tenant's packages are still being read")
	}
	defer t.refreshing.release()
	revision := t.revision.Load()
	wasChanged := t.changed.Swap(false)
	if !wasChanged && revision <= t.loaded.revision {
		return t.loaded.packages, nil
	}
	packages, err := t.update(ctx)
	if err == nil && t.pinOldGrants(ctx, packages) {
		packages, err = t.update(ctx)
	}
	if err != nil {
		t.changed.Store(true)
		return nil, err
	}
	t.loaded = loadedContents{revision, packages}
	t.wasRefreshed.Store(true)
	return packages, nil
}

func (t *tenant) latestRevision(context.Context) int64 { return t.revision.Load() }

// update gives the engine what the database has now, and returns the packages.
func (t *tenant) update(ctx context.Context) ([]runtime.Package, error) {
	contents, err := t.store.Contents(ctx, t.id)
	if err != nil {
		return nil, err
	}
	options := t.options(contents)
	return options.Packages, t.account.engine.Update(options)
}

// policies returns those that hold for the tenant now, whatever this server last saw.
func (t *tenant) policies(ctx context.Context) ([]abi.Policy, error) {
	own, err := t.store.Policy(ctx, t.id)
	return t.all.policiesWith(own), err
}

// inSlot runs work once the tenant's other requests of its kind have ended.
func inSlot(ctx context.Context, slot slots, work func() error) error {
	if !slot.take(ctx, slotWait) {
		if errors.Is(ctx.Err(), context.Canceled) {
			return abi.Errorf(abi.CodeCanceled, "the request was cancelled")
		}
		return tooMany(time.Second, "the request waited %v for others of this tenant", slotWait)
	}
	defer slot.release()
	return work()
}

func (t *tenant) commit(entry store.Entry) error { return t.store.Commit(t.id, entry) }

func (t *tenant) audit(ctx context.Context, query auditlog.Query) (page auditlog.Page, err error) {
	err = inSlot(ctx, t.reporting, func() error {
		found, err := t.store.Audit(ctx, store.AuditQuery{
			Tenant: t.id, Plugin: query.Plugin, Denied: query.Denied, Cursor: query.Before, Limit: query.Limit,
		})
		for i := range found.Records {
			found.Records[i].Tenant = ""
		}
		page.Records = found.Records
		if found.HasMore {
			page.Next = found.Last
		}
		return err
	})
	return page, err
}

func (t *tenant) usage(ctx context.Context) (usage Usage, err error) {
	err = inSlot(ctx, t.reporting, func() error {
		row, err := t.store.Tenant(ctx, t.account.Name)
		if err != nil {
			return err
		}
		if row.ID != t.id {
			return unauthorized()
		}
		usage = Usage{Calls: row.Calls, CPUMs: row.CPU.Seconds() * 1000, Limits: row.Quota}
		usage.StoredBytes, err = t.store.StoredBytes(ctx, t.id)
		return err
	})
	return usage, err
}
