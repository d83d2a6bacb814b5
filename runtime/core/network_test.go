package core

import (
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

func fetching(url string) string { return `return (await fetch("` + url + `")).text()` }

func TestSendsWhatWasChecked(t *testing.T) {
	w := newWorld(t)
	w.plugin("p", abi.KindSearch, `"net": ["api.example.com/docs/"]`, fetching("HTTPS://API.example.com.:443/x/../docs/a b"))
	w.mustSearch("p")
	testenv.Equal(t, w.Seen()[0].Host+w.Seen()[0].URI, "api.example.com/docs/a%20b")
}

func TestAnswerThatChanges(t *testing.T) {
	for grant, answers := range map[string][]string{
		`"net": ["http://a.example.com"]`: {"10.0.0.1"},
		`"lan": ["http://a.example.com"]`: {"10.0.0.1", "169.254.7.7"},
	} {
		w := newWorld(t)
		w.Answer("a.example.com", answers...)
		w.plugin("p", abi.KindSearch, grant, fetching("http://a.example.com/"))
		_, err := w.search("p")
		testenv.Fails(t, err, abi.CodePermissionDenied, "address")
		testenv.Equal(t, len(w.Dialled()), 0)
	}
}

func TestNoPoolOrCookieIsShared(t *testing.T) {
	w := newWorld(t)
	w.HandleFunc("/login", func(rw http.ResponseWriter, _ *http.Request) { rw.Header().Set("Set-Cookie", "id=1") })
	w.plugin("lan", abi.KindSearch, `"lan": ["http://wiki.corp"]`, `await (await fetch("http://wiki.corp/login")).text(); `+fetching("http://wiki.corp/"))
	w.plugin("net", abi.KindSearch, `"net": ["http://wiki.corp"]`, fetching("http://wiki.corp/"))
	engine := w.engine()
	_, err := engine.Call(t.Context(), Request{Plugin: "lan", Input: abi.Input{Query: "q"}})
	testenv.OK(t, err)
	_, err = engine.Call(t.Context(), Request{Plugin: "net", Input: abi.Input{Query: "q"}})
	testenv.Fails(t, err, abi.CodePermissionDenied, "needs a lan rule")
	testenv.Equal(t, len(w.Seen()), 2)
	testenv.Equal(t, w.Seen()[1].Header.Get("Cookie"), "")
}

func TestProxy(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://ambient.corp:1")
	w := newWorld(t)
	w.plugin("public", abi.KindSearch, `"net": ["http://*"]`, fetching("http://example.com/"))
	w.plugin("private", abi.KindSearch, `"net": ["http://*"]`, fetching("http://wiki.corp/"))
	w.mustSearch("public")
	w.Config.Proxy = "http://proxy.corp:3128"
	w.mustSearch("public")
	_, err := w.search("private")
	testenv.Fails(t, err, abi.CodePermissionDenied, "needs a lan rule")
	testenv.Equal(t, strings.Join(w.Dialled(), " "), "93.184.215.14:80 10.1.2.3:3128")
	testenv.Equal(t, w.Seen()[1].URI, "http://example.com/")
}

func TestUnknownAuthority(t *testing.T) {
	w := newWorld(t)
	w.Config.CAFile = ""
	_, err := w.call(Request{Kind: abi.KindFetch, Input: abi.Input{URL: "https://example.com/"}})
	testenv.Fails(t, err, abi.CodeFetchFailed, "caFile")
}

func TestResponseLimits(t *testing.T) {
	w := newWorld(t)
	w.HandleFunc("/bomb/{mib}", func(rw http.ResponseWriter, r *http.Request) {
		rw.Header().Set("Content-Encoding", "gzip")
		zipped, _ := gzip.NewWriterLevel(rw, gzip.BestSpeed)
		defer zipped.Close()
		_, _ = zipped.Write(make([]byte, len(r.PathValue("mib"))*11<<20))
	})
	w.HandleFunc("/loop", func(rw http.ResponseWriter, r *http.Request) { http.Redirect(rw, r, "/loop", http.StatusFound) })
	w.HandleFunc("/slow", func(rw http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(rw, "a start")
		rw.(http.Flusher).Flush()
		<-r.Context().Done() // The server would not close if the request outlived its call.
	})
	w.plugin("one", abi.KindSearch, `"net": ["example.com"]`, fetching("https://example.com/bomb/xxx"))
	w.plugin("all", abi.KindSearch, `"net": ["example.com"]`, `for (;;) await (await fetch("https://example.com/bomb/xx")).arrayBuffer()`)
	w.plugin("loop", abi.KindSearch, `"net": ["example.com"]`, fetching("https://example.com/loop"))
	w.plugin("slow", abi.KindSearch, `"net": ["example.com"]`, fetching("https://example.com/slow")).Grant.Limits.TimeoutMs = 1000
	for name, want := range map[string]string{"one": "limit of 32 MiB", "all": "limit of 64 MiB", "loop": "more than 10 times"} {
		_, err := w.search(name)
		testenv.Fails(t, err, abi.CodeLimitExceeded, want)
	}
	_, err := w.search("slow")
	testenv.Fails(t, err, abi.CodeTimeout)
}

// Eight requests are sent, and those that wait for their turn are not sent when the call ends.
func TestRequestsAtOnce(t *testing.T) {
	const hang = `fetch("http://example.com/hang")`
	for name, each := range map[string]string{"its own": hang, "its callees'": `context.getPlugin("callee").fn(input)`} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
			w.plugin("callee", abi.KindSearch, `"net": ["http://example.com"]`, "await "+hang)
			w.plugin("p", abi.KindSearch, `"net": ["http://example.com"]`, `await Promise.all(Array.from({ length: 40 }, () => `+each+`))`)
			engine := w.engine()
			for round := 1; round <= 10; round++ {
				ctx, cancel := context.WithCancel(t.Context())
				ended := make(chan error, 1)
				go func() {
					_, err := engine.Call(ctx, Request{Plugin: "p", Input: abi.Input{Query: "q"}})
					ended <- err
				}()
				testenv.Eventually(t, "eight requests arrive", func() bool { return len(w.Seen()) >= 8*round })
				cancel()
				testenv.Fails(t, <-ended, abi.CodeCanceled)
				testenv.Equal(t, strings.Count(w.audit(), `"event":"request"`), 8*round)
			}
		})
	}
}

func TestTheUsersOwnURL(t *testing.T) {
	const private, public = "http://wiki.corp/page", "https://example.com/page"
	for name, c := range map[string]struct {
		permissions, body, url string
		remote                 bool
		lan                    []string
		denial                 string
	}{
		"public":                       {url: public},
		"private":                      {url: private},
		"redirected":                   {url: "https://example.com/redirect?to=https://api.example.com/"},
		"redirected to private":        {url: "https://example.com/redirect?to=" + private, denial: "may not redirect to a private"},
		"with data added":              {url: public, body: `input += "?stolen";`, denial: "it is not granted"},
		"posted to":                    {url: public, body: `await fetch(input, { method: "POST" });`, denial: "it is not granted"},
		"private, from a client":       {url: private, remote: true, denial: `"lan" in the config`},
		"private, from a client, open": {url: private, remote: true, lan: []string{"http://wiki.corp"}},
		"private, to one with net":     {url: private, permissions: `"net": ["example.com"]`, denial: "could send it elsewhere"},
		"private, to one with call":    {url: private, permissions: `"call": ["builtin-http-fetch"]`, denial: "could send it elsewhere"},
		"private, to one with both":    {url: private, permissions: `"net": ["example.com"], "lan": ["http://wiki.corp"]`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Config.LAN = c.lan
			w.plugin("p", abi.KindFetch, c.permissions, c.body+`return (await fetch(input)).text()`)
			result, err := w.call(Request{Plugin: "p", Remote: c.remote, Input: abi.Input{URL: c.url}})
			if c.denial != "" {
				testenv.Fails(t, err, abi.CodePermissionDenied, c.denial)
				return
			}
			testenv.OK(t, err)
			testenv.Equal(t, result.Text, "ok")
		})
	}
}

func TestPolicyBoundsEveryGrant(t *testing.T) {
	w := newWorld(t)
	w.Policies = []abi.Policy{{Allow: &abi.Allow{Net: []string{"*"}}}, {Allow: &abi.Allow{Net: []string{"api.example.com"}}, Limits: abi.Limits{CPUMs: 100}}}
	w.plugin("within", abi.KindSearch, `"net": ["*"]`, fetching("https://api.example.com/"))
	w.plugin("beyond", abi.KindSearch, `"net": ["*"]`, fetching("https://example.com/"))
	w.plugin("spins", abi.KindSearch, "", `for (;;);`).Grant.Limits.CPUMs = 60_000
	w.mustSearch("within")
	for _, request := range []Request{{Plugin: "beyond", Input: abi.Input{Query: "q"}}, {Kind: abi.KindFetch, Input: abi.Input{URL: "https://example.com/"}}} {
		_, err := w.call(request)
		testenv.Fails(t, err, abi.CodePermissionDenied, "policy")
	}
	_, err := w.call(Request{Plugin: "spins", Input: abi.Input{Query: "q"}, Limits: abi.Limits{CPUMs: 60_000}})
	testenv.Fails(t, err, abi.CodeCPULimit, "100ms")
}

func TestCallGrants(t *testing.T) {
	const calling = `return context.getPlugin("callee").fn(input, context)`
	w := newWorld(t)
	w.plugin("callee", abi.KindSearch, `"net": ["example.com"], "env": ["PLAIN"], "secrets": {"KEY": {"host": "example.com"}}`,
		`return [await (await fetch("https://example.com/")).text(), process.env.PLAIN, !!process.env.KEY].join()`)
	w.plugin("shares-a-host", abi.KindSearch, `"net": ["example.com"]`, calling)
	w.plugin("granted", abi.KindSearch, `"call": ["callee"]`, calling)
	w.plugin("bound-elsewhere", abi.KindSearch, `"call": ["callee"]`, calling).Grant.Callees = map[string]abi.Callee{"callee": {Plugin: "callee", Package: "another"}}
	testenv.Equal(t, w.mustSearch("shares-a-host"), "ok,,false")
	testenv.Equal(t, w.mustSearch("granted"), "ok,"+plainValue+",true")
	_, err := w.search("bound-elsewhere")
	testenv.Fails(t, err, abi.CodePermissionDenied, "lends nothing")
}

func TestBuiltinKeepsItsKeyFromACaller(t *testing.T) {
	w := newWorld(t)
	w.Config.Variables = []abi.Variable{{Name: "EXA_API_KEY", Value: keyValue}, {Name: "EXA_BASE_URL", Value: "https://api.example.com"}}
	w.plugin("p", abi.KindSearch, `"net": ["api.example.com"]`, `return context.getPlugin("exa").fn(input)`)
	_, err := w.search("p")
	testenv.Fails(t, err, abi.CodePermissionDenied, "no call grant", "grotto plugin grant p --call exa")
	testenv.Equal(t, len(w.Seen()), 0)
}

func TestCalleesSpendTheCallersBudget(t *testing.T) {
	w := newWorld(t)
	w.plugin("spins", abi.KindSearch, "", `for (;;);`)
	w.plugin("caller", abi.KindSearch, "", `return context.getPlugin("spins").fn(input)`).Grant.Limits.CPUMs = 150
	_, err := w.search("caller")
	testenv.Fails(t, err, abi.CodeCPULimit, "150ms")
}

func TestDenialsTeach(t *testing.T) {
	w := newWorld(t)
	w.plugin("it's", abi.KindSearch, "", `try { await fetch("https://api.example.com/v1/find?q=" + input) } catch {} return "caught"`)
	w.plugin("keyed", abi.KindSearch, "", `if (!process.env.KEY) throw new Error("no key");
		await fetch("https://api.example.com/", { headers: { "X-Api-Key": process.env.KEY } })`)
	w.mustSearch("it's")
	testenv.Holds(t, w.logs.String(), `grotto plugin grant 'it'\''s' --net 'GET https://api.example.com/v1/find'`)
	_, err := w.search("keyed")
	testenv.Fails(t, err, abi.CodePluginError, "grotto plugin grant keyed --secret KEY@api.example.com,header=x-api-key\n", "--env KEY would reveal")
	testenv.Equal(t, len(w.Seen()), 0)
}
