package builtin_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

const (
	timesPage = "<!doctype html><title>Times</title><p>The ferry leaves the north quay at seven."
	timesText = "The ferry leaves the north quay at seven."
)

func htmlPage(body string, headers ...string) answer {
	return answer{body: body, headers: append(headers, "Content-Type", "text/html")}
}

func redirectTo(location string, headers ...string) answer {
	return answer{status: http.StatusFound, headers: append(headers, "Location", location)}
}

func refreshTag(content string) string {
	return `<meta http-equiv="Refresh" content="` + content + `"><p>Wait`
}

func (r *rig) fetch(address string) (*abi.Page, error) {
	result, err := r.call("builtin-http-fetch", abi.Input{URL: address})
	return result.Page, err
}

func TestRefresh(t *testing.T) {
	const start = "https://example.com/a/start"
	for name, c := range map[string]struct {
		answer
		// path is where the fetch ends, or empty if it stays.
		path string
	}{
		"a tag":             {htmlPage(refreshTag("0; url=/times/")), "/times/"},
		"a header":          {htmlPage("<p>Wait", "Refresh", "1;URL=times"), "/a/times"},
		"quotes":            {htmlPage(refreshTag("0.5, Url = 'times?a=1&amp;b' more")), "/a/times?a=1&b"},
		"no name":           {htmlPage(refreshTag("3 times")), "/a/times"},
		"a base":            {htmlPage(`<base href="/b/">` + refreshTag("0;url=times")), "/b/times"},
		"for a cookie":      {htmlPage(refreshTag("0"), "Set-Cookie", "seen=1"), "/a/start"},
		"a live page":       {answer: htmlPage(refreshTag("5"))},
		"a long delay":      {answer: htmlPage(refreshTag("600; url=/expired"))},
		"with no scripts":   {answer: htmlPage("<noscript>" + refreshTag("0;url=/basic") + "</noscript><p>Wait")},
		"in a comment":      {answer: htmlPage("<!--" + refreshTag("0;url=/old") + "--><p>Wait")},
		"to another scheme": {answer: htmlPage(refreshTag("0;url=mailto:a@example.com"))},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.answer(c.answer, htmlPage(timesPage))
			page, err := r.fetch(start)
			testenv.OK(t, err)
			if c.path == "" {
				testenv.Equal(t, page.URL+" "+page.Markdown, start+" Wait")
			} else {
				testenv.Equal(t, page.URL+" "+page.Markdown, "https://example.com"+c.path+" "+timesText)
			}
		})
	}
}

func TestRefreshesEnd(t *testing.T) {
	r := newRig(t)
	r.answer(htmlPage(refreshTag("0;url=next/")))
	_, err := r.fetch("https://example.com/")
	testenv.Fails(t, err, abi.CodeLimitExceeded, "refreshes more than 5 times")
}

func TestSignInPageIsWarnedOf(t *testing.T) {
	const form = `<p>Welcome back<form><input type="password"></form>`
	for name, c := range map[string]struct {
		from, to, body string
		warns          bool
	}{
		"by its path":             {"/wiki", "/users/sign_in?next=secret", timesPage, true},
		"by its host":             {"/wiki", "https://login.example.com/start", timesPage, true},
		"by its form":             {"/wiki", "/gate", form, true},
		"when it was asked for":   {"/login", "/account/login", form, false},
		"an article about logins": {"/wiki", "/blog/login-forms", timesPage, false},
		"a form in the margin":    {"/wiki", "/story", form + strings.Repeat("<p>Words.", 20), false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.answer(redirectTo(c.to), htmlPage(c.body))
			_, err := r.fetch("https://example.com" + c.from)
			testenv.OK(t, err)
			testenv.Equal(t, strings.Contains(r.warnings, "redirects to a sign-in page"), c.warns)
			testenv.Lacks(t, r.warnings, "secret")
		})
	}
}

func TestErrorShowsItsBody(t *testing.T) {
	for _, c := range [][3]string{
		{"application/json", `{"error":` + "\n" + `"no such lock"}`, `: {"error": "no such lock"}`},
		{"text/html", "<title>Shut</title><style>p{}</style><nav>Home</nav><h1>Shut</h1><p>Until <b>May</b>",
			": Shut Until May"},
		{"text/plain", strings.Repeat("a", 999), ": " + strings.Repeat("a", 300) + "…"},
		{"image/png", "\x89PNG\r\n\x1a\n\x00\x00", ""},
	} {
		r := newRig(t)
		r.answer(answer{status: http.StatusBadRequest, body: c[1], headers: []string{"Content-Type", c[0]}})
		_, err := r.fetch("https://example.com/a?key=1")
		testenv.Fails(t, err, abi.CodeFetchFailed)
		_, said, _ := strings.Cut(err.Error(), "https://example.com/a answered 400 Bad Request")
		testenv.Equal(t, said, c[2])
	}
}
