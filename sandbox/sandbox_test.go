package sandbox

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hostfn"
	"github.com/grotto-run/grotto/internal/testenv"
)

func testFuncs() map[string]hostfn.Func {
	return map[string]hostfn.Func{
		"log":       func(hostfn.Call, hostfn.Args) (any, error) { return nil, nil },
		"env.get":   func(hostfn.Call, hostfn.Args) (any, error) { return nil, nil },
		"env.names": func(hostfn.Call, hostfn.Args) (any, error) { return []string{}, nil },
		"echo":      func(_ hostfn.Call, args hostfn.Args) (any, error) { return args[0], nil },
		// holds(half, half) reports whether the two, joined, are anywhere in the guest's memory.
		"holds": func(call hostfn.Call, args hostfn.Args) (any, error) {
			return strings.Contains(string(call.(*run).Memory()), args.String(0)+args.String(1)), nil
		},
		// meet(n) resolves once n calls of it are waiting.
		"meet": func(call hostfn.Call, args hostfn.Args) (any, error) {
			group := call.State("meet", func() any {
				group := new(sync.WaitGroup)
				group.Add(args.Int(0))
				return group
			}).(*sync.WaitGroup)
			return hostfn.Async(func(context.Context) (any, error) {
				group.Done()
				group.Wait()
				return "met", nil
			}), nil
		},
	}
}

var shared = sync.OnceValue(func() *Machine { return New(Options{Funcs: testFuncs(), CacheDir: testenv.CacheDir()}) })

func limited() Run {
	return Run{Budget: &Budget{CPU: 20 * time.Second, MemoryBytes: 128 << 20}, Timeout: time.Minute}
}

// A testProgram runs setUp as it loads. Its __main has the given body, and the parameter input.
type testProgram struct {
	tenant, setUp, body string
	isConfidential      bool
	// loads counts how often it was loaded.
	loads int
}

func (p *testProgram) open(ctx context.Context, m *Machine) (*Snapshot, error) {
	source := p.setUp + "; globalThis.__main = async (input) => { if (input === undefined) return ''; " + p.body + "\n}"
	return m.Open(ctx, Key{Tenant: p.tenant, Program: source}, func() Program {
		p.loads++
		return Program{
			Name: "test.js", Run: limited(),
			Source:   func(context.Context) (string, error) { return source, nil },
			Describe: func(string) ([]byte, bool, error) { return nil, p.isConfidential, nil },
		}
	})
}

// call opens the program, calls it and releases it, as package runtime does.
func (p *testProgram) call(t testing.TB, m *Machine, input string) string {
	t.Helper()
	snapshot, err := p.open(t.Context(), m)
	testenv.OK(t, err)
	defer snapshot.Release()
	return mustCall(t, snapshot, input)
}

// open loads a program whose __main has the given body and the parameter input.
func open(t testing.TB, m *Machine, body string) *Snapshot {
	t.Helper()
	snapshot, err := (&testProgram{body: body}).open(t.Context(), m)
	testenv.OK(t, err)
	t.Cleanup(snapshot.Release)
	return snapshot
}

func mustCall(t testing.TB, snapshot *Snapshot, input string) string {
	t.Helper()
	result, err := snapshot.Call(t.Context(), limited(), input)
	if thrown, ok := errors.AsType[*Thrown](err); ok {
		t.Fatalf("%s\n%s", thrown.Message, thrown.Stack)
	} else if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestGuests(t *testing.T) {
	for name, c := range map[string]struct{ body, want string }{
		"recursion 2,000 deep": {`const down = (n) => n ? down(n - 1) + 1 : 0; return "" + down(2000)`, "2000"},
		"deeper recursion":     {`const down = () => down() + 1; try { down() } catch (e) { return e.name }`, "RangeError"},
		"deep JSON":            {`try { JSON.parse("[".repeat(1e6)) } catch (e) { return e.name }`, "RangeError"},
		"concurrent work":      {`return (await Promise.all([1, 2, 3, 4, 5].map(() => __host("meet", 5)))).join()`, "met,met,met,met,met"},
		"numbers":              {`return [0.5, -7, 2 ** 40, NaN, -Infinity, true].map((n) => __host("echo", n)).join()`, "0.5,-7,1099511627776,NaN,-Infinity,true"},
		"QuickJS's globals":    {`return ["std", "os", "bjson", "print", "scriptArgs", "gc"].filter((n) => n in globalThis).join()`, ""},
		"no sleep or env":      {`const [os, std] = [await import("qjs:os"), await import("qjs:std")]; os.sleep(1e9); return JSON.stringify(std.getenviron())`, "{}"},
		"order of the loop": {`const seen = []; await new Promise((done) => {
			setTimeout(() => done(seen.push("late")), 30);
			setTimeout(() => { seen.push("a"); Promise.resolve().then(() => seen.push("job")) }, 1);
			setTimeout(() => seen.push("b"), 1);
			clearTimeout(+setTimeout(() => seen.push("never"), 1));
			queueMicrotask(() => seen.push("first")) }); return seen.join()`, "first,a,job,b,late"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := mustCall(t, open(t, shared(), c.body), ""); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestFailures(t *testing.T) {
	const cpu, memory = "more than its 30ms of CPU time", "more than its 32 MiB of memory"
	for name, c := range map[string]struct{ body, want string }{
		"empty loop":       {`for (;;);`, cpu},
		"caught limit":     {`for (;;) try { for (;;); } catch {}`, cpu},
		"regexp":           {`/^(a+)+$/.test("a".repeat(99) + "b")`, cpu},
		"promise chain":    {`for (;;) await null`, cpu},
		"sparse indexOf":   {`Array.prototype.indexOf.call({length: 2 ** 50}, 1)`, cpu},
		"wide recursion":   {`const f = (n) => n && f(n - 1) + f(n - 1); f(99)`, cpu},
		"bulk copies":      {`const a = new Uint8Array(8e6); for (;;) a.copyWithin(1, 0)`, cpu},
		"host work":        {`const a = new Uint8Array(4e6); for (;;) __host("crypto.digest", "sha512", a)`, cpu},
		"allocation":       {`const all = []; for (;;) try { all.push(new ArrayBuffer(2e7)) } catch {}`, memory},
		"never settles":    {`await new Promise(() => {})`, "can never settle"},
		"cleared timer":    {`clearTimeout(setTimeout(() => {}, 1e6)); await new Promise(() => {})`, "can never settle"},
		"endless timer":    {`await new Promise((done) => setTimeout(done, 1e9))`, "took more than its 1s"},
		"throw in a timer": {`await new Promise(() => setTimeout(() => { throw new TypeError("late") }))`, "TypeError: late"},
		"non-Error":        {`throw {a: 1}`, "it threw { a: 1 }, which is not an Error"},
		"hostile Error":    {`throw Object.defineProperty(new Error(), "message", {get() { throw 1 }})`, "cannot be shown"},
		"exit":             {`(await import("qjs:std")).exit(0)`, "crashed the JavaScript engine"},
		"unknown function": {`__host("open", "/etc/passwd")`, `no host function "open"`},
	} {
		t.Run(name, func(t *testing.T) {
			snapshot := open(t, shared(), `if (input === "well") return input; `+c.body)
			run := Run{Budget: &Budget{CPU: 30 * time.Millisecond, MemoryBytes: 32 << 20}, Timeout: time.Minute}
			if c.want != cpu {
				run.Budget.CPU = time.Minute
			}
			if name == "endless timer" {
				run.Timeout = time.Second
			}
			if _, err := snapshot.Call(t.Context(), run, ""); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
			if got := mustCall(t, snapshot, "well"); got != "well" {
				t.Errorf("the next call returned %q", got)
			}
		})
	}
}

func TestNoFiles(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := os.WriteFile("secret.js", []byte("export default 'leaked'"), 0o600); err != nil {
		t.Fatal(err)
	}
	got := mustCall(t, open(t, shared(), `
		const std = await import("qjs:std"), os = await import("qjs:os"), worked = [];
		for (const dir of [input, ".", ""]) {
			const path = dir + "/secret.js";
			const routes = {
				loadFile: () => std.loadFile(path), loadScript: () => std.loadScript(path), import: () => import(path),
				open: () => std.open(path, "r"), create: () => std.open(dir + "/made", "w"), stat: () => os.stat(path)[0],
				rawOpen: () => os.open(path, os.O_RDONLY) >= 0, list: () => os.readdir(dir)[0].length,
				remove: () => os.remove(path) === 0, mkdir: () => os.mkdir(dir + "/made") === 0,
				stdout: () => os.write(1, new ArrayBuffer(1), 0, 1) > 0, stdin: () => std.in.getline(),
			};
			for (const name in routes) try { if (await routes[name]()) worked.push(name) } catch {}
		}
		return worked.join()`), dir)
	if entries, _ := os.ReadDir(dir); got != "" || len(entries) != 1 {
		t.Errorf("these routes worked: %q; the folder holds %v", got, entries)
	}
}

func TestNothingSurvivesACall(t *testing.T) {
	snapshot := open(t, shared(), `
		if (input === "look") return [globalThis.left, [].left, __host("holds", "LEFT-", "BEHIND")].join();
		globalThis.left = Array.prototype.left = ["LEFT-", "BEHIND"].join("");
		globalThis.filler = left.repeat(Number(input));
		return "" + __host("holds", "LEFT-", "BEHIND")`)
	mustCall(t, snapshot, "look") // The instance of a first call is never used again.
	// Little enough to be copied over, enough to be given back, and enough to grow the memory.
	for _, repeats := range []string{"1", "2000", "150000", "1000000"} {
		if got := mustCall(t, snapshot, repeats); got != "true" {
			t.Fatal("the search of memory finds nothing even in the call that wrote it")
		}
		if got := mustCall(t, snapshot, "look"); got != ",,false" {
			t.Errorf("after %s repeats, the next call found %q", repeats, got)
		}
	}
}

func TestRandomDiffersBetweenCalls(t *testing.T) {
	snapshot := open(t, shared(), `return "" + Math.random()`)
	if first, second := mustCall(t, snapshot, ""), mustCall(t, snapshot, ""); first == second {
		t.Errorf("both calls gave %s", first)
	}
}

func TestStringsCrossWhole(t *testing.T) {
	snapshot := open(t, shared(), `return input.length + ":" + __host("echo", input)`)
	for text, units := range map[string]int{"": 0, "a\x00b": 3, "é": 1, "😀 日本": 5, strings.Repeat("0123456😀", 1<<20): 9 << 20} {
		if got, want := mustCall(t, snapshot, text), fmt.Sprint(units, ":", text); got != want {
			t.Errorf("got %.40q, want %.40q", got, want)
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	snapshot := open(t, shared(), `for (;;);`)
	time.AfterFunc(10*time.Millisecond, cancel)
	if _, err := snapshot.Call(ctx, Run{Budget: new(Budget)}, ""); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// TestLyingGuest has a guest hand the host a string whose length runs past its memory, as one that had broken its engine could.
func TestLyingGuest(t *testing.T) {
	funcs := testFuncs()
	funcs["corrupt"] = func(call hostfn.Call, _ hostfn.Args) (any, error) {
		const lengthBeforeText = 16
		memory := call.(*run).Memory()
		for at, text := 0, []byte(strings.Repeat("#", 300)); ; at += len(text) {
			found := bytes.Index(memory[at:], text)
			if found < 0 {
				return nil, nil
			}
			at += found
			binary.LittleEndian.PutUint32(memory[at-lengthBeforeText:], 100<<20)
		}
	}
	m := New(Options{Funcs: funcs, CacheDir: testenv.CacheDir()})
	t.Cleanup(m.Close)
	snapshot := open(t, m, `const text = "#".repeat(300); if (input === "lie") __host("corrupt"); return "" + __host("echo", text).length`)
	_, err := snapshot.Call(t.Context(), limited(), "lie")
	testenv.Fails(t, err, abi.CodePluginError, "crashed the JavaScript engine", "outside its memory")
	testenv.Equal(t, mustCall(t, snapshot, "honest"), "300")
}
