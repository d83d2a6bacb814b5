// Package sqlstore keeps what packages store in two tables, with the same SQL for SQLite and
// PostgreSQL. It serves both a user's home and a server's tenants.
package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/grotto-run/grotto/abi"
)

// An Owner is one package of one tenant. In a home the tenant is "".
type Owner struct{ Tenant, Package string }

// A Querier is a pool of connections, or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

const (
	ofOwner = " WHERE tenant = $1 AND package = $2"
	// Each read is one statement, so that the seal and the values are of the same moment.
	joined = ` FROM stores s LEFT JOIN stored_values v ON v.tenant = s.tenant AND v.package = s.package
		AND (v.expires = 0 OR v.expires > $3)`
	ofStore   = " WHERE s.tenant = $1 AND s.package = $2"
	selectKey = "SELECT s.seal, v.value, v.expires" + joined + " AND v.name = $4" + ofStore
)

// Get is the method of [abi.Store].
func Get(ctx context.Context, db Querier, owner Owner, key string) (abi.Stored, error) {
	return scanState(db.QueryRowContext(ctx, selectKey, owner.Tenant, owner.Package, time.Now().UnixMilli(), []byte(key)))
}

func scanState(row *sql.Row) (state abi.Stored, err error) {
	var value sql.NullString
	var expires sql.NullInt64
	if err := row.Scan(&state.Seal, &value, &expires); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return abi.Stored{}, err
	}
	state.Value = value.String
	if expires.Int64 != 0 {
		state.Expires = time.UnixMilli(expires.Int64)
	}
	return state, nil
}

// List is the method of [abi.Store].
func List(ctx context.Context, db Querier, owner Owner, prefix string) (keys []string, seal string, err error) {
	// A key is UTF-8 and is not empty, so it has no byte 0xFF and is not less than one zero byte.
	from, to := []byte(max(prefix, "\x00")), []byte(prefix+"\xff")
	rows, err := db.QueryContext(ctx, "SELECT s.seal, v.name"+joined+" AND v.name >= $4 AND v.name < $5"+ofStore+" ORDER BY v.name",
		owner.Tenant, owner.Package, time.Now().UnixMilli(), from, to)
	if err != nil {
		return nil, "", err
	}
	defer rows.Close()
	for rows.Next() {
		var key sql.NullString
		if err := rows.Scan(&seal, &key); err != nil {
			return nil, "", err
		}
		if key.Valid {
			keys = append(keys, key.String)
		}
	}
	return keys, seal, rows.Err()
}

// Change is the method of [abi.Store], in a transaction that keeps out the owner's other writers.
// It returns how many bytes more the owner has. If it fails, the transaction must be rolled back.
func Change(
	ctx context.Context, tx *sql.Tx, owner Owner, key string, decide func(abi.Stored) (abi.StoreChange, error),
) (growth int64, err error) {
	state, err := Get(ctx, tx, owner, key)
	if err != nil {
		return 0, err
	}
	change, err := decide(state)
	if err != nil {
		return 0, err
	}
	w := writer{ctx: ctx, tx: tx, owner: owner}
	if change.Clear {
		w.deleteValues("")
	}
	w.deleteValues(" AND expires > 0 AND expires <= $3", time.Now().UnixMilli())
	bytesBeforeKey := w.bytes
	w.deleteValues(" AND name = $3", []byte(key))
	w.insertValue(key, change.Stored)
	bytes, keys := w.updateTotals(change.Seal)
	if w.err != nil {
		return 0, w.err
	}
	return w.bytes, change.Admit(bytes, keys, w.bytes-bytesBeforeKey)
}

// A writer changes one owner's values, and counts the bytes and keys that it adds. It does nothing after a failure.
type writer struct {
	ctx         context.Context
	tx          *sql.Tx
	owner       Owner
	bytes, keys int64
	err         error
}

// with returns the arguments of a statement, which start with the owner.
func (w *writer) with(more ...any) []any {
	return append([]any{w.owner.Tenant, w.owner.Package}, more...)
}

func (w *writer) deleteValues(condition string, args ...any) {
	var bytes, keys int64
	if w.err == nil {
		w.err = w.tx.QueryRowContext(w.ctx, "SELECT COALESCE(SUM(size), 0), COUNT(*) FROM stored_values"+ofOwner+condition,
			w.with(args...)...).Scan(&bytes, &keys)
	}
	if w.err == nil && keys > 0 {
		_, w.err = w.tx.ExecContext(w.ctx, "DELETE FROM stored_values"+ofOwner+condition, w.with(args...)...)
		w.bytes, w.keys = w.bytes-bytes, w.keys-keys
	}
}

func (w *writer) insertValue(key string, state abi.Stored) {
	if w.err != nil || state.Value == "" {
		return
	}
	var expires int64
	if !state.Expires.IsZero() {
		expires = state.Expires.UnixMilli()
	}
	size := abi.StoredSize(key, state.Value)
	_, w.err = w.tx.ExecContext(w.ctx,
		"INSERT INTO stored_values (tenant, package, name, size, expires, value) VALUES ($1, $2, $3, $4, $5, $6)",
		w.with([]byte(key), size, expires, []byte(state.Value))...)
	w.bytes, w.keys = w.bytes+size, w.keys+1
}

// updateTotals adds what has been counted to the owner's row, and returns the new totals.
func (w *writer) updateTotals(seal string) (bytes, keys int64) {
	if w.err == nil {
		w.err = w.tx.QueryRowContext(w.ctx, `INSERT INTO stores AS s (tenant, package, seal, size, entries) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (tenant, package) DO UPDATE
			SET seal = excluded.seal, size = s.size + excluded.size, entries = s.entries + excluded.entries
			RETURNING size, entries`, w.with(seal, w.bytes, w.keys)...).Scan(&bytes, &keys)
	}
	return bytes, keys
}

// Drop deletes all that an owner has.
func Drop(ctx context.Context, tx *sql.Tx, owner Owner) error {
	for _, table := range []string{"stored_values", "stores"} {
		if _, err := tx.ExecContext(ctx, "DELETE FROM "+table+ofOwner, owner.Tenant, owner.Package); err != nil {
			return err
		}
	}
	return nil
}
