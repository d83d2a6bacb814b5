package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// TestForwardCursorSkipsNothing reads on from the last page while four servers commit calls, floods and changes.
func TestForwardCursorSkipsNothing(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		reader, ctx := open(t, location, oldKey), t.Context()
		var writers sync.WaitGroup
		var written atomic.Int64
		for server := range 4 {
			s := open(t, location, oldKey)
			id, _ := addTenant(t, s, fmt.Sprint("tenant", server))
			for writer, size := range []int{1, 1, 3, heavyRecordsPerCommit + 1, 0} {
				writers.Go(func() {
					for round := range 12 {
						var err error
						label := fmt.Sprint(server, "-", writer, "-", round)
						if size == 0 {
							err = s.PutSecret(ctx, Author{RequestID: label}, id, "KEY", "value")
						} else {
							err = s.Commit(id, Entry{Records: labelledRecords(label, size)})
						}
						if err != nil {
							t.Error(err)
						}
						written.Add(int64(max(size, 1)))
					}
				})
			}
		}
		var isDone atomic.Bool
		go func() {
			writers.Wait()
			isDone.Store(true)
		}()

		seen := map[string]int{}
		query := AuditQuery{OldestFirst: true, Limit: 500}
		for {
			wasDone := isDone.Load()
			page, err := reader.Audit(ctx, query)
			testenv.OK(t, err)
			for _, record := range page.Records {
				if record.RequestID != "" {
					seen[record.RequestID]++
					testenv.Equal(t, seen[record.RequestID], 1)
				}
			}
			query.Cursor = page.Last
			if wasDone && !page.HasMore {
				break
			}
			time.Sleep(time.Millisecond)
		}
		testenv.Equal(t, int64(len(seen)), written.Load())
	})
}

func labelledRecords(label string, count int) (records []abi.Record) {
	for i := range count {
		records = append(records, abi.Record{Time: time.Now(), Plugin: "p", RequestID: fmt.Sprint(label, "-", i)})
	}
	return records
}

// TestFrozenServerHoldsUpNoCall stops one server in a transaction that holds all of a tenant's rows that it can.
func TestFrozenServerHoldsUpNoCall(t *testing.T) {
	testenv.EachPostgres(t, func(t *testing.T, location string) {
		t.Parallel()
		frozen, healthy, ctx := open(t, location, oldKey), open(t, location, oldKey), t.Context()
		id, token := addTenant(t, healthy, "acme")
		// A frozen server of version 1 has no time limit, so the calls below cannot pass by waiting for it.
		old, err := frozen.reports.BeginTx(ctx, nil)
		testenv.OK(t, err)
		_, err = old.ExecContext(ctx, "UPDATE totals SET calls = calls + 1; UPDATE tenants SET revision = revision + 1")
		testenv.OK(t, err)
		testenv.OK(t, healthy.Commit(id, Entry{Records: labelledRecords("call", 1), Usage: map[string]Usage{"p": {Calls: 1}}}))
		testenv.OK(t, healthy.Commit("", Entry{isProbe: true}))
		bearers, err := healthy.Bearers(ctx, []string{HashToken(token)})
		testenv.OK(t, err)
		testenv.Equal(t, bearers[0].Tenant.Calls, 1)
		testenv.OK(t, old.Rollback())

		// One of this version loses its locks, and its change with them.
		holding, thaw, outcome := make(chan struct{}), make(chan struct{}), make(chan error)
		go func() {
			outcome <- frozen.revise(ctx, id, func(change *transaction) error {
				change.audit(id, asTenant, abi.Record{Action: "never.made"})
				close(holding)
				<-thaw
				return nil
			})
		}()
		<-holding
		testenv.OK(t, healthy.PutSecret(ctx, asTenant, id, "KEY", "value"))
		close(thaw)
		testenv.Fails(t, <-outcome, CodeUnavailable)
		testenv.Lacks(t, dump(t, healthy, "records"), "never.made")
	})
}

func TestReadyNeedsACommit(t *testing.T) {
	s, ctx := open(t, t.TempDir()+"/grotto.db", ""), t.Context()
	id, _ := addTenant(t, s, "acme")
	testenv.OK(t, s.Ready(ctx))

	// SQLite then fails as it does on a full disk.
	_, err := s.commits.ExecContext(ctx, "PRAGMA max_page_count = 1")
	testenv.OK(t, err)
	testenv.Eventually(t, "the database is full", func() bool {
		return s.Commit(id, Entry{Records: labelledRecords("call", lightRecords)}) != nil && s.Ready(ctx) != nil
	})
	_, err = s.Tenant(ctx, "acme")
	testenv.OK(t, err)

	_, err = s.commits.ExecContext(ctx, "PRAGMA max_page_count = 1000000")
	testenv.OK(t, err)
	testenv.Eventually(t, "it is ready again", func() bool { return s.Ready(ctx) == nil })
}

func TestAFloodOfRecordsTakesTurns(t *testing.T) {
	var j journal
	entry := func(tenant string, records int) *pendingEntry {
		pending := &pendingEntry{tenant: tenant, records: make([]encodedRecord, records)}
		j.enqueue(pending)
		return pending
	}
	for range 10 {
		entry("flood", 100*heavyRecordsPerCommit)
	}
	large, light := entry("other", lightRecords+1), entry("quiet", 1)
	for _, want := range []*pendingEntry{light, large} {
		next, completed := j.nextBatch()
		testenv.Equal(t, len(completed) == 1 && completed[0] == want, true)
		testenv.Equal(t, len(next.records) <= heavyRecordsPerCommit+1, true)
	}
}

func TestExportGoesOnWhereItStopped(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		s, ctx := open(t, location, ""), t.Context()
		testenv.OK(t, s.Commit("", Entry{Records: labelledRecords("a", 3)}))
		var sent string
		export := func(holder string, failure error) bool {
			hasMore, err := s.ExportRecords(ctx, holder, 2, func(_ context.Context, records []abi.Record) error {
				for _, record := range records {
					sent += holder + ":" + record.RequestID + " "
				}
				return failure
			})
			testenv.Equal(t, errors.Is(err, failure), true)
			return hasMore
		}
		export("one", errors.New("the collector is down"))
		export("two", nil)
		testenv.Equal(t, export("one", nil), true)
		testenv.OK(t, s.StopExporting(ctx, "one"))
		testenv.Equal(t, export("two", nil), false)
		export("two", nil)
		testenv.Equal(t, sent, "one:a-0 one:a-1 one:a-0 one:a-1 two:a-2 ")
	})
}
