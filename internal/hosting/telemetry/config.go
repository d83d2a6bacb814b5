package telemetry

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/grotto-run/grotto/abi"
)

const (
	exporterPrefix = "OTEL_EXPORTER_OTLP_"
	defaultTimeout = 10 * time.Second
	// maxTimeout keeps one export well within the lease on the audit cursor.
	maxTimeout = 30 * time.Second
)

// variables reads the environment. An empty variable is one that is not set.
type variables func(name string) string

func (v variables) get(name string) string { return strings.TrimSpace(v(name)) }

// forSignal returns the name and the value of an exporter's setting: the signal's own, or else that of both.
func (v variables) forSignal(signal, setting string) (name, value string) {
	name = exporterPrefix + signal + "_" + setting
	if v.get(name) == "" {
		name = exporterPrefix + setting
	}
	return name, v.get(name)
}

// badVariable never quotes the value, which may hold a key.
func badVariable(name, want string) *abi.Error {
	return abi.Errorf(abi.CodeInvalidInput, "%s must be %s", name, want)
}

// endpointOf returns where a signal, TRACES or LOGS, is sent. It is nil if the signal is off.
func (v variables) endpointOf(signal string) (*endpoint, error) {
	choice := "OTEL_" + signal + "_EXPORTER"
	exporter := strings.ToLower(v.get(choice))
	name, address := v.forSignal(signal, "ENDPOINT")
	switch {
	case exporter == "none" || exporter == "" && address == "":
		return nil, nil
	case exporter != "" && exporter != "otlp":
		return nil, badVariable(choice, "otlp or none")
	}
	location, err := url.Parse(cmp.Or(address, "http://localhost:4318"))
	if err != nil || location.Host == "" || location.Scheme != "http" && location.Scheme != "https" {
		return nil, badVariable(name, "a URL such as http://collector:4318")
	}
	if name == exporterPrefix+"ENDPOINT" {
		location = location.JoinPath("v1", strings.ToLower(signal))
	}
	if name, protocol := v.forSignal(signal, "PROTOCOL"); protocol != "" && protocol != "http/protobuf" {
		return nil, badVariable(name, "http/protobuf, which is all that grotto sends").
			WithHint("a collector takes that on port 4318; to send nothing, set OTEL_SDK_DISABLED=true")
	}
	name, compression := v.forSignal(signal, "COMPRESSION")
	if compression != "" && compression != "none" && compression != "gzip" {
		return nil, badVariable(name, "gzip or none")
	}

	e := &endpoint{url: location.String(), compresses: compression == "gzip"}
	if e.header, err = v.headerOf(signal); err != nil {
		return nil, err
	}
	e.client, err = v.clientOf(signal)
	return e, err
}

func (v variables) headerOf(signal string) (http.Header, error) {
	name, text := v.forSignal(signal, "HEADERS")
	pairs, err := parsePairs(name, text)
	header := http.Header{}
	for key, value := range pairs {
		if !httpguts.ValidHeaderFieldName(key) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, badVariable(name, "a list of HTTP headers")
		}
		header.Set(key, value)
	}
	return header, err
}

func (v variables) clientOf(signal string) (*http.Client, error) {
	timeout := defaultTimeout
	if name, text := v.forSignal(signal, "TIMEOUT"); text != "" {
		count, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return nil, badVariable(name, "a number of milliseconds")
		}
		timeout = min(cmp.Or(time.Duration(count)*time.Millisecond, maxTimeout), maxTimeout)
	}
	security := new(tls.Config)
	if name, path := v.forSignal(signal, "CERTIFICATE"); path != "" {
		security.RootCAs = x509.NewCertPool()
		if text, err := os.ReadFile(path); err != nil || !security.RootCAs.AppendCertsFromPEM(text) {
			return nil, badVariable(name, "the path of a readable file of PEM certificates")
		}
	}
	if name, path := v.forSignal(signal, "CLIENT_CERTIFICATE"); path != "" {
		keyName, keyPath := v.forSignal(signal, "CLIENT_KEY")
		pair, err := tls.LoadX509KeyPair(path, keyPath)
		if err != nil {
			return nil, abi.Errorf(abi.CodeInvalidInput, "%s and %s cannot be used: %w", name, keyName, err)
		}
		security.Certificates = []tls.Certificate{pair}
	}
	return &http.Client{
		Timeout:   timeout,
		Transport: &http.Transport{TLSClientConfig: security, Proxy: http.ProxyFromEnvironment},
		// A redirect would carry the headers elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

// parsePairs reads a list such as a=1,b=two%20words.
func parsePairs(name, text string) (map[string]string, error) {
	pairs := map[string]string{}
	for pair := range strings.SplitSeq(text, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		key, encoded, hasValue := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		if !hasValue || err != nil {
			return nil, badVariable(name, "a list such as a=1,b=two%20words")
		}
		pairs[strings.TrimSpace(key)] = value
	}
	return pairs, nil
}

// A sampler chooses the requests that are traced.
type sampler struct {
	// followsParent leaves the choice to a caller that sends a traceparent.
	followsParent bool
	ratio         float64
}

func (v variables) sampler() (sampler, error) {
	const name, argument = "OTEL_TRACES_SAMPLER", "OTEL_TRACES_SAMPLER_ARG"
	kind, followsParent := strings.CutPrefix(cmp.Or(strings.ToLower(v.get(name)), "parentbased_always_on"), "parentbased_")
	switch kind {
	case "always_on":
		return sampler{followsParent, 1}, nil
	case "always_off":
		return sampler{followsParent, 0}, nil
	case "traceidratio":
		ratio, err := strconv.ParseFloat(cmp.Or(v.get(argument), "1"), 64)
		if isInRange := ratio >= 0 && ratio <= 1; err != nil || !isInRange {
			return sampler{}, badVariable(argument, "a number from 0 to 1")
		}
		return sampler{followsParent, ratio}, nil
	}
	return sampler{}, badVariable(name, "always_on, always_off or traceidratio, each perhaps after parentbased_")
}
