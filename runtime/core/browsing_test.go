package core

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

func (w *world) fetchPage(address string) (string, error) {
	result, err := w.call(Request{Kind: abi.KindFetch, Input: abi.Input{URL: address}})
	return result.Text, err
}

// sent lists the value of one header in each request so far.
func (w *world) sent(header string) string {
	var values []string
	for _, request := range w.Seen() {
		values = append(values, request.Header.Get(header))
	}
	return strings.Join(values, "|")
}

// serveHops answers /hop with the headers that its query names, and a redirect if one is Location.
func (w *world) serveHops() {
	w.HandleFunc("/hop", func(rw http.ResponseWriter, r *http.Request) {
		for name, values := range r.URL.Query() {
			rw.Header()[name] = values
		}
		if r.URL.Query().Has("Location") {
			rw.WriteHeader(http.StatusFound)
		}
		fmt.Fprint(rw, "Wait")
	})
}

func compressed(data []byte, formats ...string) []byte {
	for _, format := range formats {
		var packed bytes.Buffer
		var writer io.WriteCloser
		switch format {
		case "gzip":
			writer = gzip.NewWriter(&packed)
		case "zlib":
			writer = zlib.NewWriter(&packed)
		case "flate":
			writer, _ = flate.NewWriter(&packed, flate.BestSpeed)
		case "br":
			writer = brotli.NewWriterLevel(&packed, 1)
		case "zstd":
			writer, _ = zstd.NewWriter(&packed)
		}
		_, _ = writer.Write(data)
		writer.Close()
		data = packed.Bytes()
	}
	return data
}

func TestContentEncodings(t *testing.T) {
	text := []byte(strings.Repeat("The ferry leaves the north quay. ", 9) + "End")
	large := make([]byte, 33<<20)
	for _, c := range []struct {
		header  string
		body    []byte
		failure string
	}{
		{header: "br", body: compressed(text, "br")},
		{header: "zstd", body: compressed(text, "zstd")},
		{header: "deflate", body: compressed(text, "zlib")},
		{header: "deflate", body: compressed(text, "flate")},
		{header: "GZIP, br", body: compressed(text, "gzip", "br")},
		{header: "gzip, UTF-8", body: compressed(text, "gzip")},
		{header: "none", body: text},
		{header: "gzip", body: text},
		{"compress", text, "the encoding compress"},
		{"br,br,br,br", text, "limit of 3 content encodings"},
		{"br", compressed(text, "br")[:20], "unexpected EOF"},
		{"zstd", compressed(text, "zstd")[:20], "unexpected EOF"},
		{"br", compressed(large, "br"), "limit of 32 MiB"},
		{"zstd", compressed(large, "zstd"), "limit of 32 MiB"},
	} {
		t.Run(c.header, func(t *testing.T) {
			w := newWorld(t)
			w.HandleFunc("/packed", func(rw http.ResponseWriter, _ *http.Request) {
				rw.Header().Set("Content-Type", "text/plain")
				rw.Header().Set("Content-Encoding", c.header)
				_, _ = rw.Write(c.body)
			})
			got, err := w.fetchPage("https://example.com/packed")
			if c.failure != "" {
				testenv.Holds(t, fmt.Sprint(err), c.failure)
				return
			}
			testenv.OK(t, err)
			testenv.Equal(t, got, string(text))
		})
	}
}

func TestCookiesLastForOneChain(t *testing.T) {
	const wide = "Set-Cookie=id=1%3BDomain=example.com"
	for name, c := range map[string]struct{ query, want string }{
		"a redirect":       {"Set-Cookie=id=1&Location=/", "|id=1"},
		"a refresh":        {"Set-Cookie=id=1&Refresh=0%3Burl=/", "|id=1"},
		"a sibling":        {"Set-Cookie=id=1&Location=//api.example.com/", "|"},
		"its whole domain": {wide + "&Location=//api.example.com/", "|id=1"},
		"another site":     {wide + "&Location=//api.github.com/", "|"},
		"a public suffix":  {"Set-Cookie=id=1%3BDomain=com&Location=//api.github.com/", "|"},
		"a secure one":     {"Set-Cookie=id=1%3BSecure&Location=http://example.com/", "|"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.serveHops()
			engine := w.engine()
			for _, path := range []string{"/hop?" + c.query, "/"} {
				request := Request{Kind: abi.KindFetch, Input: abi.Input{URL: "https://example.com" + path}}
				_, err := engine.Call(t.Context(), request)
				testenv.OK(t, err)
			}
			testenv.Equal(t, w.sent("Cookie"), c.want+"|")
		})
	}
}

func TestCookieOfASecretsHostStaysThere(t *testing.T) {
	w := newWorld(t)
	w.serveHops()
	w.plugin("p", abi.KindSearch, `"net": ["example.com"], "secrets": {"KEY": {"host": "api.example.com"}}`, `
		const hop = "https://api.example.com/hop?Set-Cookie=id=1%3BDomain=example.com&Location=";
		await fetch(hop + "/", { headers: { cookie: "id=0; theme=dark" } });
		await fetch(hop + "//example.com/");
		return "done"`)
	w.mustSearch("p")
	testenv.Equal(t, w.sent("Cookie"), "id=0; theme=dark|theme=dark; id=1||")
}

func TestRefreshIsJudgedAsARedirect(t *testing.T) {
	w := newWorld(t)
	w.serveHops()
	text, err := w.fetchPage("http://wiki.corp/hop?Refresh=0%3Burl=/")
	testenv.OK(t, err)
	testenv.Equal(t, text, "ok")

	// Not even the user's own URL may be come back to from a public page.
	for _, first := range []string{"https://example.com/hop?", "http://wiki.corp/redirect?to=https://example.com/hop?"} {
		_, err = w.fetchPage(first + "Refresh=0,http://wiki.corp/inside")
		testenv.Fails(t, err, abi.CodePermissionDenied)
	}
	for _, request := range w.Seen() {
		if request.URI == "/inside" {
			t.Error("a public page's refresh reached a private address")
		}
	}
}

func newWorldWithHeaders(t *testing.T) *world {
	w := newWorld(t)
	w.Config.Headers = map[string]map[string]string{
		"api.example.com": {"Authorization": "Bearer ${KEY}", "accept-language": "de"},
		"wiki.corp":       {"Authorization": "Bearer ${KEY}"},
		"www.example.com": {"Authorization": "${UNSET}"},
	}
	return w
}

func TestSiteHeadersGoOnlyToTheirHost(t *testing.T) {
	const bearer = "Bearer " + keyValue
	for address, want := range map[string]string{
		"https://api.example.com/redirect?to=https://example.com/":    bearer + "|",
		"https://example.com/redirect?to=https://api.example.com/":    "|" + bearer,
		"http://api.example.com/redirect?to=https://api.example.com/": "|" + bearer,
		"http://wiki.corp/":      bearer,
		"http://wiki.corp:8090/": "",
	} {
		w := newWorldWithHeaders(t)
		_, err := w.fetchPage(address)
		testenv.OK(t, err)
		testenv.Equal(t, w.sent("Authorization"), want)
	}
}

func TestSiteHeadersAreSecrets(t *testing.T) {
	w := newWorldWithHeaders(t)
	w.HandleFunc("/echo", func(rw http.ResponseWriter, r *http.Request) {
		fmt.Fprint(rw, r.Header.Get("Accept-Language"), " ", r.Header.Get("Authorization"))
	})
	text, err := w.fetchPage("https://api.example.com/echo")
	testenv.OK(t, err)
	testenv.Holds(t, text, "de Bearer grottosecret")
	testenv.Holds(t, w.audit(), `"secret":"KEY"`)

	_, err = w.fetchPage("https://www.example.com/")
	testenv.Fails(t, err, abi.CodeInvalidInput, "UNSET is not set")

	w.Policies = []abi.Policy{{Allow: &abi.Allow{Net: []string{"api.example.com"}, Secrets: []string{}}}}
	_, err = w.fetchPage("https://api.example.com/echo")
	testenv.Fails(t, err, abi.CodePermissionDenied, "policy")
	testenv.Equal(t, len(w.Seen()), 1)
}

func TestSiteHeadersAreNotForPackages(t *testing.T) {
	w := newWorldWithHeaders(t)
	page := abi.Input{URL: "https://api.example.com/", Query: "what?"}
	w.plugin("own", abi.KindFetch, ``, fetching(page.URL))
	w.plugin("deputy", abi.KindFetch, `"call": ["builtin-http-fetch"]`,
		`return context.getPlugin("builtin-http-fetch").fn("`+page.URL+`", context)`)
	w.mustCall(Request{Plugin: "own", Input: page})
	w.mustCall(Request{Plugin: "deputy", Input: page})
	testenv.Equal(t, w.sent("Authorization"), "|")

	// The page that they open is private, so a package that could pass it on is not shown it.
	w.plugin("asker", abi.KindAsk, `"net": ["example.com"]`, `return "read"`)
	_, err := w.call(Request{Plugin: "asker", Input: page})
	testenv.Fails(t, err, abi.CodePermissionDenied, "private")
}

func TestMalformedSiteHeaders(t *testing.T) {
	for _, c := range [][4]string{
		{"https://example.com", "A", "b", "is not a host"},
		{"*.example.com", "A", "b", "is not a host"},
		{"example.com", "Host", "b", "not a header that may be set"},
		{"example.com", "A", "b\r\nC: d", "line break"},
		{"example.com", "A", "${KEY", "not closed"},
		{"example.com", "A", "${GROTTO_TOKEN}", "grotto's own"},
	} {
		_, err := New(Options{Config: abi.Config{Headers: map[string]map[string]string{c[0]: {c[1]: c[2]}}}})
		testenv.Fails(t, err, abi.CodeInvalidInput, c[3])
	}
}
