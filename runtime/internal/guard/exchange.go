package guard

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

const (
	userAgent = "grotto (+https://github.com/grotto-run/grotto)"
	// maxQuotedBytes bounds a method, or a header's name, in a message.
	maxQuotedBytes = 32
)

// An exchange is a request, as it stands after the redirects so far. It holds placeholders, never values.
type exchange struct {
	ctx    context.Context
	target policy.Target
	// header holds only what the plugin chose. Our own defaults are added as each hop is sent.
	header http.Header
	body   []byte
	// isForPage says that it runs on the user's word, and followsPublic that a public address has answered it.
	isForPage, followsPublic bool
	authentication
	// scriptsOf is the origin of the page whose scripts made it, if a browser did.
	scriptsOf string
	// previous is the response that led to the next hop, and redirects counts those so far.
	previous  *http.Response
	redirects int
	cookies   cookieJars
}

// defaultHeader returns what is sent where a plugin chose nothing else.
func (s *Scope) defaultHeader(x *exchange) http.Header {
	// Only what we can decompress can be counted and redacted.
	encodings := "gzip, deflate"
	if s.plugin().IsBuiltin && x.scriptsOf == "" {
		// A guest or a browser may keep more responses open than there is room for these decoders.
		encodings += ", br, zstd"
	}
	return http.Header{"User-Agent": {userAgent}, "Accept": {"*/*"}, "Accept-Encoding": {encodings}}
}

// newExchange reads a plugin's request, and refuses what no grant allows.
func (s *Scope) newExchange(req *http.Request) (*exchange, error) {
	target, err := policy.ParseTarget(strings.ToUpper(cmp.Or(req.Method, http.MethodGet)), req.URL.String(), "")
	if err != nil {
		return nil, s.deny(abi.Record{}, err.Error())
	}
	if target.Method == http.MethodConnect || target.Method == http.MethodTrace || len(target.Method) > maxQuotedBytes {
		target.Method = target.Method[:min(maxQuotedBytes, len(target.Method))]
		return nil, s.deny(recordOf(target), "that method is never allowed")
	}
	x := &exchange{ctx: req.Context(), target: target, header: http.Header{}, cookies: cookieJars{}}
	for name, values := range req.Header {
		name = http.CanonicalHeaderKey(name)
		switch {
		case isIgnored(name, strings.Join(values, ",")):
		case policy.IsReservedHeader(name):
			return nil, s.deny(recordOf(target), "a plugin may not set the header "+name[:min(maxQuotedBytes, len(name))])
		default:
			x.header[name] = append(x.header[name], values...)
		}
	}
	if req.Body != nil {
		if x.body, err = io.ReadAll(req.Body); err != nil {
			return nil, x.failure(err, nil)
		}
	}
	return x, nil
}

// isIgnored reports whether a header is one that HTTP clients set by habit, and that the host sets for itself.
func isIgnored(name, value string) bool {
	switch name {
	case "Content-Length", "Accept-Encoding":
		return true
	case "Connection":
		return strings.EqualFold(value, "close") || strings.EqualFold(value, "keep-alive")
	}
	return name == "Accept" && value == "*/*"
}

// headerNames lists the first few headers that the plugin chose.
func (x *exchange) headerNames() string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(x.header)) {
		names = appendNew(names, name[:min(maxQuotedBytes, len(name))])
	}
	return strings.Join(names, ", ")
}

func isRedirect(resp *http.Response) bool {
	return resp.Header.Get("Location") != "" && slices.Contains([]int{301, 302, 303, 307, 308}, resp.StatusCode)
}

// redirect makes the exchange's next request, as the Fetch standard does.
func (x *exchange) redirect(cause *http.Response, status int, location string) error {
	if x.redirects == maxRedirects {
		return abi.Errorf(abi.CodeLimitExceeded, "%s redirects more than %d times", x.target.Origin(), maxRedirects)
	}
	method := x.target.Method
	becomesGet := status == http.StatusSeeOther && method != http.MethodHead ||
		status <= http.StatusFound && method == http.MethodPost
	if becomesGet {
		method, x.body = http.MethodGet, nil
		x.header.Del("Content-Type")
	}
	next, err := policy.ParseTarget(method, location, x.target.URL().String())
	if err != nil {
		return abi.Errorf(abi.CodePermissionDenied, "%s redirects to an %w", x.target.Origin(), err)
	}
	if next.Origin() != x.target.Origin() {
		maps.DeleteFunc(x.header, mayBeCredential)
		x.hasLeftOrigin = true
	}
	x.target, x.previous = next, cause
	x.redirects++
	return nil
}

// An exchangeKey finds the exchange of a response, in the context of its Request. Only its own scope has the key.
type exchangeKey struct{ scope *Scope }

// refreshed returns the exchange that a request continues, if its Response is one that this scope was given.
// The request is then one more redirect: it has that exchange's authority and cookies, and its restrictions.
func (s *Scope) refreshed(req *http.Request) (*exchange, error) {
	if req.Response == nil || req.Response.Request == nil {
		return nil, nil
	}
	x, isOurs := req.Response.Request.Context().Value(exchangeKey{s}).(exchange)
	if !isOurs {
		return nil, nil
	}
	x.ctx, x.header, x.cookies = req.Context(), x.header.Clone(), maps.Clone(x.cookies)
	return &x, x.redirect(req.Response, http.StatusSeeOther, req.URL.String())
}

// mayBeCredential reports whether a header must not follow a redirect to another origin.
func mayBeCredential(name string, values []string) bool {
	isHarmless := strings.HasPrefix(name, "Accept") || slices.Contains([]string{"User-Agent", "Content-Type", "Range"}, name)
	return !isHarmless || hasPlaceholder(strings.Join(values, ""))
}

// failure describes an error of the network, without a secret that it may quote. secrets may be nil.
func (x *exchange) failure(cause error, secrets *redactor) *abi.Error {
	text, isSafe := secrets.text(cause.Error())
	if !isSafe {
		text = errPartialEcho.Error()
	}
	failure := abi.Errorf(abi.CodeFetchFailed, "%s %s: %.300s", x.target.Method, x.target.Origin(), text)
	if text == cause.Error() {
		failure.Err = cause
	}
	if _, isCertificate := errors.AsType[*tls.CertificateVerificationError](cause); isCertificate {
		failure.Hint = `if its certificate is from your own authority, name that in the config's "caFile"`
	}
	return failure
}
