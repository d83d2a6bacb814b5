//go:build linux || darwin

package userfile

import (
	"math"

	"golang.org/x/sys/unix"
)

// MaxOpen returns how many files and sockets this process may have open.
func MaxOpen() int {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}
