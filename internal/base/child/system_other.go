//go:build !linux && !darwin

package child

import (
	"os"
	"os/exec"
)

// startAtLowPriority starts the command at the usual priority, on this system.
func startAtLowPriority(command *exec.Cmd) error { return command.Start() }

func wasKilled(*os.ProcessState) bool { return false }

func hasAddressLimit() bool { return false }

func lowerPriority(int) {}
