package account

import (
	"context"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/policy"
)

// maxSecretBytes fits a PEM key.
const maxSecretBytes = 16 << 10

// tenant returns the request's tenant, and fails for the user's own account.
func (a *Admission) tenant() (*tenant, error) {
	owner, ok := a.account.backend.(*tenant)
	if !ok {
		return nil, abi.Errorf(abi.CodePermissionDenied, "only a tenant can manage its packages and settings over HTTP").
			WithHint("use the grotto plugin commands and the config, or serve with --multi-tenant")
	}
	return owner, nil
}

// attempt runs work that may change what a tenant has. The tenant's next request then sees the database afresh.
// The store records a change that is made. If it is refused instead, that is recorded here, starting from refused.
func (a *Admission) attempt(ctx context.Context, refused abi.Record, work func(*tenant) error) error {
	owner, err := a.tenant()
	if err != nil {
		return err
	}
	if !owner.wasRefreshed.Load() {
		// This pins any grant of version 1 before the change could widen it. A failure must not stop a revocation.
		_, _ = owner.refresh(ctx)
	}
	defer owner.changed.Store(true)
	err = work(owner)
	if err == nil {
		a.charge(recordCost)
	} else if isRefusal(abi.AsError(err).Code) {
		if refused.Event == "" {
			refused.Event = abi.EventChange
		}
		// The names are as the client typed them.
		refused.Package = store.Shorten(refused.Package)
		refused.Secret = store.Shorten(refused.Secret)
		a.recordRefusal(ctx, refused, err)
	}
	return err
}

// change is attempt for work that needs no time to prepare. A tenant's changes run one at a time.
func (a *Admission) change(ctx context.Context, refused abi.Record, work func(*tenant) error) error {
	return a.attempt(ctx, refused, func(owner *tenant) error {
		return inSlot(ctx, owner.changing, func() error { return work(owner) })
	})
}

// isRefusal reports whether a failure is a decision about a change, and no fault of the server or the connection.
func isRefusal(code abi.Code) bool {
	switch code {
	case abi.CodePermissionDenied, abi.CodeInvalidInput, abi.CodeInvalidPlugin, store.CodeStorageLimit, store.CodeConflict:
		return true
	}
	return false
}

// checkPackageName fails, as for a package that is not there, for a name that none can have.
func checkPackageName(name string) error {
	if pack.CheckName(name) != nil {
		return store.NoPackage(name)
	}
	return nil
}

// Remove deletes a package, with its grant and its old versions.
func (a *Admission) Remove(ctx context.Context, name string) error {
	return a.change(ctx, abi.Record{Action: "package.delete", Package: name}, func(owner *tenant) error {
		if err := checkPackageName(name); err != nil {
			return err
		}
		return owner.store.DeletePackage(ctx, a.author(), owner.id, name)
	})
}

// PutSecret stores the value of a variable.
func (a *Admission) PutSecret(ctx context.Context, name, value string) error {
	return a.change(ctx, abi.Record{Action: "secret.set", Secret: name}, func(owner *tenant) error {
		if err := policy.CheckVariable(name); err != nil {
			return err
		}
		if value == "" || len(value) > maxSecretBytes {
			return abi.Errorf(abi.CodeInvalidInput, "a secret's value must have from 1 byte to %d KiB", maxSecretBytes>>10).
				WithHint(`send {"value": "…"}`)
		}
		return owner.store.PutSecret(ctx, a.author(), owner.id, name, value)
	})
}

// DeleteSecret deletes the value of a variable.
func (a *Admission) DeleteSecret(ctx context.Context, name string) error {
	return a.change(ctx, abi.Record{Action: "secret.delete", Secret: name}, func(owner *tenant) error {
		if err := policy.CheckVariable(name); err != nil {
			return err
		}
		return owner.store.DeleteSecret(ctx, a.author(), owner.id, name)
	})
}

// SetConfig replaces the config, within the policies.
func (a *Admission) SetConfig(ctx context.Context, config abi.Config) error {
	return a.change(ctx, abi.Record{Action: "config.set"}, func(owner *tenant) error {
		if config.Proxy != "" || config.CAFile != "" || config.Browser != "" {
			return abi.Errorf(abi.CodePermissionDenied, "browser, proxy and caFile are the operator's to set")
		}
		if err := policy.CheckConfig(config); err != nil {
			return err
		}
		policies, err := owner.policies(ctx)
		if err != nil {
			return err
		}
		opened := abi.Grant{Permissions: abi.Permissions{LAN: config.LAN}}
		if err := advice.Tenant.CheckAllowed(opened, policies); err != nil {
			return err
		}
		return owner.store.SetConfig(ctx, a.author(), owner.id, config)
	})
}
