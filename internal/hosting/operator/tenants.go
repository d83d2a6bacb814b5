package operator

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/policy"
)

const (
	// maxLimit keeps sums and products of limits far from overflow.
	maxLimit = 1_000_000_000
	// purgeTime is how long removing a tenant goes on deleting its data, before it leaves the rest to the servers.
	purgeTime = 2 * time.Second
)

// A Tenant describes one. Calls and CPUMs are its totals, on all servers.
type Tenant struct {
	Name      string      `json:"name"`
	Suspended bool        `json:"suspended"`
	Limits    store.Quota `json:"limits"`
	Policy    abi.Policy  `json:"policy,omitzero"`
	Calls     int64       `json:"calls"`
	CPUMs     float64     `json:"cpu_ms"`
}

func describeTenant(t store.Tenant) Tenant {
	return Tenant{t.Name, t.Suspended, t.Quota, t.Policy, t.Calls, milliseconds(t.CPU)}
}

func milliseconds(duration time.Duration) float64 { return float64(duration.Microseconds()) / 1000 }

// A NewTenant is one that has just been made, with its first token. That has every scope, and is not shown again.
type NewTenant struct {
	Name    string `json:"name"`
	Token   string `json:"token"`
	TokenID string `json:"token_id"`
}

// AddTenant makes a tenant with the default limits.
func (o *Operator) AddTenant(ctx context.Context, name string) (NewTenant, error) {
	token, err := o.store.AddTenant(ctx, o.by, name)
	return NewTenant{name, token.Secret, token.ID}, err
}

// A TenantQuery picks tenants.
type TenantQuery struct {
	Search string `json:"search,omitzero" jsonschema:"Only tenants whose names hold this text, in any case"`
	Paging
}

// A TenantPage is some tenants, in order of name.
type TenantPage struct {
	Tenants []Tenant `json:"tenants"`
	Next    string   `json:"next,omitzero"`
}

// Tenants returns a page of tenants.
func (o *Operator) Tenants(ctx context.Context, query TenantQuery) (TenantPage, error) {
	limit, err := query.Size()
	if err != nil {
		return TenantPage{}, err
	}
	tenants, next, err := o.store.Tenants(ctx, query.Search, query.After, limit)
	return TenantPage{each(tenants, describeTenant), next}, err
}

// TenantDetail is a tenant with what it stores.
type TenantDetail struct {
	Tenant
	StoredBytes int64 `json:"stored_bytes"`
}

// Tenant describes the tenant of a name.
func (o *Operator) Tenant(ctx context.Context, name string) (TenantDetail, error) {
	tenant, err := o.store.Tenant(ctx, name)
	if err != nil {
		return TenantDetail{}, err
	}
	stored, err := o.store.StoredBytes(ctx, tenant.ID)
	return TenantDetail{describeTenant(tenant), stored}, err
}

// Limits are those to change. One that is left out stays as it is.
type Limits struct {
	Concurrency    *int `json:"concurrency,omitzero" jsonschema:"Requests at once, on each server"`
	Rate           *int `json:"rate,omitzero" jsonschema:"Requests a second, on each server"`
	CPUMsPerMinute *int `json:"cpu_ms_per_minute,omitzero" jsonschema:"CPU time a minute, on all servers together"`
	StorageMiB     *int `json:"storage_mib,omitzero" jsonschema:"Packages, their old versions, and secrets"`
}

// A TenantChange says what to change of a tenant. The limits may be under "limits", as a tenant shows them, or beside it.
type TenantChange struct {
	Limits
	Nested    Limits      `json:"limits,omitzero"`
	Suspended *bool       `json:"suspended,omitzero"`
	Policy    *abi.Policy `json:"policy,omitzero" jsonschema:"Holds as well as the server's policies. {} removes it"`
}

// ChangeTenant makes all of a change or none of it, and describes the tenant afterwards.
func (o *Operator) ChangeTenant(ctx context.Context, name string, wanted TenantChange) (TenantDetail, error) {
	change := store.TenantChange{Suspended: wanted.Suspended, Policy: wanted.Policy}
	limits := []struct {
		name  string
		given *int
		into  *int
	}{
		{"concurrency", cmp.Or(wanted.Concurrency, wanted.Nested.Concurrency), &change.Quota.Concurrency},
		{"rate", cmp.Or(wanted.Rate, wanted.Nested.Rate), &change.Quota.Rate},
		{"cpu_ms_per_minute", cmp.Or(wanted.CPUMsPerMinute, wanted.Nested.CPUMsPerMinute), &change.Quota.CPUMsPerMinute},
		{"storage_mib", cmp.Or(wanted.StorageMiB, wanted.Nested.StorageMiB), &change.Quota.StorageMiB},
	}
	for _, limit := range limits {
		if limit.given == nil {
			continue
		}
		if *limit.given < 1 || *limit.given > maxLimit {
			return TenantDetail{}, invalid("%s must be from 1 to %d", limit.name, maxLimit).
				WithHint("to stop a tenant, suspend it")
		}
		*limit.into = *limit.given
	}
	if wanted.Policy != nil {
		if err := checkTenantPolicy(*wanted.Policy); err != nil {
			return TenantDetail{}, err
		}
	}
	if err := o.store.ChangeTenant(ctx, o.by, name, change); err != nil {
		return TenantDetail{}, err
	}
	return o.Tenant(ctx, name)
}

func checkTenantPolicy(own abi.Policy) error {
	if own.Lock != "" {
		return invalid("a tenant's policy cannot have a lock").WithHint(`to approve its packages, use "review": true`)
	}
	if err := policy.CheckPolicy(own); err != nil {
		return fmt.Errorf("the policy: %w", err)
	}
	return nil
}

// A Removal says how far the removal of a tenant has come.
type Removal struct {
	OK bool `json:"ok"`
	// Purged is false if the tenant had too much to delete at once. The servers then delete the rest.
	Purged bool `json:"purged"`
}

// RemoveTenant deletes a tenant with its tokens, packages, secrets and audit records.
// Its usage stays, and so do the records of what the operator did to it.
func (o *Operator) RemoveTenant(ctx context.Context, name string) (Removal, error) {
	id, err := o.store.RemoveTenant(ctx, o.by, name)
	if err != nil {
		return Removal{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, purgeTime)
	defer cancel()
	return Removal{OK: true, Purged: o.store.Purge(ctx, id) == nil}, nil
}

// Rekey encrypts every secret afresh with the first key, and counts them.
func (o *Operator) Rekey(ctx context.Context) (int, error) { return o.store.Rekey(ctx, o.by) }
