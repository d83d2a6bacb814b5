package store

import (
	"database/sql"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

var (
	asOperator = Author{Actor: "operator:test", IsOperator: true}
	asTenant   = Author{Actor: "token:test", RequestID: "request"}
)

var oldKey, newKey = strings.Repeat("0a", 32), strings.Repeat("1B", 32)

func open(t *testing.T, location, keys string) *Store {
	t.Helper()
	parsed, err := ParseKeys(keys)
	testenv.OK(t, err)
	s, err := Open(t.Context(), location, parsed)
	testenv.OK(t, err)
	t.Cleanup(s.Close)
	return s
}

func addTenant(t *testing.T, s *Store, name string) (id, token string) {
	t.Helper()
	first, err := s.AddTenant(t.Context(), asOperator, name)
	testenv.OK(t, err)
	tenant, err := s.Tenant(t.Context(), name)
	testenv.OK(t, err)
	return tenant.ID, first.Secret
}

// dump returns every row of some tables, as text.
func dump(t *testing.T, s *Store, tables ...string) (text string) {
	for _, table := range tables {
		rows, err := s.reports.QueryContext(t.Context(), "SELECT * FROM "+table)
		testenv.OK(t, err)
		columns, _ := rows.Columns()
		for rows.Next() {
			cells := make([]any, len(columns))
			for i := range cells {
				cells[i] = new(sql.RawBytes)
			}
			testenv.OK(t, rows.Scan(cells...))
			for _, cell := range cells {
				text += string(*cell.(*sql.RawBytes)) + " "
			}
		}
		testenv.OK(t, rows.Err())
	}
	return text
}

// allRecords follows a query's cursor to the end.
func allRecords(t *testing.T, s *Store, query AuditQuery) (all []abi.Record) {
	t.Helper()
	query.Limit = 30
	for {
		page, err := s.Audit(t.Context(), query)
		testenv.OK(t, err)
		all = append(all, page.Records...)
		if !page.HasMore {
			return all
		}
		query.Cursor = page.Last
	}
}

func TestTenants(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		s, ctx := open(t, location, oldKey), t.Context()
		id, first := addTenant(t, s, "acme")
		_, err := s.AddTenant(ctx, asOperator, "acme")
		testenv.Fails(t, err, CodeConflict, "already")
		_, err = s.AddTenant(ctx, asOperator, "a b")
		testenv.Fails(t, err, abi.CodeInvalidInput, "name")
		change := TenantChange{Quota: Quota{Rate: 7}, Suspended: new(true)}
		testenv.Fails(t, s.ChangeTenant(ctx, asOperator, "none", change), abi.CodeNotFound, "none")

		second, err := s.ReplaceFirstToken(ctx, asOperator, "acme")
		testenv.OK(t, err)
		testenv.OK(t, s.ChangeTenant(ctx, asOperator, "acme", change))
		bearers, err := s.Bearers(ctx, []string{HashToken(first), HashToken(second.Secret)})
		testenv.OK(t, err)
		testenv.Equal(t, len(bearers), 1)
		testenv.Equal(t, bearers[0].Token.ID, second.ID)
		testenv.Equal(t, bearers[0].Tenant,
			Tenant{ID: id, Name: "acme", Suspended: true, Quota: Quota{16, 7, 60_000, 256}, Revision: 1})
		testenv.Lacks(t, dump(t, s, "tenants", "tokens", "records"), second.Secret[7:])

		for _, hash := range []string{"one", "two"} {
			_, err = s.PutPackage(ctx, asTenant, id, Package{Name: "p", Hash: hash}, []byte("files"), GrantPlan{})
			testenv.OK(t, err)
		}
		testenv.OK(t, s.PutSecret(ctx, asTenant, id, "KEY", "value"))
		_, err = s.RemoveTenant(ctx, asOperator, "acme")
		testenv.OK(t, err)
		// A call that was in flight may still end.
		testenv.OK(t, s.Commit(id, Entry{Records: []abi.Record{{Plugin: "p"}}}))
		testenv.OK(t, s.PurgeRemoved(ctx))
		testenv.Equal(t, dump(t, s, "tenants", "tokens", "packages", "versions", "uploads", "upload_parts", "secrets", "totals",
			"record_names", "records WHERE NOT by_operator"), "")
		testenv.Holds(t, dump(t, s, "records"), "tenant.create", "tenant.remove")
	})
}

func TestPackages(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		s, ctx := open(t, location, ""), t.Context()
		id, _ := addTenant(t, s, "acme")
		contents := func() string {
			c, err := s.Contents(ctx, id)
			testenv.OK(t, err)
			return ToJSON(c.Packages)
		}
		grant := func(hash string) error {
			_, err := s.Grant(ctx, asTenant, id, "p", hash, GrantPlan{Add: abi.Grant{Match: []string{"m.example"}}})
			return err
		}
		files := strings.Repeat("\x00\xff", partBytes+1)
		put := func(hash string, size int64) (Package, error) {
			return s.PutPackage(ctx, asTenant, id, Package{Name: "p", Hash: hash, Size: size}, []byte(files), GrantPlan{})
		}
		testenv.OK(t, s.ChangeTenant(ctx, asOperator, "acme", TenantChange{Quota: Quota{StorageMiB: 1}}))
		first, err := put("one", 1<<20)
		testenv.OK(t, err)
		testenv.Fails(t, grant("other"), abi.CodeNotFound, "replaced")
		testenv.OK(t, grant("one"))

		before := contents()
		testenv.Holds(t, before, `"match":["m.example"]`)
		_, err = put("two", 1<<20+1)
		testenv.Fails(t, err, CodeStorageLimit, "1 MiB")
		testenv.Equal(t, contents(), before)
		archive, err := s.Archive(ctx, id, first)
		testenv.OK(t, err)
		testenv.Equal(t, string(archive) == files, true)

		// Old versions count against storage, and the oldest go first.
		for _, hash := range []string{"two", "three", "four"} {
			_, err = put(hash, 400<<10)
			testenv.OK(t, err)
		}
		testenv.Lacks(t, contents(), "m.example")
		testenv.Equal(t, dump(t, s, "(SELECT hash FROM versions) AS kept", "(SELECT COUNT(*) FROM uploads) AS stored"), "three 2 ")
		testenv.OK(t, s.DeletePackage(ctx, asTenant, id, "p"))
		testenv.Equal(t, dump(t, s, "packages", "versions", "uploads", "upload_parts"), "")
		testenv.Fails(t, s.DeletePackage(ctx, asTenant, id, "p"), abi.CodeNotFound)
		testenv.Fails(t, s.PutSecret(ctx, asTenant, id, "KEY", "value"), abi.CodePermissionDenied, KeyVariable)
	})
}

func TestSecretsAndRekey(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		s, ctx := open(t, location, oldKey), t.Context()
		id, _ := addTenant(t, s, "acme")
		testenv.OK(t, s.PutSecret(ctx, asTenant, id, "KEY", "hush-secret"))
		testenv.OK(t, s.SetConfig(ctx, asTenant, id, abi.Config{Engines: []string{}, Variables: []abi.Variable{{Name: "V", Value: "hush-variable"}}}))
		testenv.Lacks(t, dump(t, s, "tenants", "secrets"), "hush")

		renewed := open(t, location, newKey)
		testenv.Fails(t, renewed.CheckKeys(ctx), CodeUnavailable, "NEW,OLD")
		count, err := open(t, location, newKey+","+oldKey).Rekey(ctx, asOperator)
		testenv.OK(t, err)
		testenv.Equal(t, count, 2)
		c, err := renewed.Contents(ctx, id)
		testenv.OK(t, err)
		testenv.Equal(t, ToJSON(c), `{"Config":{"variables":[{"name":"V","value":"hush-variable"}],"engines":[]},"Secrets":{"KEY":"hush-secret"},"Packages":[]}`)

		thief, _ := addTenant(t, s, "thief")
		_, err = s.changes.ExecContext(ctx, "UPDATE secrets SET tenant = $1", thief)
		testenv.OK(t, err)
		_, err = renewed.Contents(ctx, thief)
		testenv.Fails(t, err, CodeUnavailable, "no key")
	})
	_, err := ParseKeys("abc")
	testenv.Fails(t, err, abi.CodeInvalidInput, "64 hex digits")
}

func TestJournal(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		stores, ctx := []*Store{open(t, location, ""), open(t, location, "")}, t.Context()
		s := stores[0]
		id, _ := addTenant(t, s, "acme")
		other, _ := addTenant(t, s, "other")
		now := time.Now()
		var writers sync.WaitGroup
		for i := range 100 {
			writers.Go(func() {
				records := []abi.Record{
					{Time: now, Plugin: fmt.Sprint("p", i)},
					{Time: now, Plugin: "\x00%", Callers: []string{fmt.Sprint("p", i)}, Decision: abi.Denied},
				}
				for _, tenant := range []string{id, other} {
					used := map[string]Usage{"p": {Calls: 1, CPU: time.Millisecond}}
					if err := stores[i%2].Commit(tenant, Entry{Records: records, Usage: used}); err != nil {
						t.Error(err)
					}
				}
			})
		}
		writers.Wait()
		count := func(query AuditQuery) int {
			query.Tenant = id
			return len(allRecords(t, s, query))
		}
		// Two of the records are the operator's, of the tenant's making.
		for query, want := range map[AuditQuery]int{
			{}: 202, {OldestFirst: true}: 202, {Denied: true}: 100, {Changes: true}: 2,
			{Plugin: "p1"}: 2, {Plugin: "p1", Denied: true}: 1, {Plugin: "P1"}: 0, {Plugin: "%"}: 0,
		} {
			testenv.Equal(t, count(query), want)
		}
		tenant, err := s.Tenant(ctx, "acme")
		testenv.OK(t, err)
		testenv.Equal(t, fmt.Sprint(tenant.Calls, tenant.CPU), "100 100ms")

		for _, step := range []struct {
			age                  time.Duration
			most, left, overfull int
		}{{time.Hour, 200, 202, 0}, {time.Hour, 150, 152, 2}, {-time.Hour, 200, 0, 0}} {
			overfull, err := s.Tidy(ctx, Retention{step.age, step.most})
			testenv.OK(t, err)
			testenv.Equal(t, count(AuditQuery{}), step.left)
			testenv.Equal(t, len(overfull), step.overfull)
		}
	})
}

func TestMigrations(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		var starts sync.WaitGroup
		for range 6 {
			starts.Go(func() {
				if s, err := Open(t.Context(), location, nil); err != nil {
					t.Error(err)
				} else {
					s.Close()
				}
			})
		}
		starts.Wait()
		_, err := open(t, location, "").changes.ExecContext(t.Context(), "INSERT INTO schema_version (version) VALUES (999)")
		testenv.OK(t, err)
		_, err = Open(t.Context(), location, nil)
		testenv.Fails(t, err, abi.CodeInvalidInput, "version 999", "upgrade grotto")
	})
}
