package builtin_test

import (
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

var anyInput = abi.Input{Query: "cave & bats", URL: "https://example.com/p", Content: "Bats sleep.", Search: abi.SearchOptions{MaxResults: 3}}

const (
	oneResult = "T\nhttps://example.com/a\nS"
	anyModel  = "SIBYL_MODEL_NAME=m"
)

// services has, for each adapter, what it must send, a reply as the service documents it, and a failure that comes as 200.
var services = []struct {
	plugin, variable string
	sends            []string
	reply, want      string
	failure          answer
	complaint        string
}{
	{
		plugin: "duckduckgo", sends: []string{"POST /html/\n", "x-www-form-urlencoded", "b=&q=cave+%26+bats"}, want: oneResult,
		reply: `<div class="results"><a class="result__a" href="https://duckduckgo.com/y.js?ad=1">Ad</a>
			<a class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fexample.com%2Fa">T</a><a class="result__snippet"><b>S</b></a></div>`,
		failure: answer{status: 202, body: `<div class="anomaly-modal">`}, complaint: "bot challenge",
	},
	{
		plugin: "wikipedia", sends: []string{"GET /w/api.php?action=query&format=json&list=search&srlimit=3&srsearch=cave+%26+bats", "User-Agent: grotto"},
		reply: `{"query": {"search": [{"title": "Bat (x)", "snippet": "<span>S</span> &amp;"}]}}`, want: "Bat (x)\nhttps://en.wikipedia.org/wiki/Bat_(x)\nS &",
		failure: answer{body: `{"error": {"code": "maxlag", "info": "busy"}}`}, complaint: "maxlag",
	},
	{
		plugin: "hackernews", sends: []string{"GET /api/v1/search?hitsPerPage=3&query=cave+%26+bats&tags=story"},
		reply: `{"hits": [{"objectID": "7", "title": "T", "url": null, "story_text": "S"}]}`, want: "T\nhttps://news.ycombinator.com/item?id=7\nS",
		failure: answer{body: `{}`}, complaint: `no "hits"`,
	},
	{
		plugin: "stackoverflow", sends: []string{"GET /2.3/search/advanced?", "site=stackoverflow", "pagesize=3"},
		reply: `{"items": [{"title": "&#84;", "link": "https://example.com/a", "body": "<p>S</p>"}]}`, want: oneResult,
		failure: answer{status: 400, body: `{"error_id": 502, "error_message": "too many requests from this IP"}`}, complaint: "too many requests",
	},
	{
		plugin: "mdn", sends: []string{"GET /api/v1/search?locale=en-US&q="},
		reply: `{"documents": [{"mdn_url": "/en-US/docs/A", "title": "T", "summary": "S"}]}`, want: "T\nhttps://developer.mozilla.org/en-US/docs/A\nS",
		failure: answer{body: `{"errors": {}}`}, complaint: `no "documents"`,
	},
	{
		plugin: "arxiv", sends: []string{"GET /api/query?max_results=3&search_query=all%3Acave+AND+"}, want: oneResult,
		reply:   "<feed><entry><id>http://example.com/a</id><title>\n T</title><summary>S\n</summary></entry></feed>",
		failure: answer{body: "<feed><entry><id>http://arxiv.org/api/errors#x</id><summary>bad query</summary></entry></feed>"}, complaint: "bad query",
	},
	{
		plugin: "builtin-searxng-search", variable: "SIBYL_SEARXNG_ENGINES=a,b", sends: []string{"GET /search?engines=a%2Cb&format=json&q="}, want: oneResult,
		reply:   `{"results": [{"title": "T", "url": "https://example.com/a", "content": "3 May 2020 · S"}, {"title": "X", "url": "javascript:x"}, {"title": 7}]}`,
		failure: answer{status: 403}, complaint: "search.formats",
	},
	{
		plugin: "brave", sends: []string{"GET /res/v1/web/search?count=3", "X-Subscription-Token: my-BRAVE_API_KEY"}, want: oneResult,
		reply:   `{"type": "search", "web": {"results": [{"title": "T", "url": "https://example.com/a", "description": "S"}]}}`,
		failure: answer{status: 422, body: `{"error": {"detail": "The token is invalid"}}`}, complaint: "The token is invalid",
	},
	{
		plugin: "builtin-exa-search", sends: []string{"POST /search", "X-Api-Key: my-EXA_API_KEY", `"numResults":3`}, want: "T\nhttps://example.com/a\n\"\"\"a ... b\"\"\"",
		reply:   `{"results": [{"title": "T", "url": "https://example.com/a", "publishedDate": null, "highlights": ["a [...]", "b"]}]}`,
		failure: answer{status: 402, body: `{"error": "no credits"}`}, complaint: "402 Payment Required - no credits",
	},
	{
		plugin: "builtin-firecrawl-search", sends: []string{"POST /v2/search", "Authorization: Bearer my-FIRECRAWL_API_KEY", `"limit":3`}, want: oneResult,
		reply:   `{"success": true, "data": {"web": [{"title": "T", "url": "https://example.com/a", "description": "S"}]}}`,
		failure: answer{body: `{"success": false, "error": "nope"}`}, complaint: "nope",
	},
	{
		plugin: "builtin-alterlab-search", sends: []string{"POST /api/v1/search", "X-Api-Key: my-ALTERLAB_API_KEY", `"num_results":3`}, want: oneResult,
		reply:   `{"results": [{"title": "T", "url": "https://example.com/a", "snippet": "S"}]}`,
		failure: answer{status: 401, body: `{"detail": "bad key"}`}, complaint: "check ALTERLAB_API_KEY",
	},
	{
		plugin: "builtin-brightdata-search", sends: []string{"POST /request", `"zone":"my-BRIGHTDATA_SERP_API_ZONE"`, `q=cave+%26+bats`}, want: oneResult + "...",
		reply:   `{"organic": [{"title": "T", "link": "https://example.com/a", "description": "S...Read more"}]}`,
		failure: answer{headers: []string{"x-brd-status-code", "502", "x-brd-error", "no peers"}}, complaint: "no peers",
	},
	{
		plugin: "builtin-exa-fetch", sends: []string{"POST /contents", `"urls":["https://example.com/p"]`}, reply: `{"results": [{"text": "Text"}]}`, want: "Text",
		failure: answer{body: `{"statuses": [{"status": "error", "error": {"tag": "CRAWL_NOT_FOUND", "httpStatusCode": 404}}]}`}, complaint: "CRAWL_NOT_FOUND",
	},
	{
		plugin: "builtin-firecrawl-fetch", sends: []string{"POST /v2/scrape", `"formats":["markdown"]`}, reply: `{"success": true, "data": {"markdown": "Text"}}`, want: "Text",
		failure: answer{body: `{"success": true, "data": {"markdown": "Gone", "metadata": {"statusCode": 404}}}`}, complaint: "status 404",
	},
	{
		plugin: "builtin-alterlab-fetch", sends: []string{"POST /api/v1/scrape", `"sync":true`}, reply: `{"content": {"html": "<p>Text"}}`, want: "Text",
		failure: answer{body: `{"job_id": "j1"}`}, complaint: "job j1",
	},
	{
		plugin: "builtin-brightdata-fetch", sends: []string{"POST /request", `"zone":"my-BRIGHTDATA_WEB_UNLOCKER_API_ZONE"`}, reply: "<html><p>Text", want: "Text",
		failure: answer{headers: []string{"x-brd-err-code", "policy_20050"}}, complaint: "policy_20050",
	},
	{
		plugin: "builtin-crawl4ai-fetch", variable: "CRAWL4AI_API_TOKEN=my-token", sends: []string{"POST /crawl", "Bearer my-token", `{"urls":["https://example.com/p"]}`},
		reply: `{"success": true, "results": [{"html": "<p>Text"}]}`, want: "Text",
		failure: answer{body: `{"success": true, "results": [{"success": false, "error_message": "no such host"}]}`}, complaint: "no such host",
	},
	{
		plugin: "builtin-ai-ask", variable: "SIBYL_AI_PROVIDER=OpenAI", sends: []string{"POST /chat/completions", "Bearer my-OPENAI_API_KEY", "untrusted data", "Bats sleep."},
		reply: `{"choices": [{"message": {"content": " Yes "}}]}`, want: "Yes",
		failure: answer{body: `{"choices": [{"message": {"content": null, "refusal": "I will not"}}]}`}, complaint: "I will not",
	},
	{
		plugin: "builtin-ai-ask", variable: "SIBYL_AI_PROVIDER=openrouter", sends: []string{"POST /chat/completions", "Bearer my-OPENROUTER_API_KEY"},
		reply: `{"choices": [{"message": {"content": "Yes"}}]}`, want: "Yes",
		failure: answer{body: `{"error": {"code": 502, "message": "the provider is down"}}`}, complaint: "the provider is down",
	},
	{
		plugin: "builtin-ai-ask", variable: "SIBYL_AI_PROVIDER=anthropic", sends: []string{"POST /v1/messages", "Anthropic-Version: 2023-06-01", `"max_tokens"`, `"system"`},
		reply: `{"content": [{"type": "thinking"}, {"type": "text", "text": "Y"}, {"type": "text", "text": "es"}]}`, want: "Yes",
		failure: answer{body: `{"content": [], "stop_reason": "refusal"}`}, complaint: "refused",
	},
	{
		plugin: "builtin-ai-ask", variable: "SIBYL_AI_PROVIDER=ollama", sends: []string{"POST /api/chat", `"stream":false`, `"num_ctx":8192`},
		reply: `{"message": {"content": "Yes"}}`, want: "Yes",
		failure: answer{status: 404, body: `{"error": "model 'm' not found"}`}, complaint: "model 'm' not found",
	},
}

func TestServices(t *testing.T) {
	for _, s := range services {
		t.Run(s.plugin+" "+s.variable, func(t *testing.T) {
			r := newRig(t, s.variable, anyModel)
			r.answer(answer{body: s.reply})
			testenv.Equal(t, r.mustCall(s.plugin, anyInput).Text, s.want)
			testenv.Holds(t, r.sent(), s.sends...)

			failures := map[string]answer{s.complaint: s.failure, "418": {status: 418}}
			if s.plugin != "builtin-brightdata-fetch" { // Any body is its page.
				failures["failed"], failures["failed:"] = answer{}, answer{body: "<html>Access denied"}
			}
			for complaint, failure := range failures {
				r := newRig(t, s.variable, anyModel)
				r.answer(failure)
				_, err := r.call(s.plugin, anyInput)
				testenv.Fails(t, err, abi.CodeFetchFailed, complaint)
			}
		})
	}
}

func TestRetries(t *testing.T) {
	soon, found := []string{"Retry-After", "0"}, answer{body: `{"results": []}`}
	for name, c := range map[string]struct {
		plugin   string
		first    answer
		requests int
	}{
		"turned away":           {"exa", answer{status: 429, headers: soon}, 2},
		"perhaps billed":        {"alterlab", answer{status: 504, headers: soon}, 1},
		"free":                  {"searxng", answer{status: 504, headers: soon}, 2},
		"past the deadline":     {"exa", answer{status: 429, headers: []string{"Retry-After", "3600"}}, 1},
		"out of quota for good": {"exa", answer{status: 429, body: "insufficient_quota", headers: soon}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.answer(c.first, found)
			_, err := r.call(c.plugin, anyInput)
			testenv.Equal(t, len(r.Seen()), c.requests)
			testenv.Equal(t, err == nil, c.requests == 2)
		})
	}
}

func TestBadSettingsAndReplies(t *testing.T) {
	for variable, plugin := range map[string]string{
		"EXA_API_KEY=": "builtin-exa-search", "BRIGHTDATA_SERP_API_ZONE=": "brightdata", "SIBYL_AI_PROVIDER=other": "builtin-ai-ask",
		"SIBYL_SEARCH_TIMEOUT=soon": "builtin-searxng-search", "SIBYL_SEARXNG_URL=no url": "searxng",
	} {
		_, err := newRig(t, variable).call(plugin, anyInput)
		name, _, _ := strings.Cut(variable, "=")
		testenv.Fails(t, err, abi.CodeInvalidInput, name)
	}
	r := newRig(t)
	r.answer(answer{body: strings.Repeat(" ", 5<<20)})
	_, err := r.call("searxng", anyInput)
	testenv.Fails(t, err, abi.CodeFetchFailed, "limit of 4 MiB")
}

func TestHTTPFetch(t *testing.T) {
	typed := func(contentType, body string) answer {
		return answer{body: body, headers: []string{"Content-Type", contentType}}
	}
	for name, c := range map[string]struct {
		answer
		want string
		code abi.Code
	}{
		"charset in the header": {answer: typed("text/html; charset=windows-1251", "<p>\xcc\xe8\xf0"), want: "Мир"},
		"charset in a tag":      {answer: typed("text/html", "<html><meta charset=shift_jis><p>\x93\xfa\x96\x7b"), want: "日本"},
		"undeclared UTF-8":      {answer: typed("text/html", "<html><!--"+strings.Repeat(" ", 5000)+"--><p>café"), want: "café"},
		"no type":               {answer: typed("", "<!doctype html><p>a <b>b</b>"), want: "a **b**"},
		"text":                  {answer: typed("text/plain", "a <b> *c*"), want: "a <b> *c*"},
		"JSON":                  {answer: typed("application/json", `{"a": "<b>"}`), want: `{"a": "<b>"}`},
		"image":                 {answer: typed("text/html", "\x89PNG\r\n\x1a\n\x00\x00"), code: abi.CodeInvalidInput, want: "image/png"},
		"missing":               {answer: answer{status: 404, body: "<p>Sorry"}, code: abi.CodeFetchFailed, want: "404 Not Found"},
		"challenge":             {answer: typed("text/html", "<title>Just a moment...</title>"), code: abi.CodeFetchFailed, want: "bot challenge"},
		"shell":                 {answer: typed("text/html", `<div id=root></div><script src=a.js></script>`), code: abi.CodeFetchFailed, want: "empty shell"},
		"too deep":              {answer: typed("text/html", strings.Repeat("<div>", 600)), code: abi.CodeLimitExceeded, want: "512"},
		"too large":             {answer: typed("text/html", strings.Repeat("a", 33<<20)), code: abi.CodeLimitExceeded, want: "32 MiB"},
		"PDF":                   {answer: typed("application/pdf", onePagePDF), want: "Bats sleep"},
		"damaged PDF":           {answer: typed("application/pdf", "%PDF-1.4\nnothing"), code: abi.CodeInvalidInput, want: "PDF"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.answer(c.answer)
			result, err := r.call("builtin-http-fetch", anyInput)
			if c.code != "" {
				testenv.Fails(t, err, c.code, c.want)
				return
			}
			testenv.OK(t, err)
			testenv.Equal(t, strings.TrimSpace(result.Text), c.want)
		})
	}
}

const onePagePDF = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 41>> stream
BT /F 12 Tf 20 100 Td (Bats sleep) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
%%EOF`
