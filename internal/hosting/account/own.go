package account

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/local/auditlog"
	"github.com/grotto-run/grotto/internal/local/home"
	"github.com/grotto-run/grotto/runtime"
)

// reloadInterval is how long the home is taken to be unchanged.
const reloadInterval = 250 * time.Millisecond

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
	client     *Client
	calls, cpu atomic.Int64
	// updates counts the changes of the home that the engine has been given.
	updates atomic.Int64

	mu          sync.Mutex
	nextReload  time.Time
	fingerprint [sha256.Size]byte
	packages    []runtime.Package
	err         error
}

// NewOwn serves the home through an engine, which it updates.
func NewOwn(engine *runtime.Engine, options OwnOptions) *Own {
	o := &Own{options: options}
	account := &Account{engine: engine, backend: o}
	account.limiter.quota = store.Quota{Concurrency: options.Concurrency}
	o.client = &Client{Account: account, token: store.Token{Scopes: store.AllScopes()}}
	return o
}

// Find implements [Source].
func (o *Own) Find(_ context.Context, token string) (*Client, error) {
	if o.options.Token != "" && !IsSameToken(token, o.options.Token) {
		return nil, unauthorized()
	}
	return o.client, nil
}

// IsSameToken compares two tokens, in a time that tells nothing of either.
func IsSameToken(a, b string) bool {
	return subtle.ConstantTimeCompare([]byte(store.HashToken(a)), []byte(store.HashToken(b))) == 1
}

// Ready implements [Source].
func (o *Own) Ready(ctx context.Context) error {
	if _, err := o.refresh(ctx); err != nil {
		return err
	}
	if err := checkWritable(filepath.Dir(o.options.Log.Path())); err != nil {
		return abi.Errorf(store.CodeUnavailable, "the audit log cannot be written: %w", err)
	}
	return nil
}

// checkWritable fails unless a folder, which it makes if need be, can take another block of data.
func checkWritable(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// The name is fixed, so a server that is killed here leaves one file at most.
	probe := filepath.Join(dir, ".ready")
	defer os.Remove(probe)
	return os.WriteFile(probe, make([]byte, 4096), 0o600)
}

// refresh fails while the home cannot be read, since going on as before could keep a revoked grant.
func (o *Own) refresh(ctx context.Context) ([]runtime.Package, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if began := time.Now(); began.After(o.nextReload) {
		if o.err = o.reload(context.WithoutCancel(ctx)); o.err != nil {
			o.err = abi.Errorf(store.CodeUnavailable, "the settings cannot be read: %w", o.err)
		}
		// With very many files, reloading still takes no more than a twentieth of the time.
		o.nextReload = began.Add(max(reloadInterval, 20*time.Since(began)))
	}
	return o.packages, o.err
}

func (o *Own) reload(ctx context.Context) error {
	state, err := o.options.Load(ctx)
	if err != nil {
		return err
	}
	if fingerprint := state.Fingerprint(); fingerprint != o.fingerprint {
		options := o.options.Engine(state)
		options.Audit = o.writeRecord
		if err := o.client.Account.engine.Update(options); err != nil {
			return err
		}
		o.fingerprint, o.packages = fingerprint, state.Packages
		o.updates.Add(1)
	}
	return nil
}

// writeRecord is the engine's audit sink.
func (o *Own) writeRecord(ctx context.Context, record abi.Record) {
	record.RequestID = requestIDOf(ctx)
	showToWatcher(ctx, record)
	o.options.Log.Write(ctx, record)
}

func (o *Own) latestRevision(ctx context.Context) int64 {
	_, _ = o.refresh(ctx) // A home that cannot be read is taken to be unchanged.
	return o.updates.Load()
}

// commit only counts: the engine has written each record to the log already.
func (o *Own) commit(entry store.Entry) error {
	for _, used := range entry.Usage {
		o.calls.Add(used.Calls)
		o.cpu.Add(int64(used.CPU))
	}
	return nil
}

func (o *Own) audit(ctx context.Context, query auditlog.Query) (auditlog.Page, error) {
	return o.options.Log.Find(ctx, query)
}

func (o *Own) usage(context.Context) (Usage, error) {
	return Usage{
		Calls:  o.calls.Load(),
		CPUMs:  time.Duration(o.cpu.Load()).Seconds() * 1000,
		Limits: store.Quota{Concurrency: o.options.Concurrency},
	}, nil
}
