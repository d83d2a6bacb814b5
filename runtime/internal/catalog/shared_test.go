package catalog

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime/internal/bundle"
)

func TestSharedBundles(t *testing.T) {
	var shared SharedBundles
	var builds atomic.Int64
	get := func(hash, script string) {
		built, err := shared.get(t.Context(), hash, func() (bundle.Bundle, error) {
			builds.Add(1)
			return bundle.Bundle{Script: script}, nil
		})
		testenv.Equal(t, err == nil && built.Script == script, true)
	}
	_, err := shared.get(t.Context(), "a", func() (bundle.Bundle, error) { return bundle.Bundle{}, errors.New("cancelled") })
	testenv.Equal(t, err != nil, true)

	var tenants sync.WaitGroup
	for range 20 {
		tenants.Go(func() { get("a", "one") })
	}
	tenants.Wait()
	testenv.Equal(t, builds.Load(), 1)

	// The second of these pushes out the first, and not the small one that was used since.
	large := strings.Repeat("x", maxSharedBytes*2/3)
	get("b", large)
	get("a", "one")
	get("c", large)
	get("a", "one")
	testenv.Equal(t, builds.Load(), 3)
	get("b", large)
	testenv.Equal(t, builds.Load(), 4)
}
