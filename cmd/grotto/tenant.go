package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/local/home"
)

func tenantCommand(a *app) *cobra.Command {
	printToken := func(token string, err error) error {
		if err != nil {
			return err
		}
		return a.console.Result(token)
	}
	note := func(err error, format, name string) error {
		if err == nil {
			a.console.Notef(format, name)
		}
		return err
	}
	command := group("tenant", "Manage the tenants of serve --multi-tenant",
		a.onTenant("add", "Make a tenant, and print its token", func(ctx context.Context, name string) error {
			return printToken(a.store.AddTenant(ctx, name))
		}),
		a.onTenant("token", "Print a new token for a tenant, in place of its old one", func(ctx context.Context, name string) error {
			return printToken(a.store.RotateToken(ctx, name))
		}),
		a.onTenant("suspend", "Refuse a tenant's requests, and keep all that it has", func(ctx context.Context, name string) error {
			return note(a.store.Suspend(ctx, name, true), "Suspended %s.", name)
		}),
		a.onTenant("resume", "Serve a suspended tenant again", func(ctx context.Context, name string) error {
			return note(a.store.Suspend(ctx, name, false), "Resumed %s.", name)
		}),
		a.onTenant("remove", "Delete a tenant, with its packages, secrets and audit records", func(ctx context.Context, name string) error {
			return note(a.store.RemoveTenant(ctx, name), "Removed %s.", name)
		}),
		tenantListCommand(a), tenantLimitsCommand(a), tenantRekeyCommand(a))
	a.databaseFlag(command.PersistentFlags())
	return command
}

func (a *app) databaseFlag(flags *pflag.FlagSet) {
	flags.StringVar(&a.database, "database", "", "a postgres:// `URL` or an SQLite file (default $GROTTO_DATABASE, or else grotto.db in the home)")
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

// stored returns a command's function, which opens the database and then acts.
func (a *app) stored(act action) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if err := a.openStore(command.Context()); err != nil {
			return err
		}
		return act(command.Context(), args)
	}
}

func (a *app) onTenant(verb, short string, act func(ctx context.Context, name string) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1),
		RunE: a.stored(func(ctx context.Context, args []string) error { return act(ctx, args[0]) }),
	}
}

func tenantListCommand(a *app) *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the tenants, with their limits and usage", Args: cobra.NoArgs}
	command.RunE = a.stored(func(ctx context.Context, _ []string) error {
		tenants, err := a.store.Tenants(ctx)
		if err != nil {
			return err
		}
		return a.printTenants(tenants...)
	})
	a.jsonFlag(command)
	return command
}

func tenantLimitsCommand(a *app) *cobra.Command {
	var quota store.Quota
	var command *cobra.Command
	command = a.onTenant("limits", "Change a tenant's limits, and print them", func(ctx context.Context, name string) error {
		for flag, value := range map[string]int{"concurrency": quota.Concurrency, "rate": quota.Rate} {
			if command.Flags().Changed(flag) && (value < 1 || value > 1e9) {
				return abi.Errorf(abi.CodeInvalidInput, "--%s must be from 1 to 1000000000", flag).WithHint("to stop a tenant, use grotto tenant suspend")
			}
		}
		if err := a.store.SetQuota(ctx, name, quota); err != nil {
			return err
		}
		tenant, err := a.store.Tenant(ctx, name)
		if err != nil {
			return err
		}
		return a.printTenants(tenant)
	})
	flags := command.Flags()
	flags.IntVar(&quota.Concurrency, "concurrency", 0, "requests at once, on each server (at first 16)")
	flags.IntVar(&quota.Rate, "rate", 0, "requests a second, on each server (at first 100)")
	flags.Var(durationFlag{&quota.CPUMsPerMinute}, "cpu-per-minute", "CPU time a minute, on all servers together (at first 60s)")
	flags.Var(sizeFlag{&quota.StorageMiB}, "storage", "packages and secrets (at first 256MiB)")
	a.jsonFlag(command)
	return command
}

func (a *app) printTenants(tenants ...store.Tenant) error {
	if a.json {
		return a.console.JSON(map[string]any{"tenants": tenants})
	}
	rows := [][]string{{"TENANT", "STATUS", "CONCURRENCY", "RATE", "CPU-PER-MINUTE", "STORAGE", "CALLS", "CPU"}}
	for _, t := range tenants {
		status, q := "active", t.Quota
		if t.Suspended {
			status = "suspended"
		}
		rows = append(rows, []string{
			t.Name, status, strconv.Itoa(q.Concurrency), strconv.Itoa(q.Rate), durationFlag{&q.CPUMsPerMinute}.String(),
			sizeFlag{&q.StorageMiB}.String(), fmt.Sprint(t.Calls), t.CPU.Round(time.Millisecond).String(),
		})
	}
	return a.console.Table(rows)
}

func tenantRekeyCommand(a *app) *cobra.Command {
	command := &cobra.Command{Use: "rekey", Short: "Encrypt every secret afresh with the first key in GROTTO_SECRET_KEY=NEW,OLD", Args: cobra.NoArgs}
	command.RunE = a.stored(func(ctx context.Context, _ []string) error {
		count, err := a.store.Rekey(ctx)
		if err == nil {
			a.console.Notef("Secrets now under the first key: %d. The other keys are no longer needed.", count)
		}
		return err
	})
	return command
}
