package telemetry

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	trace "go.opentelemetry.io/proto/slim/otlp/trace/v1"

	"github.com/grotto-run/grotto/abi"
)

const (
	traceIDBytes, spanIDBytes = 16, 8
	// maxSpans bounds those of one request, so that one cannot fill the queue.
	maxSpans           = 1000
	maxTraceStateBytes = 512
	// sampledFlag is the bit of a traceparent's flags by which a caller says that it records the trace.
	sampledFlag = 1
)

// A Trace gathers what one request does. It is safe for concurrent use. A nil one gathers nothing.
type Trace struct {
	exporter     *Exporter
	id, parentID []byte
	state        string

	mu      sync.Mutex
	records []abi.Record
	omitted int64
}

// Begin starts the trace of a request, in that of its traceparent header if it has one.
// It returns nil if the request is not to be traced.
func (e *Exporter) Begin(header http.Header) *Trace {
	if e == nil || e.traces == nil {
		return nil
	}
	t := &Trace{exporter: e}
	var isSampled bool
	t.id, t.parentID, isSampled = parseTraceParent(header.Get("Traceparent"))
	if t.id == nil {
		t.id = randomID(traceIDBytes)
	} else if state := strings.Join(header.Values("Tracestate"), ","); len(state) <= maxTraceStateBytes {
		t.state = validText(state)
	}
	if t.parentID == nil || !e.sampler.followsParent {
		// The low half of an id is its random one, so every server makes the same choice.
		isSampled = binary.BigEndian.Uint64(t.id[8:])>>1 < uint64(e.sampler.ratio*(1<<63))
	}
	if !isSampled {
		return nil
	}
	return t
}

// parseTraceParent reads W3C Trace Context's header. The ids are nil if it is malformed.
func parseTraceParent(text string) (traceID, parentID []byte, isSampled bool) {
	parts := strings.SplitN(text, "-", 5)
	// A later version may add parts.
	if len(parts) < 4 || parts[0] == "ff" || parts[0] == "00" && len(parts) > 4 {
		return nil, nil, false
	}
	var fields [4][]byte
	for i, size := range []int{1, traceIDBytes, spanIDBytes, 1} {
		field, err := hex.DecodeString(parts[i])
		isZeroID := size > 1 && strings.Trim(parts[i], "0") == ""
		if err != nil || len(field) != size || isZeroID || parts[i] != strings.ToLower(parts[i]) {
			return nil, nil, false
		}
		fields[i] = field
	}
	return fields[1], fields[2], fields[3][0]&sampledFlag != 0
}

func randomID(size int) []byte {
	id := make([]byte, size)
	rand.Read(id)
	return id
}

// Add takes in one of the request's audit records. Calls, requests and denials become spans.
func (t *Trace) Add(record abi.Record) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case record.Event == abi.EventOmitted:
		t.omitted += int64(record.Count)
	case record.Event != abi.EventCall && record.Event != abi.EventRequest && record.Event != abi.EventDenial:
	case len(t.records) >= maxSpans:
		t.omitted++
	default:
		t.records = append(t.records, record)
	}
}

// An Outcome is how a request ended.
type Outcome struct {
	Began time.Time
	// Pattern is the route's method and path, with no value of the client's in it.
	Pattern           string
	Status            int
	Error             abi.Code
	Tenant, RequestID string
}

// End queues the request's spans.
func (t *Trace) End(outcome Outcome) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	root := t.rootSpan(outcome)
	t.exporter.spans.add(root)

	spanOfCall := map[uint64][]byte{}
	for _, record := range t.records {
		if record.Event == abi.EventCall {
			spanOfCall[record.CallID] = randomID(spanIDBytes)
		}
	}
	for _, record := range slices.Backward(t.records) {
		span := spanOf(record)
		span.TraceId, span.TraceState = t.id, t.state
		span.SpanId, span.ParentSpanId = randomID(spanIDBytes), spanOfCall[record.CallID]
		if record.Event == abi.EventCall {
			span.SpanId, span.ParentSpanId = spanOfCall[record.CallID], spanOfCall[record.CallerID]
		}
		if span.ParentSpanId == nil {
			span.ParentSpanId = root.SpanId
		}
		t.exporter.spans.add(span)
	}
}

// rootSpan names its attributes as OpenTelemetry's conventions for HTTP do.
func (t *Trace) rootSpan(outcome Outcome) *trace.Span {
	method, route, _ := strings.Cut(outcome.Pattern, " ")
	var described attributes
	described.text("http.request.method", method)
	described.text("http.route", route)
	described.number("http.response.status_code", int64(outcome.Status))
	described.text("error.type", string(outcome.Error))
	described.text("grotto.tenant", outcome.Tenant)
	described.text("grotto.request_id", outcome.RequestID)
	described.number("grotto.omitted_spans", t.omitted)
	return &trace.Span{
		TraceId:           t.id,
		TraceState:        t.state,
		SpanId:            randomID(spanIDBytes),
		ParentSpanId:      t.parentID,
		Name:              outcome.Pattern,
		Kind:              trace.Span_SPAN_KIND_SERVER,
		StartTimeUnixNano: nanoseconds(outcome.Began),
		EndTimeUnixNano:   nanoseconds(time.Now()),
		Attributes:        described,
		Status:            statusOf(outcome.Status >= http.StatusInternalServerError),
	}
}

// spanOf returns the span of a call, a request or a denial, without its ids.
func spanOf(record abi.Record) *trace.Span {
	span := &trace.Span{
		Kind:              trace.Span_SPAN_KIND_INTERNAL,
		StartTimeUnixNano: nanoseconds(record.Time.Add(-time.Duration(record.DurationMs * float64(time.Millisecond)))),
		EndTimeUnixNano:   nanoseconds(record.Time),
	}
	failure := record.Error
	switch record.Event {
	case abi.EventCall:
		span.Name = validText("call " + record.Plugin)
	case abi.EventRequest:
		span.Name, span.Kind = validText(record.Method), trace.Span_SPAN_KIND_CLIENT
	default:
		span.Name = "denied"
		failure = cmp.Or(failure, abi.CodePermissionDenied)
	}

	var described attributes
	described.text("grotto.plugin", record.Plugin)
	described.text("grotto.package", record.Package)
	described.number("grotto.cpu_us", int64(record.CPUMs*1000))
	described.number("grotto.bytes_in", record.BytesIn)
	described.number("grotto.bytes_out", record.BytesOut)
	described.text("http.request.method", record.Method)
	if origin, err := url.Parse(record.Origin); err == nil {
		described.text("server.address", origin.Hostname())
		described.text("url.full", record.Origin+record.Path)
	}
	described.number("http.response.status_code", int64(record.Status))
	described.text("error.type", string(failure))
	span.Attributes = described
	span.Status = statusOf(failure != "" || record.Status >= http.StatusBadRequest)
	return span
}

func statusOf(hasFailed bool) *trace.Status {
	if !hasFailed {
		return nil
	}
	return &trace.Status{Code: trace.Status_STATUS_CODE_ERROR}
}
