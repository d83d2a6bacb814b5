package home

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/jsonfile"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/policy"
)

// A Pin is an added package: where it came from, its very files and its grant.
// A callee that is in the home is named in it by its folder, so that it holds on any machine.
type Pin struct {
	// Source is a git URL or the path of a folder.
	Source string    `json:"source"`
	Ref    string    `json:"ref,omitempty"`
	Path   string    `json:"path,omitempty"`
	Commit string    `json:"commit,omitempty"`
	Hash   string    `json:"hash"`
	Grant  abi.Grant `json:"grant,omitzero"`
}

type lockFile struct {
	Version  int            `json:"version"`
	Packages map[string]Pin `json:"packages"`
}

// grantsFile holds, by real path, what the lock file does not.
type grantsFile struct {
	Version  int                  `json:"version"`
	Grants   map[string]abi.Grant `json:"grants"`
	Disabled []string             `json:"disabled,omitempty"`
}

// ReadLock returns the packages of a lock file, which must exist unless it is the home's own.
func (h *Home) ReadLock(path string) (map[string]Pin, error) {
	var file lockFile
	if found, err := readFile(path, grantsVersion, &file, jsonfile.Strict); err != nil {
		return nil, err
	} else if !found && path != h.LockPath() {
		return nil, abi.Errorf(abi.CodeNotFound, "the lock file %s is missing or empty", path)
	}
	pins := map[string]Pin{}
	for name, pin := range file.Packages {
		err := pack.CheckName(name)
		if err == nil && (!policy.IsEmptyGrant(pin.Grant) || len(pin.Grant.Settings) > 0) {
			err = policy.CheckGrant(pin.Grant)
		}
		if err == nil && (pin.Hash == "" || pin.Source == "") {
			err = abi.Errorf(abi.CodeInvalidInput, "it has no hash or no source")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %.80q: %w", path, name, err)
		}
		pin.Grant = moveCallees(pin.Grant, func(folder string) string {
			if pack.CheckName(folder) == nil {
				return filepath.Join(h.PluginsDir, folder)
			}
			return folder
		})
		pins[name] = pin
	}
	return pins, nil
}

func (h *Home) writeLock(pins map[string]Pin) error {
	file := lockFile{grantsVersion, map[string]Pin{}}
	for name, pin := range pins {
		pin.Grant = moveCallees(pin.Grant, func(path string) string {
			if filepath.Dir(path) == h.PluginsDir {
				return filepath.Base(path)
			}
			return path
		})
		file.Packages[name] = pin
	}
	return writeFile(h.LockPath(), file)
}

func moveCallees(grant abi.Grant, move func(string) string) abi.Grant {
	grant.Callees = maps.Clone(grant.Callees)
	for entry, callee := range grant.Callees {
		grant.Callees[entry] = abi.Callee{Plugin: callee.Plugin, Package: move(callee.Package)}
	}
	return grant
}

func (h *Home) readGrants() (file grantsFile, err error) {
	if _, err = readFile(h.grantsPath(), grantsVersion, &file, jsonfile.Strict); err != nil {
		return file, err
	}
	grants := map[string]abi.Grant{}
	for dir, grant := range file.Grants {
		if err := policy.CheckGrant(grant); err != nil {
			return file, fmt.Errorf("%s: %s: %w", h.grantsPath(), dir, err)
		}
		grants[dir] = grant
	}
	return grantsFile{grantsVersion, grants, file.Disabled}, nil
}

// pinName returns the name under which the package in a folder would be pinned.
func (h *Home) pinName(dir string) string {
	if filepath.Dir(dir) != h.PluginsDir {
		return ""
	}
	return filepath.Base(dir)
}

// EditGrant changes the grant of the package in a folder. If the package was
// added and hash is not empty, that must still be its hash.
func (h *Home) EditGrant(ctx context.Context, dir, hash string, edit func(abi.Grant) (abi.Grant, error)) error {
	return h.exclusively(ctx, func() error {
		pins, err := h.ReadLock(h.LockPath())
		if err != nil {
			return err
		}
		if pin, ok := pins[h.pinName(dir)]; ok {
			if hash != "" && hash != pin.Hash {
				return abi.Errorf(abi.CodeInvalidPlugin, "the package's files are not those that were installed").
					WithHint("run grotto plugin sync, and try again")
			}
			if pin.Grant, err = edit(pin.Grant); err != nil {
				return err
			}
			pins[h.pinName(dir)] = pin
			return h.writeLock(pins)
		}
		return h.editGrants(func(file *grantsFile) (err error) {
			file.Grants[dir], err = edit(file.Grants[dir])
			if policy.IsEmptyGrant(file.Grants[dir]) && file.Grants[dir].Plugins == nil && len(file.Grants[dir].Settings) == 0 {
				delete(file.Grants, dir)
			}
			return err
		})
	})
}

func (h *Home) editGrants(edit func(*grantsFile) error) error {
	file, err := h.readGrants()
	if err == nil {
		err = edit(&file)
	}
	if err != nil {
		return err
	}
	return writeFile(h.grantsPath(), file)
}

// SetDisabled says whether the package in a folder is left out.
func (h *Home) SetDisabled(ctx context.Context, dir string, disabled bool) error {
	return h.exclusively(ctx, func() error {
		return h.editGrants(func(file *grantsFile) error {
			file.enable(dir)
			if disabled {
				file.Disabled = append(file.Disabled, dir)
			}
			return nil
		})
	})
}

func (f *grantsFile) enable(dir string) {
	f.Disabled = slices.DeleteFunc(f.Disabled, func(other string) bool { return other == dir })
}

// forget drops all that is recorded of a folder, so that its next occupant inherits none of it.
func (h *Home) forget(ctx context.Context, dir string) error {
	if dir != "" {
		if err := h.ClearStorage(ctx, dir); err != nil {
			return err
		}
		if err := os.RemoveAll(h.tokensDir(dir)); err != nil {
			return err
		}
	}
	return h.editGrants(func(file *grantsFile) error {
		file.enable(dir)
		delete(file.Grants, dir)
		return nil
	})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
