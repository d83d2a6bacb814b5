package manage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/policy"
)

// Describe says in plain words what a grant lets a package do, a line for each
// thing, with the risky ones marked. whole is all that the package would then hold.
func Describe(grant, whole abi.Grant, plugins []abi.PluginInfo) string {
	var lines []string
	add := func(risk, format string, args ...any) {
		line := "  - " + fmt.Sprintf(format, args...)
		if risk != "" {
			line = "  ! " + line[4:] + "  [RISKY: " + risk + "]"
		}
		lines = append(lines, term.Line(line))
	}
	p, all := grant.Permissions, whole.Permissions
	sendsOut := len(all.Net)+len(all.Call) > 0
	for _, rule := range p.Net {
		if reachesAnyHost(rule) {
			add("it can send what it sees to anyone", "send requests to any public host (%s)", rule)
		} else {
			add(when(len(all.LAN) > 0 && len(p.LAN) == 0, "it could pass on what it reads from your private network"), "send requests to %s", rule)
		}
	}
	for _, rule := range p.LAN {
		add(when(sendsOut || hasOutsideSecret(all), "it also reaches outside, so it could pass on what it reads there"), "send requests to %s, even on this machine or your private network", rule)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Secrets)) {
		secret := p.Secrets[name]
		place := "the " + cmp.Or(secret.Header, "authorization") + " header"
		if secret.Query != "" {
			place = "the query parameter " + secret.Query
		}
		add("", "send requests to %s, with your secret %s in %s; it never sees the value", secret.Host, name, place)
	}
	for _, name := range p.Env {
		add(when(policy.LooksLikeKey(name), "that looks like a key, which --secret would hide from it"), "read the value of your variable %s", name)
	}
	for _, entry := range p.Call {
		reach, risk := describeCallee(entry, whole, plugins)
		add(risk, "%s", reach)
	}
	for _, host := range grant.Match {
		add(when(reachesAnyHost(host), "that is every page"), "be given the pages and URLs of %s, and no others by default", host)
	}
	if limit := grant.Limits.MemoryMiB; limit > 0 {
		add("", "use %d MiB of memory in a call", limit)
	}
	if limit := grant.Limits.CPUMs; limit > 0 {
		add("", "compute for %v in a call", time.Duration(limit)*time.Millisecond)
	}
	if limit := grant.Limits.TimeoutMs; limit > 0 {
		add("", "take %v for a call", time.Duration(limit)*time.Millisecond)
	}
	if len(lines) == 0 {
		return "  - compute, and nothing else: no files, network or variables"
	}
	return strings.Join(lines, "\n")
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// reachesAnyHost also counts *.com, where anyone can have a name.
func reachesAnyHost(text string) bool {
	rule, err := policy.ParseRule(text, false)
	return err == nil && rule.IsBroad()
}

func hasOutsideSecret(p abi.Permissions) bool {
	for _, secret := range p.Secrets {
		if !slices.ContainsFunc(p.LAN, func(rule string) bool { return strings.Contains(rule, secret.Host) }) {
			return true
		}
	}
	return false
}

// describeCallee says what a call grant reaches, down the chain.
func describeCallee(entry string, grant abi.Grant, plugins []abi.PluginInfo) (text, risk string) {
	callee, found := policy.Named(entry, plugins)
	if bound, ok := grant.Callees[entry]; ok {
		index := slices.IndexFunc(plugins, func(p abi.PluginInfo) bool { return policy.CalleeOf(p) == bound })
		if found = index >= 0; found {
			callee = plugins[index]
		}
	}
	if !found {
		return fmt.Sprintf("call %s, which is not installed now", entry), ""
	}
	var reach abi.Permissions
	for queue, seen := []abi.PluginInfo{callee}, map[abi.Callee]bool{}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if seen[policy.CalleeOf(next)] {
			continue
		}
		seen[policy.CalleeOf(next)], reach = true, policy.Merge(reach, next.Permissions)
		for _, other := range plugins {
			if lendsTo(next, other) {
				queue = append(queue, other)
			}
		}
	}
	text = "call " + callee.Name + when(entry != callee.Name, " (now the "+entry+")") + " with that plugin's own permissions"
	hosts := slices.Concat(reach.Net, reach.LAN)
	for _, name := range slices.Sorted(maps.Keys(reach.Secrets)) {
		hosts = append(hosts, reach.Secrets[name].Host+" with your "+name)
	}
	switch {
	case slices.ContainsFunc(reach.Net, reachesAnyHost):
		return text + ", which reach any public host (*)", "it can send what it sees to anyone"
	case len(hosts) == 0:
		return text + ", which reach no host", ""
	}
	return text + ", which reach " + strings.Join(hosts, ", "), when(len(reach.LAN) > 0, "that may be on your private network")
}

// lendsTo reports whether calling one plugin on its own grant may run another on its own.
func lendsTo(caller, other abi.PluginInfo) bool {
	if caller.Package != "" {
		return slices.ContainsFunc(caller.Permissions.Call, func(entry string) bool {
			_, named := policy.Named(entry, []abi.PluginInfo{other})
			return named
		})
	}
	switch caller.Kind {
	case abi.KindSearch:
		return other.Kind == abi.KindEngine && policy.IsEmpty(caller.Permissions)
	case abi.KindAsk:
		return other.Kind == abi.KindFetch && other.Configured
	}
	return caller.Kind == abi.KindFetch && other.Kind == abi.KindParse && other.Configured
}

// Declares lists a package's plugins on one line.
func Declares(plugins []abi.PluginInfo) string {
	var parts []string
	for _, plugin := range plugins {
		parts = append(parts, fmt.Sprintf("%s (%s)", plugin.Name, plugin.Kind))
	}
	return term.Line(cmp.Or(strings.Join(parts, ", "), "none"))
}
