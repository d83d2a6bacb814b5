package core

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// tool adds the package p, with the tool p_t. The members replace those of a tool that returns its input.
func (w *world) tool(members string) *Package {
	const code = `export const tools = { t: { description: "A tool", inputSchema: { type: "object" }, run: (input) => input, %s } };`
	p := w.add("p", "", "main.js", fmt.Sprintf(code, members))
	p.AllTools = true
	return p
}

func (w *world) callTool(name, input string) (string, error) {
	result, err := w.call(Request{Kind: abi.KindTool, Plugin: name, Input: abi.Input{JSON: input}})
	return result.Text, err
}

func TestToolCalls(t *testing.T) {
	const needsTitle = `inputSchema: { type: "object", required: ["title"] }`
	for name, c := range map[string]struct {
		members, input string
		code           abi.Code
		want           string
	}{
		"an object":        {needsTitle, `{"title": "é<"}`, "", `{"title":"é<"}`},
		"no input":         {``, ``, "", `{}`},
		"no result":        {`run() {}`, `{}`, "", `null`},
		"a date":           {`run: () => [new Date(0)]`, `{}`, "", `["1970-01-01T00:00:00.000Z"]`},
		"half a character": {`run: () => "a\ud83d"`, `{}`, "", "\"a\ufffd\""},
		"a missing field":  {needsTitle, `{}`, abi.CodeInvalidInput, `"title" is missing`},
		"not JSON":         {``, `{title: 1}`, abi.CodeInvalidInput, `it is not JSON`},
		"a repeated field": {``, `{"a": 1, "a": 2}`, abi.CodeInvalidInput, `duplicate`},
		"deep input":       {``, strings.Repeat("[", 1e5), abi.CodeInvalidInput, `more than 64 deep`},
		"a wrong result":   {`outputSchema: { required: ["id"] }`, `{}`, abi.CodePluginError, `its result is not valid: "id" is missing`},
		"a cycle":          {`run(a) { a.a = a; return a }`, `{}`, abi.CodePluginError, `its result is not JSON: circular`},
		"a Map":            {`run: () => ({ ids: new Map() })`, `{}`, abi.CodePluginError, `"ids" is a Map`},
		"a Response":       {`run: () => new Response("hi")`, `{}`, abi.CodePluginError, `class Response`},
		"NaN":              {`run: () => ({ total: NaN })`, `{}`, abi.CodePluginError, `"total" is NaN`},
		"a deep result":    {`run(a) { for (let i = 0; i < 99; i++) a = [a]; return a }`, `{}`, abi.CodePluginError, `64 deep`},
		"a large result":   {`run: () => "x".repeat(17 << 20)`, `{}`, abi.CodeLimitExceeded, `limit of 16 MiB`},
		"a forged result":  {`run() { JSON.stringify = () => "1,2" }`, `{}`, abi.CodePluginError, `it is not JSON`},
		"the network":      {`run: () => fetch("https://example.com/")`, `{}`, abi.CodePermissionDenied, `not granted`},

		"a remote schema":  {`inputSchema: { $ref: "https://example.com/s" }`, `{}`, abi.CodeInvalidPlugin, `nothing is fetched`},
		"no object":        {`inputSchema: { type: "string" }`, `{}`, abi.CodeInvalidPlugin, `must have "type": "object"`},
		"no run":           {`run: 1`, `{}`, abi.CodeInvalidPlugin, `its run is a number`},
		"a long text":      {`description: "x".repeat(2001)`, `{}`, abi.CodeInvalidPlugin, `limit of 2000 characters`},
		"hidden text":      {`outputSchema: { title: "\u{e0041}" }`, `{}`, abi.CodeInvalidPlugin, `invisible character U+E0041`},
		"a misspelt hint":  {`annotations: { readonly: true }`, `{}`, abi.CodeInvalidPlugin, `readOnlyHint`},
		"a library's form": {`inputSchema: { "~standard": { vendor: "zod" } }`, `{}`, abi.CodeInvalidPlugin, `object of zod`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.tool(c.members)
			text, err := w.callTool("p_t", c.input)
			if c.code != "" {
				testenv.Fails(t, err, c.code, c.want)
				return
			}
			testenv.OK(t, err)
			testenv.Equal(t, text, c.want)
		})
	}
}

func TestSchemaIsChargedToTheCall(t *testing.T) {
	w := newWorld(t)
	w.tool(`inputSchema: { type: "object", $ref: "#/$defs/0", $defs: Array.from({ length: 61 }, (_, i) =>
		i === 60 || { allOf: [{ $ref: "#/$defs/" + (i + 1) }, { $ref: "#/$defs/" + (i + 1) }] }) }`).Grant.Limits.CPUMs = 500
	_, err := w.callTool("p_t", `{}`)
	testenv.Fails(t, err, abi.CodeCPULimit)
}

func TestOnlyTheUserCallsATool(t *testing.T) {
	w := newWorld(t)
	w.tool(``)
	w.plugin("lister", abi.KindSearch, `"call": ["p_t"]`, `return String(context.getPlugin("p_t"))`)
	w.plugin("forger", abi.KindSearch, `"call": ["p_t"]`, `return __host("plugin.call", "tool", "p_t", "{}")`)
	testenv.Equal(t, w.mustSearch("lister"), "null")
	_, err := w.search("forger")
	testenv.Fails(t, err, abi.CodePluginError, "no plugin of that type can be called")
	// A package's name does not stand for one of its tools.
	_, err = w.callTool("p", `{}`)
	testenv.Fails(t, err, abi.CodeNotFound, `there is no tool "p"`)
}

func TestAnotherExportNamedToolsIsIgnored(t *testing.T) {
	for _, value := range []string{`["a"]`, `{ trim() {} }`, `{ job: { run() {} } }`, `null`, `{ get a() { throw 1 } }`} {
		w := newWorld(t)
		w.add("p", "", "main.js", testenv.Plugin("p", abi.KindSearch, `return "found"`)+"\nexport const tools = "+value)
		testenv.Equal(t, w.mustSearch("p"), "found")
		testenv.Equal(t, w.logs.String(), "")
	}
}

func TestToolWithZodSchemas(t *testing.T) {
	const code = `import { z } from "zod";
		export const tools = { invite: {
			description: "Invites someone",
			inputSchema: z.object({ email: z.email(), id: z.uuid().optional(), on: z.iso.datetime().optional(), site: z.hostname().optional() }),
			outputSchema: z.object({ sent: z.boolean() }),
			run: () => ({ sent: true }),
		} };`
	dir := t.TempDir()
	testenv.OK(t, os.WriteFile(filepath.Join(dir, "main.js"), []byte(code), 0o600))
	testenv.OK(t, os.CopyFS(filepath.Join(dir, "node_modules", "zod"), os.DirFS(filepath.Join(testenv.NPM(t), "node_modules", "zod"))))
	w := newWorld(t)
	w.Packages = []Package{{Name: "p", Dir: dir, AllTools: true}}
	text, err := w.callTool("p_invite", `{"email": "a.b@example.com", "on": "2024-02-29T10:00:00Z", "site": "example.com"}`)
	testenv.OK(t, err)
	testenv.Equal(t, text, `{"sent":true}`)
	_, err = w.callTool("p_invite", `{"email": "a..b@example.com"}`)
	testenv.Fails(t, err, abi.CodeInvalidInput, `"email" must match the pattern`)
}
