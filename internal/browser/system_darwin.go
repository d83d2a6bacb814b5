package browser

import (
	"os/exec"
	"syscall"
	"time"
)

const isSupported = true

// startConfined starts a command in a process group of its own. A sandbox of ours would keep Chromium from
// starting its own, so here only its flags keep it off the network.
func startConfined(command *exec.Cmd) (exited <-chan error, err error) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		return nil, err
	}
	outcome := make(chan error, 1)
	go func() { outcome <- command.Wait() }()
	return outcome, nil
}

func killGroup(leader int) { _ = syscall.Kill(-leader, syscall.SIGKILL) } // It may have ended.

// measureGroup finds nothing, since only cgo can read another process's use here. The call's time still bounds it.
func measureGroup(int) (cpu time.Duration, memoryBytes int) { return 0, 0 }
