package server

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	json "github.com/go-json-experiment/json/v1"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime"
)

const article = `<title>Caves</title><main><h1>Caves</h1><p>A <a href="/grotto">grotto</a> is a small cave.</p><h2>Bats</h2><p>Bats sleep by day.</p></main>`

const adminToken = "0123456789abcdefghijklmnopqrstuv"

var tester = store.Author{Actor: "operator:test", IsOperator: true}

var sharedPool = sync.OnceValue(func() *runtime.Pool {
	return runtime.NewPool(runtime.PoolOptions{PagesInMemoryMiB: 64, CacheDir: testenv.CacheDir(), CoresPerTenant: 1})
})

// A host is a multi-tenant server on loopback, whose plugins see a make-believe internet.
type host struct {
	*testing.T
	server        *Server
	web           *testenv.Internet
	store         *store.Store
	url, adminURL string
}

// newHost serves a database, or a new one if location is empty. prepare may change the server before it listens.
func newHost(t *testing.T, location string, prepare ...func(*Server)) *host {
	return newHostOn(t, sharedPool(), location, prepare...)
}

func newHostOn(t *testing.T, pool *runtime.Pool, location string, prepare ...func(*Server)) *host {
	web := testenv.NewInternet(t)
	web.Reply("/", "text/html", article)
	return newHostIn(t, pool, web, location, prepare...)
}

func newHostIn(t *testing.T, pool *runtime.Pool, web *testenv.Internet, location string, prepare ...func(*Server)) *host {
	keys, _ := store.ParseKeys(strings.Repeat("ab", 32))
	s, err := store.Open(t.Context(), cmp.Or(location, t.TempDir()+"/grotto.db"), keys)
	testenv.OK(t, err)
	h := &host{T: t, web: web, store: s}
	tenants, err := account.NewTenants(s, runtime.Options{
		Pool: pool, Resolve: h.web.Resolve, Dial: h.web.Dial,
		// No tenant may get these of the operator's.
		Config:    abi.Config{CAFile: h.web.CAFile, LAN: []string{"http://wiki.corp"}, Variables: []abi.Variable{{Name: "KEY", Value: "the operator's"}}},
		LookupEnv: func(string) (string, bool) { return "the operator's", true },
	})
	testenv.OK(t, err)
	h.server = New(Options{Accounts: tenants, NeedsToken: true, MaxRequests: 64, Version: "test", Log: slog.New(slog.DiscardHandler), MemoryInUse: pool.MemoryInUse})
	h.server.Admin = &AdminOptions{Token: adminToken, Store: s, Tenants: tenants}
	for _, change := range prepare {
		change(h.server)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.OK(t, err)
	h.url = "http://" + listener.Addr().String()
	adminListener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.OK(t, err)
	h.adminURL = "http://" + adminListener.Addr().String()
	ctx, stop := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { _ = h.server.Serve(ctx, listener) })
	serving.Go(func() { _ = h.server.ServeAdmin(ctx, adminListener) })
	t.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		stop()
		serving.Wait()
		s.Close()
	})
	return h
}

// A client is one tenant of a host.
type client struct {
	*host
	token string
}

func (h *host) tenant(name string) client {
	token, err := h.store.AddTenant(h.Context(), tester, name)
	testenv.OK(h, err)
	h.setQuota(name, store.Quota{Rate: 1e6})
	return client{h, token.Secret}
}

func (h *host) setQuota(name string, quota store.Quota) {
	testenv.OK(h, h.store.ChangeTenant(h.Context(), tester, name, store.TenantChange{Quota: quota}))
}

// operator returns a client of the operator's API.
func (h *host) operator() client {
	admin := *h
	admin.url = h.adminURL
	return client{&admin, adminToken}
}

type response struct {
	status int
	header http.Header
	body   string
}

// do sends a request such as "GET /v1/usage". Headers are names and values in turn.
func (c client) do(line, body string, headers ...string) response {
	c.Helper()
	method, path, _ := strings.Cut(line, " ")
	req, err := http.NewRequestWithContext(c.Context(), method, c.url+path, strings.NewReader(body))
	testenv.OK(c, err)
	headers = append([]string{"Authorization", "Bearer " + c.token, "Content-Type", "application/json"}, headers...)
	if method == http.MethodPost {
		req.Header.Set("Accept", "application/json, text/event-stream")
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return response{body: err.Error()}
	}
	defer resp.Body.Close()
	data, _ := io.ReadAll(resp.Body)
	return response{resp.StatusCode, resp.Header, string(data)}
}

// expect checks a request's status, and that its reply holds each part.
func (c client) expect(line, body string, status int, parts ...string) string {
	c.Helper()
	got := c.do(line, body)
	if got.status != status {
		c.Errorf("%s: got status %d, want %d: %.500s", line, got.status, status, got.body)
	}
	testenv.Holds(c, got.body, parts...)
	return got.body
}

func archiveOf(name string, kind abi.Kind, body string) string {
	return string(testenv.Archive(map[string]string{"main.js": testenv.Plugin(name, kind, body)}))
}

// upload adds a package with one search plugin of the same name.
func (c client) upload(name, body string) {
	c.Helper()
	c.expect("PUT /v1/plugins/"+name, archiveOf(name, abi.KindSearch, body), http.StatusOK)
}

const anyArgs = `{"args": ["query"]}`

func toolCall(name, arguments string) string {
	return `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "` + name + `", "arguments": ` + arguments + `}}`
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	testenv.OK(t, json.NewDecoder(bytes.NewBufferString(text)).Decode(&value))
	return value
}
