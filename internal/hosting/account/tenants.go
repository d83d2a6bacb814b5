package account

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime"
)

const (
	// trustTime is how long the database's word on a token holds. It is also how
	// long a change made through another server can go unseen.
	trustTime = time.Second
	// idleTime is how long a tenant's engine outlasts its last request.
	idleTime = 10 * time.Minute
	// maxUnpacking bounds the uploads that are in memory at once, before their tenants are charged for them.
	maxUnpacking = 2
)

// Tenants is the [Source] of a database's accounts.
type Tenants struct {
	store *store.Store
	// base is what every tenant's engine shares.
	base runtime.Options
	// Anyone can send a token that this server has not seen, so those have a queue apart from the known ones.
	knownTokens, unknownTokens lookupQueue
	unpacking                  slots
	spools                     spoolSpace

	mu      sync.Mutex
	byToken map[string]checkedToken
	byID    map[string]*tenant
	// changedAt is when the operator last changed something through this server.
	changedAt time.Time
}

// A checkedToken is the database's word on a token.
type checkedToken struct {
	client    *Client
	suspended bool
	at        time.Time
}

// NewTenants serves a store's tenants. Of the operator's options they get only
// the pool, the policies, the dialler, the proxy, the certificates and the browser.
func NewTenants(s *store.Store, operator runtime.Options) (*Tenants, error) {
	if slices.ContainsFunc(operator.Policies, func(p abi.Policy) bool { return p.Lock != "" }) {
		return nil, abi.Errorf(abi.CodeInvalidInput, "a policy with a lock allows no uploads, so it cannot host tenants").
			WithHint("use a policy with no lock")
	}
	return &Tenants{
		store: s,
		base: runtime.Options{
			Pool:     operator.Pool,
			Resolve:  operator.Resolve,
			Dial:     operator.Dial,
			Policies: slices.Clone(operator.Policies),
			Render:   operator.Render,
			Config:   abi.Config{Proxy: operator.Config.Proxy, CAFile: operator.Config.CAFile, Browser: operator.Config.Browser},
		},
		knownTokens:   lookupQueue{query: s.Bearers},
		unknownTokens: lookupQueue{query: s.Bearers},
		unpacking:     make(slots, maxUnpacking),
		byToken:       map[string]checkedToken{},
		byID:          map[string]*tenant{},
	}, nil
}

// policiesWith returns all that hold for a tenant that has a policy of its own.
func (ts *Tenants) policiesWith(own abi.Policy) []abi.Policy {
	given := append(slices.Clone(ts.base.Policies), own)
	return append(given, defaultPolicy(given, ts.base.Config.Proxy))
}

// defaultPolicy bounds whatever the operator's policies leave unsaid.
func defaultPolicy(given []abi.Policy, proxy string) abi.Policy {
	bound := abi.Policy{
		Allow:  &abi.Allow{Net: []string{"https://*:*", "http://*:*"}, Proxy: []string{proxy}},
		Limits: abi.Limits{MemoryMiB: 256, CPUMs: 20_000, TimeoutMs: 120_000},
	}
	for _, other := range given {
		bound.Limits = policy.Override(bound.Limits, other.Limits)
		if other.Allow != nil {
			bound.Allow = nil
		}
	}
	return bound
}

// Ready implements [Source].
func (ts *Tenants) Ready(ctx context.Context) error { return ts.store.Ready(ctx) }

// Find implements [Source].
func (ts *Tenants) Find(_ context.Context, token string) (*Client, error) {
	if token == "" {
		return nil, unauthorized()
	}
	hash := store.HashToken(token)
	ts.mu.Lock()
	checked, isKnown := ts.byToken[hash]
	isStale := time.Since(checked.at) > trustTime || checked.at.Before(ts.changedAt)
	ts.mu.Unlock()
	if isStale {
		var err error
		if checked, err = ts.check(hash, isKnown); err != nil {
			return nil, err
		}
	}

	expires := checked.client.token.Expires
	switch {
	case !expires.IsZero() && time.Now().After(expires):
		return nil, abi.Errorf(CodeUnauthorized, "the token expired at %s", expires.Format(time.RFC3339)).
			WithHint("ask the operator for a new one")
	case checked.suspended:
		return nil, abi.Errorf(abi.CodePermissionDenied, "the tenant %q is suspended", checked.client.Account.Name).
			WithHint("ask the operator")
	}
	return checked.client, nil
}

// check asks the database about a token.
func (ts *Tenants) check(hash string, isKnown bool) (checkedToken, error) {
	queue := &ts.unknownTokens
	if isKnown {
		queue = &ts.knownTokens
	}
	bearer, at, err := queue.find(hash)
	if err != nil {
		return checkedToken{}, err
	}

	ts.mu.Lock()
	defer ts.mu.Unlock()
	if bearer == nil {
		delete(ts.byToken, hash)
		return checkedToken{}, unauthorized()
	}
	row := &bearer.Tenant
	t := ts.byID[row.ID]
	if t == nil {
		if t, err = ts.newTenant(row); err != nil {
			return checkedToken{}, err
		}
		ts.byID[row.ID] = t
	}
	t.account.limiter.observe(time.Now(), row)
	t.revision.Store(max(row.Revision, t.revision.Load()))

	// A token never changes, so its client is kept, with the time at which its use was noted.
	client := ts.byToken[hash].client
	if client == nil {
		client = &Client{Account: t.account, token: bearer.Token}
	}
	ts.byToken[hash] = checkedToken{client, row.Suspended, at}
	return ts.byToken[hash], nil
}

// Recheck makes this server ask the database about each token again, so
// that a change which the operator has just made through it holds at once.
func (ts *Tenants) Recheck() {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.changedAt = time.Now()
}

// Tend forgets idle tenants, and deletes what the database need no longer keep, until ctx ends.
func (ts *Tenants) Tend(ctx context.Context, keep store.Retention, log *slog.Logger) {
	repeat := func(work func() error) {
		for ctx.Err() == nil {
			if err := work(); err != nil && ctx.Err() == nil {
				log.Error("old data was not deleted", "error", err)
			}
			select {
			case <-time.After(max(time.Second, min(time.Minute, keep.Age/2))):
			case <-ctx.Done():
			}
		}
	}
	// Each may take minutes, so none waits for another.
	var loops sync.WaitGroup
	loops.Go(func() {
		repeat(func() error {
			ts.forgetIdle(time.Now())
			return nil
		})
	})
	loops.Go(func() { repeat(func() error { return ts.store.PurgeRemoved(ctx) }) })
	loops.Go(func() { repeat(func() error { return ts.dropRemovedCaches(ctx) }) })
	repeat(func() error {
		overfull, err := ts.store.Tidy(ctx, keep)
		for _, name := range overfull {
			log.Warn("audit records were deleted early, to keep to --audit-records", "tenant", name)
		}
		return err
	})
	loops.Wait()
}

func (ts *Tenants) forgetIdle(now time.Time) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	maps.DeleteFunc(ts.byToken, func(_ string, checked checkedToken) bool { return now.Sub(checked.at) > idleTime })
	inUse := map[*Account]bool{}
	for _, checked := range ts.byToken {
		inUse[checked.client.Account] = true
	}
	for id, t := range ts.byID {
		if !inUse[t.account] && t.account.limiter.isIdle(now, idleTime) {
			delete(ts.byID, id)
			t.account.engine.Close()
		}
	}
}
