package term

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/grotto-run/grotto/abi"
)

// Interactive reports whether someone is typing at standard input.
func (c *Console) Interactive() bool { return c.onTerminal(c.In) }

// Confirm asks a question, and returns nil only if the user says yes. With no
// terminal it refuses, and names the --yes flag.
func (c *Console) Confirm(ctx context.Context, question string) error {
	if !c.Interactive() {
		return abi.Errorf(abi.CodePermissionDenied, "this needs your consent, and there is no terminal to ask on").
			WithHint("to agree to the above, run the command again with --yes")
	}
	c.Progress("")
	fmt.Fprintf(c.Err, "%s [y/N] ", Line(question))
	// A terminal hands over one line a read, so no later answer is lost in the buffer.
	line := bufio.NewScanner(c.Input(ctx))
	if !line.Scan() {
		fmt.Fprintln(c.Err)
	}
	if answer := strings.ToLower(strings.TrimSpace(line.Text())); answer == "y" || answer == "yes" {
		return nil
	}
	return abi.Errorf(abi.CodeCanceled, "not agreed to, so nothing was changed")
}

// Input returns standard input as a reader that fails as soon as ctx ends.
func (c *Console) Input(ctx context.Context) io.Reader { return interruptible{ctx, c.In} }

type interruptible struct {
	ctx    context.Context
	source io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	// An abandoned read may still finish, so it gets a buffer of its own.
	const maxReadBytes = 64 << 10
	buffer := make([]byte, min(len(p), maxReadBytes))
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = r.source.Read(buffer)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(p, buffer[:n]), err
	case <-r.ctx.Done():
		return 0, abi.Errorf(abi.CodeCanceled, "interrupted")
	}
}
