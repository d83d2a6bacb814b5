// Package store keeps all of a multi-tenant server's state, in SQLite or PostgreSQL. Both run the same SQL.
//
// What a method has returned from is committed, and each change is committed together with its audit record.
// No transaction is large, since SQLite has one writer: long work is done in steps.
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
	// CodeConflict means that a change does not fit what is stored now.
	CodeConflict abi.Code = "conflict"
)

// Each kind of work has connections of its own, so that none can starve another.
// Their sum, 8, leaves room for several servers within PostgreSQL's default of 100.
const (
	readConnections    = 3
	reportConnections  = 2
	changeConnections  = 2
	journalConnections = 1
)

// A Store is safe for concurrent use, by any number of processes.
type Store struct {
	// reads serves what calls depend on: tokens, contents and archives. reports serves lists and logs.
	reads, reports *sql.DB
	// changes serves transactions, and commits serves the journal. On SQLite they are one connection.
	changes, commits *sql.DB

	isPostgres bool
	keys       Keys
	journal    journal
	prepared   preparedStatements
}

// Open opens a postgres:// URL or the path of an SQLite file, and brings its schema up to date.
func Open(ctx context.Context, location string, keys Keys) (*Store, error) {
	s := &Store{keys: keys}
	var err error
	scheme, _, isURL := strings.Cut(location, "://")
	switch {
	case scheme == "postgres" || scheme == "postgresql":
		err = s.openPostgres(ctx, location)
	case isURL && scheme != "sqlite":
		err = abi.Errorf(abi.CodeInvalidInput, "a database cannot be of the kind %.20q", scheme).
			WithHint("give a postgres:// URL, or the path of an SQLite file")
	default:
		err = s.openSQLite(ctx, strings.TrimPrefix(strings.TrimPrefix(location, "sqlite://"), "sqlite:"))
	}
	if err == nil {
		err = s.adoptLegacyRecords(ctx)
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
		return abi.Errorf(abi.CodeInvalidInput, "the database's URL is malformed").
			WithHint("write it as postgres://user:password@host:5432/name")
	}
	// A pooler such as PgBouncer may give each transaction another session, so nothing is prepared or set in one.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	s.isPostgres = true
	s.reads = withConnections(stdlib.OpenDB(*config), readConnections)
	s.reports = withConnections(stdlib.OpenDB(*config), reportConnections)
	s.changes = withConnections(stdlib.OpenDB(*config), changeConnections)
	s.commits = withConnections(stdlib.OpenDB(*config), journalConnections)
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

	settings := url.Values{
		"_pragma": {"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(ON)"},
		"_txlock": {"immediate"},
	}
	name := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: settings.Encode(),
	}
	pools := map[**sql.DB]int{&s.reads: readConnections, &s.reports: reportConnections, &s.changes: 1}
	for pool, connections := range pools {
		db, err := sql.Open("sqlite", name.String())
		if err != nil {
			return err
		}
		*pool = withConnections(db, connections)
	}
	s.commits = s.changes
	return s.migrate(ctx)
}

func withConnections(db *sql.DB, count int) *sql.DB {
	db.SetMaxOpenConns(count)
	db.SetMaxIdleConns(count)
	return db
}

// Close closes the database. Call it once all other methods have returned.
func (s *Store) Close() {
	for _, db := range []*sql.DB{s.reads, s.reports, s.changes, s.commits} {
		if db != nil {
			db.Close()
		}
	}
}

// Ready fails unless the database can be read, and a call's records could be committed to it.
func (s *Store) Ready(ctx context.Context) error {
	if _, err := queryNumber(ctx, s.reads, "SELECT seq FROM journal_head"); err != nil {
		return err
	}
	return s.probeJournal()
}

// unavailable describes a failure of the database, and leaves a refusal of our own as it is.
func unavailable(err error) error {
	if _, ours := errors.AsType[*abi.Error](err); ours || err == nil {
		return err
	}
	return abi.Errorf(CodeUnavailable, "the database is unavailable: %w", err)
}
