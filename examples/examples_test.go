// Package examples holds example plugins, a program that embeds grotto, and a deployment.
package examples

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/grotto-run/grotto/internal/recording"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime"
)

var pool = sync.OnceValue(func() *runtime.Pool { return runtime.NewPool(runtime.PoolOptions{CacheDir: testenv.CacheDir()}) })

func mustPass(t *testing.T, dir string, test *recording.Test) {
	t.Helper()
	outcome, err := recording.Player{Name: filepath.Base(dir), Dir: dir, Pool: pool()}.Replay(t.Context(), test)
	testenv.OK(t, err)
	if !outcome.Passed() {
		t.Errorf("not recorded: %q\nnot made: %q\n%s", outcome.Unrecorded, outcome.Unmade, outcome.Diff)
	}
}

// TestRecordedTests does for each package what grotto plugin test does.
func TestRecordedTests(t *testing.T) {
	if os.Getenv(recordVariable) != "" {
		t.Skip("the tests are being recorded again")
	}
	packages, _ := runtime.Discover("plugins")
	testenv.Equal(t, len(packages) > 0, true)
	for _, p := range packages {
		paths, err := recording.Paths(p.Dir)
		if len(paths) == 0 {
			t.Errorf("%s has no tests: %v", p.Name, err)
		}
		for _, path := range paths {
			t.Run(p.Name+"/"+filepath.Base(path), func(t *testing.T) {
				test, err := recording.Read(path)
				testenv.OK(t, err)
				mustPass(t, p.Dir, test)
			})
		}
	}
}
