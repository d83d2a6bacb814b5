package builtin_test

import (
	"fmt"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

func TestFetchServicesDescribeTheirVisit(t *testing.T) {
	for _, c := range []struct{ service, reply, sends, want string }{
		{
			"alterlab", `{"content": "<p>Text", "status_code": 200, "final_url": "https://example.com/q"}`,
			`"formats":["html"]`, "Text https://example.com/q 200 false",
		},
		{
			"crawl4ai", `{"success": true, "results": [{"html": "<p><a href=b>Text</a> here", "status_code": 301,
				"redirected_status_code": 200, "redirected_url": "https://example.com/moved/a"}]}`,
			"POST /crawl", "[Text](https://example.com/moved/b) here https://example.com/moved/a 200 false",
		},
		{
			"firecrawl", `{"data": {"markdown": "Text", "metadata": {"statusCode": 200, "cacheState": "hit"}}}`,
			`"maxAge":0`, "Text https://example.com/p 200 true",
		},
		{
			"exa", `{"results": [{"text": "Text"}], "statuses": [{"status": "success", "source": "cached"}]}`,
			`"maxAgeHours":0`, "Text https://example.com/p 0 true",
		},
	} {
		t.Run(c.service, func(t *testing.T) {
			r := newRig(t)
			r.answer(answer{body: c.reply})
			got := r.mustCall("builtin-"+c.service+"-fetch", anyInput)
			testenv.Holds(t, r.sent(), c.sends)
			testenv.Equal(t, fmt.Sprintf("%s %s %d %t", got.Text, got.Page.URL, got.Page.HTTPStatus, got.Page.Cached), c.want)
		})
	}
}

func TestFetchServicesFailOnceAndSayWhy(t *testing.T) {
	for _, c := range []struct {
		service string
		answer  answer
		want    string
	}{
		{"alterlab", answer{body: `{"content": {"markdown": "Text"}}`}, `no HTML in "content"`},
		{"alterlab", answer{body: `{"status_code": 404}`}, "status 404"},
		{
			"crawl4ai",
			answer{body: `{"success": true, "results": [{"html": "Gone", "status_code": 301, "redirected_status_code": 404}]}`},
			"status 404",
		},
		{
			"crawl4ai", answer{status: 500, body: `{"error": "Internal server error", "correlation_id": "7f3a"}`},
			`correlation_id "7f3a"`,
		},
		{
			"brightdata", answer{headers: []string{"x-brd-err-code", "client_10100", "x-brd-err-msg", "Zone is over its limit"}},
			"failed: client_10100: Zone is over its limit",
		},
	} {
		t.Run(c.service+" "+c.want, func(t *testing.T) {
			r := newRig(t)
			r.answer(c.answer)
			_, err := r.call("builtin-"+c.service+"-fetch", anyInput)
			testenv.Fails(t, err, abi.CodeFetchFailed, c.want)
			testenv.Equal(t, len(r.Seen()), 1)
		})
	}
}
