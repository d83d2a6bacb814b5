package policy

import (
	"maps"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/kind"
)

// A Chain is a running plugin, with the plugins that led to it. It does not change.
type Chain struct {
	// Plugin is the one that is running, and Caller is the chain of the one that called it, or nil.
	Plugin *Principal
	Caller *Chain

	model *Model
	// outermost is the link of the first package in the chain, or nil if all are built-ins.
	// Built-ins before it act for the user, and all that follows acts for that package.
	outermost *Chain
	// narrowers are the callers that did not lend. With any, the plugin reaches only what
	// each of them does too, and has none of its variables.
	narrowers []*Principal
	// loans bound what the plugin may use of its own grant: one for each caller that lent.
	loans []loanBound
}

// A loanBound is the entries of a package's call list by which it reached a callee. Any one of them will do.
type loanBound struct {
	holder  *Principal
	entries []string
}

// Root returns the chain of a plugin that the user called.
func (m *Model) Root(plugin *Principal) *Chain {
	chain := &Chain{Plugin: plugin, model: m}
	if !plugin.IsBuiltin {
		chain.outermost = chain
	}
	return chain
}

// Call decides whether the plugin may call another, and returns the callee's chain.
func (c *Chain) Call(callee *Principal) (*Chain, Decision) {
	if kind.Of(c.Plugin.Kind).IsIsolated {
		return nil, deny(Isolated)
	}
	inner := c.model.Root(callee)
	inner.Caller = c
	if c.outermost == nil {
		return inner, Decision{Authority: ByGrant}
	}
	inner.outermost = c.outermost
	inner.narrowers = slices.Clip(c.narrowers)
	inner.loans = slices.Clip(c.loans)

	caller := c.Plugin
	isLent := c.isOnOwnGrant() && lends(caller.PluginInfo, callee.PluginInfo)
	switch {
	case isLent && caller.IsBuiltin:
	case isLent && c.model.ceiling.allowsCall(callee.Name):
		inner.loans = append(inner.loans, loanBound{caller, entriesFor(caller.Grant, callee.PluginInfo)})
	case caller.IsBuiltin && !c.isOnOwnGrant():
		// A built-in that only passes a call on is already narrowed by the package that called it.
	default:
		inner.narrowers = append(inner.narrowers, caller)
	}
	return inner, Decision{Authority: ByGrant}
}

func (c *Chain) isOnOwnGrant() bool { return len(c.narrowers) == 0 }

// Outermost returns the first package in the chain, or nil if there are only built-ins.
func (c *Chain) Outermost() *Principal {
	if c.outermost == nil {
		return nil
	}
	return c.outermost.Plugin
}

// IsCalledByPackage reports whether a package, and not the user, chose the plugin's input.
func (c *Chain) IsCalledByPackage() bool { return c.outermost != nil && c.outermost != c }

// reach returns how far the loan lets a request go. Its holder's own grant counts too.
func (b loanBound) reach(target Target) Reach {
	reach := b.holder.network().Reach(target)
	for _, entry := range b.entries {
		network, isRecorded := b.holder.loanNetworks[entry]
		if !isRecorded {
			return Private
		}
		reach = max(reach, network.Reach(target))
	}
	return reach
}

func (b loanBound) lendsVariable(name string) bool {
	return slices.ContainsFunc(b.entries, func(entry string) bool {
		loan, isRecorded := b.holder.Grant.Loans[entry]
		return !isRecorded || slices.Contains(loan.Variables, name)
	})
}

// isLent reports whether every caller lets the plugin use one of its own variables.
func (c *Chain) isLent(variable string) bool {
	withholds := func(b loanBound) bool { return !b.lendsVariable(variable) }
	return c.isOnOwnGrant() && !slices.ContainsFunc(c.loans, withholds)
}

// MissingCall returns the call grant that would let the plugin use all of its own grant,
// if it is the outermost package that lacks one.
func (c *Chain) MissingCall() abi.Permissions {
	if !c.IsCalledByPackage() {
		return abi.Permissions{}
	}
	link := c
	for ; link.Caller != c.outermost; link = link.Caller {
		if !lends(link.Caller.Plugin.PluginInfo, link.Plugin.PluginInfo) {
			return abi.Permissions{}
		}
	}
	if !c.model.ceiling.allowsCall(link.Plugin.Name) || kind.Of(link.Plugin.Kind).IsIsolated {
		return abi.Permissions{}
	}
	// Granting an entry again records its loan afresh.
	if entries := entriesFor(c.Outermost().Grant, link.Plugin.PluginInfo); len(entries) > 0 {
		return abi.Permissions{Call: entries[:1]}
	}
	return abi.Permissions{Call: []string{link.Plugin.Name}}
}

// A Visibility is what a plugin sees of a variable.
type Visibility int

// The visibilities.
const (
	// Ungranted, Withheld and Forbidden all hide the variable. It is not in the plugin's
	// grant, or a caller has not lent it, or a policy does not allow it.
	Ungranted Visibility = iota
	Withheld
	Forbidden
	// AsPlaceholder shows a stand-in for a secret, and AsValue the variable's own value.
	AsPlaceholder
	AsValue
	// AsSetting shows the package's own setting of that name, if that has a value.
	AsSetting
	// AsCredential shows a stand-in for a credential. OnlyForHost hides a key that one is made from.
	AsCredential
	OnlyForHost
)

// Variable returns what a package's plugin sees of a variable.
func (c *Chain) Variable(name string) Visibility {
	permissions := c.Plugin.Grant.Permissions
	_, isSecret := permissions.Secrets[name]
	_, isCredential := permissions.Credentials[name]
	switch {
	case !isSecret && !isCredential && !slices.Contains(permissions.Env, name):
		return c.setting(name)
	case !c.isLent(name):
		return Withheld
	case isCredential:
		return AsCredential
	case isSecret:
		return AsPlaceholder
	case !c.model.ceiling.allowsEnv(name):
		return Forbidden
	}
	return AsValue
}

// setting returns what a package's plugin sees of a name that is not among its variables.
func (c *Chain) setting(name string) Visibility {
	_, isDeclared := c.Plugin.Settings[name]
	_, isGiven := c.Plugin.Grant.Settings[name]
	switch {
	case !isDeclared && !isGiven && slices.Contains(allKeyNames(c.Plugin.Grant.Permissions), name):
		return OnlyForHost
	case !isDeclared && !isGiven:
		return Ungranted
	case isGiven && !c.isLent(name):
		return Withheld
	}
	return AsSetting
}

// VariableNames lists the variables and the credentials of a grant, in order.
func VariableNames(p abi.Permissions) []string {
	names := slices.AppendSeq(slices.Clone(p.Env), maps.Keys(p.Secrets))
	names = slices.AppendSeq(names, maps.Keys(p.Credentials))
	slices.Sort(names)
	return names
}
