package policy

import (
	"maps"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/kind"
)

// An Exposure is all that a grant lets a package reach, beside what its own rules say.
type Exposure struct {
	// Calls describes each entry of the grant's call list.
	Calls map[string]CallExposure
	// ReadsPrivate says that it can reach a private address, by any route.
	ReadsPrivate bool
	// SendsPublic says that it can send to an address that may be public, by any route.
	SendsPublic bool

	// own is what the grant itself reaches.
	own Network
}

// A CallExposure is what one entry of a call list reaches.
type CallExposure struct {
	// Callee is the plugin that it stands for, if IsInstalled.
	Callee      abi.PluginInfo
	IsInstalled bool
	// Loan is the most that it can reach.
	Loan abi.Loan
	// HasGrown says that its plugins now have more than Loan, which they cannot use for this package.
	HasGrown bool
}

// ExposureOf works out what a grant reaches among some plugins.
func ExposureOf(grant abi.Grant, plugins []abi.PluginInfo) Exposure {
	exposure := Exposure{Calls: map[string]CallExposure{}, own: NetworkOf(grant.Permissions)}
	networks := []Network{exposure.own}
	for _, entry := range grant.Permissions.Call {
		var call CallExposure
		call.Callee, call.IsInstalled = calleeFor(grant, entry, plugins)
		call.Loan = currentLoan(grant, entry, plugins)
		if recorded, isRecorded := grant.Loans[entry]; isRecorded {
			newRules := networkOfLoan(recorded).lacks(abi.Permissions{Net: call.Loan.Net, LAN: call.Loan.LAN})
			call.HasGrown = !IsEmpty(newRules) || len(without(call.Loan.Variables, recorded.Variables)) > 0
			call.HasGrown = call.HasGrown || call.Loan.Storage && !recorded.Storage
			call.Loan = recorded
		}
		exposure.Calls[entry] = call
		networks = append(networks, networkOfLoan(call.Loan))
	}
	for _, network := range networks {
		exposure.ReadsPrivate = exposure.ReadsPrivate || len(network.lan) > 0
		looksPublic := func(rule Rule) bool { return GuessReach(rule.target.Host) != Private }
		exposure.SendsPublic = exposure.SendsPublic || network.hasPublicRule() || slices.ContainsFunc(network.lan, looksPublic)
	}
	return exposure
}

// IsPrivate reports whether the grant's lan lists the host of a secret or a credential.
func (e Exposure) IsPrivate(host string) bool { return e.own.ListsHost(bindingOf(host).rule.target) }

// currentLoan adds up the grants of every plugin that an entry of a call list could now run on its own grant.
func currentLoan(grant abi.Grant, entry string, plugins []abi.PluginInfo) (loan abi.Loan) {
	isReached := make([]bool, len(plugins))
	var reach func(isCallee func(abi.PluginInfo) bool)
	reach = func(isCallee func(abi.PluginInfo) bool) {
		for i, plugin := range plugins {
			if isReached[i] || !isCallee(plugin) {
				continue
			}
			isReached[i] = true
			loan = addToLoan(loan, plugin)
			reach(func(next abi.PluginInfo) bool { return lends(plugin, next) })
		}
	}
	reach(func(plugin abi.PluginInfo) bool { return entryNames(grant, entry, plugin) })
	return loan
}

func addToLoan(loan abi.Loan, plugin abi.PluginInfo) abi.Loan {
	p := plugin.Grant.Permissions
	loan.Variables = union(loan.Variables, slices.Concat(VariableNames(p), allKeyNames(p), slices.Sorted(maps.Keys(plugin.Grant.Settings))))
	loan.Storage = loan.Storage || p.Storage != nil && !kind.Of(plugin.Kind).IsIsolated
	if (&Principal{PluginInfo: plugin}).network().isEmpty() {
		return loan
	}
	loan.LAN = union(loan.LAN, p.LAN)
	loan.Net = union(loan.Net, p.Net)
	// A secret's grant allows its host, unless a rule already does.
	for _, host := range slices.Concat(secretHosts(p), credentialHosts(p)) {
		loan.Net = union(loan.Net, networkOfLoan(loan).lacks(abi.Permissions{Net: []string{host}}).Net)
	}
	return loan
}

// IsBroad reports whether anyone can have a host that a net rule allows.
func IsBroad(text string) bool {
	rule, err := ParseRule(text, false)
	return err == nil && rule.IsBroad()
}

// LooksPublic reports whether the host of a lan rule seems to be on the internet.
func LooksPublic(text string) bool {
	rule, err := ParseRule(text, true)
	return err == nil && GuessReach(rule.target.Host) == Public
}

// MayBeLookAlike reports whether a rule's host has letters that are not ASCII, which can pass for others.
func MayBeLookAlike(text string) bool {
	rule, err := ParseRule(text, false)
	return err == nil && strings.Contains("."+rule.target.Host, ".xn--")
}

// OtherHostOf returns another host that a secret is known to be for: by the grant of a
// plugin outside the given package, or because it is a well-known key. It returns "" if there is none.
func OtherHostOf(name string, place abi.Secret, packageName string, plugins []abi.PluginInfo) string {
	hosts := map[string][]string{
		"OPENAI_API_KEY":        {"api.openai.com"},
		"ANTHROPIC_API_KEY":     {"api.anthropic.com"},
		"OPENROUTER_API_KEY":    {"openrouter.ai"},
		"GITHUB_TOKEN":          {"*.github.com", "github.com", "*.githubusercontent.com"},
		"GH_TOKEN":              {"*.github.com", "github.com", "*.githubusercontent.com"},
		"NPM_TOKEN":             {"*.npmjs.org"},
		"AWS_SECRET_ACCESS_KEY": {"*.amazonaws.com"},
		"AWS_SESSION_TOKEN":     {"*.amazonaws.com"},
	}[name]
	for _, plugin := range plugins {
		if other, isGranted := plugin.Grant.Permissions.Secrets[name]; isGranted && plugin.Package != packageName {
			for _, otherPlace := range other.Places() {
				hosts = append(hosts, HostOf(otherPlace.Host))
			}
		}
	}
	for _, plugin := range plugins {
		for _, credential := range plugin.Grant.Permissions.Credentials {
			if plugin.Package != packageName && slices.Contains(KeyNames(credential), name) {
				hosts = append(hosts, hostsOfCredential(credential)...)
			}
		}
	}
	if len(hosts) == 0 || isAmong(place.Host, hosts...) {
		return ""
	}
	return AsDialled(hosts[0])
}
