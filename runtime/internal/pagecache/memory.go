package pagecache

import (
	"container/list"
	"sync"
)

// maxOwnerBytes bounds one owner's entries in memory, and so the work of searching them.
const maxOwnerBytes = 64 << 20

// memory holds every owner's entries within one bound. Whoever has the most loses
// its least recently used one first, so no owner can push out another's fair share.
// A nil memory holds nothing.
type memory struct {
	maxBytes int

	mu     sync.Mutex
	bytes  int
	owners map[string]*holding
}

// A holding is one owner's entries.
type holding struct {
	owner string
	bytes int
	// byUse has each item, the latest used first.
	byUse  list.List
	byName map[name]*list.Element
}

type item struct {
	name  name
	entry Entry
}

func newMemory(maxBytes int) *memory {
	if maxBytes <= 0 {
		return nil
	}
	return &memory{maxBytes: maxBytes, owners: map[string]*holding{}}
}

// with runs work under the lock, if an owner has any entries.
func (m *memory) with(owner string, work func(*holding)) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if held := m.owners[owner]; held != nil {
		work(held)
	}
}

func (m *memory) get(owner string, name name) (entry Entry, isFound bool) {
	m.with(owner, func(held *holding) {
		if element := held.byName[name]; element != nil {
			held.byUse.MoveToFront(element)
			entry, isFound = element.Value.(item).entry, true
		}
	})
	return entry, isFound
}

func (m *memory) list(owner string, kind Kind) (items []item) {
	m.with(owner, func(held *holding) {
		for name, element := range held.byName {
			if name.kind == kind {
				items = append(items, element.Value.(item))
			}
		}
	})
	return items
}

func (m *memory) delete(owner string, name name) {
	m.with(owner, func(held *holding) { m.remove(held, held.byName[name]) })
}

func (m *memory) put(owner string, key name, entry Entry) {
	if m == nil || entry.Size() > min(m.maxBytes, maxOwnerBytes) {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	held := m.owners[owner]
	if held == nil {
		held = &holding{owner: owner, byName: map[name]*list.Element{}}
	}
	m.remove(held, held.byName[key])
	m.owners[owner] = held
	held.byName[key] = held.byUse.PushFront(item{key, entry})
	held.bytes += entry.Size()
	m.bytes += entry.Size()

	for held.bytes > maxOwnerBytes {
		m.remove(held, held.byUse.Back())
	}
	for m.bytes > m.maxBytes {
		largest := held
		for _, other := range m.owners {
			if other.bytes > largest.bytes {
				largest = other
			}
		}
		m.remove(largest, largest.byUse.Back())
	}
}

// remove drops an element, which may be nil. The caller holds the lock.
func (m *memory) remove(held *holding, element *list.Element) {
	if element == nil {
		return
	}
	gone := held.byUse.Remove(element).(item)
	delete(held.byName, gone.name)
	held.bytes -= gone.entry.Size()
	m.bytes -= gone.entry.Size()
	if len(held.byName) == 0 {
		delete(m.owners, held.owner)
	}
}

func (m *memory) retain(tenants []string) {
	if m == nil {
		return
	}
	isKept := map[string]bool{"": true}
	for _, tenant := range tenants {
		isKept[tenant] = true
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for owner, held := range m.owners {
		if !isKept[owner] {
			m.bytes -= held.bytes
			delete(m.owners, owner)
		}
	}
}
