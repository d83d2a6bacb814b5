package core

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/memstore"
	"github.com/grotto-run/grotto/internal/testenv"
)

const oneMiB = `"storage": {"maxMiB": 1}`

// storing adds a package that has storage in scope, and runs its input as the body of a function.
func (w *world) storing(name string, of abi.Kind, permissions string) *Package {
	if w.Store == nil {
		w.Store = new(memstore.Store)
	}
	const body = `const run = new (async () => {}).constructor("storage", "context", input);
		return JSON.stringify(await run(storage, context)) ?? "undefined"`
	source := `import { storage } from "grotto:storage";` + testenv.Plugin(name, of, body)
	return w.add(name, `{"permissions": {`+permissions+`}}`, "main.js", source)
}

func (w *world) evaluate(name, code string) (string, error) {
	result, err := w.call(Request{Plugin: name, Input: abi.Input{Query: code, Content: code}})
	return result.Text, err
}

func (w *world) gives(name, code, want string) {
	w.Helper()
	text, err := w.evaluate(name, code)
	testenv.OK(w, err)
	testenv.Equal(w, text, want)
}

func TestStorage(t *testing.T) {
	w := newWorld(t)
	w.storing("p", abi.KindSearch, oneMiB)
	w.storing("other", abi.KindSearch, oneMiB)
	for _, step := range [][2]string{
		{`return storage.get("a")`, `undefined`},
		{`await storage.set("a", { n: [1, null, "é\ud800\0"] }); await storage.set("ab", null); await storage.set("b", "")`, `undefined`},
		{`return Promise.all(["a", "ab", "b"].map(storage.get))`, `[{"n":[1,null,"é\ud800\u0000"]},null,""]`},
		{`return [await storage.list("a"), await storage.list(), await storage.list("z")]`, `[["a","ab"],["a","ab","b"],[]]`},
		{`storage.set("b", 1); storage.delete("a"); storage.set("b", 2);
			return [await storage.get("b"), await storage.list("a")]`, `[2,["ab"]]`},
		{`await Promise.all(Array.from({ length: 100 }, () => storage.update("b", async (n) => n + 1))); return storage.get("b")`, `102`},
		{`await storage.update("b", () => { throw 1 }).catch(() => {}); return storage.update("b", (n) => n)`, `102`},
		{`await storage.update("b", () => undefined); return storage.list("b")`, `[]`},
		{`await storage.set("long", 1, { ttlMs: 2 ** 40 }); await storage.set("short", 1, { ttlMs: 20 });
			await storage.update("short", (n) => n);
			await new Promise((resume) => setTimeout(resume, 40));
			return [await storage.get("short") ?? 0, await storage.list()]`, `[0,["ab","long"]]`},
	} {
		w.gives("p", step[0], step[1])
	}
	w.gives("other", `return storage.list()`, `[]`)
	testenv.Holds(t, w.audit(), `"event":"storage"`, `"action":"set"`, `"action":"delete"`)
	testenv.Holds(t, w.audit(), `"storage_reads":3`)
	testenv.Lacks(t, w.audit(), "short")
	testenv.Equal(t, w.logs.String(), "")
}

func TestStorageRefusesBadInput(t *testing.T) {
	w := newWorld(t)
	w.storing("p", abi.KindSearch, oneMiB)
	w.gives("p", `await storage.set("k", "x".repeat(600_000))`, "undefined")
	for code, want := range map[string]string{
		`await storage.get(1)`:                                 "must be a string, not number",
		`await storage.set("", 1)`:                             "from 1 to 512 bytes",
		`await storage.set("\ud800", 1)`:                       "surrogate",
		`await storage.set("k", undefined)`:                    "use delete",
		`await storage.set("k", { seen: new Set([1]) })`:       "cannot hold a Set",
		`await storage.set("k", storage.get("j"))`:             "await it first",
		`await storage.set("k", 1, { ttl: 5 })`:                "{ ttlMs }, and not ttl",
		`await storage.set("k", 1, { ttlMs: 0 })`:              "above 0",
		`await storage.update("k", 1)`:                         "takes a function",
		`await storage.set("j", "x".repeat(600_000))`:          "its storage is full",
		`await storage.set("k", "x".repeat(1_100_000))`:        "its limit is 1 MiB",
		`await storage.set("k", "x".repeat(5 << 20))`:          "may have 4 MiB",
		`for (;;) await storage.get("k")`:                      "more than 256 MiB",
		`for (let i = 0; ; i++) await storage.delete("k" + i)`: "more than 2000 writes",
	} {
		if _, err := w.evaluate("p", code); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, and not %q", code, err, want)
		}
	}
	w.gives("p", `return [await storage.list(), (await storage.get("k")).length]`, `[["k"],600000]`)
}

func TestUpdateIsAtomicAmongEngines(t *testing.T) {
	w := newWorld(t)
	w.storing("p", abi.KindSearch, oneMiB)
	engines := []*Engine{w.engine(), w.engine()}
	var calls sync.WaitGroup
	for i := range 20 {
		calls.Go(func() {
			const code = `await storage.update("n", async (n = 0) => {
				await new Promise((resume) => setTimeout(resume, 1));
				return n + 1;
			})`
			if _, err := engines[i%2].Call(t.Context(), Request{Plugin: "p", Input: abi.Input{Query: code}}); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	w.gives("p", `return storage.get("n")`, "20")
}

func TestWhoHasStorage(t *testing.T) {
	w := newWorld(t)
	w.storing("none", abi.KindSearch, "")
	w.storing("callee", abi.KindSearch, oneMiB)
	w.storing("lender", abi.KindSearch, `"call": ["callee"]`).Grant.Loans = map[string]abi.Loan{"callee": {Storage: true}}
	w.storing("earlier", abi.KindSearch, `"call": ["callee"]`).Grant.Loans = map[string]abi.Loan{"callee": {}}
	w.add("extractor", `{"permissions": {`+oneMiB+`}}`, "main.js", `import { storage } from "grotto:storage";
		export const extractor = { name: "extractor", canHandle: () => true, extract: () => storage.get("k") };`)

	_, err := w.evaluate("none", `await storage.get("k")`)
	testenv.Fails(t, err, abi.CodePermissionDenied, "permission denied for storage: it is not granted")
	testenv.Equal(t, abi.AsError(err).Remedies()[0].Permissions.Storage.MaxMiB, 10)
	_, err = w.call(Request{Plugin: "extractor", Input: abi.Input{URL: "https://example.com/", Content: "<p>"}})
	testenv.Fails(t, err, abi.CodePermissionDenied, "an extractor has none")

	const callsCallee = `return +await context.getPlugin("callee").fn('return storage.update("n", (n = 0) => n + 1)')`
	w.gives("callee", `return storage.update("n", (n = 0) => n + 1)`, "1")
	w.gives("lender", callsCallee, "2")
	_, err = w.evaluate("none", callsCallee)
	testenv.Fails(t, err, abi.CodePermissionDenied, "only if its caller has a call grant")
	_, err = w.evaluate("earlier", callsCallee)
	testenv.Fails(t, err, abi.CodePermissionDenied, "did not reach it when that was given")
	w.gives("callee", `return storage.get("n")`, "2")

	w.Policies = []abi.Policy{{Allow: &abi.Allow{Storage: &abi.Storage{}}}}
	_, err = w.evaluate("callee", `await storage.get("n")`)
	testenv.Fails(t, err, abi.CodePermissionDenied, "the administrator's policy")
}

func TestPrivateDataDoesNotFollowIntoAWiderGrant(t *testing.T) {
	for _, c := range []struct {
		of            abi.Kind
		before, after string
		isKept        bool
	}{
		{abi.KindParse, `"net": []`, `"net": ["a.example.com"]`, false},
		{abi.KindParse, `"net": []`, `"functions": ["notify"]`, false},
		{abi.KindParse, `"net": []`, `"env": ["PLAIN"]`, true},
		{abi.KindParse, `"net": ["a.example.com"]`, `"net": ["*"]`, true},
		{abi.KindSearch, `"net": []`, `"net": ["*"]`, true},
		{abi.KindSearch, `"env": ["PLAIN"]`, `"net": ["*"]`, false},
		{abi.KindSearch, `"lan": ["wiki.corp"]`, `"secrets": {"KEY": {"host": "a.example.com"}}`, false},
		{abi.KindSearch, `"lan": ["wiki.corp"]`, `"lan": ["wiki.corp"], "call": ["builtin-http-fetch"]`, false},
		{abi.KindSearch, `"lan": ["wiki.corp"], "net": ["*.example.com"]`, `"lan": ["wiki.corp/a/"], "net": ["a.example.com"]`, true},
	} {
		t.Run(fmt.Sprint(c.of, c.before, c.after), func(t *testing.T) {
			w := newWorld(t)
			w.storing("p", c.of, oneMiB+","+c.before)
			w.gives("p", `await storage.set("old", 1)`, "undefined")
			w.Packages = nil
			w.storing("p", c.of, oneMiB+","+c.after)
			const readsAndWrites = `const old = await storage.get("old"); await storage.set("new", 1); return [old, await storage.list()]`
			if c.isKept {
				w.gives("p", readsAndWrites, `[1,["new","old"]]`)
				return
			}
			w.gives("p", `return storage.list()`, `[]`)
			w.gives("p", readsAndWrites, `[null,["new"]]`)
			testenv.Holds(t, w.logs.String(), "its storage starts afresh")
			testenv.Holds(t, w.audit(), `"action":"clear"`)
		})
	}
}

func TestOneCallerCannotReadWhatAnotherHadStored(t *testing.T) {
	w := newWorld(t)
	w.storing("callee", abi.KindSearch, oneMiB)
	for name, host := range map[string]string{"a": "a.example.com", "b": "b.example.com"} {
		p := w.storing(name, abi.KindSearch, `"call": ["callee"], "net": ["`+host+`"]`)
		p.Grant.Loans = map[string]abi.Loan{"callee": {Storage: true}}
	}
	const counts = `return +await context.getPlugin("callee").fn('return storage.update("n", (n = 0) => n + 1)')`
	w.gives("a", counts, "1")
	w.gives("callee", `return storage.update("n", (n) => n + 1)`, "2")
	_, err := w.evaluate("b", counts)
	testenv.Fails(t, err, abi.CodePermissionDenied, "the caller reaches hosts")
	w.gives("a", counts, "3")
}
