package store

import (
	"context"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/local/sqlstore"
)

// Value returns the state of a key in a package's storage.
func (s *Store) Value(ctx context.Context, owner sqlstore.Owner, key string) (abi.Stored, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTime)
	defer cancel()
	state, err := sqlstore.Get(ctx, s.reads, owner, key)
	return state, unavailable(err)
}

// ValueKeys lists the keys in a package's storage that start with a prefix, and returns its seal.
func (s *Store) ValueKeys(ctx context.Context, owner sqlstore.Owner, prefix string) (keys []string, seal string, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTime)
	defer cancel()
	keys, seal, err = sqlstore.List(ctx, s.reports, owner, prefix)
	return keys, seal, unavailable(err)
}

// ChangeValue changes a key in a package's storage, within the package's quota and the tenant's.
// Unlike an upload, it deletes no earlier version to make room.
func (s *Store) ChangeValue(ctx context.Context, owner sqlstore.Owner, key string, decide func(abi.Stored) (abi.StoreChange, error)) error {
	return s.transact(ctx, func(t *transaction) error {
		// The tenant's row keeps out its other writers, and the removal of the package.
		const lockTenant = "UPDATE tenants SET revision = revision WHERE id = $1 AND name <> '/' || id"
		if !t.exec(lockTenant, owner.Tenant) {
			return tenantRemoved()
		}
		if t.number("SELECT COUNT(*) FROM packages WHERE tenant = $1 AND name = $2", owner.Tenant, owner.Package) == 0 {
			return abi.Errorf(abi.CodeNotFound, "the package has been removed")
		}
		growth, err := sqlstore.Change(t.ctx, t.tx, owner, key, decide)
		if err != nil || growth <= 0 {
			return unavailable(err)
		}
		limitMiB := t.number("SELECT storage FROM tenants WHERE id = $1", owner.Tenant)
		if stored := t.number(storedBytes, owner.Tenant); stored > limitMiB<<20 {
			const full = "the tenant's storage is full: that would make %d bytes, and its limit is %d MiB"
			return abi.Errorf(CodeStorageLimit, full, stored, limitMiB).
				WithHint("nothing was changed. Delete a package, or ask the operator for more storage")
		}
		return nil
	})
}

// dropValues deletes a package's storage.
func dropValues(t *transaction, tenant, name string) {
	if t.err == nil {
		t.err = sqlstore.Drop(t.ctx, t.tx, sqlstore.Owner{Tenant: tenant, Package: name})
	}
}
