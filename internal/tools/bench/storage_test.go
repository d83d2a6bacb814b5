//go:build linux

package bench

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/local/sqlstore"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime"
)

// BenchmarkStorage sets a call that reads one of 200 stored keys and makes a loopback request beside one that only makes the request.
func BenchmarkStorage(tb *testing.B) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "found q") }))
	defer site.Close()
	source := `import { storage } from "grotto:storage";` + testenv.Plugin("p", abi.KindSearch, `
		if (input === "fill") for (let i = 0; i < 200; i++) await storage.set("key " + i, { cursor: "c".repeat(100), i });
		if (input === "read" && (await storage.get("key 100")).i !== 100) throw new Error("the value is wrong");
		return (await fetch("`+site.URL+`")).text();`)
	report := func(where string, rounds int, call func(input string) func()) {
		call("fill")()
		took := inTurn(rounds, call("read"), call("q"))
		compare("a read of storage and a request, "+where, took[0], took[1], "ms", "the request alone", "<= 1.2")
	}

	tb.Run("home", func(tb *testing.B) {
		b := newBench(tb)
		file := &sqlstore.File{Path: filepath.Join(b.dir, "storage.db")}
		defer file.Close()
		grant := abi.Grant{Permissions: abi.Permissions{LAN: []string{site.URL}, Storage: &abi.Storage{MaxMiB: 1}}}
		pool := runtime.NewPool(runtime.PoolOptions{CacheDir: b.dir + "/cache"})
		defer pool.Close()
		packages := []runtime.Package{{Name: "p", Dir: b.install("p", source), Grant: grant}}
		engine, err := runtime.New(runtime.Options{
			Pool: pool, Packages: packages, Store: file, Resolve: testenv.Resolve, Dial: testenv.Dial,
		})
		testenv.OK(b, err)
		defer engine.Close()
		report("in a home", 1001, func(input string) func() {
			return func() {
				_, err := engine.Call(b.Context(), runtime.Request{Plugin: "p", Input: abi.Input{Query: input}})
				testenv.OK(b, err)
			}
		})
	})

	forTenant := func(tb *testing.B, where, database string) {
		b := newBench(tb)
		b.env = append(b.env, "GROTTO_DATABASE="+database)
		b.write("policy.json", `{"allow": {"lan": ["`+site.URL+`"]}}`)
		s := b.serve("--multi-tenant", "--policy", "policy.json").tenant("t", unlimited, "p", source)
		grant := `{"permissions": {"lan": ["` + site.URL + `"], "storage": {"maxMiB": 1}}}`
		testenv.Equal(b, s.do("POST /v1/plugins/p/grant", grant, io.Discard), http.StatusOK)
		report(where, 301, func(input string) func() {
			return func() {
				testenv.Equal(b, s.do("POST /v1/call/p", `{"args": ["`+input+`"]}`, io.Discard), http.StatusOK)
			}
		})
	}
	tb.Run("sqlite", func(tb *testing.B) { forTenant(tb, "on SQLite", filepath.Join(tb.TempDir(), "grotto.db")) })
	tb.Run("postgres", func(tb *testing.B) { forTenant(tb, "on PostgreSQL", testenv.Postgres(tb)) })
}
