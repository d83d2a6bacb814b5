package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

// maxVersions bounds the versions of one package that are kept beside the one in use.
const maxVersions = 20

// A Package is one version of a tenant's package, without its files.
type Package struct {
	Name, Hash string
	// Version counts the package's uploads, from 1.
	Version int64
	Created time.Time
	// Size is what it counts against the tenant's storage.
	Size  int64
	Grant abi.Grant
	// FromCatalog says that its files are the catalog's.
	FromCatalog bool
	// Summary lists the plugins that it declared when it was uploaded. It may be empty.
	Summary string
	upload  string
}

const (
	versionColumns = "name, hash, version, created, size, granted, summary, upload"
	selectPackages = "SELECT " + versionColumns + ", from_catalog FROM packages WHERE tenant = $1"
	selectVersions = "SELECT " + versionColumns + ", FALSE FROM versions WHERE tenant = $1"
)

func (p *Package) fields() []any {
	return []any{
		&p.Name, &p.Hash, &p.Version, asTime{&p.Created}, &p.Size,
		asJSON{&p.Grant}, &p.Summary, &p.upload, &p.FromCatalog,
	}
}

// values returns those for a tenant and then versionColumns.
func (p *Package) values(tenant string) []any {
	return []any{
		tenant, p.Name, p.Hash, p.Version, toStamp(p.Created), p.Size,
		ToJSON(p.Grant), p.Summary, p.upload,
	}
}

// record returns the audit record of a change that leaves this version in use.
func (p *Package) record(action string) abi.Record {
	record := abi.Record{Action: action, Package: p.Name, Hash: p.Hash, Detail: fmt.Sprint("version ", p.Version)}
	if !policy.IsEmptyGrant(p.Grant) || len(p.Grant.Settings) > 0 {
		record.Grant = &p.Grant
	}
	return record
}

// NoPackage returns the error for a name that is not one of a tenant's packages.
func NoPackage(name string) error {
	return abi.Errorf(abi.CodeNotFound, "there is no package %.100q", name).
		WithRemedies(abi.Remedy{Kind: abi.RemedyListPlugins})
}

func replaced(name string) error {
	return abi.Errorf(abi.CodeNotFound, "the package %q has just been replaced or removed", name).WithHint("try again")
}

// packageInUse returns the version of a package that is in use, or nil.
func packageInUse(t *transaction, tenant, name string) *Package {
	return selectOne(t, (*Package).fields, selectPackages+" AND name = $2", tenant, name)
}

// A GrantPlan says what grant a new version gets. It is applied in the transaction, to the grant as it is then.
type GrantPlan struct {
	// KeepFrom is the hash of the version whose grant is kept, or empty to keep none.
	// If another version is in use by then, the change fails.
	KeepFrom string `json:"keep_from,omitzero"`
	// Drop is what earlier settings allowed, and is taken from what is kept.
	Drop abi.Grant `json:"drop,omitzero"`
	// Add is granted as well. A blank setting in it is unset.
	Add abi.Grant `json:"add,omitzero"`
}

// apply returns the grant for some files, given the version in use, which may be nil.
// The same files always keep their grant, and any files keep the settings.
func (plan GrantPlan) apply(name, hash string, inUse *Package) (abi.Grant, error) {
	var kept abi.Grant
	switch {
	case inUse != nil && (inUse.Hash == hash || inUse.Hash == plan.KeepFrom):
		kept = inUse.Grant
	case plan.KeepFrom != "":
		return abi.Grant{}, abi.Errorf(CodeConflict, "the package %q has changed since its grant was to be kept", name).
			WithHint("upload it again")
	case inUse != nil:
		kept.Settings = inUse.Grant.Settings
	}
	grant := policy.MergeGrants(policy.Drop(kept, plan.Drop), plan.Add)
	return grant, policy.CheckGrant(grant)
}

// PutPackage stores an upload as the version in use, and returns it. The one before is kept, for a rollback.
// Of p it needs the name, hash, size and summary.
func (s *Store) PutPackage(
	ctx context.Context, by Author, tenant string, p Package, archive []byte, plan GrantPlan,
) (Package, error) {
	if err := s.checkFits(ctx, tenant, p.Size); err != nil {
		return p, err
	}
	err := s.withUpload(ctx, tenant, archive, func(upload string) error {
		p.upload = upload
		return s.revise(ctx, tenant, func(t *transaction) error {
			if err := putVersion(t, tenant, &p, plan); err != nil {
				return err
			}
			t.audit(tenant, by, p.record("package.upload"))
			return nil
		})
	})
	return p, err
}

// checkFits refuses at once what could never fit a tenant's storage.
func (s *Store) checkFits(ctx context.Context, tenant string, size int64) error {
	limitMiB, err := queryNumber(ctx, s.reads, "SELECT storage FROM tenants WHERE id = $1", tenant)
	if err == nil && size > limitMiB<<20 {
		return abi.Errorf(CodeStorageLimit, "the package has %d bytes, and the limit on storage is %d MiB", size, limitMiB).
			WithHint("ask the operator for more storage")
	}
	return err
}

// putVersion makes p the version in use, and fills in its number, date and grant.
// If the version in use has the same files, p becomes that one, and its own upload is dropped.
func putVersion(t *transaction, tenant string, p *Package, plan GrantPlan) (err error) {
	inUse := packageInUse(t, tenant, p.Name)
	p.Grant, err = plan.apply(p.Name, p.Hash, inUse)
	if err != nil {
		return err
	}
	if inUse != nil && inUse.Hash == p.Hash && inUse.FromCatalog == p.FromCatalog {
		if !p.FromCatalog {
			dropUpload(t, p.upload)
		}
		p.Version, p.Created, p.upload = inUse.Version, inUse.Created, inUse.upload
		t.exec("UPDATE packages SET granted = $3, size = $4 WHERE tenant = $1 AND name = $2",
			tenant, p.Name, ToJSON(p.Grant), p.Size)
		return makeRoom(t, tenant)
	}

	last := t.number("SELECT COALESCE(MAX(version), 0) FROM versions WHERE tenant = $1 AND name = $2", tenant, p.Name)
	if inUse != nil {
		last = max(last, inUse.Version)
		retire(t, tenant, *inUse)
	}
	p.Version, p.Created = last+1, time.Now().UTC()
	insertPackage(t, tenant, p)
	return makeRoom(t, tenant)
}

func insertPackage(t *transaction, tenant string, p *Package) {
	var args arguments
	values := args.add(append(p.values(tenant), p.FromCatalog)...)
	t.exec("INSERT INTO packages (tenant, "+versionColumns+", from_catalog) VALUES ("+values+")", args...)
	if p.FromCatalog {
		countInstall(t, *p, 1)
	} else {
		keepUpload(t, p.upload)
		copyForLegacyServers(t, tenant, p)
	}
}

// retire takes a version out of use. An upload is kept for a rollback, but the catalog's versions are the operator's.
func retire(t *transaction, tenant string, p Package) {
	if p.FromCatalog {
		countInstall(t, p, -1)
	} else {
		if p.upload == "" {
			p.upload = adoptLegacyArchive(t, tenant, p.Name)
		}
		var args arguments
		values := args.add(p.values(tenant)...)
		// A server of version 1 numbers each upload 1, so the number may be taken.
		for _, same := range selectAll(t, (*Package).fields, selectVersions+" AND name = $2 AND version = $3",
			tenant, p.Name, p.Version) {
			deleteVersion(t, tenant, same)
		}
		t.exec("INSERT INTO versions (tenant, "+versionColumns+") VALUES ("+values+")", args...)
		kept := versionsOf(t, tenant, p.Name)
		for _, old := range kept[min(len(kept), maxVersions):] {
			deleteVersion(t, tenant, old)
		}
	}
	t.exec("DELETE FROM packages WHERE tenant = $1 AND name = $2", tenant, p.Name)
	t.exec("DELETE FROM reviews WHERE tenant = $1 AND name = $2 AND kind = $3", tenant, p.Name, string(ReviewGrant))
}

// versionsOf lists the versions of a package that are not in use, newest first.
func versionsOf(t *transaction, tenant, name string) []Package {
	return selectAll(t, (*Package).fields, selectVersions+" AND name = $2 ORDER BY version DESC", tenant, name)
}

func deleteVersion(t *transaction, tenant string, p Package) {
	t.exec("DELETE FROM versions WHERE tenant = $1 AND name = $2 AND version = $3", tenant, p.Name, p.Version)
	dropUpload(t, p.upload)
}

// Package returns the version of a package that is in use, or nil if there is none.
func (s *Store) Package(ctx context.Context, tenant, name string) (*Package, error) {
	return queryOne(ctx, s.reports, (*Package).fields, selectPackages+" AND name = $2", tenant, name)
}

// OldVersions lists the versions of a package that are kept and not in use, newest first.
func (s *Store) OldVersions(ctx context.Context, tenant, name string) ([]Package, error) {
	return queryAll(ctx, s.reports, (*Package).fields, selectVersions+" AND name = $2 ORDER BY version DESC", tenant, name)
}

// Rollback puts a kept version in use again, with the grant and the settings that it last had.
// Version 0 stands for the newest that is older than the one in use, and that was not itself rolled back from.
func (s *Store) Rollback(ctx context.Context, by Author, tenant, name string, version int64) (Package, error) {
	var restored Package
	err := s.revise(ctx, tenant, func(t *transaction) error {
		inUse, kept := packageInUse(t, tenant, name), versionsOf(t, tenant, name)
		switch {
		case inUse == nil && len(kept) == 0:
			return NoPackage(name)
		case inUse == nil:
			// The catalog's package that took the place of these uploads has been withdrawn.
			version = cmp.Or(version, kept[0].Version)
		case version == inUse.Version:
			restored = *inUse
			return nil
		}
		if version == 0 {
			version = t.number(`SELECT COALESCE(MAX(version), 0) FROM versions
				WHERE tenant = $1 AND name = $2 AND version < $3 AND NOT undone`, tenant, name, inUse.Version)
		}
		i := slices.IndexFunc(kept, func(old Package) bool { return old.Version == version })
		if i < 0 && version == 0 {
			return abi.Errorf(abi.CodeNotFound, "no version of %q from before version %d is kept", name, inUse.Version)
		}
		if i < 0 {
			return abi.Errorf(abi.CodeNotFound, "version %d of %q is not kept", version, name)
		}
		t.exec("DELETE FROM versions WHERE tenant = $1 AND name = $2 AND version = $3", tenant, name, kept[i].Version)
		if inUse != nil {
			retire(t, tenant, *inUse)
		}
		restored = kept[i]
		t.exec("UPDATE versions SET undone = TRUE WHERE tenant = $1 AND name = $2 AND version > $3", tenant, name, version)
		insertPackage(t, tenant, &restored)
		t.audit(tenant, by, restored.record("package.rollback"))
		return nil
	})
	return restored, err
}

// DeletePackage deletes a package, with its grant, its old versions and what of it waits for review.
func (s *Store) DeletePackage(ctx context.Context, by Author, tenant, name string) error {
	err := s.revise(ctx, tenant, func(t *transaction) error {
		hash, found := deletePackage(t, tenant, name)
		if !found {
			return NoPackage(name)
		}
		t.audit(tenant, by, abi.Record{Action: "package.delete", Package: name, Hash: hash})
		return nil
	})
	if err == nil {
		_ = s.discardUploadsOf(ctx, tenant) // If this fails, Tidy does it later.
	}
	return err
}

func deletePackage(t *transaction, tenant, name string) (hash string, found bool) {
	found = deleteReviews(t, "tenant = $1 AND name = $2", tenant, name)
	dropValues(t, tenant, name)
	for _, old := range versionsOf(t, tenant, name) {
		deleteVersion(t, tenant, old)
		found = true
	}
	inUse := packageInUse(t, tenant, name)
	if inUse == nil {
		return "", found
	}
	t.exec("DELETE FROM packages WHERE tenant = $1 AND name = $2", tenant, name)
	if inUse.FromCatalog {
		countInstall(t, *inUse, -1)
	} else {
		dropUpload(t, inUse.upload)
	}
	return inUse.Hash, true
}

// Grant changes the grant of a package, if its files still have the given hash, and returns the whole grant.
func (s *Store) Grant(ctx context.Context, by Author, tenant, name, hash string, plan GrantPlan) (abi.Grant, error) {
	var grant abi.Grant
	err := s.revise(ctx, tenant, func(t *transaction) (err error) {
		grant, err = addGrant(t, by, tenant, name, hash, plan)
		return err
	})
	return grant, err
}

func addGrant(t *transaction, by Author, tenant, name, hash string, plan GrantPlan) (abi.Grant, error) {
	inUse := packageInUse(t, tenant, name)
	if inUse == nil || inUse.Hash != hash {
		return abi.Grant{}, replaced(name)
	}
	grant, err := plan.apply(name, hash, inUse)
	if err != nil {
		return abi.Grant{}, err
	}
	setGrant(t, tenant, name, grant)
	if !policy.IsEmptyGrant(plan.Drop) {
		t.audit(tenant, by, abi.Record{Event: abi.EventRevoke, Package: name, Hash: hash, Grant: &plan.Drop})
	}
	t.audit(tenant, by, abi.Record{Event: abi.EventGrant, Package: name, Hash: hash, Grant: &plan.Add})
	return grant, nil
}

func setGrant(t *transaction, tenant, name string, grant abi.Grant) {
	t.exec("UPDATE packages SET granted = $3 WHERE tenant = $1 AND name = $2", tenant, name, ToJSON(grant))
}

// Revoke takes the whole grant of a package. It takes those of its old versions
// too, and withdraws a grant that waits for review, so that neither brings it back.
func (s *Store) Revoke(ctx context.Context, by Author, tenant, name string) error {
	return s.revise(ctx, tenant, func(t *transaction) error {
		inUse := packageInUse(t, tenant, name)
		if inUse == nil {
			return NoPackage(name)
		}
		setGrant(t, tenant, name, policy.RevokeAll(inUse.Grant))
		for _, old := range versionsOf(t, tenant, name) {
			t.exec("UPDATE versions SET granted = $4 WHERE tenant = $1 AND name = $2 AND version = $3",
				tenant, name, old.Version, ToJSON(policy.RevokeAll(old.Grant)))
		}
		deleteReviews(t, "tenant = $1 AND name = $2 AND kind = $3", tenant, name, string(ReviewGrant))
		t.audit(tenant, by, abi.Record{Event: abi.EventRevoke, Package: name, Hash: inUse.Hash, Grant: &inUse.Grant})
		return nil
	})
}
