package server

import (
	"archive/tar"
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

const wikiEngine = `export const searchEngine = { name: "wiki", search(query, options) {
	console.log("asked");
	return [{ title: query, url: "https://example.com/" + query, snippet: options.language }, { title: "shared", url: "https://example.com/" }] } }`

// TestJobs also checks each reply against the OpenAPI document.
func TestJobs(t *testing.T) {
	c := newHost(t, "").tenant("acme")
	type content struct {
		Content map[string]struct{ Schema *jsonschema.Schema }
	}
	document := decode[struct {
		Paths map[string]map[string]struct{ Responses map[string]content }
	}](t, c.expect("GET /openapi.json", "", 200, `"openapi":"3.1.0"`))

	for _, step := range []struct {
		route, body string
		want        []string
	}{
		{"PUT /v1/plugins/{name}", string(testenv.Archive(map[string]string{"package/main.js": wikiEngine, "package/._main.js": ""})), []string{`"type":"engine"`}},
		{"POST /v1/plugins/{name}/grant", `{"permissions": {"net": ["example.com"]}}`, []string{`"net":["example.com"]`}},
		{"PUT /v1/config", `{"engines": []}`, nil},
		{"POST /v1/search", `{"query": "bats", "max_results": 1, "language": "de", "search_depth": "deep"}`,
			[]string{`"results":[{"title":"bats","url":"https://example.com/bats","snippet":"de"`, `"engines_used":["wiki"]`, `\"search_depth\" is not acted on`}},
		{"POST /v1/search", `{"query": ["bats", "moss"], "max_results": 3}`, []string{"/bats", "/moss", `"shared"`}},
		{"POST /v1/fetch", `{"url": "https://example.com/", "render_js": "always"}`,
			[]string{`"title":"Caves"`, `"links":["https://example.com/grotto"]`, `"cached":false`, `"http_status":200`, "serve --render"}},
		{"POST /v1/fetch", `{"url": "https://example.com/", "section": "bats"}`, []string{`"markdown":"## Bats\n\nBats sleep by day."`, `"section_matched":true`}},
		{"POST /v1/fetch", `{"url": "https://example.com/", "section": "owls"}`, []string{`"section_matched":false`, `"## Bats"`}},
		{"POST /v1/fetch", `{"url": "https://example.com/", "max_content_chars": 70}`, []string{`"truncated":true`, `"next_offset":`}},
		{"POST /v1/parse", `{"html": "<p>a <b>b</b>", "format": "text"}`, []string{`"markdown":"a b"`}},
		{"POST /v1/ask", `{"url": "https://example.com/", "question": "when do bats sleep"}`, []string{"Bats sleep by day."}},
		{"POST /v1/call/{plugin}", `{"args": ["bats", {"language": "fr"}]}`, []string{`"snippet":"fr"`, `"logs":[{"plugin":"wiki","level":"info","text":"asked"}]`}},
		{"GET /v1/plugins", "", []string{`"name":"wiki"`, "builtin-http-fetch"}},
		{"GET /v1/audit", "", []string{`"event":"grant"`, `"event":"request"`}},
		{"GET /v1/usage", "", []string{`"calls":10`, `"concurrency":16`}},
		{"POST /v1/crawl", `{"url": "https://example.com/", "max_depth": 0}`, []string{`"title":"Caves"`, `"stopped_by":"max_depth"`}},
		{"POST /v1/search", `{"query": "bats", "max_fetches": 1}`, []string{`"passages":[{"url":"https://example.com/`, "Bats sleep by day."}},
		{"POST /v1/cache", `{"query": "bats"}`, []string{`"title":"Caves"`, "Bats sleep by day."}},
		{"POST /v1/cache", `{"stats": true}`, []string{`"total_urls":2`}},
		{"GET /health", "", nil},
		{"GET /ready", "", nil},
	} {
		body := c.expect(strings.NewReplacer("{name}", "wiki", "{plugin}", "wiki").Replace(step.route), step.body, 200, step.want...)
		method, path, _ := strings.Cut(step.route, " ")
		schema, err := document.Paths[path][strings.ToLower(method)].Responses["200"].Content["application/json"].Schema.Resolve(nil)
		testenv.OK(t, err)
		testenv.OK(t, schema.Validate(decode[any](t, body)))
	}
	c.expect("GET /v1/audit?limit=1&plugin=wiki", "", 200, `"next":"`)
	c.do("GET /wiki", "")
	metrics := c.expect("GET /metrics", "", 200, `grotto_requests_total{route="POST /v1/call/{plugin}",status="200"} 1`)
	testenv.Lacks(t, metrics, "wiki", "acme")
}

func TestBadRequestsChangeNothing(t *testing.T) {
	c := newHost(t, "").tenant("acme")
	c.upload("p", `return "old"`)
	c.expect("PUT /v1/config", `{"engines": []}`, 200)
	before := c.expect("GET /v1/plugins", "", 200)
	good := map[string]string{"main.js": testenv.Plugin("p", abi.KindSearch, `return "new"`)}
	with := func(entry *tar.Header) string { return string(testenv.Archive(good, entry)) }
	for _, bad := range []struct {
		line, body string
		status     int
		want       string
	}{
		{"POST /v1/search", `{"query": `, 400, "invalid_json"},
		{"POST /v1/search", `{"query": 7}`, 400, "query must be"},
		{"POST /v1/search", `{}`, 400, "query must be"},
		{"POST /v1/search", `{"query": "q", "time_range": "soon"}`, 400, "soon"},
		{"POST /v1/search", strings.Repeat(" ", 2<<20), 413, "body_too_large"},
		{"POST /v1/search", strings.Repeat("[", 1<<19), 400, "invalid_"},
		{"GET /v1/search", "", 405, "takes POST"},
		{"GET /v2", "", 404, "not_found"},
		{"GET /v1/audit?limit=0", "", 400, "limit"},
		{"POST /v1/fetch", `{"url": "file:///etc/passwd"}`, 400, "only http"},
		{"POST /v1/call/p", `{"args": [1]}`, 400, "[query]"},
		{"POST /v1/call/p", `{"args": ["a", "b", "c", "d"]}`, 400, "[query]"},
		{"POST /v1/call/p", `{"args": "a"}`, 400, "args must be a list"},
		{"POST /v1/call/none", anyArgs, 404, "GET /v1/plugins"},
		{"PUT /v1/plugins/p", "not gzip", 400, "tar -czf"},
		{"PUT /v1/plugins/p", strings.TrimSuffix(string(testenv.Archive(good)), "\x00"), 400, "not a whole"},
		{"PUT /v1/plugins/p", with(&tar.Header{Name: "l", Typeflag: tar.TypeSymlink, Linkname: "/etc/passwd"}), 400, "is a link"},
		{"PUT /v1/plugins/p", with(&tar.Header{Name: "l", Typeflag: tar.TypeLink, Linkname: "main.js"}), 400, "is a link"},
		{"PUT /v1/plugins/p", with(&tar.Header{Name: "../up.js"}), 400, "leads out"},
		{"PUT /v1/plugins/p", with(&tar.Header{Name: "/abs.js"}), 400, "leads out"},
		{"PUT /v1/plugins/p", with(&tar.Header{Name: "MAIN.js"}), 400, "the same on some systems"},
		{"PUT /v1/plugins/p", with(&tar.Header{Name: "./main.js"}), 400, "twice"},
		{"PUT /v1/plugins/p", with(&tar.Header{Name: "bomb", Size: 1 << 40}), 422, "100 MiB"},
		{"PUT /v1/plugins/p", string(testenv.Archive(map[string]string{"main.js": "throw 1"})), 422, "its import failed"},
		{"PUT /v1/plugins/p", string(testenv.Archive(map[string]string{"main.js": strings.Repeat("[", 3<<20)})), 422, "bundl"},
		{"PUT /v1/plugins/p", string(testenv.Archive(map[string]string{"main.js": good["main.js"], "grotto.json": `{"permission": {}}`})), 400, "permissions"},
		{"PUT /v1/plugins/builtin-x", string(testenv.Archive(good)), 400, "reserved"},
		{"PUT /v1/plugins/a%2F..", string(testenv.Archive(good)), 400, "name"},
		{"DELETE /v1/plugins/%00", "", 404, "no package"},
		{"POST /v1/plugins/p/grant", `{"permissions": {"nett": ["*"]}}`, 400, `unknown key`},
		{"POST /v1/plugins/p/grant", `{"permissions": {"net": [], "net": ["*"]}}`, 400, "repeated"},
		{"POST /v1/plugins/p/grant", `{"permissions": {"env": ["GROTTO_SECRET_KEY"]}}`, 400, "never be granted"},
		{"POST /v1/plugins/p/grant", `{"permissions": {"lan": ["http://wiki.corp"]}}`, 403, "policy"},
		{"PUT /v1/secrets/GROTTO_X", `{"value": "x"}`, 400, "never"},
		{"PUT /v1/secrets/KEY", `{}`, 400, "value"},
		{"PUT /v1/config", `{"proxy": "http://wiki.corp"}`, 403, "operator"},
		{"PUT /v1/config", `{"caFile": "/etc/passwd"}`, 403, "operator"},
		{"PUT /v1/config", `{"lan": ["http://wiki.corp"]}`, 403, "policy"},
	} {
		c.expect(bad.line, bad.body, bad.status, `"ok":false`, bad.want)
	}
	testenv.Equal(t, c.expect("GET /v1/plugins", "", 200), before)
	c.expect("POST /v1/call/p", anyArgs, 200, `"old"`)
}

func TestSlowBody(t *testing.T) {
	c := newHost(t, "", func(s *Server) { s.readTime = 500 * time.Millisecond }).tenant("acme")
	resp, err := http.ReadResponse(bufio.NewReader(c.stall("POST /v1/search", "{", 99)), nil)
	testenv.OK(t, err)
	defer resp.Body.Close()
	testenv.Equal(t, resp.StatusCode, http.StatusRequestTimeout)

	// The time to read a request does not bound its call.
	c.upload("slow", `await new Promise((r) => setTimeout(r, 1000)); return "done"`)
	c.expect("POST /v1/call/slow", anyArgs, 200, "done")
}

func TestWebPagesAreRefused(t *testing.T) {
	c := newHost(t, "", func(s *Server) { s.NeedsToken = false }).tenant("acme")
	for _, line := range []string{"POST /v1/parse", "POST /mcp"} {
		for header, status := range map[[2]string]int{
			{"Host", "rebound.example.com"}: 403, {"Origin", "https://example.com"}: 403, {"Origin", "null"}: 403, {"Content-Type", "text/plain"}: 415,
		} {
			got := c.do(line, `{"html": "a"}`, header[:]...)
			testenv.Equal(t, got.status, status)
			testenv.Equal(t, got.header.Get("Access-Control-Allow-Origin"), "")
		}
	}
	got := c.do("POST /v1/parse", `{"html": "a"}`, "Origin", c.url, "X-Request-Id", "from-proxy")
	testenv.Equal(t, fmt.Sprint(got.status, " ", got.header.Get("X-Request-Id")), "200 from-proxy")
}

func TestMCPCancellation(t *testing.T) {
	h := newHost(t, "")
	c, other := h.tenant("acme"), h.tenant("other")
	ended := make(chan struct{})
	h.web.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done(); close(ended) })
	session := c.do("POST /mcp", `{"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}}`).header.Get(sessionHeader)
	answered := make(chan response)
	go func() {
		answered <- c.do("POST /mcp", toolCall("fetch", `{"url": "https://example.com/hang"}`), sessionHeader, session)
	}()
	testenv.Eventually(t, "the fetch begins", func() bool { return len(h.web.Seen()) > 0 })
	const cancel = `{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}`
	other.do("POST /mcp", cancel, sessionHeader, session)
	select {
	case <-ended:
		t.Fatal("another tenant cancelled the call")
	case <-time.After(100 * time.Millisecond):
	}
	c.do("POST /mcp", cancel, sessionHeader, session)
	testenv.Holds(t, (<-answered).body, "canceled", `"isError":true`)
	<-ended
}
