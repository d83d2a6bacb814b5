//go:build linux

package faults

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// newPublicDir returns a folder that any user can read, unlike a test's own.
func newPublicDir(t testing.TB) string {
	dir, err := os.MkdirTemp("", "grotto-faults")
	testenv.OK(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	testenv.OK(t, os.Chmod(dir, 0o755))
	return dir
}

func buildProgram(t testing.TB, dir string) string {
	program := filepath.Join(dir, "grotto")
	run(t, exec.Command("go", "build", "-o", program, "github.com/grotto-run/grotto/cmd/grotto"))
	return program
}

func TestMeagreSystems(t *testing.T) {
	dir := newPublicDir(t)
	buildProgram(t, dir)
	testenv.OK(t, os.WriteFile(filepath.Join(dir, "page.html"), []byte("<h1>Tides</h1><p>High at noon."), 0o644))
	testenv.OK(t, os.Mkdir(filepath.Join(dir, "p"), 0o755))
	source := testenv.Plugin("p", abi.KindSearch, "return input")
	testenv.OK(t, os.WriteFile(filepath.Join(dir, "p", "main.js"), []byte(source), 0o644))
	shell := func(script string, env ...string) *exec.Cmd {
		command := exec.Command("sh", "-c", script)
		command.Dir, command.Env = dir, env
		return command
	}

	t.Run("a read-only home", func(t *testing.T) {
		home := filepath.Join(dir, "home")
		testenv.OK(t, os.Mkdir(home, 0o555))
		command := shell("./grotto parse page.html && ! ./grotto plugin use builtin-exa-fetch 2>&1", "HOME="+home)
		if os.Geteuid() == 0 {
			const nobody = 65534
			command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		testenv.Holds(t, run(t, command), "High at noon.", "home cannot be changed", "set GROTTO_HOME")
	})
	t.Run("little virtual memory", func(t *testing.T) {
		const script = "./grotto run ./p warm && ulimit -v 2000000 && ./grotto parse page.html && ! ./grotto run ./p x 2>&1"
		output := run(t, shell(script, "HOME="+t.TempDir(), "GROTTO_CACHE_DIR="+testenv.CacheDir(), "MALLOC_ARENA_MAX=1"))
		testenv.Holds(t, output, "High at noon.", "virtual memory", "ulimit -v unlimited")
	})
}
