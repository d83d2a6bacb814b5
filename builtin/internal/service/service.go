// Package service is the one client through which built-ins call outside services.
package service

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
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
	// ServerErrorsAreFinal says that status 500 is its answer to a request that failed, and would fail again.
	ServerErrorsAreFinal bool
	// Interval is the least time between requests that it asks for. With one, requests go one at a time.
	Interval time.Duration
	// MaxBytes bounds a reply. The default is 4 MiB.
	MaxBytes int64
}

// A Failure is an error of a service, with the code that engine_warnings gives it.
type Failure struct {
	// Code is such as http_429, needs_key or blocked.
	Code string
	// Status is that of the reply, if the service refused the request with one.
	Status int
	Err    *abi.Error
}

func (f *Failure) Error() string { return f.Err.Message }
func (f *Failure) Unwrap() error { return f.Err }

// Failf returns an error of the service.
func (s Service) Failf(code, format string, args ...any) *Failure {
	problem := fmt.Sprintf(format, args...)
	return &Failure{Code: code, Err: abi.Errorf(abi.CodeFetchFailed, "%s failed: %.400s", s.Name, problem)}
}

// Require returns a variable, or an error that names it.
func Require(host abi.Host, name string) (string, error) {
	if value := strings.TrimSpace(host.Variable(name)); value != "" {
		return value, nil
	}
	unset := abi.Errorf(abi.CodeInvalidInput, "%s is not set", name).
		WithRemedies(abi.Remedy{Kind: abi.RemedySetVariables, Names: []string{name}})
	return "", &Failure{Code: "needs_key", Err: unset}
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
	rule := []string{base.Scheme + "://" + base.Host}
	if variable(s.BaseVariable) != "" || base.Hostname() == "localhost" {
		needs.LAN = rule
	} else {
		needs.Net = rule
	}
	if s.KeyVariable != "" {
		needs.Secrets = map[string]abi.Secret{s.KeyVariable: {Host: base.Host, Header: s.KeyHeader}}
	}
	return needs
}
