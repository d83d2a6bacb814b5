//go:build linux

package bench

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// hostile returns names and sources in turn, of the given plugins or else of all. The plugin p is the one that behaves.
func hostile(only ...string) (packages []string) {
	for name, body := range map[string]string{
		"p":        `return input`,
		"spin":     `for (;;);`,
		"allocate": `for (const kept = []; ; ) kept.push(new Uint8Array(1 << 20).fill(1));`,
		"log":      `for (;;) console.log(input);`,
		"recurse":  `const f = () => f() + 1; f()`,
		"hang":     `await new Promise((r) => setTimeout(r, 1e6))`,
		"denied":   `await fetch("https://denied.invalid/")`,
		"audit":    `for (let i = 0; ; i++) await fetch("https://denied.invalid/" + i).catch((e) => { if (i > 500) throw e });`,
		"cycle":    `return context.getPlugin("cycle").fn(input)`,
		"parse":    `for (;;) await context.getPlugin("builtin-parse-htmlToMd").fn("<p>x".repeat(100_000))`,
		"large":    `return "\x01".repeat(8 << 20)`,
	} {
		if len(only) == 0 || slices.Contains(only, name) {
			packages = append(packages, name, testenv.Plugin(name, abi.KindSearch, body))
		}
	}
	return packages
}

// timeCalls calls the plugin p now and then for a while, and returns the milliseconds of each call, sorted. None may fail.
func (s server) timeCalls(span time.Duration) []float64 {
	var all []float64
	for end := time.Now().Add(span); time.Now().Before(end); {
		time.Sleep(12 * time.Millisecond)
		began := time.Now()
		testenv.Equal(s, s.call("p"), 200)
		all = append(all, time.Since(began).Seconds()*1000)
	}
	slices.Sort(all)
	return all
}

// BenchmarkNeighbour times one tenant while another, with the default limits, does its worst.
func BenchmarkNeighbour(tb *testing.B) {
	s := newBench(tb).serve("--multi-tenant")
	quiet := s.tenant("quiet", "", "p", oneLine("p"))
	for i, attack := range []string{"spin", "allocate", "p", "parse", "large", "spin allocate log p parse large"} {
		noisy := s.tenant(fmt.Sprint("noisy", i), "", hostile()...)
		alone := median(quiet.timeCalls(6 * time.Second))
		var floods sync.WaitGroup
		plugins := strings.Fields(attack)
		for _, plugin := range plugins {
			floods.Go(func() { testenv.OK(tb, noisy.wrk(plugin, 64/len(plugins), 9).Run()) })
		}
		time.Sleep(time.Second)
		beside := median(quiet.timeCalls(6 * time.Second))
		floods.Wait()
		compare("a call beside 64 clients of: "+attack, beside, alone, "ms", "alone", "<= 3")
	}
	compare("the server's peak memory", s.peakResidentMiB(), 2048, "MiB", "its budget", "<= 1")
}

// BenchmarkCrowd times one tenant while eight others, with the default limits, each use all their places
// to spin, allocate, upload packages that fill 100 or 20 MiB as they load, and flood the audit log.
func BenchmarkCrowd(tb *testing.B) {
	s := newBench(tb).serve("--multi-tenant")
	quiet := s.tenant("quiet", "", "p", oneLine("p"))
	var crowd []server
	for i := range 8 {
		crowd = append(crowd, s.tenant(fmt.Sprint("noisy", i), "", hostile("spin", "allocate", "audit")...))
	}
	alone := quiet.timeCalls(6 * time.Second)

	ctx, stop := context.WithCancel(tb.Context())
	var clients sync.WaitGroup
	var uploads atomic.Int64
	var counting sync.Mutex
	uploadStatuses := map[int]int{}
	repeat := func(count int, request func() (status int)) {
		for range count {
			clients.Go(func() {
				for ctx.Err() == nil {
					if status := request(); (status == 0 || status == 500) && ctx.Err() == nil {
						tb.Errorf("a noisy tenant got status %d", status)
						return
					}
				}
			})
		}
	}
	for _, noisy := range crowd {
		repeat(5, func() int { return noisy.call("spin") })
		repeat(5, func() int { return noisy.call("allocate") })
		repeat(5, func() int { return noisy.call("audit") })
		repeat(1, func() int {
			serial := uploads.Add(1)
			name, mebibytes := fmt.Sprint("fat", serial), []int{100, 20}[serial%2]
			source := fmt.Sprintf("globalThis.kept = new Uint8Array(%d << 20).fill(1);", mebibytes) + oneLine(name)
			status := noisy.do("PUT /v1/plugins/"+name, string(testenv.Archive(map[string]string{"main.js": source})), io.Discard)
			counting.Lock()
			defer counting.Unlock()
			uploadStatuses[status]++
			return status
		})
	}
	var peak footprint
	clients.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(250 * time.Millisecond) {
			peak = peak.atLeast(s.footprint())
		}
	})
	time.Sleep(3 * time.Second)
	beside := quiet.timeCalls(40 * time.Second)
	stop()
	peakResident := s.peakResidentMiB()
	time.Sleep(time.Second) // The last footprint is being taken.
	testenv.OK(tb, s.process.Process.Kill())
	clients.Wait()

	compare("a call beside 8 noisy tenants", median(beside), median(alone), "ms", "alone", "<= 3")
	fmt.Printf("its 99th percentile is %.3g ms, and %.3g alone; uploads by status: %v; at most %d files were open\n",
		beside[len(beside)*99/100], alone[len(alone)*99/100], uploadStatuses, peak.openFiles)
	compare("peak memory, with the snapshots", peakResident+peak.snapshotMiB, 2048, "MiB", "the budget", "<= 2")
	compare("peak size of the snapshot cache", peak.cacheMiB, 2048, "MiB", "its bound", "<= 1")
}

// A footprint is what a server takes that its resident memory may not show.
type footprint struct {
	// cacheMiB includes files that are deleted but still open.
	snapshotMiB, cacheMiB float64
	openFiles             int
}

func (f footprint) atLeast(other footprint) footprint {
	return footprint{max(f.snapshotMiB, other.snapshotMiB), max(f.cacheMiB, other.cacheMiB), max(f.openFiles, other.openFiles)}
}

func (s server) footprint() (now footprint) {
	mebibytes := func(path string) float64 {
		info, err := os.Stat(path)
		if err != nil {
			return 0
		}
		return float64(info.Sys().(*syscall.Stat_t).Blocks) * 512 / (1 << 20)
	}
	cache := filepath.Join(s.dir, ".cache", "grotto", "snapshots")
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", s.process.Process.Pid))
	now.openFiles = len(descriptors)
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor)
		if strings.HasPrefix(target, "/memfd:") {
			now.snapshotMiB += mebibytes(descriptor)
		} else if strings.HasPrefix(target, cache) && strings.HasSuffix(target, "(deleted)") {
			now.cacheMiB += mebibytes(descriptor)
		}
	}
	names, _ := fs.Glob(os.DirFS(cache), "*")
	for _, name := range names {
		now.cacheMiB += mebibytes(filepath.Join(cache, name))
	}
	return now
}

func (s server) peakResidentMiB() float64 {
	return s.numberIn(s.proc("status"), `VmHWM:\s+(\d+)`) / 1024
}

// BenchmarkSoak mixes good and hostile calls for five minutes, and compares the server after the last and the first.
func BenchmarkSoak(tb *testing.B) {
	s := newBench(tb).serve("--multi-tenant", "--cpu", "200ms", "--timeout", "1s")
	packages := hostile()
	tenant := s.tenant("t", unlimited, packages...)
	isExpected := func(plugin string, status int) bool {
		if status == 0 || status == 500 {
			return false
		}
		return plugin == "large" || (status == 200) == (plugin == "p")
	}
	var after [][]float64
	for range 5 {
		minute, stop := context.WithTimeout(tb.Context(), time.Minute)
		var clients sync.WaitGroup
		for i := 0; i < len(packages); i += 2 {
			clients.Go(func() {
				for minute.Err() == nil {
					if status := tenant.call(packages[i]); !isExpected(packages[i], status) {
						tb.Errorf("%s gave status %d", packages[i], status)
						return
					}
				}
			})
		}
		clients.Wait()
		stop()
		client.CloseIdleConnections()
		time.Sleep(time.Second)
		var metrics strings.Builder
		s.do("GET /metrics", "", &metrics)
		after = append(after, []float64{
			s.residentKiB() / 1024,
			s.numberIn(metrics.String(), `\ngo_goroutines (\d+)`),
			float64(strings.Count(s.proc("maps"), "\n")),
			float64(s.footprint().openFiles),
		})
	}
	for i, what := range []string{"resident MiB", "goroutines", "mappings", "open files"} {
		compare("after five minutes of mixed calls: "+what, after[4][i], after[0][i], "", "after one", "<= 1.2")
	}
}
