// Package diskcache keeps tenants' files in one folder, within a bound for all and a bound for each.
//
// To make room it removes the least recently used files of whoever has most there,
// so one tenant cannot push out another that has less. It keeps no file open.
package diskcache

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/grotto-run/grotto/internal/base/userfile"
)

const (
	// tenantParts is how many named tenants it takes to fill a cache.
	tenantParts = 4
	// minFileBytes is the least that a file counts for, which bounds their number.
	minFileBytes = 64 << 10
	// Other processes may share the folder. So it is listed afresh after listTime,
	// and whenever this process has written one in listParts of the bound.
	listTime  = time.Minute
	listParts = 16
)

var (
	errNoFolder = errors.New("there is no private folder for the cache")
	errNoRoom   = errors.New("the cache has no room")
)

// A Cache is a folder of files that can be made again. It is safe for concurrent use.
type Cache struct {
	parent, name string
	maxBytes     int64

	mu sync.Mutex
	// owners holds what the folder had when it was listed, and what was written since, by the prefix of the names.
	owners       map[string]*owner
	listedAt     time.Time
	writtenSince int64
}

type owner struct {
	bytes int64
	files map[string]*file
}

type file struct {
	bytes          int64
	usedAt         time.Time
	isBeingWritten bool
}

// New returns the cache in a folder of parent, which it makes when it is first needed.
// If that folder is not private to the user, nothing is read or written.
func New(parent, name string, maxBytes int64) *Cache {
	return &Cache{parent: parent, name: name, maxBytes: maxBytes}
}

// dir is checked at each use, since the folder may be removed, and be made again by someone else.
func (c *Cache) dir() string { return userfile.Cache(c.parent, c.name) }

// prefixOf returns how the names of a tenant's files begin. That of the unnamed tenant is empty.
func prefixOf(tenant string) string {
	if tenant == "" {
		return ""
	}
	return fmt.Sprintf("%.12x-", sha256.Sum256([]byte(tenant)))
}

func prefixIn(fileName string) string { return fileName[:strings.Index(fileName, "-")+1] }

func fileName(tenant, key string) string {
	return fmt.Sprintf("%s%.16x", prefixOf(tenant), sha256.Sum256([]byte(key)))
}

// Open opens a tenant's file for a key, and marks it as used. The caller must check what it holds.
func (c *Cache) Open(tenant, key string) (*os.File, error) {
	dir := c.dir()
	if dir == "" {
		return nil, errNoFolder
	}
	path := filepath.Join(dir, fileName(tenant, key))
	// A cache on a read-only disk is still worth reading.
	_ = os.Chtimes(path, time.Time{}, time.Now())
	return os.Open(path)
}

// Write makes room for a file of a size, and has write fill it. It fails if there can be no room.
func (c *Cache) Write(tenant, key string, size int64, write func(io.Writer) error) error {
	dir := c.dir()
	if dir == "" {
		return errNoFolder
	}
	name := fileName(tenant, key)
	entry := &file{bytes: max(size, minFileBytes), usedAt: time.Now(), isBeingWritten: true}
	if err := c.admit(dir, name, entry); err != nil {
		return err
	}
	err := userfile.Replace(filepath.Join(dir, name), write)

	c.mu.Lock()
	defer c.mu.Unlock()
	entry.isBeingWritten = false
	if err != nil {
		c.forget(name)
	}
	return err
}

// Retain removes the files of each named tenant that is not one of tenants.
func (c *Cache) Retain(tenants []string) {
	dir := c.dir()
	if dir == "" {
		return
	}
	isKept := map[string]bool{"": true}
	for _, tenant := range tenants {
		isKept[prefixOf(tenant)] = true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.list(dir)
	for prefix, o := range c.owners {
		for !isKept[prefix] && c.removeOldest(dir, o) {
			continue
		}
	}
}

// admit removes files until a new one fits, and counts it.
func (c *Cache) admit(dir, name string, entry *file) error {
	maxOwnBytes := c.maxBytes
	if prefixIn(name) != "" {
		maxOwnBytes /= tenantParts
	}
	if entry.bytes > maxOwnBytes || !userfile.HasRoom(dir, entry.bytes) {
		return errNoRoom
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.listedAt) > listTime || c.writtenSince > c.maxBytes/listParts {
		c.list(dir)
	}
	c.writtenSince += entry.bytes
	own := c.count(name, entry)
	for {
		var payer *owner
		switch {
		case own.bytes > maxOwnBytes:
			payer = own
		case c.totalBytes() > c.maxBytes:
			payer = c.largestOwner()
		default:
			return nil
		}
		if !c.removeOldest(dir, payer) {
			c.forget(name)
			return errNoRoom
		}
	}
}

// list reads what the folder holds, and removes what killed processes left there.
func (c *Cache) list(dir string) {
	userfile.Sweep(dir)
	before := c.owners
	c.owners, c.listedAt, c.writtenSince = map[string]*owner{}, time.Now(), 0
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && !userfile.IsTemporary(entry.Name()) {
			c.count(entry.Name(), &file{bytes: max(info.Size(), minFileBytes), usedAt: info.ModTime()})
		}
	}
	for _, o := range before {
		for name, entry := range o.files {
			if entry.isBeingWritten {
				c.count(name, entry)
			}
		}
	}
}

// count adds a file to its owner, in place of any other of that name.
func (c *Cache) count(name string, entry *file) *owner {
	c.forget(name)
	o := c.owners[prefixIn(name)]
	if o == nil {
		o = &owner{files: map[string]*file{}}
		c.owners[prefixIn(name)] = o
	}
	o.files[name] = entry
	o.bytes += entry.bytes
	return o
}

func (c *Cache) forget(name string) {
	o := c.owners[prefixIn(name)]
	if o != nil && o.files[name] != nil {
		o.bytes -= o.files[name].bytes
		delete(o.files, name)
	}
}

func (c *Cache) totalBytes() (total int64) {
	for _, o := range c.owners {
		total += o.bytes
	}
	return total
}

func (c *Cache) largestOwner() (largest *owner) {
	for _, o := range c.owners {
		if largest == nil || o.bytes > largest.bytes {
			largest = o
		}
	}
	return largest
}

// removeOldest removes an owner's least recently used file, and reports whether it had one.
func (c *Cache) removeOldest(dir string, o *owner) bool {
	var oldest string
	for name, entry := range o.files {
		if !entry.isBeingWritten && (oldest == "" || entry.usedAt.Before(o.files[oldest].usedAt)) {
			oldest = name
		}
	}
	if oldest == "" {
		return false
	}
	_ = os.Remove(filepath.Join(dir, oldest)) // If it stays, the next listing counts it again.
	c.forget(oldest)
	return true
}
