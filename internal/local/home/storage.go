package home

import (
	"context"

	"github.com/grotto-run/grotto/abi"
)

// trialPrefix and a folder's path name the store that it has when it is run with permissions for that once.
const trialPrefix = "trial:"

// Store returns where the user's packages keep their storage. Nothing is opened until one uses it.
func (h *Home) Store() abi.Store { return &h.storage }

// TrialStore is [Home.Store], but gives the package in a folder a store apart from that of its installation.
// A trial may reach further than the installation does, and would then clear its store.
func (h *Home) TrialStore(dir string) abi.Store { return trialStore{&h.storage, dir} }

// Close closes the files that the home keeps open.
func (h *Home) Close() { h.storage.Close() }

// ClearStorage deletes all that the package in a folder has stored.
func (h *Home) ClearStorage(ctx context.Context, dir string) error {
	if err := h.storage.Drop(ctx, trialPrefix+dir); err != nil {
		return err
	}
	return h.storage.Drop(ctx, dir)
}

type trialStore struct {
	store abi.Store
	dir   string
}

func (s trialStore) rename(owner string) string {
	if owner == s.dir {
		return trialPrefix + owner
	}
	return owner
}

func (s trialStore) Get(ctx context.Context, owner, key string) (abi.Stored, error) {
	return s.store.Get(ctx, s.rename(owner), key)
}

func (s trialStore) List(ctx context.Context, owner, prefix string) (keys []string, seal string, err error) {
	return s.store.List(ctx, s.rename(owner), prefix)
}

func (s trialStore) Change(ctx context.Context, owner, key string, decide func(abi.Stored) (abi.StoreChange, error)) error {
	return s.store.Change(ctx, s.rename(owner), key, decide)
}
