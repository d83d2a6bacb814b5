// Package memstore keeps what packages store in memory.
package memstore

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/grotto-run/grotto/abi"
)

// A Store is an [abi.Store]. Its zero value is empty.
type Store struct {
	mu     sync.Mutex
	owners map[string]contents
}

// contents are one owner's.
type contents struct {
	seal    string
	bytes   int64
	entries map[string]entry
}

type entry struct {
	value   string
	expires time.Time
}

func (e entry) hasExpired() bool { return !e.expires.IsZero() && !e.expires.After(time.Now()) }

func (c contents) state(key string) abi.Stored {
	found := c.entries[key]
	if found.hasExpired() {
		found = entry{}
	}
	return abi.Stored{Value: found.value, Expires: found.expires, Seal: c.seal}
}

// Get implements [abi.Store].
func (s *Store) Get(_ context.Context, owner, key string) (abi.Stored, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.owners[owner].state(key), nil
}

// IsAtHand tells the engine that Get waits for nothing.
func (*Store) IsAtHand() bool { return true }

// List implements [abi.Store].
func (s *Store) List(_ context.Context, owner, prefix string) (keys []string, seal string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, found := range s.owners[owner].entries {
		if strings.HasPrefix(key, prefix) && !found.hasExpired() {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys, s.owners[owner].seal, nil
}

// Change implements [abi.Store].
func (s *Store) Change(_ context.Context, owner, key string, decide func(abi.Stored) (abi.StoreChange, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owners == nil {
		s.owners = map[string]contents{}
	}
	change, err := decide(s.owners[owner].state(key))
	if err != nil {
		return err
	}
	held := s.owners[owner]
	if change.Clear || held.entries == nil {
		held = contents{entries: map[string]entry{}}
	} else if held.admit(key, change) != nil {
		held.dropExpired()
		s.owners[owner] = held
	}
	if err := held.admit(key, change); err != nil {
		return err
	}
	held.seal = change.Seal
	held.bytes += held.growth(key, change)
	delete(held.entries, key)
	if change.Value != "" {
		held.entries[key] = entry{change.Value, change.Expires}
	}
	s.owners[owner] = held
	return nil
}

func (c contents) growth(key string, change abi.StoreChange) int64 {
	return abi.StoredSize(key, change.Value) - abi.StoredSize(key, c.entries[key].value)
}

func (c contents) admit(key string, change abi.StoreChange) error {
	keys, growth := int64(len(c.entries)), c.growth(key, change)
	if _, exists := c.entries[key]; !exists && change.Value != "" {
		keys++
	}
	return change.Admit(c.bytes+growth, keys, growth)
}

func (c *contents) dropExpired() {
	maps.DeleteFunc(c.entries, func(key string, found entry) bool {
		hasExpired := found.hasExpired()
		if hasExpired {
			c.bytes -= abi.StoredSize(key, found.value)
		}
		return hasExpired
	})
}
