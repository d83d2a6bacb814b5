package server

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/operator"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/testenv"
)

// scopesFor says which scopes open a route, apart from the table that is served. The first row that fits holds.
var scopesFor = []struct {
	path   string
	scopes []string
}{
	{"^/v1/plugins$", []string{"call", "manage"}},
	{"^/v1/(plugins|secrets|config|catalog)", []string{"manage"}},
	{"^/v1/(audit|usage)$", []string{"audit"}},
	{"^/(v1/|mcp$)", []string{"call"}},
}

func scopesOf(t *testing.T, pattern string) []string {
	_, path, _ := strings.Cut(pattern, " ")
	for _, row := range scopesFor {
		if regexp.MustCompile(row.path).MatchString(path) {
			return row.scopes
		}
	}
	t.Fatalf("add %s to scopesFor", pattern)
	return nil
}

// fill puts a name in each of a pattern's wildcards.
func fill(pattern, name string) string {
	return regexp.MustCompile(`\{\w+\}`).ReplaceAllString(pattern, name)
}

// withToken returns a client with a new token of the tenant acme, and the token's id.
func (h *host) withToken(request string) (client, string) {
	token := decode[store.NewToken](h, h.operator().expect("POST /admin/v1/tenants/acme/tokens", request, 200))
	return client{h, token.Secret}, token.ID
}

// records returns those that the operator's query picks.
func (h *host) records(query string) []abi.Record {
	return decode[operator.AuditPage](h, h.operator().expect("GET /admin/v1/audit?limit=1000&"+query, "", 200)).Records
}

// TestEveryRouteAgainstEveryToken tries each route of both listeners with a token of each scope, one with all,
// the operator's, a revoked one and none. TestTenantsAreApart tries another tenant's token on the owner's things.
func TestEveryRouteAgainstEveryToken(t *testing.T) {
	h := newHost(t, "")
	whole := h.tenant("acme")
	whole.expect("PUT /v1/config", `{"engines": []}`, 200)
	byScope := map[string]client{}
	for _, scope := range store.AllScopes() {
		byScope[string(scope)], _ = h.withToken(fmt.Sprintf(`{"scopes": [%q]}`, scope))
	}
	revoked, id := h.withToken(`{"scopes": ["call", "manage", "audit"]}`)
	revoked.expect("GET /v1/usage", "", 200)
	h.operator().expect("DELETE /admin/v1/tenants/acme/tokens/"+id, "", 200)

	// The body is one that no route acts on, so being let in shows as any status but these.
	const body = "["
	isLetIn := func(c client, line string) {
		t.Helper()
		// A stream would never end, so it is not asked for, and that is refused only after the token is judged.
		if got := c.do(line, body, "Accept", "application/json"); slices.Contains([]int{0, 401, 403, 500}, got.status) {
			t.Errorf("%s: got %d: %s", line, got.status, got.body)
		}
	}
	refusals := 0
	for _, r := range h.server.routes() {
		line := fill(r.pattern, "none")
		if r.isOpen {
			testenv.Holds(t, "GET /health GET /ready GET /metrics GET /openapi.json", r.pattern)
			continue
		}
		isLetIn(whole, line)
		needed := scopesOf(t, r.pattern)
		for scope, c := range byScope {
			if slices.Contains(needed, scope) {
				isLetIn(c, line)
				continue
			}
			c.expect(line, body, http.StatusForbidden, "permission_denied", `the scope \"`+needed[0])
			refusals++
		}
		for _, token := range []string{adminToken, revoked.token, ""} {
			client{h, token}.expect(line, body, http.StatusUnauthorized)
		}
		h.operator().expect(line, body, http.StatusNotFound, "no route")
	}
	isOfScope := func(record abi.Record) bool { return record.Event == abi.EventDenial && record.RequestID != "" }
	recorded := slices.DeleteFunc(h.records("denied&tenant=acme"), func(r abi.Record) bool { return !isOfScope(r) })
	testenv.Equal(t, len(recorded), refusals)

	strangers := []string{whole.token, h.tenant("other").token, "", adminToken[1:], adminToken + "x"}
	for _, c := range byScope {
		strangers = append(strangers, c.token)
	}
	before := len(h.records(""))
	for _, r := range h.server.adminRoutes() {
		for _, token := range strangers {
			stranger := client{h.operator().host, token}
			testenv.Lacks(t, stranger.expect(fill(r.pattern, "acme"), "{}", http.StatusUnauthorized), "acme")
		}
		client{h, adminToken}.expect(fill(r.pattern, "acme"), "{}", http.StatusNotFound, "no route")
		isLetIn(h.operator(), fill(r.pattern, "none"))
		testenv.Equal(t, h.operator().do(fill(r.pattern, "acme"), "{}", "Origin", "https://example.com").status, 403)
	}
	testenv.Equal(t, len(h.records("")), before)
}

func TestTokens(t *testing.T) {
	h := newHost(t, "")
	h.tenant("acme")
	h.tenant("other")
	admin := h.operator()
	agent, id := h.withToken(`{"scopes": ["call"], "label": "an agent", "expires_in": 3600}`)
	listed := func() store.Token {
		list := admin.expect("GET /admin/v1/tenants/acme/tokens", "", 200)
		testenv.Lacks(t, list, agent.token, store.HashToken(agent.token))
		return decode[operator.TokenList](t, list).Tokens[1]
	}
	token := listed()
	testenv.Equal(t, fmt.Sprint(token.ID, token.Label, token.Scopes, token.LastUsed.IsZero()), id+"an agent[call] true")
	testenv.Equal(t, token.Expires.Sub(token.Created).Round(time.Minute), time.Hour)
	agent.expect("GET /v1/plugins", "", 200)
	testenv.Equal(t, listed().LastUsed.Before(token.Created), false)

	admin.expect("DELETE /admin/v1/tenants/other/tokens/"+id, "", 404)
	agent.expect("GET /v1/plugins", "", 200)

	brief, _ := h.withToken(`{"scopes": ["call"], "expires_in": 1}`)
	testenv.Eventually(t, "it expires", func() bool { return brief.do("GET /v1/plugins", "").status == 401 })
	brief.expect("GET /v1/plugins", "", 401, "expired")
}

func TestWeakAdminTokens(t *testing.T) {
	for _, weak := range []string{"", "hunter2", strings.Repeat("a", 64), strings.Repeat("admin", 8)} {
		testenv.Fails(t, CheckAdminToken(weak), abi.CodeInvalidInput, AdminTokenVariable, "openssl rand")
	}
	testenv.OK(t, CheckAdminToken(adminToken))
}
