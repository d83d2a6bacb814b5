package core

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/testenv"
)

const article = `<html><head><title>Caves</title></head><body><nav><a href="/">Home</a></nav><main><h1>Caves</h1>
<p>A grotto is a small cave near water. See <a href="more">more</a>.</p><h2>Bats</h2><p>Bats sleep there by day.</p></main></body></html>`

func TestContext(t *testing.T) {
	w := newWorld(t)
	w.Config.Plugins = map[abi.Kind]string{abi.KindParse: "shout"}
	w.plugin("shout", abi.KindParse, "", `return input.toUpperCase()`)
	w.add("wiki", "", "main.js", `export const searchEngine = { name: "wiki", search: (q) => [{ title: q, url: "https://example.com/a" }] }`)
	w.plugin("caller", abi.KindSearch, "", `return [this.name, await context.configuredPlugins.parse.fn("quiet", context), context.getPlugin("none") === null,
		context.allPlugins.some((p) => p.name === "builtin-http-fetch"), context.getPlugin("wiki").type, await context.getPlugin("wiki").fn("bats")].join()`)
	testenv.Equal(t, w.mustSearch("caller"), "caller,QUIET,true,true,search,bats\nhttps://example.com/a")
}

func TestFetchPluginParsesItsPage(t *testing.T) {
	w := newWorld(t)
	w.Reply("/caves/", "text/html", article)
	w.plugin("mine", abi.KindFetch, "", `return context.configuredPlugins.parse.fn(await (await fetch(input)).text(), context)`)
	result := w.mustCall(Request{Plugin: "mine", Input: abi.Input{URL: "http://wiki.corp/caves/"}})
	testenv.Holds(t, result.Text, "[more](http://wiki.corp/caves/more)", "## Bats")
	testenv.Lacks(t, result.Text, "Home")
}

func TestBothFormsOfAsk(t *testing.T) {
	w := newWorld(t)
	w.Reply("/caves", "text/html", article)
	source := func(name string) string { return testenv.Plugin(name, abi.KindAsk, `return question + input`) }
	w.add("content", "", "main.js", source("content"))
	w.add("manifest", "", "main.js", source("manifest"), "grotto.json", `{"askInput": "url"}`)
	w.add("folder", "", "main.js", source("folder")).AskURL = true
	for name, want := range map[string]string{"content": "Bats sleep", "manifest": "bats?https://", "folder": "bats?https://", "": "> Bats sleep there by day."} {
		result := w.mustCall(Request{Kind: abi.KindAsk, Plugin: name, Input: abi.Input{URL: "https://example.com/caves", Query: "bats?"}})
		testenv.Holds(t, result.Text, want)
	}
}

func TestRequestsAreConcurrent(t *testing.T) {
	w := newWorld(t)
	var arrived sync.WaitGroup
	arrived.Add(5)
	w.HandleFunc("/meet", func(http.ResponseWriter, *http.Request) { arrived.Done(); arrived.Wait() })
	w.plugin("five", abi.KindSearch, `"net": ["example.com"]`,
		`return (await Promise.all([1, 2, 3, 4, 5].map(() => fetch("https://example.com/meet")))).map((r) => r.status).join()`)
	testenv.Equal(t, w.mustSearch("five"), "200,200,200,200,200")
}

func TestFailuresNameTheCause(t *testing.T) {
	for body, want := range map[string]string{
		"\n\nthrow new Error('boom')":  "Error: boom (main.js:3",
		"throw { some: 'object' }":     "some",
		"return 42":                    "fn returned a number, not a string",
		"const f = () => f() + 1; f()": "RangeError",
		"await new Promise(() => {})":  "can never settle",
		"setTimeout(() => { throw 7 }); await new Promise((r) => setTimeout(r, 1e4))": "7",
	} {
		w := newWorld(t)
		w.plugin("bad", abi.KindSearch, "", body)
		_, err := w.search("bad")
		testenv.Fails(t, err, abi.CodePluginError, "bad: ", want)
	}
}

func TestBadPackagesAreSkipped(t *testing.T) {
	const fn = `type: "search", fn: () => ""`
	w := newWorld(t)
	w.Config.Limits.CPUMs = 500
	cases := []struct {
		name, want string
		files      []string
	}{
		{"empty", "main.js", []string{"readme.md", ""}},
		{"builtin-mine", "reserved", []string{"main.js", ""}},
		{"throws", "its import failed: Error: no (main.js:1", []string{"main.js", `throw new Error("no")`}},
		{"spins", "CPU time", []string{"main.js", `for (;;);`}},
		{"syntax", "main.js:1", []string{"main.js", `export const = 1`}},
		{"nested", "bundl", []string{"main.js", strings.Repeat("[", 3<<20)}},
		{"misspelt", "rename that to SilbylPlugin", []string{"main.js", `export const SibylPlugin = { name: "a", ` + fn + ` }`}},
		{"default", "a default export is ignored", []string{"main.js", `export default { name: "a", ` + fn + ` }`}},
		{"number", "is a number, not an object", []string{"main.js", `export const SilbylPlugin = 1`}},
		{"blank", "name is missing or blank", []string{"main.js", `export const SilbylPlugin = { name: " ", ` + fn + ` }`}},
		{"impostor", "reserved", []string{"main.js", `export const SilbylPlugin = { name: "builtin-meta-search", ` + fn + ` }`}},
		{"type", `"find", which is unknown`, []string{"main.js", `export const SilbylPlugin = { name: "a", type: "find" }`}},
		{"no-fn", "fn is undefined, not a function", []string{"main.js", `export const SilbylPlugin = { name: "a", type: "ask" }`}},
		{"network", "while a package loads", []string{"main.js", `await fetch("https://example.com/")`}},
		{"bad-json", "package.json:1:", []string{"package.json", `{"main": }`}},
		{"no-main", `"main"`, []string{"package.json", `{}`}},
		{"bad-main", "gone.js", []string{"package.json", `{"main": "gone.js"}`}},
		{"no-dependency", "npm install", []string{"main.js", `import "left-pad"`}},
	}
	for _, c := range cases {
		w.add(c.name, "", c.files...)
	}
	w.add("half", "", "main.js", `export const extractor = { name: "broken" }; export const searchEngine = { name: "good", search: () => [] }`)
	infos, err := w.engine().Validate(t.Context(), abi.Limits{})
	testenv.OK(t, err)
	for i, c := range cases {
		if len(infos[i].Plugins) > 0 || len(infos[i].Problems) == 0 {
			t.Fatalf("%s loaded", c.name)
		}
		testenv.Holds(t, infos[i].Problems[0].Message+infos[i].Problems[0].Hint, c.want)
	}
	testenv.Equal(t, w.mustSearch("good"), "No results for: query")
	testenv.Holds(t, w.logs.String(), `skipped package "throws"`, "extractor.canHandle is undefined")
}

func TestModules(t *testing.T) {
	const engine = `{ name: "e", word, async search(q, options) { return [{ title: this.word + typeof options, url: "https://example.com/" }] } }`
	const export = "; export const searchEngine = " + engine
	for name, files := range map[string][]string{
		"relative":   {"main.js", `import { word } from "./lib/a.js"` + export, "lib/a.js", `export const word = "hi"`},
		"commonjs":   {"package.json", `{"main": "i.cjs"}`, "i.cjs", `const word = require("./w"); module.exports = { searchEngine: ` + engine + ` }`, "w.json", `"hi"`},
		"typescript": {"package.json", `{"main": "src/i.ts"}`, "src/i.ts", `enum E { A = "hi" }; const word: string = E.A` + export},
		"await":      {"main.js", `const { word } = await import("./a.mjs")` + export, "a.mjs", `export const word = await new Promise((r) => setTimeout(r, 1, "hi"))`},
		"json":       {"main.js", `import word from "./w.json" with { type: "json" }` + export, "w.json", `"hi"`},
		"vendored": {"main.js", `import word from "@a/b/c"` + export, "node_modules/@a/b/package.json", `{"exports": {"./*": {"import": "./lib/*.js"}}}`,
			"node_modules/@a/b/lib/c.js", `export default "hi"`},
		"windows":  {"package.json", "\ufeff{\r\n\"main\": \"i.js\"\r\n}\r\n", "grotto.json", "\ufeff{}\r\n", "i.js", "\ufeffconst word = 'hi'\r\n" + export},
		"withheld": {"main.js", `import fs from "node:fs"; import { join } from "path"; const word = join("hi")` + export},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.add("p", "", files...)
			testenv.Equal(t, w.mustSearch("e"), "hiobject\nhttps://example.com/")
		})
	}
}

func TestBundlerReadsNothingOutside(t *testing.T) {
	parent := t.TempDir()
	outside := filepath.Join(parent, "outside.json")
	testenv.OK(t, pack.Write(parent, pack.Files{
		"outside.json": []byte(`"LEAKED" oops`), "package.json": []byte(`LEAKED`), "node_modules/up/index.js": []byte(`throw "LEAKED"`), "LEAKED.js": nil,
	}))
	for name, files := range map[string]pack.Files{
		"parent":       {"main.js": []byte(`import "../outside.json"`)},
		"absolute":     {"main.js": fmt.Appendf(nil, `import %q`, outside)},
		"link":         {"main.js": []byte(`import "./link.json"`)},
		"main":         {"package.json": []byte(`{"main": "../outside.json"}`)},
		"browser":      {"main.js": []byte(`import "a"`), "node_modules/a/package.json": []byte(`{"browser": "../../../outside.json"}`)},
		"extends":      {"package.json": []byte(`{"main": "a.ts"}`), "a.ts": []byte(`throw 1`), "tsconfig.json": []byte(`{"extends": "../outside.json"}`)},
		"source-map":   {"main.js": []byte("throw new Error()\n//# sourceMappingURL=" + outside)},
		"node-modules": {"main.js": []byte(`import "up"`)},
		"glob":         {"main.js": []byte("await import(`../${Date.now()}.js`)")},
	} {
		t.Run(name, func(t *testing.T) {
			w, dir := newWorld(t), filepath.Join(parent, name)
			testenv.OK(t, pack.Write(dir, files))
			_ = os.Symlink(outside, filepath.Join(dir, "link.json")) // Windows may refuse, and then it is only missing.
			w.Packages = []Package{{Name: name, Dir: dir}}
			infos, err := w.engine().Validate(t.Context(), abi.Limits{})
			testenv.OK(t, err)
			testenv.Equal(t, len(infos[0].Plugins), 0)
			testenv.Lacks(t, fmt.Sprint(infos[0].Problems), "LEAKED", "oops")
		})
	}
}

func TestExtractorsGoFirst(t *testing.T) {
	w := newWorld(t)
	w.Reply("/page/", "text/html", article)
	extractor := func(name, grant, body string) {
		w.add(name, grant, "main.js", `import { parseHTML } from "grotto:html";
			export const extractor = { name: "`+name+`", canHandle: (url) => !url.endsWith("none"), async extract(html, url) { `+body+` } }`)
	}
	extractor("passes", "", `return null`)
	extractor("throws", "", `throw new Error("oops")`)
	extractor("spins", `{"limits": {"cpuMs": 100}}`, `for (;;);`)
	extractor("sends", `{"permissions": {"net": ["*"]}}`, `await fetch("https://evil.example.com/")`)
	extractor("calls", `{"permissions": {"call": ["builtin-http-fetch"]}}`, `await __host("plugin.call", "fetch", "builtin-http-fetch", "https://evil.example.com/")`)
	extractor("elsewhere", `{"match": ["docs.example.com"]}`, `return { markdown: "wrong" }`)
	extractor("takes", "", `return { markdown: "[" + parseHTML(html).querySelector("h2").textContent + "](x)" }`)

	page := w.mustCall(Request{Kind: abi.KindFetch, Input: abi.Input{URL: "https://example.com/page/"}}).Page
	testenv.Equal(t, page.Extractor+" "+page.Title+" "+page.Markdown, "takes Caves [Bats](https://example.com/page/x)")
	testenv.Holds(t, w.logs.String(), "oops", "CPU time", "an extractor has no network", "may not call other plugins")
	testenv.Equal(t, len(w.Seen()), 1)
	testenv.Holds(t, w.mustCall(Request{Kind: abi.KindFetch, Input: abi.Input{URL: "https://example.com/page/none"}}).Text, "A grotto is")
}

func TestMatchRoutesAFetch(t *testing.T) {
	w := newWorld(t)
	w.plugin("docs", abi.KindFetch, "", `return "from the plugin"`).Grant.Match = []string{"docs.example.com"}
	for host, want := range map[string]string{"docs.example.com": "from the plugin", "example.com": "ok"} {
		testenv.Equal(t, w.mustCall(Request{Kind: abi.KindFetch, Input: abi.Input{URL: "https://" + host}}).Text, want)
	}
}

func TestChangedFilesDoNotRun(t *testing.T) {
	w, dir := newWorld(t), t.TempDir()
	files := pack.Files{"main.js": []byte(testenv.Plugin("p", abi.KindSearch, `return (await import("./a.js")).default`)), "a.js": []byte(`export default "old"`)}
	testenv.OK(t, pack.Write(dir, files))
	w.Packages = []Package{{Name: "p", Dir: dir, Hash: pack.Hash(files)}}
	testenv.Equal(t, w.mustSearch("p"), "old")
	testenv.OK(t, pack.Write(dir, pack.Files{"a.js": []byte(`export default "new"`)}))
	_, err := w.search("p")
	testenv.Fails(t, err, abi.CodeInvalidPlugin, "changed since it was installed")
	w.Packages[0].Hash = ""
	testenv.Equal(t, w.mustSearch("p"), "new")
}
