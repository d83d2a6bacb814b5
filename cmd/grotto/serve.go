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
	"golang.org/x/sync/errgroup"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/internal/hosting/server"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/hosting/telemetry"
	"github.com/grotto-run/grotto/internal/local/home"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime"
)

const (
	tokenVariable      = "GROTTO_API_TOKEN"
	defaultConcurrency = 256
	defaultBudgetMiB   = 2048
)

// serveFlags are those of the serve command.
type serveFlags struct {
	address, adminAddress string
	multiTenant, render   bool
	concurrency           int
	budgetMiB             int
	retention             store.Retention
}

func serveCommand(a *app) *cobra.Command {
	given := serveFlags{budgetMiB: defaultBudgetMiB}
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve REST and MCP over HTTP: your own plugins, or tenants'",
		Args:  cobra.NoArgs,
	}
	command.PreRun = func(*cobra.Command, []string) {
		a.withoutBrowser = !given.render
		a.poolOptions.MemoryMiB = given.budgetMiB
		if given.multiTenant {
			a.poolOptions.CoresPerTenant = max(1, goruntime.GOMAXPROCS(0)/2)
		}
	}
	command.RunE = a.opened(func(ctx context.Context, _ []string) error { return a.serve(ctx, given) })
	flags := command.Flags()
	flags.StringVar(&given.address, "addr", "127.0.0.1:3333", "where to listen, as `host:port`")
	flags.BoolVar(&given.multiTenant, "multi-tenant", false, "serve the tenants of the database, and none of your own plugins")
	flags.StringVar(&given.adminAddress, "admin-addr", "",
		"where to serve the operator's API, as `host:port`, for the token in $"+server.AdminTokenVariable)
	flags.BoolVar(&given.render, "render", false, "let a fetch run a page's scripts in an installed Chromium")
	flags.IntVar(&given.concurrency, "concurrency", defaultConcurrency, "the most requests at work at once")
	flags.DurationVar(&given.retention.Age, "audit-retention", 30*24*time.Hour, "how long tenants' audit records are kept")
	flags.IntVar(&given.retention.Records, "audit-records", 5_000_000, "the most audit records kept for each tenant")
	flags.Var(sizeFlag{&given.budgetMiB}, "memory-budget", "memory for all requests and sandboxes together")
	a.databaseFlag(flags)
	return command
}

func (a *app) checkServeFlags(given serveFlags, needsToken bool) error {
	switch {
	case given.concurrency < 1 || given.retention.Age <= 0 || given.retention.Records < 1:
		return abi.Errorf(abi.CodeInvalidInput, "--concurrency, --audit-retention and --audit-records must be more than 0")
	case !given.multiTenant && a.database != "":
		return abi.Errorf(abi.CodeInvalidInput, "--database holds tenants").WithHint("add --multi-tenant")
	case !given.multiTenant && given.adminAddress != "":
		return abi.Errorf(abi.CodeInvalidInput, "--admin-addr is for managing tenants").WithHint("add --multi-tenant")
	case !needsToken && !server.IsLoopback(given.address):
		return abi.Errorf(abi.CodeInvalidInput, "serving on %s, which is not loopback, needs a token", given.address).
			WithHint("set %s, or use --multi-tenant", tokenVariable)
	case given.adminAddress != "":
		return server.CheckAdminToken(adminToken())
	}
	return nil
}

func adminToken() string { return strings.TrimSpace(os.Getenv(server.AdminTokenVariable)) }

func (a *app) serve(ctx context.Context, given serveFlags) error {
	token := strings.TrimSpace(os.Getenv(tokenVariable))
	options := a.serverOptions(a.ownAccount(token, given.concurrency), given.concurrency)
	options.NeedsToken = given.multiTenant || token != ""
	if err := a.checkServeFlags(given, options.NeedsToken); err != nil {
		return err
	}
	var err error
	if options.Telemetry, err = telemetry.New(os.Getenv, options.Version, options.Log); err != nil {
		return err
	}
	var tenants *account.Tenants
	if given.multiTenant {
		if tenants, err = a.tenantAccounts(ctx); err != nil {
			return err
		}
		options.Accounts = tenants
	}

	// The operator's listener comes first, so that both are open once clients can connect.
	var adminListener net.Listener
	if given.adminAddress != "" {
		if adminListener, err = listen(ctx, "--admin-addr", given.adminAddress); err != nil {
			return err
		}
		defer adminListener.Close()
		options.Admin = &server.AdminOptions{Token: adminToken(), Store: a.store, Tenants: tenants}
	}
	listener, err := listen(ctx, "--addr", given.address)
	if err != nil {
		return err
	}

	defer options.Telemetry.Start()()
	s := server.New(options)
	running, ctx := errgroup.WithContext(ctx)
	running.Go(func() error { return s.Serve(ctx, listener) })
	if adminListener != nil {
		running.Go(func() error { return s.ServeAdmin(ctx, adminListener) })
	}
	if tenants != nil {
		running.Go(func() error {
			tenants.Tend(ctx, given.retention, options.Log)
			return nil
		})
		running.Go(func() error {
			options.Telemetry.Follow(ctx, a.store)
			return nil
		})
	}
	return running.Wait()
}

func listen(ctx context.Context, flag, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, abi.Errorf(abi.CodeInvalidInput, "%w", err).WithHint("give %s a free HOST:PORT", flag)
	}
	return listener, nil
}

func (a *app) serverOptions(accounts account.Source, concurrency int) server.Options {
	return server.Options{
		Accounts:    accounts,
		MaxRequests: concurrency,
		Version:     version(),
		MemoryInUse: a.pool.MemoryInUse,
		Log:         slog.New(slog.NewJSONHandler(a.console.Err, nil)),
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
		Log:         a.audit,
		Token:       token,
		Concurrency: concurrency,
	})
}

// tenantAccounts opens the database for serving, which needs the keys to all of its secrets.
func (a *app) tenantAccounts(ctx context.Context) (*account.Tenants, error) {
	if err := a.openStore(ctx); err != nil {
		return nil, err
	}
	if err := a.store.CheckKeys(ctx); err != nil {
		return nil, err
	}
	return a.newTenants()
}

// newTenants needs both the home and the database to be open.
func (a *app) newTenants() (*account.Tenants, error) {
	operator := a.options(a.state)
	// For tenants, the flags for limits are a ceiling.
	operator.Policies = append(operator.Policies, abi.Policy{Limits: a.limits})
	return account.NewTenants(a.store, operator)
}
