package account

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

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
	// maxStrangers bounds the lookups of unknown tokens at once, which anyone can cause.
	maxStrangers = 2
	// maxUnpacking bounds the uploads that are in memory at once.
	maxUnpacking = 2
)

// Tenants is the [Source] of a database's accounts.
type Tenants struct {
	store *store.Store
	// base is what every tenant's engine shares.
	base                 runtime.Options
	lookups              singleflight.Group
	strangers, unpacking slots

	mu      sync.Mutex
	byToken map[string]sighting
	byID    map[string]*tenant
}

// A sighting is the database's word on a token.
type sighting struct {
	tenant    *tenant
	suspended bool
	at        time.Time
}

// NewTenants serves a store's tenants. Of the operator's options they get only
// the pool, the policies, the dialler, the proxy and the certificates.
func NewTenants(s *store.Store, operator runtime.Options) (*Tenants, error) {
	if slices.ContainsFunc(operator.Policies, func(policy abi.Policy) bool { return policy.Lock != "" }) {
		return nil, abi.Errorf(abi.CodeInvalidInput, "a policy with a lock allows no uploads, so it cannot host tenants").WithHint("use a policy with only allow and limits")
	}
	return &Tenants{
		store: s, byToken: map[string]sighting{}, byID: map[string]*tenant{},
		strangers: make(slots, maxStrangers), unpacking: make(slots, maxUnpacking),
		base: runtime.Options{
			Pool: operator.Pool, Resolve: operator.Resolve, Dial: operator.Dial, Audit: gather,
			Policies: append(slices.Clone(operator.Policies), defaultPolicy(operator.Policies, operator.Config.Proxy)),
			Config:   abi.Config{Proxy: operator.Config.Proxy, CAFile: operator.Config.CAFile},
		},
	}, nil
}

// defaultPolicy bounds whatever the operator's policies leave unsaid.
func defaultPolicy(given []abi.Policy, proxy string) abi.Policy {
	bound := abi.Policy{
		Allow:  &abi.Allow{Net: []string{"https://*:*", "http://*:*"}, Proxy: []string{proxy}},
		Limits: abi.Limits{MemoryMiB: 256, CPUMs: 20_000, TimeoutMs: 120_000},
	}
	for _, other := range given {
		if bound.Limits = policy.Override(bound.Limits, other.Limits); other.Allow != nil {
			bound.Allow = nil
		}
	}
	return bound
}

// Ready implements [Source].
func (ts *Tenants) Ready(ctx context.Context) error { return ts.store.Ping(ctx) }

// Find implements [Source].
func (ts *Tenants) Find(ctx context.Context, token string) (*Account, error) {
	if token == "" {
		return nil, unauthorized()
	}
	hash := store.HashToken(token)
	ts.mu.Lock()
	seen, known := ts.byToken[hash]
	ts.mu.Unlock()
	if time.Since(seen.at) > trustTime {
		result, err, _ := ts.lookups.Do(hash, func() (any, error) { return ts.look(context.WithoutCancel(ctx), hash, known) })
		if err != nil {
			return nil, err
		}
		seen = result.(sighting)
	}
	if seen.suspended {
		return nil, abi.Errorf(abi.CodePermissionDenied, "the tenant %q is suspended", seen.tenant.Name).WithHint("ask the operator")
	}
	return seen.tenant.Account, nil
}

func (ts *Tenants) look(ctx context.Context, hash string, known bool) (sighting, error) {
	if !known {
		if !ts.strangers.take(ctx, time.Second) {
			return sighting{}, abi.Errorf(abi.CodeOverloaded, "too many tokens are being checked").WithHint("try again")
		}
		defer ts.strangers.give()
	}
	began := time.Now()
	row, err := ts.store.Holder(ctx, hash)
	if err != nil {
		return sighting{}, err
	}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if row == nil {
		delete(ts.byToken, hash)
		return sighting{}, unauthorized()
	}
	t := ts.byID[row.ID]
	if t == nil {
		if t, err = ts.newTenant(row); err != nil {
			return sighting{}, err
		}
		ts.byID[row.ID] = t
	}
	t.meter.observe(time.Now(), row)
	t.revision.Store(row.Revision)
	ts.byToken[hash] = sighting{t, row.Suspended, began}
	return ts.byToken[hash], nil
}

// Tend forgets idle tenants, and deletes audit records that are older than retention or past a tenant's most, until ctx ends.
func (ts *Tenants) Tend(ctx context.Context, retention time.Duration, most int, log *slog.Logger) {
	for ctx.Err() == nil {
		ts.forgetIdle(time.Now())
		overfull, err := ts.store.Expire(ctx, time.Now().Add(-retention), most)
		if err != nil && ctx.Err() == nil {
			log.Error("old audit records were not deleted", "error", err)
		}
		for _, name := range overfull {
			log.Warn("audit records were deleted early, to keep to --audit-records", "tenant", name)
		}
		select {
		case <-time.After(max(time.Second, min(time.Minute, retention/2))):
		case <-ctx.Done():
		}
	}
}

func (ts *Tenants) forgetIdle(now time.Time) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	maps.DeleteFunc(ts.byToken, func(_ string, seen sighting) bool { return now.Sub(seen.at) > idleTime })
	inUse := map[*tenant]bool{}
	for _, seen := range ts.byToken {
		inUse[seen.tenant] = true
	}
	for id, t := range ts.byID {
		if !inUse[t] && t.meter.isIdle(now, idleTime) {
			delete(ts.byID, id)
			t.engine.Close()
		}
	}
}

// slots admit as many holders at once as their capacity.
type slots chan struct{}

// take reports whether a slot came free in time.
func (s slots) take(ctx context.Context, patience time.Duration) bool {
	select {
	case s <- struct{}{}:
		return true
	default:
	}
	select {
	case s <- struct{}{}:
		return true
	case <-time.After(patience):
	case <-ctx.Done():
	}
	return false
}

func (s slots) give() { <-s }
