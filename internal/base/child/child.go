// Package child does work that cannot be stopped, or may crash, in a process
// that can be killed: this same program, entered from an init function with an
// empty environment.
package child

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

const (
	// maxMemoryBytes bounds a child's heap and stacks.
	maxMemoryBytes = 1 << 30
	maxStackBytes  = 128 << 20

	jobVariable = "GROTTO_CHILD"
	// exitMemory is a child's status when it reaches maxMemoryBytes.
	exitMemory = 3
)

// The ways in which a child fails.
var (
	ErrMemory  = errors.New("it took more than 1 GiB of memory")
	ErrCrashed = errors.New("it crashed")
)

// A Job is a function that runs in a child.
type Job[In, Out any] struct {
	name string
	// slots bounds the children at once.
	slots chan struct{}
}

// Define returns a job. Call it from an init function: in a child for that job,
// it does the work and exits.
func Define[In, Out any](name string, work func(In) Out) Job[In, Out] {
	if os.Getenv(jobVariable) == name {
		os.Exit(serve(work))
	}
	return Job[In, Out]{name, make(chan struct{}, maxAtOnce())}
}

// A Share bounds the children of one owner, so that it leaves others their turn at each job.
type Share chan struct{}

type shareKey struct{}

// NewShare returns one for an owner.
func NewShare() Share { return make(Share, maxAtOnce()/4) }

// Within returns a context under which jobs keep to the share. A nil share sets no bound.
func (s Share) Within(ctx context.Context) context.Context {
	if s == nil {
		return ctx
	}
	return context.WithValue(ctx, shareKey{}, s)
}

func maxAtOnce() int { return max(4, runtime.NumCPU()) }

// Run does the job, and returns the CPU time that it took. Once the child has
// started it has patience to finish, after which the error is late. If ctx ends, the error is its cause.
func (j Job[In, Out]) Run(ctx context.Context, in In, patience time.Duration, late error) (out Out, cpu time.Duration, err error) {
	share, _ := ctx.Value(shareKey{}).(Share)
	for _, slots := range []chan struct{}{share, j.slots} {
		if slots == nil {
			continue
		}
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
		case <-ctx.Done():
			return out, 0, context.Cause(ctx)
		}
	}
	self, err := os.Executable()
	if runtime.GOOS == "linux" {
		self = "/proc/self/exe" // It outlasts an upgrade of the program.
	} else if err != nil {
		return out, 0, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, late)
	defer cancel()
	var output bytes.Buffer
	command := exec.CommandContext(ctx, self)
	command.Env, command.Stdout = []string{jobVariable + "=" + j.name, "GOMAXPROCS=2"}, &output
	input, err := command.StdinPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return out, 0, err
	}
	_ = gob.NewEncoder(input).Encode(in) // If the child dies meanwhile, Wait says so.
	err = command.Wait()
	switch state := command.ProcessState; {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case state.ExitCode() == exitMemory:
		err = ErrMemory
	case err != nil || gob.NewDecoder(&output).Decode(&out) != nil:
		err = ErrCrashed
	}
	return out, command.ProcessState.UserTime() + command.ProcessState.SystemTime(), err
}

func serve[In, Out any](work func(In) Out) (status int) {
	// Ctrl-C reaches the whole group. The parent must see it first, or it would take our death for a crash.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	var in In
	if gob.NewDecoder(os.Stdin).Decode(&in) != nil {
		return 1
	}
	debug.SetMaxStack(maxStackBytes)
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(maxMemoryBytes / 2)
	go func() {
		// The pipe closes if the parent is killed.
		_, _ = os.Stdin.Read(make([]byte, 1))
		os.Exit(1)
	}()
	go func() {
		total := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
		for range time.Tick(10 * time.Millisecond) {
			if metrics.Read(total); total[0].Value.Uint64() > maxMemoryBytes {
				os.Exit(exitMemory)
			}
		}
	}()
	if gob.NewEncoder(os.Stdout).Encode(work(in)) != nil {
		return 1
	}
	return 0
}
