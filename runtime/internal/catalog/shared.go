package catalog

import (
	"context"
	"slices"
	"sync"

	"github.com/grotto-run/grotto/runtime/internal/bundle"
	"github.com/grotto-run/grotto/sandbox"
)

// The bounds on the bundles that a pool keeps. Those that were used longest ago go first.
const (
	maxSharedBytes   = 64 << 20
	maxSharedBundles = 1000
)

// SharedBundles keeps the bundles of the packages that many tenants have. A bundle depends on
// nothing but its files, so it holds nothing of a tenant's. It is safe for concurrent use.
//
// A tenant's own packages are never here, since a quick load would tell it that another has the same files.
type SharedBundles struct {
	mu sync.Mutex
	// recent has the most recently used last.
	recent []*sharedBundle
}

type sharedBundle struct {
	hash string
	// building admits one goroutine at a time to built.
	building chan struct{}
	built    bundle.Bundle
	// size is guarded by the lock of SharedBundles.
	size int
}

// get returns the bundle of the files of a hash, and calls build only if there is none. A failure is not kept.
func (s *SharedBundles) get(ctx context.Context, hash string, build func() (bundle.Bundle, error)) (bundle.Bundle, error) {
	entry := s.use(hash)
	select {
	case entry.building <- struct{}{}:
		defer func() { <-entry.building }()
	case <-ctx.Done():
		return bundle.Bundle{}, sandbox.Interrupted(ctx)
	}
	if entry.built.Script == "" {
		built, err := build()
		if err != nil {
			return bundle.Bundle{}, err
		}
		entry.built = built
		s.weigh(entry, len(built.Script)+len(built.SourceMap))
	}
	return entry.built, nil
}

// use returns the entry of a hash, which may be new, and makes it the most recent.
func (s *SharedBundles) use(hash string) *sharedBundle {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry := &sharedBundle{hash: hash, building: make(chan struct{}, 1)}
	if i := slices.IndexFunc(s.recent, func(other *sharedBundle) bool { return other.hash == hash }); i >= 0 {
		entry = s.recent[i]
		s.recent = slices.Delete(s.recent, i, i+1)
	}
	s.recent = append(s.recent, entry)
	if len(s.recent) > maxSharedBundles {
		s.recent = slices.Delete(s.recent, 0, 1)
	}
	return entry
}

// weigh notes an entry's size, and drops others to make room.
func (s *SharedBundles) weigh(entry *sharedBundle, size int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry.size = size
	total := 0
	for i, kept := range slices.Backward(s.recent) {
		total += kept.size
		if total > maxSharedBytes {
			s.recent = slices.Delete(s.recent, 0, i+1)
			return
		}
	}
}
