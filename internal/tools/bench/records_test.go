//go:build linux

package bench

import (
	"database/sql"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/testenv"
)

// sizeFrom returns the number in a variable, or else a default.
func sizeFrom(variable string, standard int) int {
	if size, err := strconv.Atoi(os.Getenv(variable)); err == nil {
		return size
	}
	return standard
}

// BenchmarkRecords sets a tenant with 5,000,000 audit records, or GROTTO_BENCH_RECORDS, beside one with 5,000.
func BenchmarkRecords(tb *testing.B) {
	tb.Run("sqlite", func(tb *testing.B) {
		compareRecords(tb, "SQLite", func(tb testing.TB) string { return filepath.Join(tb.TempDir(), "grotto.db") })
	})
	tb.Run("postgres", func(tb *testing.B) { compareRecords(tb, "PostgreSQL", testenv.Postgres) })
}

func compareRecords(tb *testing.B, kind string, newDatabase func(testing.TB) string) {
	count := sizeFrom("GROTTO_BENCH_RECORDS", 5_000_000)
	few, _ := serveRecords(tb, newDatabase(tb), 5000)
	many, db := serveRecords(tb, newDatabase(tb), count)
	fmt.Printf("%s, with %d audit records:\n", kind, count)
	// What these look for is the oldest or is not there, which is the worst case for a scan.
	for query, want := range map[string]int{"plugin=rare": 100, "denied=true": 100, "plugin=busy&denied=true": 0} {
		page := func(s server) func() {
			return func() {
				var reply strings.Builder
				testenv.Equal(tb, s.do("GET /v1/audit?"+query, "", &reply), 200)
				testenv.Equal(tb, strings.Count(reply.String(), `"event"`), want)
			}
		}
		took := inTurn(51, page(many), page(few))
		compare("a page of "+query, took[0], took[1], "ms", "at 5,000", "<= 3")
	}

	other := many.tenant("other", unlimited, "p", oneLine("p"))
	testenv.Equal(tb, other.call("p"), 200)
	var isOver atomic.Bool
	slowest := make(chan time.Duration)
	go func() {
		var longest time.Duration
		for !isOver.Load() {
			began := time.Now()
			testenv.Equal(tb, other.call("p"), 200)
			longest = max(longest, time.Since(began))
			time.Sleep(5 * time.Millisecond)
		}
		slowest <- longest
	}()
	many.run(grotto, "tenant", "remove", "large")
	// A server looks for what is left to delete as it starts, and then only each minute.
	many.serve("--multi-tenant")
	time.Sleep(10 * time.Second)
	isOver.Store(true)
	compare("another's slowest call, as it is removed", (<-slowest).Seconds()*1000, 1000, "ms", "ms", "<= 1")
	testenv.Equal(tb, many.do("GET /v1/usage", "", io.Discard), 401)
	var left int
	testenv.OK(tb, db.QueryRow("SELECT records FROM ledgers WHERE name = 'large'").Scan(&left))
	fmt.Printf("%d of its records were deleted meanwhile\n", count-left)
}

// serveRecords returns a server with a tenant that has so many records. The oldest 100 are
// denials of the plugin "rare", and all others are calls of "busy". SQL writes them, to save time.
func serveRecords(tb *testing.B, location string, count int) (server, *sql.DB) {
	b := newBench(tb)
	b.env = append(b.env, "GROTTO_DATABASE="+location)
	large := server{bench: b}.tenant("large", unlimited)
	driver, source, upkeep := "sqlite", location+"?_pragma=busy_timeout(10000)&_pragma=synchronous(OFF)", "PRAGMA wal_checkpoint(TRUNCATE)"
	if strings.HasPrefix(location, "postgres:") {
		driver, source, upkeep = "pgx", location, "ANALYZE"
	}
	db, err := sql.Open(driver, source)
	testenv.OK(tb, err)
	tb.Cleanup(func() { db.Close() })
	exec := func(format string, args ...any) {
		_, err := db.Exec(fmt.Sprintf(format, args...))
		testenv.OK(tb, err)
	}
	var tenant string
	testenv.OK(tb, db.QueryRow("SELECT id FROM tenants").Scan(&tenant))
	add := func(count int, plugin, decision string) {
		record := abi.Record{Time: time.Now(), Event: abi.EventCall, Decision: decision, Plugin: plugin, Package: plugin}
		numbers := fmt.Sprintf(`WITH RECURSIVE n(i) AS
			(SELECT seq + 1 FROM journal_head UNION ALL SELECT i + 1 FROM n WHERE i < (SELECT seq FROM journal_head) + %d)`, count)
		isDenial := decision == abi.Denied
		exec("%s INSERT INTO records SELECT i, '%s', %d, %v, FALSE, FALSE, '%s' FROM n",
			numbers, tenant, record.Time.UnixNano(), isDenial, store.ToJSON(record))
		exec("%s INSERT INTO record_names SELECT '%s', '%s', i, %v, FALSE FROM n", numbers, tenant, plugin, isDenial)
		exec("UPDATE journal_head SET seq = seq + %d", count)
		exec("UPDATE ledgers SET records = records + %d WHERE tenant = '%s'", count, tenant)
	}
	add(100, "rare", abi.Denied)
	for left := count - 100; left > 0; left -= 250_000 {
		add(min(left, 250_000), "busy", abi.Allowed)
	}
	exec("%s", upkeep)
	s := b.serve("--multi-tenant", "--audit-records", strconv.Itoa(2*count))
	s.token = large.token
	return s, db
}
