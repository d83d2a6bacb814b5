//go:build unix

package userfile

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// isGuarded reports whether dir is this user's alone, in a parent where others cannot replace it.
func isGuarded(parent, dir string) bool {
	outer, err := os.Stat(parent)
	if err != nil {
		return false
	}
	anyoneCanReplace := outer.Mode()&0o002 != 0 && outer.Mode()&os.ModeSticky == 0
	info, err := os.Lstat(dir)
	if err != nil || anyoneCanReplace {
		return false
	}
	isOurs := int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
	return info.IsDir() && info.Mode()&0o077 == 0 && isOurs
}

// openToLock follows no link, and does not wait for the other end of a pipe.
func openToLock(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
}

// lockTemporary fails with [os.ErrNotExist] if a sweep came first.
func lockTemporary(path string) (unlock func(), err error) {
	file, err := openToLock(path)
	if err != nil {
		return nil, err
	}
	// On a file system that has no locks, a sweep cannot take one either, and removes nothing.
	err = unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return nil, errors.Join(os.ErrNotExist, file.Close())
	}
	if _, err := os.Lstat(path); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() { file.Close() }, nil
}

func removeIfAbandoned(path string) {
	file, err := openToLock(path)
	if err != nil {
		return
	}
	defer file.Close()
	if unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
		_ = os.RemoveAll(path)
	}
}
