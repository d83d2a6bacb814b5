package advice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

// credential says where a credential is sent, what it is made from, and where those keys go.
func (c *consent) credential(name string, credential abi.Credential) {
	host := policy.AsDialled(credential.Host)
	keys := policy.KeyNames(credential)
	risk := joinRisks(
		c.misdirected(keys, credential.Host, "this host would get what is made from it"),
		when(policy.MayBeLookAlike(credential.Host), riskLookAlike),
		when(c.exposure.ReadsPrivate && !c.exposure.IsPrivate(credential.Host), riskPassOn),
	)
	if credential.Type == abi.CredentialAWSSigV4 {
		c.add(risk, "send requests to %s, signed for the AWS service %s in %s with your %s; it never sees the keys",
			host, credential.Service, credential.Region, strings.Join(keys, ", "))
		return
	}

	token := "an OAuth token"
	if credential.Type == abi.CredentialGitHubApp {
		token = "a token of your GitHub App"
		isGitHub := policy.HostOf(credential.Host) == "api.github.com"
		risk = joinRisks(risk, when(!isGitHub, "that is not api.github.com, so be sure that it is your own GitHub"))
	}
	token += when(len(credential.Scopes) > 0, " for "+strings.Join(credential.Scopes, ", "))
	token += when(credential.Audience != "", " with the audience "+credential.Audience)
	// The manifest's scopes are not sent with a refresh token.
	wider := when(credential.RefreshToken != "", "; a token from your "+credential.RefreshToken+" has all its scopes")
	c.add(risk, "send requests to %s, with %s as its credential %s; it never sees the token%s", host, token, name, wider)

	endpoint := policy.RuleOfURL(policy.TokenURL(credential))
	sent := slices.Clone(keys)
	if at := slices.Index(sent, credential.PrivateKey); at >= 0 {
		sent[at] = "a signature by " + credential.PrivateKey
	}
	risk = joinRisks(c.misdirected(keys, endpoint, "this host would get it"), when(policy.MayBeLookAlike(endpoint), riskLookAlike))
	c.add(risk, "have your %s sent to %s, to get that token; it never sees the keys", strings.Join(sent, ", "), endpoint)
	if credential.AuthURL != "" {
		page := policy.RuleOfURL(credential.AuthURL)
		risk = c.misdirected([]string{credential.ClientID}, page, "this host would get it")
		c.add(joinRisks(risk, when(policy.MayBeLookAlike(page), riskLookAlike)),
			"have you sign in at %s, which is sent your %s, if you run grotto plugin login", page, credential.ClientID)
	}
}

// misdirected warns of the first of some keys that is known to be for another host.
func (c *consent) misdirected(keys []string, host, outcome string) string {
	for _, key := range keys {
		if other := policy.OtherHostOf(key, abi.Secret{Host: host}, c.holder.Name, c.holder.Plugins); other != "" {
			return fmt.Sprintf("%s is for %s, and %s", key, other, outcome)
		}
	}
	return ""
}

// sendsOAuthKeys reports whether a secret goes where a token request has its keys.
func sendsOAuthKeys(p abi.Permissions) bool {
	isOAuth := func(place abi.Secret) bool { return place.Body == "client_secret" || place.Body == "refresh_token" }
	for _, secret := range p.Secrets {
		if slices.ContainsFunc(secret.Places(), isOAuth) {
			return true
		}
	}
	return false
}

func (r Reader) logIn(remedy abi.Remedy) []string {
	if r == Tenant {
		return []string{"get a refresh token from the service, and store it with PUT /v1/secrets/NAME, under the credential's refreshToken"}
	}
	command := "  grotto plugin login " + Quote(remedy.Package)
	return []string{"to sign in, run:", command + " --credential " + strings.Join(remedy.Names, " ")}
}
