package catalog

import (
	"maps"
	"os"
	"path/filepath"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/internal/base/userfile"
	"github.com/grotto-run/grotto/runtime/internal/bundle"
	"github.com/grotto-run/grotto/sandbox"
)

// indexVersion changes with the form of a loadResult.
const indexVersion = "3"

// An Index remembers what each package folder declares, so that a command need
// not load the packages that it does not call.
type Index struct {
	cacheDir string
	machine  *sandbox.Machine

	mu      sync.Mutex
	path    string
	byDir   map[string]*loadResult
	changed bool
}

// NewIndex returns the index in a cache, for packages that a machine loads. With no cache, it is kept in memory.
func NewIndex(cacheDir string, machine *sandbox.Machine) *Index {
	return &Index{cacheDir: cacheDir, machine: machine}
}

// open reads the file on first use. The caller holds the lock.
func (x *Index) open() {
	if x.byDir != nil {
		return
	}
	if dir := userfile.Cache(x.cacheDir, "index"); dir != "" {
		x.path = filepath.Join(dir, x.machine.Version()+"-"+bundle.Version()+"-"+indexVersion)
	}
	if data, err := os.ReadFile(x.path); err != nil || json.Unmarshal(data, &x.byDir) != nil || x.byDir == nil {
		x.byDir = map[string]*loadResult{}
	}
}

func (x *Index) get(dir string) *loadResult {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.open()
	return x.byDir[dir]
}

func (x *Index) put(dir string, known *loadResult) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.open()
	x.byDir[dir] = known
	x.changed = true
}

// save writes what has changed. If two programs do so at once, the loser's packages are loaded again.
func (x *Index) save() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.changed || x.path == "" {
		return
	}
	x.changed = false
	maps.DeleteFunc(x.byDir, func(dir string, _ *loadResult) bool {
		_, err := os.Stat(dir)
		return err != nil
	})
	if data, err := json.Marshal(x.byDir, json.OmitZeroStructFields(true)); err == nil {
		_ = userfile.WriteFile(x.path, data) // A cache may be done without.
	}
}
