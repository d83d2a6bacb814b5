package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/grant"
	"github.com/grotto-run/grotto/internal/local/manage"
	"github.com/grotto-run/grotto/internal/policy"
)

func pluginSetCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "set NAME KEY=VALUE…",
		Short:   "Change a package's settings, asking if it would reach more",
		Long:    "Change a package's settings, asking if it would reach more. KEY= unsets one. With no KEY, list them.",
		Example: "  grotto plugin set wiki WIKI_URL=https://wiki.example.com",
		Args:    cobra.MinimumNArgs(1),
	}
	command.RunE = a.opened(func(ctx context.Context, args []string) error {
		values, err := grant.ParseSettings(args[1:])
		if err != nil {
			return err
		}
		p, err := a.manager().Find(ctx, args[0])
		switch {
		case err != nil:
			return err
		case len(values) > 0:
			return a.manager().Set(ctx, p, values)
		case len(p.Manifest.Settings) == 0:
			a.console.Notef("%s has no settings.", term.Line(p.Name))
			return nil
		}
		return a.console.Result(strings.Join(settingLines(p), "\n"))
	})
	a.yesFlag(command)
	return command
}

// settingsFlag adds --set, and returns a function that reads it.
func settingsFlag(command *cobra.Command) func() (map[string]string, error) {
	words := command.Flags().StringArray("set", nil, "a setting that the manifest declares, as `NAME=VALUE`")
	return func() (map[string]string, error) { return grant.ParseSettings(*words) }
}

// settingLines describes each of a package's settings.
func settingLines(p manage.Installed) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(p.Manifest.Settings)) {
		setting := p.Manifest.Settings[name]
		value := policy.SettingValue(p.Manifest.Settings, p.Grant.Settings, name)
		line := "  " + name + "=" + value
		switch {
		case value == "" && setting.Required:
			line += "  (required)"
		case value != "" && p.Grant.Settings[name] == "":
			line += "  (the default)"
		}
		if setting.Description != "" {
			line += fmt.Sprintf("  # %.200s", setting.Description)
		}
		lines = append(lines, term.Line(line))
	}
	return lines
}
