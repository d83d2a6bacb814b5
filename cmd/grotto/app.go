package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"net"
	"net/netip"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/local/auditlog"
	"github.com/grotto-run/grotto/internal/local/home"
	"github.com/grotto-run/grotto/internal/local/manage"
	"github.com/grotto-run/grotto/runtime"
)

// An app is what the commands share: the flags that many have, and the home once it is open.
type app struct {
	console *term.Console
	args    []string
	// resolve and dial are nil but in tests.
	resolve func(context.Context, string) ([]netip.Addr, error)
	dial    func(context.Context, string, string) (net.Conn, error)
	// commandID marks the audit records of this command.
	commandID string
	// started is set once the command line has been read.
	started bool

	limits      abi.Limits
	policyFiles []string
	json, yes   bool
	database    string
	poolOptions runtime.PoolOptions
	// withoutBrowser is set by a server that was not told to render.
	withoutBrowser bool
	// take is set while run --record calls its plugin.
	take *take

	home   *home.Home
	state  *home.State
	audit  *auditlog.Log
	pool   *runtime.Pool
	engine *runtime.Engine
	store  *store.Store
}

// An action is a command's work, once the home is open.
type action func(ctx context.Context, args []string) error

// opened returns a command's function, which opens the home and then acts.
func (a *app) opened(act action) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if err := a.open(command.Context()); err != nil {
			return err
		}
		for _, warning := range a.state.Warnings {
			a.console.Warn(warning)
		}
		return act(command.Context(), args)
	}
}

func (a *app) open(ctx context.Context) (err error) {
	if a.home, err = home.Open(); err != nil {
		return err
	}
	a.commandID = rand.Text()
	a.audit = auditlog.New(a.home.Dir, a.console.Warn)
	a.poolOptions.CacheDir, a.poolOptions.Progress = a.home.CacheDir, a.console.Progress
	a.poolOptions.PagesOnDiskMiB = pagesOnDiskMiB
	a.poolOptions.PagesInMemoryMiB = a.poolOptions.MemoryMiB / pagesMemoryPart
	a.pool = runtime.NewPool(a.poolOptions)
	if a.state, err = a.home.Load(ctx, a.policyFiles); err != nil {
		return err
	}
	if a.manager().PinOldGrants(ctx) {
		if a.state, err = a.home.Load(ctx, a.policyFiles); err != nil {
			return err
		}
	}
	a.engine, err = runtime.New(a.options(a.state))
	return err
}

func (a *app) options(state *home.State) runtime.Options {
	options := state.Options()
	options.Pool, options.Audit = a.pool, a.record
	options.Tokens, options.Store = a.home.Tokens(), a.home.Store()
	options.Resolve, options.Dial = a.resolve, a.dial
	options.Render = !a.withoutBrowser
	return options
}

// record writes to the audit log. A record that no request of a server has marked belongs to this command.
func (a *app) record(ctx context.Context, record abi.Record) {
	record.RequestID = cmp.Or(record.RequestID, a.commandID)
	a.audit.Write(ctx, record)
}

// close leaves the pool to the end of the process, which frees it sooner.
func (a *app) close() {
	if a.audit != nil {
		a.audit.Close()
	}
	if a.home != nil {
		a.home.Close()
	}
	if a.store != nil {
		a.store.Close()
	}
}

func (a *app) manager() *manage.Manager {
	return &manage.Manager{Home: a.home, State: a.state, Console: a.console, Options: a.options(a.state), Limits: a.limits, Yes: a.yes}
}
