package sandbox

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"syscall"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/sandbox/internal/memory"
	"github.com/grotto-run/grotto/sandbox/internal/qjs"
)

// maxIdleGuests bounds the guests that wait for a call, since each has dozens of the process's mappings.
const maxIdleGuests = 768

// maxIdleGuestBytes bounds their memory.
func (m *Machine) maxIdleGuestBytes() int64 { return cmp.Or(m.options.MemoryBytes/8, 64<<20) }

// A guest is an instance of a snapshot.
type guest struct {
	*qjs.Instance
	// waitsIn is the list that holds it while it is idle.
	waitsIn *[]*guest
	idle    idleEntry
}

// idleGuests returns the list of those that can serve the snapshot. The sparse snapshots of one tenant share
// their guests, which between calls hold nothing of any program. Tenants never do. The caller holds the lock.
func (s *Snapshot) idleGuests() *[]*guest {
	if s.image.IsSparse() {
		return &s.tenant.guests
	}
	return &s.guests
}

// Call calls __main with args, in a guest that starts from the snapshot, and
// returns the string that it resolves to. The error is an [*abi.Error] for a
// limit, or a [*Thrown]. When Call returns, all work begun for it has ended.
func (s *Snapshot) Call(ctx context.Context, run Run, args ...any) (string, error) {
	r := s.machine.newRun(ctx, s.key.Tenant, run)
	defer r.finish()
	g, isFirstCall, err := s.takeGuest()
	if err != nil {
		return "", err
	}
	s.image.Overlay(g.Memory())
	result, err := r.drive(g.Instance, func() error { return g.Enter(append([]any{eventStart}, args...)...) })
	r.endWork()
	// Many packages are called once, and then not for a long time.
	if isFirstCall || r.halted || !g.Reset() {
		// Freeing a large memory takes the system a long time.
		r.measure(g.Close)
	} else {
		s.keepGuest(g)
	}
	return result, err
}

// takeGuest returns an idle guest, or else a new one.
func (s *Snapshot) takeGuest() (g *guest, isFirstCall bool, err error) {
	m := s.machine
	m.mu.Lock()
	isFirstCall = m.noteCall(s)
	waitsIn := s.idleGuests()
	for _, g := range slices.Backward(*waitsIn) {
		if len(g.Memory()) == s.image.Size {
			defer m.unlock()
			m.removeGuest(g)
			return g, false, nil
		}
	}
	m.unlock()

	instance, err := m.restore(s.image)
	if err != nil {
		return nil, false, err
	}
	g = &guest{Instance: instance, waitsIn: waitsIn}
	g.idle = idleEntry{tenant: s.tenant, evict: func() { m.evictGuest(g) }}
	return g, isFirstCall, nil
}

// restore makes an instance. If the system is short of addresses, it takes those of idle guests.
func (m *Machine) restore(image *memory.Image) (*qjs.Instance, error) {
	for {
		instance, err := m.engine.Restore(image)
		if !errors.Is(err, syscall.ENOMEM) {
			return instance, err
		}
		m.mu.Lock()
		isEvicted := m.idleGuests.evictFairly()
		m.unlock()
		if !isEvicted {
			return nil, explainShortage(err)
		}
	}
}

// explainShortage words the system's refusal of something that a guest or a snapshot needs.
// Such a failure is no fault of the program. Other errors are returned as they are.
func explainShortage(err error) error {
	var cause, hint string
	switch {
	case errors.Is(err, syscall.ENOMEM):
		cause = "the system refused the virtual memory for a sandbox, which reserves 2 GiB and uses little of it"
		hint = "raise the limit on virtual memory, or lift it with: ulimit -v unlimited"
	case errors.Is(err, syscall.EFBIG):
		cause = "the system refused the memory for a snapshot, which counts as a file"
		hint = "raise the limit on the size of files, or lift it with: ulimit -f unlimited"
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE), errors.Is(err, syscall.ENOSPC):
		cause, hint = "the system has no room for a snapshot now", "try again"
	default:
		return err
	}
	return abi.Errorf(abi.CodeOverloaded, "%s (%w)", cause, err).WithHint("%s", hint)
}

func (s *Snapshot) keepGuest(g *guest) {
	m := s.machine
	m.mu.Lock()
	defer m.unlock()
	m.join(s.tenant.name)
	*g.waitsIn = append(*g.waitsIn, g)
	g.idle.bytes = int64(g.Resident())
	m.idleGuests.add(&g.idle)
	m.count(s.tenant, g.idle.bytes)
	for m.idleGuests.bytes > m.maxIdleGuestBytes() || m.idleGuests.entries.Len() > maxIdleGuests {
		m.idleGuests.evictFairly()
	}
}

// removeGuest undoes keepGuest. The caller holds the lock.
func (m *Machine) removeGuest(g *guest) {
	*g.waitsIn = slices.DeleteFunc(*g.waitsIn, func(other *guest) bool { return other == g })
	m.idleGuests.remove(&g.idle)
	m.count(g.idle.tenant, -g.idle.bytes)
	m.leave(g.idle.tenant)
}

func (m *Machine) evictGuest(g *guest) {
	m.removeGuest(g)
	m.evicted = append(m.evicted, g)
}
