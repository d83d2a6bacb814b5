//go:build unix

package userfile

import (
	"os"
	"syscall"
)

// isGuarded reports whether dir is this user's alone, in a parent where others cannot replace it.
func isGuarded(parent, dir string) bool {
	outer, err := os.Stat(parent)
	if err != nil || outer.Mode()&0o002 != 0 && outer.Mode()&os.ModeSticky == 0 {
		return false
	}
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir() && info.Mode()&0o077 == 0 && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}
