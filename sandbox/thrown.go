package sandbox

import (
	"errors"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hostfn"
)

const (
	// maxCauses bounds the host errors that are remembered for a run.
	maxCauses = 256
	// maxThrownBytes bounds each text of a [Thrown].
	maxThrownBytes = 4 << 10
)

// A Thrown is what a guest threw. Its texts are the guest's, and may lie.
type Thrown struct {
	// Message is such as "TypeError: x is not a function".
	Message string
	// Stack has a line for each frame, as QuickJS writes them.
	Stack string
	// Cause is the error of a host function, if that is what was thrown or its cause.
	Cause error
}

// Error returns the message.
func (t *Thrown) Error() string { return t.Message }

// Unwrap returns the cause.
func (t *Thrown) Unwrap() error { return t.Cause }

// A hostError is an error on its way into the guest.
type hostError struct {
	Name    string   `json:"name"`
	Message string   `json:"message"`
	Code    abi.Code `json:"code,omitempty"`
	// Cause is one more than its index in the run's causes, or zero.
	Cause int `json:"cause"`
}

func (r *run) describe(err error) hostError {
	described := hostError{Name: "Error", Message: err.Error()}
	if exception, ok := errors.AsType[*hostfn.Exception](err); ok {
		described.Name = exception.Name
	}
	if known, ok := errors.AsType[*abi.Error](err); ok {
		described.Code = known.Code
		if len(r.causes) < maxCauses {
			r.causes = append(r.causes, err)
			described.Cause = len(r.causes)
		}
	}
	return described
}

// thrown reads the arguments (message, stack, cause).
func (r *run) thrown(args hostfn.Args) *Thrown {
	thrown := &Thrown{Message: shorten(args.String(0)), Stack: shorten(args.String(1))}
	if cause := args.Int(2); cause > 0 && cause <= len(r.causes) {
		thrown.Cause = r.causes[cause-1]
	}
	return thrown
}

func shorten(text string) string {
	if len(text) <= maxThrownBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxThrownBytes], "") + "…"
}
