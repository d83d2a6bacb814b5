package operator

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
)

// tenantID returns the id of the tenant of a name, which may have been removed, or "" for no name.
func (o *Operator) tenantID(ctx context.Context, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	return o.store.LedgerOf(ctx, name)
}

// An AuditQuery picks audit records.
type AuditQuery struct {
	Tenant  string `json:"tenant,omitzero" jsonschema:"Only this tenant's"`
	Plugin  string `json:"plugin,omitzero" jsonschema:"Only those of this plugin or package, and its callees. Needs tenant"`
	Denied  bool   `json:"denied,omitzero" jsonschema:"Only what was denied"`
	Changes bool   `json:"changes,omitzero" jsonschema:"Only changes of what is stored"`
	Order   string `json:"order,omitzero" jsonschema:"oldest (the default) or newest: which come first"`
	Paging
}

// An AuditPage is some records, each with its tenant's name.
type AuditPage struct {
	Records []abi.Record `json:"records"`
	// Next is always there when the oldest come first: asking from it later gives the records written since.
	Next    string `json:"next,omitzero" jsonschema:"The after of the next page. Oldest first, it is always there"`
	HasMore bool   `json:"has_more" jsonschema:"Whether there are more records already"`
}

// Audit returns a page of the records of all tenants, or of one.
func (o *Operator) Audit(ctx context.Context, wanted AuditQuery) (AuditPage, error) {
	query := store.AuditQuery{
		Plugin: wanted.Plugin, Denied: wanted.Denied, Changes: wanted.Changes, OldestFirst: wanted.Order != "newest",
	}
	cursor, err := strconv.ParseUint(cmp.Or(wanted.After, "0"), 10, 63)
	switch {
	case err != nil:
		return AuditPage{}, invalid("after must be the next of the page before")
	case wanted.Order != "" && wanted.Order != "oldest" && wanted.Order != "newest":
		return AuditPage{}, invalid("order must be oldest or newest")
	case wanted.Plugin != "" && wanted.Tenant == "":
		return AuditPage{}, invalid("a plugin is one tenant's, so name the tenant too")
	}
	query.Cursor = int64(cursor)
	if query.Limit, err = wanted.Size(); err != nil {
		return AuditPage{}, err
	}
	if query.Tenant, err = o.tenantID(ctx, wanted.Tenant); err != nil {
		return AuditPage{}, err
	}
	found, err := o.store.Audit(ctx, query)
	page := AuditPage{Records: found.Records, HasMore: found.HasMore}
	if query.OldestFirst || found.HasMore {
		page.Next = strconv.FormatInt(found.Last, 10)
	}
	return page, err
}

// A UsageQuery picks usage.
type UsageQuery struct {
	From   string `json:"from,omitzero" jsonschema:"A date or an RFC 3339 time. The hour that holds it is the first"`
	To     string `json:"to,omitzero" jsonschema:"A date or an RFC 3339 time. The hours are those that start before it"`
	Tenant string `json:"tenant,omitzero" jsonschema:"Only this tenant's"`
	By     string `json:"by,omitzero" jsonschema:"A row for each hour and tenant (the default), plugin, or just hour"`
	Paging
}

// HourlyUsage is what was used in one hour.
type HourlyUsage struct {
	Hour     time.Time `json:"hour"`
	Tenant   string    `json:"tenant,omitzero"`
	Plugin   string    `json:"plugin,omitzero" jsonschema:"Left out for what was used outside calls, as by uploads"`
	Calls    int64     `json:"calls"`
	Errors   int64     `json:"errors" jsonschema:"The calls that failed"`
	Denials  int64     `json:"denials"`
	CPUMs    float64   `json:"cpu_ms"`
	BytesIn  int64     `json:"bytes_in" jsonschema:"The input of calls, and the responses that they read"`
	BytesOut int64     `json:"bytes_out" jsonschema:"The results of calls, and the bodies that they sent"`
}

// A UsagePage is some usage, oldest first. An hour in which nothing was used has no row.
type UsagePage struct {
	Usage []HourlyUsage `json:"usage"`
	Next  string        `json:"next,omitzero"`
}

// Usage returns a page of usage.
func (o *Operator) Usage(ctx context.Context, wanted UsageQuery) (page UsagePage, err error) {
	query := store.UsageQuery{By: cmp.Or(store.Grouping(wanted.By), store.ByTenant), After: wanted.After}
	if query.By != store.ByTenant && query.By != store.ByPlugin && query.By != store.ByHour {
		return page, invalid("by must be tenant, plugin or hour")
	}
	if query.From, err = parseTime("from", wanted.From); err != nil {
		return page, err
	}
	if query.To, err = parseTime("to", wanted.To); err != nil {
		return page, err
	}
	if !query.To.IsZero() && query.To.Before(query.From) {
		return page, invalid("to is before from")
	}
	if query.Limit, err = wanted.Size(); err != nil {
		return page, err
	}
	if query.Tenant, err = o.tenantID(ctx, wanted.Tenant); err != nil {
		return page, err
	}
	rows, next, err := o.store.Usage(ctx, query)
	describe := func(u store.HourlyUsage) HourlyUsage {
		return HourlyUsage{u.Hour, u.Tenant, u.Plugin, u.Calls, u.Errors, u.Denials, milliseconds(u.CPU), u.BytesIn, u.BytesOut}
	}
	return UsagePage{each(rows, describe), next}, err
}

// parseTime reads a time, or a date as its start in UTC. Empty text gives the zero time.
func parseTime(name, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, invalid("%s is %.40q, which is no date or time", name, text).
		WithHint("write 2026-01-31 or 2026-01-31T09:00:00Z; in a URL, the + of an offset is %%2B")
}
