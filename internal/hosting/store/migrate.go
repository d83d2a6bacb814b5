package store

import (
	"context"
	"embed"
	"io/fs"

	"github.com/grotto-run/grotto/abi"
)

// The schema's version is the number of these files that it has had, in order. A released one never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrationLock is an arbitrary key, which servers that start together take in turn.
const migrationLock = 0x67726f74746f

func (s *Store) migrate(ctx context.Context) error {
	names, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	return s.transact(ctx, changeTime, func(t *transaction) error {
		if s.isPostgres {
			t.exec("SELECT pg_advisory_xact_lock($1)", int64(migrationLock))
		}
		t.exec("CREATE TABLE IF NOT EXISTS schema_version (version BIGINT PRIMARY KEY)")
		version := int(t.number("SELECT COALESCE(MAX(version), 0) FROM schema_version"))
		if version > len(names) {
			return abi.Errorf(abi.CodeInvalidInput, "the database is of schema version %d, and this grotto reads up to %d", version, len(names)).WithHint("upgrade grotto")
		}
		for ; version < len(names); version++ {
			script, err := migrations.ReadFile(names[version])
			if err != nil {
				return err
			}
			t.exec(string(script))
			t.exec("INSERT INTO schema_version (version) VALUES ($1)", version+1)
		}
		return nil
	})
}
