//go:build !linux && !darwin

package userfile

import "math"

// MaxOpen returns how many files and sockets this process may have open.
func MaxOpen() int { return math.MaxInt32 }
