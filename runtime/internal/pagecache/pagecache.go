// Package pagecache stores what has been fetched, in memory and on the disk. It decides nothing:
// its callers say what may be kept where. Whatever cannot be stored or read back is done without.
package pagecache

import (
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// MaxBodyBytes bounds the body of one entry.
	MaxBodyBytes = 32 << 20
	// RecentFor is how long a copy serves a reader who reads on, whatever its site says.
	RecentFor = 10 * time.Minute
)

// A Kind is a sort of entry.
type Kind string

// The kinds. A response is as it came from its site, and a page is what a fetch made of it.
const (
	Responses Kind = "responses"
	Pages     Kind = "pages"
)

// A Key names an entry. It is fit to be a file's name.
type Key string

// KeyOf returns the key for a text that holds all that an entry depends on.
func KeyOf(text []byte) Key {
	hash := sha256.Sum256(text)
	return Key(hex.EncodeToString(hash[:]))
}

// An Entry is one stored thing. It must not be changed once it is stored.
type Entry struct {
	URL string `json:"url"`
	// FetchedAt is when its site last vouched for it.
	FetchedAt time.Time `json:"fetched_at"`
	// Head is the caller's own description of Body.
	Head jsontext.Value `json:"head"`
	Body string         `json:"-"`
}

// Size is about the bytes that it takes.
func (e Entry) Size() int {
	const overhead = 300
	return overhead + len(e.URL) + len(e.Head) + len(e.Body)
}

// IsRecent reports whether it was fetched within [RecentFor].
func (e Entry) IsRecent() bool {
	age := time.Since(e.FetchedAt)
	return age >= 0 && age < RecentFor
}

// A Store has the caches of every owner. It is safe for concurrent use.
type Store struct {
	memory *memory
	disk   *disk
}

// NewStore returns a store with so much room in memory, and in a folder inside dir. Either may have none.
// It touches the disk only once it is used.
func NewStore(memoryBytes int, dir string, diskBytes int64) *Store {
	return &Store{newMemory(memoryBytes), newDisk(dir, diskBytes)}
}

// Of returns a tenant's cache, or for "" that of the machine's user. Only the user's is on the disk.
func (s *Store) Of(tenant string) Cache {
	if tenant != "" {
		return Cache{owner: tenant, memory: s.memory}
	}
	return Cache{memory: s.memory, disk: s.disk}
}

// Retain drops the cache of each tenant that is not in a list.
func (s *Store) Retain(tenants []string) { s.memory.retain(tenants) }

// A Cache is one owner's entries. The zero value keeps none.
type Cache struct {
	owner string
	// Each of these is nil if it has no room.
	memory *memory
	disk   *disk
}

// Keeps reports whether Put could keep an entry.
func (c Cache) Keeps(mayBeOnDisk bool) bool { return c.memory != nil || mayBeOnDisk && c.disk != nil }

// Get returns an entry, if there is one.
func (c Cache) Get(kind Kind, key Key) (Entry, bool) {
	if entry, isFound := c.memory.get(c.owner, name{kind, key}); isFound {
		return entry, true
	}
	return c.disk.get(name{kind, key})
}

// Put replaces an entry. The old one is gone even if the new one cannot be kept.
func (c Cache) Put(kind Kind, key Key, entry Entry, mayBeOnDisk bool) {
	c.Delete(kind, key)
	if len(entry.Body) > MaxBodyBytes || mayBeOnDisk && c.disk.put(name{kind, key}, entry) {
		return
	}
	c.memory.put(c.owner, name{kind, key}, entry)
}

// Delete removes an entry, if there is one.
func (c Cache) Delete(kind Kind, key Key) {
	c.memory.delete(c.owner, name{kind, key})
	_ = c.disk.delete(name{kind, key}) // A folder that cannot be changed was not written to either.
}

// All yields the entries of a kind, in no order.
func (c Cache) All(kind Kind) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, item := range c.memory.list(c.owner, kind) {
			if !yield(item.entry) {
				return
			}
		}
		for _, name := range c.disk.list(kind) {
			if entry, isFound := c.disk.get(name); isFound && !yield(entry) {
				return
			}
		}
	}
}

// Clear removes the entries that match, of every kind, and any that are damaged.
func (c Cache) Clear(matches func(Entry) bool) error {
	for _, kind := range []Kind{Pages, Responses} {
		for _, item := range c.memory.list(c.owner, kind) {
			if matches(item.entry) {
				c.memory.delete(c.owner, item.name)
			}
		}
		for _, name := range c.disk.list(kind) {
			if entry, isSound := c.disk.get(name); isSound && !matches(entry) {
				continue
			}
			if err := c.disk.delete(name); err != nil {
				return err
			}
		}
	}
	return nil
}

type name struct {
	kind Kind
	key  Key
}
