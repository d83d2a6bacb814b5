package guard

import (
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/grotto-run/grotto/internal/policy"
)

// maxCookieBytes bounds a cookie's name and value together, as browsers do.
const maxCookieBytes = 4096

// cookieJars hold the cookies of one chain of redirects, and end with it.
//
// What a secret's host sets may stand for the secret, so it is in a jar under that origin, and
// goes to no other, whatever its Domain says. All other cookies are in the jar under "".
type cookieJars map[string]*cookiejar.Jar

// keep stores the cookies that a response sets.
func (jars cookieJars) keep(from policy.Target, resp *http.Response, isConfined bool) {
	cookies := slices.DeleteFunc(resp.Cookies(), func(cookie *http.Cookie) bool {
		return len(cookie.Name)+len(cookie.Value) > maxCookieBytes
	})
	if len(cookies) == 0 {
		return
	}
	owner := ""
	if isConfined {
		owner = from.Origin()
	}
	if jars[owner] == nil {
		jars[owner], _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // It cannot fail.
	}
	jars[owner].SetCookies(from.URL(), cookies)
}

// addTo gives a request the cookies that are due to its target, in place of any that it has of the same names.
func (jars cookieJars) addTo(req *http.Request, to policy.Target) {
	var due []*http.Cookie
	for _, owner := range []string{to.Origin(), ""} {
		if jar := jars[owner]; jar != nil {
			due = append(due, jar.Cookies(to.URL())...)
		}
	}
	if len(due) == 0 {
		return
	}
	var pairs []string
	for pair := range strings.SplitSeq(strings.Join(req.Header.Values("Cookie"), ";"), ";") {
		name, _, _ := strings.Cut(strings.TrimSpace(pair), "=")
		if name != "" && !slices.ContainsFunc(due, func(cookie *http.Cookie) bool { return cookie.Name == name }) {
			pairs = append(pairs, strings.TrimSpace(pair))
		}
	}
	for _, cookie := range due {
		pairs = append(pairs, cookie.String())
	}
	req.Header.Set("Cookie", strings.Join(pairs, "; "))
}
