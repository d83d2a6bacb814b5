package server

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/local/auditlog"
	"github.com/grotto-run/grotto/internal/testenv"
)

// restore fills a database as one version of the schema left it, and returns the tokens that it gave out.
func restore(t *testing.T, location, version string) (acme, idle string) {
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join("..", "store", "testdata", version, name))
		testenv.OK(t, err)
		return data
	}
	kind := "sqlite"
	if strings.HasPrefix(location, "postgres:") {
		kind = "postgres"
		connection, err := pgx.Connect(t.Context(), location)
		testenv.OK(t, err)
		defer connection.Close(t.Context())
		_, err = connection.Exec(t.Context(), string(read("postgres.sql")))
		testenv.OK(t, err)
	} else {
		testenv.OK(t, os.WriteFile(location, read("grotto.db"), 0o600))
	}
	tokens := strings.Fields(string(read(kind + ".tokens")))
	return tokens[0], tokens[1]
}

// TestDatabaseOfTheFirstReleaseOpensWhole checks all that make.sh, beside the fixtures, stored.
func TestDatabaseOfTheFirstReleaseOpensWhole(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		acme, idle := restore(t, location, "version1")
		h := newHost(t, location)
		c, admin := client{h, acme}, h.operator()
		client{h, idle}.expect("GET /v1/usage", "", 403, "suspended")
		c.expect("GET /v1/usage", "", 200, `"calls":3`, `"rate":500`, `"storage_mib":64`)
		admin.expect("GET /admin/v1/tenants/acme/tokens", "", 200, `"scopes":["call","manage","audit"]`)

		var history string
		for _, record := range decode[auditlog.Page](t, c.expect("GET /v1/audit", "", 200)).Records {
			history += fmt.Sprint(record.Event, " ", record.Package, ", ")
		}
		testenv.Equal(t, history, "call reader, call denied, denial denied, call reader, grant reader, ")
		testenv.Equal(t, len(h.records("tenant=acme&plugin=denied&denied")), 1)

		// This needs the config, its sealed variable, the sealed secret, the package's files and its grant.
		const values = "a secret and a variable"
		c.expect("POST /v1/search", `{"query": "q"}`, 200, values)
		c.expect("POST /v1/call/denied", anyArgs, 403)
		c.expect("GET /v1/plugins/reader/versions", "", 200, `"env":["KEY","PLAIN"]`, `"plugins":[{"name":"reader","type":"search"}]`)
		changes := h.records("changes&tenant=acme")
		testenv.Equal(t, len(changes), 2)
		testenv.Equal(t, changes[1].Action, "grant.migrate")

		c.expect("PUT /v1/plugins/reader?keep_grant=true", archiveOf("reader", abi.KindSearch, `return "new " + process.env.KEY`), 200)
		c.expect("POST /v1/call/reader", anyArgs, 200, "new a secret")
		c.expect("POST /v1/plugins/reader/rollback", "", 200)
		// Another server has to read the old files from where they were moved to.
		client{newHost(t, location), acme}.expect("POST /v1/call/reader", anyArgs, 200, values)

		admin.expect("DELETE /admin/v1/tenants/acme", "", 200)
		c.expect("GET /v1/usage", "", 401)
	})
}

func TestDatabaseOfVersion2OpensWhole(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		acme, idle := restore(t, location, "version2")
		h := newHost(t, location)
		c := client{h, acme}
		client{h, idle}.expect("GET /v1/usage", "", 403, "suspended")
		c.expect("GET /v1/usage", "", 200, `"calls":3`, `"rate":500`, `"storage_mib":64`)
		testenv.Equal(t, len(h.records("tenant=acme&plugin=denied&denied")), 1)
		c.expect("POST /v1/search", `{"query": "q"}`, 200, "a secret and a variable")
		c.expect("POST /v1/call/denied", anyArgs, 403)
		c.expect("GET /v1/plugins/reader/versions", "", 200, `"env":["KEY","PLAIN"]`)
	})
}
