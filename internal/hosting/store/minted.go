package store

import (
	"context"
	"time"

	"github.com/grotto-run/grotto/abi"
)

const (
	// leaseTime is how long one server may spend on renewing a token before another takes over.
	leaseTime = 25 * time.Second
	// maxMinted bounds the tokens that are kept for a tenant. Those that were renewed longest ago go first.
	maxMinted = 500
)

// MintedTokens returns the store of the tokens that a tenant's credentials have been given. They are sealed as its secrets are.
func (s *Store) MintedTokens(tenant string) abi.TokenStore { return mintedTokens{s, tenant} }

type mintedTokens struct {
	store  *Store
	tenant string
}

// mintedName is a row's name. It holds a slash, so its value cannot be opened as that of a secret.
func mintedName(key abi.TokenKey) string { return key.Package + "/" + key.ID }

func (m mintedTokens) Load(ctx context.Context, key abi.TokenKey) ([]byte, error) {
	row, err := queryOne(ctx, m.store.reads, (*sealedSecret).fields,
		"SELECT tenant, name, sealed FROM minted WHERE tenant = $1 AND name = $2 AND sealed IS NOT NULL", m.tenant, mintedName(key))
	if row == nil {
		return nil, err
	}
	value, err := m.store.keys.open(*row)
	return []byte(value), err
}

// Update holds a lease, and no transaction, while change waits for a host that the tenant chose.
func (m mintedTokens) Update(ctx context.Context, key abi.TokenKey, change func([]byte) ([]byte, error)) error {
	if len(m.store.keys) == 0 {
		return noKey()
	}
	name, holder := mintedName(key), newID()
	if err := m.lease(ctx, name, holder); err != nil {
		return err
	}
	var changed []byte
	stored, failure := m.Load(ctx, key)
	if failure == nil {
		changed, failure = change(stored)
	}
	err := m.store.transact(context.WithoutCancel(ctx), func(t *transaction) error {
		if failure == nil && changed != nil {
			t.exec("UPDATE minted SET sealed = $3, renewed = $4 WHERE tenant = $1 AND name = $2",
				m.tenant, name, m.store.keys.seal(m.tenant, name, string(changed)), time.Now().UnixNano())
			t.exec(`DELETE FROM minted WHERE tenant = $1 AND name NOT IN
				(SELECT name FROM minted WHERE tenant = $1 ORDER BY renewed DESC LIMIT $2)`, m.tenant, maxMinted)
		}
		t.exec("DELETE FROM minted WHERE tenant = $1 AND name = $2 AND holder = $3 AND sealed IS NULL", m.tenant, name, holder)
		t.exec("UPDATE minted SET leased_until = 0 WHERE tenant = $1 AND name = $2 AND holder = $3", m.tenant, name, holder)
		return nil
	})
	if failure != nil {
		return failure
	}
	return err
}

// lease waits until nobody else holds a row, and takes it.
func (m mintedTokens) lease(ctx context.Context, name, holder string) error {
	const firstPause, longestPause = 5 * time.Millisecond, 200 * time.Millisecond
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		// Those who wait only read, so that they keep no writer waiting.
		until, err := queryNumber(ctx, m.store.reads, "SELECT leased_until FROM minted WHERE tenant = $1 AND name = $2", m.tenant, name)
		isTaken := false
		if now := time.Now(); err == nil && until < now.UnixNano() {
			err = m.store.transact(ctx, func(t *transaction) error {
				isTaken = t.exec(`INSERT INTO minted (tenant, name, holder, leased_until, renewed) VALUES ($1, $2, $3, $4, $5)
					ON CONFLICT (tenant, name) DO UPDATE SET holder = $3, leased_until = $4, renewed = $5 WHERE minted.leased_until < $5`,
					m.tenant, name, holder, now.Add(leaseTime).UnixNano(), now.UnixNano())
				return nil
			})
		}
		if err != nil || isTaken {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
