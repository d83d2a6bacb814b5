package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/grotto-run/grotto/abi"
)

// defaultSecretHeader is where a secret goes if its grant names no place.
const defaultSecretHeader = "authorization"

// A Slot is the part of a request that holds a secret's placeholder: a header, by its name in lower
// case, a query parameter, or a top-level field of the body. The zero value is anywhere else.
type Slot struct{ Header, Query, Body string }

// SlotOf returns the slot of one place of a secret.
func SlotOf(place abi.Secret) Slot {
	if place.Query != "" || place.Body != "" {
		return Slot{Query: place.Query, Body: place.Body}
	}
	return Slot{Header: strings.ToLower(cmp.Or(place.Header, defaultSecretHeader))}
}

// A binding is the requests that may carry a key: those of a rule for one host. If the
// rule has no scheme, they may be http too, which [Chain.SendSecret] allows only under lan.
type binding struct{ rule Rule }

// bindingOf reads a secret's host. One that [Check] would refuse binds no request.
func bindingOf(host string) binding {
	rule, _ := ParseRule(host, true)
	return binding{rule}
}

// isHostOf reports whether a request is to the binding's own host and port.
func (b binding) isHostOf(target Target) bool {
	own := b.rule.target
	if b.rule.hostOnly {
		return own.Host == target.Host && target.Port == defaultPort(target.Scheme)
	}
	return own.Host == target.Host && own.Port == target.Port && (own.Scheme == "" || own.Scheme == target.Scheme)
}

// binds reports whether a request is one of the binding's, by its method and its path too.
func (b binding) binds(target Target) bool {
	rule := b.rule
	rule.target.Scheme, rule.target.Port = "", 0
	return b.isHostOf(target) && rule.Allows(target)
}

// HostOf returns the host and port of a secret's host, which may be a whole rule.
func HostOf(host string) string {
	rule, err := ParseRule(host, false)
	if err != nil {
		return host
	}
	return rule.target.Authority()
}

// isAmong reports whether a secret's host is one of patterns, which are those of [abi.Grant.Match].
func isAmong(host string, patterns ...string) bool {
	rule, err := ParseRule(host, false)
	return err == nil && anyCovers(parseHostPatterns(patterns), rule)
}

// secretHosts lists the host of each place of each secret, in order.
func secretHosts(p abi.Permissions) (hosts []string) {
	for _, name := range slices.Sorted(maps.Keys(p.Secrets)) {
		for _, place := range p.Secrets[name].Places() {
			hosts = append(hosts, place.Host)
		}
	}
	return hosts
}

func checkSecret(secret abi.Secret) error {
	const maxPlaces = 16
	places := secret.Places()
	if len(places) > maxPlaces {
		return invalid("it has more than %d places", maxPlaces)
	}
	for _, place := range places {
		if err := firstOf(checkBinding(place.Host), checkSlot(place)); err != nil {
			return err
		}
	}
	return nil
}

func checkBinding(host string) error {
	if _, err := ParseRule(host, true); err != nil || strings.Contains(host, "*") {
		return invalid("%.200q is not a host, or a rule for one host", host).
			WithHint("give one host with no *, such as api.example.com, wiki.corp:8090 or 'GET api.example.com/v1/'")
	}
	return nil
}

func checkSlot(place abi.Secret) error {
	named := slices.DeleteFunc([]string{place.Header, place.Query, place.Body}, func(name string) bool { return name == "" })
	switch {
	case len(named) > 1:
		return invalid("it names more than one of a header, a query parameter and a field of the body").
			WithHint("keep one, or give the secret a list of places")
	case place.Header != "" && (!httpguts.ValidHeaderFieldName(place.Header) || IsReservedHeader(place.Header)):
		return invalid("%.80q is not a header that a plugin may send", place.Header)
	}
	return nil
}

// keepPlaces returns the secrets that are left once each has only the places that pass a test.
func keepPlaces(secrets map[string]abi.Secret, keeps func(name string, place abi.Secret) bool) map[string]abi.Secret {
	kept := map[string]abi.Secret{}
	for name, secret := range secrets {
		places := slices.DeleteFunc(secret.Places(), func(place abi.Secret) bool { return !keeps(name, place) })
		if len(places) > 0 {
			kept[name] = abi.SecretAt(places...)
		}
	}
	return kept
}

// mergeSecrets returns the secrets of both, each with all its places.
func mergeSecrets(earlier, later map[string]abi.Secret) map[string]abi.Secret {
	merged := overlay(earlier, nil)
	for name, secret := range later {
		if old, isHeld := merged[name]; isHeld {
			secret = abi.SecretAt(old, secret)
		}
		merged[name] = secret
	}
	return merged
}

// secretsBeyond returns the places of some secrets that others do not already give.
func secretsBeyond(wanted, held map[string]abi.Secret) map[string]abi.Secret {
	return keepPlaces(wanted, func(name string, place abi.Secret) bool {
		old, isHeld := held[name]
		gives := func(other abi.Secret) bool { return SlotOf(other) == SlotOf(place) && coversPlace(other, place) }
		return !isHeld || !slices.ContainsFunc(old.Places(), gives)
	})
}

// coversPlace reports whether one place's host or rule allows all the requests that another's does.
func coversPlace(wider, narrower abi.Secret) bool {
	outer, inner := bindingOf(wider.Host).rule, bindingOf(narrower.Host).rule
	return outer.target.Host != "" && outer.Covers(inner)
}

// removeSecrets returns secrets without the places that gone names by their host, and by their slot
// if it gives one. A secret goes whole if gone names it and none of its places.
func removeSecrets(secrets, gone map[string]abi.Secret) map[string]abi.Secret {
	isNamed := func(name string, place abi.Secret) bool {
		return slices.ContainsFunc(gone[name].Places(), func(other abi.Secret) bool {
			hasAnySlot := other == abi.Secret{Host: other.Host}
			return coversPlace(other, place) && (hasAnySlot || SlotOf(other) == SlotOf(place))
		})
	}
	named := keepPlaces(secrets, isNamed)
	return keepPlaces(secrets, func(name string, place abi.Secret) bool {
		_, isGone := gone[name]
		_, keepsOthers := named[name]
		return !isGone || keepsOthers && !isNamed(name, place)
	})
}
