//go:build linux

package faults

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/grotto-run/grotto/internal/testenv"
)

// A cluster is a database and two servers, which last until the test ends.
type cluster struct {
	testing.TB
	random   *rand.Rand
	program  string
	home     string
	database *database
	servers  [2]*server
	load
}

func newCluster(t testing.TB, random *rand.Rand) *cluster {
	c := &cluster{TB: t, random: random, database: newDatabase(t), home: t.TempDir()}
	c.program = buildProgram(t, c.home)
	for i := range c.servers {
		c.servers[i] = &server{cluster: c, address: testenv.FreeAddress(t), disk: newDisk(t)}
		c.servers[i].start()
	}
	return c
}

func run(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	var problems strings.Builder
	command.Stderr = &problems
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, output, &problems)
	}
	return strings.TrimSpace(string(output))
}

func (c *cluster) grotto(args ...string) *exec.Cmd {
	command := exec.Command(c.program, args...)
	command.Env = []string{
		"HOME=" + c.home, "GROTTO_DATABASE=" + c.database.url(), "GROTTO_SECRET_KEY=" + strings.Repeat("ab", 32),
	}
	return command
}

func (c *cluster) restartDatabase(how syscall.Signal) {
	c.database.stop(how)
	// Each server must have met the outage.
	for _, s := range c.servers {
		c.awaitAnswers(s, "refusal")
	}
	c.database.start()
}

type server struct {
	*cluster
	address string
	disk    disk
	process *exec.Cmd
	// lives goes up at each start and each kill, so it is odd while the server runs.
	lives atomic.Int64
}

func (s *server) cacheDir() string { return filepath.Join(s.disk.dir, "cache") }
func (s *server) tempDir() string  { return filepath.Join(s.disk.dir, "tmp") }

func (s *server) start() {
	testenv.OK(s, os.MkdirAll(s.tempDir(), 0o700))
	// A call must not time out merely because the machine is slow to thaw its server.
	s.process = s.grotto("serve", "--multi-tenant", "--addr", s.address, "--timeout", "10m")
	s.process.Env = append(s.process.Env, "GROTTO_CACHE_DIR="+s.cacheDir(), "TMPDIR="+s.tempDir())
	testenv.Start(s, s.process, s.address)
	s.lives.Add(1)
}

func (s *server) signal(signal syscall.Signal) { testenv.OK(s, s.process.Process.Signal(signal)) }

func (s *server) kill() {
	s.lives.Add(1)
	s.signal(syscall.SIGKILL)
	_ = s.process.Wait() // It says that the server was killed.
}

// A disk is a folder that can be filled.
type disk struct {
	t   testing.TB
	dir string
	// isSmall says that it is a file system of its own.
	isSmall bool
}

// newDisk mounts a small file system in a namespace of its own, which goes when the test ends.
// Where the system has no such namespaces, the disk is a plain folder.
func newDisk(t testing.TB) disk {
	dir := t.TempDir()
	holder := exec.Command("unshare", "--map-root-user", "--mount",
		"sh", "-c", `mount -t tmpfs -o size=96m,mode=700 none "$0" && echo mounted && exec cat`, dir)
	input, err := holder.StdinPipe()
	testenv.OK(t, err)
	output, err := holder.StdoutPipe()
	testenv.OK(t, err)
	if holder.Start() == nil {
		t.Cleanup(func() { _ = errors.Join(input.Close(), holder.Wait()) })
		if bufio.NewScanner(output).Scan() {
			return disk{t, fmt.Sprintf("/proc/%d/root%s", holder.Process.Pid, dir), true}
		}
	}
	t.Log("no file system can be mounted here, so folders that cannot be written stand in for a full disk")
	return disk{t, dir, false}
}

// fill makes every write to the disk fail, until free is called.
func (d disk) fill() (free func()) {
	if !d.isSmall {
		aside := d.dir + ".aside"
		testenv.OK(d.t, os.Rename(d.dir, aside))
		// No folder can be made under a file. The server may make the folder again before the file is there.
		testenv.Eventually(d.t, "a file has the folder's name", func() bool {
			return errors.Join(os.RemoveAll(d.dir), os.WriteFile(d.dir, nil, 0o600)) == nil
		})
		return func() {
			testenv.Eventually(d.t, "the folder is back", func() bool {
				return errors.Join(os.RemoveAll(d.dir), os.Rename(aside, d.dir)) == nil
			})
		}
	}
	ballast, err := os.Create(filepath.Join(d.dir, "ballast"))
	testenv.OK(d.t, err)
	for block := make([]byte, 1<<20); err == nil; {
		_, err = ballast.Write(block)
	}
	testenv.Equal(d.t, errors.Is(err, syscall.ENOSPC), true)
	return func() { testenv.OK(d.t, errors.Join(ballast.Close(), os.Remove(ballast.Name()))) }
}

// A database is a PostgreSQL of the test's own, since it is stopped and started.
type database struct {
	t             testing.TB
	programs, dir string
	address       string
	// owner is who runs it, since PostgreSQL refuses to run as root. It is nil for the current user.
	owner   *syscall.Credential
	process *exec.Cmd
}

func newDatabase(t testing.TB) *database {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) == 0 {
		testenv.Missing(t, "needs Debian's postgresql, which .ci/run installs")
	}
	dir := newPublicDir(t)
	d := &database{t: t, programs: filepath.Dir(found[len(found)-1]), dir: dir, address: testenv.FreeAddress(t)}
	if os.Geteuid() == 0 {
		owner, err := user.Lookup("postgres")
		testenv.OK(t, err)
		uid, _ := strconv.Atoi(owner.Uid)
		gid, _ := strconv.Atoi(owner.Gid)
		testenv.OK(t, os.Chown(dir, uid, gid))
		d.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	run(t, d.command("initdb", "--auth", "trust", "--username", "grotto", "--encoding", "UTF8", "--locale", "C", "--no-sync", "data"))
	d.start()
	return d
}

func (d *database) url() string { return "postgres://grotto@" + d.address + "/postgres" }

func (d *database) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(d.programs, program), args...)
	command.Dir, command.SysProcAttr = d.dir, &syscall.SysProcAttr{Credential: d.owner}
	return command
}

func (d *database) start() {
	host, port, _ := net.SplitHostPort(d.address)
	process := d.command("postgres", "-D", "data", "-h", host, "-p", port, "-k", "")
	d.process = process
	testenv.Start(d.t, process, d.address)
	// This comes before the kill that Start arranges, which would leave the database's other processes behind.
	d.t.Cleanup(func() { _, _ = process.Process.Signal(syscall.SIGQUIT), process.Wait() })
	testenv.Eventually(d.t, "the database is ready", func() bool {
		return d.command("pg_isready", "-h", host, "-p", port, "-U", "grotto", "-d", "postgres").Run() == nil
	})
}

// stop ends the database: in order for SIGINT, and as a crash would for SIGQUIT.
func (d *database) stop(how syscall.Signal) {
	testenv.OK(d.t, d.process.Process.Signal(how))
	_ = d.process.Wait() // Its status depends on the signal.
}
