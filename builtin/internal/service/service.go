// Package service is the one client through which built-ins call outside services.
package service

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/meter"
	"github.com/grotto-run/grotto/internal/policy"
)

const (
	maxAttempts = 3
	firstPause  = 200 * time.Millisecond
	// itemBytes is what an item of JSON or XML can cost once it is decoded.
	itemBytes = 256
)

// A Service is an HTTP API.
type Service struct {
	// Name is what errors call it.
	Name string
	// Base is its URL, unless the variable BaseVariable gives another.
	Base, BaseVariable string
	// KeyVariable holds its key, if it has one. That goes in KeyHeader, or else is a bearer token.
	KeyVariable, KeyHeader string
	KeyOptional            bool
	// Billed says that a request costs money, so only one that was turned away is sent again.
	Billed bool
	// MaxBytes bounds a reply. The default is 4 MiB.
	MaxBytes int64
}

// A Request is a GET, or with a Body a POST of that as JSON.
type Request struct {
	Path   string
	Query  url.Values
	Body   any
	Header map[string]string
}

// A Reply is a successful response.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// A Failure is an error of a service, with the code that engine_warnings gives it.
type Failure struct {
	// Code is such as http_429, needs_key or blocked.
	Code string
	Err  *abi.Error
}

func (f *Failure) Error() string { return f.Err.Message }
func (f *Failure) Unwrap() error { return f.Err }

// Failf returns an error of the service.
func (s Service) Failf(code, format string, args ...any) *Failure {
	return &Failure{code, abi.Errorf(abi.CodeFetchFailed, "%s failed: %.400s", s.Name, fmt.Sprintf(format, args...))}
}

// Require returns a variable, or an error that names it.
func Require(host abi.Host, name string) (string, error) {
	if value := strings.TrimSpace(host.Variable(name)); value != "" {
		return value, nil
	}
	return "", &Failure{"needs_key", abi.Errorf(abi.CodeInvalidInput, "%s is not set", name).WithRemedies(abi.Remedy{Kind: abi.RemedySetVariables, Names: []string{name}})}
}

func (s Service) base(variable func(string) string) string {
	return strings.TrimRight(cmp.Or(strings.TrimSpace(variable(s.BaseVariable)), s.Base), "/")
}

// Needs returns the grant of a built-in that calls the service.
func (s Service) Needs(variable func(string) string) (needs abi.Permissions) {
	base, err := url.Parse(s.base(variable))
	if err != nil || base.Host == "" {
		return needs
	}
	// An address that the user chose may be private.
	if rule := []string{base.Scheme + "://" + base.Host}; variable(s.BaseVariable) != "" || base.Hostname() == "localhost" {
		needs.LAN = rule
	} else {
		needs.Net = rule
	}
	if s.KeyVariable != "" {
		needs.Secrets = map[string]abi.Secret{s.KeyVariable: {Host: base.Host, Header: s.KeyHeader}}
	}
	return needs
}

// JSON sends a request and decodes its reply. A field of the wrong type is left empty, and costs no other.
func (s Service) JSON(ctx context.Context, host abi.Host, request Request, into any) error {
	reply, err := s.Do(ctx, host, request)
	if err != nil {
		return err
	}
	return s.Decode(reply, into)
}

// Decode is the second half of [Service.JSON].
func (s Service) Decode(reply Reply, into any) error {
	err := json.Unmarshal(reply.Body, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); err == nil || ok && mismatch.Field != "" {
		return nil
	}
	return s.Failf("error", "its reply is not the JSON that was expected: %.80q", reply.Body)
}

// Do sends a request, again if the service asks for that and there is time.
func (s Service) Do(ctx context.Context, host abi.Host, request Request) (Reply, error) {
	pause := firstPause
	for attempt := 1; ; attempt++ {
		reply, err := s.send(ctx, host, request)
		if err != nil || reply.Status/100 == 2 {
			return reply, err
		}
		wait := retryAfter(reply.Header, pause)
		deadline, _ := ctx.Deadline()
		if attempt == maxAttempts || !s.mayRetry(reply) || wait >= time.Until(deadline) {
			return reply, s.refused(reply)
		}
		select {
		case <-time.After(wait):
			pause *= 2
		case <-ctx.Done():
			return reply, s.refused(reply)
		}
	}
}

func (s Service) send(ctx context.Context, host abi.Host, request Request) (Reply, error) {
	base := s.base(host.Variable)
	if _, err := policy.ParseTarget("", base, ""); err != nil {
		return Reply{}, fmt.Errorf("%s: %w", s.BaseVariable, err)
	}
	method, body := http.MethodGet, []byte(nil)
	if request.Body != nil {
		method = http.MethodPost
		body, _ = json.Marshal(request.Body) // Bodies are plain data.
	}
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(base+request.Path+"?"+request.Query.Encode(), "?"), bytes.NewReader(body))
	if err != nil {
		return Reply{}, abi.Errorf(abi.CodeInvalidInput, "%s is not a URL", s.BaseVariable)
	}
	if request.Body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	for name, value := range request.Header {
		req.Header.Set(name, value)
	}
	if key, err := Require(host, s.KeyVariable); err == nil && s.KeyHeader != "" {
		req.Header.Set(s.KeyHeader, key)
	} else if err == nil {
		req.Header.Set("Authorization", "Bearer "+key)
	} else if s.KeyVariable != "" && !s.KeyOptional {
		return Reply{}, err
	}

	resp, err := host.Do(req)
	if err != nil {
		failure := abi.AsError(err)
		if failure.Code == abi.CodeFetchFailed && failure.Hint == "" {
			failure.Hint = fmt.Sprintf("check that %s is reachable; %s sets its address", s.Name, s.BaseVariable)
		}
		return Reply{}, failure
	}
	defer resp.Body.Close()
	limit := cmp.Or(s.MaxBytes, 4<<20)
	data, err := io.ReadAll(io.LimitReader(resp.Body, limit+1))
	if int64(len(data)) > limit {
		return Reply{}, s.Failf("error", "its reply is larger than the limit of %d MiB", limit>>20)
	}
	if err == nil {
		err = meter.Of(ctx).Hold(itemBytes * (bytes.Count(data, []byte(",")) + bytes.Count(data, []byte("<"))))
	}
	return Reply{resp.StatusCode, resp.Header, data}, err
}

func (s Service) mayRetry(reply Reply) bool {
	const overloaded = 529 // Anthropic's.
	switch reply.Status {
	case http.StatusTooManyRequests:
		return !bytes.Contains(reply.Body, []byte("insufficient_quota"))
	case http.StatusServiceUnavailable, overloaded:
		return true
	case http.StatusRequestTimeout, http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout:
		return !s.Billed
	}
	return false
}

// retryAfter reads Retry-After, or else the first of Brave's list of resets.
func retryAfter(header http.Header, otherwise time.Duration) time.Duration {
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(date)
	}
	reset, _, _ := strings.Cut(header.Get("X-RateLimit-Reset"), ",")
	if seconds, err := strconv.ParseUint(cmp.Or(header.Get("Retry-After"), reset), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	return otherwise
}

func (s Service) refused(reply Reply) error {
	failure := s.Failf(fmt.Sprint("http_", reply.Status), "%s", strings.TrimSuffix(
		fmt.Sprintf("%d %s - %s", reply.Status, http.StatusText(reply.Status), Complaint(reply.Body)), " - "))
	if s.KeyVariable != "" && (reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden) {
		failure.Err.Hint = "check " + s.KeyVariable
	}
	return failure
}

// Complaint returns the message in the body of an error, in any of the shapes that the services use.
func Complaint(body []byte) string {
	var value any
	if json.Unmarshal(body, &value) != nil {
		value = string(body)
	}
	for {
		object, ok := value.(map[string]any)
		inner := cmp.Or(asKey(object, "error_message"), asKey(object, "error"), asKey(object, "message"), asKey(object, "detail"), asKey(object, "info"))
		if !ok || inner == "" {
			break
		}
		value = object[inner]
	}
	text, ok := value.(string)
	if !ok {
		text = string(body)
	}
	if strings.HasPrefix(strings.TrimSpace(text), "<") {
		return "" // It is a page, for a person.
	}
	return strings.Join(strings.Fields(fmt.Sprintf("%.300s", text)), " ")
}

func asKey(object map[string]any, key string) string {
	if object[key] == nil {
		return ""
	}
	return key
}
