// Package auditlog keeps audit records in a folder, as JSON Lines that are
// rotated by size. Any number of processes may write and read at once.
package auditlog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"

	"github.com/grotto-run/grotto/abi"
)

const (
	formatVersion = 1

	currentName   = "audit.jsonl"
	rotatedPrefix = "audit-"
	extension     = ".jsonl"

	maxFileBytes = 16 << 20
	maxRotated   = 7
)

// line is a record as it is stored.
type line struct {
	Version int `json:"version"`
	abi.Record
}

// A Log appends to the audit log of a folder. It is safe for concurrent use.
//
// Each record is one write to a file opened for appending, which the system
// keeps whole. So writers take no lock but to rotate, and hold nothing back
// that a kill could lose.
type Log struct {
	dir      string
	maxBytes int64
	warn     func(string)

	mu      sync.Mutex
	file    *os.File
	opened  fs.FileInfo
	failing bool
}

// New returns the log in dir, and opens nothing until the first record. When
// records begin to be lost, warn is told why.
func New(dir string, warn func(message string)) *Log {
	return &Log{dir: dir, maxBytes: maxFileBytes, warn: warn}
}

// Path returns the file that new records go to.
func (l *Log) Path() string { return filepath.Join(l.dir, currentName) }

// Write appends a record. It fits the Audit field of the engine's options.
func (l *Log) Write(_ context.Context, record abi.Record) {
	// A record may quote a plugin, whose malformed text must not cost the record.
	data, err := json.Marshal(line{formatVersion, record}, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil {
		err = l.append(append(data, '\n'))
	}
	if err != nil && !l.failing {
		l.warn(fmt.Sprintf("the audit log is not being written: %v", err))
	}
	l.failing = err != nil
}

// Close closes the file. A later record opens it again.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.release()
}

func (l *Log) release() error {
	if l.file == nil {
		return nil
	}
	file := l.file
	l.file = nil
	return file.Close()
}

func (l *Log) append(data []byte) error {
	size, err := l.follow()
	if err == nil && size >= l.maxBytes {
		// If it cannot be rotated now, the file grows and the next record tries again.
		_ = l.rotate()
		_, err = l.follow()
	}
	if err != nil {
		return err
	}
	_, err = l.file.Write(data)
	return err
}

// follow makes l.file the file that now has the log's name, and returns its size.
func (l *Log) follow() (size int64, err error) {
	if l.file != nil {
		if named, err := os.Stat(l.Path()); err == nil && os.SameFile(named, l.opened) {
			return named.Size(), nil
		}
		_ = l.release()
	}
	if l.file, err = openShared(l.Path(), os.O_WRONLY|os.O_APPEND|os.O_CREATE); err != nil {
		return 0, err
	}
	if l.opened, err = l.file.Stat(); err != nil {
		return 0, errors.Join(err, l.release())
	}
	return l.opened.Size(), nil
}

// openShared opens a file through a root, since on Windows only that lets others rename it.
func openShared(path string, flag int) (*os.File, error) {
	// A root follows no link out of itself.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(filepath.Base(path), flag, 0o600)
}

// rotate sets the full file aside under the time, unless another process just
// did, and deletes the oldest.
func (l *Log) rotate() error {
	lock := flock.New(filepath.Join(l.dir, ".audit.lock"))
	if locked, err := lock.TryLock(); !locked {
		return err
	}
	defer lock.Close()
	if err := l.release(); err != nil {
		return err
	}
	if info, err := os.Stat(l.Path()); err != nil || info.Size() < l.maxBytes {
		return err
	}
	name := rotatedPrefix + time.Now().UTC().Format("20060102T150405.000000000Z") + extension
	if err := os.Rename(l.Path(), filepath.Join(l.dir, name)); err != nil {
		return err
	}
	rotated, err := l.rotated()
	for _, path := range rotated[:max(0, len(rotated)-maxRotated)] {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}

// rotated lists the files set aside, oldest first.
func (l *Log) rotated() ([]string, error) {
	entries, err := os.ReadDir(l.dir)
	var paths []string
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, rotatedPrefix) && strings.HasSuffix(name, extension) {
			paths = append(paths, filepath.Join(l.dir, name))
		}
	}
	return paths, err
}
