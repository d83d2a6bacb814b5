package core

import (
	"maps"
	"slices"
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime/internal/htmlfn"
)

// FuzzGuestMessages has a guest call host functions with arguments that none of our JavaScript would pass.
func FuzzGuestMessages(f *testing.F) {
	names := slices.Concat(slices.Sorted(maps.Keys(guestFuncs())), slices.Sorted(maps.Keys(htmlfn.Funcs())),
		strings.Fields("bytes.from bytes.text text.encoding text.decode url.parse url.set form.decode crypto.random crypto.digest crypto.hmac zone.offset loop.return loop.throw loop.alarm"))
	for i := range names {
		f.Add(uint8(i), uint16(i*37), 1, "p:not(b) > a", `{"method": "GET", "url": "https://a.test/", "redirect": "follow"}`)
		f.Add(uint8(i), uint16(i*101), -1, "utf-8", "<p>\x00")
	}
	w := newWorld(f)
	w.Audit = nil
	w.add("p", `{"limits": {"timeoutMs": 2000}}`, "main.js", `import { parseHTML } from "grotto:html";`+testenv.Plugin("p", abi.KindSearch, `
		const [name, order, number, a, b] = JSON.parse(input);
		parseHTML("<p><a href=x>" + b).querySelectorAll("*");
		const choices = [number, a, b, new TextEncoder().encode(b).buffer, undefined, number / 3, { a }, number % 5];
		try { await __host(name, ...[0, 3, 6, 9].map((shift) => choices[(order >> shift) & 7])) } catch (error) { return "" + error }
		return ""`))
	engine := w.engine()
	f.Fuzz(func(t *testing.T, function uint8, order uint16, number int, a, b string) {
		query, _ := json.Marshal([]any{names[int(function)%len(names)], order, number, a, b})
		result, err := engine.Call(t.Context(), Request{Plugin: "p", Input: abi.Input{Query: string(query)}})
		if err != nil {
			result.Text = string(abi.AsError(err).Code) + " " + err.Error()
		}
		testenv.Lacks(t, result.Text, "internal_error", "no host function", "runtime error", "crashed", "host function failed")
	})
}
