package store

import (
	"context"
	"encoding/base64"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
)

// Usage is what some requests used.
type Usage struct {
	// Calls counts those that clients asked for, Errors those of them that failed, and Denials the refusals within them.
	Calls, Errors, Denials int64
	CPU                    time.Duration
	// BytesIn counts the input of calls and the responses that they read.
	// BytesOut counts their results and the bodies of the requests that they sent.
	BytesIn, BytesOut int64
}

// Plus returns the sum of two, with CPU time in the whole microseconds in which it is stored.
func (u Usage) Plus(more Usage) Usage {
	return Usage{
		Calls:    u.Calls + more.Calls,
		Errors:   u.Errors + more.Errors,
		Denials:  u.Denials + more.Denials,
		CPU:      u.CPU + more.CPU.Truncate(time.Microsecond),
		BytesIn:  u.BytesIn + more.BytesIn,
		BytesOut: u.BytesOut + more.BytesOut,
	}
}

// A Grouping says what a row of usage stands for.
type Grouping string

// The groupings of usage.
const (
	ByHour   Grouping = "hour"
	ByTenant Grouping = "tenant"
	ByPlugin Grouping = "plugin"
)

// A UsageQuery picks usage.
type UsageQuery struct {
	// The hours are those that start before To, from the one that holds From. Either may be zero.
	From, To time.Time
	// Tenant is a tenant's id, or empty for all.
	Tenant string
	By     Grouping
	// After is empty, or the cursor that came with the page before.
	After string
	Limit int
}

// HourlyUsage is what was used in one hour: in all, by one tenant, or by one plugin of a tenant.
type HourlyUsage struct {
	Hour           time.Time
	Tenant, Plugin string
	Usage
	key usageCursor
}

type usageCursor struct {
	Hour           int64
	Tenant, Plugin string
}

// Usage returns a page of usage, oldest first, and the cursor of the next page if there is one.
func (s *Store) Usage(ctx context.Context, query UsageQuery) (page []HourlyUsage, next string, err error) {
	var args arguments
	var conditions []string
	if query.Tenant != "" || query.By == ByHour {
		conditions = append(conditions, "tenant = "+args.add(query.Tenant))
	} else {
		conditions = append(conditions, "tenant <> ''")
	}
	if !query.From.IsZero() {
		conditions = append(conditions, "hour >= "+args.add(query.From.Truncate(time.Hour).Unix()))
	}
	if !query.To.IsZero() {
		conditions = append(conditions, "hour < "+args.add(query.To.Unix()))
	}
	key, plugin := "hour, tenant", "''"
	if query.By == ByPlugin {
		key, plugin = "hour, tenant, plugin", "plugin"
	}
	if query.After != "" {
		after, err := parseUsageCursor(query.After)
		if err != nil {
			return nil, "", err
		}
		values := []any{after.Hour, storable(after.Tenant)}
		if query.By == ByPlugin {
			values = append(values, storable(after.Plugin))
		}
		conditions = append(conditions, "("+key+") > ("+args.add(values...)+")")
	}
	limit := args.add(query.Limit + 1)

	fields := func(u *HourlyUsage) []any {
		return []any{
			&u.key.Hour, &u.key.Tenant, &u.key.Plugin, &u.Tenant,
			&u.Calls, &u.Errors, &u.Denials, &u.CPU, &u.BytesIn, &u.BytesOut,
		}
	}
	rows, err := queryAll(ctx, s.reports, fields, `SELECT hour, tenant, `+plugin+`,
		COALESCE((SELECT name FROM ledgers WHERE ledgers.tenant = hourly_usage.tenant), ''),
		SUM(calls), SUM(errors), SUM(denials), SUM(cpu), SUM(bytes_in), SUM(bytes_out)
		FROM hourly_usage WHERE `+strings.Join(conditions, " AND ")+` GROUP BY `+key+` ORDER BY `+key+` LIMIT `+limit,
		args...)
	for i := range rows {
		rows[i].Hour = time.Unix(rows[i].key.Hour, 0).UTC()
		rows[i].Plugin = rows[i].key.Plugin
		rows[i].CPU *= time.Microsecond
	}
	page, next = cutPage(rows, query.Limit, func(last HourlyUsage) string {
		return base64.RawURLEncoding.EncodeToString([]byte(ToJSON(last.key)))
	})
	return page, next, err
}

func parseUsageCursor(text string) (cursor usageCursor, err error) {
	decoded, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || (asJSON{&cursor}).Scan(string(decoded)) != nil {
		return cursor, abi.Errorf(abi.CodeInvalidInput, "after must be the next of the page before")
	}
	return cursor, nil
}
