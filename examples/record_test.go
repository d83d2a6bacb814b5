package examples

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/memstore"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/internal/recording"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime"
)

// recordVariable, if it is set, makes TestRecording save what it records.
const recordVariable = "GROTTO_TEST_RECORD"

// Every key and token starts with "hush", which no recording may hold.
var keys = map[string]string{
	"GITHUB_TOKEN": "hush-personal", "WIKI_TOKEN": "hush-wiki",
	"CONFLUENCE_CLIENT_SECRET": "hush-client", "CONFLUENCE_REFRESH_TOKEN": "hush-refresh",
	"AWS_ACCESS_KEY_ID": "hushACCESSKEYID", "AWS_SECRET_ACCESS_KEY": "hush-aws", "AWS_SESSION_TOKEN": "hush-session",
}

var settings = map[string]map[string]string{
	"confluence": {"CONFLUENCE_CLOUD_ID": "0a1b2c3d-cloud", "CONFLUENCE_CLIENT_ID": "the-client", "CONFLUENCE_SPACE": "HR"},
	"builds":     {"GITHUB_APP_ID": "1234", "GITHUB_INSTALLATION_ID": "42"},
	"opensearch": {"OPENSEARCH_URL": "https://search.example.com", "OPENSEARCH_REGION": "eu-west-1", "OPENSEARCH_INDEX": "docs"},
}

const (
	issue          = `{"number": 7, "title": "Slow", "state": "open", "html_url": "https://github.com/a/b/issues/7", "body": null}`
	confluenceRoot = "GET api.atlassian.com/ex/confluence/0a1b2c3d-cloud/wiki"
)

// services stand in for the real ones. Each answers only a request whose Authorization holds some text.
var services = []struct{ route, authorization, reply string }{
	{"GET api.github.com/search/repositories", "Bearer hush-personal",
		`{"items": [{"full_name": "a/b", "html_url": "https://github.com/a/b", "description": null}]}`},
	{"GET raw.githubusercontent.com/a/b/main/go.mod", "", "module b"},
	{"GET wiki.corp/rest/api/search", "Bearer hush-wiki", `{"results": [{"title": "Leave", "url": "/leave", "excerpt": "Ask early."}]}`},
	{"GET api.github.com/search/issues", "Bearer hush-personal", `{"total_count": 1, "items": [` + issue + `]}`},
	{"GET api.github.com/repos/a/b/issues/7", "Bearer hush-personal", issue},
	{"GET api.github.com/repos/a/b/issues/7/comments", "Bearer hush-personal", `[{"user": {"login": "c"}, "body": "Seen too."}]`},
	{"POST api.github.com/repos/a/b/issues", "Bearer hush-personal", issue},

	{"POST auth.atlassian.com/oauth/token", "",
		`{"access_token": "hush-atlassian", "refresh_token": "hush-rotated", "token_type": "Bearer", "expires_in": 3600}`},
	{confluenceRoot + "/rest/api/search", "Bearer hush-atlassian", `{"results": [{"content": {"id": "98305", "type": "page"}, ` +
		`"title": "@@@hl@@@Holiday@@@endhl@@@ &amp; leave", "excerpt": "Ask for a @@@hl@@@holiday@@@endhl@@@ two weeks ahead.", ` +
		`"url": "/spaces/HR/pages/98305/Holiday", "lastModified": "2025-03-04T09:30:00.000Z"}], ` +
		`"size": 1, "_links": {"base": "https://acme.atlassian.net/wiki"}}`},
	{confluenceRoot + "/api/v2/pages/98305", "Bearer hush-atlassian", `{"id": "98305", "title": "Holiday & leave", ` +
		`"version": {"number": 3, "createdAt": "2025-03-04T09:30:00.000Z"}, "body": {"view": {"representation": "view", ` +
		`"value": "<h2>Asking</h2><p>Use <a href=\"/wiki/spaces/HR/pages/98400\">the form</a>.</p>"}}, ` +
		`"_links": {"base": "https://acme.atlassian.net/wiki", "webui": "/spaces/HR/pages/98305/Holiday"}}`},

	{"POST api.github.com/app/installations/42/access_tokens", "Bearer eyJ",
		`{"token": "hush-installation", "expires_at": "2099-01-01T00:00:00Z", "permissions": {"actions": "read"}}`},
	{"GET api.github.com/repos/acme/shop/actions/runs", "Bearer hush-installation", `{"total_count": 1, "workflow_runs": [{"id": 501, ` +
		`"run_attempt": 1, "name": "CI", "head_branch": "main", "html_url": "https://github.com/acme/shop/actions/runs/501"}]}`},
	{"GET api.github.com/repos/acme/shop/actions/runs/501/jobs", "Bearer hush-installation", `{"total_count": 2, "jobs": [` +
		`{"name": "lint", "conclusion": "success", "steps": []}, ` +
		`{"name": "test", "conclusion": "failure", "html_url": "https://github.com/acme/shop/actions/runs/501/job/9", "steps": [` +
		`{"name": "Check out", "conclusion": "success"}, {"name": "Run the tests", "conclusion": "failure"}]}]}`},

	{"POST search.example.com/docs/_search", "/eu-west-1/es/aws4_request", `{"timed_out": false, "_shards": {"failed": 0}, ` +
		`"hits": {"hits": [{"_id": "1", "_source": {"title": "Rolling back", "url": "https://docs.example.com/rollback"}, ` +
		`"highlight": {"content": ["A rollback takes a minute."]}}]}}`},
}

// A recordedCall is one test of an example. want is part of its result, or of its error.
type recordedCall struct {
	file, plugin string
	input        abi.Input
	want         string
}

func recordedCalls(page string) []recordedCall {
	const pageURL = "https://example.com/flatbread"
	return []recordedCall{
		{"outline/headings", "outline", abi.Input{Content: page}, "- Flatbread\n  - The dough\n  - Cooking"},
		{"recipe/flatbread", "recipe", abi.Input{Content: page, URL: pageURL}, "- 5 g salt\n\n1. Knead"},
		{"figures/rest", "figures",
			abi.Input{Content: "Knead it.\n\nLet the dough rest for 30 minutes.", Query: "how long does the dough rest"},
			"Let the dough rest for 30 minutes"},
		{"github-search/repositories", "github-search", abi.Input{Query: "sandbox"}, "a/b\nhttps://github.com/a/b"},
		{"github-raw/file", "github-raw", abi.Input{URL: "https://github.com/a/b/blob/main/go.mod"}, "module b"},
		{"wiki/leave", "wiki", abi.Input{Query: "leave"}, "Leave\nhttp://wiki.corp:8090/leave\nAsk early."},
		{"tracker/find", "tracker_find_issues", abi.Input{JSON: `{"repo": "a/b", "words": "slow"}`}, `{"total":1,"issues":[{"number":7,`},
		{"tracker/read", "tracker_read_issue", abi.Input{JSON: `{"repo": "a/b", "number": 7}`},
			`"comments":[{"author":"c","body":"Seen too."}]`},
		{"tracker/open", "tracker_open_issue", abi.Input{JSON: `{"repo": "a/b", "title": "Slow"}`},
			`"url":"https://github.com/a/b/issues/7"`},
		{"confluence/search", "confluence", abi.Input{Query: `holiday "policy"`},
			"Holiday & leave\nhttps://acme.atlassian.net/wiki/spaces/HR/pages/98305/Holiday"},
		{"confluence/read", "confluence_read_page",
			abi.Input{JSON: `{"page": "https://acme.atlassian.net/wiki/spaces/HR/pages/98305/Holiday"}`},
			`[the form](https://acme.atlassian.net/wiki/spaces/HR/pages/98400)`},
		{"confluence/missing", "confluence_read_page", abi.Input{JSON: `{"page": "7"}`}, "Confluence answered 404"},
		{"builds/first-check", "builds_new_failures", abi.Input{JSON: `{"repo": "acme/shop"}`}, `{"runs":[{"run":501,`},
		{"builds/second-check", "builds_new_failures", abi.Input{JSON: `{"repo": "acme/shop"}`}, `{"runs":[]}`},
		{"builds/steps", "builds_failed_steps", abi.Input{JSON: `{"repo": "acme/shop", "run": 501}`}, `"steps":["Run the tests"]}]}`},
		{"opensearch/search", "opensearch", abi.Input{Query: "rollback"}, "Rolling back\nhttps://docs.example.com/rollback\nA rollback"},
	}
}

// TestRecording runs each example with real keys against the stand-ins. What it records must hold no key, and must replay without one.
func TestRecording(t *testing.T) {
	page, err := os.ReadFile("page.html")
	testenv.OK(t, err)
	options := optionsWithServices(t)
	for _, call := range recordedCalls(string(page)) {
		t.Run(call.file, func(t *testing.T) {
			name, file := filepath.Split(call.file)
			dir, err := filepath.Abs(filepath.Join("plugins", name))
			testenv.OK(t, err)
			test := record(t, options, dir, call)
			text, err := test.Encode()
			testenv.OK(t, err)
			testenv.Lacks(t, string(text), "hush", "eyJ", "aws4_request")
			mustPass(t, dir, test)
			if os.Getenv(recordVariable) != "" {
				testenv.OK(t, test.Write(filepath.Join(dir, "tests", file+".har")))
			}
		})
	}
}

func optionsWithServices(t *testing.T) runtime.Options {
	web := testenv.NewInternet(t)
	for _, service := range services {
		web.HandleFunc(service.route, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			if !strings.Contains(r.Header.Get("Authorization"), service.authorization) {
				http.Error(w, `{"message": "Bad credentials"}`, http.StatusUnauthorized)
				return
			}
			if strings.HasSuffix(r.URL.Path, "/access_tokens") {
				w.WriteHeader(http.StatusCreated)
			}
			_, _ = io.WriteString(w, service.reply)
		})
	}
	appKey, err := rsa.GenerateKey(rand.Reader, 2048)
	testenv.OK(t, err)
	appKeyPEM := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(appKey)})
	config := abi.Config{CAFile: web.CAFile, Variables: []abi.Variable{{Name: "GITHUB_APP_PRIVATE_KEY", Value: string(appKeyPEM)}}}
	for name, value := range keys {
		config.Variables = append(config.Variables, abi.Variable{Name: name, Value: value})
	}
	return runtime.Options{Pool: pool(), Config: config, Store: new(memstore.Store), Resolve: web.Resolve, Dial: web.Dial}
}

// record does what grotto run --approve --record does.
func record(t *testing.T, options runtime.Options, dir string, call recordedCall) *recording.Test {
	var manifest abi.Manifest
	if data, err := os.ReadFile(filepath.Join(dir, policy.ManifestFile)); err == nil {
		manifest, err = policy.ParseManifest(data)
		testenv.OK(t, err)
	}
	grant, err := runtime.GrantFor(manifest, settings[filepath.Base(dir)])
	testenv.OK(t, err)
	options.Packages = []runtime.Package{{Name: filepath.Base(dir), Dir: dir, Grant: grant, AllTools: true}}
	engine, err := runtime.New(options)
	testenv.OK(t, err)
	defer engine.Close()

	request := runtime.Request{Plugin: call.plugin, Input: call.input}
	recorder, ctx := recording.NewRecorder(t.Context())
	result, failure := engine.Call(ctx, request)
	if failure != nil {
		testenv.Fails(t, failure, abi.CodePluginError, call.want)
	} else {
		testenv.Holds(t, result.Text, call.want)
	}
	test, _ := recorder.Finish(recording.Subject{Manifest: manifest, Variable: engine.Variable}, request, result, failure)
	return test
}
