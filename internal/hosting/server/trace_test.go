package server

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	logs "go.opentelemetry.io/proto/slim/otlp/logs/v1"
	trace "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/grotto-run/grotto/internal/hosting/telemetry"
	"github.com/grotto-run/grotto/internal/testenv"
)

// A collector takes OTLP over HTTP.
type collector struct {
	isDown  atomic.Bool
	refused atomic.Int64

	mu sync.Mutex
	// traces has the bytes of every request that held spans.
	traces  string
	spans   []*trace.Span
	records []string
}

// exporterTo returns an exporter that sends to a collector.
func exporterTo(t *testing.T, c *collector) *telemetry.Exporter {
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c.isDown.Load() {
			c.refused.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		body, _ := io.ReadAll(r.Body)
		c.mu.Lock()
		defer c.mu.Unlock()
		if r.URL.Path == "/v1/traces" {
			var data trace.TracesData
			testenv.Equal(t, proto.Unmarshal(body, &data), nil)
			c.traces += string(body)
			c.spans = append(c.spans, data.ResourceSpans[0].ScopeSpans[0].Spans...)
			return
		}
		var data logs.LogsData
		testenv.Equal(t, proto.Unmarshal(body, &data), nil)
		for _, record := range data.ResourceLogs[0].ScopeLogs[0].LogRecords {
			c.records = append(c.records, record.Body.GetStringValue())
		}
	}))
	t.Cleanup(listening.Close)
	variables := map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": listening.URL}
	exporter, err := telemetry.New(func(name string) string { return variables[name] }, "test", slog.New(slog.DiscardHandler))
	testenv.OK(t, err)
	return exporter
}

// tree writes the spans under a parent as name(children), in order of their text.
func (c *collector) tree(parent string) string {
	var children []string
	for _, span := range c.spans {
		if fmt.Sprintf("%x", span.ParentSpanId) == parent {
			children = append(children, strings.TrimSuffix(span.Name+"("+c.tree(fmt.Sprintf("%x", span.SpanId))+")", "()"))
		}
	}
	slices.Sort(children)
	return strings.Join(children, ", ")
}

func TestATraceShowsTheChainOfPlugins(t *testing.T) {
	var collected collector
	exporter := exporterTo(t, &collected)
	stop := exporter.Start()
	c := newHost(t, "", func(s *Server) { s.Telemetry = exporter }).tenant("acme")
	c.upload("inner", `await new Promise((r) => setTimeout(r, 20));
		const headers = { authorization: process.env.KEY };
		return (await fetch("https://api.example.com/path?q=hush-query", { method: input, headers })).text()`)
	c.upload("outer", `await fetch("https://example.com/").catch(() => {});
		const inner = context.getPlugin("inner");
		return (await Promise.all([inner.fn("GET", context), inner.fn("POST", context)])).join()`)
	c.expect("PUT /v1/secrets/KEY", `{"value": "hush-secret"}`, 200)
	c.expect("POST /v1/plugins/inner/grant", `{"permissions": {"secrets": {"KEY": {"host": "api.example.com"}}}}`, 200)
	c.expect("POST /v1/plugins/outer/grant", `{"permissions": {"call": ["inner"]}}`, 200)

	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	send := func(sender client, line, body, parent, flags string) string {
		return sender.do(line, body, "Traceparent", "00-"+traceID+"-"+parent+"-"+flags).body
	}
	const call, tool, unsampled, stranger = "00f067aa0ba902b7", "1111111111111111", "2222222222222222", "3333333333333333"
	testenv.Holds(t, send(c, "POST /v1/call/outer", `{"args": ["hush-input"]}`, call, "01"), "Caves")
	send(c, "POST /mcp", toolCall("search", `{"query": "GET", "plugin": "inner"}`), tool, "01")
	send(c, "GET /v1/usage", "", unsampled, "00")
	send(client{c.host, "grotto_guess"}, "GET /v1/usage", "", stranger, "01")
	testenv.Eventually(t, "the spans arrive", func() bool {
		collected.mu.Lock()
		defer collected.mu.Unlock()
		return strings.Contains(collected.tree(tool), "GET") && strings.Contains(collected.tree(call), "denied")
	})
	stop()

	testenv.Equal(t, collected.tree(call), "POST /v1/call/{plugin}(call outer(call inner(GET), call inner(POST), denied))")
	testenv.Equal(t, collected.tree(tool), "POST /mcp(call inner(GET))")
	testenv.Equal(t, collected.tree(unsampled)+collected.tree(stranger), "")
	for _, span := range collected.spans {
		if strings.HasPrefix(span.Name, "call") {
			testenv.Equal(t, fmt.Sprintf("%x", span.TraceId), traceID)
			testenv.Equal(t, span.EndTimeUnixNano > span.StartTimeUnixNano, true)
		}
	}
	testenv.Holds(t, collected.traces, "https://api.example.com/path", "acme", "service.name")
	testenv.Lacks(t, collected.traces, "hush", c.token)
	testenv.Equal(t, len(c.web.Seen()[0].Header.Values("Traceparent")), 0)
}

// TestAuditRecordsOutlastTheCollector has two servers follow one database, while the collector is down and then up.
func TestAuditRecordsOutlastTheCollector(t *testing.T) {
	var collected collector
	collected.isDown.Store(true)
	h := newHost(t, "")
	c := h.tenant("acme")
	c.expect("POST /v1/parse", `{"html": "<p>a"}`, 200)
	ctx, stop := context.WithCancel(t.Context())
	var following sync.WaitGroup
	for range 2 {
		exporter := exporterTo(t, &collected)
		following.Go(func() { exporter.Follow(ctx, h.store) })
	}
	testenv.Eventually(t, "an export fails", func() bool { return collected.refused.Load() > 0 })
	collected.isDown.Store(false)
	stored := len(h.records(""))
	testenv.Eventually(t, "the records arrive", func() bool {
		collected.mu.Lock()
		defer collected.mu.Unlock()
		return len(collected.records) >= stored
	})
	c.expect("PUT /v1/secrets/KEY", `{"value": "hush"}`, 200)
	stop()
	following.Wait()
	testenv.Equal(t, len(collected.records), stored+1)
	testenv.Holds(t, collected.records[0], `"action":"tenant.create"`, `"tenant":"acme"`)
	testenv.Holds(t, collected.records[stored], `"action":"secret.set"`)
}
