package main

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/content/pdf"
	"github.com/grotto-run/grotto/internal/content/view"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/local/auditlog"
	"github.com/grotto-run/grotto/internal/local/home"
	"github.com/grotto-run/grotto/internal/local/manage"
	"github.com/grotto-run/grotto/internal/meter"
	"github.com/grotto-run/grotto/internal/reply"
	"github.com/grotto-run/grotto/runtime"
)

// An app is what the commands share: the flags that many have, and the home once it is open.
type app struct {
	console *term.Console
	args    []string
	// resolve and dial are nil but in tests.
	resolve func(context.Context, string) ([]netip.Addr, error)
	dial    func(context.Context, string, string) (net.Conn, error)
	// started is set once the command line has been read.
	started bool

	limits      abi.Limits
	policyFiles []string
	json, yes   bool
	plugin      string
	view        view.Options
	database    string
	poolOptions runtime.PoolOptions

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
		return act(pdf.With(meter.Unlimited(command.Context()), pdf.Settings{CacheDir: a.home.CacheDir}), args)
	}
}

func (a *app) open(ctx context.Context) (err error) {
	if err := a.view.Check(); err != nil {
		return err
	}
	if a.home, err = home.Open(); err != nil {
		return err
	}
	a.audit = auditlog.New(a.home.Dir, a.console.Warn)
	a.poolOptions.CacheDir, a.poolOptions.Progress = a.home.CacheDir, a.console.Progress
	a.pool = runtime.NewPool(a.poolOptions)
	if a.state, err = a.home.Load(ctx, a.policyFiles); err != nil {
		return err
	}
	a.engine, err = runtime.New(a.options(a.state))
	return err
}

func (a *app) options(state *home.State) runtime.Options {
	options := state.Options()
	options.Pool, options.Audit, options.Resolve, options.Dial = a.pool, a.audit.Write, a.resolve, a.dial
	return options
}

// close leaves the pool to the end of the process, which frees it sooner.
func (a *app) close() {
	if a.audit != nil {
		a.audit.Close()
	}
	if a.store != nil {
		a.store.Close()
	}
}

func (a *app) manager() *manage.Manager {
	return &manage.Manager{Home: a.home, State: a.state, Console: a.console, Options: a.options(a.state), Limits: a.limits, Yes: a.yes}
}

// call runs a plugin with the limits of the command line, and shows its console.
func (a *app) call(ctx context.Context, request runtime.Request) (runtime.Result, error) {
	request.Limits = a.limits
	request.Log = func(message runtime.Message) {
		if message.Plugin == "" {
			a.console.Warn(message.Text)
		} else {
			a.console.Log(message.Plugin, message.Text)
		}
	}
	return a.engine.Call(ctx, request)
}

// do runs a job with the chosen plugin, and prints the result.
func (a *app) do(ctx context.Context, kind abi.Kind, in abi.Input) error {
	result, err := a.call(ctx, runtime.Request{Kind: kind, Plugin: a.plugin, Input: in})
	if err != nil {
		return err
	}
	part, err := a.viewOf(result)
	if err != nil {
		return err
	}
	return a.print(result, part)
}

func (a *app) viewOf(result runtime.Result) (view.View, error) {
	part, err := view.Of(result.Text, a.view)
	if part.Missed {
		err = abi.Errorf(abi.CodeNotFound, "no heading matches %q", a.view.Section).WithHint("%s", listHeadings(part))
	}
	return part, err
}

func (a *app) print(result runtime.Result, part view.View) error {
	if a.json {
		return a.console.JSON(reply.Of(result, part, a.view))
	}
	err := a.console.Result(part.Text)
	if part.NextOffset > 0 {
		a.console.Warn(fmt.Sprintf("the page is cut: read on with --offset %d, or choose a --section\n%s", part.NextOffset, listHeadings(part)))
	}
	return err
}

func listHeadings(part view.View) string {
	if len(part.Headings) == 0 {
		return "it has no headings"
	}
	return "its headings are:\n" + strings.Join(part.Headings, "\n")
}
