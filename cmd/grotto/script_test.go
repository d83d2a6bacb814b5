package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/testenv"
)

// TestMain puts a grotto on the PATH that can reach only loopback. With TEST_TERMINAL set, it takes its streams for a terminal.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"grotto": func() {
		console := term.Standard()
		if os.Getenv("TEST_TERMINAL") != "" {
			console.IsTerminal = func(any) bool { return true }
		}
		os.Exit(run(&app{console: console, resolve: testenv.Resolve, dial: testenv.Dial}, os.Args[1:]))
	}})
}

// emptyHome returns the variables of a user who has never run grotto, but for its cache.
func emptyHome(dir string) []string {
	return []string{
		"HOME=" + dir, "USERPROFILE=" + dir, "GROTTO_CACHE_DIR=" + testenv.CacheDir(), "PATH=" + os.Getenv("PATH"),
		"GROTTO_SECRET_KEY=" + strings.Repeat("ab", 32), "GORACE=atexit_sleep_ms=0",
	}
}

// site serves the example page, a token, and a wiki whose token is wiki-token. It returns its host and port.
func site(t *testing.T) string {
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir(filepath.Join(testenv.Root(), "examples"))))
	mux.HandleFunc("/token.json", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"access_token": "hush/minted"}`)
	})
	mux.HandleFunc("/rest/api/search", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer wiki-token" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, `{"results": [{"title": "Holiday policy", "url": "/holiday", "excerpt": "Ask two weeks ahead."}]}`)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// TestScripts runs testdata/script. A script has $SITE, $EXAMPLES, and these commands:
//
//	commit DIR   commits all of a folder, which becomes a repository if it is none
//	expand FILE  replaces each ${VARIABLE} in a file
//	paste        runs the first grotto command in the last standard error, with --yes
func TestScripts(t *testing.T) {
	host := site(t)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join(testenv.Root(), "testdata", "script"),
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, emptyHome(env.WorkDir)...), "SITE="+host, "EXAMPLES="+filepath.Join(testenv.Root(), "examples"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"commit": commit, "expand": expand, "paste": paste},
	})
}

func commit(ts *testscript.TestScript, _ bool, args []string) {
	_, _ = git.PlainInit(ts.MkAbs(args[0]), false) // It may be one already.
	repository, err := git.PlainOpen(ts.MkAbs(args[0]))
	ts.Check(err)
	tree, err := repository.Worktree()
	ts.Check(err)
	ts.Check(tree.AddWithOptions(&git.AddOptions{All: true}))
	hash, err := tree.Commit("A change", &git.CommitOptions{Author: &object.Signature{Name: "test", When: time.Now()}})
	ts.Check(err)
	ts.Setenv("COMMIT", hash.String())
}

func expand(ts *testscript.TestScript, _ bool, args []string) {
	text := strings.NewReplacer("${SITE}", ts.Getenv("SITE"), "${WORK}", filepath.ToSlash(ts.Getenv("WORK"))).Replace(ts.ReadFile(args[0]))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
}

func paste(ts *testscript.TestScript, _ bool, _ []string) {
	for line := range strings.Lines(ts.ReadFile("stderr")) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "grotto ") {
			ts.Check(ts.Exec("sh", "-c", line+" --yes"))
			return
		}
	}
	ts.Fatalf("no command was suggested")
}
