//go:build !unix

package userfile

import (
	"os"
	"time"
)

// isGuarded trusts the access list that a folder inherits from the user's profile.
func isGuarded(_, _ string) bool { return true }

// lockTemporary does nothing, since an open file could not be renamed on this system.
func lockTemporary(string) (unlock func(), err error) { return func() {}, nil }

// removeIfAbandoned goes by age, for want of a lock.
func removeIfAbandoned(path string) {
	if info, err := os.Lstat(path); err == nil && time.Since(info.ModTime()) > time.Hour {
		_ = os.RemoveAll(path)
	}
}
