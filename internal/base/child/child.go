// Package child does work that cannot be stopped, or may crash, in a process
// that can be killed. That process is this same program, entered from an init
// function with an empty environment.
package child

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/cputime"
)

// sharedWaitFactor is how many times its patience a child in a [Share] may take by the clock.
const sharedWaitFactor = 6

// The ways in which a child's input can make it fail.
var (
	ErrMemory  = errors.New("it took more than 1 GiB of memory")
	ErrCrashed = errors.New("it crashed")
)

// A Job is a function that runs in a child.
type Job[In, Out any] struct {
	name  string
	slots Slots
}

// Define returns a job. Call it from an init function: in a child for that job,
// it does the work and exits.
func Define[In, Out any](name string, work func(In) Out) Job[In, Out] {
	if os.Getenv(jobVariable) == name {
		os.Exit(serve(work))
	}
	return Job[In, Out]{name, NewSlots()}
}

// A cpuLimit is the CPU time that a child may take, and the error if it takes more. Zero sets no limit.
type cpuLimit struct {
	time     time.Duration
	exceeded error
}

type cpuLimitKey struct{}

// WithCPULimit returns a context under which a child is stopped once it has
// computed for limit, and its job fails with exceeded. See also [Exempt].
func WithCPULimit(ctx context.Context, limit time.Duration, exceeded error) context.Context {
	return context.WithValue(ctx, cpuLimitKey{}, cpuLimit{max(limit, 1), exceeded})
}

// Run does the job, and returns the CPU time that it took. If ctx ends, the error is its cause.
//
// Once the child has started it has patience to finish, after which the error is late.
// In a [Share], patience counts the child's CPU time, since a busy server makes it wait.
//
// If the child fails for a cause other than its input, the error has [abi.CodeOverloaded].
func (j Job[In, Out]) Run(
	ctx context.Context, in In, patience time.Duration, late error,
) (out Out, cpu time.Duration, err error) {
	release, err := j.slots.Take(ctx)
	if err != nil {
		return out, 0, err
	}
	defer release()

	limit, _ := ctx.Value(cpuLimitKey{}).(cpuLimit)
	if isShared(ctx) {
		if limit.time == 0 || patience < limit.time {
			limit = cpuLimit{patience, late}
		}
		patience *= sharedWaitFactor
		late = overloaded("the cores were too busy for the %s process to finish", j.name)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, late)
	defer cancel()
	out, cpu, err = j.runProcess(ctx, in, limit, isShared(ctx))
	cputime.Add(ctx, cpu)
	return out, cpu, err
}

func (j Job[In, Out]) runProcess(
	ctx context.Context, in In, limit cpuLimit, isBackground bool,
) (out Out, cpu time.Duration, err error) {
	self, err := ownProgram()
	if err != nil {
		return out, 0, err
	}
	var output bytes.Buffer
	var lastWords head
	command := exec.CommandContext(ctx, self)
	command.Env = []string{jobVariable + "=" + j.name, "GOMAXPROCS=2"}
	command.Stdout, command.Stderr = &output, &lastWords
	input, err := start(command, isBackground)
	if ctx.Err() != nil && err != nil {
		return out, 0, context.Cause(ctx)
	}
	if err != nil {
		return out, 0, overloaded("the %s process could not be started: %w", j.name, err)
	}
	// If the child dies meanwhile, Wait says so.
	_ = gob.NewEncoder(input).Encode(order[In]{Input: in, CPULimit: limit.time})
	err = command.Wait()

	state := command.ProcessState
	cpu = state.UserTime() + state.SystemTime()
	if err == nil && ctx.Err() == nil {
		var reply delivery[Out]
		if gob.NewDecoder(&output).Decode(&reply) != nil {
			return out, cpu, ErrCrashed
		}
		return reply.Output, max(cpu-reply.ExemptCPU, 0), nil
	}
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case state.ExitCode() == exitMemory:
		err = ErrMemory
	case state.ExitCode() == exitCPU && limit.time > 0:
		err = limit.exceeded
	case wasKilled(state):
		err = overloaded("the %s process was killed, perhaps because the system ran out of memory", j.name)
	case lastWords.tellOfShortage() && hasAddressLimit():
		err = abi.Errorf(abi.CodeOverloaded, "the %s process ran out of virtual memory", j.name).
			WithHint("raise the limit on virtual memory, or lift it with: ulimit -v unlimited")
	default:
		err = ErrCrashed
	}
	return out, cpu, err
}

func ownProgram() (string, error) {
	if runtime.GOOS == "linux" {
		// Unlike the program's own path, this outlasts an upgrade.
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

func start(command *exec.Cmd, isBackground bool) (input io.Writer, err error) {
	input, err = command.StdinPipe()
	if err != nil {
		return nil, err
	}
	if isBackground {
		return input, startAtLowPriority(command)
	}
	return input, command.Start()
}

func overloaded(format string, args ...any) error {
	return abi.Errorf(abi.CodeOverloaded, "%w", fmt.Errorf(format, args...)).WithHint("try again")
}

// A head keeps the first bytes that are written to it.
type head struct{ text []byte }

func (h *head) Write(data []byte) (int, error) {
	const maxBytes = 512
	h.text = append(h.text, data[:min(len(data), maxBytes-len(h.text))]...)
	return len(data), nil
}

// tellOfShortage reports whether the text is what Go's runtime prints when the system refuses it memory.
func (h *head) tellOfShortage() bool {
	for _, phrase := range []string{"out of memory", "cannot allocate memory", "failed to reserve", "pthread_create"} {
		if strings.Contains(string(h.text), phrase) {
			return true
		}
	}
	return false
}
