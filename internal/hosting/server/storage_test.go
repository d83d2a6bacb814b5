package server

import (
	"net/http"
	"sync"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/testenv"
)

// counterArchive returns a package that adds its input to a count, and stores as many bytes.
func counterArchive(comment string) string {
	const body = `await storage.set("padding" + input, "x".repeat(+input));
		return "count " + await storage.update("n", (n = 0) => n + +input);`
	source := `import { storage } from "grotto:storage"; ` + testenv.Plugin("counter", abi.KindSearch, body+"//"+comment)
	return string(testenv.Archive(map[string]string{"main.js": source}))
}

func TestTenantsStorage(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		const call, one, zero = "POST /v1/call/counter", `{"args": ["1"]}`, `{"args": ["0"]}`
		h := newHost(t, location)
		c, other := h.tenant("acme"), h.tenant("other")
		install := func(c client) {
			c.expect("PUT /v1/plugins/counter", counterArchive(""), http.StatusOK)
			c.expect(call, zero, http.StatusForbidden, `{\"storage\":{\"maxMiB\":10}}`)
			c.expect("POST /v1/plugins/counter/grant", `{"permissions": {"storage": {"maxMiB": 10}}}`, http.StatusOK)
			c.expect(call, zero, http.StatusOK, `"count 0"`)
		}
		install(c)

		servers := []client{c, {newHost(t, location), c.token}}
		var calls sync.WaitGroup
		for i := range 16 {
			calls.Go(func() { servers[i%2].expect(call, one, http.StatusOK) })
		}
		calls.Wait()
		c.expect("PUT /v1/plugins/counter?keep_grant=true", counterArchive("new code"), http.StatusOK)
		c.expect(call, zero, http.StatusOK, `"count 16"`)
		c.expect("GET /v1/audit?plugin=counter", "", http.StatusOK, `"event":"storage"`, `"storage_reads":1`)
		install(other)

		// The tenant's quota holds as well as the package's.
		h.setQuota("acme", store.Quota{StorageMiB: 1})
		testenv.Holds(t, c.do(call, `{"args": ["2000000"]}`).body, "the tenant's storage is full")
		c.expect(call, zero, http.StatusOK, `"count 16"`)

		c.expect("DELETE /v1/plugins/counter", "", http.StatusOK)
		install(c)
	})
}
