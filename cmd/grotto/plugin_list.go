package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/local/manage"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/internal/reply"
	"github.com/grotto-run/grotto/runtime"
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
	case plugin.Configured || p.Name != "" && (plugin.Kind == abi.KindEngine || plugin.Kind == abi.KindExtractor):
		return "in use"
	}
	return ""
}

func pluginShowCommand(a *app) *cobra.Command {
	command := a.named("show", "Show a package, its grant, and what more it asks for", func(ctx context.Context, name string) error {
		plugins, err := a.engine.Plugins(ctx)
		if err != nil {
			return err
		}
		var p manage.Installed
		if i := slices.IndexFunc(plugins, func(p abi.PluginInfo) bool { return p.Name == name && p.Package == "" }); i >= 0 && !a.home.Owns(name) {
			p = manage.Installed{PackageInfo: runtime.PackageInfo{Name: name, Dir: "(built in)", Plugins: plugins[i : i+1]}, Grant: abi.Grant{Permissions: plugins[i].Permissions}}
		} else if p, err = a.manager().Find(ctx, name); err != nil {
			return err
		}
		entry, pin := listedOf(p), a.state.Pins[p.Name]
		if a.json {
			return a.console.JSON(entry)
		}
		var lines []string
		for _, field := range [][2]string{
			{"Package", p.Name + " " + p.Version}, {"Folder", p.Dir}, {"Source", pin.Source}, {"Commit", pin.Commit}, {"Hash", p.Hash},
			{"Plugins", manage.Declares(p.Plugins)}, {"Problems", strings.Join(entry.Issues, "; ")}, {"Flags", advice.Flags(p.Grant.Permissions)},
		} {
			if field[1] != "" {
				lines = append(lines, strings.TrimSpace(fmt.Sprintf("%-9s %s", field[0]+":", term.Line(field[1]))))
			}
		}
		if p.Disabled {
			lines = append(lines, "It is disabled.")
		}
		lines = append(lines, "It can:", manage.Describe(p.Grant, p.Grant, plugins))
		if more := p.Ungranted(); !policy.IsEmptyGrant(more) {
			lines = append(lines, "It asks, and is not granted, to:", manage.Describe(more, policy.MergeGrants(p.Grant, more), plugins),
				"To grant that, run: grotto plugin grant "+advice.Quote(p.Name))
		}
		return a.console.Result(strings.Join(lines, "\n"))
	})
	a.jsonFlag(command)
	return command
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
