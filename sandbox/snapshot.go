package sandbox

import (
	"cmp"
	"context"

	"github.com/grotto-run/grotto/sandbox/internal/memory"
	"github.com/grotto-run/grotto/sandbox/internal/qjs"
)

const (
	// maxIdleSnapshots bounds those that stay in memory between calls, each of which has a mapping.
	maxIdleSnapshots = 16384
	// maxCalled bounds the keys that are remembered as called.
	maxCalled = 4 * maxIdleSnapshots
)

// maxIdleSnapshotBytes bounds the memory of the snapshots that stay between calls.
func (m *Machine) maxIdleSnapshotBytes() int64 { return cmp.Or(m.options.MemoryBytes*3/4, 1<<30) }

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
// While it is in memory, it counts against its tenant's share.
type Snapshot struct {
	machine *Machine
	key     Key
	tenant  *tenant
	image   *memory.Image
	// isOnDisk says that the cache had a copy when the snapshot was opened.
	isOnDisk bool

	// The machine's lock guards the rest.
	users int
	// isPopular is set once its key has been called twice.
	isPopular bool
	guests    []*guest
	idle      idleEntry
}

// Note returns what [Program.Describe] did. Callers must not change it, or use it after Release.
func (s *Snapshot) Note() []byte { return qjs.Note(s.image) }

// Release lets the machine evict the snapshot.
func (s *Snapshot) Release() {
	m := s.machine
	m.mu.Lock()
	defer m.unlock()
	s.users--
	if s.users > 0 {
		return
	}
	m.idleSnapshots.add(&s.idle)
	if s.isOnDisk && !s.isPopular {
		// Reading it again costs little, and it may not be called again for a long time.
		m.evictSnapshot(s)
	}
	for idle := &m.idleSnapshots; idle.bytes > m.maxIdleSnapshotBytes() || idle.entries.Len() > maxIdleSnapshots; {
		idle.evictFairly()
	}
}

// Open returns the snapshot for a key: from memory, from disk, or else by loading
// the program. Concurrent callers share one load. The caller must release it.
func (m *Machine) Open(ctx context.Context, key Key, program func() Program) (*Snapshot, error) {
	for {
		m.mu.Lock()
		if s := m.snapshots[key]; s != nil {
			if s.users == 0 {
				m.idleSnapshots.remove(&s.idle)
			}
			s.users++
			m.unlock()
			return s, nil
		}
		loaded, isLoading := m.loading[key]
		if !isLoading {
			m.loading[key] = make(chan struct{})
			m.unlock()
			return m.openAlone(ctx, key, program)
		}
		m.unlock()
		select {
		case <-loaded:
		case <-ctx.Done():
			return nil, Interrupted(ctx)
		}
	}
}

// openAlone is Open for the one caller that the others of its key wait for.
func (m *Machine) openAlone(ctx context.Context, key Key, program func() Program) (*Snapshot, error) {
	defer func() {
		m.mu.Lock()
		defer m.unlock()
		close(m.loading[key])
		delete(m.loading, key)
	}()
	image, isOnDisk, err := m.imageOf(ctx, key, program)
	if err != nil {
		return nil, explainShortage(err)
	}

	m.mu.Lock()
	defer m.unlock()
	s := &Snapshot{machine: m, key: key, tenant: m.join(key.Tenant), image: image, isOnDisk: isOnDisk, users: 1}
	s.idle = idleEntry{tenant: s.tenant, bytes: int64(image.Resident()), evict: func() { m.evictSnapshot(s) }}
	m.snapshots[key] = s
	m.count(s.tenant, s.idle.bytes)
	return s, nil
}

// noteCall reports whether this is the first call of a snapshot's key. The caller holds the lock.
func (m *Machine) noteCall(s *Snapshot) (isFirst bool) {
	if s.isPopular || m.called[s.key] {
		s.isPopular = true
		return false
	}
	if len(m.called) >= maxCalled {
		clear(m.called)
	}
	m.called[s.key] = true
	return true
}

// evictSnapshot frees an idle snapshot, with its guests. The caller holds the lock.
func (m *Machine) evictSnapshot(s *Snapshot) {
	for len(s.guests) > 0 {
		m.evictGuest(s.guests[0])
	}
	m.idleSnapshots.remove(&s.idle)
	delete(m.snapshots, s.key)
	m.count(s.tenant, -s.idle.bytes)
	m.leave(s.tenant)
	m.evicted = append(m.evicted, s.image)
}
