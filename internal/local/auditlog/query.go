package auditlog

import (
	"context"
	"slices"

	"github.com/grotto-run/grotto/abi"
)

// A Query picks records.
type Query struct {
	// Plugin keeps the records of a plugin or package, and of its callees.
	Plugin string
	Denied bool
	// Limit bounds a page, and Before is zero or the Next of the page before.
	Limit  int
	Before int64
}

// A Page is some records, newest first.
type Page struct {
	Records []abi.Record `json:"records"`
	// Next is zero on the last page. It is text in JSON, where a number would lose digits.
	Next int64 `json:"next,omitempty,string"`
}

// Names returns those by which a [Query] finds a record.
func Names(record abi.Record) []string {
	return append([]string{record.Plugin, record.Package}, record.Callers...)
}

// Matches reports whether a record passes the query's Plugin and Denied.
func (q Query) Matches(record abi.Record) bool {
	return (q.Plugin == "" || slices.Contains(Names(record), q.Plugin)) && (!q.Denied || record.Decision == abi.Denied)
}

// Find returns a page of the log.
func (l *Log) Find(ctx context.Context, query Query) (Page, error) {
	page := Page{Records: []abi.Record{}}
	err := l.Read(func(record abi.Record) error {
		if query.Matches(record) && (query.Before == 0 || record.Time.UnixNano() < query.Before) {
			if page.Records = append(page.Records, record); len(page.Records) > query.Limit {
				page.Records = page.Records[1:]
				page.Next = page.Records[0].Time.UnixNano()
			}
		}
		return ctx.Err()
	})
	slices.Reverse(page.Records)
	return page, err
}
