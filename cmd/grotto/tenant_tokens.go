package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/internal/hosting/operator"
	"github.com/grotto-run/grotto/internal/hosting/store"
)

func tenantTokenCommand(a *app) *cobra.Command {
	replace := func(ctx context.Context, o *operator.Operator, args []string) error {
		token, err := o.ReplaceFirstToken(ctx, args[0])
		if err != nil {
			return err
		}
		return a.printEither(token, token.Secret)
	}
	command := a.operatorCommand("token NAME", "Print a new token for a tenant, in place of its first one", 1, replace)
	a.jsonFlag(command)
	return command
}

func tenantTokensCommand(a *app) *cobra.Command {
	return group("tokens", "Manage a tenant's tokens, each with its own scopes",
		tokensAddCommand(a), tokensListCommand(a), tokensRevokeCommand(a))
}

func tokensAddCommand(a *app) *cobra.Command {
	var wanted operator.TokenRequest
	var scopes []string
	var lifetime time.Duration
	var command *cobra.Command
	add := func(ctx context.Context, o *operator.Operator, args []string) error {
		for _, scope := range scopes {
			wanted.Scopes = append(wanted.Scopes, store.Scope(strings.TrimSpace(scope)))
		}
		if command.Flags().Changed("expires-in") {
			wanted.ExpiresIn = new(int64(lifetime / time.Second))
		}
		token, err := o.AddToken(ctx, args[0], wanted)
		if err != nil {
			return err
		}
		return a.printEither(token, token.Secret)
	}
	command = a.operatorCommand("add TENANT", "Make another token, and print it", 1, add)
	flags := command.Flags()
	flags.StringSliceVar(&scopes, "scopes", []string{string(store.ScopeCall)}, "any of call, manage and audit, as a `list`")
	flags.DurationVar(&lifetime, "expires-in", 0, "how long it works, such as 720h (default: until it is revoked)")
	flags.StringVar(&wanted.Label, "label", "", "a `note` of what it is for")
	a.jsonFlag(command)
	return command
}

func tokensListCommand(a *app) *cobra.Command {
	list := func(ctx context.Context, o *operator.Operator, args []string) error {
		found, err := o.Tokens(ctx, args[0])
		if err != nil {
			return err
		}
		header := []string{"ID", "SCOPES", "CREATED", "EXPIRES", "LAST-USED", "LABEL"}
		return printList(a, "tokens", found.Tokens, header, func(t store.Token) []string {
			scopes := strings.Join(strings.Fields(strings.Trim(fmt.Sprint(t.Scopes), "[]")), ",")
			return []string{
				t.ID, scopes, cmp.Or(formatTime(t.Created), "unknown"),
				cmp.Or(formatTime(t.Expires), "never"), cmp.Or(formatTime(t.LastUsed), "-"), t.Label,
			}
		})
	}
	command := a.operatorCommand("list TENANT", "List a tenant's tokens", 1, list)
	a.jsonFlag(command)
	return command
}

// formatTime returns "" for the zero time.
func formatTime(moment time.Time) string {
	if moment.IsZero() {
		return ""
	}
	return moment.UTC().Format(time.RFC3339)
}

func tokensRevokeCommand(a *app) *cobra.Command {
	revoke := func(ctx context.Context, o *operator.Operator, args []string) error {
		tenant, id := args[0], args[1]
		if err := a.confirmOnTerminal(ctx, "Revoke the token %s of %s?", id, tenant); err != nil {
			return err
		}
		if err := o.RevokeToken(ctx, tenant, id); err != nil {
			return err
		}
		a.console.Notef("Revoked %s.", id)
		return nil
	}
	command := a.operatorCommand("revoke TENANT ID", "Revoke a token", 2, revoke)
	a.yesFlag(command)
	return command
}
