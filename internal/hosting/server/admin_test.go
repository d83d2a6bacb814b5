package server

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/operator"
	"github.com/grotto-run/grotto/internal/testenv"
)

// TestOperatorsRoutes uses every route, and checks each reply against the OpenAPI document.
func TestOperatorsRoutes(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		h := newHost(t, location)
		admin := h.operator()
		type content struct {
			Content map[string]struct{ Schema *jsonschema.Schema }
		}
		document := decode[struct {
			Paths map[string]map[string]struct{ Responses map[string]content }
		}](t, admin.expect("GET /openapi.json", "", 200))
		used := map[string]bool{}
		use := func(route, name, id, body string, want ...string) string {
			t.Helper()
			reply := admin.expect(strings.NewReplacer("{name}", name, "{id}", id).Replace(route), body, 200, want...)
			route, _, _ = strings.Cut(route, "?")
			used[route] = true
			method, path, _ := strings.Cut(route, " ")
			described := document.Paths[path][strings.ToLower(method)].Responses["200"].Content
			if _, isArchive := described["application/gzip"]; !isArchive {
				schema, err := described["application/json"].Schema.Resolve(nil)
				testenv.OK(t, err)
				testenv.OK(t, schema.Validate(decode[any](t, reply)))
			}
			return reply
		}

		use("GET /admin/v1/tenants", "", "", "", `{"tenants":[]}`)
		made := decode[operator.NewTenant](t, use("POST /admin/v1/tenants", "", "", `{"name": "acme"}`, `"name":"acme"`))
		c := client{h, made.Token}
		use("PATCH /admin/v1/tenants/{name}", "acme", "", `{"rate": 999, "limits": {"storage_mib": 5}, "policy": {"review": true}}`,
			`"rate":999`, `"storage_mib":5`, `"concurrency":16`, `"review":true`)
		use("POST /admin/v1/tenants/{name}/tokens", "acme", "", `{"scopes": ["audit"]}`, `"token":"grotto_`)

		archive := archiveOf("p", abi.KindSearch, `return "ran"`)
		id := decode[changedPackage](t, c.expect("PUT /v1/plugins/p", archive, 202)).Review
		use("GET /admin/v1/reviews", "", "", "", id, `"tenant":"acme"`)
		use("GET /admin/v1/reviews/{id}", "", id, "", `"status":"added"`)
		testenv.Equal(t, use("GET /admin/v1/reviews/{id}/archive", "", id, ""), archive)
		use("POST /admin/v1/reviews/{id}", "", id, `{"approve": true}`)
		c.expect("POST /v1/call/p", anyArgs, 200, "ran")

		use("PUT /admin/v1/catalog/{name}", "p", "", archive, `"installs":0`)
		use("GET /admin/v1/catalog", "", "", "", `"name":"p"`)
		use("GET /admin/v1/catalog/{name}", "p", "", "", `"type":"search"`)
		use("DELETE /admin/v1/catalog/{name}", "p", "", "")
		c.expect("POST /v1/call/p", anyArgs, 200, "ran")

		use("GET /admin/v1/tenants/{name}", "acme", "", "", `"calls":2`)
		use("GET /admin/v1/tenants/{name}/tokens", "acme", "", "", made.TokenID, "last_used_at")
		use("GET /admin/v1/audit?tenant=acme&plugin=p", "", "", "", `"event":"call"`, "review.approve")
		use("DELETE /admin/v1/tenants/{name}/tokens/{id}", "acme", made.TokenID, "")
		use("DELETE /admin/v1/tenants/{name}", "acme", "", "", `"ok":true`)
		// What is to be billed outlives its tenant.
		use("GET /admin/v1/usage?tenant=acme&by=plugin", "", "", "", `"tenant":"acme","plugin":"p","calls":`)
		for _, r := range h.server.adminRoutes() {
			if !used[r.pattern] {
				t.Errorf("add %s to this test", r.pattern)
			}
		}
	})
}

func TestOperatorsBadInput(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		h := newHost(t, location)
		h.tenant("acme")
		before := len(h.records(""))
		for _, bad := range []struct {
			line, body string
			status     int
			want       string
		}{
			{"POST /tenants", `{"name": "acme"}`, 409, "already"},
			{"POST /tenants", `{"name": "<b>"}`, 400, "a name starts with"},
			{"POST /tenants", `{"nam": "x"}`, 400, `unknown key`},
			{"GET /tenants/%00%ff", "", 404, "no tenant"},
			{"GET /tenants?limit=1001", "", 400, "from 1 to 1000"},
			{"GET /tenants?serch=a", "", 400, `did you mean \"search\"`},
			{"PATCH /tenants/acme", `{"suspended": true, "rate": 0}`, 400, "rate must be"},
			{"PATCH /tenants/acme", `{"policy": {"lock": "x"}}`, 400, "cannot have a lock"},
			{"PATCH /tenants/acme", `{"policy": {"allow": {"net": ["a b c"]}}}`, 400, "the policy"},
			{"POST /tenants/acme/tokens", `{}`, 400, "at least one scope"},
			{"POST /tenants/acme/tokens", `{"scopes": ["manag"]}`, 400, `did you mean \"manage\"`},
			{"POST /tenants/acme/tokens", `{"scopes": ["call"], "expires_in": -1}`, 400, "must expire"},
			{"PUT /catalog/p", "not gzip", 400, "tar -czf"},
			{"PUT /catalog/p", string(testenv.Archive(map[string]string{"main.js": "throw 1"})), 422, "its import failed"},
			{"DELETE /catalog/p", "", 404, "no package"},
			{"POST /reviews/none", `{}`, 400, "approve"},
			{"POST /reviews/none", `{"approve": true}`, 404, "no review"},
			{"GET /audit?after=x", "", 400, "after must be"},
			{"GET /audit?tenant=none", "", 404, "no tenant"},
			{"GET /audit?plugin=p", "", 400, "name the tenant"},
			{"GET /usage?from=yesterday", "", 400, "no date or time"},
			{"GET /usage?from=2026-02-01&to=2026-01-01", "", 400, "to is before from"},
			{"GET /usage?by=day", "", 400, "by must be"},
			{"GET /usage?after=x", "", 400, "after must be"},
		} {
			h.operator().expect(strings.Replace(bad.line, " ", " /admin/v1", 1), bad.body, bad.status, bad.want)
		}
		testenv.Equal(t, len(h.records("")), before)
	})
}

// allPages follows a list's cursor, two entries at a time, and returns the names under a key.
func (h *host) allPages(path, list, key string) string {
	var names []string
	for after := ""; ; {
		page := decode[map[string]any](h, h.operator().expect("GET /admin/v1/"+path+"limit=2&after="+after, "", 200))
		for _, entry := range page[list].([]any) {
			names = append(names, fmt.Sprint(entry.(map[string]any)[key]))
		}
		if page["next"] == nil {
			return strings.Join(names, " ")
		}
		after = page["next"].(string)
	}
}

func TestListsArePaged(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		h := newHost(t, location)
		archive := archiveOf("p", abi.KindSearch, "")
		for _, name := range []string{"cat", "ant", "bat"} {
			c := h.tenant(name)
			h.operator().expect("PATCH /admin/v1/tenants/"+name, `{"policy": {"review": true}}`, 200)
			h.operator().expect("PUT /admin/v1/catalog/"+name, archive, 200)
			c.expect("PUT /v1/plugins/p", archive, 202)
		}
		testenv.Equal(t, h.allPages("tenants?", "tenants", "name"), "ant bat cat")
		testenv.Equal(t, h.allPages("tenants?search=AT&", "tenants", "name"), "bat cat")
		testenv.Equal(t, h.allPages("catalog?", "catalog", "name"), "ant bat cat")
		testenv.Equal(t, h.allPages("reviews?", "reviews", "tenant"), "cat ant bat")
		testenv.Equal(t, len(h.allPages("usage?", "usage", "tenant")), len("ant bat cat"))
		testenv.Equal(t, h.allPages("audit?order=newest&tenant=ant&", "records", "action"),
			"review.request tenant.policy tenant.limits token.create tenant.create")
	})
}

// TestEveryChangeIsAudited sends each request with an id of its own, and finds its records by that.
func TestEveryChangeIsAudited(t *testing.T) {
	h := newHost(t, "")
	h.tenant("acme")
	c, tokenID := h.withToken(`{"scopes": ["manage"]}`)
	_, doomedID := h.withToken(`{"scopes": ["call"]}`)
	admin := h.operator()
	first, second := archiveOf("p", abi.KindSearch, "return 1"), archiveOf("p", abi.KindSearch, "return 2")
	for i, step := range []struct{ line, body, want string }{
		{"PUT /v1/plugins/p", first, "package.upload"},
		{"PUT /v1/plugins/p", "not gzip", "package.upload denied"},
		{"POST /v1/plugins/p/grant", `{"permissions": {"net": ["example.com"]}}`, "grant"},
		{"POST /v1/plugins/p/grant", `{"permissions": {"lan": ["http://wiki.corp"]}}`, "grant denied"},
		{"PUT /v1/plugins/p", second, "package.upload"},
		{"POST /v1/plugins/p/rollback", "", "package.rollback"},
		{"DELETE /v1/plugins/p/grant", "", "revoke"},
		{"DELETE /v1/plugins/p", "", "package.delete"},
		{"PUT /v1/secrets/KEY", `{"value": "hush"}`, "secret.set"},
		{"DELETE /v1/secrets/KEY", "", "secret.delete"},
		{"PUT /v1/config", `{"variables": [{"name": "PLAIN", "value": "hush"}]}`, "config.set"},
		{"PUT /v1/config", `{"proxy": "http://user:hush@wiki.corp"}`, "config.set denied"},
		{"PUT /admin/v1/catalog/p", first, "catalog.publish"},
		{"POST /v1/plugins/p/install", "", "package.install"},
		{"PUT /admin/v1/catalog/p", second, "catalog.publish, package.update"},
		{"DELETE /admin/v1/catalog/p", "", "catalog.withdraw, package.withdraw"},
		{"POST /admin/v1/tenants", `{"name": "other"}`, "tenant.create, token.create"},
		{"POST /admin/v1/tenants/acme/tokens", `{"scopes": ["call"]}`, "token.create"},
		{"DELETE /admin/v1/tenants/acme/tokens/" + doomedID, "", "token.revoke"},
		{"PATCH /admin/v1/tenants/acme", `{"rate": 5, "policy": {}}`, "tenant.limits, tenant.policy"},
		{"PATCH /admin/v1/tenants/acme", `{"suspended": true}`, "tenant.suspend"},
		{"PATCH /admin/v1/tenants/acme", `{"suspended": false}`, "tenant.resume"},
		{"DELETE /admin/v1/tenants/other", "", "tenant.remove"},
	} {
		sender, actor := c, "token:"+tokenID
		if strings.Contains(step.line, "/admin/") {
			sender, actor = admin, "operator:api:on-call"
		}
		id := fmt.Sprint("request-", i)
		sender.do(step.line, step.body, "X-Request-Id", id, actorHeader, "on-call")
		var got []string
		for _, record := range h.records("changes") {
			if record.RequestID == id {
				got = append(got, strings.TrimSuffix(cmp.Or(record.Action, string(record.Event))+" "+record.Decision, " allowed"))
				testenv.Equal(t, record.Actor, actor)
			}
		}
		testenv.Equal(t, step.line+": "+strings.Join(got, ", "), step.line+": "+step.want)
	}
	testenv.Lacks(t, admin.expect("GET /admin/v1/audit?limit=1000", "", 200), "hush", "grotto_")
}

func TestUsage(t *testing.T) {
	h := newHost(t, "")
	c, other := h.tenant("acme"), h.tenant("other")
	c.upload("p", `if (input === "fail") await fetch("https://example.com/"); return "12345"`)
	for range 3 {
		c.expect("POST /v1/call/p", `{"args": ["ab"]}`, 200)
	}
	c.expect("POST /v1/call/p", `{"args": ["fail"]}`, 403)
	other.expect("POST /v1/parse", `{"html": "<p>a"}`, 200)

	// The hour may turn meanwhile, so the rows are added up.
	total := func(query, plugin string) (sum operator.HourlyUsage) {
		for _, row := range decode[operator.UsagePage](t, h.operator().expect("GET /admin/v1/usage?"+query, "", 200)).Usage {
			if row.Plugin == plugin {
				sum.Calls, sum.Errors, sum.Denials = sum.Calls+row.Calls, sum.Errors+row.Errors, sum.Denials+row.Denials
				sum.BytesIn, sum.BytesOut, sum.CPUMs = sum.BytesIn+row.BytesIn, sum.BytesOut+row.BytesOut, sum.CPUMs+row.CPUMs
			}
		}
		return sum
	}
	p := total("tenant=acme&by=plugin", "p")
	testenv.Equal(t, fmt.Sprint(p.Calls, p.Errors, p.Denials, p.BytesIn, p.BytesOut), "4 1 1 10 15")
	// Each of its five records is charged for.
	testenv.Equal(t, p.CPUMs >= 5*0.05, true)
	for query, calls := range map[string]int64{"": 5, "by=hour": 5, "tenant=other": 1, "to=2020-01-01": 0, "from=2020-01-01": 5} {
		testenv.Equal(t, total(query, "").Calls, calls)
	}
}

func TestATenantsOwnPolicy(t *testing.T) {
	h := newHost(t, "")
	c, other := h.tenant("acme"), h.tenant("other")
	const page = `{"url": "https://example.com/"}`
	h.operator().expect("PATCH /admin/v1/tenants/acme", `{"policy": {"deny": {"hosts": ["example.com"]}}}`, 200)
	c.expect("POST /v1/fetch", page, 403, "policy")
	other.expect("POST /v1/fetch", page, 200)
	h.operator().expect("PATCH /admin/v1/tenants/acme", `{"policy": {}}`, 200)
	c.expect("POST /v1/fetch", page, 200)
}
