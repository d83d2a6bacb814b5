package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/runtime"
)

func pluginGrantCommand(a *app) *cobra.Command {
	var learn bool
	command := &cobra.Command{
		Use:   "grant NAME [--learn ARG…]",
		Short: "Give a package permissions: those named, or else what its manifest asks",
		Args:  cobra.MinimumNArgs(1),
		Example: `  grotto plugin grant wiki --lan http://wiki.corp:8090 --secret WIKI_TOKEN@wiki.corp:8090
  grotto plugin grant wiki --learn some query`,
	}
	permissions := permissionFlags(command, false)
	command.RunE = a.opened(func(ctx context.Context, args []string) error {
		if !learn && len(args) > 1 {
			return abi.Errorf(abi.CodeInvalidInput, "%q is not a flag", args[1]).
				WithHint("put --net, --lan, --secret, --env or --call before each permission")
		}
		given, err := permissions()
		if err != nil {
			return err
		}
		manager := a.manager()
		p, err := manager.Find(ctx, args[0])
		if err != nil {
			return err
		} else if !learn {
			return manager.Grant(ctx, p, abi.Grant{Permissions: given})
		}
		// A package that needs its variables to load has no known type yet, so it is given every input.
		request := runtime.Request{Input: abi.Input{Query: joinWords(args[1:])}}
		if p.PackageInfo, err = manager.WithAllTools(ctx, p); err != nil {
			return err
		}
		if len(p.Plugins) > 0 {
			plugin, rest, err := pick(p.PackageInfo, "", args[1:])
			if err != nil {
				return err
			}
			request.Kind = plugin.Kind
			if plugin.Kind == abi.KindTool {
				request.Plugin = plugin.Name
			}
			if request.Input, err = a.inputFor(ctx, plugin.Kind, rest, ""); err != nil {
				return err
			}
		} else if len(args) > 1 && kind.IsURL(args[1]) {
			request.Input.URL = args[1]
		}
		return manager.Learn(ctx, p, request, given)
	})
	a.yesFlag(command)
	command.Flags().BoolVar(&learn, "learn", false, "run it on ARG… with placeholders and no network, and propose what it tried")
	return command
}

func pluginRevokeCommand(a *app) *cobra.Command {
	var permissions func() (abi.Permissions, error)
	command := a.named("revoke", "Take permissions from a package: those named, or else all", func(ctx context.Context, name string) error {
		gone, err := permissions()
		if err != nil {
			return err
		}
		p, err := a.manager().Find(ctx, name)
		if err != nil {
			return err
		}
		return a.manager().Revoke(ctx, p, gone)
	})
	permissions = permissionFlags(command, true)
	return command
}
