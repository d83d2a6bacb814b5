package policy

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
)

const ruleForm = "a rule is [METHOD ][scheme://]host[:port][/path], such as api.example.com, *.example.org or 'GET https://example.net/docs/'"

// A Rule allows some requests. An empty or zero part of its target allows any.
type Rule struct {
	target Target
	// below makes the host stand for the names below it, and not for itself.
	below bool
	// hostOnly says that it was written with no scheme or port.
	hostOnly bool
}

// ParseRule reads a net rule, or with lan a rule that must name one host.
func ParseRule(text string, lan bool) (Rule, error) {
	invalid := func(why string) (Rule, error) {
		return Rule{}, abi.Errorf(abi.CodeInvalidInput, "invalid rule %.200q: %s", text, why).WithHint(ruleForm)
	}
	method, rest, hasMethod := strings.Cut(strings.TrimSpace(text), " ")
	if rest = strings.TrimSpace(rest); !hasMethod {
		method, rest = "", method
	}
	method = strings.ToUpper(method)
	if hasMethod && !slices.Contains([]string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}, method) {
		return invalid("what precedes the space is not an HTTP method")
	}
	if strings.ContainsAny(rest, " \t\r\n?#@\\") {
		return invalid("it may hold no space, query, fragment or user name")
	}
	scheme, rest, hasScheme := strings.Cut(rest, "://")
	if !hasScheme {
		scheme, rest = "https", scheme
	}
	authority, path, _ := strings.Cut(rest, "/")
	hasPort := strings.LastIndex(authority, ":") > strings.LastIndex(authority, "]")
	authority, anyPort := strings.CutSuffix(authority, ":*")
	authority, below := strings.CutPrefix(authority, "*.")
	anyHost := !below && (authority == "*" || strings.HasPrefix(authority, "*:"))
	if anyHost {
		authority = "any" + authority[1:]
	}
	if strings.Contains(authority+path, "*") {
		return invalid("a * stands only for the whole host, its first labels or the port; a path is a prefix already")
	}
	target, err := ParseTarget(method, scheme+"://"+authority+"/"+path, "")
	_, notAddress := netip.ParseAddr(target.Host)
	switch {
	case defaultPort(strings.ToLower(scheme)) == 0:
		return invalid("the scheme must be https or http")
	case err != nil || authority == "" || below && notAddress == nil:
		return invalid("its host or port is malformed")
	case lan && (below || anyHost):
		return invalid("a lan rule names one host, with no *")
	}
	target.Path = strings.TrimSuffix(target.Path, "/")
	if anyHost {
		target.Host = ""
	}
	if anyPort {
		target.Port = 0
	}
	if lan && hasPort && !hasScheme {
		target.Scheme = "" // A port speaks one of the two, and on a private network it is as often http.
	}
	return Rule{target, below, !hasScheme && !hasPort}, nil
}

// Allows reports whether the rule allows a request.
func (r Rule) Allows(t Target) bool {
	return r.Covers(Rule{target: t}) && (r.target.Path == "" || !mayEscape(t.Path))
}

// Covers reports whether the rule allows all that another does.
func (r Rule) Covers(other Rule) bool {
	own, t := r.target, other.target
	return (own.Method == "" || own.Method == t.Method) &&
		(own.Scheme == "" || own.Scheme == t.Scheme) &&
		(own.Port == 0 || own.Port == t.Port) &&
		r.coversHost(other) && strings.HasPrefix(t.Path+"/", own.Path+"/")
}

func (r Rule) coversHost(other Rule) bool {
	host := other.target.Host
	return r.target.Host == "" || r.target.Host == host && r.below == other.below ||
		r.below && strings.HasSuffix(host, "."+r.target.Host)
}

// IsBroad reports whether the rule's host is *, or all of a top-level domain.
func (r Rule) IsBroad() bool {
	return r.target.Host == "" || r.below && !strings.Contains(r.target.Host, ".")
}

// mayEscape reports whether some server could read a path as lying outside the folder that it seems to.
func mayEscape(path string) bool {
	path = strings.ReplaceAll(strings.ToLower(path), "%2e", ".")
	return slices.ContainsFunc([]string{"%2f", "%5c", "%252e", "%252f", "%255c", "/..;", "/..%"}, func(trick string) bool {
		return strings.Contains(path, trick)
	})
}

// MatchesHost reports whether a URL's host is one of patterns, which are those of [abi.Grant.Match].
func MatchesHost(patterns []string, url string) bool {
	target, err := ParseTarget("", url, "")
	return err == nil && slices.ContainsFunc(patterns, func(pattern string) bool {
		rule, err := ParseRule(pattern, false)
		return err == nil && rule.coversHost(Rule{target: target}) && (!strings.Contains(pattern, ":") || rule.target.Port == target.Port)
	})
}
