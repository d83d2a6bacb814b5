package store

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/local/auditlog"
)

const (
	// rowsPerInsert keeps a statement's parameters few, since SQLite's driver matches them by search.
	rowsPerInsert = 16
	rowsPerDelete = 2000
)

// An Entry is what some requests of one tenant leave behind.
type Entry struct {
	Records []abi.Record
	Calls   int64
	CPU     time.Duration
}

// A journal gives the entries that arrive during one commit the next commit between them.
type journal struct {
	mu sync.Mutex
	// next gathers entries until it has its turn, which writing gives.
	next      *group
	writing   sync.Mutex
	lastStamp atomic.Int64
}

type group struct {
	byTenant map[string]Entry
	done     chan struct{}
	err      error
}

// Commit stores an entry. Its caller's limit on requests at once is what bounds a group.
func (s *Store) Commit(tenant string, entry Entry) error {
	j := &s.journal
	j.mu.Lock()
	leads := j.next == nil
	if leads {
		j.next = &group{byTenant: map[string]Entry{}, done: make(chan struct{})}
	}
	g := j.next
	sum := g.byTenant[tenant]
	g.byTenant[tenant] = Entry{append(sum.Records, entry.Records...), sum.Calls + entry.Calls, sum.CPU + entry.CPU}
	j.mu.Unlock()
	if leads {
		j.writing.Lock()
		j.mu.Lock()
		j.next = nil
		j.mu.Unlock()
		g.err = s.write(g)
		j.writing.Unlock()
		close(g.done)
	}
	<-g.done
	return g.err
}

func (s *Store) write(g *group) error {
	// No client's going away may lose the records, its own or another's.
	return s.transact(context.Background(), 2*queryTime, func(t *transaction) error {
		// Servers lock the rows in one order, and so cannot deadlock.
		for _, tenant := range slices.Sorted(maps.Keys(g.byTenant)) {
			entry := g.byTenant[tenant]
			if t.exec("UPDATE totals SET calls = calls + $2, cpu = cpu + $3 WHERE tenant = $1", tenant, entry.Calls, entry.CPU.Microseconds()) {
				s.journal.insert(t, tenant, entry.Records)
			}
		}
		return nil
	})
}

func (j *journal) insert(t *transaction, tenant string, records []abi.Record) {
	for chunk := range slices.Chunk(records, rowsPerInsert) {
		args, rows := []any{tenant}, []string{}
		for _, record := range chunk {
			n := len(args)
			rows = append(rows, fmt.Sprintf("($1, $%d, $%d, $%d, $%d)", n+1, n+2, n+3, n+4))
			args = append(args, j.stamp(), record.Decision == abi.Denied, enclose(auditlog.Names(record)...), toJSON(record))
		}
		t.exec("INSERT INTO audit (tenant, stamp, denied, names, record) VALUES "+strings.Join(rows, ", "), args...)
	}
}

// stamp returns the time, and never the same twice.
func (j *journal) stamp() int64 {
	for {
		last := j.lastStamp.Load()
		if next := max(last+1, time.Now().UnixNano()); j.lastStamp.CompareAndSwap(last, next) {
			return next
		}
	}
}

func enclose(names ...string) string {
	return "\n" + strings.ReplaceAll(strings.ToValidUTF8(strings.Join(names, "\n"), "?"), "\x00", "?") + "\n"
}

// Audit returns a page of a tenant's records.
func (s *Store) Audit(ctx context.Context, tenant string, query auditlog.Query) (auditlog.Page, error) {
	if query.Before == 0 {
		query.Before = math.MaxInt64
	}
	clause, args := "", []any{tenant, query.Before, query.Limit + 1}
	if query.Denied {
		clause += " AND denied"
	}
	if query.Plugin != "" {
		clause, args = clause+" AND REPLACE(names, $4, '') <> names", append(args, enclose(query.Plugin))
	}
	page, last := auditlog.Page{Records: []abi.Record{}}, int64(0)
	err := s.each(ctx, queryTime, func(rows *sql.Rows) error {
		if len(page.Records) == query.Limit {
			page.Next = last
			return nil
		}
		page.Records = append(page.Records, abi.Record{})
		return rows.Scan(&last, asJSON{&page.Records[len(page.Records)-1]})
	}, "SELECT stamp, record FROM audit WHERE tenant = $1 AND stamp < $2"+clause+" ORDER BY stamp DESC LIMIT $3", args...)
	return page, err
}

// Expire deletes the audit records from before a time, and all but each tenant's newest so many, in
// steps that hold up no call for long. It returns the names of the tenants that lost later ones.
func (s *Store) Expire(ctx context.Context, before time.Time, most int) (overfull []string, err error) {
	tenants, err := s.Tenants(ctx)
	for i := 0; i < len(tenants) && err == nil; i++ {
		tenant, oldest := tenants[i], int64(0)
		err = s.each(ctx, changeTime, func(rows *sql.Rows) error { return rows.Scan(&oldest) },
			"SELECT stamp + 1 FROM audit WHERE tenant = $1 ORDER BY stamp DESC LIMIT 1 OFFSET $2", tenant.ID, most)
		if oldest > before.UnixNano() {
			overfull = append(overfull, tenant.Name)
		}
		for more := true; more && err == nil; {
			err = s.transact(ctx, changeTime, func(t *transaction) error {
				more = t.exec(`DELETE FROM audit WHERE tenant = $1 AND stamp IN
					(SELECT stamp FROM audit WHERE tenant = $1 AND stamp < $2 ORDER BY stamp LIMIT $3)`, tenant.ID, max(oldest, before.UnixNano()), rowsPerDelete)
				return nil
			})
		}
	}
	return overfull, err
}
