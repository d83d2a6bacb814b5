package policy

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/kind"
)

// A Principal is a plugin and its grant, with the grant's rules read. It is safe for
// concurrent use. It is trusted only if IsBuiltin is set.
type Principal struct {
	abi.PluginInfo
	// Hash is that of its package's files.
	Hash string
	// Settings are those that its package's manifest declares.
	Settings map[string]abi.Setting

	parse        sync.Once
	ownNetwork   Network
	loanNetworks map[string]Network
	boundSecrets []boundSecret
	credentials  []*HeldCredential

	makeSeal sync.Once
	sealText string
}

// parseRules reads the rules on first use, since most calls make no request.
func (p *Principal) parseRules() {
	p.parse.Do(func() {
		if kind.Of(p.Kind).IsIsolated {
			return
		}
		p.ownNetwork = NetworkOf(p.Grant.Permissions)
		p.boundSecrets = bindSecrets(p.Grant.Permissions.Secrets)
		p.credentials = holdCredentials(p)
		p.loanNetworks = map[string]Network{}
		for entry, loan := range p.Grant.Loans {
			p.loanNetworks[entry] = networkOfLoan(loan)
		}
	})
}

// network returns what its own grant reaches.
func (p *Principal) network() Network {
	p.parseRules()
	return p.ownNetwork
}

// secrets returns each place of each of its secrets.
func (p *Principal) secrets() []boundSecret {
	p.parseRules()
	return p.boundSecrets
}

// Setting returns the value of one of its settings, or "".
func (p *Principal) Setting(name string) string {
	return SettingValue(p.Settings, p.Grant.Settings, name)
}

func networkOfLoan(loan abi.Loan) Network {
	return NetworkOf(abi.Permissions{Net: loan.Net, LAN: loan.LAN})
}

// anyRoute reports whether its own network, or one that it is lent, passes a test.
// A call grant with no recorded loan could lend anything, so it passes.
func (p *Principal) anyRoute(passes func(Network) bool) bool {
	if kind.Of(p.Kind).IsIsolated {
		return false
	}
	return passes(p.network()) || slices.ContainsFunc(p.Grant.Permissions.Call, func(entry string) bool {
		network, isRecorded := p.loanNetworks[entry]
		return !isRecorded || passes(network)
	})
}

// entriesFor returns the entries of a package's call list that name a plugin.
func entriesFor(grant abi.Grant, callee abi.PluginInfo) (entries []string) {
	for _, entry := range grant.Permissions.Call {
		if entryNames(grant, entry, callee) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// entryNames reports whether an entry of a grant's call list stands for a plugin: the
// one that it was tied to, or else the one that it names now.
func entryNames(grant abi.Grant, entry string, plugin abi.PluginInfo) bool {
	if kind.Of(plugin.Kind).IsForUserOnly {
		return false
	}
	if tied, isTied := grant.Callees[entry]; isTied {
		return tied == CalleeOf(plugin)
	}
	if job, byKind := strings.CutPrefix(entry, ConfiguredPrefix); byKind {
		return plugin.Configured && string(plugin.Kind) == job
	}
	return plugin.Name == entry
}

// lends reports whether a plugin that runs on its own grant, for a package, lets a callee run on its own too.
// This one rule serves both the chain and consent.
func lends(caller, callee abi.PluginInfo) bool {
	if !caller.IsBuiltin {
		return !kind.Of(caller.Kind).IsIsolated && len(entriesFor(caller.Grant, callee)) > 0
	}
	switch caller.Kind {
	case abi.KindSearch:
		// A search plugin with a host of its own asks that host, and no engine.
		return callee.Kind == abi.KindEngine && IsEmpty(caller.Grant.Permissions)
	case abi.KindFetch:
		return callee.Kind == abi.KindExtractor || callee.Kind == abi.KindParse && callee.Configured
	case abi.KindParse:
		return callee.Kind == abi.KindExtractor
	}
	return false
}

// Named returns the plugin that an entry of a call list names now, if there is one.
func Named(entry string, plugins []abi.PluginInfo) (abi.PluginInfo, bool) {
	return calleeFor(abi.Grant{}, entry, plugins)
}

func calleeFor(grant abi.Grant, entry string, plugins []abi.PluginInfo) (abi.PluginInfo, bool) {
	for _, plugin := range plugins {
		if entryNames(grant, entry, plugin) {
			return plugin, true
		}
	}
	return abi.PluginInfo{}, false
}

// CalleeOf identifies a plugin for a call grant.
func CalleeOf(plugin abi.PluginInfo) abi.Callee {
	return abi.Callee{Plugin: plugin.Name, Package: cmp.Or(plugin.Dir, plugin.Package)}
}

// BuiltinPermissions returns all that a built-in reaches, given what it says that it needs.
// One that fetches can be given any URL, even if it only hands that to a service.
func BuiltinPermissions(of abi.Kind, needs abi.Permissions) abi.Permissions {
	if of == abi.KindFetch {
		needs.Net = union(needs.Net, []string{"GET https://*:*", "GET http://*:*"})
	}
	return needs
}
