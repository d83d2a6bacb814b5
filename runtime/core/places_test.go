package core

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/internal/testenv"
)

// post is guest code that defines post(url, type, body), and KEY.
const post = `const KEY = process.env.KEY, json = "application/json", form = "application/x-www-form-urlencoded";
	const post = async (url, type, body) => (await fetch(url, { method: "POST", headers: { "content-type": type }, body })).text();`

func TestSecretGoesOnlyToItsPlaces(t *testing.T) {
	const grant = `"net": ["*.example.com"], "secrets": {"KEY": [
		{"host": "GET api.example.com/v1/"}, {"host": "search.example.com", "body": "api_key"}]}`
	get := func(method, url string) string {
		return fmt.Sprintf(`(await fetch(%q, { method: %q, headers: { authorization: KEY } })).text()`, url, method)
	}
	search := func(arguments string) string { return `post("https://search.example.com/", ` + arguments + `)` }
	for _, c := range []struct{ code, refusal string }{
		{get("GET", "https://api.example.com/v1/a"), ""},
		{get("POST", "https://api.example.com/v1/a"), "with any request but GET api.example.com/v1/"},
		{get("GET", "https://api.example.com/v10"), "with any request but"},
		{get("GET", "https://api.example.com/v1/..%2fadmin"), "with any request but"},
		{get("GET", "https://other.example.com/v1/"), "any host but api.example.com and search.example.com"},
		{get("GET", "https://search.example.com/"), "outside the body's field api_key"},
		{search(`json, JSON.stringify({ q: "x", api_key: KEY })`), ""},
		{search(`form, new URLSearchParams({ api_key: KEY }).toString()`), ""},
		{search(`json, JSON.stringify({ api_key: KEY, comment: KEY })`), "outside the body's field api_key"},
		{search(`json, JSON.stringify({ comment: { api_key: KEY } })`), "path or a body"},
		{search(`json, JSON.stringify({ api_key: [KEY] })`), "path or a body"},
		{search(`json, JSON.stringify({ [KEY]: 1 })`), "path or a body"},
		{search(`json, '{"api_key": "", "api_key": "' + KEY + '"}'`), "path or a body"},
		{search(`json, JSON.stringify({ api_key: KEY }) + "trailing"`), "path or a body"},
		{search(`form, "api_key=;comment=" + KEY`), "path or a body"},
		{search(`json + ";," + form, JSON.stringify({ a: "&comment=", api_key: KEY })`), "path or a body"},
		{search(`"text/plain", JSON.stringify({ api_key: KEY })`), "path or a body"},
		{search(`form, JSON.stringify({ a: "&comment=", api_key: KEY })`), "outside the body's field api_key"},
		{`post("https://search.example.com/redirect?to=https://other.example.com/",
			json, JSON.stringify({ api_key: KEY }))`, "any host but"},
	} {
		w := newWorld(t)
		w.plugin("p", abi.KindSearch, grant, post+"return "+c.code)
		_, err := w.search("p")
		if c.refusal == "" {
			testenv.OK(t, err)
			testenv.Holds(t, fmt.Sprint(w.Seen()), "8e7d6c5b4a")
		} else {
			testenv.Fails(t, err, abi.CodePermissionDenied, c.refusal)
		}
	}
}

func TestSecretInABodyIsEscapedAndRedacted(t *testing.T) {
	const value = `a "quoted" \ & = key-0123456789`
	w := newWorld(t)
	w.Config.Variables[0].Value = value + "\r\n"
	w.HandleFunc("/echo", func(rw http.ResponseWriter, r *http.Request) { _, _ = io.Copy(rw, r.Body) })
	w.plugin("p", abi.KindSearch, `"secrets": {"KEY": {"host": "api.example.com", "body": "key"}}`, post+`
		return await post("https://api.example.com/echo", json + "; charset=utf-8", '{ "n": 1.50, "key": "' + KEY + '" }') +
			await post("https://api.example.com/echo", form, "n=1&key=" + KEY)`)
	testenv.Lacks(t, w.mustSearch("p"), "0123456789")
	testenv.Equal(t, w.Seen()[0].Body, `{ "n": 1.50, "key": "a \"quoted\" \\ & = key-0123456789" }`)
	testenv.Equal(t, w.Seen()[1].Body, "n=1&key="+url.QueryEscape(value))
}

// Following the first advice, once, makes the plugin work.
func TestAdviceForAKeyInABodyEnds(t *testing.T) {
	const code = `if (!KEY) throw new Error("no key"); return post("https://api.example.com/", json, JSON.stringify(%s))`
	for _, c := range []struct{ grant, body, want string }{
		{``, `{ api_key: KEY }`, "--secret KEY@api.example.com,body=api_key"},
		{`"secrets": {"KEY": {"host": "api.example.com"}}`, `{ api_key: KEY }`, "--secret KEY@api.example.com,body=api_key"},
		{`"net": ["api.example.com"]`, `{ auth: { key: KEY } }`, "--env KEY"},
		{`"net": ["api.example.com"], "secrets": {"KEY": {"host": "api.example.com"}}`, `{ auth: { key: KEY } }`, "--env KEY"},
	} {
		w := newWorld(t)
		p := w.plugin("p", abi.KindSearch, c.grant, post+fmt.Sprintf(code, c.body))
		_, err := w.search("p")
		testenv.Holds(t, abi.AsError(err).Hint, "grotto plugin grant p "+c.want)
		remedy := abi.AsError(err).Remedies()[0]
		if remedy.Kind == abi.RemedyMoveSecrets {
			testenv.Lacks(t, abi.AsError(err).Hint, "--secret")
			remedy.Permissions.Env = remedy.Names
		}
		p.Grant.Permissions = policy.Merge(p.Grant.Permissions, remedy.Permissions)
		w.mustSearch("p")
	}
}

func TestLearn(t *testing.T) {
	const authorized = `{ headers: { authorization: "Bearer " + process.env.KEY } }`
	for _, c := range []struct{ name, grant, code, want string }{
		{"a base URL", ``, `await fetch(process.env.BASE_URL + "/search", ` + authorized + `)`,
			"--secret KEY@own.example.com --env BASE_URL"},
		{"a base URL with a fallback", ``,
			`await fetch((process.env.BASE_URL ?? "https://fallback.example.com") + "/a", ` + authorized + `)`,
			"--secret KEY@own.example.com --env BASE_URL"},
		{"a private host", ``, `await fetch("http://" + process.env.WIKI_HOST + "/a", ` + authorized + `)`,
			"--lan 'GET http://wiki.corp:8090' --secret KEY@wiki.corp:8090 --env WIKI_HOST"},
		{"past an object", `"net": ["first.example.com"]`,
			`const { items } = await (await fetch("https://first.example.com/")).json();
			await fetch("https://second.example.com/" + items.length)`, "--net 'GET https://second.example.com'"},
		{"past a list", `"net": ["first.example.com"]`,
			`const ids = (await (await fetch("https://first.example.com/")).json()).map((item) => item.id);
			await fetch("https://second.example.com/" + ids)`, "--net 'GET https://second.example.com'"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			w.Config.Variables = append(w.Config.Variables,
				abi.Variable{Name: "BASE_URL", Value: "https://own.example.com/hook/hush"},
				abi.Variable{Name: "WIKI_HOST", Value: "wiki.corp:8090"})
			p := w.plugin("p", abi.KindSearch, c.grant, c.code+`; return ""`)
			learnt, err := w.engine().Learn(t.Context(), Request{Plugin: "p", Input: abi.Input{Query: "q"}})
			testenv.OK(t, err)
			testenv.Equal(t, advice.Flags(learnt), c.want)
			testenv.Equal(t, len(w.Resolved())+len(w.Dialled()), 0)
			if p.Grant.Permissions.Net == nil {
				_, err = w.search("p")
				testenv.Holds(t, abi.AsError(err).Hint, "grotto plugin grant p "+c.want)
				testenv.Lacks(t, abi.AsError(err).Hint, "fallback", "hush")
			}
		})
	}
}

func TestVariableReadInVainWarns(t *testing.T) {
	w := newWorld(t)
	w.add("p", "", "main.js", `const early = process.env.PLAIN;`+
		testenv.Plugin("p", abi.KindSearch, `return "" + process.env.KEY + process.env.UNSET`))
	w.mustSearch("p")
	testenv.Holds(t, w.logs.String(), "p read KEY, PLAIN, which it was not granted")
	testenv.Lacks(t, w.logs.String(), "UNSET")
}

func TestSettingsThroughTheGoAPI(t *testing.T) {
	manifest := abi.Manifest{
		Settings:    map[string]abi.Setting{"URL": {Type: abi.SettingURL, Required: true}},
		Permissions: abi.Permissions{Net: []string{"GET ${URL}/"}},
	}
	_, err := GrantFor(manifest, nil)
	testenv.Fails(t, err, abi.CodeInvalidInput, "needs a value for the setting URL")

	w := newWorld(t)
	w.add("p", "", "main.js", `const { URL } = process.env;`+
		testenv.Plugin("p", abi.KindSearch, `return URL && URL + await (await fetch(URL)).text()`))
	for _, url := range []string{"https://a.example.com", "http://wiki.corp:8090"} {
		w.Packages[0].Grant, err = GrantFor(manifest, map[string]string{"URL": url})
		testenv.OK(t, err)
		testenv.Equal(t, w.mustSearch("p"), url+"ok")
	}
	// A caller with no call grant learns nothing of them.
	w.plugin("caller", abi.KindSearch, "", `return "[" + await context.getPlugin("p").fn("q").catch(() => "") + "]"`)
	testenv.Equal(t, w.mustSearch("caller"), "[]")
}

func TestLearnHidesAKeyThatIsReadAsThePackageLoads(t *testing.T) {
	w := newWorld(t)
	const send = `await fetch("https://api.example.com/", { headers: { authorization: key } })`
	w.add("p", "", "main.js", `const key = process.env.KEY;`+testenv.Plugin("p", abi.KindSearch, send))
	learnt, err := w.engine().Learn(t.Context(), Request{Plugin: "p", Input: abi.Input{Query: "q"}})
	testenv.OK(t, err)
	testenv.Equal(t, learnt.Secrets["KEY"].Host, "api.example.com")
	testenv.Equal(t, len(learnt.Env), 0)
}

func TestAnEchoOfAQuotedBodyIsRedacted(t *testing.T) {
	w := newWorld(t)
	w.Config.Variables = []abi.Variable{{Name: "KEY", Value: `live"abc\def"12345`}}
	w.HandleFunc("/quote", func(rw http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(rw, "%q", body)
	})
	w.plugin("p", abi.KindSearch, `"secrets": {"KEY": {"host": "api.example.com", "body": "key"}}`, `
		const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ key: process.env.KEY }) };
		const echo = await (await fetch("https://api.example.com/quote", request)).json();
		return String(echo === request.body);`)
	testenv.Equal(t, w.mustSearch("p"), "true")
}
