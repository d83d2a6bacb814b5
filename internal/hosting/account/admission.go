package account

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/cputime"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/local/auditlog"
	"github.com/grotto-run/grotto/runtime"
)

// recordCost is the CPU time that is charged for storing an audit record, or for reading one back.
// It is a fixed price, since many tenants' records share a commit and the database may be another machine.
const recordCost = 50 * time.Microsecond

// An Admission is one admitted request. It is safe for concurrent use.
type Admission struct {
	client    *Client
	account   *Account
	requestID string

	mu    sync.Mutex
	entry store.Entry
	// outsideCalls is what the request has used other than in calls.
	outsideCalls store.Usage
}

// A recorder is what an engine's audit sink finds in its context.
type recorder struct {
	admission *Admission
	// usage is what the records add to. The admission's lock guards it.
	usage *store.Usage
}

type recorderKey struct{}

type watcherKey struct{}

// WithWatcher returns a context under which watch is shown each audit record of a
// request's calls as it is made. It may be called from many goroutines at once.
func WithWatcher(ctx context.Context, watch func(abi.Record)) context.Context {
	return context.WithValue(ctx, watcherKey{}, watch)
}

func showToWatcher(ctx context.Context, record abi.Record) {
	if watch, isWatched := ctx.Value(watcherKey{}).(func(abi.Record)); isWatched {
		watch(record)
	}
}

// requestIDOf returns the id of the admitted request that a context is for, or "".
func requestIDOf(ctx context.Context) string {
	if r, isInRequest := ctx.Value(recorderKey{}).(recorder); isInRequest {
		return r.admission.requestID
	}
	return ""
}

// Do runs work, if the quota has room for it now. It succeeds only once the request's records and usage are stored.
func (c *Client) Do(ctx context.Context, requestID string, work func(context.Context, *Admission) error) error {
	limiter := &c.Account.limiter
	if err := limiter.admit(time.Now()); err != nil {
		time.Sleep(limiter.refusalPause(time.Now()))
		return err
	}
	defer limiter.release()
	a := &Admission{client: c, account: c.Account, requestID: requestID}
	err := work(context.WithValue(ctx, recorderKey{}, recorder{a, &a.outsideCalls}), a)
	if failure := a.commit(); failure != nil {
		return failure
	}
	return err
}

func (a *Admission) commit() error {
	if a.outsideCalls != (store.Usage{}) {
		a.addUsage("", a.outsideCalls)
	}
	if a.client.tokenUseIsDue(time.Now()) {
		a.entry.Token = a.client.token.ID
	}
	if len(a.entry.Usage)+len(a.entry.Records) == 0 && a.entry.Token == "" {
		return nil
	}
	for _, used := range a.entry.Usage {
		a.account.limiter.charge(used.CPU)
	}
	return a.account.backend.commit(a.entry)
}

func (a *Admission) addUsage(plugin string, used store.Usage) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.entry.Usage == nil {
		a.entry.Usage = map[string]store.Usage{}
	}
	a.entry.Usage[plugin] = a.entry.Usage[plugin].Plus(used)
}

// gather is the audit sink of an engine whose records are committed with their request.
func gather(ctx context.Context, record abi.Record) {
	r := ctx.Value(recorderKey{}).(recorder)
	record.RequestID = r.admission.requestID
	showToWatcher(ctx, record)

	r.admission.mu.Lock()
	defer r.admission.mu.Unlock()
	r.admission.entry.Records = append(r.admission.entry.Records, record)
	r.usage.CPU += recordCost
	if record.Decision == abi.Denied {
		r.usage.Denials += int64(max(1, record.Count))
	}
	// What plugins pass to each other never leaves the server.
	if record.Event != abi.EventCall || len(record.Callers) == 0 {
		r.usage.BytesIn += record.BytesIn
		r.usage.BytesOut += record.BytesOut
	}
}

// charge adds CPU time that was spent outside calls.
func (a *Admission) charge(cpu time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.outsideCalls.CPU += cpu
}

// chargeLoads returns a context for work that may load packages, and a function that charges for their CPU time.
func (a *Admission) chargeLoads(ctx context.Context) (context.Context, func()) {
	ctx, tally := cputime.WithTally(ctx)
	return ctx, func() { a.charge(tally.Total()) }
}

// author says who makes the request's changes.
func (a *Admission) author() store.Author {
	return store.Author{Actor: "token:" + a.client.token.ID, RequestID: a.requestID}
}

// recordRefusal adds the record of something that the client itself was refused.
func (a *Admission) recordRefusal(ctx context.Context, record abi.Record, refusal error) {
	failure := abi.AsError(refusal)
	record.Time = time.Now().UTC()
	record.Decision = abi.Denied
	record.Actor = a.author().Actor
	record.Error = failure.Code
	record.Reason = store.Shorten(failure.Message)
	gather(ctx, record)
}

// RecordChange audits a change that is not made in the database.
func (a *Admission) RecordChange(ctx context.Context, action string, count int) {
	gather(ctx, abi.Record{
		Time: time.Now().UTC(), Event: abi.EventChange, Decision: abi.Allowed, Actor: a.author().Actor, Action: action, Count: count,
	})
}

// RequireScope fails, and records that, unless the client's token has one of the scopes that a route needs.
func (a *Admission) RequireScope(ctx context.Context, route string, anyOf ...store.Scope) error {
	if slices.ContainsFunc(anyOf, a.client.HasScope) {
		return nil
	}
	var names []string
	for _, scope := range anyOf {
		names = append(names, fmt.Sprintf("%q", scope))
	}
	refusal := abi.Errorf(abi.CodePermissionDenied, "%s needs a token with the scope %s", route, strings.Join(names, " or ")).
		WithHint("ask the operator for one")
	a.recordRefusal(ctx, abi.Record{Event: abi.EventDenial}, refusal)
	return refusal
}

// Account returns whose request it is.
func (a *Admission) Account() *Account { return a.account }

// CheckCPU fails once the request has used up its account's CPU time. A job of many calls asks between them.
func (a *Admission) CheckCPU() error {
	a.mu.Lock()
	used := a.outsideCalls.CPU
	for _, usage := range a.entry.Usage {
		used += usage.CPU
	}
	a.mu.Unlock()
	return a.account.limiter.checkCPU(used)
}

// Compute runs work in the account's share of the cores, and charges for it.
func (a *Admission) Compute(ctx context.Context, work func()) error {
	cpu, err := a.account.engine.Compute(ctx, work)
	a.charge(cpu)
	return err
}

// Call runs a plugin for a remote client.
func (a *Admission) Call(ctx context.Context, request runtime.Request) (runtime.Result, error) {
	if _, err := a.account.backend.refresh(ctx); err != nil {
		return runtime.Result{}, err
	}
	request.Remote = true
	used := store.Usage{Calls: 1}
	result, err := a.account.engine.Call(context.WithValue(ctx, recorderKey{}, recorder{a, &used}), request)
	used.CPU += result.CPU
	if err != nil {
		used.Errors = 1
	}
	a.addUsage(result.Plugin.Name, used)
	return result, err
}

// A Package is one of an account's, as loading it showed.
type Package struct {
	runtime.PackageInfo
	Grant abi.Grant
}

// Packages describes the account's packages.
func (a *Admission) Packages(ctx context.Context) ([]Package, error) {
	packages, err := a.account.backend.refresh(ctx)
	if err != nil {
		return nil, err
	}
	// The engine may be updated meanwhile, so a grant is shown only with the files that it is for.
	type files struct{ name, hash string }
	grants := map[files]abi.Grant{}
	for _, p := range packages {
		grants[files{p.Name, p.Hash}] = p.Grant
	}

	ctx, charge := a.chargeLoads(ctx)
	defer charge()
	infos, err := a.account.engine.Packages(ctx)
	described := make([]Package, len(infos))
	for i, info := range infos {
		grant, isPinned := grants[files{info.Name, info.Hash}]
		if !isPinned {
			grant = grants[files{name: info.Name}]
		}
		described[i] = Package{info, grant}
	}
	return described, err
}

// Plugins lists the plugins that the account can call.
func (a *Admission) Plugins(ctx context.Context) ([]abi.PluginInfo, error) {
	if _, err := a.account.backend.refresh(ctx); err != nil {
		return nil, err
	}
	ctx, charge := a.chargeLoads(ctx)
	defer charge()
	return a.account.engine.Plugins(ctx)
}

// Plugin returns the plugin that a call of a name would run.
func (a *Admission) Plugin(ctx context.Context, name string) (abi.PluginInfo, error) {
	if _, err := a.account.backend.refresh(ctx); err != nil {
		return abi.PluginInfo{}, err
	}
	ctx, charge := a.chargeLoads(ctx)
	defer charge()
	return a.account.engine.Plugin(ctx, name)
}

// Audit returns a page of the account's records.
func (a *Admission) Audit(ctx context.Context, query auditlog.Query) (auditlog.Page, error) {
	page, err := a.account.backend.audit(ctx, query)
	a.charge(time.Duration(len(page.Records)) * recordCost)
	return page, err
}

// Usage returns what the account has used.
func (a *Admission) Usage(ctx context.Context) (Usage, error) { return a.account.backend.usage(ctx) }
