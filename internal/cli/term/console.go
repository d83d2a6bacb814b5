// Package term is how grotto's commands talk to the user.
//
// Results go to standard output: byte for byte into a pipe, and neutralised on
// a terminal. All else goes to standard error, and is always neutralised. A
// line that a plugin wrote never starts at the margin there, so it cannot pass
// for one of grotto's.
package term

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"golang.org/x/term"

	"github.com/grotto-run/grotto/abi"
)

// A Console is a command's three streams. Its output methods are safe for concurrent use.
type Console struct {
	In       io.Reader
	Out, Err io.Writer
	// IsTerminal reports whether one of the streams is a terminal. Nil means that none is.
	IsTerminal func(stream any) bool

	mu          sync.Mutex
	statusWidth int // of the progress line now shown
}

// Standard returns the console of the process.
func Standard() *Console {
	return &Console{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, IsTerminal: func(stream any) bool {
		file, ok := stream.(*os.File)
		return ok && term.IsTerminal(int(file.Fd()))
	}}
}

func (c *Console) onTerminal(stream any) bool { return c.IsTerminal != nil && c.IsTerminal(stream) }

// Result prints text and a line break on standard output.
func (c *Console) Result(text string) error { return c.Print(text + "\n") }

// Print prints part of a result on standard output.
func (c *Console) Print(text string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.onTerminal(c.Out) {
		c.clearStatus()
		text = Clean(text)
	}
	_, err := io.WriteString(c.Out, text)
	return err
}

// JSON prints a value as a result of one line.
func (c *Console) JSON(value any) error {
	line, err := JSONLine(value)
	if err != nil {
		return err
	}
	return c.Result(line)
}

// JSONLine returns what [Console.JSON] prints, without the line break.
func JSONLine(value any) (string, error) {
	// Scripts read this output, so it keeps the older rules for empty values.
	line, err := json.Marshal(value, jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false), json.WithMarshalers(withExtraFields))
	return string(line), err
}

// withExtraFields writes a search result's extra fields beside its others, where its engine put them.
var withExtraFields = json.MarshalToFunc(func(encoder *jsontext.Encoder, result abi.SearchResult) error {
	return json.MarshalEncode(encoder, struct {
		abi.SearchResult
		Others jsontext.Value `json:",embed"`
	}{result, jsontext.Value(result.Extra)})
})

// Table prints rows as a result in aligned columns, with each cell neutralised.
func (c *Console) Table(rows [][]string) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Line(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	var lines []string
	for line := range strings.Lines(text.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return c.Result(strings.Join(lines, "\n"))
}

// Notef prints a line on standard error. Pass untrusted arguments through [Line].
func (c *Console) Notef(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clearStatus()
	fmt.Fprintln(c.Err, Clean(fmt.Sprintf(format, args...)))
}

// Warn tells of something that did not fail the command.
func (c *Console) Warn(text string) { c.Notef("%s", Labelled("warning", text)) }

// Log prints what a plugin wrote to its console, with its name on every line.
func (c *Console) Log(plugin, text string) {
	prefix := "[" + Line(plugin) + "] "
	c.Notef("%s", prefix+strings.ReplaceAll(text, "\n", "\n"+prefix))
}

// Error prints an error and its hint.
func (c *Console) Error(err error) {
	failure := abi.AsError(err)
	c.Notef("%s", Labelled("error", failure.Message))
	// The message ends with the place of a lone frame.
	if strings.Contains(failure.Stack, "\n") {
		c.Notef("%s", Clean(failure.Stack))
	}
	if failure.Hint != "" {
		c.Notef("%s", Labelled("hint", failure.Hint))
	}
}

// Labelled returns neutralised text after a label, with its later lines indented.
func Labelled(label, text string) string {
	return label + ": " + strings.ReplaceAll(Clean(strings.TrimRight(text, "\n")), "\n", "\n  ")
}

// Progress shows what is going on, if standard error is a terminal, until
// anything else is printed there. An empty activity only clears the last one.
func (c *Console) Progress(activity string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clearStatus()
	if activity != "" && c.onTerminal(c.Err) {
		c.statusWidth, _ = io.WriteString(c.Err, Line(activity))
	}
}

// clearStatus uses spaces, since not every Windows console takes escape sequences.
func (c *Console) clearStatus() {
	if c.statusWidth > 0 {
		fmt.Fprintf(c.Err, "\r%*s\r", c.statusWidth, "")
		c.statusWidth = 0
	}
}
