package guard

import (
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

// siteHeaders are the config's headers for one hop, with their variables' values in place.
type siteHeaders struct {
	header http.Header
	// secrets holds the values of those variables, by name.
	secrets map[string]string
	// hasCredential says that the answer may be for this user alone.
	hasCredential bool
}

// siteHeadersFor returns those of the config's headers that the model lets go with the exchange's next hop.
func (s *Scope) siteHeadersFor(x *exchange, class policy.Reach) (siteHeaders, error) {
	request := policy.Request{Target: x.target, IsForPage: x.isForPage, Address: class, IsResolved: true}
	site := siteHeaders{header: http.Header{}, secrets: map[string]string{}}
	for _, header := range s.chain.SiteHeaders(s.session.holdings(), request) {
		if header.Decision.Denial == policy.SecretOverHTTP {
			// The host may well redirect to https, where it does go.
			s.session.warn(fmt.Sprintf("the config's %s header was not sent to %s, since that is not https",
				header.Name, x.target.Origin()))
			continue
		}
		if !header.Decision.IsAllowed() {
			return site, refusal{header.Decision, x.target}
		}
		for _, name := range header.Variables {
			value := strings.TrimSpace(s.session.guard.Variable(name))
			if value == "" {
				return site, abi.Errorf(abi.CodeInvalidInput, "%s is not set, and the config's headers for %s need it",
					name, x.target.Authority()).
					WithRemedies(abi.Remedy{Kind: abi.RemedySetVariables, Names: []string{name}})
			}
			if !httpguts.ValidHeaderFieldValue(value) {
				return site, abi.Errorf(abi.CodeInvalidInput,
					"the value of %s holds a line break, so it cannot be a header", name)
			}
			site.secrets[name] = value
		}
		site.header.Set(header.Name, header.Fill(site.secrets))
		site.hasCredential = site.hasCredential || header.IsCredential
	}
	return site, nil
}

// redactedBy adds the headers' secrets to a redactor, which may be nil.
func (site siteHeaders) redactedBy(secrets *redactor) *redactor {
	if secrets == nil && len(site.secrets) > 0 {
		secrets = new(redactor)
	}
	for name, value := range site.secrets {
		secrets.addSecret(value, placeholder(name))
	}
	return secrets
}

// uses lists the headers' secrets, for the audit log.
func (site siteHeaders) uses() (uses []secretUse) {
	for name := range site.secrets {
		uses = append(uses, secretUse{name: name})
	}
	return uses
}
