package store

import (
	"context"

	"github.com/grotto-run/grotto/abi"
)

const (
	deleteSecret = "DELETE FROM secrets WHERE tenant = $1 AND name = $2"
	// variablesSecret holds the config's variables, which may be keys. No variable can have that name.
	variablesSecret = "(config)"
)

type sealedSecret struct {
	tenant, name string
	sealed       []byte
}

func (s *sealedSecret) fields() []any { return []any{&s.tenant, &s.name, &s.sealed} }

// PutSecret encrypts and stores a secret.
func (s *Store) PutSecret(ctx context.Context, by Author, tenant, name, value string) error {
	return s.revise(ctx, tenant, func(t *transaction) error {
		t.audit(tenant, by, abi.Record{Action: "secret.set", Secret: name})
		return s.putSecret(t, tenant, name, value)
	})
}

func (s *Store) putSecret(t *transaction, tenant, name, value string) error {
	if len(s.keys) == 0 {
		return noKey()
	}
	t.exec(`INSERT INTO secrets (tenant, name, sealed) VALUES ($1, $2, $3)
		ON CONFLICT (tenant, name) DO UPDATE SET sealed = excluded.sealed`, tenant, name, s.keys.seal(tenant, name, value))
	return makeRoom(t, tenant)
}

func noKey() error {
	return abi.Errorf(abi.CodePermissionDenied, "this server has no key with which to encrypt secrets and variables").
		WithHint("its operator must set %s", KeyVariable)
}

// DeleteSecret deletes a secret.
func (s *Store) DeleteSecret(ctx context.Context, by Author, tenant, name string) error {
	return s.revise(ctx, tenant, func(t *transaction) error {
		if !t.exec(deleteSecret, tenant, name) {
			return abi.Errorf(abi.CodeNotFound, "there is no secret %s", name)
		}
		t.audit(tenant, by, abi.Record{Action: "secret.delete", Secret: name})
		return nil
	})
}

// A secretsVisitor is given some rows of a table of sealed values, and those values.
type secretsVisitor func(table string, secrets []sealedSecret, values []string) error

// eachSecret decrypts every tenant's secrets and minted tokens, and gives them to visit some at a time.
func (s *Store) eachSecret(ctx context.Context, visit secretsVisitor) error {
	if err := s.eachSecretIn(ctx, "secrets", visit); err != nil {
		return err
	}
	return s.eachSecretIn(ctx, "minted", visit)
}

func (s *Store) eachSecretIn(ctx context.Context, table string, visit secretsVisitor) error {
	var last sealedSecret
	for {
		secrets, err := queryAll(ctx, s.reports, (*sealedSecret).fields,
			"SELECT tenant, name, sealed FROM "+table+" WHERE (tenant, name) > ($1, $2) AND sealed IS NOT NULL ORDER BY tenant, name LIMIT $3",
			last.tenant, last.name, rowsPerStep)
		if err != nil || len(secrets) == 0 {
			return err
		}
		var values []string
		for _, secret := range secrets {
			value, err := s.keys.open(secret)
			if err != nil {
				return err
			}
			values = append(values, value)
		}
		if err := visit(table, secrets, values); err != nil {
			return err
		}
		last = secrets[len(secrets)-1]
	}
}

// CheckKeys fails unless the keys open every secret.
func (s *Store) CheckKeys(ctx context.Context) error {
	return s.eachSecret(ctx, func(string, []sealedSecret, []string) error { return nil })
}

// Rekey encrypts every secret afresh with the first key, and counts them. Servers may run meanwhile.
func (s *Store) Rekey(ctx context.Context, by Author) (count int, err error) {
	if err := s.CheckKeys(ctx); err != nil {
		return 0, err
	}
	err = s.eachSecret(ctx, func(table string, secrets []sealedSecret, values []string) error {
		count += len(secrets)
		return s.transact(ctx, func(t *transaction) error {
			for i, secret := range secrets {
				// One that has been replaced since it was read keeps its new value.
				t.exec("UPDATE "+table+" SET sealed = $4 WHERE tenant = $1 AND name = $2 AND sealed = $3",
					secret.tenant, secret.name, secret.sealed, s.keys.seal(secret.tenant, secret.name, values[i]))
			}
			t.audit("", by, abi.Record{Action: "secret.rekey", Count: len(secrets)})
			return nil
		})
	})
	return count, err
}
