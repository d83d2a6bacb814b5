//go:build linux || darwin

// Package cputime reads the CPU clock of a thread.
package cputime

import (
	"time"

	"golang.org/x/sys/unix"
)

// Thread returns the time that the calling thread has spent computing. Two
// readings compare only if the goroutine was locked to its thread between them.
func Thread() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // Both systems have this clock.
	return time.Duration(now.Nano())
}
