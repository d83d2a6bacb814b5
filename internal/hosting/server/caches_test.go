package server

import (
	"context"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime"
)

// newColdHost serves a database with no snapshots yet. The function counts those that it then has, without the base.
func newColdHost(t *testing.T, database string) (*host, func() int) {
	cache := t.TempDir()
	// The compiled engine is borrowed, to save its compilation.
	testenv.OK(t, os.Symlink(filepath.Join(testenv.CacheDir(), "engine"), filepath.Join(cache, "engine")))
	pool := runtime.NewPool(runtime.PoolOptions{CacheDir: cache})
	t.Cleanup(func() { pool.Close() })
	return newHostOn(t, pool, database), func() int {
		files, _ := os.ReadDir(filepath.Join(cache, "snapshots"))
		return len(files) - 1
	}
}

func TestAServerCachesOnlyWhatItsTenantsUse(t *testing.T) {
	database := filepath.Join(t.TempDir(), "grotto.db")
	acme := newHost(t, database).tenant("acme")
	for _, name := range []string{"one", "two", "three"} {
		acme.upload(name, `return "`+name+`"`)
	}
	acme.expect("POST /v1/plugins/three/grant", `{"permissions": {"net": ["example.com"]}}`, http.StatusOK)

	cold, countSnapshots := newColdHost(t, database)
	acme.host = cold
	acme.expect("POST /v1/call/two", anyArgs, http.StatusOK, `"two"`)
	testenv.Equal(t, countSnapshots(), 1)

	_, err := cold.store.RemoveTenant(t.Context(), tester, "acme")
	testenv.OK(t, err)
	ctx, stop := context.WithCancel(t.Context())
	var tending sync.WaitGroup
	defer tending.Wait()
	defer stop()
	tending.Go(func() {
		cold.server.Admin.Tenants.Tend(ctx, store.Retention{Age: time.Hour, Records: 1000}, slog.New(slog.DiscardHandler))
	})
	testenv.Eventually(t, "the removed tenant's snapshot is gone", func() bool { return countSnapshots() == 0 })
}

func TestATenantCannotChooseTheBrowser(t *testing.T) {
	newHost(t, "").tenant("acme").expect("PUT /v1/config", `{"browser": "false"}`, http.StatusForbidden, "the operator's to set")
}
