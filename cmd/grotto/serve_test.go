//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	json "github.com/go-json-experiment/json/v1"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/local/auditlog"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/reply"
	"github.com/grotto-run/grotto/internal/testenv"
)

// A user runs real grotto processes in a home of their own.
type user struct {
	*testing.T
	dir string
	env []string
}

func newUser(t *testing.T, variables ...string) *user {
	dir := t.TempDir()
	return &user{t, dir, append(emptyHome(dir), variables...)}
}

func (u *user) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = u.dir, u.env
	return command
}

func (u *user) run(program string, args ...string) string {
	u.Helper()
	var problems strings.Builder
	command := u.command(program, args...)
	command.Stderr = &problems
	output, err := command.Output()
	if err != nil {
		u.Fatalf("%s %q: %v\n%s%s", program, args, err, output, &problems)
	}
	return strings.TrimSpace(string(output))
}

func (u *user) write(path, content string) {
	testenv.OK(u, pack.Write(u.dir, pack.Files{path: []byte(content)}))
}

type running struct {
	*exec.Cmd
	url, token string
	log        func() string
}

func (u *user) serve(token string, args ...string) running {
	address := testenv.FreeAddress(u)
	command := u.command("grotto", append([]string{"serve", "--addr", address}, args...)...)
	return running{command, "http://" + address, token, testenv.Start(u, command, address)}
}

// do returns status 0 if there was no answer.
func (r running) do(line, body string) (status int, reply string) {
	method, path, _ := strings.Cut(line, " ")
	req, _ := http.NewRequest(method, r.url+path, strings.NewReader(body))
	req.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + r.token}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	data, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(data)
}

func (r running) succeeds(line, body string) bool {
	status, _ := r.do(line, body)
	return status == http.StatusOK
}

const anyArgs = `{"args": ["q"]}`

func TestServeFollowsTheHome(t *testing.T) {
	u := newUser(t, "GROTTO_API_TOKEN=own-token")
	server := u.serve("own-token")
	becomes := func(want string) {
		t.Helper()
		testenv.Eventually(t, "the reply holds "+want, func() bool {
			_, reply := server.do("POST /v1/call/p", anyArgs)
			return strings.Contains(reply, want)
		})
	}
	becomes("not_found")
	u.write(".grotto/plugins/broken/main.js", "throw 1")
	u.write(".grotto/plugins/p/main.js", `import word from "./word.js";`+testenv.Plugin("p", abi.KindSearch, `return word + process.env.HOME`))
	for _, word := range []string{"first", "second"} {
		u.write(".grotto/plugins/p/word.js", `export default "`+word+`"`)
		becomes(word + "undefined")
	}
	u.run("grotto", "plugin", "grant", "p", "--env", "HOME", "--yes")
	becomes("second/")
	u.write(".grotto/config.json", "{")
	becomes("unavailable")
	u.write(".grotto/config.json", "{}")
	u.run("grotto", "plugin", "remove", "p")
	becomes("not_found")

	_, refusal := server.do("PUT /v1/config", "{}")
	testenv.Holds(t, refusal, "--multi-tenant")
	_, audit := server.do("GET /v1/audit?plugin=p&limit=1", "")
	testenv.Holds(t, audit, `"event":"revoke"`, `"next"`)
	server.token = "another"
	becomes("unauthorized")
	testenv.Holds(t, server.log(), `"request_id":"`, `"route":"POST /v1/call/{plugin}"`)
	testenv.Lacks(t, server.log(), "own-token")
}

func TestServeDrains(t *testing.T) {
	arrived, gate := make(chan struct{}), make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		close(arrived)
		<-gate
		fmt.Fprint(w, "late")
	}))
	defer slow.Close()
	u := newUser(t)
	u.write(".grotto/config.json", `{"lan": ["`+slow.URL+`"]}`)
	server, answered := u.serve(""), make(chan string)
	go func() {
		_, reply := server.do("POST /v1/fetch", `{"url": "`+slow.URL+`"}`)
		answered <- reply
	}()
	<-arrived
	testenv.OK(t, server.Process.Signal(syscall.SIGTERM))
	testenv.Eventually(t, "it is not ready", func() bool { return !server.succeeds("GET /ready", "") })
	close(gate)
	testenv.Holds(t, <-answered, `"markdown":"late"`)
	testenv.OK(t, server.Wait())
}

// TestKillLosesNothing kills one of two servers under load, and asks the other for all that the first acknowledged.
func TestKillLosesNothing(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, location string) {
		u := newUser(t, "GROTTO_DATABASE="+location)
		token := u.run("grotto", "tenant", "add", "acme")
		u.run("grotto", "tenant", "limits", "acme", "--rate", "100000", "--cpu-per-minute", "1h")
		victim, survivor := u.serve(token, "--multi-tenant"), u.serve(token, "--multi-tenant")
		archive := func(name string) string {
			return string(testenv.Archive(map[string]string{"main.js": testenv.Plugin(name, abi.KindSearch, `return "ran"`)}))
		}
		testenv.Equal(t, victim.succeeds("PUT /v1/plugins/called", archive("called")), true)

		var calls, uploads, grants atomic.Int64
		var load sync.WaitGroup
		for range 8 {
			load.Go(func() {
				for victim.succeeds("POST /v1/call/called", anyArgs) {
					calls.Add(1)
				}
			})
		}
		load.Go(func() {
			for name := "p0"; victim.succeeds("PUT /v1/plugins/"+name, archive(name)); name = fmt.Sprint("p", uploads.Load()) {
				if uploads.Add(1); victim.succeeds("POST /v1/plugins/"+name+"/grant", `{"permissions": {"net": ["example.com"]}}`) {
					grants.Add(1)
				}
			}
		})
		testenv.Eventually(t, "there is load", func() bool { return calls.Load() > 200 && grants.Load() > 2 })
		testenv.OK(t, victim.Process.Kill())
		load.Wait()

		for _, server := range []running{survivor, u.serve(token, "--multi-tenant")} {
			var listing reply.Listing
			_, text := server.do("GET /v1/plugins", "")
			testenv.OK(t, json.Unmarshal([]byte(text), &listing))
			recorded := 0
			for page := (auditlog.Page{}); recorded == 0 || page.Next != 0; recorded += len(page.Records) {
				_, text := server.do(fmt.Sprint("GET /v1/audit?plugin=called&limit=1000&before=", page.Next), "")
				page = auditlog.Page{}
				testenv.OK(t, json.Unmarshal([]byte(text), &page))
				testenv.Holds(t, text, `"event":"call"`)
			}
			stored, granted := len(listing.Packages)-1, strings.Count(text, `"net":["example.com"]`)
			if stored < int(uploads.Load()) || granted < int(grants.Load()) || recorded < int(calls.Load()) {
				t.Errorf("kept %d of %d uploads, %d of %d grants, %d of %d records", stored, uploads.Load(), granted, grants.Load(), recorded, calls.Load())
			}
			testenv.Equal(t, server.succeeds("POST /v1/call/p0", anyArgs), true)
		}
	})
}

func TestMCPWithTheReferenceClient(t *testing.T) {
	npm, host := testenv.NPM(t), site(t)
	u := newUser(t)
	u.write(".grotto/config.json", `{"engines": [], "lan": ["http://`+host+`"]}`)
	u.write(".grotto/plugins/notes/main.js", `export const searchEngine = { name: "notes", search: (title) => [{ title, url: "https://example.com/" }] }`)
	u.write(".grotto/plugins/slow/main.js", testenv.Plugin("slow", abi.KindSearch, `await new Promise((r) => setTimeout(r, 1e6))`))
	script, err := os.ReadFile(filepath.Join(testenv.Root(), "testdata", "mcp-client.mjs"))
	testenv.OK(t, err)
	u.write("client.mjs", string(script))
	testenv.OK(t, os.Symlink(filepath.Join(npm, "node_modules"), filepath.Join(u.dir, "node_modules")))
	u.env = append(u.env, "GROTTO_API_TOKEN=own-token")
	for _, transport := range []string{"stdio", u.serve("own-token").url + "/mcp"} {
		testenv.Equal(t, u.run("node", "client.mjs", transport, "http://"+host+"/page.html"), "ok")
	}
}

func TestInterruptStopsASpinningPlugin(t *testing.T) {
	u := newUser(t)
	u.write("p/main.js", testenv.Plugin("p", abi.KindSearch, `console.log("begun"); for (;;);`))
	command := u.command("grotto", "run", "p", "q", "--cpu", "1h", "--timeout", "1h")
	pipe, err := command.StderrPipe()
	testenv.OK(t, err)
	testenv.OK(t, command.Start())
	console := bufio.NewReader(pipe)
	begun, _ := console.ReadString('\n')
	testenv.OK(t, command.Process.Signal(os.Interrupt))
	rest, _ := io.ReadAll(console)
	testenv.Holds(t, begun+string(rest), "begun", "cancelled")
	testenv.Equal(t, fmt.Sprint(command.Wait()), "exit status 1")
}
