package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/jsonfile"
	"github.com/grotto-run/grotto/internal/hosting/operator"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/local/home"
)

func tenantCommand(a *app) *cobra.Command {
	command := group("tenant", "Manage the tenants of serve --multi-tenant",
		tenantAddCommand(a), tenantListCommand(a), tenantLimitsCommand(a), tenantPolicyCommand(a),
		tenantSuspendCommand(a, "suspend", "Refuse a tenant's requests, and keep all that it has", "Suspended %s."),
		tenantSuspendCommand(a, "resume", "Serve a suspended tenant again", "Resumed %s."),
		tenantRemoveCommand(a), tenantTokenCommand(a), tenantTokensCommand(a), tenantCatalogCommand(a),
		tenantReviewsCommand(a), tenantAuditCommand(a), tenantUsageCommand(a), tenantRekeyCommand(a))
	a.databaseFlag(command.PersistentFlags())
	return command
}

func (a *app) databaseFlag(flags *pflag.FlagSet) {
	flags.StringVar(&a.database, "database", "",
		"a postgres:// `URL` or an SQLite file (default $GROTTO_DATABASE, or else grotto.db in the home)")
}

func (a *app) openStore(ctx context.Context) error {
	keys, err := store.ParseKeys(os.Getenv(store.KeyVariable))
	if err != nil {
		return err
	}
	location := cmp.Or(a.database, os.Getenv("GROTTO_DATABASE"))
	if location == "" {
		h, err := home.Open()
		if err != nil {
			return err
		}
		location = filepath.Join(h.Dir, "grotto.db")
	}
	a.store, err = store.Open(ctx, location, keys)
	return err
}

// An operatorAction is the work of a tenant command, once the database is open.
type operatorAction func(ctx context.Context, o *operator.Operator, args []string) error

// operatorCommand returns a command that takes so many arguments, opens the database and then acts.
func (a *app) operatorCommand(use, short string, arguments int, act operatorAction) *cobra.Command {
	run := func(command *cobra.Command, args []string) error {
		if err := a.openStore(command.Context()); err != nil {
			return err
		}
		who := "cli"
		if user := cmp.Or(os.Getenv("SUDO_USER"), os.Getenv("USER"), os.Getenv("USERNAME")); user != "" {
			who += ":" + user
		}
		return act(command.Context(), operator.New(a.store, who, rand.Text()), args)
	}
	return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(arguments), RunE: run}
}

// confirmOnTerminal asks before something is destroyed, if there is someone to ask. A script is not held up.
func (a *app) confirmOnTerminal(ctx context.Context, format string, args ...any) error {
	if a.yes || !a.console.Interactive() {
		return nil
	}
	return a.console.Confirm(ctx, fmt.Sprintf(format, args...))
}

// allPages gathers a whole list. page returns the entries after a cursor, and the next cursor if there are more.
func allPages[T any](page func(operator.Paging) ([]T, string, error)) ([]T, error) {
	all := []T{}
	paging := operator.Paging{Limit: operator.MaxPage}
	for {
		entries, next, err := page(paging)
		all = append(all, entries...)
		if err != nil || next == "" {
			return all, err
		}
		paging.After = next
	}
}

// printList prints entries as a table, or with --json as an object that has them under a key.
func printList[T any](a *app, key string, entries []T, header []string, row func(T) []string) error {
	if a.json {
		return a.console.JSON(map[string]any{key: entries})
	}
	rows := [][]string{header}
	for _, entry := range entries {
		rows = append(rows, row(entry))
	}
	return a.console.Table(rows)
}

// printEither prints a value with --json, and otherwise some text.
func (a *app) printEither(value any, text string) error {
	if a.json {
		return a.console.JSON(value)
	}
	return a.console.Result(text)
}

func tenantAddCommand(a *app) *cobra.Command {
	add := func(ctx context.Context, o *operator.Operator, args []string) error {
		tenant, err := o.AddTenant(ctx, args[0])
		if err != nil && abi.AsError(err).Code == store.CodeConflict {
			return abi.AsError(err).WithHint("for a new token, run: grotto tenant token %s", args[0])
		}
		if err != nil {
			return err
		}
		return a.printEither(tenant, tenant.Token)
	}
	command := a.operatorCommand("add NAME", "Make a tenant, and print its first token, which has every scope", 1, add)
	a.jsonFlag(command)
	return command
}

func tenantListCommand(a *app) *cobra.Command {
	list := func(ctx context.Context, o *operator.Operator, _ []string) error {
		tenants, err := allPages(func(paging operator.Paging) ([]operator.Tenant, string, error) {
			page, err := o.Tenants(ctx, operator.TenantQuery{Paging: paging})
			return page.Tenants, page.Next, err
		})
		if err != nil {
			return err
		}
		return a.printTenants(tenants...)
	}
	command := a.operatorCommand("list", "List the tenants, with their limits and usage", 0, list)
	a.jsonFlag(command)
	return command
}

func (a *app) printTenants(tenants ...operator.Tenant) error {
	header := []string{"TENANT", "STATUS", "CONCURRENCY", "RATE", "CPU-PER-MINUTE", "STORAGE", "CALLS", "CPU"}
	return printList(a, "tenants", tenants, header, func(t operator.Tenant) []string {
		status := "active"
		if t.Suspended {
			status = "suspended"
		}
		return []string{
			t.Name, status, strconv.Itoa(t.Limits.Concurrency), strconv.Itoa(t.Limits.Rate),
			durationFlag{&t.Limits.CPUMsPerMinute}.String(), sizeFlag{&t.Limits.StorageMiB}.String(),
			fmt.Sprint(t.Calls), formatMilliseconds(t.CPUMs),
		}
	})
}

func formatMilliseconds(count float64) string {
	return time.Duration(count * float64(time.Millisecond)).Round(time.Millisecond).String()
}

func tenantLimitsCommand(a *app) *cobra.Command {
	var quota store.Quota
	var flags *pflag.FlagSet
	ifGiven := func(flag string, value *int) *int {
		if flags.Changed(flag) {
			return value
		}
		return nil
	}
	change := func(ctx context.Context, o *operator.Operator, args []string) error {
		tenant, err := o.ChangeTenant(ctx, args[0], operator.TenantChange{Limits: operator.Limits{
			Concurrency:    ifGiven("concurrency", &quota.Concurrency),
			Rate:           ifGiven("rate", &quota.Rate),
			CPUMsPerMinute: ifGiven("cpu-per-minute", &quota.CPUMsPerMinute),
			StorageMiB:     ifGiven("storage", &quota.StorageMiB),
		}})
		if err != nil {
			return err
		}
		return a.printTenants(tenant.Tenant)
	}
	command := a.operatorCommand("limits NAME", "Change a tenant's limits, and print them", 1, change)
	flags = command.Flags()
	flags.IntVar(&quota.Concurrency, "concurrency", 0, "requests at once, on each server (at first 16)")
	flags.IntVar(&quota.Rate, "rate", 0, "requests a second, on each server (at first 100)")
	flags.Var(durationFlag{&quota.CPUMsPerMinute}, "cpu-per-minute",
		"CPU time a minute, on all servers together (at first 60s)")
	flags.Var(sizeFlag{&quota.StorageMiB}, "storage", "packages, their old versions, and secrets (at first 256MiB)")
	a.jsonFlag(command)
	return command
}

func tenantPolicyCommand(a *app) *cobra.Command {
	change := func(ctx context.Context, o *operator.Operator, args []string) error {
		var wanted operator.TenantChange
		if len(args) > 1 {
			data, err := os.ReadFile(args[1])
			if err != nil {
				return abi.Errorf(abi.CodeInvalidInput, "the policy cannot be read: %w", err)
			}
			wanted.Policy = new(abi.Policy)
			if err := jsonfile.Strict(args[1], data, wanted.Policy); err != nil {
				return err
			}
		}
		tenant, err := o.ChangeTenant(ctx, args[0], wanted)
		if err != nil {
			return err
		}
		return a.console.JSON(tenant.Policy)
	}
	command := a.operatorCommand("policy NAME [FILE]", "Print a tenant's own policy, or replace it with a file's", 1, change)
	command.Args = cobra.RangeArgs(1, 2)
	return command
}

func tenantSuspendCommand(a *app, verb, short, note string) *cobra.Command {
	return a.operatorCommand(verb+" NAME", short, 1, func(ctx context.Context, o *operator.Operator, args []string) error {
		_, err := o.ChangeTenant(ctx, args[0], operator.TenantChange{Suspended: new(verb == "suspend")})
		if err == nil {
			a.console.Notef(note, args[0])
		}
		return err
	})
}

func tenantRemoveCommand(a *app) *cobra.Command {
	remove := func(ctx context.Context, o *operator.Operator, args []string) error {
		tenant, err := o.Tenant(ctx, args[0])
		if err != nil {
			return err
		}
		if err := a.confirmOnTerminal(ctx, "Delete %s, with its packages, secrets and audit records?", tenant.Name); err != nil {
			return err
		}
		removal, err := o.RemoveTenant(ctx, tenant.Name)
		if err != nil {
			return err
		}
		a.console.Notef("Removed %s.", tenant.Name)
		if !removal.Purged {
			a.console.Notef("It had much data. Any running server deletes the rest, a little at a time.")
		}
		return nil
	}
	command := a.operatorCommand("remove NAME", "Delete a tenant, with its packages, secrets and audit records", 1, remove)
	a.yesFlag(command)
	return command
}

func tenantRekeyCommand(a *app) *cobra.Command {
	rekey := func(ctx context.Context, o *operator.Operator, _ []string) error {
		count, err := o.Rekey(ctx)
		if err == nil {
			a.console.Notef("Secrets now under the first key: %d. The other keys are no longer needed.", count)
		}
		return err
	}
	return a.operatorCommand("rekey", "Encrypt every secret afresh with the first key in GROTTO_SECRET_KEY=NEW,OLD", 0, rekey)
}
