package results

import (
	neturl "net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nlnwa/whatwg-url/url"
)

const maxURLBytes = 4096

// parse reads an http or https URL as a browser would, and returns nil for any
// other. Credentials are refused because they make one host read as another.
func parse(link string) *url.Url {
	if len(link) > maxURLBytes || !utf8.ValidString(link) {
		return nil
	}
	parsed, err := url.Parse(link)
	if err != nil || parsed.Scheme() != "http" && parsed.Scheme() != "https" ||
		parsed.Username() != "" || parsed.Password() != "" {
		return nil
	}
	return parsed
}

// WebURL returns link if it is fit to print, else its standard form, or "" if
// it is no web address.
func WebURL(link string) string {
	parsed := parse(link)
	switch {
	case parsed == nil:
		return ""
	case strings.HasPrefix(link, parsed.Scheme()+"://"+parsed.Host()) && !strings.ContainsFunc(link, isBlank):
		return link
	}
	return parsed.Href(false)
}

// Canonical returns a key that is the same for the usual spellings of one
// page's URL: http or https, mobile or AMP, with or without tracking. The key
// is for comparing, and need not lead anywhere.
func Canonical(link string) string {
	parsed := parse(link)
	if parsed == nil {
		return link
	}
	key := "https://" + canonicalHost(parsed.Hostname())
	if port := parsed.Port(); port != "" && port != "80" && port != "443" {
		key += ":" + port
	}
	key += canonicalPath(parsed.Pathname())

	params := slices.DeleteFunc(strings.Split(parsed.Query(), "&"), isTracking)
	slices.Sort(params)
	if len(params) > 0 {
		key += "?" + strings.Join(params, "&")
	}
	// A single-page site keeps its route in the fragment.
	if route := parsed.Fragment(); len(route) > 1 && (route[0] == '/' || route[0] == '!') {
		key += "#" + route
	}
	return key
}

// canonicalHost drops www, m and mobile from all but the last two labels, so
// that en.m.wikipedia.org is en.wikipedia.org and m.me stays itself.
func canonicalHost(host string) string {
	labels := strings.Split(strings.TrimSuffix(host, "."), ".")
	var kept []string
	for i, label := range labels {
		if i >= len(labels)-2 || label != "www" && label != "m" && label != "mobile" {
			kept = append(kept, label)
		}
	}
	return strings.Join(kept, ".")
}

func canonicalPath(path string) string {
	path = strings.TrimRight(normalEscapes(path), "/")
	if rest, ok := strings.CutPrefix(path, "/amp/"); ok {
		return "/" + rest
	}
	if rest, ok := strings.CutSuffix(path, "/amp"); ok && rest != "" {
		return rest
	}
	return strings.TrimSuffix(path, ".amp")
}

// normalEscapes gives each path segment one spelling, since engines differ on
// which characters they escape: Go_(game) and Go_%28game%29 are one page.
func normalEscapes(path string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if plain, err := neturl.PathUnescape(segment); err == nil {
			segments[i] = neturl.PathEscape(plain)
		}
	}
	return strings.Join(segments, "/")
}

func isTracking(param string) bool {
	name, _, _ := strings.Cut(param, "=")
	switch name {
	case "", "fbclid", "gclid", "msclkid", "mc_cid", "mc_eid", "ref", "ref_src", "amp":
		return true
	}
	return strings.HasPrefix(name, "utm_")
}
