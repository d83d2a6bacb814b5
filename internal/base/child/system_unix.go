//go:build linux || darwin

package child

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// lowPriority is a nice value that gets about a tenth of a core which something else wants too.
const lowPriority = 10

func startAtLowPriority(command *exec.Cmd) error {
	// On Linux each thread has its own priority, and only a process group names them all.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		return err
	}
	lowerPriority(command.Process.Pid)
	return nil
}

func lowerPriority(group int) {
	// This fails only if the group has ended, or its priority is lower already.
	_ = unix.Setpriority(unix.PRIO_PGRP, group, lowPriority)
}

// wasKilled reports whether something outside a process ended it.
func wasKilled(state *os.ProcessState) bool {
	status := state.Sys().(syscall.WaitStatus)
	return status.Signaled() && status.Signal() == syscall.SIGKILL
}

func hasAddressLimit() bool {
	var limit unix.Rlimit
	return unix.Getrlimit(unix.RLIMIT_AS, &limit) == nil && limit.Cur != unix.RLIM_INFINITY
}
