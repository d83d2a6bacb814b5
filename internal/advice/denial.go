package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

var denials = map[policy.Denial]string{
	policy.NotGranted:               "it is not granted",
	policy.NotGrantedToCaller:       "it is not granted to the caller, and a call lends nothing",
	policy.NotLent:                  "the caller's call grant did not reach it when that was given",
	policy.ForbiddenByPolicy:        "the administrator's policy does not allow it",
	policy.Isolated:                 "an extractor has no network, and may not call other plugins or the host's functions",
	policy.ReservedAddress:          "link-local, metadata and reserved addresses are never reached",
	policy.NoPublicAddress:          "the host has no public address that can be found, and the policy allows no private one",
	policy.PublicToPrivate:          "a public URL may not redirect to a private address",
	policy.PrivateForbiddenByPolicy: "the administrator's policy allows no such private address",
	policy.PrivateForClient:         "the address is private, or cannot be shown to be public",
	policy.PrivateNeedsLAN:          "the address is private, and needs a lan rule",
	policy.HoldsPrivatePage:         "the address is public, and this plugin was given a page that may be private",
	policy.PrivatePage:              "the page is private, or cannot be shown to be public, and this plugin could send it elsewhere",
	policy.PrivateForScripts:        "a page's scripts reach no private address but that of the page which you asked for",
	policy.IsolatedFromStorage:      "an extractor has none",
	policy.StorageNeedsCall:         "a callee has it only if its caller has a call grant for it",
	policy.StorageSealed:            "it may hold what is private, and the caller reaches hosts that whoever stored that could not",
	policy.StorageReachesFurther:    "it reaches more than its caller does, so it could later pass on what the caller gave it",
	policy.RenderNeedsCall:          "a plugin gets a browser only with a call grant for the fetch plugin",
	policy.NotGrantedToFinder:       "a plugin chose the URL, and is not itself granted this host",
	policy.LinkToPrivate:            "a link may not lead to a private address that you did not name",
}

// Denial says why a decision refused something. It reads the same for every reader.
func Denial(decision policy.Decision) string {
	if words, isKnown := denials[decision.Denial]; isKnown {
		return words
	}
	if decision.Denial == policy.CredentialMisplaced {
		const misplaced = "the credential %s goes only in the Authorization header of requests to %s"
		return fmt.Sprintf(misplaced, decision.Secret, policy.AsDialled(decision.Place.Host))
	}
	return fmt.Sprintf("the secret %s may not be sent %s", cmp.Or(decision.Secret, "of another plugin"), secretMisuse(decision))
}

func secretMisuse(decision policy.Decision) string {
	switch decision.Denial {
	case policy.SecretNotLent:
		return "for a caller that has no call grant for it"
	case policy.SecretForbiddenByPolicy:
		return "under the administrator's policy"
	case policy.SecretOtherHost:
		return "to any host but " + hostsOf(decision.Place)
	case policy.SecretOtherRequest:
		return "with any request but " + policy.AsDialled(decision.Place.Host)
	case policy.SecretOverHTTP:
		return "over plain http to a host that is not under lan"
	case policy.SecretOtherPlace:
		return "outside " + placeOf(decision.Place)
	case policy.SecretHasNoSlot:
		return "in a URL's path or a body, but for a top-level field of JSON or of a form"
	}
	return "without a grant"
}

// hostsOf lists the hosts that a secret goes to.
func hostsOf(secret abi.Secret) string {
	var hosts []string
	for _, place := range secret.Places() {
		if host := policy.HostOf(place.Host); !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return strings.Join(hosts, " and ")
}

// placeOf names the slot of a request that a secret goes in.
func placeOf(secret abi.Secret) string {
	slot := policy.SlotOf(secret)
	switch {
	case slot.Query != "":
		return "the query parameter " + slot.Query
	case slot.Body != "":
		return "the body's field " + slot.Body
	}
	return "the header " + slot.Header
}

// CheckAllowed fails for a grant that names something that a policy forbids.
func (r Reader) CheckAllowed(grant abi.Grant, policies []abi.Policy) error {
	forbidden := policy.CeilingOf(policies).Forbidden(grant)
	if policy.IsEmpty(forbidden) {
		return nil
	}
	return abi.Errorf(abi.CodePermissionDenied, "the administrator's policy does not allow %s", r.spell(forbidden)).
		WithHint("grant less, or ask the administrator to widen the policy")
}
