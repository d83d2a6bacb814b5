package main

import (
	"context"

	"github.com/spf13/cobra"
)

const credentialUsage = "which credential, by `name`, if the package has several"

func pluginLoginCommand(a *app) *cobra.Command {
	var credential, redirect string
	command := a.named("login", "Sign in through the browser, for a package's OAuth credential", func(ctx context.Context, name string) error {
		p, err := a.manager().Find(ctx, name)
		if err != nil {
			return err
		}
		return a.manager().LogIn(ctx, p, credential, redirect)
	})
	command.Flags().StringVar(&credential, "credential", "", credentialUsage)
	command.Flags().StringVar(&redirect, "redirect", "http://127.0.0.1/callback",
		"the `URL` on this machine that the browser comes back to; with no port, any free one")
	return command
}

func pluginLogoutCommand(a *app) *cobra.Command {
	var credential string
	command := a.named("logout", "Forget the tokens that plugin login got", func(ctx context.Context, name string) error {
		p, err := a.manager().Find(ctx, name)
		if err != nil {
			return err
		}
		return a.manager().LogOut(ctx, p, credential)
	})
	command.Flags().StringVar(&credential, "credential", "", credentialUsage)
	return command
}
