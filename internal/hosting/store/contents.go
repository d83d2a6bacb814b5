package store

import (
	"cmp"
	"context"

	"github.com/grotto-run/grotto/abi"
)

const (
	maxPackages = 5000
	maxSecrets  = 200
	storedBytes = `SELECT (SELECT COALESCE(SUM(size), 0) FROM packages WHERE tenant = $1) +
		(SELECT COALESCE(SUM(size), 0) FROM versions WHERE tenant = $1) +
		(SELECT COALESCE(SUM(size), 0) FROM stores WHERE tenant = $1) +
		(SELECT COALESCE(SUM(size), 0) FROM reviews WHERE tenant = $1) +
		(SELECT COALESCE(SUM(LENGTH(sealed)), 0) FROM secrets WHERE tenant = $1)`
)

// Contents are what a tenant's engine is made from.
type Contents struct {
	Config   abi.Config
	Policy   abi.Policy
	Secrets  map[string]string
	Packages []Package
}

// Contents returns what a tenant has, with its packages in order of name.
func (s *Store) Contents(ctx context.Context, tenant string) (Contents, error) {
	fields := func(c *Contents) []any { return []any{asJSON{&c.Config}, asJSON{&c.Policy}} }
	c, err := queryOne(ctx, s.reads, fields, "SELECT config, policy FROM tenants WHERE id = $1", tenant)
	if c == nil {
		return Contents{}, cmp.Or(err, tenantRemoved())
	}
	secrets, err := queryAll(ctx, s.reads, (*sealedSecret).fields,
		"SELECT tenant, name, sealed FROM secrets WHERE tenant = $1", tenant)
	if err != nil {
		return Contents{}, err
	}
	c.Secrets = map[string]string{}
	for _, secret := range secrets {
		value, err := s.keys.open(secret)
		if err != nil {
			return Contents{}, err
		}
		if secret.name != variablesSecret {
			c.Secrets[secret.name] = value
		} else if err := (asJSON{&c.Config.Variables}).Scan(value); err != nil {
			return Contents{}, unavailable(err)
		}
	}
	c.Packages, err = queryAll(ctx, s.reads, (*Package).fields, selectPackages+" ORDER BY name", tenant)
	return *c, err
}

// Policy returns the policy that a tenant has of its own.
func (s *Store) Policy(ctx context.Context, tenant string) (abi.Policy, error) {
	fields := func(p *abi.Policy) []any { return []any{asJSON{p}} }
	policy, err := queryOne(ctx, s.reads, fields, "SELECT policy FROM tenants WHERE id = $1", tenant)
	if policy == nil {
		return abi.Policy{}, cmp.Or(err, tenantRemoved())
	}
	return *policy, nil
}

// StoredBytes returns what counts against a tenant's storage.
func (s *Store) StoredBytes(ctx context.Context, tenant string) (int64, error) {
	return queryNumber(ctx, s.reports, storedBytes, tenant)
}

// revise changes a tenant's contents, one change at a time.
func (s *Store) revise(ctx context.Context, tenant string, change func(*transaction) error) error {
	return s.transact(ctx, func(t *transaction) error {
		if !beginRevision(t, tenant) {
			return tenantRemoved()
		}
		return change(t)
	})
}

// beginRevision takes a tenant's row for the rest of the transaction. It reports false if the tenant has been removed.
func beginRevision(t *transaction, tenant string) bool {
	return t.exec("UPDATE tenants SET revision = revision + 1 WHERE id = $1 AND name <> '/' || id", tenant)
}

func tenantRemoved() error { return abi.Errorf(abi.CodeNotFound, "the tenant has been removed") }

// makeRoom deletes a tenant's oldest versions until what it has fits its storage. It fails if that is not enough.
func makeRoom(t *transaction, tenant string) error {
	limitMiB := t.number("SELECT storage FROM tenants WHERE id = $1", tenant)
	stored := t.number(storedBytes, tenant)
	if stored > limitMiB<<20 {
		for _, old := range selectAll(t, (*Package).fields, selectVersions+" ORDER BY created, version", tenant) {
			if stored > limitMiB<<20 {
				deleteVersion(t, tenant, old)
				stored -= old.Size
			}
		}
	}
	switch {
	case stored > limitMiB<<20:
		return abi.Errorf(CodeStorageLimit, "that would make %d bytes stored, and the limit is %d MiB", stored, limitMiB).
			WithHint("delete a package, or ask the operator for more storage")
	case t.number("SELECT COUNT(*) FROM packages WHERE tenant = $1", tenant) > maxPackages:
		return abi.Errorf(CodeStorageLimit, "a tenant may have %d packages", maxPackages).WithHint("delete one first")
	case t.number("SELECT COUNT(*) FROM secrets WHERE tenant = $1", tenant) > maxSecrets:
		return abi.Errorf(CodeStorageLimit, "a tenant may have %d secrets", maxSecrets).WithHint("delete one first")
	}
	return nil
}

// SetConfig replaces a tenant's config.
func (s *Store) SetConfig(ctx context.Context, by Author, tenant string, config abi.Config) error {
	variables := config.Variables
	config.Variables = nil
	// The record names the variables and the headers, and has none of their values.
	recorded := config
	recorded.Headers = map[string]map[string]string{}
	for host, headers := range config.Headers {
		recorded.Headers[host] = map[string]string{}
		for name := range headers {
			recorded.Headers[host][name] = ""
		}
	}
	for _, variable := range variables {
		recorded.Variables = append(recorded.Variables, abi.Variable{Name: variable.Name})
	}
	return s.revise(ctx, tenant, func(t *transaction) error {
		t.exec("UPDATE tenants SET config = $2 WHERE id = $1", tenant, ToJSON(config))
		t.audit(tenant, by, abi.Record{Action: "config.set", Detail: Shorten(ToJSON(recorded))})
		if len(variables) > 0 {
			return s.putSecret(t, tenant, variablesSecret, ToJSON(variables))
		}
		t.exec(deleteSecret, tenant, variablesSecret)
		return nil
	})
}

// Shorten bounds text that a tenant chose for an audit record, and marks where it is cut.
func Shorten(text string) string {
	const maxBytes = 2000
	if len(text) <= maxBytes {
		return text
	}
	return storable(text[:maxBytes]) + "…"
}
