package telemetry

import (
	"compress/gzip"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// exporterFor takes variables as NAME=VALUE, in which a leading _ stands for OTEL_EXPORTER_OTLP_.
func exporterFor(log io.Writer, settings ...string) (*Exporter, error) {
	env := map[string]string{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		if short, isShort := strings.CutPrefix(name, "_"); isShort {
			name = exporterPrefix + short
		}
		env[name] = value
	}
	return New(func(name string) string { return env[name] }, "test", slog.New(slog.NewTextHandler(log, nil)))
}

const anyEndpoint = "_ENDPOINT=http://127.0.0.1:1"

func TestVariables(t *testing.T) {
	for settings, want := range map[string]string{
		"":                                             "off",
		"OTEL_SERVICE_NAME=x _PROTOCOL=grpc":           "off",
		anyEndpoint + " OTEL_SDK_DISABLED=TRUE":        "off",
		"_ENDPOINT=http://c:4318/base/":                "http://c:4318/base/v1/traces http://c:4318/base/v1/logs",
		"_TRACES_ENDPOINT=https://c/spans":             "https://c/spans off",
		"_ENDPOINT=http://c OTEL_TRACES_EXPORTER=none": "off http://c/v1/logs",
		"OTEL_LOGS_EXPORTER=otlp":                      "off http://localhost:4318/v1/logs",

		"_ENDPOINT=c:4318":                                                            "OTEL_EXPORTER_OTLP_ENDPOINT must be a URL",
		anyEndpoint + " _LOGS_PROTOCOL=grpc":                                          "OTEL_EXPORTER_OTLP_LOGS_PROTOCOL must be http/protobuf",
		anyEndpoint + " _HEADERS=hush":                                                "OTEL_EXPORTER_OTLP_HEADERS must be a list",
		anyEndpoint + " _HEADERS=a=hush%0Ab":                                          "must be a list of HTTP headers",
		anyEndpoint + " _TIMEOUT=5s":                                                  "milliseconds",
		anyEndpoint + " _CERTIFICATE=none.pem":                                        "PEM",
		anyEndpoint + " OTEL_TRACES_EXPORTER=zipkin":                                  "otlp or none",
		anyEndpoint + " OTEL_TRACES_SAMPLER=sometimes":                                "always_on",
		anyEndpoint + " OTEL_TRACES_SAMPLER=traceidratio OTEL_TRACES_SAMPLER_ARG=NaN": "from 0 to 1",
	} {
		e, err := exporterFor(io.Discard, strings.Fields(settings)...)
		switch {
		case err != nil:
			testenv.Fails(t, err, abi.CodeInvalidInput, want)
			testenv.Lacks(t, err.Error(), "hush")
		case e == nil:
			testenv.Equal(t, "off", want)
		default:
			testenv.Equal(t, urlOf(e.traces)+" "+urlOf(e.logs), want)
		}
	}
}

func urlOf(e *endpoint) string {
	if e == nil {
		return "off"
	}
	return e.url
}

func TestTraceParent(t *testing.T) {
	const ids = "-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-"
	const read = "4bf92f3577b34da6a3ce929d0e0e4736 00f067aa0ba902b7 "
	for text, want := range map[string]string{
		"00" + ids + "01":      read + "true",
		"00" + ids + "02":      read + "false",
		"01" + ids + "03-more": read + "true",
	} {
		traceID, parentID, isSampled := parseTraceParent(text)
		testenv.Equal(t, fmt.Sprintf("%x %x %v", traceID, parentID, isSampled), want)
	}
	for _, text := range []string{
		"", "00" + ids, "00" + ids + "01-more", "ff" + ids + "01", "00" + strings.ToUpper(ids) + "01",
		"00-00000000000000000000000000000000-00f067aa0ba902b7-01", "00-4bf92f3577b34da6a3ce929d0e0e4736-0000000000000000-01",
	} {
		traceID, _, _ := parseTraceParent(text)
		testenv.Equal(t, len(traceID), 0)
	}
}

func TestSamplers(t *testing.T) {
	// The low half of this trace's id is 64% of the way through its range.
	const parent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-"
	for _, row := range []struct {
		sampler, ratio, header string
		want                   bool
	}{
		{"", "", "", true},
		{"", "", parent + "00", false},
		{"always_on", "", parent + "00", true},
		{"always_off", "", parent + "01", false},
		{"parentbased_always_off", "", parent + "01", true},
		{"parentbased_traceidratio", "0", "", false},
		{"traceidratio", "0.6", parent + "01", false},
		{"traceidratio", "0.7", parent + "00", true},
	} {
		e, err := exporterFor(io.Discard, anyEndpoint, "OTEL_TRACES_SAMPLER="+row.sampler, "OTEL_TRACES_SAMPLER_ARG="+row.ratio)
		testenv.OK(t, err)
		if isTraced := e.Begin(http.Header{"Traceparent": {row.header}}) != nil; isTraced != row.want {
			t.Errorf("%+v: got %v", row, isTraced)
		}
	}
}

func TestExport(t *testing.T) {
	var bodies []string
	collector := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		testenv.Equal(t, r.Header.Get("Content-Type")+r.Header.Get("Authorization"), "application/x-protobufBearer a+b=")
		unzipped, err := gzip.NewReader(r.Body)
		testenv.Equal(t, err, nil)
		body, _ := io.ReadAll(unzipped)
		if strings.Contains(string(body), "enormous") {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
			return
		}
		bodies = append(bodies, string(body))
	}))
	defer collector.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: collector.Certificate().Raw})
	testenv.OK(t, os.WriteFile(authority, certificate, 0o600))
	var log strings.Builder
	e, err := exporterFor(&log, "_ENDPOINT="+collector.URL, "_CERTIFICATE="+authority, "_COMPRESSION=gzip",
		"_HEADERS=authorization=Bearer%20a+b=", "OTEL_SERVICE_NAME=cave", "OTEL_RESOURCE_ATTRIBUTES=region=north")
	testenv.OK(t, err)

	// Nothing is sending yet, so the queue overflows, and still no caller waits.
	for range queueLength + 7 {
		e.Export(abi.Record{Plugin: "bad \xff byte"})
	}
	e.Start()()
	testenv.Holds(t, bodies[0], "cave", "north", "grotto.audit", "bad \uFFFD byte")
	testenv.Holds(t, log.String(), "audit records were not exported", "count=7")

	bodies = nil
	testenv.OK(t, e.sendWithinSize(t.Context(), []abi.Record{{Plugin: "before"}, {Plugin: "enormous"}, {Plugin: "after"}}))
	testenv.Holds(t, strings.Join(bodies, ""), "before", "after")
	testenv.Holds(t, log.String(), "status 413")
}
