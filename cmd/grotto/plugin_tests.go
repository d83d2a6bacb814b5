package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/recording"
)

func pluginTestCommand(a *app) *cobra.Command {
	var update bool
	command := &cobra.Command{
		Use:   "test [DIR]",
		Short: "Replay a package's recorded tests, with no network, key or grant",
		Args:  cobra.MaximumNArgs(1),
		Example: `  grotto run wiki holiday --approve --record wiki/tests/holiday.har
  grotto plugin test wiki`,
	}
	command.RunE = a.opened(func(ctx context.Context, args []string) error {
		return a.testPackage(ctx, append(args, ".")[0], update)
	})
	command.Flags().BoolVar(&update, "update", false, "accept the new results")
	return command
}

// player returns one for the package in a folder.
func (a *app) player(dir string) (recording.Player, error) {
	if err := a.state.Unlocked("test"); err != nil {
		return recording.Player{}, err
	}
	p, err := a.manager().PackageAt(dir)
	player := recording.Player{Name: p.Name, Dir: p.Dir, Pool: a.pool, Limits: a.limits}
	for _, ceiling := range a.state.Policies {
		player.Ceilings = append(player.Ceilings, ceiling.Limits)
	}
	return player, err
}

func (a *app) testPackage(ctx context.Context, dir string, update bool) error {
	player, err := a.player(dir)
	if err != nil {
		return err
	}
	paths, err := recording.Paths(dir)
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		path := filepath.Join(dir, "tests", "NAME.har")
		return abi.Errorf(abi.CodeNotFound, "%s has no tests", dir).
			WithHint("record one with: grotto run %s ARG… --record %s", advice.Quote(dir), advice.Quote(path))
	}
	failures := 0
	for _, path := range paths {
		verdict, details := replayFile(ctx, player, path, update)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if verdict == failed {
			failures++
		}
		if err := a.console.Print(fmt.Sprintf("%-7s %s\n%s", verdict, term.Line(path), indent(term.Clean(details)))); err != nil {
			return err
		}
	}
	if failures > 0 {
		a.console.Notef("%d of %d tests failed.", failures, len(paths))
		return errReported
	}
	return nil
}

// The verdicts on a test.
const (
	passed  = "ok"
	updated = "updated"
	failed  = "FAIL"
)

func replayFile(ctx context.Context, player recording.Player, path string, update bool) (verdict, details string) {
	test, err := recording.Read(path)
	if err != nil {
		return failed, describeError(err)
	}
	outcome, err := player.Replay(ctx, test)
	switch {
	case err != nil:
		return failed, describeError(err)
	case outcome.Passed():
		return passed, ""
	case len(outcome.Unrecorded) > 0:
		return failed, describeOutcome(outcome) + "hint: if the new request is right, record the test again with grotto run --record\n"
	case outcome.Updated == nil:
		return failed, describeError(outcome.Failure)
	case !update:
		return failed, describeOutcome(outcome) + "hint: if that is right, accept it with --update\n"
	}
	if err := outcome.Updated.Write(path); err != nil {
		return failed, describeError(err)
	}
	return updated, describeOutcome(outcome)
}

func describeError(err error) string {
	failure := advice.CommandLine.Explain(err)
	if failure.Hint == "" {
		return "error: " + failure.Message + "\n"
	}
	return "error: " + failure.Message + "\nhint: " + failure.Hint + "\n"
}

// describeOutcome says how a replay differed from its test.
func describeOutcome(outcome recording.Outcome) string {
	var text strings.Builder
	for _, request := range outcome.Unrecorded {
		text.WriteString("not recorded: " + request + "\n")
	}
	for _, request := range outcome.Unmade {
		text.WriteString("not made:     " + request + "\n")
	}
	// With no answer to a request, the result is beside the point.
	if len(outcome.Unrecorded) == 0 {
		text.WriteString(outcome.Diff)
		if outcome.Failure != nil && abi.AsError(outcome.Failure).Stack != "" {
			text.WriteString(strings.TrimRight(abi.AsError(outcome.Failure).Stack, "\n") + "\n")
		}
	}
	for _, message := range outcome.Logs {
		text.WriteString(message.Level + ": " + message.Text + "\n")
	}
	return text.String()
}

func indent(text string) string {
	var indented strings.Builder
	for line := range strings.Lines(text) {
		indented.WriteString("    " + line)
	}
	return indented.String()
}
