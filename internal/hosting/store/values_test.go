package store

import (
	"context"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/local/sqlstore"
	"github.com/grotto-run/grotto/internal/testenv"
)

// tenantValues is one tenant's part of a store, as an [abi.Store].
type tenantValues struct {
	store  *Store
	tenant string
}

func (v tenantValues) Get(ctx context.Context, name, key string) (abi.Stored, error) {
	return v.store.Value(ctx, sqlstore.Owner{Tenant: v.tenant, Package: name}, key)
}

func (v tenantValues) List(ctx context.Context, name, prefix string) ([]string, string, error) {
	return v.store.ValueKeys(ctx, sqlstore.Owner{Tenant: v.tenant, Package: name}, prefix)
}

func (v tenantValues) Change(ctx context.Context, name, key string, decide func(abi.Stored) (abi.StoreChange, error)) error {
	return v.store.ChangeValue(ctx, sqlstore.Owner{Tenant: v.tenant, Package: name}, key, decide)
}

func TestValues(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		s, ctx := open(t, location, oldKey), t.Context()
		id, _ := addTenant(t, s, "acme")
		for _, name := range []string{"p", "q"} {
			_, err := s.PutPackage(ctx, asTenant, id, Package{Name: name, Hash: "hash"}, []byte("files"), GrantPlan{})
			testenv.OK(t, err)
		}
		values := tenantValues{s, id}
		testenv.CheckStore(t, values)

		// A call that outlasts its package leaves nothing for the next of that name.
		testenv.OK(t, s.DeletePackage(ctx, asTenant, id, "p"))
		testenv.Fails(t, values.Change(ctx, "p", "k", nil), abi.CodeNotFound, "removed")
		testenv.Lacks(t, dump(t, s, "stores", "stored_values"), " p ")
		_, err := s.RemoveTenant(ctx, asOperator, "acme")
		testenv.OK(t, err)
		testenv.OK(t, s.Purge(ctx, id))
		testenv.Equal(t, dump(t, s, "stores", "stored_values"), "")
	})
}
