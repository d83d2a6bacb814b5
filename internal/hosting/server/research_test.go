package server

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/testenv"
)

// serveManual serves long pages at https://example.com/manual/, each of which leads to two more.
func (h *host) serveManual() {
	h.web.HandleFunc("/manual/", func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, ".") {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, `<!doctype html><a href="%sa">On</a> <a href="%[1]sb">Or</a>%s`,
			r.URL.Path, strings.Repeat("<p>These are the words of "+r.URL.Path+", in a sentence.", 1000))
	})
}

func TestCrawlIsBoundedForATenant(t *testing.T) {
	h := newHost(t, "")
	h.serveManual()
	c := h.tenant("acme")
	const manual = `{"url": "https://example.com/manual/", "strategy": "bfs", "max_pages": `
	c.expect("POST /v1/crawl", manual+"501}", 400, "at most 500")
	c.expect("POST /v1/ask", `{"url": "https://example.com/", "question": "why", "max_pages": 501}`, 400, "at most 500")
	c.expect("POST /v1/crawl", `{"url": "http://wiki.corp/"}`, 403)

	whole := c.expect("POST /v1/crawl", manual+"3}", 200, "/manual/b", `"stopped_by":"max_pages"`, `\"max_pages\": 7`)
	testenv.Lacks(t, whole, "truncated")
	// A tool's reply is there twice: as text, and as structured content.
	reply := c.expect("POST /mcp", toolCall("crawl", manual+"3}"), 200, "/manual/b", `"truncated":true`, "next_offset")
	testenv.Equal(t, len(whole) > 3*toolCrawlChars && len(reply) < 5*toolCrawlChars/2, true)
}

func TestEachTenantHasItsOwnCache(t *testing.T) {
	h := newHost(t, "")
	h.web.HandleFunc("/kept", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "max-age=600")
		fmt.Fprint(w, "Bats sleep by day.")
	})
	const page = `{"url": "https://example.com/kept"`
	first, second := h.tenant("first"), h.tenant("second")
	first.expect("POST /v1/fetch", page+"}", 200, `"cached":false`)
	second.expect("POST /v1/cache", `{"query": "bats"}`, 200, `"results":[]`)
	second.expect("POST /v1/fetch", page+`, "offset": 1}`, 200, `"cached":false`)
	second.expect("POST /v1/cache", `{"clear": true}`, 200, `"cleared":1`)

	first.expect("POST /v1/fetch", page+"}", 200, `"cached":true`)
	first.expect("POST /mcp", toolCall("cache", `{"query": "bats"}`), 200, "Bats sleep by day.")
	first.expect("POST /v1/fetch", page+`, "force_refresh": true}`, 200, `"cached":false`)
	testenv.Equal(t, len(h.web.Seen()), 3)
}

func TestCrawlStopsAtTheQuota(t *testing.T) {
	h := newHost(t, "")
	h.serveManual()
	c := h.tenant("poor")
	h.setQuota("poor", store.Quota{CPUMsPerMinute: 1})
	c.expect("POST /v1/crawl", `{"url": "https://example.com/manual/"}`, 200, `"stopped_by":"quota"`, "the words of /manual/,")
	c.expect("POST /v1/crawl", `{"url": "https://example.com/manual/"}`, 429, "CPU time")
}
