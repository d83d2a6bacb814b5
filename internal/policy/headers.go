package policy

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/grotto-run/grotto/abi"
)

// A SiteHeader is one of the config's headers for a host, and whether it may go with a request.
type SiteHeader struct {
	Name string
	// Template is its value, in which ${NAME} stands for each of Variables.
	Template  string
	Variables []string
	// IsCredential says that it may open pages that others cannot read.
	IsCredential bool
	Decision     Decision
}

// Fill returns the header's value, given those of its variables.
func (h SiteHeader) Fill(values map[string]string) string {
	var replacements []string
	for _, name := range h.Variables {
		replacements = append(replacements, "${"+name+"}", values[name])
	}
	return strings.NewReplacer(replacements...).Replace(h.Template)
}

// SiteHeaders returns the config's headers for a request's host, once its address is known.
//
// They are the user's own, so they go only where built-ins alone fetch the user's URL. No grant lends them,
// and they do not go to a URL that a package chose.
func (c *Chain) SiteHeaders(held Holdings, request Request) (headers []SiteHeader) {
	if c.outermost != nil || held.Link.isFromPackage() || !request.IsForPage {
		return nil
	}
	target := request.Target
	for _, host := range slices.Sorted(maps.Keys(c.model.siteHeaders)) {
		own, err := ParseTarget("", target.Scheme+"://"+host, "")
		if err != nil || own.Origin() != target.Origin() {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(c.model.siteHeaders[host])) {
			header := SiteHeader{Name: name, Template: c.model.siteHeaders[host][name]}
			header.Variables, _ = variablesOf(header.Template)
			header.IsCredential = len(header.Variables) > 0 || !isPreference(name)
			header.Decision = c.sendSiteHeader(header, host, request)
			headers = append(headers, header)
		}
	}
	return headers
}

func (c *Chain) sendSiteHeader(header SiteHeader, host string, request Request) Decision {
	place := abi.Secret{Host: host, Header: header.Name}
	for _, name := range header.Variables {
		if !c.model.ceiling.allowsSecret(name, place) {
			return Decision{Denial: SecretForbiddenByPolicy, Secret: name, Place: place}
		}
	}
	if header.IsCredential && request.Target.Scheme != "https" && request.Address != Private {
		return deny(SecretOverHTTP)
	}
	return Decision{Authority: ByUser}
}

// isPreference reports whether a header is one that only says what kind of answer is wanted.
func isPreference(name string) bool {
	return slices.Contains([]string{"accept", "accept-language", "user-agent", "referer"}, strings.ToLower(name))
}

// variablesOf returns the name in each ${NAME} of a header's value.
func variablesOf(template string) (names []string, err error) {
	for _, rest := range strings.Split(template, "${")[1:] {
		name, _, isClosed := strings.Cut(rest, "}")
		if !isClosed {
			return nil, invalid("a ${ is not closed").WithHint("write a variable as ${NAME}")
		}
		if err := CheckVariable(name); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}

// checkSiteHeaders fails for the config's headers if they are malformed. Its errors quote no value.
func checkSiteHeaders(byHost map[string]map[string]string) error {
	return checkEach("headers", slices.Sorted(maps.Keys(byHost)), func(host string) error {
		if _, err := ParseRule(host, true); err != nil || strings.ContainsAny(host, "/* ") {
			return invalid("%.200q is not a host", host).
				WithHint("give one host, such as wiki.example.com or wiki.corp:8090, with no scheme or path")
		}
		return checkEach(host, slices.Sorted(maps.Keys(byHost[host])), func(name string) error {
			isOurs := slices.Contains([]string{"accept-encoding", "content-length", "range"}, strings.ToLower(name))
			if !httpguts.ValidHeaderFieldName(name) || IsReservedHeader(name) || isOurs {
				return invalid("%.80q is not a header that may be set", name)
			}
			if !httpguts.ValidHeaderFieldValue(byHost[host][name]) {
				return invalid("the value of %s holds a line break or a control character", name)
			}
			_, err := variablesOf(byHost[host][name])
			return within(name, err)
		})
	})
}
