//go:build unix

package main

import (
	"bufio"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// addClient installs a package that prints what a path of a server answers. Its OAuth credential has some more members.
func (u *user) addClient(name, origin, path, credential string) {
	u.write(name+"/grotto.json", `{"settings": {"URL": {"type": "url", "required": true}}, "permissions": {"credentials": {"API": {
		"type": "oauth2", "host": "GET ${URL}`+path+`", "tokenUrl": "${URL}/token", `+credential+`}}}}`)
	u.write(name+"/main.js", testenv.Plugin(name, abi.KindSearch, `return (await fetch(process.env.URL + "`+path+`")).text()`))
	u.run("grotto", "plugin", "add", name, "--yes", "--set", "URL="+origin)
}

// tries runs grotto, and returns all that it prints whether it fails or not.
func (u *user) tries(args ...string) string {
	output, _ := u.command("grotto", args...).CombinedOutput()
	return string(output)
}

// searchAtOnce runs some commands at once, each of which must print want.
func (u *user) searchAtOnce(plugin, want string) {
	var commands sync.WaitGroup
	for range 4 {
		commands.Go(func() { testenv.Holds(u, u.tries("search", "q", "--plugin", plugin), want) })
	}
	commands.Wait()
}

// homeFiles returns the text of the tokens' files, which must be private, and that of the home's others.
func (u *user) homeFiles() (tokens, others string) {
	testenv.OK(u, filepath.Walk(filepath.Join(u.dir, ".grotto"), func(path string, info fs.FileInfo, err error) error {
		data, _ := os.ReadFile(path)
		if !strings.Contains(path, "/.grotto/tokens") {
			others += string(data)
			return err
		}
		tokens += string(data)
		testenv.Equal(u, info.Mode().Perm()&0o077, 0)
		return err
	}))
	return tokens, others
}

// signIn runs plugin login, and does in the server's own pages what a user would.
func (u *user) signIn(args ...string) {
	login := u.command("grotto", append([]string{"plugin", "login"}, args...)...)
	output, err := login.StderrPipe()
	testenv.OK(u, err)
	testenv.OK(u, login.Start())
	defer login.Process.Kill() //nolint:errcheck // As a rule it has ended.
	var page string
	lines := bufio.NewScanner(output)
	for !strings.HasPrefix(page, "http") && lines.Scan() {
		page = strings.TrimSpace(lines.Text())
	}
	testenv.Holds(u, page, "code_challenge_method=S256")

	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar, Transport: &http.Transport{DialContext: testenv.Dial}}
	arrive := func(resp *http.Response, err error) (at, text string) {
		testenv.OK(u, err)
		defer resp.Body.Close()
		body, _ := io.ReadAll(resp.Body)
		return resp.Request.URL.String(), string(body)
	}
	asked, _ := url.Parse(page)
	_, text := arrive(browser.Get(asked.Query().Get("redirect_uri") + "?code=planted&state=guessed")) //nolint:bodyclose // arrive does.
	testenv.Holds(u, text, "not the answer")
	page, _ = arrive(browser.Get(page)) //nolint:bodyclose // arrive does.
	for _, form := range []url.Values{{"prompt": {"login"}, "login": {"user-1"}, "password": {"any"}}, {"prompt": {"consent"}}} {
		page, text = arrive(browser.PostForm(page, form)) //nolint:bodyclose // arrive does.
	}
	testenv.Holds(u, text, "go back to the terminal")
	var rest string
	for lines.Scan() {
		rest += lines.Text()
	}
	testenv.Holds(u, rest, "Signed in")
	testenv.OK(u, login.Wait())
}

func TestCredentialsAgainstARealOAuthServer(t *testing.T) {
	npm, address := testenv.NPM(t), testenv.FreeAddress(t)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	testenv.OK(t, err)
	keyPEM := string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
	u := newUser(t, "MACHINE=machine", "SIGNER=signer", "DESKTOP=desktop", "SECRET=hush: a/secret+with%marks", "PEM="+keyPEM)
	u.write("key.pem", keyPEM)
	server := u.command("node", filepath.Join(testenv.Root(), "testdata", "oauth-server.mjs"), npm, address, "key.pem")
	log := testenv.Start(t, server, address)
	add := func(name, credential string) { u.addClient(name, "http://"+address, "/api/me", credential) }

	add("machine", `"clientId": "MACHINE", "clientSecret": "SECRET", "scopes": ["read"]`)
	u.searchAtOnce("machine", "machine sent grottosecret")
	testenv.Equal(t, strings.Count(log(), "gave client_credentials"), 1)
	add("signer", `"clientId": "SIGNER", "privateKey": "PEM", "clientAuth": "jwt"`)
	testenv.Holds(t, u.tries("search", "q", "--plugin", "signer"), "signer sent grottosecret")

	add("desktop", `"clientId": "DESKTOP", "authUrl": "${URL}/auth?prompt=consent", "scopes": ["openid", "offline_access"]`)
	testenv.Holds(t, u.tries("search", "q", "--plugin", "desktop"), "grotto plugin login desktop")
	u.signIn("desktop")
	// This server revokes the whole sign-in if a refresh token is sent twice.
	testenv.Eventually(t, "the token has been refreshed twice", func() bool {
		u.searchAtOnce("desktop", "user-1 sent grottosecret")
		return t.Failed() || strings.Count(log(), "gave refresh_token") >= 2
	})
	testenv.Lacks(t, log(), "refused")

	add("greedy", `"clientId": "MACHINE", "clientSecret": "SECRET", "scopes": ["admin"]`)
	testenv.Holds(t, u.tries("search", "q", "--plugin", "greedy"), "400 invalid_scope", "check its scopes, which are admin")

	given := regexp.MustCompile(`gave \w+ (\S+) (\S*)`).FindAllStringSubmatch(log(), -1)
	latest := given[len(given)-1][2]
	tokens, others := u.homeFiles()
	testenv.Holds(t, tokens, latest)
	testenv.Holds(t, others, `"event":"token"`, "credential.login")
	testenv.Lacks(t, others, latest, given[0][1], "hush")
	u.run("grotto", "plugin", "logout", "desktop")
	testenv.Holds(t, u.tries("search", "q", "--plugin", "desktop"), "nobody has signed in")

	add("plain", `"clientId": "DESKTOP", "refreshToken": "UNSET", "scopes": ["openid", "offline_access"]`)
	testenv.Holds(t, u.tries("plugin", "login", "plain"), "--auth-url")
	u.signIn("plain", "--auth-url", "http://"+address+"/auth?prompt=consent")
	testenv.Holds(t, u.tries("search", "q", "--plugin", "plain"), "user-1 sent")

	// The next package of that name inherits no sign-in.
	u.signIn("desktop")
	u.run("grotto", "plugin", "remove", "desktop")
	u.run("grotto", "plugin", "add", "desktop", "--yes", "--set", "URL=http://"+address)
	testenv.Holds(t, u.tries("search", "q", "--plugin", "desktop"), "nobody has signed in")
}

// A command is killed with the token's lock held, and another just after it has stored a rotated token.
func TestKillLosesNoStoredToken(t *testing.T) {
	mux := http.NewServeMux()
	issuer := testenv.NewIssuer(mux)
	issuer.SetLife(-time.Second)
	var stallAt atomic.Value
	stalled := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if stallAt.CompareAndSwap(r.URL.Path, "") {
			_, _ = io.Copy(io.Discard, r.Body)
			stalled <- struct{}{}
			<-r.Context().Done()
			return
		}
		mux.ServeHTTP(w, r)
	}))
	defer server.Close()
	u := newUser(t, "ID="+testenv.ClientID, "SECRET="+testenv.ClientSecret, "REFRESH="+testenv.FirstRefreshToken)
	u.addClient("drive", server.URL, "/v1/me", `"clientId": "ID", "clientSecret": "SECRET", "refreshToken": "REFRESH"`)
	testenv.Equal(t, u.run("grotto", "search", "q", "--plugin", "drive"), "ok")
	for _, path := range []string{"/token", "/v1/me"} {
		stallAt.Store(path)
		doomed := u.command("grotto", "search", "q", "--plugin", "drive")
		testenv.OK(t, doomed.Start())
		<-stalled
		testenv.OK(t, doomed.Process.Kill())
		_ = doomed.Wait()
		testenv.Equal(t, u.run("grotto", "search", "q", "--plugin", "drive"), "ok")
	}
	tokens, _ := u.homeFiles()
	testenv.Holds(t, tokens, fmt.Sprint("hush-refresh-", issuer.Requests()))
}
