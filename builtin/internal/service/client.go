package service

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/results"
	"github.com/grotto-run/grotto/internal/meter"
	"github.com/grotto-run/grotto/internal/policy"
)

const (
	maxAttempts     = 3
	firstPause      = 200 * time.Millisecond
	defaultMaxBytes = 4 << 20
	// itemBytes is what an item of JSON or XML can cost once it is decoded.
	itemBytes = 256
)

// A Request is a GET, unless it has a Body or a Form to POST.
type Request struct {
	Path  string
	Query url.Values
	// Body is sent as JSON.
	Body   any
	Form   url.Values
	Header map[string]string
}

// A Reply is a response, read whole.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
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
	if jsontext.Value(reply.Body).Kind() != '{' || results.UnmarshalLoosely(reply.Body, into) != nil {
		return s.Failf("error", "its reply is not the JSON that was expected: %.80q", reply.Body)
	}
	return nil
}

// Do sends a request, and sends it again if the service asks for that and there is time.
// A status outside 200 to 299 is a [*Failure], and comes with its reply.
func (s Service) Do(ctx context.Context, host abi.Host, request Request) (Reply, error) {
	pause := firstPause
	for attempt := 1; ; attempt++ {
		reply, err := s.inTurn(ctx, host, func() (Reply, error) { return s.send(ctx, host, request) })
		if err != nil || reply.Status/100 == 2 {
			return reply, err
		}
		wait := max(RetryAfter(reply.Header, pause), s.Interval)
		if attempt == maxAttempts || !s.mayRetry(reply) || !hasTime(ctx, wait) || sleep(ctx, wait) != nil {
			return reply, s.refused(reply)
		}
		pause *= 2
	}
}

func (s Service) send(ctx context.Context, host abi.Host, request Request) (Reply, error) {
	req, err := s.prepare(ctx, host, request)
	if err != nil {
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
	limit := cmp.Or(s.MaxBytes, defaultMaxBytes)
	data, err := io.ReadAll(io.LimitReader(resp.Body, limit+1))
	if err != nil && ctx.Err() == nil && abi.AsError(err).Code == abi.CodeInternal {
		return Reply{}, s.Failf("error", "its reply broke off: %v", err)
	}
	if err != nil {
		return Reply{}, err
	}
	if int64(len(data)) > limit {
		return Reply{}, s.Failf("error", "its reply is larger than the limit of %d MiB", limit>>20)
	}
	items := bytes.Count(data, []byte(",")) + bytes.Count(data, []byte("<"))
	return Reply{resp.StatusCode, resp.Header, data}, meter.Of(ctx).Hold(itemBytes * items)
}

// prepare makes the HTTP request, with the service's address and key.
func (s Service) prepare(ctx context.Context, host abi.Host, request Request) (*http.Request, error) {
	base := s.base(host.Variable)
	if _, err := policy.ParseTarget("", base, ""); err != nil {
		return nil, fmt.Errorf("%s: %w", s.BaseVariable, err)
	}
	method, contentType, body, err := request.encode()
	if err != nil {
		return nil, err
	}
	address := strings.TrimSuffix(base+request.Path+"?"+request.Query.Encode(), "?")
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, abi.Errorf(abi.CodeInvalidInput, "%s is not a URL", s.BaseVariable)
	}
	if contentType != "" {
		req.Header.Set("Content-Type", contentType)
	}
	for name, value := range request.Header {
		req.Header.Set(name, value)
	}
	if s.KeyVariable == "" {
		return req, nil
	}
	key, err := Require(host, s.KeyVariable)
	switch {
	case err != nil && s.KeyOptional:
	case err != nil:
		return nil, err
	case s.KeyHeader != "":
		req.Header.Set(s.KeyHeader, key)
	default:
		req.Header.Set("Authorization", "Bearer "+key)
	}
	return req, nil
}

func (r Request) encode() (method, contentType string, body []byte, err error) {
	switch {
	case r.Form != nil:
		return http.MethodPost, "application/x-www-form-urlencoded", []byte(r.Form.Encode()), nil
	case r.Body != nil:
		body, err = json.Marshal(r.Body, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		return http.MethodPost, "application/json", body, err
	}
	return http.MethodGet, "", nil, nil
}

func (s Service) mayRetry(reply Reply) bool {
	const overloaded = 529 // Anthropic's.
	switch reply.Status {
	case http.StatusTooManyRequests:
		return !bytes.Contains(reply.Body, []byte("insufficient_quota"))
	case http.StatusServiceUnavailable, overloaded:
		return true
	case http.StatusInternalServerError:
		return !s.Billed && !s.ServerErrorsAreFinal
	case http.StatusRequestTimeout, http.StatusBadGateway, http.StatusGatewayTimeout:
		return !s.Billed
	}
	return false
}

// RetryAfter reads Retry-After, or else the first of Brave's list of resets.
func RetryAfter(header http.Header, otherwise time.Duration) time.Duration {
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(date)
	}
	reset, _, _ := strings.Cut(header.Get("X-RateLimit-Reset"), ",")
	if seconds, err := strconv.ParseUint(cmp.Or(header.Get("Retry-After"), reset), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	return otherwise
}
