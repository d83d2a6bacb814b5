package policy

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"pgregory.net/rapid"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "3000") // The command line is read later, and wins.
	os.Exit(m.Run())
}

func TestRules(t *testing.T) {
	for rule, urls := range map[string]string{
		"example.com":              "https://EXAMPLE.com./a https://example.com:443 !http://example.com !https://example.com:8443 !https://a.example.com !https://example.com.evil.test",
		"*.example.com":            "https://a.example.com https://a.b.example.com !https://example.com !https://badexample.com",
		"bücher.test":              "https://xn--bcher-kva.test https://BÜCHER.test",
		"http://127.0.0.1:80":      "http://2130706433 http://0x7f.1 http://0177.0.0.1 !http://127.0.0.2",
		"*":                        "https://a.test !http://a.test !https://a.test:444",
		"http://*:*":               "http://a.test:1 !https://a.test",
		"POST a.test":              "!https://a.test",
		"get https://a.test/docs/": `https://a.test/docs https://a.test/x/../docs/y?z !https://a.test/docsx !https://a.test/docs/../x !https://a.test/docs/%2E%2e/x !https://a.test/docs/..%2Fx !https://a.test/docs\..\x !https://a.test/docs/..;/x`,
	} {
		parsed, err := ParseRule(rule, false)
		testenv.OK(t, err)
		for url := range strings.FieldsSeq(urls) {
			url, denied := strings.CutPrefix(url, "!")
			target, err := ParseTarget("GET", url, "")
			if testenv.OK(t, err); parsed.Allows(target) == denied {
				t.Errorf("%s allows %s: %v", rule, url, denied)
			}
		}
	}
}

func TestBadManifests(t *testing.T) {
	for manifest, want := range map[string]string{
		`{"permission": {}}`:                                                        `1:2: unknown key "permission"` + "\n" + `did you mean "permissions"`,
		`{"Permissions": {}}`:                                                       "unknown key",
		`{"match": [], "match": []}`:                                                "repeated",
		`{"match": [],}`:                                                            "trailing commas",
		`{“match”: []}`:                                                             "straight",
		`{"permissions": {"net": "a.test"}}`:                                        "permissions.net must be a list",
		`{"permissions": {"net": ["a*.test"]}}`:                                     "a * stands only for",
		`{"permissions": {"net": ["ftp://a.test"]}}`:                                "https or http",
		`{"permissions": {"net": ["me@a.test"]}}`:                                   "user name",
		`{"permissions": {"net": ["a.test b.test"]}}`:                               "not an HTTP method",
		`{"permissions": {"lan": ["*.corp"]}}`:                                      "names one host",
		`{"permissions": {"env": ["grotto_home"]}}`:                                 "never be granted",
		`{"permissions": {"call": ["configured:fech"]}}`:                            `"fetch"`,
		`{"permissions": {"secrets": {"K": {"host": "*"}}}}`:                        "not a host",
		`{"limits": {"memoryMiB": -1}}`:                                             "memoryMiB must be",
		`{"permissions": {"secrets": {"K": {"host": "a.test", "header": "Host"}}}}`: "not a header",
	} {
		_, err := ParseManifest([]byte(manifest))
		testenv.Fails(t, err, abi.CodeInvalidInput, "grotto.json", want)
	}
}

const fullManifest = `{"$schema": "s", "askInput": "url", "match": ["*.a.test"], "limits": {"memoryMiB": 1, "cpuMs": 1, "timeoutMs": 1}, "permissions": {
	"net": ["GET a.test/b"], "lan": ["w:1"], "env": ["E"], "call": ["configured:fetch"], "secrets": {"H": {"host": "a", "header": "h"}, "Q": {"host": "a", "query": "q"}}}}`

func TestSchemaAgreesWithTheParser(t *testing.T) {
	var schema jsonschema.Schema
	testenv.OK(t, json.Unmarshal([]byte(abi.ManifestSchema()), &schema))
	resolved, err := schema.Resolve(nil)
	testenv.OK(t, err)
	for _, text := range []string{fullManifest, `{}`, `{"limit": {}}`, `{"askInput": "page"}`, `{"permissions": {"secrets": {"K": {}}}}`, `{"limits": {"memoryMiB": 4096}}`} {
		var manifest any
		testenv.OK(t, json.Unmarshal([]byte(text), &manifest))
		if _, err := ParseManifest([]byte(text)); (err == nil) != (resolved.Validate(manifest) == nil) {
			t.Errorf("they disagree on %s: %v", text, err)
		}
	}
}

// parts are a rule or a request, drawn from few enough choices that they often meet.
type parts struct{ method, scheme, host, port, path string }

func drawParts(t *rapid.T, isRule bool) parts {
	pick := func(forRules []string, choices ...string) string {
		if isRule {
			choices = append(choices, forRules...)
		}
		return rapid.SampledFrom(choices).Draw(t, "part")
	}
	return parts{
		pick([]string{"", ""}, "GET", "POST"), pick(nil, "https", "http"), pick([]string{"*", "*.test", "*.a.test"}, "a.test", "b.a.test", "ba.test"),
		pick([]string{"*", "*"}, "81", "82"), pick([]string{"", ""}, "/a", "/a/b", "/ab"),
	}
}

func (p parts) url() string  { return p.scheme + "://" + p.host + ":" + p.port + p.path }
func (p parts) rule() string { return strings.TrimSpace(p.method + " " + p.url()) }

// allows is the documented meaning of a rule, worked out with no parser.
func (p parts) allows(r parts) bool {
	return (p.method == "" || p.method == r.method) && p.scheme == r.scheme && (p.port == "*" || p.port == r.port) &&
		(p.host == r.host || p.host[0] == '*' && strings.HasSuffix(r.host, p.host[1:])) && (p.path == r.path || strings.HasPrefix(r.path, p.path+"/"))
}

func drawTarget(t *rapid.T) (parts, Target) {
	request := drawParts(t, false)
	target, err := ParseTarget(request.method, request.url(), "")
	if err != nil {
		t.Fatal(err)
	}
	return request, target
}

func drawPermissions(t *rapid.T) (p abi.Permissions) {
	for range rapid.IntRange(0, 8).Draw(t, "rules") {
		if rule := drawParts(t, true); rule.host[0] != '*' && rapid.Bool().Draw(t, "lan") {
			p.LAN = append(p.LAN, rule.rule())
		} else {
			p.Net = append(p.Net, rule.rule())
		}
	}
	return p
}

func TestRulesMeanWhatTheDocsSay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rule := drawParts(t, true)
		request, target := drawTarget(t)
		if parsed, err := ParseRule(rule.rule(), false); err != nil || parsed.Allows(target) != rule.allows(request) {
			t.Fatalf("%s and %s: %v", rule.rule(), request.rule(), err)
		}
	})
}

func TestCombinationsNeverAllowMore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawPermissions(t), drawPermissions(t)
		_, target := drawTarget(t)
		reach := func(p abi.Permissions) Reach { return NetworkOf(p).Reach(target) }
		beyond := Beyond(abi.Grant{Permissions: a}, abi.Grant{Permissions: b}).Permissions
		policyOf := func(p abi.Permissions) abi.Policy { return abi.Policy{Allow: &abi.Allow{Net: p.Net, LAN: p.LAN}} }
		withinPolicy := IsEmpty(CeilingOf([]abi.Policy{policyOf(b)}).Forbidden(abi.Grant{Permissions: a}))
		switch {
		case CeilingOf([]abi.Policy{policyOf(a), policyOf(b)}).Reach(target) != min(reach(a), reach(b)):
			t.Fatal("an intersection is not the lesser of its sides")
		case reach(Merge(a, b)) != max(reach(a), reach(b)):
			t.Fatal("a merge is not the greater of its sides")
		case reach(a) > max(reach(b), reach(beyond)):
			t.Fatal("consent would not show all that is gained")
		case withinPolicy && reach(a) > reach(b):
			t.Fatal("a policy passed a grant that exceeds it")
		}
	})
}

// FuzzTarget checks that what is sent is what was judged.
func FuzzTarget(f *testing.F) {
	f.Add("GET https://*.a.test:81/b/", "https://B.a.test:81/b/%2e/c d?e#f")
	f.Add("[::1]:*", "http://[::ffff:1.2.3.4]/%")
	f.Fuzz(func(t *testing.T, ruleText, url string) {
		target, err := ParseTarget("GET", url, "")
		if err != nil {
			return
		}
		if again, err := ParseTarget("GET", target.URL().String(), ""); len(url) < 1000 && (err != nil || again != target) {
			t.Errorf("%q is judged as %+v, and sent as %+v: %v", url, target, again, err)
		}
		if rule, err := ParseRule(ruleText, true); err == nil && rule.Allows(target) && rule.target.Host != target.Host {
			t.Errorf("the lan rule %q allows another host, %q", ruleText, target.Host)
		}
	})
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(fullManifest))
	f.Fuzz(func(t *testing.T, data []byte) {
		manifest, err := ParseManifest(data)
		if err != nil {
			testenv.Fails(t, err, abi.CodeInvalidInput, ManifestFile)
		} else if more := Beyond(Asked(manifest), Asked(manifest)); !IsEmptyGrant(more) {
			t.Errorf("once granted, it still asks for %+v", more)
		}
	})
}
