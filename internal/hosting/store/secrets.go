package store

import (
	"context"
	"database/sql"

	"github.com/grotto-run/grotto/abi"
)

const deleteSecret = "DELETE FROM secrets WHERE tenant = $1 AND name = $2"

type sealedSecret struct {
	tenant, name string
	sealed       []byte
}

func (s *Store) eachSecret(ctx context.Context, visit func(sealedSecret) error, clause string, args ...any) error {
	return s.each(ctx, changeTime, func(rows *sql.Rows) error {
		var secret sealedSecret
		if err := rows.Scan(&secret.tenant, &secret.name, &secret.sealed); err != nil {
			return err
		}
		return visit(secret)
	}, "SELECT tenant, name, sealed FROM secrets "+clause, args...)
}

// PutSecret encrypts and stores a secret.
func (s *Store) PutSecret(ctx context.Context, tenant, name, value string) error {
	return s.revise(ctx, tenant, func(t *transaction) error { return s.putSecret(t, tenant, name, value) })
}

func (s *Store) putSecret(t *transaction, tenant, name, value string) error {
	if len(s.keys) == 0 {
		return abi.Errorf(abi.CodePermissionDenied, "this server has no key with which to encrypt secrets and variables").
			WithHint("its operator must set %s", KeyVariable)
	}
	t.exec("INSERT INTO secrets (tenant, name, sealed) VALUES ($1, $2, $3) ON CONFLICT (tenant, name) DO UPDATE SET sealed = excluded.sealed",
		tenant, name, s.keys.seal(tenant, name, value))
	return checkRoom(t, tenant)
}

// DeleteSecret deletes a secret.
func (s *Store) DeleteSecret(ctx context.Context, tenant, name string) error {
	return s.revise(ctx, tenant, func(t *transaction) error {
		if !t.exec(deleteSecret, tenant, name) {
			return abi.Errorf(abi.CodeNotFound, "there is no secret %s", name)
		}
		return nil
	})
}

// CheckKeys fails unless the keys open every secret.
func (s *Store) CheckKeys(ctx context.Context) error {
	return s.eachSecret(ctx, func(secret sealedSecret) error {
		_, err := s.keys.open(secret)
		return err
	}, "")
}

// Rekey encrypts every secret afresh with the first key, and counts them. Servers may run meanwhile.
func (s *Store) Rekey(ctx context.Context) (count int, err error) {
	var all []sealedSecret
	if err := s.eachSecret(ctx, func(secret sealedSecret) error { all = append(all, secret); return nil }, ""); err != nil {
		return 0, err
	}
	return len(all), s.transact(ctx, changeTime, func(t *transaction) error {
		for _, secret := range all {
			value, err := s.keys.open(secret)
			if err != nil {
				return err
			}
			// One that has been replaced since it was read keeps its new value.
			t.exec("UPDATE secrets SET sealed = $4 WHERE tenant = $1 AND name = $2 AND sealed = $3",
				secret.tenant, secret.name, secret.sealed, s.keys.seal(secret.tenant, secret.name, value))
		}
		return nil
	})
}
