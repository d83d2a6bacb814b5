package core

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// exporting adds the package p, from a file system. It must export run, and is granted some functions.
func (w *world) exporting(code string, functions ...string) *Package {
	w.Packages = append(w.Packages, Package{
		Name:    "p",
		FS:      fstest.MapFS{"main.js": {Data: []byte(code)}},
		Exports: []string{"run"},
		Grant:   abi.Grant{Permissions: abi.Permissions{Functions: functions}},
	})
	return &w.Packages[len(w.Packages)-1]
}

func runExport[Out any](w *world, in any) (Out, error) {
	return Export[any, Out]{Name: "run"}.Call(w.Context(), w.engine(), "p", in)
}

type picture struct {
	Name   string         `json:"name"`
	Pixels []byte         `json:"pixels"`
	Layers [][]byte       `json:"layers"`
	Extra  map[string]any `json:"extra"`
}

func TestValuesCrossWithTheirBytes(t *testing.T) {
	w := newWorld(t)
	w.Funcs = map[string]Func{"echo": NewAsyncFunc(func(_ context.Context, _ Caller, in picture) (picture, error) { return in, nil })}
	w.exporting(`import { echo } from "grotto:host";
		export const run = async ({ name, pixels, layers, extra }) => echo({
			name: [name, pixels.constructor.name, layers.length, Object.keys(extra).length].join(),
			pixels: pixels.map((byte) => byte + 1),
			layers: [Buffer.from("ab"), new Uint8Array([1, 2, 3]).subarray(1), new ArrayBuffer(0)],
			extra: { nested: [new Uint8Array([7])], text: "@plain" },
		});`, "echo")
	out, err := runExport[picture](w, picture{Name: "é", Pixels: bytes.Repeat([]byte{254}, 1<<20)})
	testenv.OK(t, err)
	testenv.Equal(t, out.Name, "é,Uint8Array,0,0")
	testenv.Equal(t, bytes.Count(out.Pixels, []byte{255}), 1<<20)
	testenv.Equal(t, fmt.Sprint(out.Layers, out.Extra), "[[97 98] [2 3] []] map[nested:[[7]] text:@plain]")
}

func TestResultsThatDoNotFit(t *testing.T) {
	for result, want := range map[string]string{
		`({ name: 1 })`:                               "picture.name",
		`({ name: new Uint8Array(1) })`:               "not bytes",
		`({ pixels: "YWJj" })`:                        "must be a Uint8Array",
		`({ extra: { f() {} } })`:                     `"f" is a function`,
		`JSON.parse("[".repeat(99) + "]".repeat(99))`: "more than 64 deep",
	} {
		w := newWorld(t)
		w.exporting(`export const run = () => ` + result)
		_, err := runExport[picture](w, nil)
		testenv.Fails(t, err, abi.CodePluginError, "p.run: ", want)
	}
}

func TestContractIsCheckedAtLoad(t *testing.T) {
	w := newWorld(t)
	files := w.exporting(`export function Run() {}`).FS.(fstest.MapFS)
	engine := w.engine()
	before, err := engine.Packages(t.Context())
	testenv.OK(t, err)
	testenv.Fails(t, before[0].Problems[0], abi.CodeInvalidPlugin, "no function named run", `it exports "Run"`)
	run := Export[int, int]{Name: "run"}
	_, err = run.Call(t.Context(), engine, "p", 1)
	testenv.Fails(t, err, abi.CodeInvalidPlugin, "no function named run")

	files["main.js"] = &fstest.MapFile{Data: []byte(`exports.run = (n) => n + 1; exports.other = () => 0`)}
	testenv.OK(t, engine.Update(w.Options))
	after, err := engine.Packages(t.Context())
	testenv.OK(t, err)
	testenv.Equal(t, len(after[0].Problems), 0)
	testenv.Equal(t, after[0].Hash != before[0].Hash && after[0].Hash != "", true)
	sum, err := run.Call(t.Context(), engine, "p", 1)
	testenv.OK(t, err)
	testenv.Equal(t, sum, 2)

	_, err = Export[int, int]{Name: "other"}.Call(t.Context(), engine, "p", 1)
	testenv.Fails(t, err, abi.CodeInvalidInput, `do not name "other"`)
	_, err = run.Call(t.Context(), engine, "q", 1)
	testenv.Fails(t, err, abi.CodeNotFound, `no package "q"`)
}

func TestFunctionIsAPermission(t *testing.T) {
	const code = `import { whoami } from "grotto:host"; export const run = () => whoami()`
	newShop := func() *world {
		w := newWorld(t)
		w.Tenant = "acme"
		w.Funcs = map[string]Func{"whoami": NewFunc(func(_ context.Context, caller Caller, _ any) (Caller, error) { return caller, nil })}
		return w
	}

	w := newShop()
	w.exporting(code, "whoami")
	caller, err := runExport[Caller](w, nil)
	testenv.OK(t, err)
	testenv.Equal(t, caller, Caller{Tenant: "acme", Package: "p"})
	testenv.Holds(t, w.audit(), `"event":"function","decision":"allowed"`, `"function":"whoami"`)

	w.Policies = []abi.Policy{{Allow: &abi.Allow{Functions: []string{"read*"}}}}
	_, err = runExport[Caller](w, nil)
	testenv.Fails(t, err, abi.CodePermissionDenied, "policy")

	w = newShop()
	w.exporting(code)
	_, err = runExport[Caller](w, nil)
	testenv.Fails(t, err, abi.CodePermissionDenied, "function whoami", `add {"functions":["whoami"]} to the permissions`)
	testenv.Holds(t, w.audit(), `"event":"denial"`, `"function":"whoami"`)

	w = newShop()
	w.exporting(code+`; whoami()`, "whoami")
	_, err = runExport[Caller](w, nil)
	testenv.Fails(t, err, abi.CodePermissionDenied, "while a package loads")

	// A call grant lends no function.
	w = newShop()
	w.plugin("callee", abi.KindSearch, `"functions": ["whoami"]`, `return __hostFunction("whoami")().Package`)
	w.plugin("caller", abi.KindSearch, `"call": ["callee"]`, `return context.getPlugin("callee").fn("q")`)
	testenv.Equal(t, w.mustSearch("callee"), "callee")
	_, err = w.search("caller")
	testenv.Fails(t, err, abi.CodePermissionDenied, "not granted to the caller")
}

func TestFunctionsThatFail(t *testing.T) {
	errSoldOut := errors.New("sold out")
	act := func(_ context.Context, _ Caller, what string) (string, error) {
		switch what {
		case "panic":
			panic("a private detail")
		case "fail":
			return "", errSoldOut
		case "spin":
			for began := time.Now(); time.Since(began) < 5*time.Millisecond; {
				continue
			}
		}
		return "done", nil
	}
	for name, function := range map[string]Func{"plain": NewFunc(act), "async": NewAsyncFunc(act)} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Funcs = map[string]Func{"act": function}
			w.exporting(`import { act, absent } from "grotto:host";
				export async function run(what) {
					if (what === "absent") absent();
					while (what === "spin" || what === "flood") await act(what);
					try { return await act(what) } catch (error) { if (what === "panic") return "caught"; throw error }
				}`, "act")
			engine := w.engine()
			call := func(what any, limits abi.Limits) error {
				_, err := Export[any, string]{Name: "run", Limits: limits}.Call(t.Context(), engine, "p", what)
				return err
			}
			patient := abi.Limits{CPUMs: 600_000, TimeoutMs: 600_000}
			testenv.OK(t, call("nothing", patient))
			testenv.Fails(t, call("panic", patient), abi.CodeInternal, "act panicked: a private detail")
			testenv.Equal(t, errors.Is(call("fail", patient), errSoldOut), true)
			testenv.Fails(t, call(7, patient), abi.CodePluginError, "the input of act is not valid")
			testenv.Fails(t, call("absent", patient), abi.CodeNotFound, `no function "absent"`)
			testenv.Fails(t, call("spin", abi.Limits{CPUMs: 100}), abi.CodeCPULimit)
			testenv.Fails(t, call("flood", patient), abi.CodeLimitExceeded, "more than 10000 times")
			testenv.OK(t, call("nothing", patient))
		})
	}
}

func TestAsyncFunctionsRunTogetherWithinABound(t *testing.T) {
	w := newWorld(t)
	var begun atomic.Int64
	w.Funcs = map[string]Func{"wait": NewAsyncFunc(func(ctx context.Context, _ Caller, _ any) (any, error) {
		begun.Add(1)
		<-ctx.Done()
		return nil, nil
	})}
	w.exporting(`import { wait } from "grotto:host"; export const run = () => Promise.all(Array.from({ length: 100 }, wait))`, "wait")
	engine := w.engine()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := Export[any, any]{Name: "run"}.Call(ctx, engine, "p", nil)
		ended <- err
	}()
	testenv.Eventually(t, "the functions have begun", func() bool { return begun.Load() >= maxAsyncAtOnce })
	cancel()
	testenv.Fails(t, <-ended, abi.CodeCanceled)
	testenv.Equal(t, begun.Load(), maxAsyncAtOnce)
}

func TestPluginsInGo(t *testing.T) {
	get := func(ctx context.Context, host abi.Host, url string) (abi.Output, error) {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		response, err := host.Do(request)
		if err != nil {
			return abi.Output{}, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return abi.Output{Text: "own " + string(body)}, err
	}
	w := newWorld(t)
	w.Plugins = []abi.Builtin{{
		Name: "builtin-http-fetch", Kind: abi.KindFetch,
		Needs: func(func(string) string) abi.Permissions { return abi.Permissions{Net: []string{"a.example.com"}} },
		Run: func(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
			return get(ctx, host, in.URL)
		},
	}, {
		Name: "echo", Kind: abi.KindTool,
		Tool: &abi.Tool{Description: "Echoes", InputSchema: []byte(`{"type": "object", "required": ["a"]}`)},
		Run: func(_ context.Context, _ abi.Host, in abi.Input) (abi.Output, error) {
			return abi.Output{Text: in.JSON}, nil
		},
	}, {
		Name: "slow", Kind: abi.KindSearch,
		Run: func(ctx context.Context, _ abi.Host, _ abi.Input) (abi.Output, error) {
			<-ctx.Done()
			return abi.Output{}, ctx.Err()
		},
	}}
	testenv.Equal(t, w.mustCall(Request{Kind: abi.KindFetch, Input: abi.Input{URL: "https://b.example.com/"}}).Text, "own ok")

	// For a package, it reaches only what it needs.
	w.plugin("p", abi.KindSearch, `"call": ["builtin-http-fetch"]`, `const { fn } = context.getPlugin("builtin-http-fetch");
		return await fn("https://a.example.com/") + await fn("https://b.example.com/").catch((error) => ", " + error.code)`)
	testenv.Equal(t, w.mustSearch("p"), "own ok, permission_denied")

	text, err := w.callTool("echo", `{"a": 1}`)
	testenv.OK(t, err)
	testenv.Equal(t, text, `{"a":1}`)
	_, err = w.callTool("echo", `{}`)
	testenv.Fails(t, err, abi.CodeInvalidInput, `"a" is missing`)
	_, err = w.call(Request{Plugin: "slow", Input: abi.Input{Query: "q"}, Limits: abi.Limits{TimeoutMs: 10}})
	testenv.Fails(t, err, abi.CodeTimeout)

	_, err = New(Options{Plugins: []abi.Builtin{{Name: "idle", Kind: abi.KindSearch}}})
	testenv.Fails(t, err, abi.CodeInvalidInput, `the Go plugin "idle": it needs a Name and a Run`)
}
