package webapi

import (
	"strings"

	"github.com/nlnwa/whatwg-url/url"

	"github.com/grotto-run/grotto/internal/hostfn"
)

// The parser cannot be interrupted, and its time grows with the square of the
// length of some hosts, credentials and paths. These limits keep it short.
const (
	maxURLBytes = 256 << 10
	// maxLocationBytes bounds all that precedes the query, except in a data: URL.
	maxLocationBytes = 8 << 10
	// urlGrowth is the parser's memory for each byte of input.
	urlGrowth = 32
)

// urlParse(input, base) returns the parts of a URL, or nil if it is invalid.
func urlParse(call hostfn.Call, args hostfn.Args) (any, error) {
	input, base := args.String(0), args.String(1)
	return withURLs(call, input, base, func() (any, error) {
		parsed, err := url.ParseRef(base, input)
		if err != nil {
			return nil, nil
		}
		return urlParts(parsed), nil
	})
}

// urlSet(href, part, value) returns the parts of a URL after one is assigned to.
func urlSet(call hostfn.Call, args hostfn.Args) (any, error) {
	href, part, value := args.String(0), args.String(1), args.String(2)
	measured := value
	if part == "search" || part == "hash" {
		measured = "?" + value
	} else if len(value) > maxLocationBytes {
		return nil, errLongURL()
	}
	return withURLs(call, href, measured, func() (any, error) {
		parsed, err := url.Parse(href)
		if err != nil {
			return nil, hostfn.Throw("TypeError", "Invalid URL")
		}
		switch part {
		case "protocol":
			parsed.SetProtocol(value)
		case "username":
			parsed.SetUsername(value)
		case "password":
			parsed.SetPassword(value)
		case "host":
			parsed.SetHost(value)
		case "hostname":
			parsed.SetHostname(value)
		case "port":
			parsed.SetPort(value)
		case "pathname":
			parsed.SetPathname(value)
		case "search":
			parsed.SetSearch(value)
		case "hash":
			parsed.SetHash(value)
		default:
			return nil, hostfn.Throw("TypeError", "A URL has no %.40q to set", part)
		}
		return urlParts(parsed), nil
	})
}

// withURLs runs work if both URLs are short enough to parse.
func withURLs(call hostfn.Call, first, second string, work func() (any, error)) (any, error) {
	if isLongURL(first) || isLongURL(second) {
		return nil, errLongURL()
	}
	if err := call.Check(); err != nil {
		return nil, err
	}
	return holding(call, urlGrowth*(len(first)+len(second)), work)
}

func isLongURL(text string) bool {
	if len(text) <= maxLocationBytes || len(text) > maxURLBytes {
		return len(text) > maxURLBytes
	}
	if data, ok := strings.CutPrefix(text, "data:"); ok && data[0] > '/' {
		return false
	}
	return !strings.ContainsAny(text[:maxLocationBytes], "?#")
}

func errLongURL() error {
	const rule = "Invalid URL: it may have at most %d KiB, and %d KiB before its query"
	return hostfn.Throw("TypeError", rule, maxURLBytes>>10, maxLocationBytes>>10)
}

// urlParts joins the parts with a newline, which none can hold, in the order
// that js/url.js reads them.
func urlParts(u *url.Url) string {
	return strings.Join([]string{
		u.Href(false), origin(u), u.Protocol(), u.Username(), u.Password(),
		u.Host(), u.Hostname(), u.Port(), u.Pathname(), u.Search(), u.Hash(),
	}, "\n")
}

func origin(u *url.Url) string {
	switch u.Scheme() {
	case "http", "https", "ws", "wss", "ftp":
		return u.Protocol() + "//" + u.Host()
	case "blob":
		inner, err := url.Parse(u.Pathname())
		if err == nil && (inner.Scheme() == "http" || inner.Scheme() == "https") {
			return origin(inner)
		}
	}
	return "null"
}
