package policy

import (
	"fmt"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

func manifestOf(t testing.TB, text string) abi.Manifest {
	t.Helper()
	manifest, err := ParseManifest([]byte(text))
	testenv.OK(t, err)
	return manifest
}

func TestSettingsFillRules(t *testing.T) {
	manifest := manifestOf(t, `{
		"settings": {"URL": {"type": "url", "default": "http://default.corp"}, "SITE": {}, "REPO": {}},
		"match": ["${URL}"],
		"permissions": {"net": ["GET ${URL}/api/", "${SITE}.example.com/repos/${REPO}"], "secrets": {"K": {"host": "${URL}"}}}}`)
	for _, c := range []struct {
		values map[string]string
		want   string
	}{
		{nil, "[GET http://default.corp/api/] [] http://default.corp [default.corp]"},
		{map[string]string{"URL": " HTTPS://Wiki.Example.com:443/a/\r"},
			"[GET https://wiki.example.com/a/api/] [] https://wiki.example.com/a [wiki.example.com]"},
		{map[string]string{"URL": "http://10.0.0.1:81"},
			"[] [GET http://10.0.0.1:81/api/ http://10.0.0.1:81] http://10.0.0.1:81 [10.0.0.1:81]"},
		{map[string]string{"URL": "https://a.test", "SITE": "acme", "REPO": "me/it"},
			"[GET https://a.test/api/ acme.example.com/repos/me/it] [] https://a.test [a.test]"},
	} {
		asked, err := Configure("p", manifest, abi.Grant{}, c.values)
		testenv.OK(t, err)
		p := asked.Permissions
		testenv.Equal(t, fmt.Sprintf("%v %v %v %v", p.Net, p.LAN, p.Secrets["K"].Host, asked.Match), c.want)
	}
	for name, values := range map[string][]string{
		"URL":  {"https://*.example.com", "https://a.test:*", "https://a.test/?", "https://u:p@a.test", "a.test", "https://a.test, b.test"},
		"SITE": {"*", "evil.test/", "a b", "x@evil.test", "evil.test#", "${URL}", "a\nb"},
		"REPO": {"..", "a/../..", "%2e%2e", "/"},
	} {
		for _, value := range values {
			_, err := Configure("p", manifest, abi.Grant{}, map[string]string{name: value})
			testenv.Fails(t, err, abi.CodeInvalidInput, "the setting "+name)
		}
	}
}

func TestNoValueWidensItsRule(t *testing.T) {
	manifest := manifestOf(t, `{"settings": {"A": {}, "B": {}}, "permissions": {"net": ["GET ${A}.example.com/v1/${B}"]}}`)
	bound, _ := ParseRule("GET *.example.com/v1/", false)
	text := rapid.StringOfN(rapid.RuneFrom([]rune(`ab1./:*@?#%\ ,。．℀／`)), 1, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		asked, err := Configure("p", manifest, abi.Grant{}, map[string]string{"A": text.Draw(t, "A"), "B": text.Draw(t, "B")})
		if err != nil {
			return
		}
		for _, text := range asked.Permissions.Net {
			if rule, _ := ParseRule(text, false); !bound.Covers(rule) || rule.below {
				t.Fatalf("the rule became %q", text)
			}
		}
	})
}

func TestBadSettings(t *testing.T) {
	for manifest, want := range map[string]string{
		`{"permissions": {"net": ["${URL}/a"]}}`:                                               "there are none",
		`{"settings": {"URL": {}}, "permissions": {"net": ["${ULR}"]}}`:                        `did you mean "URL"`,
		`{"settings": {"URL": {"type": "url"}}, "permissions": {"net": ["${URL}.evil.test"]}}`: "whole scheme and host",
		`{"settings": {"URL": {"type": "uri"}}}`:                                               `did you mean "url"`,
		`{"settings": {"N": {"type": "number", "default": "ten"}}}`:                            "its default must be a number",
		`{"settings": {"S": {"default": "*"}}, "permissions": {"net": ["${S}.example.com"]}}`:  "does not fit",
		`{"settings": {"S": {}}, "permissions": {"env": ["S"]}}`:                               "both a setting and a variable",
		`{"settings": {"GROTTO_HOME": {}}}`:                                                    "grotto's own",
		`{"permissions": {"secrets": {"K": [{"host": "a.test"}, {"hots": "b.test"}]}}}`:        `unknown key "hots"`,
		`{"permissions": {"secrets": {"K": {"host": "a.test", "body": "key", "query": "k"}}}}`: "more than one of",
	} {
		_, err := ParseManifest([]byte(manifest))
		testenv.Fails(t, err, abi.CodeInvalidInput, "grotto.json", want)
	}
}

func TestSecretsKeepAllTheirPlaces(t *testing.T) {
	secrets := func(text string) abi.Permissions {
		return manifestOf(t, `{"permissions": {"secrets": {"K": `+text+`}}}`).Permissions
	}
	spell := func(p abi.Permissions) string {
		text, err := json.Marshal(p.Secrets["K"])
		testenv.OK(t, err)
		return string(text)
	}
	const a, b, narrow = `{"host":"a.test"}`, `{"host":"b.test","body":"key"}`, `{"host":"GET a.test/v1/"}`
	both := Merge(secrets(a), secrets(b))
	testenv.Equal(t, spell(both), "["+a+","+b+"]")
	testenv.Equal(t, both.Secrets["K"], secrets("[" + a + "," + b + "]").Secrets["K"])
	testenv.Equal(t, spell(Lacking(both, secrets(a))), b)
	testenv.Equal(t, spell(Remove(both, secrets(`{"host":"b.test"}`))), a)
	testenv.Equal(t, IsEmpty(Lacking(secrets(narrow), both)), true)
	testenv.Equal(t, spell(Lacking(secrets(a), secrets(narrow))), a)
	ceiling := CeilingOf([]abi.Policy{{Allow: &abi.Allow{Net: []string{"*"}, Secrets: []string{"K@a.test"}}}})
	testenv.Equal(t, spell(ceiling.Forbidden(abi.Grant{Permissions: both})), b)
}
