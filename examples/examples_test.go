// Package examples holds example plugins, a program that embeds grotto, and a deployment.
package examples

import (
	"os"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime"
)

func TestPlugins(t *testing.T) {
	page, err := os.ReadFile("page.html")
	testenv.OK(t, err)
	web := testenv.NewInternet(t)
	web.Reply("api.github.com/search/repositories", "application/json", `{"items": [{"full_name": "a/b", "html_url": "https://github.com/a/b", "description": null}]}`)
	web.Reply("raw.githubusercontent.com/a/b/main/go.mod", "text/plain", "module b")
	web.Reply("wiki.corp/rest/api/search", "application/json", `{"results": [{"title": "Leave", "url": "/leave", "excerpt": "Ask early."}]}`)

	pool := runtime.NewPool(runtime.PoolOptions{CacheDir: testenv.CacheDir()})
	defer pool.Close()
	options := runtime.Options{Pool: pool, Resolve: web.Resolve, Dial: web.Dial, Config: abi.Config{CAFile: web.CAFile}}
	options.Packages, _ = runtime.Discover("plugins")
	for i, p := range options.Packages {
		if data, err := os.ReadFile(p.Dir + "/grotto.json"); err == nil {
			manifest, err := policy.ParseManifest(data)
			testenv.OK(t, err)
			options.Packages[i].Grant = policy.Asked(manifest)
		}
	}
	engine, err := runtime.New(options)
	testenv.OK(t, err)
	defer engine.Close()

	in := abi.Input{Query: "how long does the dough rest", Content: string(page), URL: "https://github.com/a/b/blob/main/go.mod"}
	want := map[string]string{
		"outline": "- Flatbread\n  - The dough\n  - Cooking", "github-search": "a/b\nhttps://github.com/a/b", "github-raw": "module b",
		"figures": "Let the dough rest for 30 minutes", "wiki": "Leave\nhttp://wiki.corp:8090/leave\nAsk early.", "recipe": "- 5 g salt\n\n1. Knead",
	}
	// The tracker has a test of its own.
	testenv.Equal(t, len(options.Packages), len(want)+1)
	for name, text := range want {
		result, err := engine.Call(t.Context(), runtime.Request{Plugin: name, Input: in})
		testenv.OK(t, err)
		testenv.Holds(t, result.Text, text)
	}
}
