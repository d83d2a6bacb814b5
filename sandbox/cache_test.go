package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/internal/testenv"
)

// withOwnCache returns a machine whose snapshots no other test shares, and their folder.
func withOwnCache(t *testing.T) (newMachine func() *Machine, snapshots string) {
	dir := t.TempDir()
	// A copy of the shared cache's engine saves compiling it.
	open(t, shared(), `return ""`)
	compiled := filepath.Join(testenv.CacheDir(), "engine")
	testenv.OK(t, os.Mkdir(filepath.Join(dir, "engine"), 0o700))
	_ = os.CopyFS(filepath.Join(dir, "engine"), os.DirFS(compiled))
	return func() *Machine {
		m := New(Options{Funcs: testFuncs(), CacheDir: dir})
		t.Cleanup(m.Close)
		return m
	}, filepath.Join(dir, "snapshots")
}

// filesIn returns the content of each file in a folder, by its path.
func filesIn(t *testing.T, dir string) map[string][]byte {
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	files := map[string][]byte{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		testenv.OK(t, err)
		files[path] = data
	}
	return files
}

func TestDamagedSnapshotFiles(t *testing.T) {
	newMachine, dir := withOwnCache(t)
	mine := &testProgram{tenant: "mine", setUp: `const word = "mine"`, body: `return word`}
	theirs := &testProgram{tenant: "theirs", setUp: `const word = "theirs"`, body: `return word`}
	theirs.call(t, newMachine(), "")
	var theirFile []byte
	for path, data := range filesIn(t, dir) {
		if strings.Contains(filepath.Base(path), "-") {
			theirFile = data
			testenv.OK(t, os.Remove(path))
		}
	}
	flipAt := func(index func(length int) int) func([]byte) []byte {
		return func(data []byte) []byte {
			data[index(len(data))] ^= 1
			return data
		}
	}
	for name, damage := range map[string]func([]byte) []byte{
		"emptied":          func([]byte) []byte { return nil },
		"cut short":        func(data []byte) []byte { return data[:len(data)/2] },
		"zeroed":           func(data []byte) []byte { return make([]byte, len(data)) },
		"bit in header":    flipAt(func(int) int { return 35 }),
		"bit in pages":     flipAt(func(length int) int { return length / 2 }),
		"bit in note":      flipAt(func(length int) int { return length - 1 }),
		"another tenant's": func([]byte) []byte { return theirFile },
	} {
		t.Run(name, func(t *testing.T) {
			running, err := mine.open(t.Context(), newMachine())
			testenv.OK(t, err)
			defer running.Release()
			for path, data := range filesIn(t, dir) {
				testenv.OK(t, os.WriteFile(path, damage(data), 0o600))
			}
			for range 3 {
				testenv.Equal(t, mustCall(t, running, ""), "mine")
			}
			// The next process loads the program again, and the one after it need not.
			mine.loads = 0
			for range 2 {
				testenv.Equal(t, mine.call(t, newMachine(), ""), "mine")
				testenv.Equal(t, mine.loads, 1)
			}
		})
	}
}

func TestSnapshotsOutliveTheirBase(t *testing.T) {
	newMachine, dir := withOwnCache(t)
	program := &testProgram{tenant: "t", body: `return input`}
	program.call(t, newMachine(), "")
	for path := range filesIn(t, dir) {
		if !strings.Contains(filepath.Base(path), "-") {
			testenv.OK(t, os.Remove(path))
		}
	}
	m := newMachine()
	open(t, m, `return "this makes the base again"`)
	testenv.Equal(t, program.call(t, m, "works"), "works")
	testenv.Equal(t, program.loads, 1)
}

func TestDamagedEngineCache(t *testing.T) {
	dir := t.TempDir()
	works := func() (compiled bool) {
		progress := func(activity string) { compiled = compiled || activity != "" }
		m := New(Options{Funcs: testFuncs(), CacheDir: dir, Progress: progress})
		testenv.Equal(t, mustCall(t, open(t, m, `return input`), "works"), "works")
		return compiled
	}
	if !works() || works() {
		t.Fatal("the first run must compile, and the second must not")
	}
	err := filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); len(data) > 0 {
			data[len(data)/2] ^= 1
			return errors.Join(os.Remove(path), os.WriteFile(path, data, 0o600))
		}
		return err
	})
	if err != nil || !works() || works() {
		t.Fatalf("a damaged cache must be rebuilt, once: %v", err)
	}
}

func TestRemovedTenantsAndSecretsAreNotOnDisk(t *testing.T) {
	newMachine, dir := withOwnCache(t)
	m := newMachine()
	for _, tenant := range []string{"kept", "removed", "confidential"} {
		program := &testProgram{tenant: tenant, isConfidential: tenant == "confidential", body: `return ""`}
		program.setUp = `globalThis.mark = "mark of ` + tenant + `"`
		program.call(t, m, "")
		program.call(t, m, "")
	}
	onDisk := func(tenant string) (found bool) {
		for _, data := range filesIn(t, dir) {
			found = found || bytes.Contains(data, []byte("mark of "+tenant))
		}
		return found
	}
	testenv.Equal(t, [3]bool{onDisk("kept"), onDisk("removed"), onDisk("confidential")}, [3]bool{true, true, false})
	m.RetainTenants([]string{"kept", "confidential"})
	testenv.Equal(t, [2]bool{onDisk("kept"), onDisk("removed")}, [2]bool{true, false})
	testenv.Equal(t, len(m.snapshots), 2)
	testenv.Equal(t, m.tenants["removed"], nil)
}

func TestSnapshotsUseFewFilesAndMappings(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux maps snapshots")
	}
	count := func() (files, mappings int) {
		descriptors, err := os.ReadDir("/proc/self/fd")
		testenv.OK(t, err)
		maps, err := os.ReadFile("/proc/self/maps")
		testenv.OK(t, err)
		return len(descriptors), bytes.Count(maps, []byte("grotto snapshots"))
	}
	mustCall(t, open(t, shared(), `return ""`), "")
	filesBefore, mappingsBefore := count()
	const programs = 20
	for i := range programs {
		// Its memory has 64 written pages, far apart.
		scattered := &testProgram{body: fmt.Sprintf(`return "%d " + kept.reduce((sum, byte) => sum + byte[0], 0)`, i)}
		scattered.setUp = `const kept = Array.from({ length: 64 }, () => new Uint8Array(1 << 16).fill(1, 0, 1))`
		for range 3 {
			testenv.Equal(t, scattered.call(t, shared(), ""), fmt.Sprint(i, " 64"))
		}
	}
	files, mappings := count()
	testenv.Equal(t, files <= filesBefore, true)
	testenv.Equal(t, mappings > mappingsBefore && mappings-mappingsBefore <= programs*50, true)
}
