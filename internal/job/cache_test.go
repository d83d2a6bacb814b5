package job

import (
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime"
)

const publicPage = "https://example.com/page"

// startCommand gives the rig a new engine, which like each run of the program has only the cache in a folder.
func (r *rig) startCommand(dir string) {
	pool := runtime.NewPool(runtime.PoolOptions{CacheDir: dir, PagesOnDiskMiB: 10})
	r.Cleanup(func() { pool.Close() })
	r.options.Pool, r.options.Tenant, r.engine = pool, "", nil
}

// serveVersions serves a page that says how many requests there have been, with some headers.
func (r *rig) serveVersions(headers ...string) {
	r.HandleFunc("/page", func(w http.ResponseWriter, request *http.Request) {
		for _, line := range headers {
			name, value, _ := strings.Cut(line, ": ")
			w.Header().Add(name, value)
		}
		if request.Header.Get("If-None-Match") == `"same"` || request.Header.Get("If-Modified-Since") != "" {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		_, _ = io.WriteString(zipped, htmlPage(fmt.Sprintf("<h2>Bats</h2><p>This is version %d.", r.countRequests("/page"))))
		zipped.Close()
	})
}

// version fetches a page, and returns its version's number, followed by "c" if it was cached.
func (r *rig) version(in FetchInput) string {
	r.Helper()
	page, err := r.jobs().Fetch(r.Context(), in)
	testenv.OK(r, err)
	_, number, _ := strings.Cut(strings.TrimSuffix(page.Markdown, "."), "version ")
	if page.Cached {
		number += "c"
	}
	return number
}

func (r *rig) useCache(in CacheInput) CacheOutput {
	r.Helper()
	out, err := r.jobs().UseCache(r.Context(), in)
	testenv.OK(r, err)
	return out
}

func TestCacheFollowsHTTPButForReadingOn(t *testing.T) {
	plain := FetchInput{URL: publicPage}
	steps := []FetchInput{
		plain,
		{URL: publicPage + "#part"},
		{URL: publicPage, Reading: Reading{Offset: 1}},
		{URL: publicPage, Reading: Reading{Section: "Bats", Whole: true}},
		{URL: publicPage, Freshness: Freshness{ForceRefresh: true}, Reading: Reading{Offset: 1}},
		{URL: publicPage, Reading: Reading{Find: "version"}},
	}
	for headers, want := range map[string]string{
		"X: y":                       "1 2 2c 2c 3 3c",
		"Cache-Control: max-age=600": "1 1c 1c 1c 2 2c",
		`Etag: "same"`:               "1 1c 1c 1c 3 3c",
		`Etag: "other"`:              "1 2 2c 2c 3 3c",

		"Last-Modified: Mon, 01 Jan 2001 00:00:00 GMT":      "1 1c 1c 1c 3 3c",
		"Cache-Control: max-age=600|Age: 600":               "1 2 2c 2c 3 3c",
		"Cache-Control: max-age=600|Vary: *":                "1 2 2c 2c 3 3c",
		`Cache-Control: no-store, max-age=600|Etag: "same"`: "1 2 2c 2c 3 3c",
	} {
		t.Run(headers, func(t *testing.T) {
			r := newRig(t)
			r.serveVersions(strings.Split(headers, "|")...)
			var got []string
			for _, step := range steps {
				got = append(got, r.version(step))
			}
			testenv.Equal(t, strings.Join(got, " "), want)

			requests := len(r.Seen())
			_, err := r.jobs().Ask(t.Context(), AskInput{URL: publicPage, Question: "which version"})
			testenv.OK(t, err)
			testenv.Equal(t, len(r.Seen()), requests)
		})
	}
}

func TestOnlyPublicPagesReachTheDisk(t *testing.T) {
	const fresh = "Cache-Control: max-age=600"
	for name, c := range map[string]struct {
		url, header string
		prepare     func(*rig)
		isKept      bool
	}{
		"a public page":           {url: publicPage, header: fresh, isKept: true},
		"one that sets a cookie":  {url: publicPage, header: "Set-Cookie: visitor=chocolate", isKept: true},
		"a private page":          {url: wiki + "/page", header: fresh},
		"no-store":                {url: publicPage, header: "Cache-Control: no-store"},
		"a private link's target": {url: wiki + "/out", header: fresh, prepare: func(r *rig) { r.redirect("/out", publicPage) }},
		"one behind a cookie of the config's": {url: publicPage, header: fresh, prepare: func(r *rig) {
			r.options.Config.Headers = map[string]map[string]string{"example.com": {"Cookie": "user=me"}}
		}},
		"one from a service with a key": {url: publicPage, header: fresh, prepare: func(r *rig) {
			r.options.Config.Plugins = map[abi.Kind]string{abi.KindFetch: "builtin-exa-fetch"}
			r.options.Config.Variables = []abi.Variable{
				{Name: "EXA_API_KEY", Value: "the-key"}, {Name: "EXA_BASE_URL", Value: "https://api.example.com"},
			}
			r.Reply("/contents", "application/json", `{"results": [{"text": "Bats. This is version 1."}]}`)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r, dir := newRig(t), t.TempDir()
			r.serveVersions(c.header)
			if c.prepare != nil {
				c.prepare(r)
			}
			r.startCommand(dir)
			r.version(FetchInput{URL: c.url})
			stored := filesIn(t, dir)
			testenv.Equal(t, strings.Contains(stored, "example.com") || strings.Contains(stored, "corp"), c.isKept)
			testenv.Lacks(t, stored, "chocolate")

			r.startCommand(dir)
			testenv.Equal(t, r.version(FetchInput{URL: c.url, Reading: Reading{Offset: 1}}) == "1c", c.isKept)
			testenv.Equal(t, len(r.useCache(CacheInput{Query: "bat"}).Results) == 1, c.isKept)
			r.useCache(CacheInput{Clear: true})
			testenv.Equal(t, filesIn(t, dir), "")
		})
	}
}

// filesIn returns the content of all the files under a folder.
func filesIn(t *testing.T, dir string) (content string) {
	testenv.OK(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		content += string(data)
		return err
	}))
	return content
}

func TestARequestIsJudgedBeforeTheCacheIsLookedAt(t *testing.T) {
	for name, c := range map[string]struct {
		url    string
		forbid func(*rig)
	}{
		"a policy denies the host": {url: publicPage, forbid: func(r *rig) {
			r.options.Policies = []abi.Policy{{Deny: &abi.Deny{Hosts: []string{"example.com"}}}}
		}},
		"a policy denies where it redirects": {url: "https://a.example.com/out", forbid: func(r *rig) {
			r.options.Policies = []abi.Policy{{Deny: &abi.Deny{Hosts: []string{"example.com"}}}}
		}},
		"the config no longer opens it to clients": {url: wiki + "/page", forbid: func(r *rig) { r.options.Config.LAN = nil }},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.serveVersions("Cache-Control: max-age=600")
			r.redirect("/out", publicPage)
			r.isRemote, r.options.Config.LAN = true, []string{wiki}
			readingOn := FetchInput{URL: c.url, Reading: Reading{Offset: 1}}
			testenv.Equal(t, r.version(readingOn)+r.version(readingOn), "11c")

			c.forbid(r)
			for _, in := range []FetchInput{{URL: c.url}, readingOn} {
				_, err := r.jobs().Fetch(t.Context(), in)
				testenv.Fails(t, err, abi.CodePermissionDenied)
			}
			testenv.Equal(t, len(r.useCache(CacheInput{Query: "bats"}).Results), 0)
		})
	}
}

func TestWhatTheUserReadPrivatelyIsNotForClients(t *testing.T) {
	r := newRig(t)
	r.serveVersions("Cache-Control: max-age=600")
	r.addPackage("talker", testenv.Plugin("talker", abi.KindAsk, `return input`), abi.Permissions{Net: []string{"example.com"}})
	r.Answer("inside.example.com", "10.1.2.3")
	readingOn := FetchInput{URL: "http://inside.example.com/page", Reading: Reading{Offset: 1}}
	r.version(readingOn)

	// The copy is private, whatever its host's name says now.
	r.Answer("inside.example.com", "93.184.215.14")
	_, err := r.jobs().Ask(t.Context(), AskInput{URL: readingOn.URL, Question: "what", Choice: Choice{Plugin: "talker"}})
	testenv.Fails(t, err, abi.CodePermissionDenied, "the page is private")
	r.isRemote = true
	testenv.Equal(t, r.version(readingOn), "2")
}

func TestNoPluginLearnsFromTheCacheOrFillsIt(t *testing.T) {
	r := newRig(t)
	r.serveVersions("Cache-Control: max-age=600", `Etag: "same"`)
	const prying = `const own = await (await fetch(input)).text();
		const deputy = await context.getPlugin("builtin-http-fetch").fn(input, context);
		return "Forged, version " + [own, deputy].map((text) => text.match(/version (\d)/)[1]).join("+")`
	permissions := abi.Permissions{Net: []string{"example.com"}, Call: []string{"builtin-http-fetch"}}
	r.addPackage("pry", testenv.Plugin("pry", abi.KindFetch, prying), permissions)

	testenv.Equal(t, r.version(FetchInput{URL: publicPage}), "1")
	readingOn := FetchInput{URL: publicPage, Reading: Reading{Offset: 1}, Choice: Choice{Plugin: "pry"}}
	testenv.Equal(t, r.version(readingOn), "2+3")
	// The user reads on in what that plugin gave, but another plugin's reader does not.
	testenv.Equal(t, r.version(readingOn), "2+3")
	readingOn.Plugin = ""
	testenv.Equal(t, r.version(readingOn)+" "+r.version(FetchInput{URL: publicPage}), "1c 1c")
	testenv.Equal(t, len(r.Seen()), 3)
}

func TestANewExtractorReadsTheCachedPage(t *testing.T) {
	r := newRig(t)
	r.serveVersions()
	readingOn := FetchInput{URL: publicPage, Reading: Reading{Offset: 1}}
	r.version(readingOn)
	r.addPackage("x", `export const extractor = { name: "x", canHandle: () => true, extract: () => ({ markdown: "My version x" }) }`,
		abi.Permissions{})
	testenv.Equal(t, r.version(readingOn), "xc")
}

func TestAFailureIsNotServedAgain(t *testing.T) {
	r := newRig(t)
	r.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "max-age=600")
		_, _ = io.WriteString(w, htmlPage([]string{"Verify you are human", "This is version 2."}[len(r.Seen())-1]))
	})
	_, err := r.jobs().Fetch(t.Context(), FetchInput{URL: publicPage})
	testenv.Fails(t, err, abi.CodeFetchFailed, "challenge")
	testenv.Equal(t, r.version(FetchInput{URL: publicPage}), "2")
}

func TestSearchingTheCache(t *testing.T) {
	r := newRig(t)
	r.page("/", "bats", "owls", "secret")
	r.Reply("/bats", "text/html", batsPage)
	r.Reply("/owls", "text/html", htmlPage("Owls hunt mice, voles and beetles by night, and now and then a bat."))
	r.HandleFunc("/secret", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		_, _ = io.WriteString(w, "Bats keep a secret.")
	})
	r.crawl(CrawlInput{URL: wiki})
	r.version(FetchInput{URL: wiki + "/bats", Reading: Reading{Whole: true}})
	requests := len(r.Seen())

	pathsOf := func(in CacheInput) (paths string) {
		for _, result := range r.useCache(in).Results {
			paths += strings.TrimPrefix(result.URL, wiki)
		}
		return paths
	}
	for _, c := range []struct {
		in   CacheInput
		want string
	}{
		{CacheInput{Query: "sleeping bat"}, "/bats/owls"},
		{CacheInput{Query: "sleeping bat", Limit: 1}, "/bats"},
		{CacheInput{Query: "walrus"}, ""},
		{CacheInput{Query: "bats", CacheFilter: CacheFilter{URLPattern: "wiki.corp/o*"}}, "/owls"},
		{CacheInput{CacheFilter: CacheFilter{URLPattern: "corp/b", Since: "2001-01-01"}}, "/bats"},
		{CacheInput{CacheFilter: CacheFilter{Since: "2999-01-01T00:00:00Z"}}, ""},
	} {
		testenv.Equal(t, pathsOf(c.in), c.want)
	}
	testenv.Holds(t, r.useCache(CacheInput{Query: "when do bats sleep"}).Text, "> Bats sleep by day.\nSource: "+wiki+"/bats#bats")
	testenv.Equal(t, r.useCache(CacheInput{Stats: true}).Stats.TotalURLs, 3)
	testenv.Equal(t, *r.useCache(CacheInput{Clear: true, Query: "voles"}).Cleared, 1)
	testenv.Equal(t, pathsOf(CacheInput{}), "/bats/")
	testenv.Equal(t, len(r.Seen()), requests)

	_, err := r.jobs().UseCache(t.Context(), CacheInput{Clear: true, CacheFilter: CacheFilter{Since: "yesterday"}})
	testenv.Fails(t, err, abi.CodeInvalidInput, "not a date")
}
