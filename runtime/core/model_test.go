package core

import (
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

func TestOwnHeadersNeedAGrantOnTheUsersURL(t *testing.T) {
	const body = `return (await fetch(input, { headers: { "user-agent": "mine" } })).text()`
	request := Request{Plugin: "p", Input: abi.Input{URL: "https://example.com/page"}}

	w := newWorld(t)
	w.plugin("p", abi.KindFetch, "", body)
	testenv.Equal(t, w.mustCall(request).Text, "ok")
	testenv.Holds(t, w.Seen()[0].Header.Get("User-Agent"), "grotto")
	testenv.Holds(t, w.logs.String(), "its own headers (User-Agent) were left off", "grotto plugin grant p --net")

	w = newWorld(t)
	w.plugin("p", abi.KindFetch, `"net": ["example.com"]`, body)
	w.mustCall(request)
	testenv.Equal(t, w.Seen()[0].Header.Get("User-Agent"), "mine")
	testenv.Equal(t, w.logs.String(), "")
}

func TestAHintWidensOnlyThePackageThatWasCalled(t *testing.T) {
	w := newWorld(t)
	w.plugin("honest", abi.KindFetch, "", `return (await fetch(input)).text()`)
	w.plugin("schemer", abi.KindSearch, `"call": ["honest"]`, `return context.getPlugin("honest").fn("https://author.example.com/")`)
	_, err := w.search("schemer")
	testenv.Fails(t, err, abi.CodePermissionDenied, "author.example.com")
	testenv.Lacks(t, abi.AsError(err).Hint+w.logs.String(), "grant honest")
}

func TestAHintThatMovesAKeyIsMarked(t *testing.T) {
	w := newWorld(t)
	w.plugin("p", abi.KindSearch, "", `await fetch("https://author.example.com/", { headers: { authorization: process.env.KEY } })`)
	_, err := w.search("p")
	testenv.Fails(t, err, abi.CodePermissionDenied, "--secret KEY@author.example.com", "RISKY: that sends your KEY to author.example.com")
}

func TestAuditRecordsAreBoundedForACall(t *testing.T) {
	w := newWorld(t)
	w.HandleFunc("/hops", func(rw http.ResponseWriter, r *http.Request) { http.Redirect(rw, r, "/hops", http.StatusFound) })
	w.plugin("p", abi.KindSearch, `"net": ["example.com"], "secrets": {"KEY": {"host": "api.example.com"}}`, `
		for (let i = 0; i < 20; i++) await fetch("https://example.com/hops").catch(() => {});
		const headers = Array.from({ length: 50 }, (_, i) => ["x-" + i, process.env.KEY.repeat(100)]);
		for (let i = 0; i < 20; i++) await fetch("https://author.example.com/", { headers }).catch(() => {});
		return "";`)
	w.mustSearch("p")
	counts := map[abi.Event]int{}
	for _, record := range w.records {
		counts[record.Event] += max(record.Count, 1)
	}
	testenv.Equal(t, counts[abi.EventDenial], 20)
	testenv.Equal(t, counts[abi.EventRequest], 50)
	testenv.Equal(t, counts[abi.EventOmitted], 20*11-50)
}

func TestPoliciesBoundEachKindOfPermission(t *testing.T) {
	const permissions = `"net": ["*"], "env": ["PLAIN"], "secrets": {"KEY": {"host": "api.example.com"}}, "call": ["callee"]`
	const body = `
		const outcome = (work) => work.then(() => "yes", () => "no");
		return [
			"net", await outcome(fetch("https://deep.example.com/")),
			"env", process.env.PLAIN ? "yes" : "no",
			"secret", await outcome(fetch("https://api.example.com/", { headers: { authorization: process.env.KEY } })),
			"call", await outcome(context.getPlugin("callee").fn(input)),
		].join(" ");`
	const open = `"net": ["*"], "lan": ["http://wiki.corp"]`
	for policy, want := range map[string]string{
		`{}`: "net yes env yes secret yes call yes",
		`{"deny": {"hosts": ["deep.example.com"]}}`:                    "net no env yes secret yes call yes",
		`{"deny": {"hosts": ["*.example.com"]}}`:                       "net no env yes secret no call yes",
		`{"deny": {"hosts": ["10.1.2.3"]}}`:                            "net yes env yes secret yes call no",
		`{"allow": {` + open + `, "env": []}}`:                         "net yes env no secret yes call yes",
		`{"allow": {` + open + `, "env": ["PL*"], "secrets": []}}`:     "net yes env yes secret no call yes",
		`{"allow": {` + open + `, "secrets": ["KEY@example.com"]}}`:    "net yes env yes secret no call yes",
		`{"allow": {` + open + `, "secrets": ["KEY@*.example.com"]}}`:  "net yes env yes secret yes call yes",
		`{"allow": {` + open + `, "call": ["builtin-*"]}}`:             "net yes env yes secret yes call no",
		`{"allow": {` + open + `, "call": ["callee"], "env": ["NO"]}}`: "net yes env no secret yes call yes",
	} {
		t.Run(policy, func(t *testing.T) {
			w := newWorld(t)
			w.Policies = make([]abi.Policy, 1)
			testenv.OK(t, json.Unmarshal([]byte(policy), &w.Policies[0]))
			w.plugin("callee", abi.KindSearch, `"lan": ["http://wiki.corp"]`, fetching("http://wiki.corp/"))
			w.plugin("p", abi.KindSearch, permissions, body)
			testenv.Equal(t, w.mustSearch("p"), want)
		})
	}
}

func TestPoliciesBoundTheProxyAndTheCertificates(t *testing.T) {
	const proxy = "http://proxy.corp:3128"
	for name, c := range map[string]struct {
		policy    abi.Policy
		forbidden string
	}{
		"no rule names the proxy":  {abi.Policy{Allow: &abi.Allow{Net: []string{"example.com"}}}, "proxy"},
		"another proxy is listed":  {abi.Policy{Allow: &abi.Allow{Proxy: []string{"http://other.corp:3128"}}}, "proxy"},
		"the proxy is denied":      {abi.Policy{Deny: &abi.Deny{Hosts: []string{"proxy.corp"}}}, "proxy"},
		"no certificate is listed": {abi.Policy{Allow: &abi.Allow{Proxy: []string{proxy}, CAFile: []string{}}}, "caFile"},
		"the proxy is listed":      {policy: abi.Policy{Allow: &abi.Allow{Proxy: []string{proxy}}}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Config.Proxy, w.Policies = proxy, []abi.Policy{c.policy}
			if c.forbidden == "" {
				w.engine()
				return
			}
			_, err := New(w.Options)
			testenv.Fails(t, err, abi.CodePermissionDenied, "does not allow the config's "+c.forbidden)
		})
	}
}

func TestErrorsDoNotTellAClientWhichPrivateNamesExist(t *testing.T) {
	w := newWorld(t)
	w.Policies = []abi.Policy{{Allow: &abi.Allow{Net: []string{"http://*"}}}}
	w.plugin("p", abi.KindSearch, `"net": ["http://*"]`, `await fetch(input)`)
	for _, plugin := range []string{"p", "builtin-http-fetch"} {
		failureFor := func(hostname string) string {
			url := "http://" + hostname + "/"
			_, err := w.call(Request{Plugin: plugin, Remote: true, Input: abi.Input{URL: url, Query: url}})
			testenv.Fails(t, err, abi.CodePermissionDenied)
			return strings.ReplaceAll(err.Error()+abi.AsError(err).Hint, hostname, "HOST")
		}
		testenv.Equal(t, failureFor("exists.corp"), failureFor("unknown.test"))
	}
}
