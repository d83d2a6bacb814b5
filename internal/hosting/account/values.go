package account

import (
	"context"
	"errors"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/local/sqlstore"
)

// valueReadsAtOnce leaves one of the connections that calls depend on to other tenants.
const valueReadsAtOnce = 2

// values is the [abi.Store] of a tenant's packages.
type values struct {
	tenant           *tenant
	reading, writing slots
}

func newValues(t *tenant) *values {
	return &values{tenant: t, reading: make(slots, valueReadsAtOnce), writing: make(slots, 1)}
}

func (v *values) owner(name string) sqlstore.Owner {
	return sqlstore.Owner{Tenant: v.tenant.id, Package: name}
}

func (v *values) Get(ctx context.Context, name, key string) (state abi.Stored, err error) {
	err = inSlot(ctx, v.reading, func() error {
		state, err = v.tenant.store.Value(ctx, v.owner(name), key)
		return err
	})
	return state, concealCause(err)
}

func (v *values) List(ctx context.Context, name, prefix string) (keys []string, seal string, err error) {
	err = inSlot(ctx, v.tenant.reporting, func() error {
		keys, seal, err = v.tenant.store.ValueKeys(ctx, v.owner(name), prefix)
		return err
	})
	return keys, seal, concealCause(err)
}

func (v *values) Change(ctx context.Context, name, key string, decide func(abi.Stored) (abi.StoreChange, error)) error {
	return concealCause(inSlot(ctx, v.writing, func() error {
		return v.tenant.store.ChangeValue(ctx, v.owner(name), key, decide)
	}))
}

// concealCause keeps what a driver says of the database, such as its address, from the plugin that is thrown the error.
func concealCause(err error) error {
	if failure, isOurs := errors.AsType[*abi.Error](err); !isOurs || failure.Code != store.CodeUnavailable {
		return err
	}
	return abi.Errorf(store.CodeUnavailable, "the database is unavailable")
}
