// Package sandbox runs untrusted JavaScript in QuickJS, compiled to WebAssembly.
//
// A [Machine] loads a [Program] once and keeps a [Snapshot] of it. Each call
// starts from that snapshot, in an instance of its own, and leaves nothing
// behind. A guest has an event loop and the common Web APIs, but no files,
// sockets or environment: it can do only what the functions handed to it do.
//
// This package is not for use from outside grotto. It is the lower half of package
// runtime, which is the one for programs to embed. Its options name internal types,
// so another module cannot give a guest the functions that it needs.
package sandbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/userfile"
	"github.com/grotto-run/grotto/internal/hostfn"
	"github.com/grotto-run/grotto/sandbox/internal/cores"
	"github.com/grotto-run/grotto/sandbox/internal/diskcache"
	"github.com/grotto-run/grotto/sandbox/internal/memory"
	"github.com/grotto-run/grotto/sandbox/internal/qjs"
	"github.com/grotto-run/grotto/sandbox/internal/webapi"
)

// maxCacheBytes bounds the snapshots on disk.
const maxCacheBytes = 2 << 30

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
	// half of it bounds each named tenant. When it is all in use, it is taken back
	// from the tenant that is furthest over an equal share. Zero sets no bound.
	MemoryBytes int64
	// CoresPerTenant bounds how many of a tenant's calls compute at length at
	// one time. A free core goes to the tenant that has used least of late. Zero
	// sets no bound, and leaves the cores to Go's scheduler.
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

	version func() string
	disk    *diskcache.Cache
	cores   *cores.Scheduler
	// inUse is bytes of memory, and working counts the calls of Work.
	inUse, working atomic.Int64

	// base is the image from which every program loads, once it has been read or made.
	// Whoever does that holds the one token of makingBase.
	base       atomic.Pointer[memory.Image]
	makingBase chan struct{}

	// mu guards the rest. Release it with unlock.
	mu        sync.Mutex
	snapshots map[Key]*Snapshot
	loading   map[Key]chan struct{}
	// called holds the keys of the snapshots that have been called, which outlast the snapshots.
	called  map[Key]bool
	tenants map[string]*tenant
	// idleGuests and idleSnapshots hold what is kept only to make a later call faster.
	idleGuests, idleSnapshots idleList
	// evicted holds what to close once the lock is released.
	evicted []interface{ Close() }
}

// New makes a machine. It does no work until it is first needed.
func New(options Options) *Machine {
	m := &Machine{
		options: options,
		started: make(chan struct{}),
		version: sync.OnceValue(func() string {
			return fmt.Sprintf("%.12x", sha256.Sum256([]byte(qjs.Build+qjs.Layout+webapi.Version()+options.Prelude)))
		}),
		disk:       diskcache.New(options.CacheDir, "snapshots", maxCacheBytes),
		makingBase: make(chan struct{}, 1),
		snapshots:  map[Key]*Snapshot{},
		loading:    map[Key]chan struct{}{},
		called:     map[Key]bool{},
		tenants:    map[string]*tenant{},
	}
	if options.CoresPerTenant > 0 {
		m.cores = cores.New(max(runtime.GOMAXPROCS(0), options.CoresPerTenant), options.CoresPerTenant)
	}
	return m
}

// unlock releases the lock, and then closes what was evicted, which may take the system milliseconds.
func (m *Machine) unlock() {
	evicted := m.evicted
	m.evicted = nil
	m.mu.Unlock()
	for _, thing := range evicted {
		thing.Close()
	}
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
	m.mu.Lock()
	for m.evictAny() {
		continue
	}
	m.unlock()
	if base := m.base.Swap(nil); base != nil {
		base.Close()
	}
	go func() {
		<-m.started
		if m.startErr == nil {
			m.engine.Close()
		}
	}()
}

// RetainTenants deletes the snapshots of each named tenant that is not in the
// list, from the disk and from memory. Those in use stay until it is next called.
func (m *Machine) RetainTenants(names []string) {
	m.disk.Retain(names)
	isKept := map[string]bool{"": true}
	for _, name := range names {
		isKept[name] = true
	}
	m.mu.Lock()
	defer m.unlock()
	for name, t := range m.tenants {
		for !isKept[name] && m.evictFrom(t) {
			continue
		}
	}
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
	m.engine, err = qjs.NewEngine(userfile.Cache(m.options.CacheDir, "engine"), func() {
		progress("Compiling the JavaScript engine, for the first run only")
	})
	return err
}
