package main

import (
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/cli/agents"
	"github.com/grotto-run/grotto/internal/cli/term"
)

func setupCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "setup",
		Short: "Tell coding agents how to use grotto, and print the entry for an MCP client",
		Args:  cobra.NoArgs,
	}
	chosen := targetFlags(command)
	command.RunE = func(*cobra.Command, []string) error {
		targets, err := chosen()
		if err != nil {
			return err
		}
		if err := a.editEach(targets, agents.Target.Add, "Added grotto's instructions to %s."); err != nil {
			return err
		}
		return a.printEntries(targets)
	}
	return command
}

// printEntries prints the settings that give the agents the MCP tools, once for each form that they take.
func (a *app) printEntries(targets []agents.Target) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	var printed []agents.Entry
	for _, target := range targets {
		entry, err := target.MCPEntry(program)
		if err != nil {
			return err
		}
		if slices.Contains(printed, entry) {
			continue
		}
		printed = append(printed, entry)
		a.console.Notef("To give an agent the MCP tools, add this to %s:", term.Line(entry.Place))
		if err := a.console.Result(entry.Text); err != nil {
			return err
		}
	}
	return nil
}

func uninstallCommand(a *app) *cobra.Command {
	command := &cobra.Command{Use: "uninstall", Short: "Take back what setup added", Args: cobra.NoArgs}
	chosen := targetFlags(command)
	command.RunE = func(*cobra.Command, []string) error {
		targets, err := chosen()
		if err != nil {
			return err
		}
		return a.editEach(targets, agents.Target.Remove, "Removed grotto's instructions from %s.")
	}
	return command
}

// targetFlags adds a flag for each agent, and returns a function that lists those that were given.
func targetFlags(command *cobra.Command) func() ([]agents.Target, error) {
	flags := command.Flags()
	for _, known := range agents.Known("~", func(string) string { return "" }) {
		flags.Bool(known.Name, false, "the instructions in "+known.Path)
	}
	others := flags.StringArray("other", nil, "the instructions in this Markdown `file`")
	return func() (targets []agents.Target, err error) {
		userDir, noUserDir := os.UserHomeDir()
		for _, known := range agents.Known(userDir, os.Getenv) {
			if given, _ := flags.GetBool(known.Name); given {
				targets, err = append(targets, known), noUserDir
			}
		}
		for _, path := range *others {
			targets = append(targets, agents.Other(path, userDir))
		}
		if len(targets) == 0 {
			err = abi.Errorf(abi.CodeInvalidInput, "no agent is named").
				WithHint("give --claude, --opencode, --codex, --antigravity or --other FILE")
		}
		return targets, err
	}
}

// editEach edits every target, even after one has failed. edit reports whether it changed anything.
func (a *app) editEach(targets []agents.Target, edit func(agents.Target) (bool, error), outcome string) error {
	var failures error
	for _, target := range targets {
		switch changed, err := edit(target); {
		case err != nil:
			failures = errors.Join(failures, err)
		case changed:
			a.console.Notef(outcome, term.Line(target.Path))
		default:
			a.console.Notef("%s needs no change.", term.Line(target.Path))
		}
	}
	return failures
}
