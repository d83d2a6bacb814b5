package account

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"sync"
	"sync/atomic"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/local/auditlog"
	"github.com/grotto-run/grotto/internal/local/home"
	"github.com/grotto-run/grotto/runtime"
)

// lookInterval is how long the home is taken to be unchanged.
const lookInterval = 250 * time.Millisecond

// OwnOptions configure an [Own].
type OwnOptions struct {
	// Load reads the home, and Engine gives an engine's options for what it read.
	Load   func(context.Context) (*home.State, error)
	Engine func(*home.State) runtime.Options
	Log    *auditlog.Log
	// Token, if set, is what clients must bear.
	Token       string
	Concurrency int
}

// Own is the [Source] of one account: the user's home, as it is now.
type Own struct {
	options    OwnOptions
	account    *Account
	calls, cpu atomic.Int64

	mu          sync.Mutex
	nextLook    time.Time
	fingerprint [sha256.Size]byte
	packages    []runtime.Package
	err         error
}

// NewOwn serves the home through an engine, which it updates.
func NewOwn(engine *runtime.Engine, options OwnOptions) *Own {
	o := &Own{options: options}
	o.account = &Account{engine: engine, keeper: o, meter: meter{quota: store.Quota{Concurrency: options.Concurrency}}}
	return o
}

// Find implements [Source].
func (o *Own) Find(_ context.Context, token string) (*Account, error) {
	if wanted := o.options.Token; wanted != "" && subtle.ConstantTimeCompare([]byte(store.HashToken(token)), []byte(store.HashToken(wanted))) != 1 {
		return nil, unauthorized()
	}
	return o.account, nil
}

func unauthorized() error {
	return abi.Errorf(CodeUnauthorized, "the request has no valid token").WithHint("send the header Authorization: Bearer TOKEN")
}

// Ready implements [Source].
func (o *Own) Ready(ctx context.Context) error {
	_, err := o.refresh(ctx)
	return err
}

// refresh fails while the home cannot be read, since going on as before could keep a revoked grant.
func (o *Own) refresh(ctx context.Context) ([]runtime.Package, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if began := time.Now(); began.After(o.nextLook) {
		if o.err = o.look(context.WithoutCancel(ctx)); o.err != nil {
			o.err = abi.Errorf(store.CodeUnavailable, "the settings cannot be read: %w", o.err)
		}
		// With very many files, looking still takes no more than a twentieth of the time.
		o.nextLook = began.Add(max(lookInterval, 20*time.Since(began)))
	}
	return o.packages, o.err
}

func (o *Own) look(ctx context.Context) error {
	state, err := o.options.Load(ctx)
	if err != nil {
		return err
	}
	if fingerprint := state.Fingerprint(); fingerprint != o.fingerprint {
		if err := o.account.engine.Update(o.options.Engine(state)); err != nil {
			return err
		}
		o.fingerprint, o.packages = fingerprint, state.Packages
	}
	return nil
}

// commit only counts: the engine has written each record to the log already.
func (o *Own) commit(entry store.Entry) error {
	o.calls.Add(entry.Calls)
	o.cpu.Add(int64(entry.CPU))
	return nil
}

func (o *Own) audit(ctx context.Context, query auditlog.Query) (auditlog.Page, error) {
	return o.options.Log.Find(ctx, query)
}

func (o *Own) usage(context.Context) (Usage, error) {
	return Usage{Calls: o.calls.Load(), CPUMs: time.Duration(o.cpu.Load()).Seconds() * 1000, Limits: store.Quota{Concurrency: o.options.Concurrency}}, nil
}
