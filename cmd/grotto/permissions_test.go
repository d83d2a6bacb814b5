package main

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/internal/testenv"
)

// permissionSamples has a good and a malformed value, in JSON, for each field of abi.Permissions.
// Each good one holds the word "sample", in any case, or the number 77, and needs no quotes in a shell.
var permissionSamples = map[string]struct{ good, malformed string }{
	"net":     {`["sample.example.com"]`, `["ftp://example.com"]`},
	"lan":     {`["sample.corp"]`, `["*"]`},
	"env":     {`["SAMPLE"]`, `["GROTTO_API_TOKEN"]`},
	"secrets": {`{"SAMPLE": {"host": "example.com"}}`, `{"SAMPLE": {"host": "*"}}`},
	"credentials": {
		`{"SAMPLE": {"type": "github-app", "host": "example.com", "appId": "A", "installationId": "I", "privateKey": "K"}}`,
		`{"SAMPLE": {"type": "github-app", "host": "example.com"}}`,
	},
	"call":      {`["sample"]`, `["configured:nothing"]`},
	"storage":   {`{"maxMiB": 77}`, `{"maxMiB": -1}`},
	"functions": {`["sample"]`, `["a.b"]`},
}

// closedPolicy allows nothing: each of its lists is empty, and none is nil.
func closedPolicy() abi.Policy {
	allow := &abi.Allow{Storage: new(abi.Storage)}
	for _, list := range reflect.ValueOf(allow).Elem().Fields() {
		if list.Kind() == reflect.Slice {
			list.Set(reflect.MakeSlice(list.Type(), 0, 0))
		}
	}
	return abi.Policy{Allow: allow}
}

// A field that any of these missed would be a permission that nobody is asked about, or that cannot be taken back.
func TestEveryPermissionIsHandledEverywhere(t *testing.T) {
	for field := range reflect.TypeFor[abi.Permissions]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		t.Run(key, func(t *testing.T) {
			sample, hasSample := permissionSamples[key]
			if !hasSample {
				t.Fatalf("add a row for %q to permissionSamples", key)
			}
			var good, malformed, none abi.Permissions
			testenv.OK(t, json.Unmarshal([]byte(`{"`+key+`":`+sample.good+`}`), &good))
			testenv.OK(t, json.Unmarshal([]byte(`{"`+key+`":`+sample.malformed+`}`), &malformed))
			isSame := func(got abi.Permissions) bool { return asJSON(t, got) == asJSON(t, good) }
			grant := abi.Grant{Permissions: good}
			consent := asJSON(t, advice.Consent(grant, advice.Holder{Grant: grant}))

			for promise, holds := range map[string]bool{
				"IsEmpty sees it":                 !policy.IsEmpty(good),
				"Merge keeps the earlier's":       isSame(policy.Merge(good, none)),
				"Merge keeps the later's":         isSame(policy.Merge(none, good)),
				"Remove keeps what is not named":  isSame(policy.Remove(good, none)),
				"Remove takes what is named":      policy.IsEmpty(policy.Remove(good, good)),
				"Lacking finds what is not held":  isSame(policy.Lacking(good, none)),
				"Lacking leaves out what is held": policy.IsEmpty(policy.Lacking(good, good)),
				"Check passes a good one":         policy.Check(good) == nil,
				"Check refuses a malformed one":   policy.Check(malformed) != nil,
				"a policy can forbid it":          isSame(policy.CeilingOf([]abi.Policy{closedPolicy()}).Forbidden(grant)),
				"its flags give it":               isSame(throughFlags(t, good)),
				"consent names it":                regexp.MustCompile("(?i)sample|77").MatchString(consent),
				"the manifest's schema has it":    strings.Contains(abi.ManifestSchema(), `"`+key+`"`),
			} {
				if !holds {
					t.Errorf("it is not so that %s", promise)
				}
			}
		})
	}
}

func asJSON(t *testing.T, value any) string {
	text, err := json.Marshal(value, json.Deterministic(true))
	testenv.OK(t, err)
	return string(text)
}

// throughFlags spells permissions as a hint does, and reads them as the command line does.
func throughFlags(t *testing.T, p abi.Permissions) abi.Permissions {
	command := new(cobra.Command)
	read := permissionFlags(command, false)
	testenv.OK(t, command.ParseFlags(strings.Fields(advice.Flags(p))))
	given, err := read()
	testenv.OK(t, err)
	// The flag names a credential, and the manifest describes it.
	for name := range given.Credentials {
		given.Credentials[name] = p.Credentials[name]
	}
	return given
}
