package abi

import (
	"context"
	"time"
)

// Storage is the permission to keep data from one call to the next.
type Storage struct {
	// MaxMiB bounds the keys and values together. Each key counts as [StoredKeyOverhead] bytes more.
	MaxMiB int `json:"maxMiB"`
}

// The terms on which every [Store] counts.
const (
	// StoredKeyOverhead is the bytes that are counted for each key, beside itself and its value.
	StoredKeyOverhead = 64
	// MaxStoredKeys bounds the keys of one package.
	MaxStoredKeys = 50_000
)

// A Store keeps what the packages of one user or tenant have stored. It must be safe for
// concurrent use, by all the processes that share it. It treats a key that has expired as missing.
//
// Each method's owner is a package's real path, or the name of one that is not a folder.
type Store interface {
	// Get returns the state of a key.
	Get(ctx context.Context, owner, key string) (Stored, error)
	// List returns the keys that start with a prefix, in the order of their bytes,
	// and the owner's seal at that same moment.
	List(ctx context.Context, owner, prefix string) (keys []string, seal string, err error)
	// Change calls decide with the state of a key, and makes the change that it returns, while no other
	// change of that owner's runs anywhere. It changes all or nothing, and is durable once it returns.
	// decide waits for nothing. Change returns its error as it is, and that of [StoreChange.Admit].
	Change(ctx context.Context, owner, key string, decide func(Stored) (StoreChange, error)) error
}

// Stored is the state of one key of a [Store].
type Stored struct {
	// Value is JSON, or "" if the key is missing.
	Value string
	// Expires is zero for a value that lasts.
	Expires time.Time
	// Seal belongs to the owner and not to the key, so it is set even if the key is missing.
	// It is the engine's record of who may read the owner's values, and is "" at first.
	Seal string
}

// A StoreChange is one write to a [Store].
type StoreChange struct {
	// Stored is the new state. An empty Value deletes the key.
	Stored
	// Clear deletes all the owner's other keys too.
	Clear bool
	// MaxBytes is the owner's quota.
	MaxBytes int64
}

// StoredSize returns the bytes that a key counts for, which are none if its value is "".
func StoredSize(key, value string) int64 {
	if value == "" {
		return 0
	}
	return int64(len(key) + len(value) + StoredKeyOverhead)
}

// Admit fails if the change would grow its owner's values past their quota. bytes and keys are
// what the owner would have afterwards, without what has expired, and growth is how many of the bytes are new.
func (c StoreChange) Admit(bytes, keys, growth int64) error {
	switch {
	case growth > 0 && bytes > c.MaxBytes:
		return Errorf(CodeLimitExceeded, "its storage is full: that would make %d bytes, and its limit is %d MiB", bytes, c.MaxBytes>>20).
			WithHint("nothing was changed. Grant it more storage, or have it delete keys or give them a ttlMs")
	case keys > MaxStoredKeys:
		return Errorf(CodeLimitExceeded, "its storage is full: it may have %d keys", MaxStoredKeys).
			WithHint("nothing was changed. Have it delete keys, or give them a ttlMs")
	}
	return nil
}
