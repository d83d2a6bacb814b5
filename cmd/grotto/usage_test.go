//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/operator"
	"github.com/grotto-run/grotto/internal/local/auditlog"
	"github.com/grotto-run/grotto/internal/testenv"
)

// TestUsageIsExactAcrossKills kills two servers under load. Usage must then count just the calls
// that have a record: every one that was answered, and at most those in flight besides.
func TestUsageIsExactAcrossKills(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		u := newUser(t, "GROTTO_DATABASE="+location)
		token := u.run("grotto", "tenant", "add", "acme")
		u.run("grotto", "tenant", "limits", "acme", "--rate", "100000", "--cpu-per-minute", "1h")
		servers := []running{u.serve(token, "--multi-tenant"), u.serve(token, "--multi-tenant")}
		const clients = 8
		var answered atomic.Int64
		var load sync.WaitGroup
		for i := range clients {
			load.Go(func() {
				for servers[i%2].succeeds("POST /v1/parse", `{"html": "<p>four"}`) {
					answered.Add(1)
				}
			})
		}
		for i, server := range servers {
			testenv.Eventually(t, "there is load", func() bool { return answered.Load() > int64(100*(i+1)) })
			testenv.OK(t, server.Process.Kill())
		}
		load.Wait()

		// PostgreSQL may still be committing what a killed server sent last.
		var billed, recorded operator.HourlyUsage
		testenv.Eventually(t, "usage agrees with the records", func() bool {
			billed, recorded = u.billedUsage(), u.recordedUsage()
			return billed == recorded
		})
		if unanswered := billed.Calls - answered.Load(); unanswered < 0 || unanswered > clients {
			t.Errorf("%d calls were answered, and %d were counted", answered.Load(), billed.Calls)
		}
		testenv.Equal(t, billed.BytesOut, billed.Calls*int64(len("four")))
	})
}

func (u *user) billedUsage() (sum operator.HourlyUsage) {
	var page operator.UsagePage
	testenv.OK(u, json.Unmarshal([]byte(u.run("grotto", "tenant", "usage", "--json")), &page))
	for _, row := range page.Usage {
		sum.Calls += row.Calls
		sum.BytesIn += row.BytesIn
		sum.BytesOut += row.BytesOut
	}
	return sum
}

func (u *user) recordedUsage() (sum operator.HourlyUsage) {
	for page := (operator.AuditPage{HasMore: true}); page.HasMore; {
		text := u.run("grotto", "tenant", "audit", "--json", "--limit", "1000", "--after", page.Next)
		page = operator.AuditPage{}
		testenv.OK(u, json.Unmarshal([]byte(text), &page))
		for _, record := range page.Records {
			if record.Event == abi.EventCall && len(record.Callers) == 0 {
				sum.Calls++
				sum.BytesIn += record.BytesIn
				sum.BytesOut += record.BytesOut
			}
		}
	}
	return sum
}

// TestOwnServerRecordsEachRequest also has the server export what it holds as it stops.
func TestOwnServerRecordsEachRequest(t *testing.T) {
	var exported sync.Map
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		exported.Store(r.URL.Path+" "+string(body), true)
	}))
	defer collector.Close()
	server := newUser(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL).serve("")
	for range 2 {
		testenv.Equal(t, server.succeeds("POST /v1/parse", `{"html": "<p>a"}`), true)
	}
	var page auditlog.Page
	_, text := server.do("GET /v1/audit", "")
	testenv.OK(t, json.Unmarshal([]byte(text), &page))
	testenv.OK(t, server.Process.Signal(syscall.SIGTERM))
	testenv.OK(t, server.Wait())

	testenv.Equal(t, len(page.Records), 2)
	testenv.Equal(t, page.Records[0].RequestID != page.Records[1].RequestID, true)
	for _, record := range page.Records {
		testenv.Holds(t, server.log(), fmt.Sprintf(`"request_id":%q,"route":"POST /v1/parse"`, record.RequestID))
		for _, path := range []string{"/v1/traces", "/v1/logs"} {
			var bodies string
			for key := range exported.Range {
				if body, isOfPath := strings.CutPrefix(key.(string), path); isOfPath {
					bodies += body
				}
			}
			testenv.Holds(t, bodies, record.RequestID)
		}
	}
}
