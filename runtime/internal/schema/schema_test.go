package schema

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// A ration is a meter that allows some number of checks.
type ration int

var errSpent = errors.New("the ration is spent")

func (r *ration) Check() error {
	*r--
	if *r < 0 {
		return errSpent
	}
	return nil
}
func (*ration) Hold(int) error { return nil }
func (*ration) Release(int)    {}

func check(schemaText, valueText string) error {
	s, err := Parse([]byte(schemaText))
	if err != nil {
		return err
	}
	var value any
	if err := json.Unmarshal([]byte(valueText), &value); err != nil {
		return err
	}
	return s.Check(new(ration(100)), value)
}

// The JSON Schema Test Suite comes with a module that grotto already uses.
// Each schema in it is either refused for a documented reason, or judged as the suite says.
func TestOfficialSuite(t *testing.T) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/google/jsonschema-go").Output()
	testenv.OK(t, err)
	paths, err := filepath.Glob(filepath.Join(strings.TrimSpace(string(dir)), "jsonschema/testdata/draft*/*.json"))
	testenv.OK(t, err)
	judged := 0
	for _, path := range paths {
		var groups []struct {
			Description string
			Schema      jsontext.Value
			Tests       []struct {
				Description string
				Data        jsontext.Value
				Valid       bool
			}
		}
		data, err := os.ReadFile(path)
		testenv.OK(t, err)
		testenv.OK(t, json.Unmarshal(data, &groups, json.MatchCaseInsensitiveNames(true)))
		for _, group := range groups {
			if _, err := Parse(group.Schema); err != nil {
				if !strings.Contains(err.Error(), "supported") && !strings.Contains(err.Error(), "nothing is fetched") {
					t.Errorf("%s: %s: %v", filepath.Base(path), group.Description, err)
				}
				continue
			}
			// Draft 7 ignores the keywords beside a $ref. Later drafts apply them, as grotto does.
			if group.Description == "ref overrides any sibling keywords" {
				continue
			}
			for _, test := range group.Tests {
				judged++
				if err := check(string(group.Schema), string(test.Data)); (err == nil) != test.Valid {
					t.Errorf("%s: %s: %s: got %v", filepath.Base(path), group.Description, test.Description, err)
				}
			}
		}
	}
	if judged < 1500 {
		t.Errorf("only %d cases were judged", judged)
	}
}

func TestMessages(t *testing.T) {
	const email = `{"pattern": "^(?!\\.)(?!.*\\.\\.)([a-z.]*)[a-z]@[a-z]+$"}`
	for _, c := range []struct{ schema, value, want string }{
		{`{"required": ["title"]}`, `{}`, `"title" is missing`},
		{
			`{"properties": {"items": {"items": {"properties": {"price": {"minimum": 0}}}}}}`,
			`{"items": [{}, {"price": -1}]}`, `"items[1].price" must be at least 0`,
		},
		{`{"properties": {"a": {"type": "integer"}}}`, `{"a": "1"}`, `"a" must be of type "integer", not "string"`},
		{`{"properties": {"a": {}}, "additionalProperties": false}`, `{"b": 1}`, `"b" is not one of the fields ["a"]`},
		{`{"anyOf": [{"type": "null"}, {"type": "object", "required": ["id"]}]}`, `{}`, `"id" is missing`},
		{`{"multipleOf": 0.01}`, `19.99`, `<nil>`},
		{email, `"a.b@c"`, `<nil>`},
		{email, `"a..b@c"`, `it must match the pattern`},
		{`{"pattern": "^\\u00e9\\\\u0041$"}`, `"é\\u0041"`, `<nil>`},
		{`{"pattern": "^(?=a)b|c"}`, `"c"`, `cannot be matched in linear time`},
		{`{"pattern": "(a)\\1"}`, `"aa"`, `cannot be matched in linear time`},
		{`{"pattern": "` + strings.Repeat("a{1000}", 20) + `"}`, `""`, `patterns are too large`},
		{`{"$ref": "http://127.0.0.1:1/schema.json"}`, `1`, `nothing is fetched`},
		{`{"properties": {"a": {"type": "text"}}}`, `1`, `properties: a: type: "text" is not one of null,`},
		{`{"properties": {"a": {"required": true}}}`, `1`, `required: true is not a list of names`},
		{strings.Repeat(`{"not":`, 70) + `{}` + strings.Repeat(`}`, 70), `1`, `nested more than 64 deep`},
	} {
		testenv.Holds(t, fmt.Sprint(check(c.schema, c.value)), c.want)
	}
}

func TestWorkIsBounded(t *testing.T) {
	testenv.Fails(t, check(`{"anyOf": [{"$ref": "#"}, {"$ref": "#"}]}`, `1`), abi.CodeInvalidPlugin, "without end")

	doubling := `{"$ref": "#/$defs/0", "$defs": {"60": true`
	for i := range 60 {
		doubling += fmt.Sprintf(`, "%d": {"allOf": [{"$ref": "#/$defs/%d"}, {"$ref": "#/$defs/%[2]d"}]}`, i, i+1)
	}
	testenv.Equal(t, check(doubling+"}}", `1`), errSpent)
	testenv.Equal(t, check(`{"pattern": "[ab]{1000}c"}`, `"`+strings.Repeat("a", 1<<20)+`"`), errSpent)
}

func FuzzCheck(f *testing.F) {
	f.Add(`{"items": [{"$ref": "#"}], "dependencies": {"a": ["b"]}, "pattern": "^(?=a)[)]"}`, `[{"a": "a"}]`)
	f.Fuzz(func(t *testing.T, schemaText, valueText string) {
		if err := check(schemaText, valueText); err != nil && err.Error() == "" {
			t.Error("a failure has no text")
		}
	})
}
