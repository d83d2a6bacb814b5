package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"regexp"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
)

// A Quota is what a tenant may use.
type Quota struct {
	// Concurrency counts requests at once, and Rate requests a second, on each server.
	Concurrency    int `json:"concurrency"`
	Rate           int `json:"rate"`
	CPUMsPerMinute int `json:"cpu_ms_per_minute"`
	StorageMiB     int `json:"storage_mib"`
}

// A Tenant owns packages, grants and secrets.
type Tenant struct {
	ID, Name  string
	Suspended bool
	Quota     Quota
	// Policy holds for this tenant, as well as the server's policies.
	Policy abi.Policy
	// Revision grows whenever its [Contents] change.
	Revision int64
	// Calls and CPU are its totals, on all servers.
	Calls int64
	CPU   time.Duration
}

const (
	tenantColumns = `tenants.id, tenants.name, suspended, concurrency, rate, cpu_per_minute, storage, policy, revision,
		totals.calls + ledgers.calls, (totals.cpu + ledgers.cpu) * 1000`
	// liveTenants leaves out those that have been removed and not yet purged.
	liveTenants = `tenants JOIN totals ON totals.tenant = tenants.id
		JOIN ledgers ON ledgers.tenant = tenants.id AND NOT removed`
)

func (t *Tenant) fields() []any {
	return []any{
		&t.ID, &t.Name, &t.Suspended, &t.Quota.Concurrency, &t.Quota.Rate, &t.Quota.CPUMsPerMinute, &t.Quota.StorageMiB,
		asJSON{&t.Policy}, &t.Revision, &t.Calls, &t.CPU,
	}
}

// newID returns a random id for a token, an upload or a review.
func newID() string { return strings.ToLower(rand.Text()[:16]) }

// AddTenant makes a tenant with the default quota, and returns its first token, which has every scope.
func (s *Store) AddTenant(ctx context.Context, by Author, name string) (NewToken, error) {
	if isPlain, _ := regexp.MatchString(`^[A-Za-z0-9][A-Za-z0-9._@-]*$`, name); !isPlain || len(name) > 100 {
		return NewToken{}, abi.Errorf(abi.CodeInvalidInput, "%.100q cannot be a tenant's name", name).
			WithHint("a name starts with a letter or a digit, and has up to 100 of those and of . _ @ -")
	}
	id := rand.Text()
	token := newToken(Token{Scopes: AllScopes()})
	return token, s.transact(ctx, func(t *transaction) error {
		isNew := t.exec(`INSERT INTO tenants
			(id, name, token_hash, suspended, concurrency, rate, cpu_per_minute, storage, config, revision)
			VALUES ($1, $2, $3, FALSE, 16, 100, 60000, 256, '{}', 1) ON CONFLICT (name) DO NOTHING`,
			id, name, HashToken(token.Secret))
		if !isNew {
			return abi.Errorf(CodeConflict, "there is a tenant %q already", name)
		}
		t.exec("INSERT INTO totals (tenant, calls, cpu) VALUES ($1, 0, 0)", id)
		t.journal.add("INSERT INTO ledgers (tenant, name, removed, calls, cpu, records) VALUES ($1, $2, FALSE, 0, 0, 0)",
			id, name)
		t.audit(id, by, abi.Record{Action: "tenant.create"})
		insertToken(t, id, by, token)
		return nil
	})
}

// changeTenant runs a change to the tenant of a name. It holds the tenant's row, so such changes take turns.
func (s *Store) changeTenant(ctx context.Context, name string, change func(*transaction, Tenant) error) error {
	return s.transact(ctx, func(t *transaction) error {
		t.exec("UPDATE tenants SET revision = revision WHERE name = $1", storable(name))
		tenant := selectOne(t, (*Tenant).fields,
			"SELECT "+tenantColumns+" FROM "+liveTenants+" WHERE tenants.name = $1", storable(name))
		if tenant == nil {
			return noTenant(name)
		}
		return change(t, *tenant)
	})
}

func noTenant(name string) error {
	return abi.Errorf(abi.CodeNotFound, "there is no tenant %.100q", name)
}

// A TenantChange says what to change of a tenant. What is nil or zero in it stays as it is.
type TenantChange struct {
	Quota     Quota
	Suspended *bool
	Policy    *abi.Policy
}

// ChangeTenant changes a tenant's limits, suspension and policy, all or none.
func (s *Store) ChangeTenant(ctx context.Context, by Author, name string, change TenantChange) error {
	return s.changeTenant(ctx, name, func(t *transaction, tenant Tenant) error {
		quota := Quota{
			Concurrency:    cmp.Or(change.Quota.Concurrency, tenant.Quota.Concurrency),
			Rate:           cmp.Or(change.Quota.Rate, tenant.Quota.Rate),
			CPUMsPerMinute: cmp.Or(change.Quota.CPUMsPerMinute, tenant.Quota.CPUMsPerMinute),
			StorageMiB:     cmp.Or(change.Quota.StorageMiB, tenant.Quota.StorageMiB),
		}
		if quota != tenant.Quota {
			t.exec("UPDATE tenants SET concurrency = $2, rate = $3, cpu_per_minute = $4, storage = $5 WHERE id = $1",
				tenant.ID, quota.Concurrency, quota.Rate, quota.CPUMsPerMinute, quota.StorageMiB)
			t.audit(tenant.ID, by, abi.Record{Action: "tenant.limits", Detail: ToJSON(quota)})
		}
		if change.Suspended != nil && *change.Suspended != tenant.Suspended {
			t.exec("UPDATE tenants SET suspended = $2 WHERE id = $1", tenant.ID, *change.Suspended)
			action := "tenant.resume"
			if *change.Suspended {
				action = "tenant.suspend"
			}
			t.audit(tenant.ID, by, abi.Record{Action: action})
		}
		if change.Policy != nil {
			policy := ToJSON(change.Policy)
			t.exec("UPDATE tenants SET policy = $2, revision = revision + 1 WHERE id = $1", tenant.ID, policy)
			t.audit(tenant.ID, by, abi.Record{Action: "tenant.policy", Detail: policy})
		}
		return nil
	})
}

// RemoveTenant deletes a tenant's tokens, secrets and config, frees its name, and returns its id.
// All else that it has is then out of reach, and is deleted by [Store.Purge]. Its usage stays.
func (s *Store) RemoveTenant(ctx context.Context, by Author, name string) (id string, err error) {
	err = s.changeTenant(ctx, name, func(t *transaction, tenant Tenant) error {
		id = tenant.ID
		// No tenant's name and no hash starts with a slash.
		t.exec("UPDATE tenants SET name = $2, token_hash = $2, config = '{}', revision = revision + 1 WHERE id = $1",
			id, "/"+id)
		for _, token := range selectAll(t, oneColumn[string], "DELETE FROM tokens WHERE tenant = $1 RETURNING id", id) {
			t.journal.add("DELETE FROM token_uses WHERE token = $1", token)
		}
		t.exec("DELETE FROM secrets WHERE tenant = $1", id)
		t.journal.add("UPDATE ledgers SET removed = TRUE WHERE tenant = $1", id)
		t.audit(id, by, abi.Record{Action: "tenant.remove"})
		return nil
	})
	return id, err
}

// Tenants returns a page of the tenants whose names hold some text, in order of name.
// after is empty, or the next that came with the page before.
func (s *Store) Tenants(ctx context.Context, holding, after string, limit int) (page []Tenant, next string, err error) {
	condition := "tenants.name > $1"
	args := arguments{storable(after), limit + 1}
	if holding != "" {
		text := args.add(strings.ToLower(storable(holding)))
		condition += " AND REPLACE(LOWER(tenants.name), " + text + ", '') <> LOWER(tenants.name)"
	}
	all, err := queryAll(ctx, s.reports, (*Tenant).fields,
		"SELECT "+tenantColumns+" FROM "+liveTenants+" WHERE "+condition+" ORDER BY tenants.name LIMIT $2", args...)
	page, next = cutPage(all, limit, func(last Tenant) string { return last.Name })
	return page, next, err
}

// Tenant returns the tenant of a name.
func (s *Store) Tenant(ctx context.Context, name string) (Tenant, error) {
	tenant, err := queryOne(ctx, s.reports, (*Tenant).fields,
		"SELECT "+tenantColumns+" FROM "+liveTenants+" WHERE tenants.name = $1", storable(name))
	if tenant == nil {
		return Tenant{}, cmp.Or(err, noTenant(name))
	}
	return *tenant, nil
}

// LedgerOf returns the id under which a tenant's usage and records are kept. If no tenant
// has the name now, it is that of the removed tenant of that name that was most recently at work.
func (s *Store) LedgerOf(ctx context.Context, name string) (string, error) {
	id, err := queryOne(ctx, s.reports, oneColumn[string], `SELECT tenant FROM ledgers WHERE name = $1 AND tenant <> ''
		ORDER BY removed, COALESCE((SELECT MAX(hour) FROM hourly_usage u WHERE u.tenant = ledgers.tenant), 0) DESC LIMIT 1`,
		storable(name))
	if id == nil {
		return "", cmp.Or(err, noTenant(name))
	}
	return *id, nil
}
