// Package account gives a server's requests an engine to run on: the user's own,
// or a tenant's. It keeps that engine up to date, admits requests within the
// quota, and sees that their audit records are stored before they are answered.
package account

import (
	"context"
	"sync"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/local/auditlog"
	"github.com/grotto-run/grotto/runtime"
)

// The failures that come before a request is begun.
const (
	CodeUnauthorized abi.Code = "unauthorized"
	CodeTooMany      abi.Code = "too_many_requests"
)

// A Source knows whose a token is.
type Source interface {
	// Find returns the account for a bearer token, which may be empty.
	Find(ctx context.Context, token string) (*Account, error)
	// Ready fails while no request could be served.
	Ready(ctx context.Context) error
}

// An Account is a user or a tenant. It is safe for concurrent use.
type Account struct {
	// Name is the tenant's, and empty for the user's own account.
	Name   string
	engine *runtime.Engine
	meter  meter
	keeper keeper
}

// A keeper is where an account's state lives.
type keeper interface {
	// refresh brings the engine up to date, and returns its packages.
	refresh(context.Context) ([]runtime.Package, error)
	commit(store.Entry) error
	audit(context.Context, auditlog.Query) (auditlog.Page, error)
	usage(context.Context) (Usage, error)
}

// Usage is what an account has used, and may.
type Usage struct {
	Calls       int64       `json:"calls"`
	CPUMs       float64     `json:"cpu_ms"`
	StoredBytes int64       `json:"stored_bytes"`
	Limits      store.Quota `json:"limits"`
}

// A Turn is one admitted request. It is safe for concurrent use.
type Turn struct {
	account *Account

	mu    sync.Mutex
	entry store.Entry
}

type turnKey struct{}

// Do runs work, if the quota has room for it now. It succeeds only once the turn's records are stored.
func (a *Account) Do(ctx context.Context, work func(context.Context, *Turn) error) error {
	if err := a.meter.admit(time.Now()); err != nil {
		time.Sleep(a.meter.refusalPause(time.Now()))
		return err
	}
	turn := &Turn{account: a}
	defer a.meter.release()
	err := work(context.WithValue(ctx, turnKey{}, turn), turn)
	if entry := turn.entry; entry.Calls > 0 || entry.CPU > 0 || len(entry.Records) > 0 {
		a.meter.charge(entry.CPU)
		if err := a.keeper.commit(entry); err != nil {
			return err
		}
	}
	return err
}

// Reserve counts memory against the account's share, until it is released.
func (a *Account) Reserve(bytes int) (release func(), err error) { return a.engine.Reserve(bytes) }

// gather is the audit sink of an engine whose records are committed with their turn.
func gather(ctx context.Context, record abi.Record) {
	turn := ctx.Value(turnKey{}).(*Turn)
	turn.mu.Lock()
	defer turn.mu.Unlock()
	turn.entry.Records = append(turn.entry.Records, record)
}

func (t *Turn) spend(calls int64, cpu time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.entry.Calls += calls
	t.entry.CPU += cpu
}

// onTheClock charges for the time until the returned function is called. It
// is for loading packages, which waits for nothing but the CPU.
func (t *Turn) onTheClock() (stop func()) {
	began := time.Now()
	return func() { t.spend(0, time.Since(began)) }
}

// Account returns whose turn it is.
func (t *Turn) Account() *Account { return t.account }

// Compute runs work in the account's share of the cores, and charges for it.
func (t *Turn) Compute(ctx context.Context, work func()) error {
	cpu, err := t.account.engine.Compute(ctx, work)
	t.spend(0, cpu)
	return err
}

// Call runs a plugin for a remote client.
func (t *Turn) Call(ctx context.Context, request runtime.Request) (runtime.Result, error) {
	if _, err := t.account.keeper.refresh(ctx); err != nil {
		return runtime.Result{}, err
	}
	request.Remote = true
	result, err := t.account.engine.Call(ctx, request)
	t.spend(1, result.CPU)
	return result, err
}

// A Package is one of an account's, as loading it showed.
type Package struct {
	runtime.PackageInfo
	Grant abi.Grant
}

// Packages describes the account's packages.
func (t *Turn) Packages(ctx context.Context) ([]Package, error) {
	defer t.onTheClock()()
	packages, err := t.account.keeper.refresh(ctx)
	if err != nil {
		return nil, err
	}
	// The engine may be updated meanwhile, so a grant is shown only with the files that it is for.
	grants := map[[2]string]abi.Grant{}
	for _, p := range packages {
		grants[[2]string{p.Name, p.Hash}] = p.Grant
	}
	infos, err := t.account.engine.Packages(ctx)
	described := make([]Package, len(infos))
	for i, info := range infos {
		grant, pinned := grants[[2]string{info.Name, info.Hash}]
		if !pinned {
			grant = grants[[2]string{info.Name}]
		}
		described[i] = Package{info, grant}
	}
	return described, err
}

// Plugins lists the plugins that the account can call.
func (t *Turn) Plugins(ctx context.Context) ([]abi.PluginInfo, error) {
	defer t.onTheClock()()
	if _, err := t.account.keeper.refresh(ctx); err != nil {
		return nil, err
	}
	return t.account.engine.Plugins(ctx)
}

// Plugin returns the plugin that a call of a name would run.
func (t *Turn) Plugin(ctx context.Context, name string) (abi.PluginInfo, error) {
	if _, err := t.account.keeper.refresh(ctx); err != nil {
		return abi.PluginInfo{}, err
	}
	defer t.onTheClock()()
	return t.account.engine.Plugin(ctx, name)
}

// Audit returns a page of the account's records.
func (t *Turn) Audit(ctx context.Context, query auditlog.Query) (auditlog.Page, error) {
	defer t.onTheClock()()
	return t.account.keeper.audit(ctx, query)
}

// Usage returns what the account has used.
func (t *Turn) Usage(ctx context.Context) (Usage, error) { return t.account.keeper.usage(ctx) }

// Variable returns the value of one of the account's variables, or "".
func (a *Account) Variable(name string) string { return a.engine.Variable(name) }
