package core

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime/internal/catalog"
	"github.com/grotto-run/grotto/runtime/internal/guard"
)

// These bound the dry run that follows a failure, to find where a key would go. The first is for all
// of it, which may have to load a large package, and the second for each of its calls.
const (
	placingTime     = 15 * time.Second
	placingCallTime = time.Second
)

// remedies returns what would give the call's packages all that they lacked.
func (c *call) remedies(called abi.PluginInfo, failed bool) (all []abi.Remedy) {
	for _, shortfall := range c.loader.Session.Shortfalls() {
		p := c.generation.catalog.Package(shortfall.Plugin.Package)
		hasFailed := failed || p.Name != called.Package
		if len(shortfall.Ungranted) > 0 && hasFailed && c.ctx.Err() == nil {
			c.placeKeys(p, shortfall)
		}
		if hasFailed {
			offerCredentials(p, shortfall)
		}
		all = append(all, c.remediesFor(p, shortfall)...)
	}
	return all
}

func (c *call) remediesFor(p *catalog.Package, shortfall *guard.Shortfall) (remedies []abi.Remedy) {
	missing := shortfall.Missing
	if !policy.IsEmpty(missing) {
		remedies = append(remedies, p.GrantRemedy(missing))
	}
	unplaced := slices.DeleteFunc(slices.Concat(shortfall.Ungranted, shortfall.Overlooked), func(name string) bool {
		_, isPlaced := missing.Secrets[name]
		return isPlaced || slices.Contains(missing.Env, name) || slices.Contains(shortfall.Misplaced, name)
	})
	if len(unplaced) > 0 {
		remedies = append(remedies, p.VariablesRemedy(unplaced))
	}
	if len(shortfall.Misplaced) > 0 {
		remedies = append(remedies, p.MisplacedRemedy(shortfall.Misplaced))
	}
	needed := append(slices.Sorted(maps.Keys(missing.Secrets)), shortfall.Unset...)
	unset := slices.DeleteFunc(needed, func(name string) bool { return c.generation.guard.Variable(name) != "" })
	if len(unset) > 0 {
		remedies = append(remedies, abi.Remedy{Kind: abi.RemedySetVariables, Names: unset})
	}
	return remedies
}

// offerCredentials puts the credentials that a package's manifest asks for in place of what they would supply.
func offerCredentials(p *catalog.Package, shortfall *guard.Shortfall) {
	credentials := abi.Permissions{Credentials: p.UngrantedCredentials()}
	if policy.IsEmpty(credentials) {
		return
	}
	isCredential := func(name string) bool {
		_, isIt := credentials.Credentials[name]
		return isIt
	}
	shortfall.Ungranted = slices.DeleteFunc(shortfall.Ungranted, isCredential)
	maps.DeleteFunc(shortfall.Missing.Secrets, func(name string, _ abi.Secret) bool { return isCredential(name) })
	shortfall.Missing = policy.Merge(policy.Lacking(shortfall.Missing, credentials), credentials)
}

// placeKeys finds, by a dry run, where a package would send the variables that it lacked.
func (c *call) placeKeys(p *catalog.Package, shortfall *guard.Shortfall) {
	ctx, cancel := context.WithTimeout(c.ctx, placingTime)
	defer cancel()
	request := Request{Kind: shortfall.Plugin.Kind, Plugin: shortfall.Plugin.Name, Input: c.request.Input, Limits: c.request.Limits}
	if request.Input.Query == "" {
		request.Input.Query = "query"
	}
	learnt, _ := c.learn(ctx, p, request, placingCallTime) // With nothing learnt, the advice is only vaguer.
	shortfall.Misplaced = append(slices.DeleteFunc(learnt.misplaced, func(name string) bool {
		return slices.Contains(shortfall.Misplaced, name)
	}), shortfall.Misplaced...)
	learnt.Env = learnt.addresses
	switch {
	case len(learnt.addresses) > 0 && len(learnt.Net)+len(learnt.LAN)+len(learnt.Secrets) > 0:
		// Without its base URL, the real call went to the code's fallback, which the user does not mean.
		shortfall.Missing = learnt.Permissions
	case len(learnt.Secrets) > 0:
		shortfall.Missing = policy.Merge(learnt.Permissions, policy.Lacking(shortfall.Missing, learnt.Permissions))
	}
}
