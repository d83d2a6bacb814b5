package account

import (
	"bytes"
	"context"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/grant"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/pack"
)

// catalogTenant is whose share of the pool a package of the catalog is first loaded in. No tenant has that id.
const catalogTenant = "catalog"

// InspectOffer loads a .tar.gz for the catalog, with no permissions, and fails if it could never have a plugin.
func (ts *Tenants) InspectOffer(ctx context.Context, name string, archive []byte) (store.Offer, error) {
	if err := pack.CheckName(name); err != nil {
		return store.Offer{}, err
	}
	files, err := pack.Unpack(bytes.NewReader(archive))
	if err != nil {
		return store.Offer{}, err
	}
	options := ts.base
	options.Tenant = catalogTenant
	options.Policies = ts.policiesWith(abi.Policy{})
	inspected, err := inspect(ctx, options, name, archive, files)
	return store.Offer{Package: inspected.stored, Declaration: inspected.declaration}, err
}

// A CatalogEntry is an offer as one tenant sees it.
type CatalogEntry struct {
	store.Offer
	// Installed is the hash of the version of it that the tenant has, or empty.
	Installed string
}

// Catalog returns a page of what the tenant may install, and the cursor of the next page if there is one.
func (a *Admission) Catalog(ctx context.Context, after string, limit int) (page []CatalogEntry, next string, err error) {
	owner, err := a.tenant()
	if err != nil {
		return nil, "", err
	}
	err = inSlot(ctx, owner.reporting, func() error {
		installed, err := owner.store.Installed(ctx, owner.id)
		if err != nil {
			return err
		}
		var offers []store.Offer
		offers, next, err = owner.store.Catalog(ctx, after, limit)
		for _, offer := range offers {
			page = append(page, CatalogEntry{offer, installed[offer.Package.Name]})
		}
		return err
	})
	return page, next, err
}

// Install puts the catalog's version of a package in use. It keeps the grant of an earlier
// version from the catalog, so this is also how a tenant takes an update that asks for more.
func (a *Admission) Install(ctx context.Context, name string, options SettingsChange) (outcome Outcome, err error) {
	err = a.change(ctx, abi.Record{Action: "package.install", Package: name}, func(owner *tenant) error {
		offer, err := owner.store.Offer(ctx, name)
		if err != nil {
			return err
		}
		plan, err := a.planInstall(ctx, owner, offer, options)
		if err != nil {
			return err
		}
		stored, err := owner.store.Install(ctx, a.author(), owner.id, offer, plan)
		if err != nil {
			return err
		}
		outcome, err = a.outcomeOf(ctx, owner, stored)
		return err
	})
	return outcome, err
}

func (a *Admission) planInstall(
	ctx context.Context, owner *tenant, offer store.Offer, options SettingsChange,
) (plan store.GrantPlan, err error) {
	inUse, err := owner.store.Package(ctx, owner.id, offer.Package.Name)
	if err != nil {
		return plan, err
	}
	candidate := offer.Package
	candidate.FromCatalog = true
	var keepFrom string
	switch {
	case inUse != nil && inUse.FromCatalog:
		keepFrom, candidate.Grant = inUse.Hash, inUse.Grant
	case inUse != nil:
		candidate.Grant.Settings = inUse.Grant.Settings
	}
	plan, _, err = a.planSettings(ctx, owner, owner.source(candidate), offer.Declaration.Manifest, options)
	plan.KeepFrom = keepFrom
	if err != nil && grant.LacksVariables(abi.AsError(err)) {
		return plan, abi.AsError(err).WithHint(`send it with this request, as in {"settings": {"NAME": "VALUE"}}`)
	}
	return plan, err
}
