package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // The driver named sqlite.

	"github.com/grotto-run/grotto/abi"
)

const (
	// fileVersion is the format version of a file.
	fileVersion = 1
	fileSchema  = `
		CREATE TABLE stores (
			tenant TEXT NOT NULL, package TEXT NOT NULL, seal TEXT NOT NULL, size BIGINT NOT NULL, entries BIGINT NOT NULL,
			PRIMARY KEY (tenant, package));
		CREATE TABLE stored_values (
			tenant TEXT NOT NULL, package TEXT NOT NULL, name BYTEA NOT NULL,
			size BIGINT NOT NULL, expires BIGINT NOT NULL, value BYTEA NOT NULL,
			PRIMARY KEY (tenant, package, name));
		CREATE INDEX stored_values_by_expiry ON stored_values (tenant, package, expires) WHERE expires > 0;
		PRAGMA user_version = 1;`
	readConnections = 4
)

// A File is an [abi.Store] in an SQLite file that is private to the user. It is opened when it is
// first used, and made by the first write.
type File struct {
	// Path must be absolute.
	Path string

	opening sync.Mutex
	opened  atomic.Pointer[connections]
}

type connections struct {
	reads, writes *sql.DB
	get           *sql.Stmt
}

// Get implements [abi.Store].
func (f *File) Get(ctx context.Context, owner, key string) (abi.Stored, error) {
	db, err := f.open(ctx, false)
	if db == nil {
		return abi.Stored{}, f.explain(err)
	}
	// A read of one key waits for no writer, and watching a context would take longer than the read.
	state, err := scanState(db.get.QueryRowContext(context.WithoutCancel(ctx), "", owner, time.Now().UnixMilli(), []byte(key)))
	return state, f.explain(err)
}

// IsAtHand tells the engine whether Get waits for nothing, which is so once the file is open.
func (f *File) IsAtHand() bool { return f.opened.Load() != nil }

// List implements [abi.Store].
func (f *File) List(ctx context.Context, owner, prefix string) (keys []string, seal string, err error) {
	db, err := f.open(ctx, false)
	if db != nil {
		keys, seal, err = List(ctx, db.reads, Owner{Package: owner}, prefix)
	}
	return keys, seal, f.explain(err)
}

// Change implements [abi.Store].
func (f *File) Change(ctx context.Context, owner, key string, decide func(abi.Stored) (abi.StoreChange, error)) error {
	db, err := f.open(ctx, true)
	if err != nil {
		return f.explain(err)
	}
	return f.explain(transact(ctx, db.writes, func(tx *sql.Tx) error {
		_, err := Change(ctx, tx, Owner{Package: owner}, key, decide)
		return err
	}))
}

// Drop deletes all that an owner has.
func (f *File) Drop(ctx context.Context, owner string) error {
	db, err := f.open(ctx, false)
	if db != nil {
		err = transact(ctx, db.writes, func(tx *sql.Tx) error { return Drop(ctx, tx, Owner{Package: owner}) })
	}
	return f.explain(err)
}

// Close closes the file, if it was opened. Call it once all other methods have returned.
func (f *File) Close() {
	if db := f.opened.Swap(nil); db != nil {
		db.close()
	}
}

func (c *connections) close() {
	c.reads.Close()
	c.writes.Close()
}

func transact(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It fails after a commit, as it should.
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// explain describes a failure of the file, and leaves a refusal as it is. A plugin reads the message, so only the hint has the path.
func (f *File) explain(err error) error {
	if _, isRefusal := errors.AsType[*abi.Error](err); isRefusal || err == nil {
		return err
	}
	if failure, hasPath := errors.AsType[*fs.PathError](err); hasPath {
		err = failure.Err
	}
	return abi.Errorf(abi.CodeInternal, "the file of packages' storage cannot be used: %w", err).
		WithHint("check that %s can be written, and that its disk has room. If it is damaged, moving it away empties every store", f.Path)
}

// open returns the file's connections. It returns nil if there is no file, unless it is to create one.
func (f *File) open(ctx context.Context, create bool) (*connections, error) {
	if db := f.opened.Load(); db != nil {
		return db, nil
	}
	f.opening.Lock()
	defer f.opening.Unlock()
	if _, err := os.Stat(f.Path); f.opened.Load() != nil || errors.Is(err, fs.ErrNotExist) && !create {
		return f.opened.Load(), nil
	}
	// Entering WAL mode does not wait for another process that is doing so.
	lock := flock.New(f.Path+".lock", flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()
	// SQLite gives its other files the mode of this one.
	file, err := os.OpenFile(f.Path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		file.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	db := &connections{reads: f.pool(readConnections), writes: f.pool(1)}
	if err := db.prepare(ctx); err != nil {
		db.close()
		return nil, err
	}
	f.opened.Store(db)
	return db, nil
}

func (f *File) pool(size int) *sql.DB {
	settings := url.Values{
		"_pragma": {"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(FULL)", "secure_delete(ON)"},
		"_txlock": {"immediate"},
	}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(f.Path), "/"), RawQuery: settings.Encode()}
	db, _ := sql.Open("sqlite", name.String()) // It fails only for a driver that is not linked.
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db
}

// prepare makes the tables of a new file, and the statement that reads a key.
func (c *connections) prepare(ctx context.Context) error {
	var version int
	err := c.reads.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version)
	if version > fileVersion {
		const tooNew = "the file of packages' storage is of format version %d, and this grotto reads up to %d"
		return abi.Errorf(abi.CodeInvalidInput, tooNew, version, fileVersion).WithHint("upgrade grotto")
	}
	if err == nil && version == 0 {
		err = transact(ctx, c.writes, func(tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, fileSchema)
			return err
		})
	}
	if err == nil {
		c.get, err = c.reads.PrepareContext(ctx, selectKey)
	}
	return err
}
