package server

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/testenv"
)

// wikiArchive is a package that cannot load without its URL. More is added to its settings.
func wikiArchive(more string) string {
	return string(testenv.Archive(map[string]string{
		"grotto.json": `{"settings": {"URL": {"type": "url", "required": true}, "SPACE": {"default": "ENG"}` + more + `},
			"permissions": {"net": ["GET ${URL}/api/"]}}`,
		"main.js": `const { host } = new URL(process.env.URL);` +
			testenv.Plugin("wiki", abi.KindSearch, `await fetch(process.env.URL + "/api/"); return process.env.SPACE + " at " + host`),
	}))
}

func TestTenantsSettings(t *testing.T) {
	c := newHost(t, "").tenant("acme")
	const set, call = "PUT /v1/plugins/wiki/settings", "POST /v1/call/wiki"
	c.expect("PUT /v1/plugins/wiki", wikiArchive(""), 200)
	c.expect("POST /v1/plugins/wiki/grant", `{}`, 400, "needs a value for the setting URL", set)
	c.expect(set, `{"settings": {"ULR": "https://a.example.com"}}`, 400, "did you mean")
	c.expect(set, `{"settings": {"URL": "https://a.example.com"}}`, 200)
	c.expect(call, anyArgs, 403)
	c.expect("POST /v1/plugins/wiki/grant", `{}`, 200, "GET https://a.example.com/api/")
	c.expect(set, `{"settings": {"SPACE": "HR"}}`, 200)
	c.expect(call, anyArgs, 200, "HR at a.example.com")

	// A host moves only with consent and within the policy, and the old one goes.
	const moved = `{"settings": {"URL": "https://b.example.com"}`
	c.expect(set, moved+"}", 409, "b.example.com")
	c.expect(set, `{"settings": {"URL": "http://wiki.corp"}, "grant": true}`, 403, "policy")
	c.expect(call, anyArgs, 200, "HR at a.example.com")
	testenv.Lacks(t, c.expect(set, moved+`, "grant": true}`, 200), "a.example.com")

	// They outlive a new version, and one that needs another is not taken for the same.
	c.expect("PUT /v1/plugins/wiki?keep_grant=true", wikiArchive(`, "NEW": {"required": true}`), 409, "the new setting NEW")
	c.expect("PUT /v1/plugins/wiki?grant=true", wikiArchive(`, "NEW": {}`), 200)
	c.expect(call, anyArgs, 200, "HR at b.example.com")
	c.expect("DELETE /v1/plugins/wiki", "", 200)

	c.operator().expect("PUT /admin/v1/catalog/wiki", wikiArchive(""), 200)
	c.expect("POST /v1/plugins/wiki/install", `{}`, 400, "the setting URL", "with this request")
	c.expect("POST /v1/plugins/wiki/install", moved+`, "grant": true}`, 200)
	c.expect(call, anyArgs, 200, "ENG at b.example.com")
}

func TestMovedHostWaitsForReview(t *testing.T) {
	c := newHost(t, "").tenant("acme")
	const set = "PUT /v1/plugins/wiki/settings"
	c.expect("PUT /v1/plugins/wiki", wikiArchive(""), 200)
	c.expect(set, `{"settings": {"URL": "https://a.example.com"}, "grant": true}`, 200)
	c.operator().expect("PATCH /admin/v1/tenants/acme", `{"policy": {"review": true}}`, 200)
	waiting := decode[struct{ Review string }](t, c.expect(set, `{"settings": {"URL": "https://b.example.com"}, "grant": true}`, 202))
	c.expect("POST /v1/call/wiki", anyArgs, 200, "a.example.com")
	c.operator().expect("POST /admin/v1/reviews/"+waiting.Review, `{"approve": true}`, 200)
	testenv.Lacks(t, c.expect("GET /v1/plugins", "", 200, "b.example.com"), "a.example.com")
}

// addDrive gives a tenant the package drive, whose refresh token works once.
func (c client) addDrive() {
	c.expect("PUT /v1/secrets/ID", `{"value": "`+testenv.ClientID+`"}`, 200)
	c.expect("PUT /v1/secrets/SECRET", `{"value": "`+testenv.ClientSecret+`"}`, 200)
	c.expect("PUT /v1/secrets/REFRESH", `{"value": "`+testenv.FirstRefreshToken+`"}`, 200)
	c.expect("PUT /v1/plugins/drive?grant=true", string(testenv.Archive(map[string]string{
		"grotto.json": `{"permissions": {"credentials": {"DRIVE": {"type": "oauth2", "host": "api.example.com",
			"tokenUrl": "https://login.example.com/token", "clientId": "ID", "clientSecret": "SECRET", "refreshToken": "REFRESH"}}}}`,
		"main.js": testenv.Plugin("drive", abi.KindSearch, `return "got " + await (await fetch("https://api.example.com/v1/me")).text()`),
	})), 200)
}

// beside starts another server on a host's database and internet.
func (h *host) beside(location string) *host {
	return newHostIn(h.T, sharedPool(), h.web, location)
}

func TestFiftyCallsOnTwoServersMakeOneTokenRequest(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		first := newHost(t, location).tenant("acme")
		first.setQuota("acme", store.Quota{Rate: 1e6, Concurrency: 64})
		issuer := testenv.NewIssuer(first.web.ServeMux)
		// A slow answer gives the other server time to ask too.
		issuer.BeforeAnswer(func() { time.Sleep(200 * time.Millisecond) })
		first.addDrive()
		servers := []client{first, {first.beside(location), first.token}}
		for round := range 2 {
			var calls sync.WaitGroup
			for i := range 50 {
				calls.Go(func() { servers[i%2].expect("POST /v1/call/drive", anyArgs, 200, "got ok") })
			}
			calls.Wait()
			testenv.Equal(t, issuer.Requests(), round+1)
			issuer.Revoke()
		}
		testenv.Lacks(t, first.expect("GET /v1/audit?limit=1000", "", 200, `"event":"token"`), "hush")
	})
}

func TestTenantsTokensAreSealedAndApart(t *testing.T) {
	location := t.TempDir() + "/grotto.db"
	h := newHost(t, location)
	issuer := testenv.NewIssuer(h.web.ServeMux)
	owner, other := h.tenant("acme"), h.tenant("other")
	owner.addDrive()
	owner.expect("POST /v1/call/drive", anyArgs, 200, "got ok")
	// The same keys get another tenant nothing of the first's.
	other.addDrive()
	other.expect("POST /v1/call/drive", anyArgs, 502, "invalid_grant")

	files, err := filepath.Glob(location + "*")
	testenv.OK(t, err)
	for _, path := range files {
		data, err := os.ReadFile(path)
		testenv.OK(t, err)
		testenv.Equal(t, strings.Contains(string(data), "hush-"), false)
	}
	count, err := h.store.Rekey(t.Context(), tester)
	testenv.OK(t, err)
	testenv.Equal(t, count, 2*3+1)
	client{h.beside(location), owner.token}.expect("POST /v1/call/drive", anyArgs, 200, "got ok")
	testenv.Equal(t, issuer.Requests(), 2)
}
