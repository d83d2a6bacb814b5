package policy

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/grotto-run/grotto/abi"
)

// The parser's time grows with the square of some hosts and paths, so they are bounded.
const (
	maxURLBytes      = 64 << 10
	maxLocationBytes = 8 << 10
)

// A Target is a request as rules see it, with each part in its one canonical spelling.
type Target struct {
	Method, Scheme string
	// Host is a name in ASCII and lower case, or an IP address without brackets.
	Host string
	Port int
	// Path and Query are percent-encoded.
	Path, Query string
}

// ParseTarget reads an http or https URL as a browser would, against base if that is not empty.
func ParseTarget(method, text, base string) (Target, error) {
	invalid := func(why string) *abi.Error {
		shown, _, _ := strings.Cut(text, "?")
		if scheme, _, ok := strings.Cut(shown, "//"); ok && strings.Contains(shown, "@") {
			shown = scheme + "//…" + shown[strings.LastIndex(shown, "@"):]
		}
		return abi.Errorf(abi.CodeInvalidInput, "invalid URL %.200q: %s", shown, why)
	}
	if location, _, _ := strings.Cut(text, "?"); len(text) > maxURLBytes || len(location) > maxLocationBytes {
		limits := fmt.Sprintf("it may have %d KiB, and %d KiB before its query", maxURLBytes>>10, maxLocationBytes>>10)
		return Target{}, invalid(limits)
	}
	parsed, err := whatwg.ParseRef(base, text)
	switch {
	case !strings.Contains(text, "://") && (err != nil || defaultPort(parsed.Scheme()) == 0):
		return Target{}, invalid("it does not start with https:// or http://").
			WithHint("give the whole address, such as https://example.com/page")
	case err != nil:
		return Target{}, invalid("its host or port is malformed")
	case defaultPort(parsed.Scheme()) == 0:
		return Target{}, invalid("only http and https are fetched").WithHint("to read a local file, parse it")
	case parsed.Username() != "" || parsed.Password() != "":
		return Target{}, invalid("it holds a user name or password").WithHint("send credentials in an Authorization header")
	}
	target := Target{
		Method: method, Scheme: parsed.Scheme(), Port: defaultPort(parsed.Scheme()),
		Host: strings.TrimSuffix(strings.Trim(parsed.Hostname(), "[]"), "."),
		Path: escapePath(parsed.Pathname()), Query: parsed.Query(),
	}
	if parsed.Port() != "" {
		target.Port, _ = strconv.Atoi(parsed.Port()) // The parser has checked it.
	}
	if !isAddress(target.Host) && !isHostName(target.Host) || target.Port == 0 {
		return Target{}, invalid("its host or port is malformed")
	}
	return target, nil
}

func defaultPort(scheme string) int {
	switch scheme {
	case "https":
		return 443
	case "http":
		return 80
	}
	return 0
}

func isAddress(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

func isHostName(host string) bool {
	return host != "" && len(host) <= 253 && !strings.Contains("."+host+".", "..") &&
		strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
}

// escapePath encodes what WHATWG leaves bare and net/url does not. Finding any,
// net/url would encode the path afresh, and turn %2F into a slash.
func escapePath(path string) string {
	var escaped []byte
	for i, c := range []byte(path) {
		isEscape := c == '%' && i+2 < len(path) && strings.Trim(path[i+1:i+3], "0123456789abcdefABCDEF") == ""
		if c == '%' && !isEscape || c <= ' ' || c >= 0x7f || strings.IndexByte("\"<>\\^`{|}", c) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}

// Authority returns the host, and the port unless it is the scheme's own.
func (t Target) Authority() string {
	joined := net.JoinHostPort(t.Host, strconv.Itoa(t.Port))
	return strings.TrimSuffix(joined, ":"+strconv.Itoa(defaultPort(t.Scheme)))
}

// Origin returns the scheme and the authority.
func (t Target) Origin() string { return t.Scheme + "://" + t.Authority() }

// URL returns exactly what was parsed, in the form that net/http sends.
func (t Target) URL() *url.URL {
	path, _ := url.PathUnescape(t.Path) // escapePath left no bad escape.
	return &url.URL{Scheme: t.Scheme, Host: t.Authority(), Path: path, RawPath: t.Path, RawQuery: t.Query}
}
