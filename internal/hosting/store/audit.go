package store

import (
	"context"
	"strings"

	"github.com/grotto-run/grotto/abi"
)

// An AuditQuery picks audit records. Each filter has an index, so a page costs the same however many records there are.
type AuditQuery struct {
	// Tenant is a tenant's id, or empty for the records of all.
	Tenant string
	// Plugin keeps the records of a plugin or package, and of its callees. It needs Tenant.
	Plugin string
	// Denied keeps only denials, and Changes only changes of what is stored.
	Denied, Changes bool
	// OldestFirst chooses the order. Cursor is zero to start at that end, or else the Last of the page before.
	OldestFirst bool
	Cursor      int64
	Limit       int
}

// An AuditPage is some records, each with its tenant's name.
type AuditPage struct {
	Records []abi.Record
	// Last is the cursor to go on from. Records are numbered in the order of their commits,
	// so going on oldest first skips none, even from the last page, and whatever server wrote them.
	Last    int64
	HasMore bool
}

type numberedRecord struct {
	seq    int64
	tenant string
	record abi.Record
}

// Audit returns a page of records.
func (s *Store) Audit(ctx context.Context, query AuditQuery) (AuditPage, error) {
	var args arguments
	table, conditions := "records", []string{"TRUE"}
	if query.Tenant != "" {
		conditions = append(conditions, "tenant = "+args.add(query.Tenant))
	}
	if query.Plugin != "" {
		table = "record_names"
		conditions = append(conditions, "name = "+args.add(keyOf(query.Plugin)))
	}
	if query.Denied {
		conditions = append(conditions, "is_denial")
	}
	if query.Changes {
		conditions = append(conditions, "is_change")
	}
	order, beyond := "DESC", "<"
	if query.OldestFirst {
		order, beyond = "ASC", ">"
	}
	if query.Cursor != 0 {
		conditions = append(conditions, "seq "+beyond+" "+args.add(query.Cursor))
	}
	picked := "SELECT seq FROM " + table + s.auditIndex(query) + " WHERE " + strings.Join(conditions, " AND ") +
		" ORDER BY seq " + order + " LIMIT " + args.add(query.Limit+1)

	fields := func(r *numberedRecord) []any { return []any{&r.seq, &r.tenant, asJSON{&r.record}} }
	rows, err := queryAll(ctx, s.reports, fields,
		`SELECT seq, COALESCE((SELECT name FROM ledgers WHERE ledgers.tenant = records.tenant), ''), record
		FROM records WHERE seq IN (`+picked+`) ORDER BY seq `+order, args...)

	page := AuditPage{Records: []abi.Record{}, Last: query.Cursor, HasMore: len(rows) > query.Limit}
	for _, row := range rows[:min(len(rows), query.Limit)] {
		row.record.Tenant = row.tenant
		page.Records = append(page.Records, row.record)
		page.Last = row.seq
	}
	return page, err
}

// auditIndex names the index for a query to SQLite, which has no statistics to tell it that denials may be few.
func (s *Store) auditIndex(query AuditQuery) string {
	if s.isPostgres || !query.Denied && !query.Changes {
		return ""
	}
	index := " INDEXED BY denials"
	if query.Changes {
		index = " INDEXED BY changes"
	}
	switch {
	case query.Plugin != "":
		return index + "_by_name"
	case query.Tenant != "":
		return index + "_by_tenant"
	}
	return index
}
