package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/internal/local/manage"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/internal/reply"
)

func listedOf(p manage.Installed) reply.Package {
	entry := reply.PackageOf(p.PackageInfo, p.Grant)
	entry.Disabled = p.Disabled
	return entry
}

func pluginListCommand(a *app) *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the plugins, built-in and installed", Args: cobra.NoArgs}
	command.RunE = a.opened(func(ctx context.Context, _ []string) error {
		installed, err := a.manager().List(ctx)
		if err != nil {
			return err
		}
		plugins, err := a.engine.Plugins(ctx)
		if err != nil {
			return err
		}
		listing, rows := reply.NewListing(plugins), [][]string{{"PLUGIN", "TYPE", "PACKAGE", "STATUS"}}
		for _, p := range installed {
			entry := listedOf(p)
			listing.Packages = append(listing.Packages, entry)
			for _, plugin := range p.Plugins {
				rows = append(rows, []string{plugin.Name, string(plugin.Kind), strings.TrimSpace(p.Name + " " + p.Version), status(p, plugin)})
			}
			for _, issue := range entry.Issues {
				a.console.Warn(fmt.Sprintf("package %q: %s", p.Name, issue))
			}
			if len(p.Plugins) == 0 {
				rows = append(rows, []string{"-", "-", p.Name, "skipped"})
			}
		}
		if a.json {
			return a.console.JSON(listing)
		}
		for _, plugin := range listing.Builtins {
			rows = append(rows, []string{plugin.Name, string(plugin.Kind), "(built in)", status(manage.Installed{}, plugin)})
		}
		return a.console.Table(rows)
	})
	a.jsonFlag(command)
	return command
}

func status(p manage.Installed, plugin abi.PluginInfo) string {
	switch {
	case p.Disabled:
		return "disabled"
	case !policy.IsEmptyGrant(p.Ungranted()):
		return "asks for a grant"
	case plugin.Configured || p.Name != "" && !kind.Of(plugin.Kind).IsJob:
		return "in use"
	}
	return ""
}

func pluginValidateCommand(a *app) *cobra.Command {
	command := &cobra.Command{Use: "validate [DIR…]", Short: "Load each installed package, or those in the folders, and say what is wrong"}
	command.RunE = a.opened(func(ctx context.Context, dirs []string) error {
		packages := a.state.Packages
		if len(dirs) > 0 {
			if err := a.state.Unlocked("loading a folder"); err != nil {
				return err
			}
			packages = nil
		}
		for _, dir := range dirs {
			p, err := a.manager().PackageAt(dir)
			if err != nil {
				return err
			}
			packages = append(packages, p)
		}
		infos, err := a.manager().Validate(ctx, packages)
		if err != nil {
			return err
		}
		outcome, entries, lines := "ok", []reply.Package{}, []string{}
		for i, info := range infos {
			entry := listedOf(manage.Installed{PackageInfo: info, Grant: packages[i].Grant})
			if entries = append(entries, entry); entry.Valid {
				lines = append(lines, fmt.Sprintf("ok       %s: %s", term.Line(info.Name), manage.Declares(info.Plugins)))
			}
			for _, issue := range entry.Issues {
				outcome, lines = "error", append(lines, term.Labelled("invalid  "+term.Line(info.Name), issue))
			}
			for _, warning := range entry.Warnings {
				lines = append(lines, term.Labelled("warning  "+term.Line(info.Name), warning))
			}
		}
		if a.json {
			err = a.console.JSON(map[string]any{"status": outcome, "plugins": entries})
		} else {
			err = a.console.Result(cmp.Or(strings.Join(lines, "\n"), "No package is installed."))
		}
		if err == nil && outcome != "ok" {
			return errReported
		}
		return err
	})
	a.jsonFlag(command)
	return command
}
