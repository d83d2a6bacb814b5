package child

import (
	"encoding/gob"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/grotto-run/grotto/internal/base/cputime"
)

// This file is the child's side.

const (
	// maxMemoryBytes bounds a child's heap and stacks.
	maxMemoryBytes = 1 << 30
	maxStackBytes  = 128 << 20
	// watchInterval is how often a child compares what it has used with its limits.
	watchInterval = 10 * time.Millisecond

	jobVariable = "GROTTO_CHILD"
)

// A child's exit statuses when it reaches a limit.
const (
	exitMemory = 3
	exitCPU    = 4
)

// An order is what a child reads.
type order[In any] struct {
	Input    In
	CPULimit time.Duration
}

// A delivery is what a child writes.
type delivery[Out any] struct {
	Output    Out
	ExemptCPU time.Duration
}

// exemption is the CPU time that this process has spent in [Exempt].
var exemption struct {
	isRunning atomic.Bool
	cpu       atomic.Int64
}

// Exempt runs work in a child whose CPU time is not held against its job. It is for
// what no input causes and later jobs gain from, such as compiling into a cache.
func Exempt(work func()) {
	exemption.isRunning.Store(true)
	began := cputime.Process()
	work()
	exemption.cpu.Add(int64(cputime.Process() - began))
	exemption.isRunning.Store(false)
}

func serve[In, Out any](work func(In) Out) (status int) {
	// Ctrl-C reaches the whole group. The parent must see it first, or it would take our death for a crash.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	var job order[In]
	if gob.NewDecoder(os.Stdin).Decode(&job) != nil {
		return 1
	}
	debug.SetMaxStack(maxStackBytes)
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(maxMemoryBytes / 2)
	go exitWithParent()
	go exitAtLimits(job.CPULimit)

	reply := delivery[Out]{Output: work(job.Input)}
	reply.ExemptCPU = time.Duration(exemption.cpu.Load())
	if gob.NewEncoder(os.Stdout).Encode(reply) != nil {
		return 1
	}
	return 0
}

// exitWithParent waits for the input pipe to close, which it does if the parent is killed.
func exitWithParent() {
	_, _ = os.Stdin.Read(make([]byte, 1))
	os.Exit(1)
}

func exitAtLimits(maxCPU time.Duration) {
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	for range time.Tick(watchInterval) {
		metrics.Read(memory)
		if memory[0].Value.Uint64() > maxMemoryBytes {
			os.Exit(exitMemory)
		}
		if maxCPU == 0 || exemption.isRunning.Load() {
			continue
		}
		if cputime.Process()-time.Duration(exemption.cpu.Load()) > maxCPU {
			os.Exit(exitCPU)
		}
	}
}
