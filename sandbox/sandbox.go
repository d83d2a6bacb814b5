// Package sandbox runs untrusted JavaScript in QuickJS, compiled to WebAssembly.
//
// A [Machine] loads a [Program] once and keeps a [Snapshot] of it. Each call
// starts from that snapshot, in an instance of its own, and leaves nothing
// behind. A guest has an event loop and the common Web APIs, but no files,
// sockets or environment: it can do only what the functions handed to it do.
//
// The package serves package runtime, which is the one for programs to embed.
package sandbox

import (
	"container/list"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/userfile"
	"github.com/grotto-run/grotto/internal/hostfn"
	"github.com/grotto-run/grotto/sandbox/internal/memory"
	"github.com/grotto-run/grotto/sandbox/internal/qjs"
	"github.com/grotto-run/grotto/sandbox/internal/webapi"
)

// Options configure a [Machine].
type Options struct {
	// Prelude is a script that runs before every program. It or the program must
	// define the global async function __main, which is what a call calls.
	Prelude string
	// Funcs are what guests reach as __host(name, ...args). The Web APIs need
	// log, env.get, env.names and the fetch functions among them.
	Funcs map[string]hostfn.Func
	// CacheDir keeps compiled code and snapshots, if it is private to the user.
	CacheDir string
	// MemoryBytes bounds all instances, snapshots and what is held for calls, and
	// half of it bounds each named tenant. Zero sets no bound.
	MemoryBytes int64
	// CoresPerTenant bounds how many of a tenant's calls compute at length at
	// one time. Zero sets no bound.
	CoresPerTenant int
	// Progress, if set, is told when slow work begins, and given "" when it ends.
	Progress func(activity string)
}

// A Machine holds the compiled engine, snapshots and idle instances. It is safe
// for concurrent use.
type Machine struct {
	options Options
	// started is closed once the fields down to startErr are set.
	started  chan struct{}
	start    sync.Once
	engine   *qjs.Engine
	funcs    map[string]hostfn.Func
	startErr error

	version     func() string
	snapshotDir func() string
	// base returns the snapshot from which every program loads.
	base   func() (*memory.Image, error)
	booted atomic.Pointer[memory.Image]
	inUse  atomic.Int64

	mu        sync.Mutex
	snapshots map[Key]*Snapshot
	loading   map[Key]chan struct{}
	tenants   map[string]*tenant
	// recent holds each *Snapshot and idle holds each idle *guest, latest first.
	recent, idle list.List
	idleBytes    int64
}

// New makes a machine. It does no work until it is first needed.
func New(options Options) *Machine {
	m := &Machine{
		options: options,
		started: make(chan struct{}),
		version: sync.OnceValue(func() string {
			return fmt.Sprintf("%.12x", sha256.Sum256([]byte(qjs.Build+qjs.Layout+webapi.Version()+options.Prelude)))
		}),
		snapshotDir: sync.OnceValue(func() string { return userfile.Cache(options.CacheDir, "snapshots") }),
		snapshots:   map[Key]*Snapshot{},
		loading:     map[Key]chan struct{}{},
		tenants:     map[string]*tenant{},
	}
	m.base = sync.OnceValues(m.openBase)
	return m
}

// Version changes whenever a program might load differently.
func (m *Machine) Version() string { return m.version() }

// MemoryInUse returns the bytes that count against [Options.MemoryBytes].
func (m *Machine) MemoryInUse() int64 { return m.inUse.Load() }

// Warm starts the engine in the background, for a call that is soon to come.
func (m *Machine) Warm() {
	m.start.Do(func() {
		go func() {
			defer close(m.started)
			m.startErr = m.startEngine()
		}()
	})
}

// Close frees everything, once all calls have returned and all snapshots are
// released. It does not wait for an engine that is still being compiled.
func (m *Machine) Close() {
	m.start.Do(func() {
		m.startErr = abi.Errorf(abi.CodeCanceled, "the sandbox is closed")
		close(m.started)
	})
	for m.evict() {
		continue
	}
	go func() {
		if <-m.started; m.startErr == nil {
			if base := m.booted.Load(); base != nil {
				base.Close()
			}
			m.engine.Close()
		}
	}()
}

// ready waits for the engine.
func (m *Machine) ready(ctx context.Context) error {
	m.Warm()
	select {
	case <-m.started:
		return m.startErr
	case <-ctx.Done():
		return Interrupted(ctx)
	}
}

func (m *Machine) startEngine() (err error) {
	progress := m.options.Progress
	if progress == nil {
		progress = func(string) {}
	}
	defer progress("")
	m.funcs = webapi.Funcs()
	maps.Copy(m.funcs, m.options.Funcs)
	maps.Copy(m.funcs, loopFuncs())
	m.engine, err = qjs.NewEngine(userfile.Cache(m.options.CacheDir, "engine"), func() { progress("Compiling the JavaScript engine, for the first run only") })
	return err
}

func (m *Machine) openBase() (base *memory.Image, err error) {
	var path string
	if dir := m.snapshotDir(); dir != "" {
		path = filepath.Join(dir, m.version())
	}
	if base, err = memory.Open(path); err != nil {
		base, err = m.boot(path)
	}
	m.booted.Store(base)
	return base, err
}

func (m *Machine) boot(path string) (*memory.Image, error) {
	prelude, err := webapi.Prelude()
	if err != nil {
		return nil, err
	}
	r := m.newRun(context.Background(), "", Run{Budget: new(Budget)})
	defer r.finish()
	instance, err := m.engine.Boot(r, "grotto:web", prelude)
	if err != nil {
		return nil, err
	}
	defer instance.Close()
	if err := instance.Eval("grotto:host", m.options.Prelude, eventThrow); err != nil || r.failure != nil {
		return nil, fmt.Errorf("the prelude failed: %w", r.verdict(err))
	}
	return instance.Capture(nil, path, 0)
}
