package store

import (
	"strings"
	"testing"
	"time"

	"github.com/grotto-run/grotto/internal/testenv"
)

// TestAServerOfVersion1GoesOnWorking plays such a server by its SQL, during an upgrade and after it.
func TestAServerOfVersion1GoesOnWorking(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		ctx := t.Context()
		s := open(t, location, "")
		run := func(statement string, args ...any) {
			t.Helper()
			_, err := s.changes.ExecContext(ctx, statement, args...)
			testenv.OK(t, err)
		}
		id, _ := addTenant(t, s, "acme")
		upload := func(name string) {
			_, err := s.PutPackage(ctx, asTenant, id, Package{Name: name, Hash: "new"}, []byte("new files"), GrantPlan{})
			testenv.OK(t, err)
		}
		upload("unseen")
		testenv.Equal(t, dump(t, s, "archives"), "")

		run("INSERT INTO upgrade (ends) VALUES ($1)", toStamp(time.Now().Add(upgradeTime)))
		run("INSERT INTO packages (tenant, name, hash, size, granted) VALUES ($1, 'old', 'old', 1, '{}')", id)
		run("INSERT INTO archives (tenant, name, archive) VALUES ($1, 'old', $2)", id, []byte("old files"))
		run("UPDATE totals SET calls = 7")
		const records = rowsPerStep + 3
		run(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $2)
			INSERT INTO audit SELECT $1, 1000 - i, FALSE, '', '{"plugin": "old", "status": ' || i || '}' FROM n`, id, records)
		upload("new")
		testenv.OK(t, s.adoptLegacyRecords(ctx))
		testenv.OK(t, s.endUpgrade(ctx))
		testenv.Holds(t, dump(t, s, "archives"), "new files", "old files")

		adopted := allRecords(t, s, AuditQuery{Tenant: id, Plugin: "old"})
		testenv.Equal(t, len(adopted), records)
		for i, record := range adopted {
			testenv.Equal(t, record.Status, i+1)
		}
		testenv.OK(t, s.Commit(id, Entry{Usage: map[string]Usage{"new": {Calls: 1}}}))
		tenant, err := s.Tenant(ctx, "acme")
		testenv.OK(t, err)
		testenv.Equal(t, tenant.Calls, 8)

		run("UPDATE upgrade SET ends = 1")
		_, err = s.Tidy(ctx, Retention{Age: time.Hour, Records: 10_000})
		testenv.OK(t, err)
		testenv.Equal(t, strings.TrimSpace(dump(t, s, "archives", "upgrade")), id+" old old files")
	})
}
