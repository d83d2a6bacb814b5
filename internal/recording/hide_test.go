package recording

import (
	"encoding/base64"
	"net/http"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/tape"
	"github.com/grotto-run/grotto/internal/testenv"
)

func TestKeysAndTokensAreHidden(t *testing.T) {
	basic := base64.StdEncoding.EncodeToString([]byte("me:hush/key+1"))
	variables := map[string]string{
		"API_KEY": "hush/key+1", "SECRET": " hush-secret\r\n", "DATABASE": "postgres://me:hush@db/", "ODD": "hush1234567890abcdefghij",
		"SLACK_WEBHOOK": "https://example.com/hush", "REGION": "eu-west-1",
	}
	for name, c := range map[string]struct {
		url, body      string
		sent, received http.Header
	}{
		"a variable in a query":     {url: "?k=hush%2Fkey%2B1"},
		"a variable in JSON":        {body: `{"a": "hush\/key+1"}`},
		"a variable in Basic":       {sent: http.Header{"Authorization": {"Basic " + basic}}},
		"another host's echo":       {body: "you sent hush-secret"},
		"a token in JSON":           {body: `{"data": {"accessToken": "hush-minted"}}`, sent: http.Header{"X-Own": {"hush-minted"}}},
		"a token in a form":         {body: "scope=read&access_token=hush%2Fminted"},
		"a key in the code":         {sent: http.Header{"X-Api-Key": {"hush-in-code"}}},
		"a session's cookie":        {received: http.Header{"Set-Cookie": {"id=hush-0123456789; Path=/"}}},
		"a redirect to a signature": {received: http.Header{"Location": {"https://example.com/f?X-Amz-Signature=hush0123"}}},
		"a JWT in a page":           {body: "<p>eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.hush-signature</p>"},
		"a key among bytes":         {body: "\xff hush-secret"},
	} {
		t.Run(name, func(t *testing.T) {
			const kept = ` {"next_page_token": "cursor-2"} lang=en`
			test := &Test{Call: Call{Result: Result{Text: kept}}, entries: []entry{{
				Request:  requestOf(tape.Request{Method: "GET", URL: "https://example.com/" + c.url, Header: c.sent}),
				Response: responseOf(&http.Response{StatusCode: http.StatusOK, Header: c.received}, []byte(c.body)),
			}}}
			h := newHider()
			p := abi.Permissions{
				Env:     []string{"API_KEY", "DATABASE", "ODD", "SLACK_WEBHOOK", "REGION"},
				Secrets: map[string]abi.Secret{"SECRET": {}},
			}
			recorded, revealed := h.noteVariables(p, func(name string) string { return variables[name] })
			test.Call.Variables = recorded
			h.hide(test)
			text, err := test.Encode()
			testenv.OK(t, err)
			body, _ := test.entries[0].Response.Content.bytes()
			testenv.Lacks(t, string(text)+string(body), "hush", basic)
			testenv.Equal(t, test.Call.Result.Text, kept)
			testenv.Equal(t, len(revealed), 1)
			testenv.Equal(t, recorded["REGION"], "eu-west-1")
		})
	}
}
