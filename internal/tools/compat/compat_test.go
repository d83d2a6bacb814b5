// Package compat checks that code gives the same result in the sandbox as under Node.
package compat

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/internal/tools/vendoring"
	"github.com/grotto-run/grotto/runtime"
)

const plugin = `import run from "./case.js";
const fn = async (site) => JSON.stringify(await run(site), null, 1);
export const SilbylPlugin = { name: "case", type: "search", fn };`

const runPlugin = `import("./main.js")
  .then((module) => module.SilbylPlugin.fn(process.argv[1]))
  .then((text) => process.stdout.write(text, () => process.exit()))`

func newPool(t *testing.T) *runtime.Pool {
	pool := runtime.NewPool(runtime.PoolOptions{CacheDir: testenv.CacheDir()})
	t.Cleanup(func() { pool.Close() })
	return pool
}

// newPackage returns a folder with a case, the modules that the cases share, and the packages that it imports.
func newPackage(t *testing.T, source string) string {
	dir := t.TempDir()
	files := pack.Files{"main.js": []byte(plugin), "case.js": []byte(source), "package.json": []byte(`{"type": "module"}`)}
	testenv.OK(t, pack.Write(dir, files))
	shared := filepath.Join(testenv.Root(), "testdata", "compat", "shared")
	testenv.OK(t, os.CopyFS(filepath.Join(dir, "shared"), os.DirFS(shared)))
	testenv.OK(t, vendoring.Imports(source, testenv.NPM(t), dir))
	return dir
}

func underNode(t *testing.T, dir, url string) string {
	node := exec.Command("node", "--no-warnings", "-e", runPlugin, url)
	node.Dir, node.Env, node.Stderr = dir, []string{"TZ=UTC", "LANG=en_US.UTF-8"}, os.Stderr
	output, err := node.Output()
	testenv.OK(t, err)
	return string(output)
}

func inSandbox(t *testing.T, pool *runtime.Pool, dir, url string) string {
	grant := abi.Grant{Permissions: abi.Permissions{LAN: []string{url}}}
	// Bundling the largest packages can be slow on a busy machine.
	grant.Limits = abi.Limits{CPUMs: 300_000, TimeoutMs: 300_000}
	engine, err := runtime.New(runtime.Options{
		Pool: pool, Resolve: testenv.Resolve, Dial: testenv.Dial,
		Packages: []runtime.Package{{Name: "case", Dir: dir, Grant: grant}},
	})
	testenv.OK(t, err)
	defer engine.Close()
	result, err := engine.Call(t.Context(), runtime.Request{Plugin: "case", Input: abi.Input{Query: url}})
	testenv.OK(t, err)
	return result.Text
}

// TestSameAsNode runs each module of testdata/compat, with the packages that it imports vendored beside it.
func TestSameAsNode(t *testing.T) {
	testenv.NPM(t)
	pool, url := newPool(t), site(t)
	cases, _ := filepath.Glob(filepath.Join(testenv.Root(), "testdata", "compat", "*.js"))
	testenv.Equal(t, len(cases) > 0, true)
	for _, path := range cases {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".js"), func(t *testing.T) {
			t.Parallel()
			source, err := os.ReadFile(path)
			testenv.OK(t, err)
			dir := newPackage(t, string(source))
			want := strings.Split(underNode(t, dir, url), "\n")
			got := strings.Split(inSandbox(t, pool, dir, url), "\n")
			for i, line := range want {
				if i >= len(got) || got[i] != line {
					t.Errorf("line %d: Node gives %s\nand grotto %s", i+1, line, got[min(i, len(got)-1)])
				}
			}
		})
	}
}
