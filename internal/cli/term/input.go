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
	answer, _ := c.Ask(ctx, question+" [y/N]") // No answer is a no.
	if answer = strings.ToLower(answer); answer == "y" || answer == "yes" {
		return nil
	}
	return abi.Errorf(abi.CodeCanceled, "not agreed to, so nothing was changed")
}

// Ask prints a question, and returns the line that the user types, without the space around it.
func (c *Console) Ask(ctx context.Context, question string) (string, error) {
	c.Progress("")
	fmt.Fprintf(c.Err, "%s ", Line(question))
	// It reads a byte at a time, so that no later answer is lost in a buffer.
	line := bufio.NewScanner(byteByByte{c.Input(ctx)})
	if !line.Scan() {
		fmt.Fprintln(c.Err)
		return "", abi.Errorf(abi.CodeCanceled, "not answered, so nothing was changed")
	}
	return strings.TrimSpace(line.Text()), nil
}

type byteByByte struct{ io.Reader }

func (r byteByByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(1, len(p))]) }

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
