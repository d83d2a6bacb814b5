package operator

import (
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/policy"
)

// describeIncrease says in the words of consent what a package could newly do, if it came to hold a whole grant.
func describeIncrease(name string, declared store.Declaration, more account.Increase, whole abi.Grant) []advice.Line {
	gained := more.Grant
	gained.Plugins = policy.Approve(more.Plugins, policy.ExtractorMatch(whole, declared.Manifest))
	holder := advice.Holder{Name: name, Grant: whole, Plugins: slices.Clone(declared.Plugins)}

	// What a call reaches is known only once a tenant grants it, among that tenant's own plugins.
	var unknownCalls []advice.Line
	gained.Permissions.Call = nil
	for _, entry := range more.Grant.Permissions.Call {
		callee, isTied := whole.Callees[entry]
		if !isTied {
			unknownCalls = append(unknownCalls, advice.Line{
				Text: "call " + entry + " with that plugin's own permissions",
				Risk: "what those reach is known only when it is granted",
			})
			continue
		}
		gained.Permissions.Call = append(gained.Permissions.Call, entry)
		holder.Plugins = append(holder.Plugins, abi.PluginInfo{Name: callee.Plugin, Package: callee.Package})
	}
	if policy.IsEmptyGrant(gained) && len(gained.Plugins) == 0 {
		return unknownCalls
	}
	return append(advice.Consent(gained, holder), unknownCalls...)
}

// describeManifest says in the words of consent all that a package asks for.
func describeManifest(name string, declared store.Declaration) []advice.Line {
	all := account.IncreaseOver(declared, store.Declaration{}, abi.Grant{})
	return describeIncrease(name, declared, all, all.Grant)
}
