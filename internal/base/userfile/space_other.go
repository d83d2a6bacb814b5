//go:build !linux && !darwin

package userfile

// HasRoom reports whether a cache may add some bytes to a disk. On this system the write itself tells.
func HasRoom(string, int64) bool { return true }
