// Package store keeps all of a multi-tenant server's state, in SQLite or
// PostgreSQL. Both run the same SQL. What a method has returned from is committed.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // The driver named sqlite.

	"github.com/grotto-run/grotto/abi"
)

// The failures that are the store's own.
const (
	CodeUnavailable  abi.Code = "unavailable"
	CodeStorageLimit abi.Code = "storage_limit"
)

const (
	// queryTime bounds a small query, and changeTime whatever may carry or wait for an archive.
	queryTime  = 3 * time.Second
	changeTime = 30 * time.Second
	// maxConnections is for each server, and leaves room for several within PostgreSQL's default of 100.
	maxConnections = 8
)

// A Store is safe for concurrent use, by any number of processes.
type Store struct {
	// SQLite admits one writer, so writes has one connection there and waits its turn in Go.
	reads, writes *sql.DB
	isPostgres    bool
	keys          Keys
	journal       journal
}

// Open opens a postgres:// URL or the path of an SQLite file, and brings its schema up to date.
func Open(ctx context.Context, location string, keys Keys) (s *Store, err error) {
	s = &Store{keys: keys}
	switch scheme, _, isURL := strings.Cut(location, "://"); {
	case scheme == "postgres" || scheme == "postgresql":
		err = s.openPostgres(ctx, location)
	case isURL && scheme != "sqlite":
		err = abi.Errorf(abi.CodeInvalidInput, "a database cannot be of the kind %.20q", scheme).WithHint("give a postgres:// URL, or the path of an SQLite file")
	default:
		err = s.openSQLite(ctx, strings.TrimPrefix(strings.TrimPrefix(location, "sqlite://"), "sqlite:"))
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Store) openPostgres(ctx context.Context, location string) error {
	config, err := pgx.ParseConfig(location)
	if err != nil {
		// Its error may quote a password.
		return abi.Errorf(abi.CodeInvalidInput, "the database's URL is malformed").WithHint("write it as postgres://user:password@host:5432/name")
	}
	s.isPostgres, s.reads = true, stdlib.OpenDB(*config)
	s.writes = s.reads
	s.reads.SetMaxOpenConns(maxConnections)
	s.reads.SetMaxIdleConns(maxConnections)
	return s.migrate(ctx)
}

func (s *Store) openSQLite(ctx context.Context, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	// SQLite gives its other files the mode of this one.
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return abi.Errorf(abi.CodeInvalidInput, "the database cannot be made: %w", err)
	}
	// Entering WAL mode does not wait for another process that is doing so.
	lock := flock.New(path+".lock", flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", path, err)
	}
	defer lock.Close()
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: url.Values{
		"_pragma": {"busy_timeout(20000)", "journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(ON)"}, "_txlock": {"immediate"},
	}.Encode()}
	if s.reads, err = sql.Open("sqlite", name.String()); err != nil {
		return err
	}
	if s.writes, err = sql.Open("sqlite", name.String()); err != nil {
		return err
	}
	s.reads.SetMaxOpenConns(maxConnections)
	s.writes.SetMaxOpenConns(1)
	return s.migrate(ctx)
}

// Close closes the database. Call it once all other methods have returned.
func (s *Store) Close() {
	for _, db := range []*sql.DB{s.reads, s.writes} {
		if db != nil {
			db.Close()
		}
	}
}

// Ping fails if the database does not answer.
func (s *Store) Ping(ctx context.Context) error {
	return s.each(ctx, queryTime, func(*sql.Rows) error { return nil }, "SELECT version FROM schema_version")
}

// unavailable describes a failure of the database, and leaves a refusal of our own as it is.
func unavailable(err error) error {
	if _, ours := errors.AsType[*abi.Error](err); ours || err == nil {
		return err
	}
	return abi.Errorf(CodeUnavailable, "the database is unavailable: %w", err)
}

// each gives visit every row of a query.
func (s *Store) each(ctx context.Context, patience time.Duration, visit func(*sql.Rows) error, query string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	rows, err := s.reads.QueryContext(ctx, query, args...)
	if err != nil {
		return unavailable(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return unavailable(err)
		}
	}
	return unavailable(rows.Err())
}

// A transaction keeps its first failure, and does nothing after it.
type transaction struct {
	ctx context.Context
	tx  *sql.Tx
	err error
}

// exec reports whether the statement changed a row.
func (t *transaction) exec(statement string, args ...any) bool {
	if t.err != nil {
		return false
	}
	result, err := t.tx.ExecContext(t.ctx, statement, args...)
	if t.err = err; err != nil {
		return false
	}
	changed, _ := result.RowsAffected() // Both drivers count rows.
	return changed > 0
}

// number returns the result of a query that has one row and one column.
func (t *transaction) number(query string, args ...any) (number int64) {
	if t.err == nil {
		t.err = t.tx.QueryRowContext(t.ctx, query, args...).Scan(&number)
	}
	return number
}

// transact commits all that work does, unless it or one of its statements fails.
func (s *Store) transact(ctx context.Context, patience time.Duration, work func(*transaction) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	tx, err := s.writes.BeginTx(ctx, nil)
	if err != nil {
		return unavailable(err)
	}
	defer tx.Rollback() //nolint:errcheck // It fails after a commit, as it should.
	t := &transaction{ctx: ctx, tx: tx}
	if err := work(t); t.err != nil {
		return unavailable(t.err)
	} else if err != nil {
		return err
	}
	return unavailable(tx.Commit())
}
