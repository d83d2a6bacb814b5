package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
)

// Asked returns the grant that a manifest asks for.
func Asked(manifest abi.Manifest) abi.Grant {
	return abi.Grant{Permissions: manifest.Permissions, Limits: manifest.Limits, Match: manifest.Match}
}

// IsEmpty reports whether permissions allow nothing.
func IsEmpty(p abi.Permissions) bool {
	return len(p.Net)+len(p.LAN)+len(p.Env)+len(p.Secrets)+len(p.Call) == 0
}

// IsEmptyGrant reports whether a grant gives nothing.
func IsEmptyGrant(g abi.Grant) bool {
	return IsEmpty(g.Permissions) && g.Limits == abi.Limits{} && len(g.Match) == 0
}

func union(a, b []string) []string {
	all := slices.Clone(a)
	for _, entry := range b {
		if !slices.Contains(all, entry) {
			all = append(all, entry)
		}
	}
	return all
}

func without(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(entry string) bool { return slices.Contains(b, entry) })
}

// Merge returns all that either allows. For a variable in both, the later wins.
func Merge(earlier, later abi.Permissions) abi.Permissions {
	merged := abi.Permissions{
		Net: union(earlier.Net, later.Net), LAN: union(earlier.LAN, later.LAN), Call: union(earlier.Call, later.Call),
		Env:     union(without(earlier.Env, slices.Collect(maps.Keys(later.Secrets))), later.Env),
		Secrets: map[string]abi.Secret{},
	}
	maps.Copy(merged.Secrets, earlier.Secrets)
	maps.Copy(merged.Secrets, later.Secrets)
	for _, name := range later.Env {
		delete(merged.Secrets, name)
	}
	return merged
}

// MergeGrants is [Merge] for whole grants.
func MergeGrants(earlier, later abi.Grant) abi.Grant {
	callees := map[string]abi.Callee{}
	maps.Copy(callees, earlier.Callees)
	maps.Copy(callees, later.Callees)
	return abi.Grant{
		Permissions: Merge(earlier.Permissions, later.Permissions), Limits: Override(earlier.Limits, later.Limits),
		Match: union(earlier.Match, later.Match), Callees: callees,
	}
}

// Remove returns permissions without some entries. A rule goes if one in gone
// covers it, and a secret goes by its name.
func Remove(p, gone abi.Permissions) abi.Permissions {
	kept := abi.Permissions{
		Net: NetworkOf(abi.Permissions{Net: gone.Net}).lacks(p).Net, LAN: NetworkOf(abi.Permissions{LAN: gone.LAN}).lacks(p).LAN,
		Env: without(p.Env, gone.Env), Call: without(p.Call, gone.Call), Secrets: maps.Clone(p.Secrets),
	}
	for name := range gone.Secrets {
		delete(kept.Secrets, name)
	}
	return kept
}

// Beyond returns the part of a grant that another does not already give.
func Beyond(grant, held abi.Grant) abi.Grant {
	more := NetworkOf(held.Permissions).lacks(grant.Permissions)
	more.Env, more.Call = without(grant.Permissions.Env, held.Permissions.Env), without(grant.Permissions.Call, held.Permissions.Call)
	more.Secrets = maps.Clone(grant.Permissions.Secrets)
	maps.DeleteFunc(more.Secrets, func(name string, secret abi.Secret) bool { return held.Permissions.Secrets[name] == secret })
	raised := func(limit, old int) int {
		if limit > old {
			return limit
		}
		return 0
	}
	return abi.Grant{Permissions: more, Match: without(grant.Match, held.Match), Limits: eachLimit(grant.Limits, held.Limits, raised)}
}

// Override returns limits with those that later sets replaced.
func Override(limits, later abi.Limits) abi.Limits {
	return eachLimit(limits, later, func(old, replacement int) int { return cmp.Or(replacement, old) })
}

// Cap returns limits lowered to those that ceiling sets.
func Cap(limits, ceiling abi.Limits) abi.Limits {
	return eachLimit(limits, ceiling, func(limit, most int) int { return min(limit, cmp.Or(most, limit)) })
}

func eachLimit(a, b abi.Limits, combine func(a, b int) int) abi.Limits {
	return abi.Limits{MemoryMiB: combine(a.MemoryMiB, b.MemoryMiB), CPUMs: combine(a.CPUMs, b.CPUMs), TimeoutMs: combine(a.TimeoutMs, b.TimeoutMs)}
}

// Named returns the plugin that an entry of a call list names, if there is one.
func Named(entry string, plugins []abi.PluginInfo) (abi.PluginInfo, bool) {
	kind, byKind := strings.CutPrefix(entry, ConfiguredPrefix)
	for _, plugin := range plugins {
		if byKind && plugin.Configured && string(plugin.Kind) == kind || !byKind && plugin.Name == entry && plugin.Kind != abi.KindExtractor {
			return plugin, true
		}
	}
	return abi.PluginInfo{}, false
}

// CalleeOf identifies a plugin for a call grant.
func CalleeOf(plugin abi.PluginInfo) abi.Callee {
	return abi.Callee{Plugin: plugin.Name, Package: cmp.Or(plugin.Dir, plugin.Package)}
}

// Bind ties each entry of a grant's call list to the plugin that it names now.
func Bind(grant abi.Grant, plugins []abi.PluginInfo) (abi.Grant, error) {
	grant.Callees = map[string]abi.Callee{}
	for _, entry := range grant.Permissions.Call {
		plugin, ok := Named(entry, plugins)
		if !ok {
			return grant, abi.Errorf(abi.CodeNotFound, "call: there is no plugin %.200q", entry).
				WithHint("install it first: a call grant is tied to the package that it reaches")
		}
		grant.Callees[entry] = CalleeOf(plugin)
	}
	return grant, nil
}
