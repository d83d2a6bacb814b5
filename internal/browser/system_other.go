//go:build !darwin && !(linux && (amd64 || arm64))

package browser

import (
	"errors"
	"os/exec"
	"time"
)

// isSupported is unset, so [Find] finds no browser and the rest is never called.
const isSupported = false

func startConfined(*exec.Cmd) (exited <-chan error, err error) { return nil, errors.ErrUnsupported }
func killGroup(int)                                            {}
func measureGroup(int) (cpu time.Duration, memoryBytes int)    { return 0, 0 }
