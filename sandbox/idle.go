package sandbox

import (
	"container/list"
	"time"
)

// staleTime is how long something may be idle before it is evicted first, whoever's it is.
const staleTime = time.Minute

// An idleList holds guests or snapshots that nothing uses, and chooses which to evict.
// The machine's lock guards it.
type idleList struct {
	// entries holds each *idleEntry, oldest first.
	entries  list.List
	bytes    int64
	byTenant map[*tenant]int64
}

type idleEntry struct {
	tenant *tenant
	bytes  int64
	// evict frees the thing, and removes the entry.
	evict func()

	since   time.Time
	element *list.Element
}

func (l *idleList) add(entry *idleEntry) {
	if l.byTenant == nil {
		l.byTenant = map[*tenant]int64{}
	}
	entry.since, entry.element = time.Now(), l.entries.PushBack(entry)
	l.bytes += entry.bytes
	l.byTenant[entry.tenant] += entry.bytes
}

func (l *idleList) remove(entry *idleEntry) {
	l.entries.Remove(entry.element)
	l.bytes -= entry.bytes
	l.byTenant[entry.tenant] -= entry.bytes
	if l.byTenant[entry.tenant] == 0 {
		delete(l.byTenant, entry.tenant)
	}
}

// evictFairly evicts the oldest entry that is stale, or whose tenant has at least an
// equal share of the list. So a tenant that floods the list evicts its own entries.
func (l *idleList) evictFairly() bool {
	equalShare := l.bytes / int64(max(len(l.byTenant), 1))
	now := time.Now()
	return l.evictOldest(func(entry *idleEntry) bool {
		return l.byTenant[entry.tenant] >= equalShare || now.Sub(entry.since) > staleTime
	})
}

// evictOldest evicts the oldest entry that fits, and reports whether there was one.
func (l *idleList) evictOldest(fits func(*idleEntry) bool) bool {
	for element := l.entries.Front(); element != nil; element = element.Next() {
		if entry := element.Value.(*idleEntry); fits(entry) {
			entry.evict()
			return true
		}
	}
	return false
}

// evictAny frees an idle guest or snapshot, if there is one. The caller holds the lock.
func (m *Machine) evictAny() bool {
	if m.idleGuests.bytes > m.idleSnapshots.bytes {
		return m.idleGuests.evictFairly()
	}
	return m.idleSnapshots.evictFairly()
}

// evictFrom frees an idle guest or snapshot of a tenant, if it has one. The caller holds the lock.
func (m *Machine) evictFrom(t *tenant) bool {
	isOwn := func(entry *idleEntry) bool { return entry.tenant == t }
	if m.idleSnapshots.byTenant[t] > 0 {
		return m.idleSnapshots.evictOldest(isOwn)
	}
	return m.idleGuests.byTenant[t] > 0 && m.idleGuests.evictOldest(isOwn)
}
