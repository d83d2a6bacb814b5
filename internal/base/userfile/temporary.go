package userfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// A temporary file or folder is locked for as long as its maker needs it. The system
// drops the lock when a process is killed, so an unlocked one has been left behind.

const temporaryPrefix = ".grotto-tmp-"

// swept holds each folder that this process has swept.
var swept sync.Map

// IsTemporary reports whether a name is that of a temporary file or folder.
func IsTemporary(name string) bool { return strings.HasPrefix(name, temporaryPrefix) }

// TempDir makes a private folder inside dir, which lasts until remove is called.
// If the process is killed first, the next [Sweep] of dir removes it.
func TempDir(dir string) (path string, remove func(), err error) {
	return makeTemporary(dir, func(path string) error { return os.Mkdir(path, 0o700) })
}

// Sweep removes the temporary files and folders that killed processes left in dir.
// A process does so by itself before it makes its first one there.
func Sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if IsTemporary(entry.Name()) {
			removeIfAbandoned(filepath.Join(dir, entry.Name()))
		}
	}
}

func createFile(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func makeTemporary(dir string, create func(path string) error) (path string, remove func(), err error) {
	if _, isSwept := swept.LoadOrStore(dir, true); !isSwept {
		Sweep(dir)
	}
	// Another process may sweep it away in the moment before it is locked.
	const attempts = 10
	for range attempts {
		path := filepath.Join(dir, temporaryPrefix+rand.Text())
		if err := create(path); err != nil {
			return "", nil, err
		}
		unlock, err := lockTemporary(path)
		if errors.Is(err, os.ErrNotExist) {
			continue
		}
		if err != nil {
			return "", nil, errors.Join(err, os.Remove(path))
		}
		return path, func() {
			_ = os.RemoveAll(path) // What cannot be removed now is left to a sweep.
			unlock()
		}, nil
	}
	return "", nil, fmt.Errorf("something keeps removing the temporary files in %s", dir)
}
