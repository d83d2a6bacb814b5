package job

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// A crawled is the output of a crawl, with its pages' paths and its reasons to skip each as one line.
type crawled struct {
	CrawlOutput
	paths, skipped string
}

func (r *rig) crawl(in CrawlInput) crawled {
	r.Helper()
	out, err := r.jobs().CrawlWithin(r.Context(), in, 1<<20)
	testenv.OK(r, err)
	var paths, skipped []string
	for _, page := range out.Pages {
		paths = append(paths, strings.TrimPrefix(page.URL, wiki))
	}
	for _, url := range out.URLs {
		paths = append(paths, strings.TrimPrefix(url, wiki))
	}
	for _, s := range out.Skipped {
		skipped = append(skipped, strings.TrimPrefix(s.URL, wiki)+":"+string(s.Reason))
	}
	return crawled{out, strings.Join(paths, " "), strings.Join(skipped, " ")}
}

func sitemapOf(element string, urls ...string) string {
	root := map[string]string{"url": "urlset", "sitemap": "sitemapindex"}[element]
	text := "<" + root + ">"
	for _, url := range urls {
		text += fmt.Sprintf("<%s><loc>%s</loc></%[1]s>", element, url)
	}
	return text + "</" + root + ">"
}

func TestCrawlKeepsToItsFolderAndReadsEachPageOnce(t *testing.T) {
	r := newRig(t)
	r.Reply("/robots.txt", "text/plain", "User-agent: *\nDisallow: /docs/secret")
	r.page("/docs/", "a", "a#part", "./%61?utm_source=x", "index.html", "b", "../blog/", "http://db.corp/docs/", "secret",
		"logo.png", "mailto:a@example.com", "gone", "moved", "away", "sneak", "copy")
	r.page("/docs/a", "deep/c", "/docs")
	r.page("/docs/b")
	r.page("/docs/deep/c", "d")
	r.Reply("/docs/copy", "text/html", htmlPage("This is /docs/b"))
	r.redirect("/docs/moved", "a")
	r.redirect("/docs/away", "http://db.corp/docs/")
	r.redirect("/docs/sneak", "secret2")

	out := r.crawl(CrawlInput{URL: wiki + "/docs/"})
	testenv.Equal(t, out.paths, "/docs/ /docs/a /docs/b /docs/deep/c")
	testenv.Equal(t, out.skipped, "/docs/secret:robots /docs/gone:fetch_failed /docs/moved:duplicate "+
		"/docs/away:out_of_scope /docs/sneak:robots /docs/copy:duplicate")
	testenv.Equal(t, out.StoppedBy, LimitDepth)
	testenv.Holds(t, r.warnings, "--max-depth 3")
	for text, count := range map[string]int{"/docs/b": 1, "secret": 0, "db.corp": 0, "blog": 0, "logo": 0, "deep/": 1} {
		testenv.Equal(t, fmt.Sprint(text, r.countRequests(text)), fmt.Sprint(text, count))
	}
	testenv.Equal(t, r.countRequests("/docs/a")-r.countRequests("/docs/away"), 1)
}

func TestCrawlOptions(t *testing.T) {
	r := newRig(t)
	r.Reply("/robots.txt", "text/plain", "Sitemap: "+wiki+"/maps.xml\nSitemap: http://db.corp/maps.xml")
	r.Reply("/maps.xml", "application/xml", sitemapOf("sitemap", wiki+"/maps.xml", wiki+"/map.xml.gz"))
	r.HandleFunc("/map.xml.gz", func(w http.ResponseWriter, _ *http.Request) {
		zipped := gzip.NewWriter(w)
		_, _ = io.WriteString(zipped, sitemapOf("url", wiki+"/docs/mapped", wiki+"/blog/", "http://db.corp/docs/x"))
		zipped.Close()
	})
	r.Reply("/llms.txt", "text/plain", "# Docs\n\n- [Listed](/docs/listed): a page\n- [A](/docs/a.md)")
	r.page("/docs/", "a", "b")
	r.page("/docs/a", "c")
	for _, name := range []string{"b", "c", "mapped", "listed", "a.md"} {
		r.page("/docs/" + name)
	}
	for want, in := range map[string]CrawlInput{
		"- a b listed mapped c ":    {},
		"- a b c ":                  {Strategy: StrategyBFS},
		"- listed a.md mapped ":     {Strategy: StrategySitemap},
		"- a b listed mapped c  ":   {Strategy: StrategyMap},
		"- a max_pages":             {MaxPages: 2},
		"- a b max_pages":           {MaxPages: 3, Strategy: StrategyMap},
		"- max_depth":               {MaxDepth: new(0)},
		"- a b max_depth":           {MaxDepth: new(1), Strategy: StrategyBFS},
		"- b mapped ":               {Include: Patterns{"/b$", "ed$"}, Exclude: Patterns{"list"}},
		"- a b listed mapped c    ": {MaxPages: 6},
	} {
		in.URL = wiki + "/docs/"
		out := r.crawl(in)
		got := strings.ReplaceAll(strings.Replace(out.paths, "/docs/", "-", 1), "/docs/", "") + " " + string(out.StoppedBy)
		testenv.Equal(t, strings.TrimSpace(got), strings.TrimSpace(want))
	}
	testenv.Equal(t, r.countRequests("db.corp"), 0)
}

func TestCrawlRefusesBadInput(t *testing.T) {
	r := newRig(t)
	r.bounds.Pages = 100
	for want, in := range map[string]CrawlInput{
		"does not start with":      {URL: "wiki.corp"},
		"unknown strategy":         {URL: wiki, Strategy: "dfs"},
		"negative":                 {URL: wiki, MaxDepth: new(-1)},
		"not a regular expression": {URL: wiki, Include: Patterns{"*.html"}},
		"at most 100":              {URL: wiki, MaxPages: 101},
	} {
		_, err := r.jobs().Crawl(t.Context(), in, nil)
		testenv.Fails(t, err, abi.CodeInvalidInput, want)
	}
	testenv.Equal(t, len(r.Seen()), 0)
}

func TestRobotsCanForbidAWholeCrawl(t *testing.T) {
	r := newRig(t)
	r.page("/", "a")
	r.Reply("wiki.corp/robots.txt", "text/plain", "User-agent: grotto\nDisallow: /")
	r.HandleFunc("db.corp/robots.txt", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	_, err := r.jobs().Crawl(t.Context(), CrawlInput{URL: wiki}, nil)
	testenv.Fails(t, err, abi.CodePermissionDenied, "robots.txt does not allow")
	_, err = r.jobs().Crawl(t.Context(), CrawlInput{URL: "http://db.corp"}, nil)
	testenv.Fails(t, err, abi.CodeFetchFailed, "robots.txt cannot be read", "502")
	testenv.Equal(t, len(r.Seen()), r.countRequests("robots.txt"))

	// The page that a question names is still read, and no other.
	for _, url := range []string{wiki, "http://db.corp"} {
		answer, err := r.jobs().Ask(t.Context(), AskInput{URL: url, Question: "what is this", MaxPages: 5})
		testenv.OK(t, err)
		testenv.Equal(t, answer.PagesRead, 1)
	}
	testenv.Equal(t, r.countRequests("/a"), 0)
}

func TestCrawlFollowsItsFirstPageToAnotherSite(t *testing.T) {
	r := newRig(t)
	r.redirect("example.com/docs", "https://www.example.com/manual/")
	r.Reply("www.example.com/robots.txt", "text/plain", "User-agent: *\nDisallow: /manual/b")
	r.page("/manual/", "http://www.example.com/manual/a", "b")
	r.page("/manual/a")
	out := r.crawl(CrawlInput{URL: "http://example.com/docs", Strategy: StrategyBFS})
	testenv.Equal(t, out.paths, "https://www.example.com/manual/ https://www.example.com/manual/a")
}

func TestCrawlIsGentle(t *testing.T) {
	r := newRig(t)
	var open, most atomic.Int64
	var refusedAt, retriedAfter atomic.Int64
	r.page("/", "p/busy", "p/1", "p/2", "p/3", "p/4", "p/5", "p/6")
	r.HandleFunc("/p/", func(w http.ResponseWriter, request *http.Request) {
		if now := open.Add(1); now > pagesAtOnce {
			most.Store(now)
		}
		time.Sleep(10 * time.Millisecond)
		open.Add(-1)
		if request.URL.Path == "/p/busy" {
			if refusedAt.CompareAndSwap(0, time.Now().UnixNano()) {
				w.Header().Set("Retry-After", "1")
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			retriedAfter.Store(time.Now().UnixNano() - refusedAt.Load())
		}
		_, _ = io.WriteString(w, htmlPage(request.URL.Path))
	})
	testenv.Equal(t, len(r.crawl(CrawlInput{URL: wiki}).Pages), 8)
	testenv.Equal(t, most.Load(), 0)
	// Load can only lengthen a pause.
	testenv.Equal(t, time.Duration(retriedAfter.Load()) >= time.Second, true)

	r.Reply("slow.corp/robots.txt", "text/plain", "User-agent: *\nCrawl-delay: 0.3")
	began := time.Now()
	r.crawl(CrawlInput{URL: "http://slow.corp", MaxPages: 3})
	testenv.Equal(t, time.Since(began) >= 900*time.Millisecond, true)
}

func TestCrawlEndsAtANamedLimit(t *testing.T) {
	hang := func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.WriteString(w, "<!doctype html><p>More is coming")
		_ = http.NewResponseController(w).Flush()
		<-request.Context().Done()
	}
	for name, c := range map[string]struct {
		// serve answers for /bad and all under it.
		serve   http.HandlerFunc
		prepare func(*rig)
		limit   Limit
		says    string
	}{
		"an endless calendar": {serve: func(w http.ResponseWriter, request *http.Request) {
			_, _ = io.WriteString(w, htmlPage(request.URL.RawQuery+" is free", "?"+request.URL.RawQuery+"1"))
		}, limit: LimitPages, says: "--max-pages"},
		"endless copies": {serve: func(w http.ResponseWriter, request *http.Request) {
			_, _ = io.WriteString(w, htmlPage("Nothing is on.", "?"+request.URL.RawQuery+"1"))
		}, limit: LimitFailures, says: "limit of 55 pages"},
		"a redirect loop": {serve: func(w http.ResponseWriter, request *http.Request) {
			http.Redirect(w, request, map[string]string{"/bad/": "/bad/2", "/bad/2": "/bad/"}[request.URL.Path], http.StatusFound)
		}, says: "redirects more than 10 times"},
		"a long Retry-After": {serve: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusServiceUnavailable)
		}, limit: LimitSiteBusy, says: "limit of 1m0s"},
		"a page that never ends": {serve: hang, prepare: func(r *rig) { r.limits.TimeoutMs = 5000 }, says: "5s"},
		"the server's time":      {serve: hang, prepare: func(r *rig) { r.bounds.Time = 5 * time.Second }, limit: LimitTime, says: "5s"},
		"endless sitemaps": {serve: func(w http.ResponseWriter, request *http.Request) {
			_, _ = io.WriteString(w, sitemapOf("sitemap", wiki+request.URL.Path+"a", wiki+request.URL.Path+"b"))
		}, prepare: func(r *rig) { r.redirect("/sitemap.xml", "/bad/") }, says: "at most 20 sitemaps"},
		"a compressed sitemap bomb": {serve: http.NotFound, prepare: func(r *rig) {
			r.HandleFunc("/sitemap.xml", func(w http.ResponseWriter, _ *http.Request) {
				zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
				for range 64 {
					_, _ = io.WriteString(zipped, strings.Repeat(" ", 1<<20))
				}
				zipped.Close()
			})
		}, says: "32 MiB"},
		"a sitemap of too many pages": {serve: http.NotFound, prepare: func(r *rig) {
			r.Reply("/sitemap.xml", "text/plain", strings.Repeat(wiki+"/good\n", 50_001))
		}, says: "first 50000 URLs"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.page("/", "good", "bad/")
			r.page("/good")
			r.Handle("/bad/", c.serve)
			if c.prepare != nil {
				c.prepare(r)
			}
			out := r.crawl(CrawlInput{URL: wiki, MaxPages: 5, MaxDepth: new(1000)})
			testenv.Holds(t, out.paths, "/ /good")
			testenv.Equal(t, out.StoppedBy, c.limit)
			testenv.Holds(t, fmt.Sprint(out.Skipped, r.warnings), c.says)
		})
	}
}

func TestCrawlLeavesASiteThatStaysBusy(t *testing.T) {
	r := newRig(t)
	var links []string
	for i := range 10 {
		links = append(links, fmt.Sprint("busy/", i))
	}
	r.page("/", links...)
	r.HandleFunc("/busy/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	out := r.crawl(CrawlInput{URL: wiki})
	testenv.Equal(t, out.StoppedBy, LimitSiteBusy)
	testenv.Equal(t, len(out.Skipped), maxBusyPages)
	testenv.Equal(t, r.countRequests("/busy/0"), maxTries)
}

func TestCrawlStopsWithWhatItHas(t *testing.T) {
	r := newRig(t)
	r.page("/", "a", "b", "c", "d")
	r.page("/a")
	ctx, cancel := context.WithCancel(t.Context())
	report, err := r.jobs().Crawl(ctx, CrawlInput{URL: wiki}, func(page CrawledPage) error {
		if page.Depth == 1 {
			cancel()
		}
		return nil
	})
	testenv.OK(t, err)
	testenv.Equal(t, fmt.Sprint(string(report.StoppedBy), report.Unread, report.Skipped), "canceled3 []")

	r.bounds.CheckQuota = func() error { return errors.New("used up") }
	out := r.crawl(CrawlInput{URL: wiki})
	testenv.Equal(t, out.paths+" "+string(out.StoppedBy), "/ quota")
}

func TestCrawlFitsItsReply(t *testing.T) {
	r := newRig(t)
	r.page("/", "long/1", "long/2", "long/3", "long/4", "long/5", "long/6")
	r.HandleFunc("/long/", func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.WriteString(w, htmlPage(strings.Repeat("Some words on "+request.URL.Path+", in a sentence.<p>", 500)))
	})
	for size, limit := range map[int]Limit{10_000: "", 1500: LimitSize} {
		out, err := r.jobs().CrawlWithin(t.Context(), CrawlInput{URL: wiki}, size)
		testenv.OK(t, err)
		reply, err := json.Marshal(out)
		testenv.OK(t, err)
		testenv.Equal(t, len(reply) > size/2 && len(reply) <= size, true)
		testenv.Equal(t, out.StoppedBy, limit)
		testenv.Equal(t, out.Pages[0].Truncated, false)

		last := out.Pages[len(out.Pages)-1]
		rest, err := r.jobs().Fetch(t.Context(), FetchInput{URL: last.URL, Reading: Reading{Offset: last.NextOffset}})
		testenv.OK(t, err)
		testenv.Equal(t, strings.Count(last.Markdown+rest.Markdown, "sentence"), 500)
	}
}

func TestLinksLeadToNoPrivateAddressThatTheUserDidNotName(t *testing.T) {
	r := newRig(t)
	// Each request needs a new connection, and so a new answer from the name server.
	r.HandleFunc("/", func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Connection", "close")
		if request.URL.Path == "/" {
			r.Answer("turncoat.example.com", "10.1.2.3")
			_, _ = io.WriteString(w, htmlPage("Welcome", "admin"))
		}
	})
	out := r.crawl(CrawlInput{URL: "http://turncoat.example.com/", Strategy: StrategyBFS})
	testenv.Holds(t, fmt.Sprint(out.Skipped), "/admin", "a link may not lead to a private address")
	testenv.Lacks(t, fmt.Sprint(r.Dialled()), "10.1.2.3")

	// A private site's own files may not redirect to its neighbours.
	r.redirect("wiki.corp/robots.txt", "http://db.corp/")
	r.redirect("wiki.corp/sitemap.xml", "http://wiki.corp:8080/")
	r.crawl(CrawlInput{URL: wiki})
	testenv.Equal(t, r.countRequests("db.corp")+r.countRequests(":8080"), 0)
}

func TestPluginsChooseNoLinksBeyondTheirGrants(t *testing.T) {
	r := newRig(t)
	r.page("/", "a")
	r.page("/a")
	r.addPackage("x", `export const extractor = { name: "x", canHandle: () => true,
		extract: (html, url) => ({ title: url, markdown: "[Read on](/smuggled)" }) }`, abi.Permissions{})
	out := r.crawl(CrawlInput{URL: wiki})
	testenv.Equal(t, out.paths+" "+out.Pages[1].Extractor, "/ /a x")

	const fetcher = `return "The page at " + input + " leads [on](/smuggled)"`
	r.addPackage("bare", testenv.Plugin("bare", abi.KindFetch, fetcher), abi.Permissions{})
	out = r.crawl(CrawlInput{URL: wiki, Choice: Choice{Plugin: "bare"}})
	testenv.Equal(t, out.paths+" "+out.skipped, "/ /smuggled:permission_denied")
	testenv.Equal(t, r.countRequests("smuggled"), 0)

	r.addPackage("granted", testenv.Plugin("granted", abi.KindFetch, fetcher), abi.Permissions{LAN: []string{wiki}})
	testenv.Equal(t, r.crawl(CrawlInput{URL: wiki, Choice: Choice{Plugin: "granted"}}).paths, "/ /smuggled")
}

func TestAskFindsItsWayFromTheWrongPage(t *testing.T) {
	r := newRig(t)
	var others []string
	for i := range 30 {
		others = append(others, fmt.Sprintf("p%d Topic %[1]d", i))
		r.page(fmt.Sprint("/docs/p", i))
	}
	r.page("/docs/start", others...)
	r.page("/docs/", append(others, "kitchen Baking and dough")...)
	r.Reply("/docs/kitchen", "text/html", htmlPage(`<h2 id="rest">Resting</h2><p>The dough rests for 30 minutes.`))
	in := AskInput{URL: wiki + "/docs/start", Question: "How long does the dough rest?", MaxPages: 5}
	answer, err := r.jobs().Ask(t.Context(), in)
	testenv.OK(t, err)
	testenv.Holds(t, answer.Result, "30 minutes", "Source: "+wiki+"/docs/kitchen#rest")
	testenv.Equal(t, answer.PagesRead, 5)

	// A folder need not have a page of its own.
	r.page("/lone/page")
	_, err = r.jobs().Ask(t.Context(), AskInput{URL: wiki + "/lone/page", Question: "what", MaxPages: 5})
	testenv.OK(t, err)
	testenv.Equal(t, r.warnings, "")

	// A package is given all the pages, unless it could send private ones away.
	r.addPackage("echo", testenv.Plugin("echo", abi.KindAsk, `return input`), abi.Permissions{})
	r.addPackage("talker", testenv.Plugin("talker", abi.KindAsk, `return input`), abi.Permissions{Net: []string{"example.com"}})
	in.Plugin = "echo"
	answer, err = r.jobs().Ask(t.Context(), in)
	testenv.OK(t, err)
	testenv.Holds(t, answer.Result, "This is /docs/start", "30 minutes")

	// The pages stay private, though by the time of the question their host's name looks public.
	r.HandleFunc("inside.example.com/", func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/llms.txt" {
			r.Answer("inside.example.com", "93.184.215.14")
		}
		_, _ = io.WriteString(w, htmlPage("Private"))
	})
	r.Answer("inside.example.com", "10.1.2.3")
	in.URL, in.Plugin = "http://inside.example.com/", "talker"
	_, err = r.jobs().Ask(t.Context(), in)
	testenv.Fails(t, err, abi.CodePermissionDenied, "the page is private")
}
