package account

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime"
)

// TestUnknownTokensHoldUpNoKnownOne stalls the database's answer to a flood of made-up tokens.
func TestUnknownTokensHoldUpNoKnownOne(t *testing.T) {
	s, err := store.Open(t.Context(), t.TempDir()+"/grotto.db", nil)
	testenv.OK(t, err)
	defer s.Close()
	tenants, err := NewTenants(s, runtime.Options{})
	testenv.OK(t, err)
	known, err := s.AddTenant(t.Context(), store.Author{}, "known")
	testenv.OK(t, err)
	newcomer, err := s.AddTenant(t.Context(), store.Author{}, "newcomer")
	testenv.OK(t, err)
	_, err = tenants.Find(t.Context(), known.Secret)
	testenv.OK(t, err)

	const guesses = 1000
	gate := make(chan struct{})
	var queries, asked atomic.Int64
	queue := &tenants.unknownTokens
	queue.query = func(ctx context.Context, hashes []string) ([]store.Bearer, error) {
		queries.Add(1)
		asked.Add(int64(len(hashes)))
		<-gate
		return s.Bearers(ctx, hashes)
	}
	var requests sync.WaitGroup
	for i := range guesses {
		requests.Go(func() {
			_, err := tenants.Find(t.Context(), fmt.Sprint("grotto_guess", i))
			testenv.Fails(t, err, CodeUnauthorized)
		})
	}
	requests.Go(func() {
		_, err := tenants.Find(t.Context(), newcomer.Secret)
		testenv.Equal(t, err, nil)
	})
	testenv.Eventually(t, "all of them wait", func() bool {
		queue.mu.Lock()
		defer queue.mu.Unlock()
		count := int(asked.Load())
		for _, group := range queue.waiting {
			count += len(group.bearers)
		}
		return count == guesses+1
	})

	tenants.Recheck()
	_, err = tenants.Find(t.Context(), known.Secret)
	testenv.OK(t, err)
	close(gate)
	requests.Wait()
	testenv.Equal(t, queries.Load() <= guesses/hashesPerQuery+2, true)
}
