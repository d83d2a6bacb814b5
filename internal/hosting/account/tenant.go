package account

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/local/auditlog"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/runtime"
)

// A tenant is an account whose state is in the database.
type tenant struct {
	*Account
	all *Tenants
	id  string
	// revision is the latest that the database has told of. changed is set by a change through this server.
	revision atomic.Int64
	changed  atomic.Bool
	// uploading admits one upload at a time.
	uploading slots

	// refreshing guards the fields below it.
	refreshing slots
	loaded     int64
	packages   []runtime.Package
}

func (ts *Tenants) newTenant(row *store.Tenant) (*tenant, error) {
	t := &tenant{all: ts, id: row.ID, uploading: make(slots, 1), refreshing: make(slots, 1)}
	engine, err := runtime.New(t.options(store.Contents{}))
	t.Account = &Account{Name: row.Name, engine: engine, keeper: t}
	return t, err
}

// options gives an engine nothing but the tenant's contents, under the operator's policies.
func (t *tenant) options(contents store.Contents) runtime.Options {
	options := t.all.base
	contents.Config.Proxy, contents.Config.CAFile = options.Config.Proxy, options.Config.CAFile
	options.Tenant, options.Config = t.id, contents.Config
	options.LookupEnv = func(name string) (string, bool) {
		value, ok := contents.Secrets[name]
		return value, ok
	}
	for _, p := range contents.Packages {
		options.Packages = append(options.Packages, runtime.Package{
			Name: p.Name, Hash: p.Hash, Grant: p.Grant, Hint: grantRequest(p.Name),
			Open: func(ctx context.Context) (map[string][]byte, error) { return t.open(ctx, p) },
		})
	}
	return options
}

func grantRequest(name string) func(abi.Permissions) string {
	return func(missing abi.Permissions) string {
		permissions, _ := json.Marshal(missing) // It is plain data.
		return fmt.Sprintf(`POST /v1/plugins/%s/grant {"permissions":%s}`, url.PathEscape(name), permissions)
	}
}

func (t *tenant) open(ctx context.Context, p store.Package) (pack.Files, error) {
	archive, err := t.all.store.Archive(ctx, t.id, p.Name, p.Hash)
	if err != nil {
		// The engine would remember any other code as a fault of the package.
		return nil, abi.Errorf(abi.CodeInternal, "%w", err)
	}
	return pack.Unpack(bytes.NewReader(archive))
}

func (t *tenant) refresh(ctx context.Context) ([]runtime.Package, error) {
	if !t.refreshing.take(ctx, 5*time.Second) {
		return nil, abi.Errorf(store.CodeUnavailable, "the tenant's packages are still being read")
	}
	defer t.refreshing.give()
	revision := t.revision.Load()
	if !t.changed.Swap(false) && revision <= t.loaded {
		return t.packages, nil
	}
	contents, err := t.all.store.Contents(ctx, t.id)
	options := t.options(contents)
	if err == nil {
		err = t.engine.Update(options)
	}
	if err != nil {
		t.changed.Store(true)
		return nil, err
	}
	t.loaded, t.packages = revision, options.Packages
	return t.packages, nil
}

func (t *tenant) commit(entry store.Entry) error { return t.all.store.Commit(t.id, entry) }

func (t *tenant) audit(ctx context.Context, query auditlog.Query) (auditlog.Page, error) {
	return t.all.store.Audit(ctx, t.id, query)
}

func (t *tenant) usage(ctx context.Context) (Usage, error) {
	row, err := t.all.store.Tenant(ctx, t.Name)
	if err != nil {
		return Usage{}, err
	} else if row.ID != t.id {
		return Usage{}, unauthorized()
	}
	stored, err := t.all.store.StoredBytes(ctx, t.id)
	return Usage{Calls: row.Calls, CPUMs: row.CPU.Seconds() * 1000, StoredBytes: stored, Limits: row.Quota}, err
}
