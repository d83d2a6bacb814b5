package server

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime"
)

// TestTenantsAreApart tries every route with another tenant's token, and with none.
// All that the owner has is marked with the word "owned".
func TestTenantsAreApart(t *testing.T) {
	h := newHost(t, "")
	owner, other := h.tenant("acme"), h.tenant("other")
	config := `{"engines": [], "plugins": {"search": "search", "fetch": "fetch", "parse": "parse", "ask": "ask"}, "variables": [{"name": "PLAIN", "value": "owned"}]}`
	for _, kind := range []abi.Kind{abi.KindSearch, abi.KindFetch, abi.KindParse, abi.KindAsk} {
		owner.expect("PUT /v1/plugins/"+string(kind), archiveOf(string(kind), kind, `return "owned"`), 200)
	}
	const reader = `return [process.env.KEY, process.env.PLAIN, context.allPlugins.filter((p) => p.name.startsWith("own")).map((p) => p.name)].join("/")`
	const variables = `{"permissions": {"env": ["KEY", "PLAIN"]}}`
	owner.upload("owned", `return "owned"`)
	owner.expect("POST /v1/call/owned", anyArgs, 200)
	for _, c := range []client{owner, other} {
		c.upload("reader", reader)
		c.expect("POST /v1/plugins/reader/grant", variables, 200)
	}
	owner.expect("PUT /v1/config", config, 200)
	owner.expect("PUT /v1/secrets/KEY", `{"value": "owned key"}`, 200)
	state := func() string {
		return owner.expect("GET /v1/plugins", "", 200) + owner.expect("POST /v1/call/reader", anyArgs, 200, "owned key/owned/owned") +
			owner.expect("POST /v1/call/search", anyArgs, 200, "owned")
	}
	before := state()
	other.expect("PUT /v1/config", `{"engines": []}`, 200)

	attempts := map[string]struct {
		name, body string
		status     int
	}{
		"POST /v1/search":                  {body: `{"query": "q", "plugin": "search"}`, status: 404},
		"POST /v1/fetch":                   {body: `{"url": "https://example.com/"}`, status: 200},
		"POST /v1/parse":                   {body: `{"html": "<p>a"}`, status: 200},
		"POST /v1/ask":                     {body: `{"url": "https://example.com/", "question": "bats"}`, status: 200},
		"POST /v1/crawl":                   {body: `{"url": "https://example.com/", "max_depth": 0}`, status: 200},
		"POST /v1/cache":                   {body: `{"clear": true}`, status: 200},
		"POST /v1/call/{plugin}":           {"reader", anyArgs, 200},
		"GET /v1/tools":                    {status: 200},
		"POST /v1/tools/{name}":            {"math_add", `{}`, 404},
		"GET /mcp":                         {status: 405},
		"GET /v1/plugins":                  {status: 200},
		"GET /v1/audit":                    {status: 200},
		"GET /v1/usage":                    {status: 200},
		"PUT /v1/plugins/{name}":           {"search", archiveOf("search", abi.KindSearch, `return "replaced"`), 200},
		"DELETE /v1/plugins/{name}":        {"fetch", "", 404},
		"POST /v1/plugins/{name}/grant":    {"fetch", variables, 404},
		"DELETE /v1/plugins/{name}/grant":  {"reader", "", 200},
		"PUT /v1/plugins/{name}/settings":  {"fetch", `{"settings": {}}`, 404},
		"GET /v1/plugins/{name}/versions":  {"fetch", "", 404},
		"POST /v1/plugins/{name}/rollback": {"fetch", "", 404},
		"POST /v1/plugins/{name}/install":  {"fetch", "", 404},
		"GET /v1/catalog":                  {status: 200},
		"PUT /v1/secrets/{name}":           {"PLAIN", `{"value": "replaced"}`, 200},
		"DELETE /v1/secrets/{name}":        {"KEY", "", 404},
		"PUT /v1/config":                   {body: `{"engines": []}`, status: 200},
		"POST /mcp":                        {body: toolCall("fetch", `{"url": "https://example.com/"}`), status: 200},
	}
	for _, r := range h.server.routes() {
		attempt, isTried := attempts[r.pattern]
		line := strings.NewReplacer("{name}", attempt.name, "{plugin}", attempt.name).Replace(r.pattern)
		if r.isOpen {
			testenv.Lacks(t, client{h, ""}.expect(line, "", 200), "owned", "acme")
			continue
		} else if !isTried {
			t.Fatalf("add %s to this test", r.pattern)
		}
		testenv.Lacks(t, other.expect(line, attempt.body, attempt.status), "owned", "operator's")
		client{h, ""}.expect(line, attempt.body, 401, "unauthorized")
		client{h, "grotto_guess"}.expect(line, attempt.body, 401, "unauthorized")
	}
	other.expect("GET /v1/usage", "", 200, `"calls":9`)
	testenv.Equal(t, state(), before)
}

func TestTenantsReachNothingPrivate(t *testing.T) {
	c := newHost(t, "").tenant("acme")
	c.expect("PUT /v1/config", `{"engines": ["searxng"], "variables": [{"name": "SIBYL_SEARXNG_URL", "value": "http://wiki.corp"}]}`, 200)
	c.upload("p", `await fetch("http://wiki.corp/")`)
	c.expect("POST /v1/plugins/p/grant", `{"permissions": {"net": ["http://*"]}}`, 200)
	c.expect("POST /v1/search", `{"query": "q"}`, 403, "policy")
	c.expect("POST /v1/fetch", `{"url": "http://wiki.corp/"}`, 403, "policy")
	c.expect("POST /v1/call/p", anyArgs, 403, "policy")
	c.expect("POST /v1/call/exa", anyArgs, 400, "EXA_API_KEY is not set", "PUT /v1/secrets/EXA_API_KEY")
	testenv.Equal(t, len(c.web.Dialled()), 0)
}

func TestGrantsAndSecrets(t *testing.T) {
	c := newHost(t, "").tenant("acme")
	files := map[string]string{
		"main.js":     `const key = process.env.KEY.trim();` + testenv.Plugin("p", abi.KindSearch, `await fetch("https://api.example.com/", { headers: { authorization: key } }); return key`),
		"grotto.json": `{"permissions": {"secrets": {"KEY": {"host": "api.example.com"}}}}`,
	}
	archive := string(testenv.Archive(files))
	c.expect("PUT /v1/plugins/p", archive, 200, `"valid":false`, `POST /v1/plugins/p/grant`)
	c.expect("PUT /v1/secrets/KEY", `{"value": "hush-hush"}`, 200)
	c.expect("POST /v1/plugins/p/grant", `{}`, 200, "api.example.com")
	c.expect("POST /v1/call/p", anyArgs, 200, "grottosecret")
	testenv.Equal(t, c.web.Seen()[0].Header.Get("Authorization"), "hush-hush")
	testenv.Lacks(t, c.expect("GET /v1/audit", "", 200, `"secret":"KEY"`)+c.expect("GET /v1/plugins", "", 200), "hush")

	c.expect("PUT /v1/plugins/p", archive, 200)
	c.expect("POST /v1/call/p", anyArgs, 200, "grottosecret")
	files["other.txt"] = "a change"
	c.expect("PUT /v1/plugins/p", string(testenv.Archive(files)), 200)
	c.expect("POST /v1/call/p", anyArgs, 422, "not granted")
}

// hold starts a call that lasts until the returned function is called, which then gives its reply.
func (c client) hold() (release func() response) {
	gate, answered := make(chan struct{}), make(chan response)
	c.web.HandleFunc("/gate", func(http.ResponseWriter, *http.Request) { <-gate })
	c.upload("held", `await fetch("https://example.com/gate"); return "old"`)
	c.expect("POST /v1/plugins/held/grant", `{"permissions": {"net": ["example.com"]}}`, 200)
	go func() { answered <- c.do("POST /v1/call/held", anyArgs) }()
	testenv.Eventually(c, "the call begins", func() bool { return len(c.web.Seen()) > 0 })
	return func() response {
		close(gate)
		return <-answered
	}
}

func TestCallsInFlightFinishOnTheOldCode(t *testing.T) {
	c := newHost(t, "").tenant("acme")
	release := c.hold()
	c.upload("held", `return "new"`)
	c.expect("POST /v1/call/held", anyArgs, 200, `"new"`)
	testenv.Holds(t, release().body, `"old"`)
}

func TestQuotas(t *testing.T) {
	h := newHost(t, "")
	limited := func(name string, quota store.Quota) client {
		c := h.tenant(name)
		h.setQuota(name, quota)
		return c
	}
	refused := func(c client, why string) {
		t.Helper()
		var got response
		testenv.Eventually(t, why, func() bool { got = c.do("GET /v1/usage", ""); return got.status == 429 })
		testenv.Holds(t, got.body, why, "too_many_requests")
		testenv.Equal(t, got.header.Get("Retry-After") != "", true)
	}
	one := limited("one", store.Quota{Concurrency: 1})
	release := one.hold()
	refused(one, "1 requests at once")
	refused(limited("slow", store.Quota{Rate: 2}), "2 requests a second")
	release()

	busy := h.tenant("busy")
	busy.upload("p", `for (;;);`)
	busy.expect("PUT /v1/config", `{"limits": {"cpuMs": 300}}`, 200)
	busy.expect("POST /v1/call/p", anyArgs, 422, "cpu_limit", `\"cpuMs\"`)
	poor := limited("poor", store.Quota{CPUMsPerMinute: 1, StorageMiB: 1})
	poor.expect("PUT /v1/plugins/p", string(testenv.Archive(map[string]string{"main.js": testenv.Plugin("p", abi.KindSearch, ""), "data": strings.Repeat("x", 2<<20)})), 413, "storage_limit")
	refused(poor, "CPU time a minute")
}

func TestProcessOverload(t *testing.T) {
	h := newHost(t, "", func(s *Server) { s.MaxRequests = 1 })
	defer h.tenant("first").hold()()
	got := h.tenant("second").do("GET /v1/usage", "")
	testenv.Equal(t, got.status, 503)
	testenv.Equal(t, got.header.Get("Retry-After"), "1")
}

// stall begins a request, and then neither sends nor reads any more.
func (c client) stall(line, body string, length int) net.Conn {
	conn, err := testenv.Dial(c.Context(), "tcp", strings.TrimPrefix(c.url, "http://"))
	testenv.OK(c, err)
	c.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\nContent-Length: %d\r\n\r\n%s",
		line, c.token, length, body)
	return conn
}

func TestStalledClientsKeepToTheirShare(t *testing.T) {
	pool := runtime.NewPool(runtime.PoolOptions{CacheDir: testenv.CacheDir(), MemoryMiB: 512})
	t.Cleanup(func() { pool.Close() })
	h := newHostOn(t, pool, "")
	c, other := h.tenant("acme"), h.tenant("other")
	for _, each := range []client{c, other} {
		// Its result counts for 144 of a tenant's 256 MiB.
		each.upload("large", `return "\x01".repeat(3 << 20)`)
	}
	tool, unsent := toolCall("search", `{"query": "q", "plugin": "large"}`), `{"html": "`+strings.Repeat("x", 31<<20)
	for name, stall := range map[string]func() net.Conn{
		"a reply":        func() net.Conn { return replyBegun(t, c.stall("POST /v1/call/large", anyArgs, len(anyArgs))) },
		"a tool's reply": func() net.Conn { return replyBegun(t, c.stall("POST /mcp", tool, len(tool))) },
		"a body":         func() net.Conn { return c.stall("POST /v1/parse", unsent, 32<<20) },
	} {
		conn := stall()
		testenv.Eventually(t, name+" is counted", func() bool { return pool.MemoryInUse() > 123<<20 })
		c.expect("POST /v1/call/large", anyArgs, 503, "overloaded")
		other.expect("POST /v1/call/large", anyArgs, 200)
		conn.Close()
		testenv.Eventually(t, name+" is given back", func() bool { return pool.MemoryInUse() < 32<<20 })
	}
}

func replyBegun(t *testing.T, conn net.Conn) net.Conn {
	_, err := conn.Read(make([]byte, 1))
	testenv.OK(t, err)
	return conn
}

func TestServersShareTheirState(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		here := newHost(t, location).tenant("acme")
		there := client{newHost(t, location), here.token}
		becomes := func(status int) {
			t.Helper()
			testenv.Eventually(t, http.StatusText(status), func() bool { return there.do("POST /v1/call/p", anyArgs).status == status })
		}
		becomes(404)
		here.upload("p", `return (await fetch("https://example.com/")).text()`)
		there.expect("POST /v1/plugins/p/grant", `{"permissions": {"net": ["example.com"]}}`, 200)
		becomes(200)
		here.expect("DELETE /v1/plugins/p/grant", "", 200)
		becomes(403)
		token, err := here.store.ReplaceFirstToken(t.Context(), tester, "acme")
		testenv.OK(t, err)
		becomes(401)
		there.token = token.Secret
		here.operator().expect("PATCH /admin/v1/tenants/acme", `{"suspended": true}`, 200)
		there.expect("GET /v1/usage", "", 403, "suspended")
	})
}
