package core

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime/internal/token"
)

// These are the members of credentials, for [world.withCredential].
const (
	clientCredentials = `"type": "oauth2", "tokenUrl": "https://login.example.com/token", "clientId": "ID", "clientSecret": "SECRET"`
	refreshing        = clientCredentials + `, "refreshToken": "REFRESH"`
	gitHubApp         = `"type": "github-app", "appId": "ID", "installationId": "INSTALLATION", "privateKey": "PEM"`
	awsKeys           = `"type": "aws-sigv4", "region": "eu-west-1", "service": "es",
		"accessKeyId": "AWS_ID", "secretAccessKey": "SECRET", "sessionToken": "SESSION"`
)

const callAPI = `const response = await fetch("https://api.example.com/v1/me"); return response.status + " " + await response.text()`

var testKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	return key
})

func testKeyPEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(testKey())}))
}

func (w *world) set(name, value string) {
	w.Config.Variables = append(w.Config.Variables, abi.Variable{Name: name, Value: value})
}

// withCredential adds the package p, whose credential API is for api.example.com/v1/, with all the keys that any type needs.
func (w *world) withCredential(credential, body string) *testenv.Issuer {
	w.set("ID", testenv.ClientID)
	w.set("SECRET", testenv.ClientSecret+"\r\n")
	w.set("REFRESH", testenv.FirstRefreshToken)
	w.set("INSTALLATION", "42")
	w.set("PEM", strings.ReplaceAll(testKeyPEM(), "\n", `\n`))
	w.set("AWS_ID", "AKIAIOSFODNN7EXAMPLE")
	w.set("SESSION", "hush-session/token+0123456789")
	w.plugin("p", abi.KindSearch, `"net": ["*.example.com"], "credentials": {"API": {"host": "api.example.com/v1/", `+credential+`}}`, body)
	return testenv.NewIssuer(w.ServeMux)
}

func (w *world) searchOn(engine *Engine) (string, error) {
	result, err := engine.Call(w.Context(), Request{Plugin: "p", Input: abi.Input{Query: "q"}})
	return result.Text, err
}

func TestKeysAndTokensAreNowhere(t *testing.T) {
	watched := newWorld(t)
	dumped, cached := watched.watchMemory()
	credentials := map[string]string{"client": clientCredentials, "refresh": refreshing, "github": gitHubApp, "aws": awsKeys}
	for name, credential := range credentials {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Pool = watched.Pool
			// The host keeps the headers that it was last sent, and gives them to anyone.
			var kept atomic.Value
			w.HandleFunc("/v1/keep", func(rw http.ResponseWriter, r *http.Request) {
				kept.Store(fmt.Sprint(r.Header["Authorization"], r.Header["X-Amz-Security-Token"]))
				rw.Header().Set("X-Echo", kept.Load().(string))
				fmt.Fprint(rw, kept.Load())
			})
			w.HandleFunc("/kept", func(rw http.ResponseWriter, _ *http.Request) {
				echo, _, _ := strings.Cut(kept.Load().(string), "Signature=")
				fmt.Fprint(rw, echo)
			})
			w.withCredential(credential, `
				const seen = ["kept in memory", JSON.stringify(process.env)];
				for (const name of ["SECRET", "REFRESH", "PEM", "SESSION"]) seen.push(process.env[name]);
				for (const path of ["/v1/keep", "/kept"]) {
					const response = await fetch("https://api.example.com" + path);
					seen.push(response.headers.get("x-echo"), await response.text());
				}
				console.log(seen.join());
				__host("dump");
				throw new Error(seen.join());`)
			_, err := w.search("p")
			testenv.Fails(t, err, abi.CodePluginError, `{"API":"grottosecret`)
			testenv.Holds(t, kept.Load().(string), "hush")
			testenv.Holds(t, dumped(), "kept in memory")
			testenv.Holds(t, w.audit(), `"secret":"API"`)
			for _, text := range []string{dumped(), cached(), w.logs.String(), w.audit(), fmt.Sprintf("%#v %v", err, err)} {
				for _, key := range []string{"hush-", "AKIAIOSFODNN7", strings.Split(testKeyPEM(), "\n")[3]} {
					if at := strings.Index(text, key); at >= 0 {
						t.Errorf("found %.60q", text[at:])
					}
				}
			}
		})
	}
}

func TestTokenIsRenewedOnce(t *testing.T) {
	w := newWorld(t)
	issuer := w.withCredential(refreshing, callAPI)
	w.Tokens = new(token.MemoryStore)
	engines := []*Engine{w.engine(), w.engine()}
	for round := range 3 {
		var calls sync.WaitGroup
		for i := range 20 {
			calls.Go(func() {
				if text, err := w.searchOn(engines[i%2]); text != "200 ok" {
					t.Error(text, err)
				}
			})
		}
		calls.Wait()
		testenv.Equal(t, issuer.Requests(), min(round+1, 2))
		// The first round's token is revoked, and the second's is left alone.
		if round == 0 {
			issuer.Revoke()
		}
	}
	// A host that refuses the replacement too causes no more renewals.
	issuer.Revoke()
	text, err := w.searchOn(engines[0])
	testenv.OK(t, err)
	testenv.Holds(t, text, "401")
	testenv.Equal(t, issuer.Requests(), 2)
}

// A failingStore loses each write while it is told to.
type failingStore struct {
	token.MemoryStore
	fails atomic.Bool
}

func (s *failingStore) Update(ctx context.Context, key abi.TokenKey, change func([]byte) ([]byte, error)) error {
	return s.MemoryStore.Update(ctx, key, func(stored []byte) ([]byte, error) {
		changed, err := change(stored)
		if s.fails.Load() {
			return nil, errors.New("the disk is full")
		}
		return changed, err
	})
}

func TestRotatedTokenIsStoredBeforeItIsUsed(t *testing.T) {
	w, store := newWorld(t), new(failingStore)
	issuer := w.withCredential(refreshing, callAPI)
	issuer.SetLife(-time.Second)
	w.Tokens = store
	engine := w.engine()
	store.fails.Store(true)
	_, err := w.searchOn(engine)
	testenv.Fails(t, err, abi.CodeInternal, "its token cannot be stored: the disk is full")
	testenv.Equal(t, len(w.Seen()), 1)

	// The token that could not be stored is the only one that works now, and each of these needs its successor.
	store.fails.Store(false)
	for _, engine := range []*Engine{engine, w.engine(), w.engine()} {
		text, err := w.searchOn(engine)
		testenv.OK(t, err)
		testenv.Equal(t, text, "200 ok")
	}
	testenv.Equal(t, issuer.Requests(), 4)
}

func TestCancelledCallKeepsTheRotatedToken(t *testing.T) {
	w := newWorld(t)
	issuer := w.withCredential(refreshing, callAPI)
	engine := w.engine()
	ctx, cancel := context.WithCancel(t.Context())
	issuer.BeforeAnswer(cancel)
	_, err := engine.Call(ctx, Request{Plugin: "p", Input: abi.Input{Query: "q"}})
	testenv.Fails(t, err, abi.CodeCanceled)
	text, err := w.searchOn(engine)
	testenv.OK(t, err)
	testenv.Equal(t, text, "200 ok")
	testenv.Equal(t, issuer.Requests(), 1)
}

func TestCredentialGoesOnlyToItsRequests(t *testing.T) {
	w := newWorld(t)
	w.withCredential(clientCredentials, `
		const own = { headers: { authorization: "Bearer " + process.env.API } };
		await fetch("https://api.example.com/v1/replaced", { headers: { authorization: "Basic own" } });
		await fetch("https://api.example.com/v1/placeholder", own);
		await fetch("https://api.example.com/v2/");
		await fetch("https://other.example.com/redirect?to=https://api.example.com/v1/lured");
		return (await Promise.all([
			fetch("https://other.example.com/", own),
			fetch("https://api.example.com/v1/", { headers: { "x-comment": process.env.API } }),
		].map((refused) => refused.catch((error) => error.message)))).join()`)
	testenv.Equal(t, strings.Count(w.mustSearch("p"), "goes only in the Authorization header of requests to api.example.com/v1/"), 2)
	var got []string
	for _, seen := range w.Seen()[1:] {
		got = append(got, fmt.Sprintf("%.12s %.12s", seen.URI, seen.Header.Get("Authorization")))
	}
	testenv.Equal(t, strings.Join(got, ","), "/v1/replaced Bearer hush-,/v1/placehol Bearer hush-,/v2/ ,/redirect?to ,/v1/lured ")
}

func TestCredentialIsLentOnlyByACallGrant(t *testing.T) {
	w := newWorld(t)
	issuer := w.withCredential(clientCredentials, callAPI)
	w.plugin("caller", abi.KindSearch, `"net": ["*.example.com"]`, `return context.getPlugin("p").fn("q")`)
	_, err := w.search("caller")
	testenv.Fails(t, err, abi.CodePermissionDenied, "no call grant", "--call p")
	testenv.Equal(t, issuer.Requests(), 0)
	w.Packages[1].Grant.Permissions.Call = []string{"p"}
	testenv.Equal(t, w.mustSearch("caller"), "200 ok")
}

func TestKeysGoOnlyWhereAllowed(t *testing.T) {
	endpoint := func(url string) string {
		return strings.Replace(clientCredentials, "https://login.example.com", url, 1)
	}
	anywhere := []string{"*.example.com"}
	for _, c := range []struct {
		credential string
		policy     abi.Policy
		want       string
	}{
		{endpoint("https://login.corp"), abi.Policy{}, "--lan 'POST https://login.corp/token'"},
		{endpoint("http://login.example.com"), abi.Policy{}, "over plain http"},
		{endpoint("https://reserved.example.com"), abi.Policy{}, "never reached"},
		{clientCredentials, abi.Policy{Allow: &abi.Allow{Net: []string{"api.example.com"}}}, "policy"},
		{clientCredentials, abi.Policy{Deny: &abi.Deny{Hosts: []string{"login.example.com"}}}, "policy"},
		{clientCredentials, abi.Policy{Allow: &abi.Allow{Net: anywhere, Secrets: []string{"ID"}}}, "policy"},
		{clientCredentials, abi.Policy{Allow: &abi.Allow{Net: anywhere, Secrets: []string{"*@login.example.com"}}}, "policy"},
	} {
		w := newWorld(t)
		w.Answer("reserved.example.com", "240.0.0.1")
		w.withCredential(c.credential, callAPI)
		w.Policies = []abi.Policy{c.policy}
		_, err := w.search("p")
		testenv.Fails(t, err, abi.CodePermissionDenied, c.want)
		testenv.Equal(t, len(w.Dialled()), 0)
	}
}

func TestCredentialFailuresNameTheFix(t *testing.T) {
	at := func(path string) string { return strings.Replace(clientCredentials, "/token", path, 1) }
	for _, c := range []struct {
		credential, variable, value string
		want                        []string
	}{
		{clientCredentials, "SECRET", "", []string{"the credential API needs a value for SECRET", "set it in the environment"}},
		{clientCredentials, "SECRET", "hush-wrong-secret-0123456789",
			[]string{"401 invalid_client", "<clientSecret>", "check the values of ID, SECRET"}},
		{clientCredentials + `, "scopes": ["raed"]`, "", "", []string{"invalid_scope", "check its scopes, which are raed"}},
		{refreshing, "REFRESH", "", []string{"REFRESH has no value", "set it in the environment", "grotto plugin login p"}},
		{refreshing, "REFRESH", "hush-stale", []string{"invalid_grant", "put a new one in REFRESH"}},
		{clientCredentials + `, "authUrl": "https://login.example.com/auth"`, "", "",
			[]string{"nobody has signed in", "grotto plugin login p"}},
		{at("/redirect?to=https://other.example.com/"), "", "", []string{"answered 307", "a redirect is not followed"}},
		{at("/"), "", "", []string{"no token came from https://login.example.com"}},
		{gitHubApp, "PEM", "/home/me/app.pem", []string{"its privateKey, PEM, is not an RSA or P-256 private key", "not to the path"}},
		{gitHubApp, "INSTALLATION", "../../x", []string{"its installationId, INSTALLATION, is not a number"}},
		{gitHubApp, "INSTALLATION", "7", []string{"answered 404", "check that INSTALLATION is an installation of the app ID"}},
		{awsKeys, "AWS_ID", "", []string{"needs a value for AWS_ID"}},
	} {
		w := newWorld(t)
		w.withCredential(c.credential, callAPI)
		if c.variable != "" {
			w.set(c.variable, c.value)
		}
		_, err := w.search("p")
		if err == nil {
			t.Fatalf("%v succeeded", c)
		}
		text := err.Error() + "\n" + abi.AsError(err).Hint
		testenv.Holds(t, text, c.want...)
		testenv.Lacks(t, text+w.audit(), "hush")
		testenv.Lacks(t, fmt.Sprint(w.Resolved()), "other")
	}
}

func TestSignedAssertions(t *testing.T) {
	claimsOf := func(t *testing.T, signed string) jwt.MapClaims {
		claims := jwt.MapClaims{}
		_, err := jwt.ParseWithClaims(signed, claims, func(*jwt.Token) (any, error) { return &testKey().PublicKey, nil },
			jwt.WithValidMethods([]string{"RS256"}), jwt.WithExpirationRequired(), jwt.WithIssuedAt())
		testenv.OK(t, err)
		return claims
	}
	t.Run("a GitHub App", func(t *testing.T) {
		w := newWorld(t)
		w.withCredential(gitHubApp+`, "scopes": ["contents:read"]`, callAPI)
		w.set("ID", "12345")
		testenv.Equal(t, w.mustSearch("p"), "200 ok")
		asked := w.Seen()[0]
		testenv.Equal(t, asked.Host+asked.URI+asked.Body,
			`api.example.com/app/installations/42/access_tokens{"permissions":{"contents":"read"}}`)
		testenv.Equal(t, claimsOf(t, strings.TrimPrefix(asked.Header.Get("Authorization"), "Bearer "))["iss"], any(12345.0))
	})
	t.Run("a service account", func(t *testing.T) {
		w := newWorld(t)
		var claims jwt.MapClaims
		w.HandleFunc("/assert", func(rw http.ResponseWriter, r *http.Request) {
			testenv.Equal(t, r.FormValue("grant_type"), "urn:ietf:params:oauth:grant-type:jwt-bearer")
			claims = claimsOf(t, r.FormValue("assertion"))
			rw.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(rw, `{"access_token": "minted", "scope": "read"}`)
		})
		w.withCredential(`"type": "oauth2", "tokenUrl": "https://login.example.com/assert",
			"clientId": "ID", "privateKey": "PEM", "subject": "PLAIN", "scopes": ["read", "wirte"]`, callAPI)
		w.mustSearch("p")
		testenv.Equal(t, fmt.Sprintln(claims["iss"], claims["sub"], claims["aud"], claims["scope"]),
			fmt.Sprintln(testenv.ClientID, plainValue, "https://login.example.com/assert", "read wirte"))
		testenv.Equal(t, w.Seen()[1].Header.Get("Authorization"), "Bearer minted")
		testenv.Holds(t, w.logs.String(), "lacks the scope wirte")
	})
}

// If another host's response were searched for a token, that host could test guesses at it.
func TestTokenIsRedactedOnlyFromItsOwnHost(t *testing.T) {
	w := newWorld(t)
	w.Reply("/guess", "text/plain", testenv.AccessToken(1))
	w.withCredential(clientCredentials, `await fetch("https://api.example.com/v1/me");
		return await (await fetch("https://other.example.com/guess")).text() + " " +
			await (await fetch("https://api.example.com/guess")).text()`)
	testenv.Holds(t, w.mustSearch("p"), testenv.AccessToken(1)+" grottosecret")
}

func TestCoreAloneMakesNoCredential(t *testing.T) {
	w := newWorld(t)
	w.withCredential(clientCredentials, callAPI)
	engine, err := New(w.Options)
	testenv.OK(t, err)
	defer engine.Close()
	_, err = w.searchOn(engine)
	testenv.Fails(t, err, abi.CodeInvalidInput, "package runtime")
}
