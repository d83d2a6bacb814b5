package home

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/pack"
)

// An install writes the files to a pending folder, then the lock file, and then
// moves the files into place. Writing the lock file is the step that counts:
// whoever next finds the pending folder finishes the move if the lock names its
// hash, and otherwise deletes it.

func (h *Home) pendingDir() string { return filepath.Join(h.PluginsDir, ".pending") }

func (h *Home) finishInstall() error {
	if !exists(h.pendingDir()) {
		return nil
	}
	pins, err := h.ReadLock(h.LockPath())
	if err != nil {
		return err
	}
	staged, _ := os.ReadDir(h.pendingDir())
	for _, entry := range staged {
		from := filepath.Join(h.pendingDir(), entry.Name())
		if files, err := pack.Read(from); err != nil || pack.Hash(files) != pins[entry.Name()].Hash {
			continue
		}
		if err := h.discard(entry.Name()); err != nil {
			return err
		}
		if err := os.Rename(from, filepath.Join(h.PluginsDir, entry.Name())); err != nil {
			return err
		}
	}
	// What cannot be deleted now, as on Windows while it is open, is in nobody's way.
	_ = os.RemoveAll(h.pendingDir())
	return nil
}

// discard moves a package, if there is one, to where finishInstall will delete it.
func (h *Home) discard(name string) error {
	path := filepath.Join(h.PluginsDir, name)
	if !exists(path) {
		return nil
	}
	if err := os.MkdirAll(h.pendingDir(), 0o700); err != nil {
		return err
	}
	bin, err := os.MkdirTemp(h.pendingDir(), ".old")
	if err != nil {
		return err
	}
	return os.Rename(path, filepath.Join(bin, name))
}

// CheckFree fails if the home already has something of a name.
func (h *Home) CheckFree(name string) error {
	if exists(filepath.Join(h.PluginsDir, name)) {
		return abi.Errorf(abi.CodeInvalidInput, "there is already a package %q in %s", name, h.PluginsDir).
			WithHint("update it with grotto plugin update, remove it first, or give this one another name with --name")
	}
	return nil
}

// Install puts a package in the home. replaces is the pin that the user was shown, or nil for a new package.
func (h *Home) Install(ctx context.Context, name string, files pack.Files, pin Pin, replaces *Pin) error {
	return h.exclusively(ctx, func() error {
		pins, err := h.ReadLock(h.LockPath())
		if err != nil {
			return err
		}
		if err := h.claim(ctx, name, pins[name], replaces); err != nil {
			return err
		}
		pins[name] = pin
		err = h.writePending(name, files)
		if err == nil {
			err = h.writeLock(pins)
		}
		return errors.Join(err, h.finishInstall())
	})
}

// claim fails unless a name is free, or has the pin that is to be replaced. A new package inherits nothing from an earlier one.
func (h *Home) claim(ctx context.Context, name string, held Pin, replaces *Pin) error {
	if replaces != nil {
		if !reflect.DeepEqual(held, *replaces) {
			return abi.Errorf(abi.CodeInvalidInput, "another command changed %s meanwhile", name).WithHint("try again")
		}
		return nil
	}
	if err := h.CheckFree(name); err != nil {
		return err
	}
	return h.forget(ctx, filepath.Join(h.PluginsDir, name))
}

func (h *Home) writePending(name string, files pack.Files) error {
	dir := filepath.Join(h.pendingDir(), name)
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return pack.Write(dir, files)
}

// Link puts a link to a package's folder in the home, with a grant.
func (h *Home) Link(ctx context.Context, name, dir string, grant abi.Grant) error {
	return h.exclusively(ctx, func() error {
		if err := h.CheckFree(name); err != nil {
			return err
		}
		if err := os.Symlink(dir, filepath.Join(h.PluginsDir, name)); err != nil {
			return err
		}
		return h.editGrants(func(file *grantsFile) error {
			file.enable(dir)
			file.Grants[dir] = grant
			return nil
		})
	})
}

// Owns reports whether a package of a name is the home's own, to delete.
func (h *Home) Owns(name string) bool {
	return name == filepath.Base(name) && name[0] != '.' && exists(filepath.Join(h.PluginsDir, name))
}

// Remove deletes a package of the home, or only the link to it, with its pin and its grant.
func (h *Home) Remove(ctx context.Context, name, dir string) error {
	return h.exclusively(ctx, func() error {
		pins, err := h.ReadLock(h.LockPath())
		if err == nil {
			err = h.forget(ctx, dir)
		}
		if err == nil {
			err = h.discard(name)
		}
		if _, pinned := pins[name]; pinned && err == nil {
			delete(pins, name)
			err = h.writeLock(pins)
		}
		return errors.Join(err, h.finishInstall())
	})
}
