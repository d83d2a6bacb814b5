package policy

import (
	"cmp"
	"maps"
	"slices"

	"github.com/grotto-run/grotto/abi"
)

// IsEmpty reports whether permissions allow nothing.
func IsEmpty(p abi.Permissions) bool {
	return len(p.Net)+len(p.LAN)+len(p.Env)+len(p.Secrets)+len(p.Credentials)+len(p.Call)+len(p.Functions) == 0 && p.Storage == nil
}

// IsEmptyGrant reports whether a grant gives nothing. It may still hold settings.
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

// Merge returns all that either allows. For a variable that is a secret in only one, the later wins.
func Merge(earlier, later abi.Permissions) abi.Permissions {
	merged := abi.Permissions{
		Net:       union(earlier.Net, later.Net),
		LAN:       union(earlier.LAN, later.LAN),
		Call:      union(earlier.Call, later.Call),
		Functions: union(earlier.Functions, later.Functions),
		Env:       union(without(earlier.Env, slices.Collect(maps.Keys(later.Secrets))), later.Env),
		Secrets:   mergeSecrets(earlier.Secrets, later.Secrets),
	}
	merged.Storage = largerStorage(earlier.Storage, later.Storage)
	merged.Credentials = overlay(earlier.Credentials, later.Credentials)
	for _, name := range later.Env {
		delete(merged.Secrets, name)
	}
	return merged
}

// overlay returns a new map with the entries of both. For a key in both, the later wins.
func overlay[V any](earlier, later map[string]V) map[string]V {
	both := map[string]V{}
	maps.Copy(both, earlier)
	maps.Copy(both, later)
	return both
}

// MergeGrants is [Merge] for whole grants. If the later has approvals, they replace the earlier's.
func MergeGrants(earlier, later abi.Grant) abi.Grant {
	merged := abi.Grant{
		Permissions: Merge(earlier.Permissions, later.Permissions),
		Limits:      Override(earlier.Limits, later.Limits),
		Match:       union(earlier.Match, later.Match),
		Settings:    mergeSettings(earlier.Settings, later.Settings),
		Callees:     overlay(earlier.Callees, later.Callees),
		Loans:       overlay(earlier.Loans, later.Loans),
		Plugins:     earlier.Plugins,
	}
	if later.Plugins != nil {
		merged.Plugins = later.Plugins
	}
	return merged
}

// Remove returns permissions without some entries. A rule goes if one in gone
// covers it, and so does a place of a secret. A credential goes by its name, and storage whatever its size.
func Remove(p, gone abi.Permissions) abi.Permissions {
	kept := abi.Permissions{
		Net:       NetworkOf(abi.Permissions{Net: gone.Net}).lacks(p).Net,
		LAN:       NetworkOf(abi.Permissions{LAN: gone.LAN}).lacks(p).LAN,
		Env:       without(p.Env, gone.Env),
		Call:      without(p.Call, gone.Call),
		Functions: without(p.Functions, gone.Functions),
		Secrets:   removeSecrets(p.Secrets, gone.Secrets),
	}
	kept.Credentials = removeCredentials(p.Credentials, gone.Credentials)
	if gone.Storage == nil {
		kept.Storage = p.Storage
	}
	return kept
}

// Lacking is [Beyond] for permissions alone.
func Lacking(wanted, held abi.Permissions) abi.Permissions {
	return Beyond(abi.Grant{Permissions: wanted}, abi.Grant{Permissions: held}).Permissions
}

// Beyond returns the part of a grant that another does not already give. It has no settings.
func Beyond(grant, held abi.Grant) abi.Grant {
	more := NetworkOf(held.Permissions).lacks(grant.Permissions)
	more.Env = without(grant.Permissions.Env, held.Permissions.Env)
	more.Functions = without(grant.Permissions.Functions, held.Permissions.Functions)
	more.Call = without(grant.Permissions.Call, held.Permissions.Call)
	more.Secrets = secretsBeyond(grant.Permissions.Secrets, held.Permissions.Secrets)
	more.Credentials = credentialsBeyond(grant.Permissions.Credentials, held.Permissions.Credentials)
	more.Storage = storageBeyond(grant.Permissions.Storage, held.Permissions.Storage)
	raised := func(limit, old int) int {
		if limit > old {
			return limit
		}
		return 0
	}
	return abi.Grant{
		Permissions: more,
		Match:       without(grant.Match, held.Match),
		Limits:      eachLimit(grant.Limits, held.Limits, raised),
	}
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
	return abi.Limits{
		MemoryMiB: combine(a.MemoryMiB, b.MemoryMiB),
		CPUMs:     combine(a.CPUMs, b.CPUMs),
		TimeoutMs: combine(a.TimeoutMs, b.TimeoutMs),
	}
}
