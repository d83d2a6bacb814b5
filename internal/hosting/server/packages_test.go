package server

import (
	"fmt"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/operator"
	"github.com/grotto-run/grotto/internal/testenv"
)

// fetcher returns a package p that asks for some hosts, fetches from each, and returns a word.
func fetcher(word string, hosts ...string) string {
	list := `["` + strings.Join(hosts, `", "`) + `"]`
	body := `for (const host of ` + list + `) await fetch("https://" + host);` + "\nreturn `" + word + "`"
	return string(testenv.Archive(map[string]string{
		"main.js":     testenv.Plugin("p", abi.KindSearch, body),
		"grotto.json": `{"permissions": {"net": ` + list + `}}`,
	}))
}

const oneHost, otherHost = "example.com", "api.example.com"

// answers checks that the plugin p runs, and returns a word.
func (c client) answers(word string) {
	c.Helper()
	c.expect("POST /v1/call/p", anyArgs, 200, `"result":"`+word+`"`)
}

func TestVersionsAndRollback(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		c := newHost(t, location).tenant("acme")
		c.expect("PUT /v1/plugins/p?grant=true", fetcher("one", oneHost), 200, `"version_number":1`)
		c.expect("POST /v1/plugins/p/rollback", "", 404, "no version")
		c.expect("PUT /v1/plugins/p?keep_grant=true", fetcher("two", oneHost), 200, `"version_number":2`)
		c.answers("two")

		wider := fetcher("three", oneHost, otherHost)
		c.expect("PUT /v1/plugins/p?keep_grant=true", wider, 409, otherHost, "grant=true")
		c.expect("PUT /v1/plugins/p?keep_grant=true", archiveOf("p", abi.KindParse, ""), 409, "the new or changed parse plugin p")
		c.expect("PUT /v1/plugins/p?keepgrant=true", wider, 400, `did you mean \"keep_grant\"`)
		c.answers("two")
		c.expect("PUT /v1/plugins/p?keep_grant=true&grant=true", wider, 200)
		c.answers("three")

		c.expect("PUT /v1/plugins/p", fetcher("four", oneHost), 200)
		c.expect("POST /v1/call/p", anyArgs, 403)
		c.expect("POST /v1/plugins/p/rollback", "", 200, `"version_number":3`)
		c.answers("three")
		c.expect("POST /v1/plugins/p/rollback", `{"version": 1}`, 200)
		c.answers("one")
		var listed string
		for _, v := range decode[versionsOutput](t, c.expect("GET /v1/plugins/p/versions", "", 200)).Versions {
			listed += fmt.Sprint(v.Version, v.Current, len(v.Grant.Permissions.Net), "; ")
		}
		testenv.Equal(t, listed, "4 false 0; 3 false 2; 2 false 1; 1 true 1; ")

		// No rollback brings back what was revoked.
		c.expect("DELETE /v1/plugins/p/grant", "", 200)
		c.expect("POST /v1/plugins/p/rollback", `{"version": 3}`, 200)
		c.expect("POST /v1/call/p", anyArgs, 403)
	})
}

func TestReview(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		h := newHost(t, location)
		c, admin := h.tenant("acme"), h.operator()
		first := fetcher("one", oneHost)
		c.expect("PUT /v1/plugins/p?grant=true", first, 200)
		admin.expect("PATCH /admin/v1/tenants/acme", `{"policy": {"review": true}}`, 200)
		waits := func(line, body string) string {
			t.Helper()
			return "/admin/v1/reviews/" + decode[changedPackage](t, c.expect(line, body, 202)).Review
		}
		// What changes nothing needs no review.
		c.expect("PUT /v1/plugins/p", first, 200)
		c.expect("POST /v1/plugins/p/grant", "{}", 200)

		// The operator never approves anything but what they were shown.
		shown := waits("PUT /v1/plugins/p?keep_grant=true", fetcher("harmless", oneHost))
		review := waits("PUT /v1/plugins/p?keep_grant=true&grant=true", fetcher("two", oneHost, otherHost))
		admin.expect("POST "+shown, `{"approve": true}`, 404)
		c.answers("one")
		detail := decode[operator.ReviewDetail](t, admin.expect("GET "+review, "", 200))
		testenv.Equal(t, fmt.Sprint(detail.Newly.Grant.Permissions.Net), "["+otherHost+"]")
		testenv.Holds(t, detail.Files[1].Path+detail.Files[1].Diff, "main.js@@", "\n-return `one`", "\n+return `two`")
		admin.expect("POST "+review, `{"approve": true}`, 200)
		c.answers("two")

		review = waits("PUT /v1/plugins/p", fetcher("three", oneHost))
		admin.expect("POST "+review, `{"approve": false, "reason": "not now"}`, 200)
		c.answers("two")
		c.expect("GET /v1/audit", "", 200, "review.reject", "not now")

		review = waits("POST /v1/plugins/p/grant", `{"permissions": {"env": ["KEY"]}}`)
		testenv.Lacks(t, c.expect("GET /v1/plugins", "", 200), `"KEY"`)
		c.expect("GET /v1/plugins/p/versions", "", 200, `"kind":"grant"`)
		admin.expect("POST "+review, `{"approve": true}`, 200)
		c.expect("GET /v1/plugins", "", 200, `"env":["KEY"]`)
		admin.expect("GET /admin/v1/reviews", "", 200, `{"reviews":[]}`)
	})
}

func TestCatalog(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		h := newHost(t, location)
		eager, wary, admin := h.tenant("eager"), h.tenant("wary"), h.operator()
		// What is in the catalog has been reviewed already.
		admin.expect("PATCH /admin/v1/tenants/eager", `{"policy": {"review": true}}`, 200)
		admin.expect("PUT /admin/v1/catalog/p", fetcher("one${process.env.KEY ?? ''}", oneHost), 200)
		eager.expect("GET /v1/catalog", "", 200, `"installed":false`, oneHost)
		eager.expect("POST /v1/call/p", anyArgs, 404)
		eager.expect("POST /v1/plugins/p/install", `{"settings": {"NONE": "x"}}`, 400, "NONE")
		eager.expect("POST /v1/plugins/p/install", "", 200)
		eager.expect("POST /v1/call/p", anyArgs, 403)
		eager.expect("POST /v1/plugins/p/grant", "{}", 200)
		wary.expect("POST /v1/plugins/p/install", `{"grant": true}`, 200)
		wary.expect("POST /v1/plugins/p/grant", `{"permissions": {"env": ["KEY"]}}`, 200)
		wary.expect("PUT /v1/secrets/KEY", `{"value": " of wary"}`, 200)
		wary.answers("one of wary")
		eager.answers("one")

		admin.expect("PUT /admin/v1/catalog/p", fetcher("two", oneHost), 200, `"installs":2,"waiting":0`)
		eager.answers("two")
		wary.answers("two")

		admin.expect("PUT /admin/v1/catalog/p", fetcher("three", oneHost, otherHost), 200, `"installs":0,"waiting":2`)
		wary.expect("GET /v1/catalog", "", 200, `"update_waiting":true`)
		eager.expect("POST /v1/plugins/p/install", `{"grant": true}`, 200)
		eager.answers("three")
		wary.answers("two")

		h.tenant("brief").expect("POST /v1/plugins/p/install", "", 200)
		admin.expect("GET /admin/v1/catalog/p", "", 200, `"installs":2,"waiting":1`)
		admin.expect("DELETE /admin/v1/tenants/brief", "", 200)
		testenv.OK(t, h.store.PurgeRemoved(t.Context()))
		eager.expect("DELETE /v1/plugins/p", "", 200)
		admin.expect("GET /admin/v1/catalog/p", "", 200, `"installs":0,"waiting":1`)
		eager.expect("POST /v1/plugins/p/install", `{"grant": true}`, 200)
		admin.expect("DELETE /admin/v1/catalog/p", "", 200)
		for _, c := range []client{eager, wary} {
			c.expect("POST /v1/call/p", anyArgs, 404)
			c.expect("POST /v1/plugins/p/install", "", 404)
		}
	})
}

func TestAnExtractorThatWouldSeeMorePagesWaits(t *testing.T) {
	h := newHost(t, "")
	extractor := func(manifest string) string {
		return string(testenv.Archive(map[string]string{
			"main.js":     `export const extractor = { name: "x", canHandle: () => false, extract: () => null }`,
			"grotto.json": manifest,
		}))
	}
	h.operator().expect("PUT /admin/v1/catalog/x", extractor(`{"match": ["example.com"]}`), 200)
	h.tenant("acme").expect("POST /v1/plugins/x/install", "", 200)
	h.operator().expect("PUT /admin/v1/catalog/x", extractor(`{}`), 200, `"waiting":1`)
}

func TestAFailedCallReturnsItsLogs(t *testing.T) {
	c := newHost(t, "").tenant("acme")
	c.upload("p", `console.log("so far"); throw new Error("no more")`)
	c.expect("POST /v1/call/p", anyArgs, 502, "no more", `"logs":[{"plugin":"p","level":"info","text":"so far"}]`)
}

// TestUnknownParametersAreNamed wants a refusal or a warning from every route.
func TestUnknownParametersAreNamed(t *testing.T) {
	h := newHost(t, "")
	c := h.tenant("acme")
	c.expect("PUT /v1/config", `{"engines": []}`, 200)
	c.upload("p", `return ""`)
	for sender, routes := range map[client][]route{c: h.server.routes(), h.operator(): h.server.adminRoutes()} {
		for _, r := range routes {
			got := sender.do(fill(r.pattern, "p")+"?colour=red", "{}")
			testenv.Holds(t, r.pattern+got.header.Get("Warning")+got.body, "colour")
		}
	}
	c.expect("POST /v1/parse?format=text", `{"html": "a"}`, 200, `"warning":"the query parameter \"format\" is not acted on"`)
}

func TestRollbackPassesOverWhatWasRolledBack(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		c := newHost(t, location).tenant("acme")
		c.upload("p", `return "good"`)
		c.upload("p", `return "bad"`)
		c.expect("POST /v1/plugins/p/rollback", "", 200)
		c.upload("p", `return "worse"`)
		c.expect("POST /v1/plugins/p/rollback", "", 200)
		c.expect("POST /v1/call/p", anyArgs, 200, "good")
	})
}
