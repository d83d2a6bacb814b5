package runtime

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"github.com/grotto-run/grotto/internal/base/userfile"
	"github.com/grotto-run/grotto/runtime/internal/bundle"
	"github.com/grotto-run/grotto/sandbox"
)

// An index remembers what each package folder declares, so that a command need
// not load the packages that it does not call.
type index struct {
	cacheDir string
	machine  *sandbox.Machine

	mu      sync.Mutex
	path    string
	byDir   map[string]*facts
	changed bool
}

// open reads the file on first use. The caller holds the lock.
func (x *index) open() {
	if x.byDir != nil {
		return
	}
	if dir := userfile.Cache(x.cacheDir, "index"); dir != "" {
		x.path = filepath.Join(dir, x.machine.Version()+"-"+bundle.Version())
	}
	if data, err := os.ReadFile(x.path); err != nil || json.Unmarshal(data, &x.byDir) != nil || x.byDir == nil {
		x.byDir = map[string]*facts{}
	}
}

func (x *index) get(dir string) *facts {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.open()
	return x.byDir[dir]
}

func (x *index) put(dir string, known *facts) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.open()
	x.byDir[dir], x.changed = known, true
}

// save writes what has changed. If two programs do so at once, the loser's packages are loaded again.
func (x *index) save() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.changed || x.path == "" {
		return
	}
	x.changed = false
	maps.DeleteFunc(x.byDir, func(dir string, _ *facts) bool {
		_, err := os.Stat(dir)
		return err != nil
	})
	if data, err := json.Marshal(x.byDir); err == nil {
		_ = userfile.WriteFile(x.path, data) // A cache may be done without.
	}
}
