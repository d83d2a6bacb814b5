package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/grotto-run/grotto/abi"
)

const (
	// rowsPerStep bounds the small rows that one transaction deletes or moves.
	rowsPerStep = 500
	// usageRetention lets an operator compare a month with the same month of the year before.
	usageRetention = 400 * 24 * time.Hour
)

// Retention says which audit records are kept.
type Retention struct {
	Age time.Duration
	// Records bounds those of each tenant. The records of the operator's changes do not count.
	Records int
}

// Tidy deletes what is no longer to be kept, in steps that hold up no call for long.
// It returns the names of the tenants that lost records before their time.
func (s *Store) Tidy(ctx context.Context, keep Retention) (overfull []string, err error) {
	oldest := time.Now().Add(-keep.Age).UnixNano()
	errs := []error{s.adoptLegacyRecords(ctx), s.endUpgrade(ctx), s.discardUploads(ctx)}

	type ledger struct {
		tenant, name string
		records      int
	}
	due, err := queryAll(ctx, s.reports, func(l *ledger) []any { return []any{&l.tenant, &l.name, &l.records} },
		`SELECT tenant, name, records FROM ledgers WHERE NOT removed AND records > 0 AND (records > $1 OR
			(SELECT stamp FROM records WHERE records.tenant = ledgers.tenant AND NOT by_operator ORDER BY seq LIMIT 1) < $2)`,
		keep.Records, oldest)
	errs = append(errs, err)
	for _, each := range due {
		if each.records > keep.Records {
			overfull = append(overfull, each.name)
		}
		errs = append(errs, s.expireRecords(ctx, each.tenant, oldest, keep.Records))
	}
	errs = append(errs, s.expireOperatorRecords(ctx, oldest), s.expireUsage(ctx))
	return overfull, errors.Join(errs...)
}

// A storedRecord is a row of records that is about to be deleted.
type storedRecord struct {
	seq, stamp int64
	tenant     string
	record     abi.Record
}

const storedRecordColumns = "seq, stamp, tenant, record"

func (r *storedRecord) fields() []any { return []any{&r.seq, &r.stamp, &r.tenant, asJSON{&r.record}} }

// expireRecords deletes a tenant's oldest records, for as long as they are from before a time or it has too many.
func (s *Store) expireRecords(ctx context.Context, tenant string, before int64, most int) error {
	return s.inSteps(ctx, func(t *transaction) bool {
		s.lock(t, upkeepLock)
		excess := int(t.number("SELECT records FROM ledgers WHERE tenant = $1", tenant)) - most
		rows := selectAll(t, (*storedRecord).fields,
			"SELECT "+storedRecordColumns+" FROM records WHERE tenant = $1 AND NOT by_operator ORDER BY seq LIMIT $2",
			tenant, rowsPerStep)
		count := 0
		for count < len(rows) && (count < excess || rows[count].stamp < before) {
			count++
		}
		if count > 0 {
			deleteRecords(t, rows[:count])
			t.journal.changeLedger(tenant, ledgerChange{records: -int64(count)})
		}
		return count == rowsPerStep
	})
}

func (s *Store) expireOperatorRecords(ctx context.Context, before int64) error {
	return s.inSteps(ctx, func(t *transaction) bool {
		s.lock(t, upkeepLock)
		rows := selectAll(t, (*storedRecord).fields,
			"SELECT "+storedRecordColumns+" FROM records WHERE by_operator AND stamp < $1 LIMIT $2", before, rowsPerStep)
		deleteRecords(t, rows)
		return len(rows) == rowsPerStep
	})
}

func deleteRecords(t *transaction, rows []storedRecord) {
	type name struct{ tenant, key string }
	var all []any
	byName := map[name][]any{}
	for _, row := range rows {
		all = append(all, row.seq)
		for _, key := range keysOf(row.record) {
			byName[name{row.tenant, key}] = append(byName[name{row.tenant, key}], row.seq)
		}
	}
	const perStatement = 100
	for numbers := range slices.Chunk(all, perStatement) {
		var args arguments
		list := args.add(numbers...)
		t.exec("DELETE FROM records WHERE seq IN ("+list+")", args...)
	}
	for name, all := range byName {
		for numbers := range slices.Chunk(all, perStatement) {
			args := arguments{name.tenant, name.key}
			list := args.add(numbers...)
			t.exec("DELETE FROM record_names WHERE tenant = $1 AND name = $2 AND seq IN ("+list+")", args...)
		}
	}
}

func (s *Store) expireUsage(ctx context.Context) error {
	return s.inSteps(ctx, func(t *transaction) bool {
		return t.exec(`DELETE FROM hourly_usage WHERE (tenant, hour, plugin) IN
			(SELECT tenant, hour, plugin FROM hourly_usage WHERE hour < $1 LIMIT $2)`,
			time.Now().Add(-usageRetention).Unix(), rowsPerStep)
	})
}

// PurgeRemoved deletes what removed tenants have left, in steps that hold up no call for long.
// If ctx ends first, a later call goes on from there.
func (s *Store) PurgeRemoved(ctx context.Context) error {
	removed, err := queryAll(ctx, s.reports, oneColumn[string], `SELECT tenant FROM ledgers
		WHERE removed AND (records > 0 OR tenant IN (SELECT id FROM tenants)) ORDER BY records`)
	for _, tenant := range removed {
		err = errors.Join(err, s.Purge(ctx, tenant))
	}
	return err
}

// tenantTables lists the tables in which a tenant may have too much to delete at once.
// key is the column that tells its rows apart, and perStep is how many of them make a small transaction.
func tenantTables() []tenantTable {
	return []tenantTable{
		{"archives", "name", 1},
		{"stored_values", "name", 50},
		{"packages", "name", rowsPerStep},
		{"versions", "name", rowsPerStep / maxVersions},
		{"reviews", "id", rowsPerStep},
	}
}

type tenantTable struct {
	name, key string
	perStep   int
}

// Purge is [Store.PurgeRemoved] for the tenant of one id, which must have been removed.
func (s *Store) Purge(ctx context.Context, tenant string) error {
	err := s.inSteps(ctx, func(t *transaction) bool {
		installed := selectAll(t, func(p *Package) []any { return []any{&p.Name, &p.Hash} },
			"DELETE FROM packages WHERE tenant = $1 AND from_catalog RETURNING name, hash", tenant)
		for _, p := range installed {
			countInstall(t, p, -1)
		}
		for _, table := range tenantTables() {
			some := "SELECT " + table.key + " FROM " + table.name + " WHERE tenant = $1 LIMIT $2"
			if t.exec("DELETE FROM "+table.name+" WHERE tenant = $1 AND "+table.key+" IN ("+some+")", tenant, table.perStep) {
				return true
			}
		}
		t.exec("UPDATE uploads SET discard_at = 0 WHERE tenant = $1", tenant)
		t.exec("DELETE FROM tenants WHERE id = $1", tenant)
		return false
	})
	if err != nil {
		return err
	}
	if err := s.discardUploadsOf(ctx, tenant); err != nil {
		return err
	}
	return s.expireRecords(ctx, tenant, 0, 0)
}
