package policy

import (
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/grotto-run/grotto/abi"
)

const ruleForm = "a rule is [METHOD ][scheme://]host[:port][/path], " +
	"such as api.example.com, *.example.org or 'GET https://example.net/docs/'"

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
	rest = strings.TrimSpace(rest)
	if !hasMethod {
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
	switch {
	case defaultPort(strings.ToLower(scheme)) == 0:
		return invalid("the scheme must be https or http")
	case err != nil || authority == "" || below && isAddress(target.Host):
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
		// A port speaks only one of http and https, and on a private network it is as often http.
		target.Scheme = ""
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

// IsBroad reports whether anyone can have a host that the rule allows: its host is *, or
// stands for all names under a public suffix, such as com, co.uk or github.io.
func (r Rule) IsBroad() bool {
	if !r.below {
		return r.target.Host == ""
	}
	suffix, _ := publicsuffix.PublicSuffix("anyone." + r.target.Host)
	return len(suffix) >= len(r.target.Host)
}

// Hostname returns the rule's host as it is dialled: a name, an address, "*", or "*." and a domain.
func (r Rule) Hostname() string {
	switch {
	case r.target.Host == "":
		return "*"
	case r.below:
		return "*." + r.target.Host
	case strings.Contains(r.target.Host, ":"):
		return "[" + r.target.Host + "]"
	}
	return r.target.Host
}

// AsDialled returns a rule with its host in the spelling that is dialled, so that a
// look-alike shows as one. Text that is no rule is returned as it is.
func AsDialled(text string) string {
	rule, err := ParseRule(text, false)
	if err != nil {
		return text
	}
	text = strings.TrimSpace(text)
	start := strings.LastIndex(text, " ") + 1
	if scheme, _, hasScheme := strings.Cut(text[start:], "://"); hasScheme {
		start += len(scheme + "://")
	}
	typed, _, _ := strings.Cut(text[start:], "/")
	if colon := strings.LastIndex(typed, ":"); colon > strings.LastIndex(typed, "]") {
		typed = typed[:colon]
	}
	return text[:start] + rule.Hostname() + text[start+len(typed):]
}

// mayEscape reports whether some server could read a path as lying outside the folder that it seems to.
func mayEscape(path string) bool {
	path = strings.ReplaceAll(strings.ToLower(path), "%2e", ".")
	tricks := []string{"%2f", "%5c", "%252e", "%252f", "%255c", "/..;", "/..%"}
	return slices.ContainsFunc(tricks, func(trick string) bool { return strings.Contains(path, trick) })
}

// A hostPattern is a host, or "*." and a domain, with or without a port.
type hostPattern struct {
	rule    Rule
	hasPort bool
}

func parseHostPatterns(texts []string) (patterns []hostPattern) {
	for _, text := range texts {
		if rule, err := ParseRule(text, false); err == nil {
			patterns = append(patterns, hostPattern{rule, !rule.hostOnly && rule.target.Port != 0})
		}
	}
	return patterns
}

// anyCovers reports whether one of patterns names every host of a rule.
func anyCovers(patterns []hostPattern, other Rule) bool {
	return slices.ContainsFunc(patterns, func(pattern hostPattern) bool {
		return pattern.rule.coversHost(other) && (!pattern.hasPort || pattern.rule.target.Port == other.target.Port)
	})
}

// MatchesHost reports whether a URL's host is one of patterns, which are those of [abi.Grant.Match].
func MatchesHost(patterns []string, url string) bool {
	target, err := ParseTarget("", url, "")
	return err == nil && anyCovers(parseHostPatterns(patterns), Rule{target: target})
}
