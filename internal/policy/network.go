package policy

import (
	"maps"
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

// NetworkOf reads the net, lan and secrets of permissions. A rule that [Check]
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
	hosts := slices.Clone(permissions.Net)
	for _, secret := range permissions.Secrets {
		hosts = append(hosts, secret.Host)
	}
	return Network{parse(hosts, false), parse(permissions.LAN, true)}
}

// Reach returns how far a request may go.
func (n Network) Reach(t Target) Reach {
	return n.best(func(rule Rule) bool { return rule.Allows(t) })
}

// ListsHost reports whether a lan rule names a request's host and port.
func (n Network) ListsHost(t Target) bool {
	return slices.ContainsFunc(n.lan, func(rule Rule) bool {
		return rule.target.Host == t.Host && (rule.target.Port == 0 || rule.target.Port == t.Port || rule.hostOnly && t.Port == 80)
	})
}

// covers returns the reach that all of a rule's requests have.
func (n Network) covers(other Rule) Reach {
	return n.best(func(rule Rule) bool { return rule.Covers(other) })
}

func (n Network) best(fits func(Rule) bool) Reach {
	if slices.ContainsFunc(n.lan, fits) {
		return Private
	} else if slices.ContainsFunc(n.net, fits) {
		return Public
	}
	return Nowhere
}

// An Intersection allows only what each of its networks does. An empty one allows everything.
type Intersection []Network

// Reach returns how far a request may go.
func (all Intersection) Reach(t Target) Reach {
	reach := Private
	for _, network := range all {
		reach = min(reach, network.Reach(t))
	}
	return reach
}

// Ceiling returns what some policies leave open.
func Ceiling(policies []abi.Policy) (ceiling Intersection) {
	for _, policy := range policies {
		if policy.Allow != nil {
			ceiling = append(ceiling, NetworkOf(abi.Permissions{Net: policy.Allow.Net, LAN: policy.Allow.LAN}))
		}
	}
	return ceiling
}

// WithinPolicies fails if permissions name a request that a policy would deny.
func WithinPolicies(permissions abi.Permissions, policies []abi.Policy) error {
	for _, allowed := range Ceiling(policies) {
		beyond := allowed.lacks(permissions)
		for name, secret := range permissions.Secrets {
			if rule, _ := ParseRule(secret.Host, false); allowed.covers(rule) == Nowhere && !allowed.ListsHost(rule.target) {
				beyond = Merge(beyond, abi.Permissions{Secrets: map[string]abi.Secret{name: secret}})
			}
		}
		if !IsEmpty(beyond) {
			return abi.Errorf(abi.CodePermissionDenied, "the administrator's policy does not allow %s", list(beyond)).
				WithHint("grant less, or ask the administrator to widen the policy")
		}
	}
	return nil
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

// list names the entries of permissions, as in "net example.com, secret KEY".
func list(p abi.Permissions) string {
	var entries []string
	add := func(key string, values []string) {
		for _, value := range values {
			entries = append(entries, "--"+key+" "+value)
		}
	}
	add("net", p.Net)
	add("lan", p.LAN)
	add("secret", slices.Sorted(maps.Keys(p.Secrets)))
	add("env", p.Env)
	add("call", p.Call)
	return strings.Join(entries, ", ")
}

// WholeHosts returns the net and lan rules of permissions without their methods and paths.
func WholeHosts(p abi.Permissions) abi.Permissions {
	widen := func(rules []string) (hosts []string) {
		for _, rule := range rules {
			if target, err := ParseTarget("", rule[strings.Index(rule, " ")+1:], ""); err == nil {
				hosts = union(hosts, []string{strings.TrimPrefix(target.Origin(), "https://")})
			}
		}
		return hosts
	}
	return abi.Permissions{Net: widen(p.Net), LAN: widen(p.LAN)}
}

// DialledHost returns a host[:port] as it is dialled, so that a look-alike shows as one.
func DialledHost(host string) string {
	if target, err := ParseTarget("", "https://"+host, ""); err == nil {
		return target.Authority()
	}
	return host
}
