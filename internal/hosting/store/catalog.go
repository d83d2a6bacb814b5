package store

import (
	"cmp"
	"context"
	"time"

	"github.com/grotto-run/grotto/abi"
)

// installsPerStep bounds the tenants whose installs one transaction updates or withdraws.
const installsPerStep = 25

// An Offer is a version of a package in the catalog. Its files are stored once, however many tenants install it.
type Offer struct {
	// Package has its name, hash, size, date and summary.
	Package     Package
	Declaration Declaration
}

const selectOffers = "SELECT name, hash, size, created, upload, summary, declared FROM catalog"

func (o *Offer) fields() []any {
	p := &o.Package
	return []any{&p.Name, &p.Hash, &p.Size, asTime{&p.Created}, &p.upload, &p.Summary, asJSON{&o.Declaration}}
}

func noOffer(name string) error {
	return abi.Errorf(abi.CodeNotFound, "the catalog has no package %.100q", name)
}

// Catalog returns a page of what is offered, in order of name.
// after is empty, or the next that came with the page before.
func (s *Store) Catalog(ctx context.Context, after string, limit int) (page []Offer, next string, err error) {
	all, err := queryAll(ctx, s.reports, (*Offer).fields,
		selectOffers+" WHERE offered AND name > $1 ORDER BY name LIMIT $2", storable(after), limit+1)
	page, next = cutPage(all, limit, func(last Offer) string { return last.Package.Name })
	return page, next, err
}

// Offer returns the version of a package that the catalog offers now.
func (s *Store) Offer(ctx context.Context, name string) (Offer, error) {
	offer, err := queryOne(ctx, s.reports, (*Offer).fields, selectOffers+" WHERE offered AND name = $1", storable(name))
	if offer == nil {
		return Offer{}, cmp.Or(err, noOffer(name))
	}
	return *offer, nil
}

// Installed returns the hash of each package that a tenant has from the catalog, by name.
func (s *Store) Installed(ctx context.Context, tenant string) (map[string]string, error) {
	packages, err := queryAll(ctx, s.reports, func(p *Package) []any { return []any{&p.Name, &p.Hash} },
		"SELECT name, hash FROM packages WHERE tenant = $1 AND from_catalog", tenant)
	hashes := map[string]string{}
	for _, p := range packages {
		hashes[p.Name] = p.Hash
	}
	return hashes, err
}

// Installs counts the tenants that have an offer installed, and those that have an earlier version of it.
func (s *Store) Installs(ctx context.Context, offer Offer) (current, behind int64, err error) {
	const count = "SELECT COALESCE(SUM(tenants), 0) FROM install_counts WHERE name = $1 AND hash "
	current, err = queryNumber(ctx, s.reports, count+"= $2", offer.Package.Name, offer.Package.Hash)
	if err != nil {
		return 0, 0, err
	}
	behind, err = queryNumber(ctx, s.reports, count+"<> $2", offer.Package.Name, offer.Package.Hash)
	return current, behind, err
}

// countInstall notes that a tenant has gained a version from the catalog, or with -1 that it has lost one.
func countInstall(t *transaction, p Package, change int) {
	t.journal.add(`INSERT INTO install_counts AS counts (name, hash, tenants) VALUES ($1, $2, $3)
		ON CONFLICT (name, hash) DO UPDATE SET tenants = counts.tenants + excluded.tenants`, p.Name, p.Hash, change)
}

// Publish offers a version of a package, in place of any of its name. Tenants that have an
// earlier version move to it, with their grants, if canReplace says so of that version.
//
// If it fails part of the way, publishing the same files again does the rest.
func (s *Store) Publish(
	ctx context.Context, by Author, offer Offer, archive []byte, canReplace func(earlier Declaration) bool,
) error {
	p := &offer.Package
	err := s.withUpload(ctx, "", archive, func(upload string) error {
		return s.transact(ctx, func(t *transaction) error {
			s.lock(t, catalogLock)
			t.exec("UPDATE catalog SET offered = FALSE WHERE name = $1", p.Name)
			isKnown := t.exec("UPDATE catalog SET offered = TRUE WHERE name = $1 AND hash = $2", p.Name, p.Hash)
			if !isKnown {
				t.exec(`INSERT INTO catalog (name, hash, offered, size, created, upload, summary, declared)
					VALUES ($1, $2, TRUE, $3, $4, $5, $6, $7)`,
					p.Name, p.Hash, p.Size, time.Now().UnixNano(), upload, p.Summary, ToJSON(offer.Declaration))
				keepUpload(t, upload)
			}
			t.audit("", by, abi.Record{Action: "catalog.publish", Package: p.Name, Hash: p.Hash})
			return nil
		})
	})
	if err != nil {
		return err
	}
	earlier, err := queryAll(ctx, s.reports, (*Offer).fields, selectOffers+" WHERE name = $1 AND NOT offered", p.Name)
	if err != nil {
		return err
	}
	for _, old := range earlier {
		if canReplace(old.Declaration) {
			if err := s.moveInstalls(ctx, by, old.Package, p.Hash); err != nil {
				return err
			}
		}
	}
	return s.dropUnusedOffers(ctx, p.Name)
}

// moveInstalls moves the tenants that have one version to that of a hash, for as long as that is the one offered.
func (s *Store) moveInstalls(ctx context.Context, by Author, from Package, hash string) error {
	return s.inSteps(ctx, func(t *transaction) bool {
		s.shareLock(t, catalogLock)
		to := selectOne(t, (*Offer).fields, selectOffers+" WHERE offered AND name = $1 AND hash = $2", from.Name, hash)
		if to == nil {
			return false
		}
		tenants := selectAll(t, oneColumn[string],
			"SELECT tenant FROM packages WHERE from_catalog AND name = $1 AND hash = $2 ORDER BY tenant LIMIT $3",
			from.Name, from.Hash, installsPerStep)
		for _, tenant := range tenants {
			beginRevision(t, tenant)
			isMoved := t.exec(`UPDATE packages SET hash = $4, upload = $5, summary = $6, created = $7, version = version + 1
				WHERE tenant = $1 AND name = $2 AND hash = $3 AND from_catalog`,
				tenant, from.Name, from.Hash, hash, to.Package.upload, to.Package.Summary, time.Now().UnixNano())
			if isMoved {
				countInstall(t, from, -1)
				countInstall(t, to.Package, 1)
				deleteReviews(t, "tenant = $1 AND name = $2 AND kind = $3", tenant, from.Name, string(ReviewGrant))
				t.audit(tenant, by, abi.Record{Action: "package.update", Package: from.Name, Hash: hash})
			}
		}
		return len(tenants) == installsPerStep
	})
}

// Withdraw takes a package out of the catalog, and then from each tenant that has installed it.
// If it fails part of the way, withdrawing it again does the rest.
func (s *Store) Withdraw(ctx context.Context, by Author, name string) error {
	err := s.transact(ctx, func(t *transaction) error {
		s.lock(t, catalogLock)
		if !t.exec("UPDATE catalog SET offered = FALSE WHERE name = $1", storable(name)) {
			return noOffer(name)
		}
		t.audit("", by, abi.Record{Action: "catalog.withdraw", Package: name})
		return nil
	})
	if err != nil {
		return err
	}
	err = s.inSteps(ctx, func(t *transaction) bool {
		tenants := selectAll(t, oneColumn[string], `SELECT tenant FROM packages WHERE from_catalog AND name = $1
			AND NOT EXISTS (SELECT 1 FROM catalog WHERE name = $1 AND offered) ORDER BY hash, tenant LIMIT $2`,
			name, installsPerStep)
		for _, tenant := range tenants {
			beginRevision(t, tenant)
			if inUse := packageInUse(t, tenant, name); inUse != nil && inUse.FromCatalog {
				// The tenant's own earlier uploads of that name stay, since they are not the operator's to withdraw.
				retire(t, tenant, *inUse)
				dropValues(t, tenant, name)
				t.audit(tenant, by, abi.Record{Action: "package.withdraw", Package: name, Hash: inUse.Hash})
			}
		}
		return len(tenants) == installsPerStep
	})
	if err != nil {
		return err
	}
	return s.dropUnusedOffers(ctx, name)
}

// dropUnusedOffers deletes the versions of a package that are neither offered nor installed.
func (s *Store) dropUnusedOffers(ctx context.Context, name string) error {
	return s.transact(ctx, func(t *transaction) error {
		uploads := selectAll(t, oneColumn[string], `DELETE FROM catalog WHERE name = $1 AND NOT offered AND NOT EXISTS
			(SELECT 1 FROM packages WHERE from_catalog AND packages.name = $1 AND packages.hash = catalog.hash)
			RETURNING upload`, name)
		t.journal.add("DELETE FROM install_counts WHERE name = $1 AND tenants = 0", name)
		for _, upload := range uploads {
			// Servers that have not yet seen the change may still ask for the files.
			t.exec("UPDATE uploads SET discard_at = $2 WHERE id = $1", upload, time.Now().Add(time.Minute).UnixNano())
		}
		return nil
	})
}

// Install puts an offer in use for a tenant, if it is still the one offered, and returns the tenant's package.
func (s *Store) Install(
	ctx context.Context, by Author, tenant string, offer Offer, plan GrantPlan,
) (Package, error) {
	p := offer.Package
	p.FromCatalog, p.Size = true, int64(len(ToJSON(plan.Add.Settings)))
	err := s.transact(ctx, func(t *transaction) error {
		s.shareLock(t, catalogLock)
		if t.number("SELECT 1 FROM catalog WHERE offered AND name = $1 AND hash = $2", p.Name, p.Hash) == 0 {
			return replaced(p.Name)
		}
		if !beginRevision(t, tenant) {
			return tenantRemoved()
		}
		if err := putVersion(t, tenant, &p, plan); err != nil {
			return err
		}
		t.audit(tenant, by, p.record("package.install"))
		return nil
	})
	return p, err
}
