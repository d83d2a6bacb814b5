// Grotto gives people and AI agents the web, through plugins that nobody has to trust.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/reply"
)

// errReported is a failure that the command has printed for itself.
var errReported = errors.New("reported")

// errInterrupted is that of a command that has printed what it had when it was interrupted.
var errInterrupted = errors.New("interrupted")

// statusInterrupted is what shells report for a program that Ctrl-C has ended.
const statusInterrupted = 130

func main() {
	putOffFirstCollection()
	os.Exit(run(&app{console: term.Standard()}, os.Args[1:]))
}

// putOffFirstCollection lets the heap reach 16 MiB, and not 4, before it is first collected. Most commands end sooner.
func putOffFirstCollection() {
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(400)
		runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
}

func run(a *app, args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the program at once.
	context.AfterFunc(ctx, stop)
	a.args = args
	root := rootCommand(a)
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	a.close()
	if err == nil {
		return 0
	} else if errors.Is(err, errReported) {
		return 1
	} else if errors.Is(err, errInterrupted) {
		return statusInterrupted
	}
	if !a.started && abi.AsError(err).Code == abi.CodeInternal {
		err = abi.Errorf(abi.CodeInvalidInput, "%w", err).WithHint("Usage: %s\nsee %s --help", command.UseLine(), command.CommandPath())
	}
	err = advice.CommandLine.Explain(err)
	// The flag counts even if an earlier one could not be read.
	if a.json || !a.started && slices.Contains(args, "--json") {
		_ = a.console.JSON(reply.FailureOf(err)) // The status says that it failed, whatever becomes of this.
	} else {
		a.console.Error(err)
	}
	return 1
}

func rootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:     "grotto",
		Short:   "Search, fetch, parse and ask the web, through plugins that nobody has to trust",
		Version: version(),
		Example: `  grotto search rust async traits
  grotto fetch https://example.com/ --max-chars 4000
  grotto ask https://example.com/ what is it for
  grotto plugin add https://example.com/team/wiki-engine.git`,
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRun: func(*cobra.Command, []string) { a.started = true },
	}
	root.SetVersionTemplate("grotto {{.Version}}\n")
	root.SetOut(a.console.Out)
	root.SetErr(a.console.Err)
	flags := root.PersistentFlags()
	flags.Var(durationFlag{&a.limits.TimeoutMs}, "timeout", "time for a call, in all (default 30s; ask: 2m)")
	flags.Var(durationFlag{&a.limits.CPUMs}, "cpu", "CPU time for a plugin's call (default 10s)")
	flags.Var(sizeFlag{&a.limits.MemoryMiB}, "memory", "memory for a plugin's call (default 128MiB)")
	flags.StringArrayVar(&a.policyFiles, "policy", nil, "a policy `file`, which holds as well as the system's")
	root.AddCommand(searchCommand(a), fetchCommand(a), parseCommand(a), askCommand(a), crawlCommand(a), cacheCommand(a),
		toolCommand(a), runCommand(a), pluginCommand(a),
		auditCommand(a), mcpCommand(a), serveCommand(a), tenantCommand(a),
		setupCommand(a), uninstallCommand(a), doctorCommand(a), versionCommand(a))
	return root
}

// group returns a command that only holds others, and fails for one that it does not.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(c *cobra.Command, _ []string) error { return c.Help() }}
	command.AddCommand(commands...)
	return command
}
