// Package home reads and writes a user's folder: config, grants, lock file and packages.
//
// Each file has a format version, is private to the user, and is replaced in one
// step under a lock. So a reader needs no lock, and a kill loses nothing.
package home

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/jsonfile"
	"github.com/grotto-run/grotto/internal/base/userfile"
	"github.com/grotto-run/grotto/internal/local/sqlstore"
)

const (
	// configVersion is the format version of config.json.
	configVersion = 1
	// grantsVersion is that of grants.json and grotto.lock. Version 2 gave each grant its
	// plugins and its loans, which a grant of version 1 is read as lacking.
	grantsVersion = 2
)

// A Home is a user's folder.
type Home struct {
	// Dir is its path, and PluginsDir the real path of its packages.
	Dir, PluginsDir string
	// CacheDir is "" if the user has none.
	CacheDir string
	// UserDir is the user's home directory, or "".
	UserDir string

	storage sqlstore.File
}

// Open finds the home, and makes it if need be. A home that cannot be written to
// serves every command but those that change it.
func Open() (*Home, error) {
	h := &Home{Dir: os.Getenv("GROTTO_HOME"), CacheDir: os.Getenv("GROTTO_CACHE_DIR")}
	var err error
	if h.UserDir, err = os.UserHomeDir(); err != nil && h.Dir == "" {
		return nil, abi.Errorf(abi.CodeInvalidInput, "there is no home directory: %w", err).WithHint("set GROTTO_HOME to a folder for grotto")
	}
	if caches, err := os.UserCacheDir(); err == nil {
		h.CacheDir = cmp.Or(h.CacheDir, filepath.Join(caches, "grotto"))
	}
	h.Dir, err = filepath.Abs(cmp.Or(h.expand(h.Dir), filepath.Join(h.UserDir, ".grotto")))
	if err != nil {
		return nil, unwritable("made", err)
	}
	h.storage.Path = filepath.Join(h.Dir, "storage.db")
	h.PluginsDir = filepath.Join(h.Dir, "plugins")
	err = os.MkdirAll(h.PluginsDir, 0o700)
	if isReadOnly(err) {
		return h, nil
	}
	if err == nil {
		h.PluginsDir, err = filepath.EvalSymlinks(h.PluginsDir)
	}
	if err != nil {
		return nil, unwritable("made", err)
	}
	return h, nil
}

func isReadOnly(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}

func unwritable(action string, cause error) error {
	return abi.Errorf(abi.CodeInvalidInput, "grotto's home cannot be %s: %w", action, cause).
		WithHint("set GROTTO_HOME to a folder that you can write to")
}

func (h *Home) expand(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(h.UserDir, path[1:])
	}
	return path
}

// ConfigPath returns the path of config.json.
func (h *Home) ConfigPath() string { return filepath.Join(h.Dir, "config.json") }

// LockPath returns the path of grotto.lock.
func (h *Home) LockPath() string { return filepath.Join(h.Dir, "grotto.lock") }

func (h *Home) grantsPath() string { return filepath.Join(h.Dir, "grants.json") }

// sibylDirs returns Sibyl's folders: the older, and then the newer.
func (h *Home) sibylDirs() []string {
	if h.UserDir == "" {
		return nil
	}
	return []string{filepath.Join(h.UserDir, ".sibyl"), filepath.Join(h.UserDir, ".config", "sibyl")}
}

// PackageDirs returns the folders in which packages are looked for, in order.
func (h *Home) PackageDirs() []string {
	dirs := []string{h.PluginsDir}
	for _, dir := range h.sibylDirs() {
		dirs = append(dirs, filepath.Join(dir, "plugins"))
	}
	if wigolo := os.Getenv("WIGOLO_PLUGINS_DIR"); wigolo != "" || h.UserDir != "" {
		dirs = append(dirs, h.expand(cmp.Or(wigolo, "~/.wigolo/plugins")))
	}
	return dirs
}

// exclusively runs change while no other process changes the home.
func (h *Home) exclusively(ctx context.Context, change func() error) error {
	lock := flock.New(filepath.Join(h.Dir, ".lock"), flock.SetPermissions(0o600))
	_, err := lock.TryLockContext(ctx, 5*time.Millisecond)
	if isReadOnly(err) || errors.Is(err, fs.ErrNotExist) {
		return unwritable("changed", err)
	}
	if err != nil {
		return fmt.Errorf("locking %s: %w", h.Dir, err)
	}
	defer lock.Close()
	if err := h.finishInstall(); err != nil {
		return err
	}
	return change()
}

// readFile decodes one of our files, and reports whether it has any content.
func readFile(path string, newestVersion int, into any, decode func(string, []byte, any) error) (bool, error) {
	data, err := jsonfile.Read(path)
	if err != nil || len(bytes.Trim(data, "\ufeff \t\r\n")) == 0 {
		return false, err
	}
	var head struct {
		Version int `json:"version"`
	}
	if jsonfile.Lenient(path, data, &head) == nil && head.Version > newestVersion {
		const tooNew = "%s is of format version %d, and this grotto reads up to %d"
		return false, abi.Errorf(abi.CodeInvalidInput, tooNew, path, head.Version, newestVersion).WithHint("upgrade grotto")
	}
	return true, decode(path, data, into)
}

func writeFile(path string, value any) error {
	data, err := jsonfile.Encode(value)
	if err != nil {
		return err
	}
	// People keep such files in a repository, and link to them.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return userfile.SaveFile(path, data)
}
