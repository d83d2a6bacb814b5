//go:build unix

package main

import (
	"bytes"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// A gitUser has a repository named repo, whose plugin p returns a word.
type gitUser struct {
	*user
	program string
}

func newGitUser(t *testing.T) gitUser {
	u := gitUser{newUser(t), testenv.Program(t, "git")}
	u.run(u.program, "init", "--initial-branch=trunk", "repo")
	return u
}

func (u gitUser) git(args ...string) string {
	u.Helper()
	settings := []string{"-C", "repo", "-c", "user.name=test", "-c", "user.email=test@example.com"}
	return u.run(u.program, append(settings, args...)...)
}

// commit makes the plugin return a word, and returns the commit's id.
func (u gitUser) commit(word string) string {
	u.write("repo/main.js", testenv.Plugin("p", abi.KindSearch, `return "`+word+`"`))
	u.git("add", ".")
	u.git("commit", "--message", word)
	return u.git("rev-parse", "HEAD")
}

// host serves the repository with git's own server, to the requests that admit does not
// answer itself. It returns the server's host and port, and makes grotto trust it.
func (u gitUser) host(admit func(http.ResponseWriter, *http.Request) bool) string {
	backend := &cgi.Handler{
		Path: u.program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + u.dir, "GIT_HTTP_EXPORT_ALL=1"},
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if admit == nil || admit(w, r) {
			backend.ServeHTTP(w, r)
		}
	}))
	u.Cleanup(server.Close)
	u.write(".grotto/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	u.write(".grotto/config.json", `{"caFile": "ca.pem"}`)
	return server.Listener.Addr().String()
}

// word returns what the installed plugin does.
func (u gitUser) word() string { return u.run("grotto", "search", "q", "--plugin", "p") }

// refusal returns the output of a grotto command that must fail.
func (u gitUser) refusal(args ...string) string {
	u.Helper()
	output, err := u.command("grotto", args...).CombinedOutput()
	if err == nil {
		u.Fatalf("grotto %q succeeded:\n%s", args, output)
	}
	return string(output)
}

func tokenVariableOf(host string) string {
	return "GROTTO_GIT_TOKEN_" + strings.NewReplacer(".", "_", ":", "_").Replace(host)
}

// The server wants multi_ack, as Azure DevOps does.
func TestAddOverHTTPS(t *testing.T) {
	u := newGitUser(t)
	commits := map[string]string{}
	for _, word := range []string{"first", "tagged", "latest"} {
		commits[word] = u.commit(word)
	}
	u.git("tag", "--annotate", "--message", "A tag", "v1", commits["tagged"])
	// No branch may stand in for the tag or the commit that has its name.
	short, gone := commits["first"][:10], strings.Repeat("a", 40)
	for _, name := range []string{"v1", short, commits["first"], gone} {
		u.git("branch", name, "trunk")
	}
	address := "https://" + u.host(func(w http.ResponseWriter, r *http.Request) bool {
		body, _ := io.ReadAll(r.Body) // A body that is cut short lacks the word too.
		r.Body = io.NopCloser(bytes.NewReader(body))
		if r.Method == http.MethodPost && !bytes.Contains(body, []byte("multi_ack")) {
			http.Error(w, "TF401041: Clients must support multi-ack.", http.StatusBadRequest)
			return false
		}
		return true
	}) + "/repo"

	for ref, want := range map[string]string{
		"": "latest", "trunk": "latest", "v1": "tagged", short: "first", commits["first"]: "first",
	} {
		u.run("grotto", "plugin", "add", address, "--ref", ref, "--yes")
		testenv.Equal(t, u.word(), want)
		testenv.Holds(t, u.run("cat", ".grotto/grotto.lock"), commits[want])
		u.run("grotto", "plugin", "remove", "repo")
	}
	testenv.Holds(t, u.refusal("plugin", "add", address, "--ref", gone, "--yes"), "has no commit")
}

func TestUpdateFromAPrivateRepository(t *testing.T) {
	u := newGitUser(t)
	u.commit("first")
	var refused atomic.Int32
	host := u.host(func(w http.ResponseWriter, r *http.Request) bool {
		switch _, token, _ := r.BasicAuth(); token {
		case "hush":
			return true
		case "echoed":
			http.Error(w, "no such token: "+token, http.StatusInternalServerError)
		default:
			refused.Add(1)
			w.WriteHeader(http.StatusUnauthorized)
		}
		return false
	})
	u.run("grotto", "plugin", "add", "https://me:hush@"+host+"/repo", "--ref", "trunk", "--yes")
	u.commit("second")
	update, variable := []string{"plugin", "update", "repo", "--yes"}, tokenVariableOf(host)

	u.env = append(u.env, "GROTTO_GIT_TOKEN_GITHUB_COM=hush")
	testenv.Holds(t, u.refusal(update...), "needs a login", "set "+variable)
	u.env = append(u.env, variable+"=expired")
	testenv.Holds(t, u.refusal(update...), "the token in "+variable)
	testenv.Equal(t, refused.Load(), 2)
	u.env = append(u.env, variable+"=echoed")
	testenv.Lacks(t, u.refusal(update...), "echoed")

	u.env = append(u.env, variable+"=hush")
	u.run("grotto", update...)
	testenv.Equal(t, u.word(), "second")
	stored, _ := u.command("grep", "-r", "hush", ".grotto").Output() // It fails if it finds nothing.
	testenv.Equal(t, string(stored), "")
}

func TestTokenFollowsNoRedirect(t *testing.T) {
	u := newGitUser(t)
	u.commit("moved")
	var tokens atomic.Int32
	count := func(_ http.ResponseWriter, r *http.Request) bool {
		tokens.Add(int32(len(r.Header.Values("Authorization"))))
		return true
	}
	plain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { count(w, r) }))
	defer plain.Close()
	targets := map[string]string{"/plain/info/refs": plain.URL, "/repo/info/refs": "https://" + u.host(count)}
	host := u.host(func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, targets[r.URL.Path]+r.URL.RequestURI(), http.StatusFound)
		return false
	})
	u.env = append(u.env, tokenVariableOf(host)+"=hush")
	testenv.Holds(t, u.refusal("plugin", "add", "https://"+host+"/plain", "--yes"), "changes scheme")
	u.run("grotto", "plugin", "add", "https://"+host+"/repo", "--yes")
	testenv.Equal(t, u.word(), "moved")
	testenv.Equal(t, tokens.Load(), 0)
}
