//go:build !linux && !darwin

// Package cputime reads the CPU clock of a thread.
package cputime

import "time"

var start = time.Now()

// Thread returns elapsed time, since this system has no fine CPU clock for a thread.
func Thread() time.Duration { return time.Since(start) }
