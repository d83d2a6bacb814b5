//go:build !linux && !darwin

package cputime

import "time"

var start = time.Now()

// Thread returns elapsed time, since this system has no fine CPU clock for a thread.
func Thread() time.Duration { return time.Since(start) }

// Process returns elapsed time too.
func Process() time.Duration { return time.Since(start) }
