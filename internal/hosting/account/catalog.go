package account

import (
	"bytes"
	"context"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/policy"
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

// InstallOptions say how a package of the catalog is installed.
type InstallOptions struct {
	// Settings replace the package's. With nil, those of the version that is replaced stay.
	Settings map[string]string
	// GrantAsked grants what the manifest asks, in the same step.
	GrantAsked bool
}

// Install puts the catalog's version of a package in use. It keeps the grant of an earlier
// version from the catalog, so this is also how a tenant takes an update that asks for more.
func (a *Admission) Install(ctx context.Context, name string, options InstallOptions) (outcome Outcome, err error) {
	err = a.change(ctx, abi.Record{Action: "package.install", Package: name}, func(owner *tenant) error {
		offer, err := owner.store.Offer(ctx, name)
		if err != nil {
			return err
		}
		if err := checkSettings(offer.Declaration.Manifest, options.Settings); err != nil {
			return err
		}
		plan, err := a.planInstall(ctx, owner, offer, options)
		if err != nil {
			return err
		}
		stored, err := owner.store.Install(ctx, a.author(), owner.id, offer, options.Settings, plan)
		if err != nil {
			return err
		}
		outcome, err = a.outcomeOf(ctx, owner, stored)
		return err
	})
	return outcome, err
}

func (a *Admission) planInstall(
	ctx context.Context, owner *tenant, offer store.Offer, options InstallOptions,
) (plan store.GrantPlan, err error) {
	inUse, err := owner.store.Package(ctx, owner.id, offer.Package.Name)
	if err != nil {
		return plan, err
	}
	candidate := offer.Package
	candidate.FromCatalog, candidate.Settings = true, options.Settings
	if inUse != nil && inUse.FromCatalog {
		plan.KeepFrom = inUse.Hash
		candidate.Grant = inUse.Grant
	}
	if options.GrantAsked {
		plan.Add, err = a.propose(ctx, owner, owner.source(candidate), policy.Asked(offer.Declaration.Manifest), true)
	}
	return plan, err
}

// checkSettings fails for a setting that a manifest does not declare.
func checkSettings(_ abi.Manifest, settings map[string]string) error {
	for name := range settings {
		return abi.Errorf(abi.CodeInvalidInput, "the package has no setting %.100q", name)
	}
	return nil
}
