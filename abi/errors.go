package abi

import (
	"errors"
	"fmt"
)

// A Code is the class of a failure, for programs to branch on.
type Code string

// The classes of failure.
const (
	CodePermissionDenied Code = "permission_denied"
	CodeCPULimit         Code = "cpu_limit"
	CodeMemoryLimit      Code = "memory_limit"
	CodeTimeout          Code = "timeout"
	CodeLimitExceeded    Code = "limit_exceeded"
	CodePluginError      Code = "plugin_error"
	CodeInvalidPlugin    Code = "invalid_plugin"
	CodeInvalidInput     Code = "invalid_input"
	CodeNotFound         Code = "not_found"
	// CodeFetchFailed means that a server could not be reached, or gave no usable answer.
	CodeFetchFailed Code = "fetch_failed"
	// CodeOverloaded means that the process has no room for the call now.
	CodeOverloaded Code = "overloaded"
	CodeCanceled   Code = "canceled"
	// CodeInternal is the code of every error that is not an [*Error].
	CodeInternal Code = "internal_error"
)

// An Error is a failure that a user can act on. Its text may hold what a plugin
// or a page wrote, so neutralise it before it reaches a terminal.
type Error struct {
	Code Code
	// Message says what failed, and why.
	Message string
	// Hint says what to do about it, if that is known.
	Hint string
	// Stack has a line for each frame in a package's files, if a plugin threw the error.
	Stack string
	// Err is the cause, if there is one.
	Err error

	// remedies is a pointer so that errors can still be compared.
	remedies *[]Remedy
}

// Errorf makes an [*Error]. As with [fmt.Errorf], %w wraps a cause.
func Errorf(code Code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), Err: errors.Unwrap(err)}
}

// AsError returns err as an [*Error]: with err's whole text, and the code, hint, stack and
// remedies of the first [*Error] in its chain. The result is the caller's to change.
func AsError(err error) *Error {
	result := &Error{Code: CodeInternal, Message: err.Error(), Err: err}
	if inner, ok := errors.AsType[*Error](err); ok {
		result.Code, result.Hint, result.remedies = inner.Code, inner.Hint, inner.remedies
		result.Stack = inner.Stack
	}
	return result
}

// WithHint returns a copy of e with the given hint, in place of its hint and its remedies.
func (e *Error) WithHint(format string, args ...any) *Error {
	hinted := *e
	hinted.Hint = fmt.Sprintf(format, args...)
	hinted.remedies = nil
	return &hinted
}

// Error returns the message, without the hint.
func (e *Error) Error() string { return e.Message }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }
