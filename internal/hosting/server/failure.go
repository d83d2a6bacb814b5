package server

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/reply"
	"github.com/grotto-run/grotto/runtime"
)

// The failures that are HTTP's own.
const (
	codeInvalidJSON abi.Code = "invalid_json"
	codeMethod      abi.Code = "method_not_allowed"
	codeTooSlow     abi.Code = "request_timeout"
	codeTooLarge    abi.Code = "body_too_large"
	codeMediaType   abi.Code = "unsupported_media_type"
)

// statusClientGone is nginx's status for a request that its client gave up.
const statusClientGone = 499

var statuses = map[abi.Code]int{
	abi.CodeInvalidInput:     http.StatusBadRequest,
	codeInvalidJSON:          http.StatusBadRequest,
	account.CodeUnauthorized: http.StatusUnauthorized,
	abi.CodePermissionDenied: http.StatusForbidden,
	abi.CodeNotFound:         http.StatusNotFound,
	codeMethod:               http.StatusMethodNotAllowed,
	store.CodeConflict:       http.StatusConflict,
	codeTooSlow:              http.StatusRequestTimeout,
	codeTooLarge:             http.StatusRequestEntityTooLarge,
	store.CodeStorageLimit:   http.StatusRequestEntityTooLarge,
	codeMediaType:            http.StatusUnsupportedMediaType,
	abi.CodeInvalidPlugin:    http.StatusUnprocessableEntity,
	abi.CodeCPULimit:         http.StatusUnprocessableEntity,
	abi.CodeMemoryLimit:      http.StatusUnprocessableEntity,
	abi.CodeLimitExceeded:    http.StatusUnprocessableEntity,
	account.CodeTooMany:      http.StatusTooManyRequests,
	abi.CodeCanceled:         statusClientGone,
	abi.CodePluginError:      http.StatusBadGateway,
	abi.CodeFetchFailed:      http.StatusBadGateway,
	abi.CodeOverloaded:       http.StatusServiceUnavailable,
	store.CodeUnavailable:    http.StatusServiceUnavailable,
	abi.CodeTimeout:          http.StatusGatewayTimeout,
}

func isOurFault(err error) bool {
	code := abi.AsError(err).Code
	return code == abi.CodeInternal || code == store.CodeUnavailable
}

// readerFor returns whom a client's advice is worded for.
func readerFor(isTenant bool) advice.Reader {
	if isTenant {
		return advice.Tenant
	}
	return advice.Client
}

// describe words an error for a client, who has no command line and may not learn of the operator's machine.
func describe(err error, isTenant bool) reply.Failure {
	failure := reply.FailureOf(readerFor(isTenant).Explain(err))
	// The engine passes on a failure to read a tenant's package as an internal one.
	for cause := err; failure.Reason == abi.CodeInternal && cause != nil; cause = errors.Unwrap(cause) {
		failure = reply.FailureOf(cause)
	}
	switch failure.Reason {
	case abi.CodeInternal:
		return reply.Failure{Reason: abi.CodeInternal, Error: "the server failed", Hint: "its log has the cause"}
	case store.CodeUnavailable:
		return reply.Failure{
			Reason: failure.Reason,
			Error:  "the server cannot use its database, its disk or its settings now",
			Hint:   "try again; its log has the cause",
		}
	}
	return failure
}

// failureOutput is the reply to a request that failed.
type failureOutput struct {
	reply.Failure
	Logs []runtime.Message `json:"logs,omitzero" jsonschema:"From /v1/call: what the plugin logged before it failed"`
}

func (x *exchange) fail(err error) {
	x.err = err
	failure := describe(err, x.isTenant())
	status := cmp.Or(statuses[failure.Reason], http.StatusInternalServerError)
	switch status {
	case http.StatusUnauthorized:
		x.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		wait, _ := errors.AsType[account.RetryAfter](err)
		seconds := math.Ceil(time.Duration(wait).Seconds())
		x.Header().Set("Retry-After", strconv.Itoa(max(1, int(seconds))))
	}
	out := failureOutput{Failure: failure}
	if call, ok := errors.AsType[*failedCall](err); ok {
		out.Logs = call.logs
	}
	x.reply(status, out)
}
