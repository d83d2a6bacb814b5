package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
)

// defaultSecretHeader is where a secret goes if its grant names no place.
const defaultSecretHeader = "authorization"

// A Slot is the place in a request that holds a secret's placeholder: a header, by its
// name in lower case, or else a query parameter. The zero value is anywhere else.
type Slot struct{ Header, Query string }

// SlotOf returns the one place where a secret may go.
func SlotOf(secret abi.Secret) Slot {
	if secret.Query != "" {
		return Slot{Query: secret.Query}
	}
	return Slot{Header: strings.ToLower(cmp.Or(secret.Header, defaultSecretHeader))}
}

// isHostOf reports whether a request is to a secret's own host and port.
func isHostOf(secret abi.Secret, target Target) bool {
	own, err := ParseTarget("", target.Scheme+"://"+secret.Host, "")
	return err == nil && own.Origin() == target.Origin()
}

// SendSecret decides whether a secret's value may be put into a slot of a request.
func (c *Chain) SendSecret(name string, slot Slot, target Target) Decision {
	granted, isGranted := c.Plugin.Grant.Permissions.Secrets[name]
	refusal := Decision{Secret: name, Place: granted}
	switch {
	case slot == Slot{}:
		refusal.Denial, refusal.Place = SecretOtherPlace, abi.Secret{}
	case !isGranted:
		refusal.Denial, refusal.Lacks = SecretNotGranted, c.missingSecret(name, slot, target)
	case !c.model.ceiling.allowsSecret(name, granted):
		refusal.Denial = SecretForbiddenByPolicy
	case !c.isLent(name):
		refusal.Denial, refusal.Lacks = SecretNotLent, c.MissingCall()
	case !isHostOf(granted, target):
		refusal.Denial = SecretOtherHost
	case slot != SlotOf(granted):
		refusal.Denial, refusal.Lacks = SecretOtherPlace, c.missingSecret(name, slot, target)
	case target.Scheme != "https" && c.Plugin.network().Reach(target) != Private:
		refusal.Denial = SecretOverHTTP
	default:
		return Decision{Authority: ByGrant}
	}
	return refusal
}

// missingSecret returns the grant of a secret for a slot, if the plugin is the outermost package.
func (c *Chain) missingSecret(name string, slot Slot, target Target) abi.Permissions {
	secret := abi.Secret{Host: target.Authority(), Header: slot.Header, Query: slot.Query}
	if secret.Header == defaultSecretHeader {
		secret.Header = ""
	}
	if c.outermost != c || name == "" || !c.model.ceiling.allowsSecret(name, secret) {
		return abi.Permissions{}
	}
	return abi.Permissions{Secrets: map[string]abi.Secret{name: secret}}
}

// SecretsAt lists the secrets of the whole chain that belong to a request's host. Only
// that host can know them, so only its responses are searched for them. A search of any
// other's would tell that host, and so the plugin, whether a guess was right.
func (c *Chain) SecretsAt(target Target) (names []string) {
	for link := c; link != nil; link = link.Caller {
		for name, secret := range link.Plugin.Grant.Permissions.Secrets {
			if isHostOf(secret, target) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}
