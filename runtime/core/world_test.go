package core

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime/internal/kit/web"
)

// The values of the variables that every world has.
const (
	keyValue   = "sk-live/9f+8e7d6c5b4a"
	plainValue = "plain-setting-value"
)

var testPool = sync.OnceValue(func() *Pool { return NewPool(PoolOptions{CacheDir: testenv.CacheDir()}) })

// A world is an engine on a make-believe internet, with all that it logs and audits.
type world struct {
	testing.TB
	*testenv.Internet
	Options

	mu      sync.Mutex
	records []abi.Record
	logs    strings.Builder
}

func newWorld(t testing.TB) *world {
	w := &world{TB: t, Internet: testenv.NewInternet(t)}
	w.Options = Options{
		Pool: testPool(), Resolve: w.Internet.Resolve, Dial: w.Internet.Dial,
		Config: abi.Config{CAFile: w.CAFile, Variables: []abi.Variable{{Name: "KEY", Value: keyValue}, {Name: "PLAIN", Value: plainValue}}},
		Audit: func(_ context.Context, record abi.Record) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.records = append(w.records, record)
		},
	}
	w.Reply("/", "text/plain", "ok")
	w.HandleFunc("/redirect", func(rw http.ResponseWriter, r *http.Request) {
		http.Redirect(rw, r, r.FormValue("to"), http.StatusTemporaryRedirect)
	})
	return w
}

// add adds a package. Its grant is in a manifest's JSON, and its files are names and contents in turn.
func (w *world) add(name, grant string, files ...string) *Package {
	contents := pack.Files{}
	for i := 0; i < len(files); i += 2 {
		contents[files[i]] = []byte(files[i+1])
	}
	p := Package{Name: name, Hash: pack.Hash(contents), Open: func(context.Context) (map[string][]byte, error) { return contents, nil }}
	if grant != "" {
		testenv.OK(w, json.Unmarshal([]byte(grant), &p.Grant))
	}
	w.Packages = append(w.Packages, p)
	return &w.Packages[len(w.Packages)-1]
}

// plugin adds a package of one plugin. Its permissions are the members of a JSON object.
func (w *world) plugin(name string, kind abi.Kind, permissions, body string) *Package {
	return w.add(name, `{"permissions": {`+permissions+`}}`, "main.js", testenv.Plugin(name, kind, body))
}

func (w *world) engine() *Engine {
	engine, err := NewWithKit(w.Options, web.Kit())
	testenv.OK(w, err)
	w.Cleanup(func() { engine.Close() })
	return engine
}

func (w *world) call(request Request) (Result, error) {
	request.Log = func(message Message) { fmt.Fprintln(&w.logs, message.Plugin, message.Text) }
	return w.engine().Call(w.Context(), request)
}

// search calls a plugin with a query.
func (w *world) search(name string) (string, error) {
	result, err := w.call(Request{Plugin: name, Input: abi.Input{Query: "query"}})
	return result.Text, err
}

func (w *world) mustSearch(name string) string {
	w.Helper()
	text, err := w.search(name)
	testenv.OK(w, err)
	return text
}

func (w *world) mustCall(request Request) Result {
	w.Helper()
	result, err := w.call(request)
	testenv.OK(w, err)
	return result
}

func (w *world) audit() string {
	text, err := json.Marshal(w.records)
	testenv.OK(w, err)
	return string(text)
}
