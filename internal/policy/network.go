package policy

import (
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
)

// A Reach is the addresses that a request may go to. A greater one includes the lesser.
type Reach int

// The reaches.
const (
	Nowhere Reach = iota
	Public
	Private
)

// A Network is the requests that some permissions allow. The zero value allows none.
type Network struct{ net, lan []Rule }

// NetworkOf reads the net, lan, secrets and credentials of permissions. A rule that [Check]
// would refuse allows nothing.
func NetworkOf(permissions abi.Permissions) Network {
	parse := func(texts []string, lan bool) (rules []Rule) {
		for _, text := range texts {
			if rule, err := ParseRule(text, lan); err == nil {
				rules = append(rules, rule)
			}
		}
		return rules
	}
	hosts := slices.Concat(permissions.Net, secretHosts(permissions), credentialHosts(permissions))
	return Network{parse(hosts, false), parse(permissions.LAN, true)}
}

// Reach returns how far a request may go.
func (n Network) Reach(t Target) Reach {
	return n.best(func(rule Rule) bool { return rule.Allows(t) })
}

// ListsHost reports whether a lan rule names a request's host and port.
func (n Network) ListsHost(t Target) bool {
	return slices.ContainsFunc(n.lan, func(rule Rule) bool {
		hasPort := rule.target.Port == 0 || rule.target.Port == t.Port || rule.hostOnly && t.Port == 80
		return rule.target.Host == t.Host && hasPort
	})
}

func (n Network) isEmpty() bool { return len(n.net)+len(n.lan) == 0 }

// hasPublicRule reports whether some rule is meant for the internet. The rule that
// a secret implies is not, if a lan rule names the same host.
func (n Network) hasPublicRule() bool {
	return slices.ContainsFunc(n.net, func(rule Rule) bool { return rule.below || !n.ListsHost(rule.target) })
}

// mayReachPublic reports whether any request could go to a public address. Even a lan rule may name one.
func (n Network) mayReachPublic() bool {
	return n.hasPublicRule() || slices.ContainsFunc(n.lan, func(rule Rule) bool { return !isSurelyPrivate(rule.target.Host) })
}

// covers returns the reach that all of a rule's requests have.
func (n Network) covers(other Rule) Reach {
	return n.best(func(rule Rule) bool { return rule.Covers(other) })
}

func (n Network) best(fits func(Rule) bool) Reach {
	switch {
	case slices.ContainsFunc(n.lan, fits):
		return Private
	case slices.ContainsFunc(n.net, fits):
		return Public
	}
	return Nowhere
}

// lacks returns the net and lan rules of permissions that the network does not cover.
func (n Network) lacks(permissions abi.Permissions) abi.Permissions {
	uncovered := func(texts []string, need Reach) []string {
		return slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
			rule, err := ParseRule(text, need == Private)
			return err == nil && n.covers(rule) >= need
		})
	}
	return abi.Permissions{Net: uncovered(permissions.Net, Public), LAN: uncovered(permissions.LAN, Private)}
}

// WholeHosts returns the net and lan rules that a denial suggested, without their methods and paths.
func WholeHosts(p abi.Permissions) abi.Permissions {
	widen := func(_ string, target Target) string { return strings.TrimPrefix(target.Origin(), "https://") }
	return abi.Permissions{Net: widenEach(p.Net, widen), LAN: widenEach(p.LAN, widen)}
}

// WithoutPaths returns permissions that denials suggested, with each rule for every path of its host.
func WithoutPaths(p abi.Permissions) abi.Permissions {
	widen := func(method string, target Target) string { return strings.TrimSpace(method + " " + target.Origin()) }
	p.Net, p.LAN = widenEach(p.Net, widen), widenEach(p.LAN, widen)
	return p
}

func widenEach(rules []string, widen func(method string, target Target) string) (wider []string) {
	for _, text := range rules {
		if rule, err := ParseRule(text, false); err == nil {
			wider = union(wider, []string{widen(rule.target.Method, rule.target)})
		}
	}
	return wider
}
