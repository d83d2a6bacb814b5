package account

import (
	"context"
	"slices"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/grant"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime"
)

// maxSecretBytes fits a PEM key.
const maxSecretBytes = 16 << 10

// change runs work for a tenant, whose next request then sees the database afresh.
func (t *Turn) change(work func(*tenant, *store.Store) error) error {
	owner, ok := t.account.keeper.(*tenant)
	if !ok {
		return abi.Errorf(abi.CodePermissionDenied, "only a tenant can change anything over HTTP").
			WithHint("use the grotto plugin commands and the config, or serve with --multi-tenant")
	}
	defer owner.changed.Store(true)
	return work(owner, owner.all.store)
}

// Remove deletes a package and its grant.
func (t *Turn) Remove(ctx context.Context, name string) error {
	return t.change(func(owner *tenant, s *store.Store) error {
		if pack.CheckName(name) != nil {
			return store.NoPackage(name)
		}
		return s.DeletePackage(ctx, owner.id, name)
	})
}

// current returns a package as the database has it now, whatever this server last saw.
func (t *Turn) current(ctx context.Context, owner *tenant, name string) (Package, error) {
	owner.changed.Store(true)
	packages, err := t.Packages(ctx)
	if err != nil {
		return Package{}, err
	}
	if i := slices.IndexFunc(packages, func(p Package) bool { return p.Name == name }); i >= 0 {
		return packages[i], nil
	}
	return Package{}, store.NoPackage(name)
}

// Grant adds to a package's grant, within the policies. With nil, it adds what the manifest asks.
func (t *Turn) Grant(ctx context.Context, name string, given *abi.Grant) (p Package, err error) {
	err = t.change(func(owner *tenant, s *store.Store) error {
		if p, err = t.current(ctx, owner, name); err != nil {
			return err
		}
		request := grant.Request{ApprovesPlugins: given == nil || policy.IsEmptyGrant(*given)}
		if given != nil {
			request.More = *given
		} else if request.More, err = grant.Asked(p.PackageInfo); err != nil {
			return err
		}
		if request.Plugins, err = t.Plugins(ctx); err != nil {
			return err
		}
		contents, err := s.Contents(ctx, owner.id)
		if err != nil {
			return err
		}
		request.Options = owner.options(contents)
		index := slices.IndexFunc(request.Options.Packages, func(p runtime.Package) bool { return p.Name == name })
		if index < 0 {
			return store.NoPackage(name)
		}
		request.Package = request.Options.Packages[index]
		proposal, err := grant.Propose(ctx, request)
		if err != nil {
			return err
		}
		more := proposal.Added
		add := func(held abi.Grant) (abi.Grant, error) {
			p.Grant = policy.MergeGrants(held, more)
			return p.Grant, policy.CheckGrant(p.Grant)
		}
		return s.EditGrant(ctx, owner.id, recordOf(abi.EventGrant, p, more), add)
	})
	return p, err
}

// Revoke takes a package's whole grant.
func (t *Turn) Revoke(ctx context.Context, name string) (p Package, err error) {
	err = t.change(func(owner *tenant, s *store.Store) error {
		if p, err = t.current(ctx, owner, name); err != nil {
			return err
		}
		return s.EditGrant(ctx, owner.id, recordOf(abi.EventRevoke, p, p.Grant), func(held abi.Grant) (abi.Grant, error) { return policy.RevokeAll(held), nil })
	})
	p.Grant = abi.Grant{}
	return p, err
}

func recordOf(event abi.Event, p Package, grant abi.Grant) abi.Record {
	return abi.Record{Time: time.Now().UTC(), Event: event, Decision: abi.Allowed, Package: p.Name, Hash: p.Hash, Grant: &grant}
}

// PutSecret stores the value of a variable.
func (t *Turn) PutSecret(ctx context.Context, name, value string) error {
	return t.change(func(owner *tenant, s *store.Store) error {
		if err := policy.CheckVariable(name); err != nil {
			return err
		} else if value == "" || len(value) > maxSecretBytes {
			return abi.Errorf(abi.CodeInvalidInput, "a secret's value must have from 1 byte to %d KiB", maxSecretBytes>>10).WithHint(`send {"value": "…"}`)
		}
		return s.PutSecret(ctx, owner.id, name, value)
	})
}

// DeleteSecret deletes the value of a variable.
func (t *Turn) DeleteSecret(ctx context.Context, name string) error {
	return t.change(func(owner *tenant, s *store.Store) error {
		if err := policy.CheckVariable(name); err != nil {
			return err
		}
		return s.DeleteSecret(ctx, owner.id, name)
	})
}

// SetConfig replaces the config, within the policies.
func (t *Turn) SetConfig(ctx context.Context, config abi.Config) error {
	return t.change(func(owner *tenant, s *store.Store) error {
		if config.Proxy != "" || config.CAFile != "" {
			return abi.Errorf(abi.CodePermissionDenied, "proxy and caFile are the operator's to set")
		} else if err := policy.CheckConfig(config); err != nil {
			return err
		} else if err := advice.Tenant.CheckAllowed(abi.Grant{Permissions: abi.Permissions{LAN: config.LAN}}, owner.all.base.Policies); err != nil {
			return err
		}
		return s.SetConfig(ctx, owner.id, config)
	})
}
