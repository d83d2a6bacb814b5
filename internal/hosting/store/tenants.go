package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"regexp"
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
	ID        string `json:"-"`
	Name      string `json:"name"`
	Suspended bool   `json:"suspended"`
	Quota     Quota  `json:"limits"`
	// Revision grows whenever its [Contents] change.
	Revision int64 `json:"-"`
	// Calls and CPU are its totals, on all servers.
	Calls int64         `json:"calls"`
	CPU   time.Duration `json:"-"`
}

// HashToken returns what is stored of a token. A token is random, so a fast hash is enough.
func HashToken(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }

func newToken() string { return "grotto_" + rand.Text() }

// AddTenant makes a tenant with the default quota, and returns its token.
func (s *Store) AddTenant(ctx context.Context, name string) (token string, err error) {
	if plain, _ := regexp.MatchString(`^[A-Za-z0-9][A-Za-z0-9._@-]{0,99}$`, name); !plain {
		return "", abi.Errorf(abi.CodeInvalidInput, "%.100q cannot be a tenant's name", name).
			WithHint("a name starts with a letter or a digit, and has up to 100 of those and of . _ @ -")
	}
	id, token := rand.Text(), newToken()
	return token, s.transact(ctx, changeTime, func(t *transaction) error {
		if !t.exec(`INSERT INTO tenants (id, name, token_hash, suspended, concurrency, rate, cpu_per_minute, storage, config, revision)
			VALUES ($1, $2, $3, FALSE, 16, 100, 60000, 256, '{}', 1) ON CONFLICT (name) DO NOTHING`, id, name, HashToken(token)) {
			return abi.Errorf(abi.CodeInvalidInput, "there is a tenant %q already", name).WithHint("for a new token, run: grotto tenant token %s", name)
		}
		t.exec("INSERT INTO totals (tenant, calls, cpu) VALUES ($1, 0, 0)", id)
		return nil
	})
}

// alter runs a statement about the tenant whose name is $1.
func (s *Store) alter(ctx context.Context, name, statement string, args ...any) error {
	return s.transact(ctx, changeTime, func(t *transaction) error {
		if !t.exec(statement, append([]any{name}, args...)...) {
			return noTenant(name)
		}
		return nil
	})
}

func noTenant(name string) error {
	return abi.Errorf(abi.CodeNotFound, "there is no tenant %.100q", name).WithHint("grotto tenant list shows those that there are")
}

// RotateToken gives a tenant a new token, in place of its old one.
func (s *Store) RotateToken(ctx context.Context, name string) (token string, err error) {
	token = newToken()
	return token, s.alter(ctx, name, "UPDATE tenants SET token_hash = $2 WHERE name = $1", HashToken(token))
}

// Suspend says whether a tenant's requests are refused.
func (s *Store) Suspend(ctx context.Context, name string, suspended bool) error {
	return s.alter(ctx, name, "UPDATE tenants SET suspended = $2 WHERE name = $1", suspended)
}

// RemoveTenant deletes a tenant with all that it has, its audit records included.
func (s *Store) RemoveTenant(ctx context.Context, name string) error {
	return s.alter(ctx, name, "DELETE FROM tenants WHERE name = $1")
}

// SetQuota changes the parts of a tenant's quota that are not zero.
func (s *Store) SetQuota(ctx context.Context, name string, quota Quota) error {
	return s.alter(ctx, name, `UPDATE tenants SET concurrency = COALESCE(NULLIF($2, 0), concurrency), rate = COALESCE(NULLIF($3, 0), rate),
		cpu_per_minute = COALESCE(NULLIF($4, 0), cpu_per_minute), storage = COALESCE(NULLIF($5, 0), storage) WHERE name = $1`,
		quota.Concurrency, quota.Rate, quota.CPUMsPerMinute, quota.StorageMiB)
}

func (s *Store) tenants(ctx context.Context, clause string, args ...any) ([]Tenant, error) {
	all := []Tenant{}
	err := s.each(ctx, queryTime, func(rows *sql.Rows) error {
		var t Tenant
		err := rows.Scan(&t.ID, &t.Name, &t.Suspended, &t.Quota.Concurrency, &t.Quota.Rate, &t.Quota.CPUMsPerMinute, &t.Quota.StorageMiB, &t.Revision, &t.Calls, &t.CPU)
		t.CPU *= time.Microsecond
		all = append(all, t)
		return err
	}, `SELECT id, name, suspended, concurrency, rate, cpu_per_minute, storage, revision, calls, cpu
		FROM tenants JOIN totals ON tenant = id `+clause, args...)
	return all, err
}

// Tenants lists every tenant, by name.
func (s *Store) Tenants(ctx context.Context) ([]Tenant, error) {
	return s.tenants(ctx, "ORDER BY name")
}

// Tenant returns the tenant of a name.
func (s *Store) Tenant(ctx context.Context, name string) (Tenant, error) {
	found, err := s.tenants(ctx, "WHERE name = $1", name)
	if err != nil || len(found) == 0 {
		return Tenant{}, cmp.Or(err, noTenant(name))
	}
	return found[0], nil
}

// Holder returns the tenant whose token has a hash, or nil if there is none.
func (s *Store) Holder(ctx context.Context, tokenHash string) (*Tenant, error) {
	found, err := s.tenants(ctx, "WHERE token_hash = $1", tokenHash)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}
