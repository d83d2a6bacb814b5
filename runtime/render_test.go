package runtime_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime"
)

// A reader fetches pages with a browser, and keeps what was logged and audited.
type reader struct {
	*testing.T
	runtime.Options
	limits abi.Limits

	mu            sync.Mutex
	logs, records strings.Builder
}

func newReader(t *testing.T) *reader {
	testenv.Program(t, "chromium")
	// The limits leave room for an overloaded machine.
	r := &reader{T: t, limits: abi.Limits{TimeoutMs: 480_000, CPUMs: 120_000}}
	r.Options = runtime.Options{Render: true, Resolve: testenv.Resolve, Dial: testenv.Dial}
	r.Pool = runtime.NewPool(runtime.PoolOptions{CacheDir: testenv.CacheDir()})
	t.Cleanup(func() { r.Pool.Close() })
	r.Audit = func(_ context.Context, record abi.Record) {
		r.mu.Lock()
		defer r.mu.Unlock()
		fmt.Fprintln(&r.records, record.Event, record.Method, record.Origin+record.Path)
	}
	return r
}

// online puts the reader on a make-believe internet.
func (r *reader) online() *testenv.Internet {
	internet := testenv.NewInternet(r)
	r.Resolve, r.Dial, r.Config.CAFile = internet.Resolve, internet.Dial, internet.CAFile
	return internet
}

func (r *reader) call(request runtime.Request) (runtime.Result, error) {
	engine, err := runtime.New(r.Options)
	testenv.OK(r, err)
	defer engine.Close()
	request.Limits = r.limits
	request.Log = func(message runtime.Message) { fmt.Fprintln(&r.logs, message.Text) }
	return engine.Call(r.Context(), request)
}

func (r *reader) fetch(in abi.Input) (runtime.Result, error) {
	return r.call(runtime.Request{Kind: abi.KindFetch, Input: in})
}

func (r *reader) mustFetch(url string) runtime.Result {
	r.Helper()
	result, err := r.fetch(abi.Input{URL: url})
	testenv.OK(r, err)
	return result
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// shell returns an empty page with a module. The module's show function gives the page its text.
func shell(module string) string {
	return `<main></main><script type=module>const show = (text) => document.querySelector("main").append(text + " ");` +
		module + `</script>`
}

func TestRendersAReactApp(t *testing.T) {
	r, modules, app := newReader(t), filepath.Join(testenv.NPM(t), "node_modules"), t.TempDir()
	testenv.OK(t, os.CopyFS(app, os.DirFS("../testdata/browser/react")))
	testenv.OK(t, os.Symlink(modules, filepath.Join(app, "node_modules")))
	build := exec.Command(filepath.Join(modules, ".bin", "vite"), "build")
	build.Dir = app
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("vite build: %v\n%s", err, output)
	}
	site := http.NewServeMux()
	site.Handle("/", http.FileServer(http.Dir(filepath.Join(app, "dist"))))
	site.HandleFunc("POST /api/tides", func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		testenv.Equal(t, string(body), `{"port":"Staffa"}`)
		fmt.Fprint(w, `[{"day": "Monday", "time": "06:12"}, {"day": "Tuesday", "time": "06:58"}]`)
	})
	url := serve(t, site)

	result := r.mustFetch(url)
	testenv.Holds(t, result.Text, "# Tides at Staffa", "within two hours of high water", "| Tuesday | 06:58 |")
	testenv.Lacks(t, result.Text, "enable JavaScript", "Loading")
	testenv.Equal(t, result.Page.Rendered, true)
	testenv.Equal(t, r.logs.String(), "")
	testenv.Holds(t, r.records.String(), "render GET "+url+"/\n", "request POST "+url+"/api/tides")
	testenv.Equal(t, strings.Count(r.records.String(), "request GET "+url+"/\n"), 1)

	_, err := r.fetch(abi.Input{URL: url, Render: abi.RenderNever})
	testenv.Fails(t, err, abi.CodeFetchFailed, "empty shell", "--render auto")
	result, err = r.fetch(abi.Input{URL: url, Read: abi.ReadOptions{Selector: "table"}})
	testenv.OK(t, err)
	testenv.Holds(t, result.Text, "| Monday | 06:12 |")
}

func TestRendersADocsifySite(t *testing.T) {
	r, site := newReader(t), http.NewServeMux()
	site.Handle("/", http.FileServer(http.Dir("../testdata/browser/docsify")))
	site.Handle("/docsify/", http.FileServer(http.Dir(filepath.Join(testenv.NPM(t), "node_modules"))))
	url := serve(t, site)
	testenv.Holds(t, r.mustFetch(url).Text, "Never go underground alone", "[ropes]("+url+"/#/ropes)")
	testenv.Holds(t, r.mustFetch(url+"/#/ropes").Text, "Knots", "Tie a stopper knot")
	testenv.Equal(t, r.logs.String(), "")
}

func TestAHostilePageReachesNoOtherServer(t *testing.T) {
	r, site := newReader(t), testenv.NewHostileSite(t)
	result, err := r.fetch(abi.Input{URL: serve(t, site), Render: abi.RenderAlways})
	testenv.OK(t, err)
	testenv.Holds(t, result.Text, "All was tried", "worker: ran", "serviceWorker: ran", "popup: null", "websocket: error")
	testenv.Lacks(t, result.Text, testenv.FileSecret)
	testenv.Equal(t, site.Connections.Load()+site.Datagrams.Load(), 0)
	testenv.Holds(t, r.logs.String(), "may be incomplete", "scripts reach no private address")
	testenv.Holds(t, r.records.String(), "denial GET", "/worker\n", "/service\n")
}

func TestScriptsReachPublicHostsAndTheirOwnOrigin(t *testing.T) {
	r := newReader(t)
	internet := r.online()
	internet.Reply("/{$}", "text/html", shell(`
		for (const url of ["/own", "https://api.example.com/public", "http://other.corp/private", "/login", "/cookie"])
			show(await fetch(url).then((response) => response.text(), () => "refused"))`))
	internet.HandleFunc("/{name}", func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Set-Cookie", "seen="+req.PathValue("name"))
		fmt.Fprintf(w, "%s(%s)", req.PathValue("name"), req.Header.Get("Cookie"))
	})
	testenv.Holds(t, r.mustFetch("http://wiki.corp/").Text, "own() public() refused login(seen=own) cookie(seen=login)")
	// The browser asks for nothing of its own.
	for _, name := range internet.Resolved() {
		testenv.Holds(t, "wiki.corp api.example.com other.corp", name)
	}

	// A public page gains nothing when its name turns to a private address. Its connection is closed, to make it dial.
	internet.Answer("turn.example.com", "93.184.215.14", "93.184.215.14", "10.0.0.9")
	internet.HandleFunc("/turn/page", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Connection", "close")
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, shell(`show(await fetch(location.href).then(() => "reached", () => "refused"))`))
	})
	turned := r.mustFetch("http://turn.example.com/turn/page")
	testenv.Equal(t, turned.Page.URL+" "+turned.Text, "http://turn.example.com/turn/page refused")
	testenv.Lacks(t, fmt.Sprint(internet.Dialled()), "10.0.0.9")
}

func TestAPluginRendersOnlyUnderCall(t *testing.T) {
	r := newReader(t)
	r.online().Reply("/", "text/html", shell(`
		for (const method of ["GET", "POST"]) show(await fetch("/", { method }).then(() => method, () => "refused"))`))
	source := testenv.Plugin("p", abi.KindSearch, `return context.getPlugin("builtin-http-fetch").fn(input)`)
	files := pack.Files{"main.js": []byte(source)}
	open := func(context.Context) (map[string][]byte, error) { return files, nil }
	r.Packages = []runtime.Package{{Name: "p", Hash: pack.Hash(files), Open: open}}
	request := runtime.Request{Plugin: "p", Input: abi.Input{Query: "https://example.com/"}}

	r.Packages[0].Grant.Permissions = abi.Permissions{Net: []string{"example.com"}}
	_, err := r.call(request)
	testenv.Fails(t, err, abi.CodePermissionDenied, "only with a call grant", "--call builtin-http-fetch")

	// The grant lends GET requests, and so the page's scripts make no others.
	r.Packages[0].Grant.Permissions = abi.Permissions{Call: []string{"builtin-http-fetch"}}
	r.limits.MemoryMiB = 1024
	result, err := r.call(request)
	testenv.OK(t, err)
	testenv.Equal(t, result.Text, "GET refused")
}

func TestAPageThatNeverStopsEndsAtALimit(t *testing.T) {
	for name, test := range map[string]struct {
		module string
		limits abi.Limits
		// code is empty if the page is read, with a warning.
		code abi.Code
		want string
	}{
		"requests": {module: `show("So far"); for (;;) await Promise.all([1, 2, 3, 4].map(() => fetch("/")))`, want: "more than 500 requests"},
		"spin":     {`for (;;);`, abi.Limits{CPUMs: 3000}, abi.CodeCPULimit, "3s of CPU time"},
		"allocate": {
			`for (const kept = []; ; ) kept.push(new Uint8Array(1 << 24).fill(1))`,
			abi.Limits{MemoryMiB: 400}, abi.CodeMemoryLimit, "400 MiB",
		},
		"hang": {`await fetch("/hang")`, abi.Limits{TimeoutMs: 8000}, abi.CodeTimeout, "raise the limit"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newReader(t)
			r.limits = policy.Override(r.limits, test.limits)
			internet := r.online()
			internet.Reply("/", "text/html", shell(test.module))
			internet.HandleFunc("/hang", func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() })
			temporary := t.TempDir()
			t.Setenv("TMPDIR", temporary)

			result, err := r.fetch(abi.Input{URL: "https://example.com/"})
			if test.code == "" {
				testenv.OK(t, err)
				testenv.Holds(t, result.Text+r.logs.String(), "So far", test.want)
			} else {
				testenv.Fails(t, err, test.code, test.want)
			}
			testenv.Equal(t, r.Pool.MemoryInUse(), 0)
			left, _ := os.ReadDir(temporary)
			testenv.Equal(t, len(left), 0)
			testenv.Eventually(t, "the browser's processes are gone", func() bool { return !isInACommandLine(temporary) })
		})
	}
}

func isInACommandLine(text string) bool {
	paths, _ := filepath.Glob("/proc/*/cmdline")
	return slices.ContainsFunc(paths, func(path string) bool {
		line, _ := os.ReadFile(path)
		return strings.Contains(string(line), text)
	})
}

func TestWithoutABrowser(t *testing.T) {
	r := &reader{T: t}
	internet := r.online()
	internet.Reply("/shell", "text/html", shell(""))
	internet.Reply("/plain", "text/html", "<p>Plain words")
	empty, plain := abi.Input{URL: "https://example.com/shell"}, abi.Input{URL: "https://example.com/plain"}

	_, err := r.fetch(empty)
	testenv.Fails(t, err, abi.CodeFetchFailed, "empty shell", "serve --render")
	result, err := r.fetch(abi.Input{URL: plain.URL, Render: abi.RenderAlways})
	testenv.OK(t, err)
	testenv.Holds(t, result.Text+r.logs.String(), "Plain words", "scripts were not run")

	if goruntime.GOOS != "linux" {
		t.Skip("elsewhere a browser may be found off the PATH")
	}
	r.Render = true
	r.Config.Browser = "false"
	_, err = r.fetch(empty)
	testenv.Fails(t, err, abi.CodeFetchFailed, "the browser ended before the page was read")
	t.Setenv("PATH", t.TempDir())
	_, err = r.fetch(empty)
	testenv.Fails(t, err, abi.CodeFetchFailed, "the config's browser cannot be run")
	r.Config.Browser = ""
	_, err = r.fetch(empty)
	testenv.Fails(t, err, abi.CodeFetchFailed, "empty shell", "apt install chromium")
	testenv.Equal(t, r.mustFetch(plain.URL).Text, "Plain words")
}

func TestWhatScriptsMayNotStoreStaysOffTheDisk(t *testing.T) {
	r := newReader(t)
	r.Pool = runtime.NewPool(runtime.PoolOptions{CacheDir: t.TempDir(), PagesOnDiskMiB: 8})
	internet := r.online()
	internet.Reply("/", "text/html", shell(`show(await (await fetch("/data" + location.pathname)).text())`))
	internet.HandleFunc("/data/{rule}", func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Cache-Control", req.PathValue("rule"))
		fmt.Fprint(w, "The data is ", req.PathValue("rule"))
	})
	r.mustFetch("https://example.com/public")
	r.mustFetch("https://example.com/no-store")
	engine, err := runtime.New(r.Options)
	testenv.OK(t, err)
	defer engine.Close()
	var kept []string
	for page := range engine.CachedPages() {
		kept = append(kept, page.Markdown)
	}
	testenv.Equal(t, fmt.Sprint(kept), "[The data is public]")
}
