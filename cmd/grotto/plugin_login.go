package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/runtime"
)

const credentialUsage = "which credential, by `name`, if the package has several"

func pluginLoginCommand(a *app) *cobra.Command {
	var login runtime.Login
	const short = "Sign in through the browser, for a package's OAuth credential"
	command := a.named("login", short, func(ctx context.Context, name string) error {
		p, err := a.manager().Find(ctx, name)
		if err != nil {
			return err
		}
		return a.manager().LogIn(ctx, p, login)
	})
	command.Flags().StringVar(&login.Credential, "credential", "", credentialUsage)
	command.Flags().StringVar(&login.AuthURL, "auth-url", "", "the `URL` of the service's sign-in page (default: the credential's authUrl)")
	command.Flags().StringVar(&login.RedirectURL, "redirect", "http://127.0.0.1/callback",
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
