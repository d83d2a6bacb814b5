//go:build linux

// Package faults runs two servers on one PostgreSQL, under mixed load, while things go wrong.
// The test suffers each fault once. The benchmark, which make bench runs, suffers each ten times.
package faults

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/grotto-run/grotto/internal/base/userfile"
	"github.com/grotto-run/grotto/internal/testenv"
)

var seed = flag.Uint64("fault-seed", 1, "chooses the order of the faults, their victims and the damage to files")

func TestFaults(t *testing.T) { suffer(t, 1) }

func BenchmarkFaults(b *testing.B) { fmt.Println(suffer(b, 10)) }

// A fault makes something go wrong, calls meanwhile while it is wrong, and puts it right.
type fault struct {
	name   string
	inject func(c *cluster, victim *server, meanwhile func())
}

var faults = []fault{
	{"a server is frozen", func(_ *cluster, victim *server, meanwhile func()) {
		victim.signal(syscall.SIGSTOP)
		meanwhile()
		victim.signal(syscall.SIGCONT)
	}},
	{"a server is killed", func(_ *cluster, victim *server, meanwhile func()) {
		victim.kill()
		meanwhile()
		victim.start()
	}},
	{"the database restarts", func(c *cluster, _ *server, _ func()) { c.restartDatabase(syscall.SIGINT) }},
	{"the database crashes", func(c *cluster, _ *server, _ func()) { c.restartDatabase(syscall.SIGQUIT) }},
	{"a running server's cache is damaged", func(c *cluster, victim *server, meanwhile func()) {
		c.damageFiles(filepath.Join(victim.cacheDir(), "snapshots"))
		meanwhile()
	}},
	{"a server starts on a damaged cache", func(c *cluster, victim *server, meanwhile func()) {
		victim.kill()
		c.damageFiles(victim.cacheDir())
		victim.start()
		meanwhile()
	}},
	{"a server's disk fills", func(c *cluster, victim *server, meanwhile func()) {
		free := victim.disk.fill()
		// Calls need no disk.
		c.awaitAnswers(victim, "call")
		meanwhile()
		free()
	}},
}

// suffer injects each fault some times, in a seeded order, and returns a summary.
func suffer(t testing.TB, rounds int) string {
	c := newCluster(t, rand.New(rand.NewPCG(*seed, 0)))
	stopLoad := c.startLoad()
	awaitAll := func() {
		for _, s := range c.servers {
			c.awaitAnswers(s, "call", "upload", "grant")
		}
	}
	awaitAll()
	for round := 0; round < rounds && !t.Failed(); round++ {
		for _, index := range c.random.Perm(len(faults)) {
			side := c.random.IntN(2)
			victim, healthy := c.servers[side], c.servers[1-side]
			c.setFault(fmt.Sprintf("%s (seed %d, round %d, server %d)", faults[index].name, *seed, round, side))
			faults[index].inject(c, victim, func() { c.awaitAnswers(healthy, "call", "upload", "grant") })
			awaitAll()
		}
	}
	stopLoad()

	for _, s := range c.servers {
		c.checkNothingIsLost(s)
		checkNoTemporaryFiles(t, s)
	}
	return fmt.Sprintf("%d faults; answers by status, where 0 is none from a killed server: %v", rounds*len(faults), c.statuses)
}

// damageFiles cuts short, overwrites or removes each file under a folder, in place.
func (c *cluster) damageFiles(dir string) {
	// The number of files varies, so they draw on a source of their own.
	random := rand.New(rand.NewPCG(c.random.Uint64(), 0))
	damaged := 0
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			// It is a folder, or the server has just replaced it.
			return nil
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil || info.Size() == 0 || userfile.IsTemporary(info.Name()) {
			return nil
		}
		switch offset := random.Int64N(info.Size()); random.IntN(5) {
		case 0, 1:
			err = file.Truncate(offset)
		case 2, 3:
			_, err = file.WriteAt([]byte(strings.Repeat("\xa5", int(min(64<<10, info.Size()-offset)))), offset)
		default:
			err = os.Remove(path)
		}
		if err == nil {
			damaged++
		}
		return nil
	})
	if damaged == 0 {
		c.Errorf("there was no file to damage in %s", dir)
	}
}

// checkNoTemporaryFiles waits until an idle server's disk has none, not even those of the processes that were killed.
func checkNoTemporaryFiles(t testing.TB, s *server) {
	testenv.Eventually(t, "the temporary files are gone", func() bool {
		spooled, _ := os.ReadDir(s.tempDir())
		left := len(spooled)
		_ = filepath.WalkDir(s.cacheDir(), func(path string, _ fs.DirEntry, _ error) error {
			if userfile.IsTemporary(filepath.Base(path)) {
				left++
			}
			return nil
		})
		return left == 0
	})
}
