package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/grotto-run/grotto/abi"
)

const (
	maxPackages = 5000
	maxSecrets  = 200
	// variablesSecret holds the config's variables, which may be keys. No variable can have that name.
	variablesSecret = "(config)"
	storedBytes     = `SELECT (SELECT COALESCE(SUM(size), 0) FROM packages WHERE tenant = $1) +
		(SELECT COALESCE(SUM(LENGTH(sealed)), 0) FROM secrets WHERE tenant = $1)`
)

// Contents are what a tenant's engine is made from.
type Contents struct {
	Config   abi.Config
	Secrets  map[string]string
	Packages []Package
}

// A Package is an upload, without its files.
type Package struct {
	Name, Hash string
	// Size is what it counts against the tenant's storage.
	Size  int64
	Grant abi.Grant
}

// Contents returns what a tenant has, with its packages by name.
func (s *Store) Contents(ctx context.Context, tenant string) (c Contents, err error) {
	err = s.each(ctx, queryTime, func(rows *sql.Rows) error { return rows.Scan(asJSON{&c.Config}) }, "SELECT config FROM tenants WHERE id = $1", tenant)
	if err != nil {
		return c, err
	}
	c.Secrets = map[string]string{}
	err = s.eachSecret(ctx, func(secret sealedSecret) error {
		value, err := s.keys.open(secret)
		if err == nil && secret.name == variablesSecret {
			return json.Unmarshal([]byte(value), &c.Config.Variables)
		}
		c.Secrets[secret.name] = value
		return err
	}, "WHERE tenant = $1", tenant)
	if err != nil {
		return c, err
	}
	err = s.each(ctx, queryTime, func(rows *sql.Rows) error {
		var p Package
		err := rows.Scan(&p.Name, &p.Hash, &p.Size, asJSON{&p.Grant})
		c.Packages = append(c.Packages, p)
		return err
	}, "SELECT name, hash, size, granted FROM packages WHERE tenant = $1 ORDER BY name", tenant)
	return c, err
}

// asJSON scans a column of JSON text.
type asJSON struct{ into any }

func (j asJSON) Scan(column any) error {
	text, _ := column.(string)
	return json.Unmarshal([]byte(text), j.into)
}

func toJSON(value any) string {
	text, _ := json.Marshal(value) // What is stored is plain data.
	return string(text)
}

// Archive returns a package's upload, if its files still have the given hash.
func (s *Store) Archive(ctx context.Context, tenant, name, hash string) (archive []byte, err error) {
	err = s.each(ctx, changeTime, func(rows *sql.Rows) error { return rows.Scan(&archive) },
		"SELECT archive FROM archives JOIN packages USING (tenant, name) WHERE tenant = $1 AND name = $2 AND hash = $3", tenant, name, hash)
	if err == nil && archive == nil {
		err = replaced(name)
	}
	return archive, err
}

// StoredBytes returns what a tenant's packages and secrets count against its storage.
func (s *Store) StoredBytes(ctx context.Context, tenant string) (bytes int64, err error) {
	err = s.each(ctx, queryTime, func(rows *sql.Rows) error { return rows.Scan(&bytes) }, storedBytes, tenant)
	return bytes, err
}

// revise changes a tenant's contents, one change at a time.
func (s *Store) revise(ctx context.Context, tenant string, change func(*transaction) error) error {
	return s.transact(ctx, changeTime, func(t *transaction) error {
		if !t.exec("UPDATE tenants SET revision = revision + 1 WHERE id = $1", tenant) {
			return abi.Errorf(abi.CodeNotFound, "the tenant has been removed")
		}
		return change(t)
	})
}

// checkRoom fails if the tenant now has more than it may.
func checkRoom(t *transaction, tenant string) error {
	limit, stored := t.number("SELECT storage FROM tenants WHERE id = $1", tenant), t.number(storedBytes, tenant)
	switch {
	case stored > limit<<20:
		return abi.Errorf(CodeStorageLimit, "that would make %d bytes stored, and the limit is %d MiB", stored, limit).WithHint("delete a package, or ask the operator for more storage")
	case t.number("SELECT COUNT(*) FROM packages WHERE tenant = $1", tenant) > maxPackages:
		return abi.Errorf(CodeStorageLimit, "a tenant may have %d packages", maxPackages).WithHint("delete one first")
	case t.number("SELECT COUNT(*) FROM secrets WHERE tenant = $1", tenant) > maxSecrets:
		return abi.Errorf(CodeStorageLimit, "a tenant may have %d secrets", maxSecrets).WithHint("delete one first")
	}
	return nil
}

// NoPackage returns the error for a name that is not one of a tenant's packages.
func NoPackage(name string) error {
	return abi.Errorf(abi.CodeNotFound, "there is no package %.100q", name).WithHint("GET /v1/plugins lists those that there are")
}

// PutPackage stores a package with no grant, in place of any of its name.
func (s *Store) PutPackage(ctx context.Context, tenant string, p Package, archive []byte) error {
	return s.revise(ctx, tenant, func(t *transaction) error {
		t.exec("DELETE FROM packages WHERE tenant = $1 AND name = $2", tenant, p.Name)
		t.exec("INSERT INTO packages (tenant, name, hash, size, granted) VALUES ($1, $2, $3, $4, '{}')", tenant, p.Name, p.Hash, p.Size)
		if err := checkRoom(t, tenant); err != nil {
			return err
		}
		t.exec("INSERT INTO archives (tenant, name, archive) VALUES ($1, $2, $3)", tenant, p.Name, archive)
		return nil
	})
}

// DeletePackage deletes a package and its grant.
func (s *Store) DeletePackage(ctx context.Context, tenant, name string) error {
	return s.revise(ctx, tenant, func(t *transaction) error {
		if !t.exec("DELETE FROM packages WHERE tenant = $1 AND name = $2", tenant, name) {
			return NoPackage(name)
		}
		return nil
	})
}

// EditGrant changes the grant of a record's package, if its files still have the
// record's hash, and commits the record in the same step.
func (s *Store) EditGrant(ctx context.Context, tenant string, record abi.Record, edit func(abi.Grant) (abi.Grant, error)) error {
	return s.revise(ctx, tenant, func(t *transaction) error {
		var held abi.Grant
		err := t.tx.QueryRowContext(t.ctx, "SELECT granted FROM packages WHERE tenant = $1 AND name = $2 AND hash = $3", tenant, record.Package, record.Hash).Scan(asJSON{&held})
		if errors.Is(err, sql.ErrNoRows) {
			return replaced(record.Package)
		} else if err != nil {
			return unavailable(err)
		}
		grant, err := edit(held)
		if err == nil {
			t.exec("UPDATE packages SET granted = $3 WHERE tenant = $1 AND name = $2", tenant, record.Package, toJSON(grant))
			s.journal.insert(t, tenant, []abi.Record{record})
		}
		return err
	})
}

func replaced(name string) error {
	return abi.Errorf(abi.CodeNotFound, "the package %q has just been replaced or removed", name).WithHint("try again")
}

// SetConfig replaces a tenant's config.
func (s *Store) SetConfig(ctx context.Context, tenant string, config abi.Config) error {
	variables := config.Variables
	config.Variables = nil
	return s.revise(ctx, tenant, func(t *transaction) error {
		t.exec("UPDATE tenants SET config = $2 WHERE id = $1", tenant, toJSON(config))
		if len(variables) > 0 {
			return s.putSecret(t, tenant, variablesSecret, toJSON(variables))
		}
		t.exec(deleteSecret, tenant, variablesSecret)
		return nil
	})
}
