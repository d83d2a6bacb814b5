package sandbox

import (
	"slices"
	"sync/atomic"

	"github.com/grotto-run/grotto/abi"
)

// This file shares the machine's memory between tenants.

// These are parts of [Options.MemoryBytes]: a value of 16 means a sixteenth.
const (
	// tenantPart is the most that one named tenant can have.
	tenantPart = 2
	// sparedIdlePart is how much that is idle a heavy tenant cannot evict, so that light ones stay fast.
	sparedIdlePart = 16
	// A reservation cannot be taken back. So reservations leave unreservedPart of
	// the memory alone, unless their tenant's come to less than lightReservationPart.
	unreservedPart       = 4
	lightReservationPart = 64
)

// A tenant is one owner's use of a machine's memory.
type tenant struct {
	name string
	// inUse counts its runs, reservations, snapshots and idle guests.
	inUse atomic.Int64

	// The machine's lock guards the rest. users counts its runs, reservations, snapshots and idle guests.
	users    int
	runs     []*run
	reserved int64
	// guests holds the idle ones that can serve any of its sparse snapshots.
	guests []*guest
}

// join returns a tenant, which is remembered until each join has had its leave. The caller holds the lock.
func (m *Machine) join(name string) *tenant {
	t := m.tenants[name]
	if t == nil {
		t = &tenant{name: name}
		m.tenants[name] = t
	}
	t.users++
	return t
}

// leave undoes a join. The caller holds the lock.
func (m *Machine) leave(t *tenant) {
	t.users--
	if t.users == 0 {
		delete(m.tenants, t.name)
	}
}

func (m *Machine) addRun(r *run, tenant string) {
	m.mu.Lock()
	defer m.unlock()
	r.tenant = m.join(tenant)
	r.tenant.runs = append(r.tenant.runs, r)
}

func (m *Machine) removeRun(r *run) {
	m.mu.Lock()
	defer m.unlock()
	m.count(r.tenant, -r.charged.Load())
	r.tenant.runs = slices.DeleteFunc(r.tenant.runs, func(other *run) bool { return other == r })
	m.leave(r.tenant)
}

// count adds bytes, which may be negative, to what the machine and a tenant use.
func (m *Machine) count(t *tenant, bytes int64) {
	m.inUse.Add(bytes)
	t.inUse.Add(bytes)
}

// Reserve counts bytes against the machine's memory and a tenant's share of it, until they are released.
func (m *Machine) Reserve(tenant string, bytes int) (release func(), err error) {
	m.mu.Lock()
	t := m.join(tenant)
	t.reserved += int64(bytes)
	m.count(t, int64(bytes))
	isAllowed := m.allowsReservations(t)
	m.unlock()
	release = func() {
		m.mu.Lock()
		defer m.unlock()
		t.reserved -= int64(bytes)
		m.count(t, -int64(bytes))
		m.leave(t)
	}
	if isAllowed || int64(bytes) > m.maxCallBytes(t) {
		err = m.makeRoom(t, bytes)
	} else {
		err = errNoMemory()
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// allowsReservations reports whether a tenant may have what it has reserved. The caller holds the lock.
func (m *Machine) allowsReservations(t *tenant) bool {
	limit := m.options.MemoryBytes
	if limit == 0 || t.name == "" || t.reserved <= limit/lightReservationPart {
		return true
	}
	var reserved int64
	for _, other := range m.tenants {
		reserved += other.reserved
	}
	return reserved <= limit-limit/unreservedPart
}

func (m *Machine) maxTenantBytes(t *tenant) int64 {
	if t.name == "" {
		return m.options.MemoryBytes
	}
	return m.options.MemoryBytes / tenantPart
}

// maxCallBytes leaves a quarter of a tenant's memory for the call's request and its callers.
func (m *Machine) maxCallBytes(t *tenant) int64 { return m.maxTenantBytes(t) * 3 / 4 }

// makeRoom brings the machine and a tenant within their bounds, after the tenant's
// use has grown. needed is all that the one who asked now holds.
func (m *Machine) makeRoom(t *tenant, needed int) error {
	limit := m.options.MemoryBytes
	if limit == 0 {
		return nil
	}
	// What could never fit is not told to try again.
	if most := m.maxCallBytes(t); int64(needed) > most {
		return abi.Errorf(abi.CodeLimitExceeded,
			"it needs more than the %d MiB of memory that one call can have here", most>>20).
			WithHint("give it less at a time, or have the memory budget raised")
	}
	if t.inUse.Load() <= m.maxTenantBytes(t) && m.inUse.Load() <= limit {
		return nil
	}

	m.mu.Lock()
	defer m.unlock()
	for t.inUse.Load() > m.maxTenantBytes(t) {
		if !m.evictFrom(t) {
			return errNoMemory()
		}
	}
	// A run that has been stopped frees its memory in a moment, and nobody waits for that.
	for m.inUse.Load() > limit && m.inUse.Load()-m.reclaimedBytes() > limit {
		if !m.freeSomething(t) {
			return errNoMemory()
		}
	}
	return nil
}

// freeSomething frees some of a full machine's memory for a tenant, if the tenant
// has a claim to any. The caller holds the lock.
func (m *Machine) freeSomething(t *tenant) bool {
	if m.idleGuests.bytes+m.idleSnapshots.bytes > m.options.MemoryBytes/sparedIdlePart {
		return m.evictAny()
	}
	equalShare := m.equalShare()
	if m.activeBytes(t) > equalShare {
		return m.evictFrom(t)
	}
	if r := m.runToReclaim(equalShare); r != nil {
		r.isReclaimed.Store(true)
		r.stop(errReclaimed())
		return true
	}
	return m.evictAny()
}

// equalShare divides the memory between the tenants that are using some now. The caller holds the lock.
func (m *Machine) equalShare() int64 {
	var active int64
	for _, t := range m.tenants {
		if len(t.runs) > 0 || t.reserved > 0 {
			active++
		}
	}
	return m.options.MemoryBytes / max(active, 1)
}

// activeBytes returns what a tenant uses that is neither idle nor about to be freed. The caller holds the lock.
func (m *Machine) activeBytes(t *tenant) int64 {
	return t.inUse.Load() - m.idleGuests.byTenant[t] - m.idleSnapshots.byTenant[t] - t.reclaimedBytes()
}

// runToReclaim returns the largest run of the tenant that is furthest over an equal
// share, or nil if no such tenant has one. The caller holds the lock.
func (m *Machine) runToReclaim(equalShare int64) (chosen *run) {
	most := equalShare
	for _, t := range m.tenants {
		if bytes, largest := m.activeBytes(t), t.largestRun(); bytes > most && largest != nil {
			most, chosen = bytes, largest
		}
	}
	return chosen
}

func (t *tenant) largestRun() (largest *run) {
	var most int64
	for _, r := range t.runs {
		if bytes := r.charged.Load(); bytes > most && !r.isReclaimed.Load() {
			most, largest = bytes, r
		}
	}
	return largest
}

func (m *Machine) reclaimedBytes() (total int64) {
	for _, t := range m.tenants {
		total += t.reclaimedBytes()
	}
	return total
}

func (t *tenant) reclaimedBytes() (total int64) {
	for _, r := range t.runs {
		if r.isReclaimed.Load() {
			total += r.charged.Load()
		}
	}
	return total
}

func errNoMemory() error {
	return abi.Errorf(abi.CodeOverloaded, "there is no memory for it now").
		WithHint("try again, with fewer calls at once")
}

func errReclaimed() error {
	return abi.Errorf(abi.CodeOverloaded, "it was stopped, since its tenant had more than an equal share of the memory").
		WithHint("try again, with fewer calls at once")
}
