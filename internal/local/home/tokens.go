package home

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/userfile"
)

// Tokens returns the store of the user's tokens: a private file for each credential, replaced in one step.
func (h *Home) Tokens() abi.TokenStore { return tokenFiles{h} }

type tokenFiles struct{ home *Home }

// tokensDir returns the folder of the tokens of the package in a folder, or with "" of those that belong to none.
func (h *Home) tokensDir(packageDir string) string {
	if packageDir == "" {
		return filepath.Join(h.Dir, "tokens")
	}
	return filepath.Join(h.Dir, "tokens", fmt.Sprintf("package-%.12x", sha256.Sum256([]byte(packageDir))))
}

func (f tokenFiles) path(key abi.TokenKey) string {
	return filepath.Join(f.home.tokensDir(key.Package), key.ID+".json")
}

func (f tokenFiles) Load(_ context.Context, key abi.TokenKey) ([]byte, error) {
	stored, err := os.ReadFile(f.path(key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return stored, err
}

// Update holds a lock that the system frees if the process is killed.
func (f tokenFiles) Update(ctx context.Context, key abi.TokenKey, change func([]byte) ([]byte, error)) error {
	dir := f.home.tokensDir(key.Package)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// A refresh token must not be used up where its successor cannot be written.
	if err := userfile.WriteFile(filepath.Join(dir, ".writable"), []byte("yes\n")); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, key.ID+".lock"), flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	stored, err := f.Load(ctx, key)
	if err != nil {
		return err
	}
	changed, err := change(stored)
	if err != nil || changed == nil {
		return err
	}
	return userfile.SaveFile(f.path(key), changed)
}
