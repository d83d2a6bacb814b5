package builtin_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime"
)

var pool = sync.OnceValue(func() *runtime.Pool {
	return runtime.NewPool(runtime.PoolOptions{CacheDir: testenv.CacheDir()})
})

// A rig is an engine whose every service is at https://api.example.com, on a make-believe internet.
type rig struct {
	*testing.T
	*testenv.Internet
	options   runtime.Options
	variables map[string]string
	engine    *runtime.Engine
	warnings  string
}

func newRig(t *testing.T, variables ...string) *rig {
	r := &rig{T: t, Internet: testenv.NewInternet(t), variables: map[string]string{}}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		r.variables[name] = value
	}
	r.options = runtime.Options{
		Pool: pool(), Resolve: r.Resolve, Dial: r.Dial, Config: abi.Config{CAFile: r.CAFile}, LookupEnv: r.lookup,
	}
	return r
}

func (r *rig) lookup(name string) (string, bool) {
	switch value, isSet := r.variables[name]; {
	case isSet:
		return value, true
	case strings.HasSuffix(name, "_URL"):
		return "https://api.example.com", true
	case strings.HasSuffix(name, "_KEY"), strings.HasSuffix(name, "_ZONE"):
		return "my-" + name, true
	}
	return "", false
}

// An answer is a fake's reply. Its headers are names and values in turn.
type answer struct {
	status  int
	body    string
	headers []string
}

// answer gives each answer in turn, and then the last for ever.
func (r *rig) answer(answers ...answer) {
	r.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		next := answers[min(len(r.Seen()), len(answers))-1]
		for i := 0; i < len(next.headers); i += 2 {
			w.Header().Set(next.headers[i], next.headers[i+1])
		}
		w.WriteHeader(max(next.status, http.StatusOK))
		_, _ = io.WriteString(w, next.body)
	})
}

// sent returns the first request, with its headers and body, as text.
func (r *rig) sent() string {
	first := r.Seen()[0]
	var text strings.Builder
	_ = first.Header.Write(&text)
	return first.Method + " " + first.URI + "\n" + text.String() + first.Body
}

// addEngine adds a package whose engine's search has the given body, and the parameters query and options.
func (r *rig) addEngine(name, body string) {
	r.addPackage(name, `export const searchEngine = { name: "`+name+`", async search(query, options) { `+body+` } }`)
}

// addPackage adds a package of one file, with no grant.
func (r *rig) addPackage(name, source string) {
	files := pack.Files{"main.js": []byte(source)}
	r.options.Packages = append(r.options.Packages, runtime.Package{
		Name: name, Hash: pack.Hash(files), Open: func(context.Context) (map[string][]byte, error) { return files, nil },
	})
}

func (r *rig) call(plugin string, in abi.Input) (runtime.Result, error) {
	if r.engine == nil {
		var err error
		r.engine, err = runtime.New(r.options)
		testenv.OK(r, err)
		r.Cleanup(func() { r.engine.Close() })
	}
	log := func(message runtime.Message) { r.warnings += message.Text + "\n" }
	return r.engine.Call(r.Context(), runtime.Request{Plugin: plugin, Input: in, Log: log})
}

func (r *rig) mustCall(plugin string, in abi.Input) runtime.Result {
	r.Helper()
	result, err := r.call(plugin, in)
	testenv.OK(r, err)
	return result
}
