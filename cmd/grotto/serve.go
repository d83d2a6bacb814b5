package main

import (
	"context"
	"log/slog"
	"net"
	"os"
	goruntime "runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/internal/hosting/server"
	"github.com/grotto-run/grotto/internal/local/home"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime"
)

const (
	tokenVariable      = "GROTTO_API_TOKEN"
	defaultConcurrency = 256
	defaultBudgetMiB   = 2048
)

func serveCommand(a *app) *cobra.Command {
	var address string
	var multiTenant bool
	var concurrency, records int
	var retention time.Duration
	budgetMiB := defaultBudgetMiB
	command := &cobra.Command{Use: "serve", Short: "Serve REST and MCP over HTTP: your own plugins, or tenants'", Args: cobra.NoArgs}
	command.PreRun = func(*cobra.Command, []string) {
		if a.poolOptions.MemoryMiB = budgetMiB; multiTenant {
			a.poolOptions.CoresPerTenant = max(1, goruntime.GOMAXPROCS(0)/2)
		}
	}
	command.RunE = a.opened(func(ctx context.Context, _ []string) error {
		token := strings.TrimSpace(os.Getenv(tokenVariable))
		options := a.serverOptions(a.ownAccount(token, concurrency), concurrency)
		switch options.NeedsToken = multiTenant || token != ""; {
		case concurrency < 1 || retention <= 0 || records < 1:
			return abi.Errorf(abi.CodeInvalidInput, "--concurrency, --audit-retention and --audit-records must be more than 0")
		case !multiTenant && a.database != "":
			return abi.Errorf(abi.CodeInvalidInput, "--database holds tenants").WithHint("add --multi-tenant")
		case !options.NeedsToken && !server.IsLoopback(address):
			return abi.Errorf(abi.CodeInvalidInput, "serving on %s, which is not loopback, needs a token", address).WithHint("set %s, or use --multi-tenant", tokenVariable)
		case multiTenant:
			tenants, err := a.tenantAccounts(ctx)
			if err != nil {
				return err
			}
			go tenants.Tend(ctx, retention, records, options.Log)
			options.Accounts = tenants
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
		if err != nil {
			return abi.Errorf(abi.CodeInvalidInput, "%w", err).WithHint("give --addr a free HOST:PORT")
		}
		return server.New(options).Serve(ctx, listener)
	})
	flags := command.Flags()
	flags.StringVar(&address, "addr", "127.0.0.1:3333", "where to listen, as `host:port`")
	flags.BoolVar(&multiTenant, "multi-tenant", false, "serve the tenants of the database, and none of your own plugins")
	flags.IntVar(&concurrency, "concurrency", defaultConcurrency, "the most requests at work at once")
	flags.DurationVar(&retention, "audit-retention", 30*24*time.Hour, "how long tenants' audit records are kept")
	flags.IntVar(&records, "audit-records", 5_000_000, "the most audit records kept for each tenant")
	flags.Var(sizeFlag{&budgetMiB}, "memory-budget", "memory for all requests and sandboxes together")
	a.databaseFlag(flags)
	return command
}

func (a *app) serverOptions(accounts account.Source, concurrency int) server.Options {
	return server.Options{
		Accounts: accounts, MaxRequests: concurrency, Version: version(), MemoryInUse: a.pool.MemoryInUse,
		Log: slog.New(slog.NewJSONHandler(a.console.Err, nil)),
	}
}

func (a *app) ownAccount(token string, concurrency int) *account.Own {
	return account.NewOwn(a.engine, account.OwnOptions{
		Load: func(ctx context.Context) (*home.State, error) { return a.home.Load(ctx, a.policyFiles) },
		Engine: func(state *home.State) runtime.Options {
			options := a.options(state)
			options.Config.Limits = policy.Override(options.Config.Limits, a.limits)
			return options
		},
		Log: a.audit, Token: token, Concurrency: concurrency,
	})
}

func (a *app) tenantAccounts(ctx context.Context) (*account.Tenants, error) {
	if err := a.openStore(ctx); err != nil {
		return nil, err
	} else if err := a.store.CheckKeys(ctx); err != nil {
		return nil, err
	}
	operator := a.options(a.state)
	// For tenants, the flags for limits are a ceiling.
	operator.Policies = append(operator.Policies, abi.Policy{Limits: a.limits})
	return account.NewTenants(a.store, operator)
}
