package policy

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
)

// A Key is a field of a credential that names a variable.
type Key struct {
	// Field is its key in a manifest, and Text points to the field itself.
	Field string
	Text  *string
	// IsConfidential says that the variable proves who the user is, and does not only say so.
	IsConfidential bool
}

// KeysOf lists the fields of a credential that name a variable, and are set.
func KeysOf(c *abi.Credential) []Key {
	return slices.DeleteFunc([]Key{
		{"clientId", &c.ClientID, false},
		{"clientSecret", &c.ClientSecret, true},
		{"refreshToken", &c.RefreshToken, true},
		{"appId", &c.AppID, false},
		{"installationId", &c.InstallationID, false},
		{"privateKey", &c.PrivateKey, true},
		{"keyId", &c.KeyID, false},
		{"subject", &c.Subject, false},
		{"accessKeyId", &c.AccessKeyID, false},
		{"secretAccessKey", &c.SecretAccessKey, true},
		{"sessionToken", &c.SessionToken, true},
	}, func(key Key) bool { return *key.Text == "" })
}

// KeyNames lists the variables that a credential is made from.
func KeyNames(c abi.Credential) (names []string) {
	for _, key := range KeysOf(&c) {
		names = union(names, []string{*key.Text})
	}
	return names
}

// NeededKeyNames is [KeyNames] without those that a credential can do without.
func NeededKeyNames(c abi.Credential) []string {
	// A sign-in can give the refresh token.
	c.SessionToken, c.RefreshToken = "", ""
	return KeyNames(c)
}

// NeededVariables lists the secrets of a grant, and the keys that its credentials need and its settings do not give.
func NeededVariables(grant abi.Grant) []string {
	p := grant.Permissions
	names := slices.Sorted(maps.Keys(p.Secrets))
	for _, name := range slices.Sorted(maps.Keys(p.Credentials)) {
		names = union(names, NeededKeyNames(p.Credentials[name]))
	}
	return without(names, slices.Collect(maps.Keys(grant.Settings)))
}

// allKeyNames lists the variables that any credential of some permissions is made from.
func allKeyNames(p abi.Permissions) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(p.Credentials)) {
		names = union(names, KeyNames(p.Credentials[name]))
	}
	return names
}

// TokenURL returns where a credential's keys are sent, or "" if they are only signed with.
func TokenURL(c abi.Credential) string {
	if c.Type != abi.CredentialGitHubApp || c.TokenURL != "" {
		return c.TokenURL
	}
	// GitHub Enterprise Server has its API in a folder.
	const enterpriseRoot = "/api/v3"
	rule, _ := ParseRule(c.Host, false) // The grant has been checked.
	if strings.HasPrefix(rule.target.Path+"/", enterpriseRoot+"/") {
		return rule.target.Origin() + enterpriseRoot
	}
	return rule.target.Origin()
}

// RuleOfURL returns a URL of a credential as a rule, with no query, as it is dialled.
func RuleOfURL(url string) string {
	target, err := ParseTarget("", url, "")
	if err != nil {
		return url
	}
	return target.Origin() + strings.TrimSuffix(target.Path, "/")
}

func credentialHosts(p abi.Permissions) (hosts []string) {
	for _, name := range slices.Sorted(maps.Keys(p.Credentials)) {
		hosts = append(hosts, p.Credentials[name].Host)
	}
	return hosts
}

// hostsOfCredential lists each host that a credential involves.
func hostsOfCredential(c abi.Credential) (hosts []string) {
	for _, rule := range []string{c.Host, RuleOfURL(TokenURL(c)), RuleOfURL(c.AuthURL)} {
		if rule != "" {
			hosts = append(hosts, HostOf(rule))
		}
	}
	return hosts
}

func credentialsBeyond(wanted, held map[string]abi.Credential) map[string]abi.Credential {
	beyond := maps.Clone(wanted)
	maps.DeleteFunc(beyond, func(name string, credential abi.Credential) bool {
		old, isHeld := held[name]
		hasSameScopes := slices.Equal(old.Scopes, credential.Scopes)
		old.Scopes = credential.Scopes
		return isHeld && hasSameScopes && reflect.DeepEqual(old, credential)
	})
	return beyond
}

func removeCredentials(credentials, gone map[string]abi.Credential) map[string]abi.Credential {
	kept := maps.Clone(credentials)
	for name := range gone {
		delete(kept, name)
	}
	return kept
}

// allowsCredential reports whether the policies let each of a credential's keys serve every host that it
// involves. A token carries the authority of its keys, so the host that gets the token counts too.
func (c Ceiling) allowsCredential(credential abi.Credential) bool {
	if len(c) == 0 {
		return true
	}
	allowsAt := func(host string, names []string) bool {
		isForbidden := func(name string) bool { return !c.allowsSecret(name, abi.Secret{Host: host}) }
		return host == "" || !c.forbidsHost(host) && !slices.ContainsFunc(names, isForbidden)
	}
	names := KeyNames(credential)
	return allowsAt(credential.Host, names) &&
		allowsAt(RuleOfURL(TokenURL(credential)), names) &&
		allowsAt(RuleOfURL(credential.AuthURL), []string{credential.ClientID})
}

// A HeldCredential is one of a plugin's, with its host read.
type HeldCredential struct {
	Name string
	abi.Credential
	Holder *Principal
	// Endpoint is the request for its token, or zero if it has none.
	Endpoint Target

	binding binding
}

// holdCredentials returns a plugin's credentials, those for the longest paths first.
func holdCredentials(holder *Principal) (held []*HeldCredential) {
	for name, credential := range holder.Grant.Permissions.Credentials {
		endpoint, _ := ParseTarget("POST", TokenURL(credential), "") // No decision allows the zero target.
		held = append(held, &HeldCredential{name, credential, holder, endpoint, bindingOf(credential.Host)})
	}
	slices.SortFunc(held, func(a, b *HeldCredential) int {
		return cmp.Or(len(b.binding.rule.target.Path)-len(a.binding.rule.target.Path), cmp.Compare(a.Name, b.Name))
	})
	return held
}

// Credentials lists the plugin's own. Callers must not change them.
func (p *Principal) Credentials() []*HeldCredential {
	p.parseRules()
	return p.credentials
}

// Binds reports whether a request is one that the credential is for.
func (h *HeldCredential) Binds(target Target) bool { return h.binding.binds(target) }

// CredentialsAt lists the credentials of the whole chain that belong to a request's host, as [Chain.SecretsAt] does secrets.
func (c *Chain) CredentialsAt(target Target) (found []*HeldCredential) {
	for link := c; link != nil; link = link.Caller {
		for _, held := range link.Plugin.Credentials() {
			if held.binding.isHostOf(target) {
				found = append(found, held)
			}
		}
	}
	return found
}

// Authenticate decides whether one of the plugin's credentials may be put on a request.
func (c *Chain) Authenticate(held *HeldCredential, target Target) Decision {
	refusal := Decision{Secret: held.Name, Place: abi.Secret{Host: held.Host}}
	isWithheld := func(name string) bool { return !c.isLent(name) }
	switch {
	case held.Holder != c.Plugin || !held.Binds(target):
		refusal.Denial = CredentialMisplaced
	case !c.model.ceiling.allowsCredential(held.Credential):
		refusal.Denial = SecretForbiddenByPolicy
	case isWithheld(held.Name) || len(c.loans) > 0 && slices.ContainsFunc(KeyNames(held.Credential), isWithheld):
		refusal.Denial, refusal.Lacks = SecretNotLent, c.MissingCall()
	case !c.isConfidential(target):
		refusal.Denial = SecretOverHTTP
	default:
		return Decision{Authority: ByGrant}
	}
	return refusal
}

// SendKeys decides whether the host may send a credential's keys to its token endpoint. Ask it as
// [Chain.Send] is asked. The plugin chooses nothing in that request, and needs no rule for it unless it is private.
func (c *Chain) SendKeys(held *HeldCredential, address Reach, isResolved bool) Decision {
	target := held.Endpoint
	ceiling := c.model.ceiling.Reach(target)
	reach := Public
	if c.Plugin.network().ListsHost(target) {
		reach = Private
	}
	if !isResolved {
		address = GuessReach(target.Host)
	}
	refusal := Decision{Secret: held.Name}
	needsLAN := target.Scheme != "https" || isResolved && address == Private
	switch {
	case ceiling == Nowhere || !c.model.ceiling.allowsCredential(held.Credential):
		refusal.Denial = ForbiddenByPolicy
	case isResolved && address != Public && ceiling < Private:
		refusal.Denial = NoPublicAddress
	case address == Nowhere:
		refusal.Denial = ReservedAddress
	case needsLAN && reach < Private && address == Private:
		refusal.Denial, refusal.Lacks = PrivateNeedsLAN, c.missingReach(target, Private)
	case needsLAN && reach < Private:
		refusal.Denial = SecretOverHTTP
	default:
		return Decision{Authority: ByGrant, Reach: min(reach, ceiling)}
	}
	return refusal
}
