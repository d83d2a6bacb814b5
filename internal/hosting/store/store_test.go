package store

import (
	"database/sql"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/local/auditlog"
	"github.com/grotto-run/grotto/internal/testenv"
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
	token, err := s.AddTenant(t.Context(), name)
	testenv.OK(t, err)
	tenant, err := s.Tenant(t.Context(), name)
	testenv.OK(t, err)
	return tenant.ID, token
}

// dump returns every row of some tables, as text.
func dump(t *testing.T, s *Store, tables ...string) (text string) {
	for _, table := range tables {
		testenv.OK(t, s.each(t.Context(), changeTime, func(rows *sql.Rows) error {
			columns, _ := rows.Columns()
			cells := make([]any, len(columns))
			for i := range cells {
				cells[i] = new(sql.RawBytes)
			}
			err := rows.Scan(cells...)
			for _, cell := range cells {
				text += string(*cell.(*sql.RawBytes)) + " "
			}
			return err
		}, "SELECT * FROM "+table))
	}
	return text
}

func TestTenants(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		s, ctx := open(t, location, oldKey), t.Context()
		id, first := addTenant(t, s, "acme")
		_, err := s.AddTenant(ctx, "acme")
		testenv.Fails(t, err, abi.CodeInvalidInput, "already")
		_, err = s.AddTenant(ctx, "a b")
		testenv.Fails(t, err, abi.CodeInvalidInput, "name")
		testenv.Fails(t, s.Suspend(ctx, "none", true), abi.CodeNotFound, "none")

		second, err := s.RotateToken(ctx, "acme")
		testenv.OK(t, err)
		testenv.OK(t, s.Suspend(ctx, "acme", true))
		testenv.OK(t, s.SetQuota(ctx, "acme", Quota{Rate: 7}))
		gone, err := s.Holder(ctx, HashToken(first))
		testenv.OK(t, err)
		testenv.Equal(t, gone, nil)
		holder, err := s.Holder(ctx, HashToken(second))
		testenv.OK(t, err)
		testenv.Equal(t, *holder, Tenant{ID: id, Name: "acme", Suspended: true, Quota: Quota{16, 7, 60_000, 256}, Revision: 1})
		testenv.Lacks(t, dump(t, s, "tenants"), second[7:])

		testenv.OK(t, s.PutPackage(ctx, id, Package{Name: "p", Hash: "h"}, []byte("files")))
		testenv.OK(t, s.PutSecret(ctx, id, "KEY", "value"))
		testenv.OK(t, s.Commit(id, Entry{Records: []abi.Record{{}}}))
		testenv.OK(t, s.RemoveTenant(ctx, "acme"))
		testenv.OK(t, s.Commit(id, Entry{Records: []abi.Record{{}}}))
		testenv.Equal(t, dump(t, s, "tenants", "packages", "archives", "secrets", "totals", "audit"), "")
	})
}

func TestPackages(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		s, ctx := open(t, location, ""), t.Context()
		id, _ := addTenant(t, s, "acme")
		contents := func() string {
			c, err := s.Contents(ctx, id)
			testenv.OK(t, err)
			return toJSON(c.Packages)
		}
		grant := func(hash string) error {
			return s.EditGrant(ctx, id, abi.Record{Package: "p", Hash: hash}, func(abi.Grant) (abi.Grant, error) { return abi.Grant{Match: []string{"m"}}, nil })
		}
		testenv.OK(t, s.SetQuota(ctx, "acme", Quota{StorageMiB: 1}))
		testenv.OK(t, s.PutPackage(ctx, id, Package{Name: "p", Hash: "one", Size: 1 << 20}, []byte("\x00\xff")))
		testenv.Fails(t, grant("other"), abi.CodeNotFound, "replaced")
		testenv.OK(t, grant("one"))

		before := contents()
		testenv.Holds(t, before, `"match":["m"]`)
		testenv.Fails(t, s.PutPackage(ctx, id, Package{Name: "p", Hash: "two", Size: 1<<20 + 1}, []byte("x")), CodeStorageLimit, "1 MiB")
		testenv.Equal(t, contents(), before)
		archive, err := s.Archive(ctx, id, "p", "one")
		testenv.OK(t, err)
		testenv.Equal(t, string(archive), "\x00\xff")

		testenv.OK(t, s.PutPackage(ctx, id, Package{Name: "p", Hash: "two", Size: 5}, []byte("x")))
		testenv.Equal(t, contents(), `[{"Name":"p","Hash":"two","Size":5,"Grant":{}}]`)
		testenv.OK(t, s.DeletePackage(ctx, id, "p"))
		testenv.Fails(t, s.DeletePackage(ctx, id, "p"), abi.CodeNotFound)
		testenv.Fails(t, s.PutSecret(ctx, id, "KEY", "value"), abi.CodePermissionDenied, KeyVariable)
	})
}

func TestSecretsAndRekey(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		s, ctx := open(t, location, oldKey), t.Context()
		id, _ := addTenant(t, s, "acme")
		testenv.OK(t, s.PutSecret(ctx, id, "KEY", "hush-secret"))
		testenv.OK(t, s.SetConfig(ctx, id, abi.Config{Engines: []string{}, Variables: []abi.Variable{{Name: "V", Value: "hush-variable"}}}))
		testenv.Lacks(t, dump(t, s, "tenants", "secrets"), "hush")

		renewed := open(t, location, newKey)
		testenv.Fails(t, renewed.CheckKeys(ctx), CodeUnavailable, "NEW,OLD")
		count, err := open(t, location, newKey+","+oldKey).Rekey(ctx)
		testenv.OK(t, err)
		testenv.Equal(t, count, 2)
		c, err := renewed.Contents(ctx, id)
		testenv.OK(t, err)
		testenv.Equal(t, toJSON(c), `{"Config":{"variables":[{"name":"V","value":"hush-variable"}],"engines":[]},"Secrets":{"KEY":"hush-secret"},"Packages":null}`)

		thief, _ := addTenant(t, s, "thief")
		_, err = s.writes.ExecContext(ctx, "UPDATE secrets SET tenant = $1", thief)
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
		var writers sync.WaitGroup
		for i := range 100 {
			writers.Go(func() {
				records := []abi.Record{{Plugin: fmt.Sprint("p", i)}, {Plugin: "\x00%", Callers: []string{fmt.Sprint("p", i)}, Decision: abi.Denied}}
				for _, tenant := range []string{id, other} {
					if err := stores[i%2].Commit(tenant, Entry{Records: records, Calls: 1, CPU: time.Millisecond}); err != nil {
						t.Error(err)
					}
				}
			})
		}
		writers.Wait()
		count := func(query auditlog.Query) (total int) {
			for query.Limit = 30; ; {
				page, err := s.Audit(ctx, id, query)
				testenv.OK(t, err)
				if total, query.Before = total+len(page.Records), page.Next; page.Next == 0 {
					return total
				}
			}
		}
		for query, want := range map[auditlog.Query]int{{}: 200, {Denied: true}: 100, {Plugin: "p1"}: 2, {Plugin: "P1"}: 0, {Plugin: "%"}: 0} {
			testenv.Equal(t, count(query), want)
		}
		tenant, err := s.Tenant(ctx, "acme")
		testenv.OK(t, err)
		testenv.Equal(t, fmt.Sprint(tenant.Calls, tenant.CPU), "100 100ms")

		for _, step := range []struct {
			age                  time.Duration
			most, left, overfull int
		}{{time.Hour, 200, 200, 0}, {time.Hour, 150, 150, 2}, {-time.Hour, 100, 0, 0}} {
			overfull, err := s.Expire(ctx, time.Now().Add(-step.age), step.most)
			testenv.OK(t, err)
			testenv.Equal(t, count(auditlog.Query{}), step.left)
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
		_, err := open(t, location, "").writes.ExecContext(t.Context(), "INSERT INTO schema_version (version) VALUES (999)")
		testenv.OK(t, err)
		_, err = Open(t.Context(), location, nil)
		testenv.Fails(t, err, abi.CodeInvalidInput, "version 999", "upgrade grotto")
	})
}
