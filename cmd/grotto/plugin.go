package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/cli/scaffold"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/local/source"
)

func pluginCommand(a *app) *cobra.Command {
	return group("plugin", "Install, inspect and permit plugins",
		pluginAddCommand(a), pluginUpdateCommand(a), pluginSyncCommand(a), pluginNewCommand(a), pluginTestCommand(a),
		pluginListCommand(a), pluginShowCommand(a), pluginValidateCommand(a), pluginGrantCommand(a), pluginRevokeCommand(a),
		pluginSetCommand(a), pluginLoginCommand(a), pluginLogoutCommand(a),
		a.named("use", "Configure a plugin for its type", func(ctx context.Context, name string) error {
			return a.manager().Use(ctx, name)
		}),
		a.named("remove", "Delete a package and its grant", func(ctx context.Context, name string) error {
			return a.manager().Remove(ctx, name)
		}),
		a.named("clear", "Delete what a package has stored", func(ctx context.Context, name string) error {
			return a.manager().ClearStorage(ctx, name)
		}),
		a.named("enable", "Put a disabled package back into use", func(ctx context.Context, name string) error {
			return a.manager().Enable(ctx, name, true)
		}),
		a.named("disable", "Take a package out of use", func(ctx context.Context, name string) error {
			return a.manager().Enable(ctx, name, false)
		}),
	)
}

// named returns a command that takes one NAME.
func (a *app) named(verb, short string, act func(ctx context.Context, name string) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1),
		RunE: a.opened(func(ctx context.Context, args []string) error { return act(ctx, args[0]) }),
	}
}

func pluginAddCommand(a *app) *cobra.Command {
	var ref, path, name string
	var link bool
	command := &cobra.Command{Use: "add GIT-URL|DIR", Short: "Install a package, and grant what its manifest asks", Args: cobra.ExactArgs(1)}
	permissions, settings := permissionFlags(command, false), settingsFlag(command)
	command.RunE = a.opened(func(ctx context.Context, args []string) error {
		more, err := permissions()
		if err != nil {
			return err
		}
		values, err := settings()
		if err != nil {
			return err
		}
		from, err := source.Parse(args[0], ref, path)
		if err != nil {
			return err
		}
		return a.manager().Add(ctx, from, name, link, abi.Grant{Permissions: more, Settings: values})
	})
	a.yesFlag(command)
	command.Flags().StringVar(&ref, "ref", "", "a branch, tag or commit")
	command.Flags().StringVar(&path, "path", "", "the package's `folder` inside the source")
	command.Flags().StringVar(&name, "name", "", "the name to install it under (default: the source's last part)")
	command.Flags().BoolVar(&link, "link", false, "leave it in its folder, so that changes take effect at once")
	return command
}

func pluginUpdateCommand(a *app) *cobra.Command {
	var ref string
	var settings func() (map[string]string, error)
	const short = "Take the latest of a package's source, asking if it wants more"
	command := a.named("update", short, func(ctx context.Context, name string) error {
		values, err := settings()
		if err != nil {
			return err
		}
		return a.manager().Update(ctx, name, ref, values)
	})
	settings = settingsFlag(command)
	a.yesFlag(command)
	command.Flags().StringVar(&ref, "ref", "", "another branch, tag or commit to follow")
	return command
}

func pluginSyncCommand(a *app) *cobra.Command {
	var lock string
	var check bool
	command := &cobra.Command{Use: "sync", Short: "Make the added packages match a lock file", Args: cobra.NoArgs}
	command.RunE = a.opened(func(ctx context.Context, _ []string) error { return a.manager().Sync(ctx, lock, check) })
	a.yesFlag(command)
	command.Flags().StringVar(&lock, "lock", "", "the lock `file` (default: the policy's, or else the home's)")
	command.Flags().BoolVar(&check, "check", false, "change nothing, and fail if they differ")
	return command
}

func pluginNewCommand(a *app) *cobra.Command {
	var kind string
	command := &cobra.Command{Use: "new NAME --type KIND", Short: "Make a working package in the folder NAME", Args: cobra.ExactArgs(1)}
	command.RunE = func(_ *cobra.Command, args []string) error {
		example, err := scaffold.New(args[0], kind)
		if dir := advice.Quote(args[0]); err == nil {
			const next = "Made %s. Edit its main.js, and then:\n  grotto run %s %s\n" +
				"  grotto plugin test %[2]s\n  grotto plugin add --link %[2]s"
			a.console.Notef(next, term.Line(args[0]), dir, example)
		}
		return err
	}
	command.Flags().StringVar(&kind, "type", "", "search, fetch, parse, ask, engine, extractor or tool")
	return command
}
