//go:build linux

package bench

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/local/home"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime"
)

// BenchmarkCredential times a call that makes one loopback request, with each kind of credential and with none.
func BenchmarkCredential(tb *testing.B) {
	b := &bench{B: tb, dir: tb.TempDir()}
	mux := http.NewServeMux()
	issuer := testenv.NewIssuer(mux)
	answer := `{"results": [` + strings.Repeat(`{"title": "A \"result\"", "url": "https://example.com/a%20b"},`, 16) + `{}]}`
	mux.HandleFunc("/api", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) })
	server := httptest.NewServer(mux)
	defer server.Close()

	keys := map[string]string{"ID": testenv.ClientID, "SECRET": testenv.ClientSecret}
	options := runtime.Options{
		Pool:      runtime.NewPool(runtime.PoolOptions{CacheDir: testenv.CacheDir()}),
		Tokens:    (&home.Home{Dir: b.dir}).Tokens(),
		LookupEnv: func(name string) (string, bool) { return keys[name], keys[name] != "" },
		Resolve:   testenv.Resolve,
		Dial:      testenv.Dial,
	}
	defer options.Pool.Close()
	for name, credentials := range map[string]map[string]abi.Credential{
		"none": nil,
		"token": {"API": {
			Type: abi.CredentialOAuth2, Host: server.URL, TokenURL: server.URL + "/token", ClientID: "ID", ClientSecret: "SECRET",
		}},
		"aws": {"API": {
			Type: abi.CredentialAWSSigV4, Host: server.URL, Region: "r", Service: "es", AccessKeyID: "ID", SecretAccessKey: "SECRET",
		}},
	} {
		dir := filepath.Join(b.dir, name)
		source := testenv.Plugin(name, abi.KindSearch, `await (await fetch("`+server.URL+`/api")).text(); return "found " + input`)
		testenv.OK(b, pack.Write(dir, pack.Files{"main.js": []byte(source)}))
		grant := abi.Grant{Permissions: abi.Permissions{LAN: []string{server.URL}, Credentials: credentials}}
		options.Packages = append(options.Packages, runtime.Package{Name: name, Dir: dir, Grant: grant})
	}
	engine, err := runtime.New(options)
	testenv.OK(b, err)
	defer engine.Close()

	ms := inTurn(1001, b.calls(engine, "none"), b.calls(engine, "token"), b.calls(engine, "aws"))
	testenv.Equal(b, issuer.Requests(), 1)
	compare("a call of one request, with a cached token", ms[1], ms[0], "ms", "with no credential", "<= 1.2")
	compare("the same, with an AWS signature", ms[2], ms[0], "ms", "with no credential", "<= 1.2")
}
