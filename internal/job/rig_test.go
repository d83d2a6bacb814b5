package job

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime"
)

var sharedPool = sync.OnceValue(func() *runtime.Pool {
	return runtime.NewPool(runtime.PoolOptions{CacheDir: testenv.CacheDir(), PagesInMemoryMiB: 64})
})

// wiki is a private site, which a crawl reads with no pause between pages.
const wiki = "http://wiki.corp"

// A rig does jobs on a make-believe internet.
type rig struct {
	*testing.T
	*testenv.Internet
	options runtime.Options
	engine  *runtime.Engine
	bounds  Bounds
	// isRemote and limits are given to each call.
	isRemote bool
	limits   abi.Limits

	mu       sync.Mutex
	warnings string
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{T: t, Internet: testenv.NewInternet(t)}
	config := abi.Config{CAFile: r.CAFile, Engines: []string{}, Variables: []abi.Variable{{Name: "SIBYL_SEARCH_TIMEOUT", Value: "20000"}}}
	r.options = runtime.Options{Pool: sharedPool(), Tenant: t.Name(), Resolve: r.Resolve, Dial: r.Dial, Config: config}
	return r
}

// jobs returns a runner whose engine has the rig's options as they are now.
func (r *rig) jobs() *Runner {
	if r.engine == nil {
		var err error
		r.engine, err = runtime.New(r.options)
		testenv.OK(r, err)
		engine := r.engine
		r.Cleanup(func() { engine.Close() })
	}
	testenv.OK(r, r.engine.Update(r.options))
	warn := func(text string) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.warnings += text + "\n"
	}
	return &Runner{
		Call: func(ctx context.Context, request runtime.Request) (runtime.Result, error) {
			request.Remote, request.Limits = r.isRemote, r.limits
			request.Log = func(message runtime.Message) { warn(message.Text) }
			return r.engine.Call(ctx, request)
		},
		Compute:  func(_ context.Context, work func() error) error { return work() },
		Variable: r.engine.Variable,
		Warn:     warn,
		Cache:    r.engine,
		Bounds:   r.bounds,
	}
}

func (r *rig) addPackage(name, source string, permissions abi.Permissions) {
	files := pack.Files{"main.js": []byte(source)}
	r.options.Packages = append(r.options.Packages, runtime.Package{
		Name: name, Hash: pack.Hash(files), Grant: abi.Grant{Permissions: permissions},
		Open: func(context.Context) (map[string][]byte, error) { return files, nil },
	})
}

// htmlPage returns a page that says a text, and has some links in its menu. A link may have its text after a space.
func htmlPage(text string, links ...string) string {
	menu := ""
	for _, link := range links {
		href, words, _ := strings.Cut(link, " ")
		menu += fmt.Sprintf(`<a href="%s">%s</a>`, href, words)
	}
	return "<!doctype html><title>A page</title><nav>" + menu + "</nav><main><p>" + text + "</p></main>"
}

// page serves a page that says its own path.
func (r *rig) page(path string, links ...string) {
	pattern := path
	if strings.HasSuffix(path, "/") {
		pattern += "{$}"
	}
	r.Reply(pattern, "text/html", htmlPage("This is "+path, links...))
}

func (r *rig) redirect(path, to string) { r.Handle(path, http.RedirectHandler(to, http.StatusFound)) }

// countRequests returns how many requests so far had a text in their host and path.
func (r *rig) countRequests(text string) (count int) {
	for _, seen := range r.Seen() {
		if strings.Contains(seen.Host+seen.URI, text) {
			count++
		}
	}
	return count
}
