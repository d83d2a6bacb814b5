// Package account gives a server's requests an engine to run on: the user's own,
// or a tenant's. It keeps that engine up to date, admits requests within the
// quota, and sees that their audit records are stored before they are answered.
package account

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/job"
	"github.com/grotto-run/grotto/internal/local/auditlog"
	"github.com/grotto-run/grotto/runtime"
)

// The failures that come before a request is begun.
const (
	CodeUnauthorized abi.Code = "unauthorized"
	CodeTooMany      abi.Code = "too_many_requests"
)

// tokenUseInterval is how often a server notes that a token is in use.
const tokenUseInterval = time.Minute

// A Source knows whose a token is.
type Source interface {
	// Find returns the client that bears a token, which may be empty.
	Find(ctx context.Context, token string) (*Client, error)
	// Ready fails while no call could be served and recorded.
	Ready(ctx context.Context) error
}

// An Account is a user or a tenant. It is safe for concurrent use.
type Account struct {
	// Name is the tenant's, and empty for the user's own account.
	Name    string
	engine  *runtime.Engine
	limiter limiter
	backend backend
}

// A backend is where an account's state lives.
type backend interface {
	// refresh brings the engine up to date, and returns its packages.
	refresh(context.Context) ([]runtime.Package, error)
	// latestRevision changes whenever the packages or their grants may have.
	latestRevision(context.Context) int64
	commit(store.Entry) error
	audit(context.Context, auditlog.Query) (auditlog.Page, error)
	usage(context.Context) (Usage, error)
}

// Usage is what an account has used, and may.
type Usage struct {
	Calls       int64       `json:"calls"`
	CPUMs       float64     `json:"cpu_ms"`
	StoredBytes int64       `json:"stored_bytes"`
	Limits      store.Quota `json:"limits"`
}

// Reserve counts memory against the account's share, until it is released.
func (a *Account) Reserve(bytes int) (release func(), err error) { return a.engine.Reserve(bytes) }

// Variable returns the value of one of the account's variables, or "".
func (a *Account) Variable(name string) string { return a.engine.Variable(name) }

// Cache returns the pages that the account has read.
func (a *Account) Cache() job.Cache { return a.engine }

// A Client is an account as one of its tokens reaches it. It is safe for concurrent use.
type Client struct {
	Account *Account
	// token has no id for the user's own account.
	token store.Token
	// useNoted is when this server last noted the token's use, in seconds since 1970.
	useNoted atomic.Int64
}

// HasScope reports whether the client's token has a scope.
func (c *Client) HasScope(scope store.Scope) bool { return slices.Contains(c.token.Scopes, scope) }

// tokenUseIsDue reports whether the caller should note the token's use now.
func (c *Client) tokenUseIsDue(now time.Time) bool {
	last := c.useNoted.Load()
	isStale := now.Sub(time.Unix(last, 0)) >= tokenUseInterval
	return c.token.ID != "" && isStale && c.useNoted.CompareAndSwap(last, now.Unix())
}

func unauthorized() error {
	return abi.Errorf(CodeUnauthorized, "the request has no valid token").
		WithHint("send the header Authorization: Bearer TOKEN")
}

// Revision changes whenever the account's packages or grants may have, as of the last time that it was found.
func (a *Account) Revision(ctx context.Context) int64 { return a.backend.latestRevision(ctx) }
