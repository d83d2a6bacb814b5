package main

import (
	"context"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/recording"
	"github.com/grotto-run/grotto/runtime"
)

// A take is the recording that run --record makes.
type take struct {
	// dir is the package's folder, and path the test's file, as the user typed them.
	dir, path string
	subject   recording.Subject
	// test is nil until the plugin's call has ended in a way that a test can expect.
	test     *recording.Test
	revealed []string
	isTaken  atomic.Bool
}

// checkTestPath fails, before anything is sent, for a path that plugin test would not read.
func checkTestPath(dir, path string) error {
	if recording.IsTestName(path) {
		return nil
	}
	return abi.Errorf(abi.CodeInvalidInput, "--record takes the path of a .har file, and not %.200q", path).
		WithHint("give one such as %s", advice.Quote(filepath.Join(dir, "tests", "first.har")))
}

// call makes the plugin's call, and records it.
func (t *take) call(ctx context.Context, engine *runtime.Engine, request runtime.Request) (runtime.Result, error) {
	if t.isTaken.Swap(true) {
		return runtime.Result{}, abi.Errorf(abi.CodeInvalidInput, "a test holds one call, and these options make several").
			WithHint("record it without them")
	}
	recorder, ctx := recording.NewRecorder(ctx)
	result, err := engine.Call(ctx, request)
	if recording.IsOutcome(err) {
		t.test, t.revealed = recorder.Finish(t.subject, request, result, err)
	}
	return result, err
}

// saveTake writes the test, and replays it at once, so that one which can never pass is found now.
func (a *app) saveTake(ctx context.Context) error {
	t := a.take
	if t.test == nil {
		a.console.Notef("Nothing was recorded.")
		return nil
	}
	// The names to ignore are the author's own, so they outlive a recording.
	if old, err := recording.Read(t.path); err == nil {
		t.test.Call.Ignore = old.Call.Ignore
	}
	if err := t.test.Write(t.path); err != nil {
		return err
	}
	a.console.Notef("Recorded %s. It holds what the services answered, so read it before you share it.", term.Line(t.path))
	if len(t.revealed) > 0 {
		a.console.Warn("the recording holds the value of " + strings.Join(t.revealed, ", "))
	}
	player, err := a.player(t.dir)
	if err != nil {
		return err
	}
	outcome, err := player.Replay(ctx, t.test)
	switch {
	case err != nil:
		a.console.Warn("the recording cannot be replayed:\n" + describeError(err))
	case len(outcome.Unrecorded) > 0:
		a.console.Warn("a replay makes other requests. If a parameter or a field differs each time, " +
			`list its name under "ignore" in the recording's "_grotto"` + "\n" + describeOutcome(outcome))
	case !outcome.Passed():
		a.console.Warn("a replay gives another result, so the test fails as it stands\n" + describeOutcome(outcome))
	}
	return nil
}
