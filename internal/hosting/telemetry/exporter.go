// Package telemetry sends a server's traces and audit records to an OpenTelemetry collector, by OTLP over HTTP.
//
// Spans are made from audit records once a request has ended. So they hold no query, body or secret,
// they are bounded as those records are, and the engine does no work for them.
//
// It uses OTLP's own messages but not OpenTelemetry's SDK, whose exporters link gRPC into every command.
package telemetry

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	logservice "go.opentelemetry.io/proto/slim/otlp/collector/logs/v1"
	traceservice "go.opentelemetry.io/proto/slim/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	logs "go.opentelemetry.io/proto/slim/otlp/logs/v1"
	resource "go.opentelemetry.io/proto/slim/otlp/resource/v1"
	trace "go.opentelemetry.io/proto/slim/otlp/trace/v1"

	"github.com/grotto-run/grotto/abi"
)

// An Exporter is safe for concurrent use. A nil one exports nothing.
type Exporter struct {
	// Either endpoint is nil if its signal is off.
	traces, logs *endpoint
	sampler      sampler
	resource     *resource.Resource
	scope        *common.InstrumentationScope
	log          *slog.Logger

	spans   *queue[*trace.Span]
	records *queue[abi.Record]
}

// New returns the exporter that the standard OTEL_ variables ask for, or nil if they ask for none.
func New(getenv func(name string) string, version string, log *slog.Logger) (*Exporter, error) {
	env := variables(getenv)
	if strings.EqualFold(env.get("OTEL_SDK_DISABLED"), "true") {
		return nil, nil
	}
	e := &Exporter{log: log, scope: &common.InstrumentationScope{Name: "grotto", Version: version}}
	var err error
	if e.traces, err = env.endpointOf("TRACES"); err != nil {
		return nil, err
	}
	if e.logs, err = env.endpointOf("LOGS"); err != nil {
		return nil, err
	}
	if e.traces == nil && e.logs == nil {
		return nil, nil
	}
	if e.sampler, err = env.sampler(); err != nil {
		return nil, err
	}
	if e.resource, err = resourceOf(env, version); err != nil {
		return nil, err
	}
	e.spans = newQueue("spans", log, e.sendSpans)
	e.records = newQueue("audit records", log, e.sendRecords)
	return e, nil
}

func resourceOf(env variables, version string) (*resource.Resource, error) {
	const name = "OTEL_RESOURCE_ATTRIBUTES"
	pairs, err := parsePairs(name, env.get(name))
	if err != nil {
		return nil, err
	}
	pairs["service.name"] = cmp.Or(env.get("OTEL_SERVICE_NAME"), pairs["service.name"], "grotto")
	pairs["service.version"] = cmp.Or(pairs["service.version"], version)
	var described attributes
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		described.text(key, pairs[key])
	}
	return &resource.Resource{Attributes: described}, nil
}

// Start begins sending. The function that it returns sends what is left, for a few seconds at most, and stops.
func (e *Exporter) Start() (stop func()) {
	if e == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var queues sync.WaitGroup
	queues.Go(func() { e.spans.run(ctx) })
	queues.Go(func() { e.records.run(ctx) })
	return func() {
		cancel()
		queues.Wait()
	}
}

// Export queues an audit record that is in no database. [Exporter.Follow] sends those that are.
func (e *Exporter) Export(record abi.Record) {
	if e != nil && e.logs != nil {
		e.records.add(record)
	}
}

func (e *Exporter) sendSpans(ctx context.Context, spans []*trace.Span) error {
	request := &traceservice.ExportTraceServiceRequest{ResourceSpans: []*trace.ResourceSpans{
		{Resource: e.resource, ScopeSpans: []*trace.ScopeSpans{{Scope: e.scope, Spans: spans}}},
	}}
	var reply traceservice.ExportTraceServiceResponse
	err := e.traces.post(ctx, request, &reply)
	if part := reply.GetPartialSuccess(); part.GetRejectedSpans() > 0 {
		e.log.Warn("spans were not exported", "count", part.GetRejectedSpans(), "error", part.GetErrorMessage())
	}
	return err
}

func (e *Exporter) sendRecords(ctx context.Context, records []abi.Record) error {
	scoped := &logs.ScopeLogs{Scope: e.scope}
	for _, record := range records {
		scoped.LogRecords = append(scoped.LogRecords, logRecordOf(record))
	}
	request := &logservice.ExportLogsServiceRequest{ResourceLogs: []*logs.ResourceLogs{
		{Resource: e.resource, ScopeLogs: []*logs.ScopeLogs{scoped}},
	}}
	var reply logservice.ExportLogsServiceResponse
	err := e.logs.post(ctx, request, &reply)
	if part := reply.GetPartialSuccess(); part.GetRejectedLogRecords() > 0 {
		e.log.Warn("audit records were not exported", "count", part.GetRejectedLogRecords(), "error", part.GetErrorMessage())
	}
	return err
}

// attributes leaves out any that is empty or zero.
type attributes []*common.KeyValue

func (a *attributes) text(key, value string) {
	if value != "" {
		*a = append(*a, &common.KeyValue{Key: validText(key), Value: textValue(value)})
	}
}

func (a *attributes) number(key string, value int64) {
	if value != 0 {
		*a = append(*a, &common.KeyValue{Key: key, Value: &common.AnyValue{Value: &common.AnyValue_IntValue{IntValue: value}}})
	}
}

func textValue(text string) *common.AnyValue {
	return &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: validText(text)}}
}

// validText replaces invalid UTF-8, of which one byte would fail a whole batch.
func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
