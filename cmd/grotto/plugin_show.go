package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/local/manage"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime"
)

func pluginShowCommand(a *app) *cobra.Command {
	command := a.named("show", "Show a package, its grant, and what more it asks for", func(ctx context.Context, name string) error {
		plugins, err := a.engine.Plugins(ctx)
		if err != nil {
			return err
		}
		p, err := a.findPackageOrBuiltin(ctx, name, plugins)
		if err != nil {
			return err
		}
		if a.json {
			return a.console.JSON(listedOf(p))
		}
		return a.console.Result(strings.Join(append(a.packageFacts(p), packageReach(p, plugins)...), "\n"))
	})
	a.jsonFlag(command)
	return command
}

// findPackageOrBuiltin returns the package of a name, or a built-in plugin in the form of one.
func (a *app) findPackageOrBuiltin(ctx context.Context, name string, plugins []abi.PluginInfo) (manage.Installed, error) {
	for _, plugin := range plugins {
		if plugin.IsBuiltin && plugin.Name == name && !a.home.Owns(name) {
			info := runtime.PackageInfo{Name: name, Dir: "(built in)", Plugins: []abi.PluginInfo{plugin}}
			return manage.Installed{PackageInfo: info, Grant: plugin.Grant}, nil
		}
	}
	return a.manager().Find(ctx, name)
}

// packageFacts returns the lines that say what a package is.
func (a *app) packageFacts(p manage.Installed) (lines []string) {
	pin := a.state.Pins[p.Name]
	for _, field := range [][2]string{
		{"Package", p.Name + " " + p.Version},
		{"Folder", p.Dir},
		{"Source", pin.Source},
		{"Commit", pin.Commit},
		{"Hash", p.Hash},
		{"Plugins", manage.Declares(p.Plugins)},
		{"Problems", strings.Join(listedOf(p).Issues, "; ")},
		{"Flags", advice.Flags(p.Grant.Permissions)},
	} {
		if field[1] != "" {
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("%-9s %s", field[0]+":", term.Line(field[1]))))
		}
	}
	if len(p.Manifest.Settings) > 0 {
		lines = append(append(lines, "Settings:"), settingLines(p)...)
	}
	if p.Disabled {
		lines = append(lines, "It is disabled.")
	}
	return lines
}

// packageReach returns the lines that say what a package can do, and what more it asks for.
func packageReach(p manage.Installed, plugins []abi.PluginInfo) []string {
	holder := advice.Holder{Name: p.Name, Grant: p.Grant, Plugins: plugins}
	holder.Grant.Plugins = policy.Approve(p.Plugins, policy.ExtractorMatch(p.Grant, p.Manifest))
	lines := []string{"It can:", manage.Describe(advice.Consent(holder.Grant, holder))}
	more := p.Ungranted()
	if policy.IsEmptyGrant(more) {
		return lines
	}
	holder.Grant = policy.MergeGrants(holder.Grant, more)
	return append(lines,
		"It asks, and is not granted, to:",
		manage.Describe(advice.Consent(more, holder)),
		"To grant that, run: "+advice.CommandLine.GrantCommand(p.Name, abi.Permissions{}))
}
