//go:build linux || darwin

package userfile

import "golang.org/x/sys/unix"

// HasRoom reports whether a cache may add some bytes to the disk that holds dir. A cache
// leaves 256 MiB, or a tenth of a small disk, for the files that cannot be made again.
func HasRoom(dir string, bytes int64) bool {
	var disk unix.Statfs_t
	if unix.Statfs(dir, &disk) != nil || disk.Blocks == 0 {
		// The size is not known, so the write itself will tell.
		return true
	}
	blockBytes := int64(disk.Bsize) //nolint:unconvert // Its type differs between systems.
	free, size := int64(disk.Bavail)*blockBytes, int64(disk.Blocks)*blockBytes
	return free-bytes >= min(256<<20, size/10)
}
