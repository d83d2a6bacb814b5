package token

import (
	"context"
	"sync"

	"github.com/grotto-run/grotto/abi"
)

// A MemoryStore is an [abi.TokenStore] that lasts as long as its process. The zero value is empty.
type MemoryStore struct{ values, locks sync.Map }

// Load returns what is stored under a key, or nil.
func (m *MemoryStore) Load(_ context.Context, key abi.TokenKey) ([]byte, error) {
	value, _ := m.values.Load(key)
	stored, _ := value.([]byte)
	return stored, nil
}

// Update changes what is stored under a key, one change at a time.
func (m *MemoryStore) Update(ctx context.Context, key abi.TokenKey, change func([]byte) ([]byte, error)) error {
	found, _ := m.locks.LoadOrStore(key, make(chan struct{}, 1))
	lock := found.(chan struct{})
	select {
	case lock <- struct{}{}:
		defer func() { <-lock }()
	case <-ctx.Done():
		return ctx.Err()
	}
	stored, _ := m.Load(ctx, key)
	changed, err := change(stored)
	if err == nil && changed != nil {
		m.values.Store(key, changed)
	}
	return err
}
