//go:build linux || darwin

package cputime

import (
	"time"

	"golang.org/x/sys/unix"
)

// Thread returns the time that the calling thread has spent computing. Two
// readings compare only if the goroutine was locked to its thread between them.
func Thread() time.Duration { return read(unix.CLOCK_THREAD_CPUTIME_ID) }

// Process returns the time that all the threads of this process have spent computing.
func Process() time.Duration { return read(unix.CLOCK_PROCESS_CPUTIME_ID) }

func read(clock int32) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(clock, &now) // Both systems have both clocks.
	return time.Duration(now.Nano())
}
