package sandbox

import (
	"container/list"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"sync/atomic"

	"github.com/grotto-run/grotto/internal/base/userfile"
	"github.com/grotto-run/grotto/sandbox/internal/memory"
	"github.com/grotto-run/grotto/sandbox/internal/qjs"
)

const (
	// maxSnapshots bounds those kept open, each of which holds a file.
	maxSnapshots = 1024
	// maxCacheBytes bounds the snapshots on disk.
	maxCacheBytes = 2 << 30
)

// A Key names the state of a program after it has loaded.
type Key struct {
	Tenant string
	// Program identifies the code, and all else that it may have learnt as it loaded.
	Program string
	// Confidential identifies what it may have learnt that must not reach the disk.
	Confidential string
}

// A Program is how to make a snapshot.
type Program struct {
	// Name is the file name of its source in stack traces.
	Name   string
	Source func(context.Context) (string, error)
	// Run serves the load: the source, and then a call of __main with no arguments.
	Run Run
	// Describe is given that call's result. It returns a note to keep with the
	// snapshot, and whether the guest learnt anything confidential.
	Describe func(result string) (note []byte, confidential bool, err error)
}

// A Snapshot is a loaded program. It is safe for concurrent use until it is released.
type Snapshot struct {
	machine   *Machine
	key       Key
	image     *memory.Image
	wasCalled atomic.Bool

	// The machine's lock guards the rest.
	users  int
	idle   []*guest
	recent *list.Element
}

// Note returns what [Program.Describe] did. Callers must not change it.
func (s *Snapshot) Note() []byte { return qjs.Note(s.image) }

// Release lets the machine evict the snapshot.
func (s *Snapshot) Release() {
	s.machine.mu.Lock()
	defer s.machine.mu.Unlock()
	s.users--
}

// Open returns the snapshot for a key: from memory, from disk, or else by loading
// the program. Concurrent callers share one load. The caller must release it.
func (m *Machine) Open(ctx context.Context, key Key, program func() Program) (*Snapshot, error) {
	for {
		m.mu.Lock()
		if s := m.snapshots[key]; s != nil {
			s.users++
			m.recent.MoveToFront(s.recent)
			m.mu.Unlock()
			return s, nil
		}
		done, busy := m.loading[key]
		if !busy {
			done = make(chan struct{})
			m.loading[key] = done
		}
		m.mu.Unlock()
		if !busy {
			image, err := m.imageOf(ctx, key, program)
			defer close(done)
			return m.admit(key, image), err
		}
		select {
		case <-done:
		case <-ctx.Done():
			return nil, Interrupted(ctx)
		}
	}
}

// admit ends the load of a key, which gave an image or nil.
func (m *Machine) admit(key Key, image *memory.Image) *Snapshot {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.loading, key)
	if image == nil {
		return nil
	}
	s := &Snapshot{machine: m, key: key, image: image, users: 1}
	s.recent = m.recent.PushFront(s)
	m.snapshots[key] = s
	m.inUse.Add(int64(image.Resident()))
	for len(m.snapshots) > maxSnapshots && m.evictSnapshot() {
		continue
	}
	return s
}

func (m *Machine) imageOf(ctx context.Context, key Key, describe func() Program) (*memory.Image, error) {
	m.Warm()
	var path string
	if dir := m.snapshotDir(); dir != "" {
		path = filepath.Join(dir, fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%s%q%q", m.version(), key.Tenant, key.Program))))
		if image, err := memory.Open(path); err == nil {
			if err := m.ready(ctx); err != nil {
				image.Close()
				return nil, err
			}
			return image, nil
		}
		userfile.Prune(dir, maxCacheBytes)
	}
	program := describe()
	source, err := program.Source(ctx)
	if err != nil {
		return nil, err
	}
	if err := m.ready(ctx); err != nil {
		return nil, err
	}
	return m.load(ctx, key, program, source, path)
}

func (m *Machine) load(ctx context.Context, key Key, program Program, source, path string) (*memory.Image, error) {
	base, err := m.base()
	if err != nil {
		return nil, err
	}
	r := m.newRun(ctx, key.Tenant, program.Run)
	defer r.finish()
	instance, err := m.restore(base)
	if err != nil {
		return nil, err
	}
	defer instance.Close()
	result, err := r.drive(instance, func() error {
		if err := instance.Eval(program.Name, source, eventThrow); err != nil || r.failure != nil {
			return err
		}
		return instance.Enter(eventStart)
	})
	if err != nil {
		return nil, err
	}
	note, confidential, err := program.Describe(result)
	if err != nil {
		return nil, err
	}
	if confidential {
		path = ""
	}
	var image *memory.Image
	err = r.turn(func() (err error) {
		image, err = instance.Capture(note, path, r.Budget.MemoryBytes)
		return err
	})
	return image, err
}

// evictSnapshot closes the least recent snapshot that is not in use, if there is
// one. The caller holds the lock.
func (m *Machine) evictSnapshot() bool {
	for element := m.recent.Back(); element != nil; element = element.Prev() {
		if s := element.Value.(*Snapshot); s.users == 0 {
			for len(s.idle) > 0 {
				m.evictGuest(s.idle[0])
			}
			m.recent.Remove(element)
			delete(m.snapshots, s.key)
			m.inUse.Add(-int64(s.image.Resident()))
			s.image.Close()
			return true
		}
	}
	return false
}
