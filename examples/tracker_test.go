package examples

import (
	"io"
	"net/http"
	"os"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime"
)

func TestTracker(t *testing.T) {
	const issue = `{"number": 7, "title": "Slow", "state": "open", "html_url": "https://github.com/a/b/issues/7", "body": null}`
	web := testenv.NewInternet(t)
	for route, reply := range map[string]string{
		"GET api.github.com/search/issues":               `{"total_count": 1, "items": [` + issue + `]}`,
		"GET api.github.com/repos/a/b/issues/7":          issue,
		"GET api.github.com/repos/a/b/issues/7/comments": `[{"user": {"login": "c"}, "body": "Seen too."}]`,
		"POST api.github.com/repos/a/b/issues":           issue,
	} {
		web.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer the-real-token" {
				w.WriteHeader(http.StatusUnauthorized)
			}
			_, _ = io.WriteString(w, reply)
		})
	}
	data, err := os.ReadFile("plugins/tracker/grotto.json")
	testenv.OK(t, err)
	manifest, err := policy.ParseManifest(data)
	testenv.OK(t, err)
	pool := runtime.NewPool(runtime.PoolOptions{CacheDir: testenv.CacheDir()})
	defer pool.Close()
	engine, err := runtime.New(runtime.Options{
		Packages: []runtime.Package{{Name: "tracker", Dir: "plugins/tracker", Grant: policy.Asked(manifest), AllTools: true}},
		Config:   abi.Config{CAFile: web.CAFile, Variables: []abi.Variable{{Name: "GITHUB_TOKEN", Value: "the-real-token"}}},
		Pool:     pool, Resolve: web.Resolve, Dial: web.Dial,
	})
	testenv.OK(t, err)
	defer engine.Close()

	for _, c := range []struct{ tool, input, want string }{
		{"tracker_find_issues", `{"repo": "a/b", "words": "slow"}`, `{"total":1,"issues":[{"number":7,`},
		{"tracker_read_issue", `{"repo": "a/b", "number": 7}`, `"body":"","comments":[{"author":"c","body":"Seen too."}]`},
		{"tracker_open_issue", `{"repo": "a/b", "title": "Slow"}`, `"url":"https://github.com/a/b/issues/7"`},
	} {
		result, err := engine.Call(t.Context(), runtime.Request{Plugin: c.tool, Input: abi.Input{JSON: c.input}})
		testenv.OK(t, err)
		testenv.Holds(t, result.Text, c.want)
	}
}
