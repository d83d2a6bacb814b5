package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

// This file reads what version 1 of the schema wrote. A server of that version may still be
// writing it during an upgrade, and there may be gigabytes of it, so no migration moves it.

// upgradeTime is how long after the migration a server of version 1 can read what this version uploads.
const upgradeTime = 24 * time.Hour

// adoptLegacyRecords moves the rows of the table audit into the journal, each tenant's oldest first.
// It can be stopped at any point, and run by several servers at once.
func (s *Store) adoptLegacyRecords(ctx context.Context) error {
	const anyLeft = "SELECT 1 FROM audit LIMIT 1"
	for {
		if left, err := queryNumber(ctx, s.reports, anyLeft); err != nil || left == 0 {
			return err
		}
		var moved int
		err := s.transact(ctx, func(t *transaction) error {
			s.lock(t, upkeepLock)
			moved = s.adoptSomeRecords(t)
			return nil
		})
		if err != nil || moved < rowsPerStep {
			return err
		}
		// An older server that shares an SQLite file looks for the lock only now and then.
		time.Sleep(5 * time.Millisecond)
	}
}

func (s *Store) adoptSomeRecords(t *transaction) int {
	// The table has no key, so its rows are named by the database's own.
	row := "rowid"
	if s.isPostgres {
		row = "ctid"
	}
	rows := selectAll(t, (*storedRecord).fields, "DELETE FROM audit WHERE "+s.isAmong(row,
		"SELECT "+row+" FROM audit ORDER BY tenant, stamp LIMIT $1")+" RETURNING 0, stamp, tenant, record", rowsPerStep)
	slices.SortFunc(rows, func(a, b storedRecord) int { return cmp.Compare(a.stamp, b.stamp) })
	for _, row := range rows {
		t.journal.addRecord(row.tenant, encodeRecord(row.record, false))
	}
	return len(rows)
}

// isAmong returns the condition that a column is among the results of a query.
// PostgreSQL goes straight to a ctid only if it is given an array.
func (s *Store) isAmong(column, query string) string {
	if s.isPostgres {
		return column + " = ANY(ARRAY(" + query + "))"
	}
	return column + " IN (" + query + ")"
}

// legacyArchive returns the files of a package that version 1 stored.
func (s *Store) legacyArchive(ctx context.Context, tenant string, p Package) ([]byte, error) {
	archive, err := queryOne(ctx, s.reads, oneColumn[[]byte],
		"SELECT archive FROM archives JOIN packages USING (tenant, name) WHERE tenant = $1 AND name = $2 AND hash = $3",
		tenant, p.Name, p.Hash)
	if err != nil {
		return nil, err
	}
	if archive == nil {
		return nil, replaced(p.Name)
	}
	return *archive, nil
}

// adoptLegacyArchive copies the files of a package that version 1 stored into an upload, and returns its id.
func adoptLegacyArchive(t *transaction, tenant, name string) string {
	id := newID()
	t.exec("INSERT INTO uploads (id, tenant, parts) VALUES ($1, $2, 1)", id, tenant)
	t.exec("INSERT INTO upload_parts (upload, part, data) SELECT $3, 0, archive FROM archives WHERE tenant = $1 AND name = $2",
		tenant, name, id)
	return id
}

// copyForLegacyServers, during an upgrade, also stores a package's files where a server of version 1 looks for them.
// Such a server fails all of a tenant's calls if it cannot read one package.
func copyForLegacyServers(t *transaction, tenant string, p *Package) {
	if t.number("SELECT 1 FROM upgrade WHERE ends > $1", toStamp(time.Now())) == 0 {
		return
	}
	parts := selectAll(t, oneColumn[[]byte], "SELECT data FROM upload_parts WHERE upload = $1 ORDER BY part", p.upload)
	t.exec("INSERT INTO archives (tenant, name, archive) VALUES ($1, $2, $3)", tenant, p.Name, slices.Concat(parts...))
}

// endUpgrade deletes those copies once their time is over.
func (s *Store) endUpgrade(ctx context.Context) error {
	if isOver, err := queryNumber(ctx, s.reports, "SELECT 1 FROM upgrade WHERE ends <= $1", toStamp(time.Now())); isOver == 0 {
		return err
	}
	return s.inSteps(ctx, func(t *transaction) bool {
		wasLeft := t.exec(`DELETE FROM archives WHERE (tenant, name) IN
			(SELECT tenant, name FROM archives JOIN packages USING (tenant, name) WHERE upload <> '' LIMIT 1)`)
		if !wasLeft {
			t.exec("DELETE FROM upgrade")
		}
		return wasLeft
	})
}

// PinGrant replaces a grant that version 1 stored with what pin makes of it, if the package's files still have a hash.
func (s *Store) PinGrant(ctx context.Context, by Author, tenant, name, hash string, pin func(abi.Grant) abi.Grant) error {
	return s.revise(ctx, tenant, func(t *transaction) error {
		inUse := packageInUse(t, tenant, name)
		if inUse == nil || inUse.Hash != hash {
			return replaced(name)
		}
		// Another server may have come first.
		if !policy.IsPinned(inUse.Grant) {
			inUse.Grant = pin(inUse.Grant)
			setGrant(t, tenant, name, inUse.Grant)
			t.audit(tenant, by, inUse.record("grant.migrate"))
		}
		return nil
	})
}
