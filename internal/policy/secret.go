package policy

import (
	"slices"

	"github.com/grotto-run/grotto/abi"
)

// A boundSecret is one place of a granted secret, with its host read.
type boundSecret struct {
	binding
	name  string
	place abi.Secret
}

func bindSecrets(secrets map[string]abi.Secret) (bound []boundSecret) {
	for name, secret := range secrets {
		for _, place := range secret.Places() {
			bound = append(bound, boundSecret{bindingOf(place.Host), name, place})
		}
	}
	return bound
}

// SendSecret decides whether a secret's value may be put into a slot of a request.
func (c *Chain) SendSecret(name string, slot Slot, target Target) Decision {
	granted, isGranted := c.Plugin.Grant.Permissions.Secrets[name]
	nearest, misfit := c.nearestPlace(name, slot, target)
	refusal := Decision{Secret: name, Place: granted}
	credential, isCredential := c.Plugin.Grant.Permissions.Credentials[name]
	switch {
	case isCredential:
		refusal.Denial, refusal.Place = CredentialMisplaced, abi.Secret{Host: credential.Host}
	case slot == Slot{}:
		refusal.Denial = SecretHasNoSlot
	case !isGranted:
		refusal.Denial, refusal.Lacks = SecretNotGranted, c.missingSecret(name, slot, target.Authority())
	case !c.model.ceiling.allowsSecret(name, nearest):
		refusal.Denial = SecretForbiddenByPolicy
	case !c.isLent(name):
		refusal.Denial, refusal.Lacks = SecretNotLent, c.MissingCall()
	case misfit == SecretOtherHost:
		refusal.Denial = misfit
	case misfit == SecretOtherRequest:
		rule := ruleFor(target, Public).Net[0]
		refusal.Denial, refusal.Place, refusal.Lacks = misfit, nearest, c.missingSecret(name, slot, rule)
	case misfit == SecretOtherPlace:
		refusal.Denial, refusal.Place, refusal.Lacks = misfit, nearest, c.missingSecret(name, slot, nearest.Host)
	case !c.isConfidential(target):
		refusal.Denial = SecretOverHTTP
	default:
		return Decision{Authority: ByGrant}
	}
	return refusal
}

// isConfidential reports whether a request may carry a key: it is https, or its host is under lan.
func (c *Chain) isConfidential(target Target) bool {
	return target.Scheme == "https" || c.Plugin.network().Reach(target) == Private
}

// nearestPlace returns the place of a secret that comes nearest to a slot of a request,
// and how it falls short. That is zero if it does not.
func (c *Chain) nearestPlace(name string, slot Slot, target Target) (nearest abi.Secret, misfit Denial) {
	nearest, misfit = c.Plugin.Grant.Permissions.Secrets[name].Places()[0], SecretOtherHost
	for _, secret := range c.Plugin.secrets() {
		switch {
		case secret.name != name || !secret.isHostOf(target):
		case secret.binds(target) && SlotOf(secret.place) == slot:
			return secret.place, 0
		case secret.binds(target):
			nearest, misfit = secret.place, SecretOtherPlace
		case misfit == SecretOtherHost:
			nearest, misfit = secret.place, SecretOtherRequest
		}
	}
	return nearest, misfit
}

// missingSecret returns the grant of a secret for a slot, if the plugin is the outermost package.
func (c *Chain) missingSecret(name string, slot Slot, host string) abi.Permissions {
	secret := abi.Secret{Host: host, Header: slot.Header, Query: slot.Query, Body: slot.Body}
	if secret.Header == defaultSecretHeader {
		secret.Header = ""
	}
	isReadable := len(slot.Header+slot.Query+slot.Body) < maxSuggestedRuleBytes
	if c.outermost != c || name == "" || !isReadable || !c.model.ceiling.allowsSecret(name, secret) {
		return abi.Permissions{}
	}
	return abi.Permissions{Secrets: map[string]abi.Secret{name: secret}}
}

// SecretsAt lists the secrets of the whole chain that belong to a request's host. Only
// that host can know them, so only its responses are searched for them. A search of any
// other's would tell that host, and so the plugin, whether a guess was right.
func (c *Chain) SecretsAt(target Target) (names []string) {
	for link := c; link != nil; link = link.Caller {
		for _, secret := range link.Plugin.secrets() {
			if secret.isHostOf(target) && !slices.Contains(names, secret.name) {
				names = append(names, secret.name)
			}
		}
	}
	slices.Sort(names)
	return names
}
