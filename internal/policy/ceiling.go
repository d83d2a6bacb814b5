package policy

import (
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/grotto-run/grotto/abi"
)

// A Ceiling is what some policies leave open. All of them hold, and an empty one allows everything.
type Ceiling []bound

// A bound is one policy, with its rules read.
type bound struct {
	// allow is empty, and boundsNetwork is false, for a policy with no allow.
	allow         abi.Allow
	boundsNetwork bool
	network       Network
	denied        []hostPattern
	limits        abi.Limits
}

// CeilingOf reads policies that [CheckPolicy] has passed.
func CeilingOf(policies []abi.Policy) (ceiling Ceiling) {
	for _, policy := range policies {
		b := bound{limits: policy.Limits}
		if policy.Allow != nil {
			b.allow, b.boundsNetwork = *policy.Allow, true
			b.network = NetworkOf(abi.Permissions{Net: b.allow.Net, LAN: b.allow.LAN})
		}
		if policy.Deny != nil {
			b.denied = parseHostPatterns(policy.Deny.Hosts)
		}
		ceiling = append(ceiling, b)
	}
	return ceiling
}

// Reach returns how far a request may go.
func (c Ceiling) Reach(target Target) Reach {
	if c.Denies(target) {
		return Nowhere
	}
	reach := Private
	for _, b := range c {
		if b.boundsNetwork {
			reach = min(reach, b.network.Reach(target))
		}
	}
	return reach
}

// Denies reports whether a deny list names a request's host. The guard also asks it of each address that it dials.
func (c Ceiling) Denies(target Target) bool {
	return slices.ContainsFunc(c, func(b bound) bool { return anyCovers(b.denied, Rule{target: target}) })
}

func (c Ceiling) allHold(holds func(abi.Allow) bool) bool {
	return !slices.ContainsFunc(c, func(b bound) bool { return !holds(b.allow) })
}

func matchesName(pattern, name string) bool {
	prefix, isPrefix := strings.CutSuffix(pattern, "*")
	return pattern == name || isPrefix && strings.HasPrefix(name, prefix)
}

// lists reports whether a policy's list allows a name. A nil list allows any.
func lists(patterns []string, name string) bool {
	return patterns == nil || slices.ContainsFunc(patterns, func(pattern string) bool { return matchesName(pattern, name) })
}

func (c Ceiling) allowsEnv(name string) bool {
	return c.allHold(func(allow abi.Allow) bool { return lists(allow.Env, name) })
}

func (c Ceiling) allowsCall(plugin string) bool {
	return c.allHold(func(allow abi.Allow) bool { return lists(allow.Call, plugin) })
}

// allowsSecret reports whether a variable may be sent to one place.
func (c Ceiling) allowsSecret(name string, place abi.Secret) bool {
	fits := func(pattern string) bool {
		namePattern, host, hasHost := strings.Cut(pattern, "@")
		return matchesName(namePattern, name) && (!hasHost || isAmong(place.Host, host))
	}
	return c.allHold(func(allow abi.Allow) bool { return allow.Secrets == nil || slices.ContainsFunc(allow.Secrets, fits) })
}

// Forbidden returns the part of a grant's permissions that the policies would never let it use.
func (c Ceiling) Forbidden(grant abi.Grant) abi.Permissions {
	p := grant.Permissions
	forbidden := abi.Permissions{
		Net:       c.forbiddenRules(p.Net, Public),
		LAN:       c.forbiddenRules(p.LAN, Private),
		Env:       slices.DeleteFunc(slices.Clone(p.Env), c.allowsEnv),
		Functions: slices.DeleteFunc(slices.Clone(p.Functions), c.allowsFunction),
	}
	forbidden.Secrets = keepPlaces(p.Secrets, func(name string, place abi.Secret) bool {
		return !c.allowsSecret(name, place) || c.forbidsHost(place.Host)
	})
	forbidden.Credentials = maps.Clone(p.Credentials)
	maps.DeleteFunc(forbidden.Credentials, func(_ string, credential abi.Credential) bool { return c.allowsCredential(credential) })
	forbidden.Storage = storageBeyond(p.Storage, c.storageCeiling())
	for _, entry := range p.Call {
		plugin := entry
		if callee, isTied := grant.Callees[entry]; isTied {
			plugin = callee.Plugin
		}
		if !c.allowsCall(plugin) {
			forbidden.Call = append(forbidden.Call, entry)
		}
	}
	return forbidden
}

// forbiddenRules returns the rules that allow more than some policy does, or only what one denies.
func (c Ceiling) forbiddenRules(texts []string, need Reach) (forbidden []string) {
	if len(c) == 0 {
		return nil
	}
	for _, text := range texts {
		rule, err := ParseRule(text, need == Private)
		forbids := func(b bound) bool {
			return anyCovers(b.denied, rule) || b.boundsNetwork && b.network.covers(rule) < need
		}
		if err != nil || slices.ContainsFunc(c, forbids) {
			forbidden = append(forbidden, text)
		}
	}
	return forbidden
}

// forbidsHost reports whether a policy allows no request at all to a secret's host.
func (c Ceiling) forbidsHost(host string) bool {
	rule, _ := ParseRule(host, false) // The grant has been checked.
	return slices.ContainsFunc(c, func(b bound) bool {
		isAllowed := !b.boundsNetwork || b.network.covers(rule) != Nowhere || b.network.ListsHost(rule.target)
		return !isAllowed || anyCovers(b.denied, rule)
	})
}

// ProxyReach returns the addresses at which a proxy may be dialled, and Nowhere if it may not be used.
// A proxy sees every request that it carries, so it is a host like any other.
func (c Ceiling) ProxyReach(proxy *url.URL) Reach {
	target := proxyTarget(proxy)
	if c.Denies(target) {
		return Nowhere
	}
	isListed := func(text string) bool {
		listed, err := url.Parse(text)
		return err == nil && listed.Scheme == proxy.Scheme && proxyTarget(listed) == target
	}
	reach := Private
	for _, b := range c {
		switch {
		case b.allow.Proxy != nil && !slices.ContainsFunc(b.allow.Proxy, isListed):
			return Nowhere
		case b.allow.Proxy == nil && b.boundsNetwork:
			reach = min(reach, b.network.Reach(target))
		}
	}
	return reach
}

// proxyTarget returns a proxy's address as a request, for rules to judge. SOCKS counts as plain http.
func proxyTarget(proxy *url.URL) Target {
	const socksPort = 1080
	scheme := "http"
	if proxy.Scheme == "https" {
		scheme = "https"
	}
	authority := proxy.Host
	if proxy.Port() == "" && strings.HasPrefix(proxy.Scheme, "socks") {
		authority += ":" + strconv.Itoa(socksPort)
	}
	target, _ := ParseTarget("CONNECT", scheme+"://"+authority, "") // No rule with a host allows the zero target.
	return target
}

// AllowsCAFile reports whether the config may trust the certificates in a file.
func (c Ceiling) AllowsCAFile(path string) bool {
	isPath := func(listed string) bool { return filepath.Clean(listed) == filepath.Clean(path) }
	return c.allHold(func(allow abi.Allow) bool { return allow.CAFile == nil || slices.ContainsFunc(allow.CAFile, isPath) })
}
