package store

import (
	"context"
	"embed"
	"io/fs"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
)

// The schema's version is the number of these files that it has had, in order. A released one never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

// These are arbitrary keys for PostgreSQL's advisory locks.
const (
	// migrationLock is taken in turn by servers that start together.
	migrationLock int64 = 0x67726f74746f + iota
	// upkeepLock keeps two servers from deleting or moving the same records.
	upkeepLock
	// catalogLock is shared by installs, and held alone by a change to what the catalog offers.
	catalogLock
)

const schemaVersion = "SELECT COALESCE(MAX(version), 0) FROM schema_version"

// lock takes an advisory lock until the transaction ends. On SQLite a transaction is alone already.
func (s *Store) lock(t *transaction, key int64) {
	if s.isPostgres {
		t.exec("SELECT pg_advisory_xact_lock($1)", key)
	}
}

// shareLock is lock for a transaction that may hold the lock together with others that share it.
func (s *Store) shareLock(t *transaction, key int64) {
	if s.isPostgres {
		t.exec("SELECT pg_advisory_xact_lock_shared($1)", key)
	}
}

func (s *Store) migrate(ctx context.Context) error {
	names, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	// As a rule there is nothing to do, and then no lock is needed. A new database fails this query.
	if version, err := queryNumber(ctx, s.reads, schemaVersion); err == nil && int(version) == len(names) {
		return nil
	}
	return s.transact(ctx, func(t *transaction) error {
		s.lock(t, migrationLock)
		t.exec("CREATE TABLE IF NOT EXISTS schema_version (version BIGINT PRIMARY KEY)")
		version := int(t.number(schemaVersion))
		if version > len(names) {
			return abi.Errorf(abi.CodeInvalidInput,
				"the database is of schema version %d, and this grotto reads up to %d", version, len(names)).
				WithHint("upgrade grotto")
		}
		wasVersion1 := version == 1
		for ; version < len(names); version++ {
			script, err := migrations.ReadFile(names[version])
			if err != nil {
				return err
			}
			t.exec(s.inDialect(string(script)))
			t.exec("INSERT INTO schema_version (version) VALUES ($1)", version+1)
		}
		if wasVersion1 {
			t.exec("INSERT INTO upgrade (ends) VALUES ($1)", toStamp(time.Now().Add(upgradeTime)))
		}
		return nil
	})
}

// inDialect applies the two comments by which a migration tells SQLite to keep a table in the order of its key.
func (s *Store) inDialect(script string) string {
	if s.isPostgres {
		return script
	}
	return strings.NewReplacer("BIGINT /* rowid */", "INTEGER", "/* without rowid */", "WITHOUT ROWID").Replace(script)
}
