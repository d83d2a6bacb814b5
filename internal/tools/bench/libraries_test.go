//go:build linux

package bench

import (
	"bufio"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	esbuild "github.com/evanw/esbuild/pkg/api"
	"golang.org/x/sys/unix"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime"
)

// The workloads are modules in testdata/libraries. The engine was tuned on the first list, and not on the second.
var (
	tunedLibraries = strings.Fields("marked minisearch fast-xml-parser yaml zod htmlparser2 json scraping")
	otherLibraries = strings.Fields("fuse handlebars js-yaml lodash markdown-it node-html-parser papaparse semver")
)

// serveWork defines serve, which does a workload some times. For no times, it describes the result.
const serveWork = `const serve = (times) => {
	if (times === "0") return JSON.stringify(workload.default());
	for (let i = 0; i < times; i++) workload.default();
	return "done";
};`

// Each of these hands requests to serve, under one engine.
const (
	asPlugin  = `export const SilbylPlugin = { name: %q, type: "search", fn: serve };`
	onQuickJS = `for (let line; (line = std.in.getline()); std.out.flush()) std.out.puts(serve(line) + "\n");`
	onNode    = `require("readline").createInterface(process.stdin).on("line", (line) => console.log(serve(line)));`
)

// atobForQuickJS is the one function of the web that a library needs, as it loads.
const atobForQuickJS = `globalThis.atob = (text) => {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	const bits = [...text.replace(/=/g, "")].map((digit) => digits.indexOf(digit).toString(2).padStart(6, "0"));
	return bits.join("").match(/.{8}/g).map((byte) => String.fromCharCode(parseInt(byte, 2))).join("");
};`

// A worker is an engine that has loaded a workload.
type worker struct {
	pid   int
	serve func(times int) string
}

// cpuMs returns the CPU time that the worker takes to do the workload some times.
func (w worker) cpuMs(b *bench, times int) float64 {
	return b.cpuMs(w.pid, func() { testenv.Equal(b, w.serve(times), "done") })
}

// cpuMs returns the CPU time that all threads of a process take during some work.
func (b *bench) cpuMs(pid int, work func()) float64 {
	clock := func() time.Duration {
		// This is the id that clock_getcpuclockid gives.
		var now unix.Timespec
		testenv.OK(b, unix.ClockGettime(int32(^pid<<3|2), &now))
		return time.Duration(now.Nano())
	}
	began := clock()
	work()
	return (clock() - began).Seconds() * 1000
}

// bundle returns a script that defines serve for a workload.
func (b *bench) bundle(name string) string {
	built := esbuild.Build(esbuild.BuildOptions{
		EntryPoints: []string{filepath.Join(b.dir, "libraries", name+".js")},
		NodePaths:   []string{filepath.Join(testenv.NPM(b), "node_modules")},
		Bundle:      true,
		Format:      esbuild.FormatIIFE,
		GlobalName:  "workload",
	})
	if len(built.Errors) > 0 {
		b.Fatal(name, built.Errors[0].Text)
	}
	return string(built.OutputFiles[0].Contents) + serveWork
}

// peerWorker runs a script in a program that lasts until stop is called.
func (b *bench) peerWorker(script, program string, flags ...string) (_ worker, stop func()) {
	path := filepath.Base(program) + "-worker.cjs"
	b.write(path, `"use strict";`+script)
	process := b.command(program, append(flags, path)...)
	process.Stderr = os.Stderr
	requests, err := process.StdinPipe()
	testenv.OK(b, err)
	output, err := process.StdoutPipe()
	testenv.OK(b, err)
	testenv.OK(b, process.Start())
	replies := bufio.NewReader(output)
	serve := func(times int) string {
		fmt.Fprintln(requests, times)
		reply, err := replies.ReadString('\n')
		testenv.OK(b, err)
		return strings.TrimSuffix(reply, "\n")
	}
	return worker{process.Process.Pid, serve}, func() {
		requests.Close()
		testenv.OK(b, process.Wait())
	}
}

func (b *bench) guestWorker(engine *runtime.Engine, plugin string) worker {
	return worker{os.Getpid(), func(times int) string {
		request := runtime.Request{Plugin: plugin, Input: abi.Input{Query: fmt.Sprint(times)}}
		result, err := engine.Call(b.Context(), request)
		testenv.OK(b, err)
		return result.Text
	}}
}

// libraryTimes holds the CPU time of one workload, in milliseconds. All but fresh are for a run that follows others.
type libraryTimes struct{ fresh, guest, quickJS, node float64 }

// timeLibrary checks that the three engines give the same result, and returns the least times of some turns.
func (b *bench) timeLibrary(guest worker, script string) libraryTimes {
	const turns, runs = 7, 3
	qjs := filepath.Join(peers, "quickjs", "bin", "qjs")
	quickJS, stopQuickJS := b.peerWorker(atobForQuickJS+script+onQuickJS, qjs, "--std")
	defer stopQuickJS()
	node, stopNode := b.peerWorker(script+onNode, "node")
	defer stopNode()
	want := node.serve(0)
	testenv.Equal(b, guest.serve(0), want)
	testenv.Equal(b, quickJS.serve(0), want)

	var fresh, longer, native, compiled []float64
	for range turns {
		fresh = append(fresh, guest.cpuMs(b, 1))
		longer = append(longer, guest.cpuMs(b, 1+runs))
		native = append(native, quickJS.cpuMs(b, runs))
		compiled = append(compiled, node.cpuMs(b, runs))
	}
	return libraryTimes{
		fresh:   slices.Min(fresh),
		guest:   (slices.Min(longer) - slices.Min(fresh)) / runs,
		quickJS: slices.Min(native) / runs,
		node:    slices.Min(compiled) / runs,
	}
}

// BenchmarkLibraries runs npm libraries in a plugin, in native QuickJS and in Node.
func BenchmarkLibraries(tb *testing.B) {
	b := newBench(tb)
	scripts := map[string]string{}
	for _, name := range slices.Concat(tunedLibraries, otherLibraries) {
		scripts[name] = b.bundle(name)
		b.write(".grotto/plugins/"+name+"/main.js", scripts[name]+fmt.Sprintf(asPlugin, name))
	}
	engine := b.engine()
	timeAll := func(what string, names []string) map[string]libraryTimes {
		all := map[string]libraryTimes{}
		mean := libraryTimes{1, 1, 1, 1}
		root := func(ms float64) float64 { return math.Pow(ms, 1/float64(len(names))) }
		for _, name := range names {
			ms := b.timeLibrary(b.guestWorker(engine, name), scripts[name])
			fmt.Printf("  %-18s %7.2f ms, or %7.2f as a whole call; QuickJS %7.2f = %4.2f; Node %5.2f = %.0f\n",
				name, ms.guest, ms.fresh, ms.quickJS, ms.guest/ms.quickJS, ms.node, ms.guest/ms.node)
			all[name] = ms
			mean.fresh *= root(ms.fresh)
			mean.guest *= root(ms.guest)
			mean.quickJS *= root(ms.quickJS)
		}
		compare(what+", geometric mean", mean.guest, mean.quickJS, "ms", "native QuickJS", "<= 2")
		compare("the same, each as a whole call", mean.fresh, mean.quickJS, "ms", "native QuickJS", "<= 2")
		return all
	}
	scraping := timeAll("eight workloads", tunedLibraries)["scraping"]
	compare("scraping HTML with regular expressions", scraping.guest, scraping.quickJS, "ms", "native QuickJS", "<= 1.5")
	timeAll("eight other libraries", otherLibraries)
}

// BenchmarkAnchored times a pattern that starts with ^ and fails, on a text and on ten times as much.
func BenchmarkAnchored(tb *testing.B) {
	b := newBench(tb)
	for name, words := range map[string]int{"short": 2000, "long": 20_000} {
		b.install(name, fmt.Sprintf(`const text = "word ".repeat(%d);
			const workload = { default: () => /^ {0,3}(#{1,6})\s/.exec(text) };`, words)+serveWork+fmt.Sprintf(asPlugin, name))
	}
	engine := b.engine()
	var short, long []float64
	for range 9 {
		short = append(short, b.guestWorker(engine, "short").cpuMs(b, 20_000))
		long = append(long, b.guestWorker(engine, "long").cpuMs(b, 20_000))
	}
	compare("a failing ^ pattern, on ten times the text", slices.Min(long), slices.Min(short), "ms", "on 10 KB", "<= 1.1")
}
