// Package guard decides what a running plugin may reach, and makes its requests.
//
// A [Guard] holds one user's or tenant's settings. Each call begins a [Session],
// and each plugin that runs in it has a [Scope]: its own grant, narrowed by
// those of its callers. Built-ins and sandboxed plugins get the same treatment.
package guard

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"sync"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

// The limits on one call, with all the calls that it leads to.
const (
	maxRequests      = 50
	maxAtOnce        = 8
	maxRedirects     = 10
	maxResponseBytes = 32 << 20
	maxTotalBytes    = 64 << 20
	maxDepth         = 8
	maxCalls         = 100
	maxLogBytes      = 64 << 10
)

// Options configure a [Guard]. See runtime.Options, whose fields these are.
type Options struct {
	Config    abi.Config
	Policies  []abi.Policy
	LookupEnv func(string) (string, bool)
	Audit     func(context.Context, abi.Record)
	Resolve   func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial      func(ctx context.Context, network, address string) (net.Conn, error)
}

// A Guard is safe for concurrent use.
type Guard struct {
	options Options
	ceiling policy.Intersection
	// remoteLAN is the private pages that a remote client may ask for.
	remoteLAN policy.Network
	pools
}

// New checks the options and makes a guard.
func New(options Options) (*Guard, error) {
	g := &Guard{
		options:   options,
		ceiling:   policy.Ceiling(options.Policies),
		remoteLAN: policy.NetworkOf(abi.Permissions{LAN: options.Config.LAN}),
	}
	if err := g.makePools(); err != nil {
		return nil, err
	}
	return g, nil
}

// Variable returns a variable of the config or else of the environment, or "".
func (g *Guard) Variable(name string) string {
	value, _ := g.lookup(name)
	return value
}

func (g *Guard) lookup(name string) (string, bool) {
	if policy.CheckVariable(name) != nil {
		return "", false
	}
	for _, variable := range slices.Backward(g.options.Config.Variables) {
		if variable.Name == name {
			return variable.Value, true
		}
	}
	if g.options.LookupEnv == nil {
		return "", false
	}
	return g.options.LookupEnv(name)
}

// Limits returns the limits of a call: the defaults, then the config's, then the
// grant's, then those asked for, all within the policies.
func (g *Guard) Limits(kind abi.Kind, granted, asked abi.Limits) abi.Limits {
	limits := abi.Limits{MemoryMiB: 128, CPUMs: 10_000, TimeoutMs: 30_000}
	if kind == abi.KindAsk {
		limits.TimeoutMs = 120_000
	}
	for _, later := range [...]abi.Limits{g.options.Config.Limits, granted, asked} {
		limits = policy.Override(limits, later)
	}
	for _, ceiling := range g.options.Policies {
		limits = policy.Cap(limits, ceiling.Limits)
	}
	return limits
}

// An Actor is a plugin, and what it was granted.
type Actor struct {
	abi.PluginInfo
	Hash  string
	Grant abi.Grant

	once    sync.Once
	network policy.Network
}

func (a *Actor) isBuiltin() bool { return a.Package == "" }

// own returns the network of the actor's own grant.
func (a *Actor) own() policy.Network {
	a.once.Do(func() {
		if a.Kind != abi.KindExtractor {
			a.network = policy.NetworkOf(a.Grant.Permissions)
		}
	})
	return a.network
}

// lendsTo reports whether the actor's call list lets callee use its own grant.
func (a *Actor) lendsTo(callee *Actor) bool {
	return a.isBuiltin() || slices.ContainsFunc(a.Grant.Permissions.Call, func(entry string) bool {
		if bound, ok := a.Grant.Callees[entry]; ok {
			return bound == policy.CalleeOf(callee.PluginInfo)
		}
		_, named := policy.Named(entry, []abi.PluginInfo{callee.PluginInfo})
		return named
	})
}

// canSendOut reports whether what a package is given could leave the private network.
func (a *Actor) canSendOut() bool {
	p := a.Grant.Permissions
	return !a.isBuiltin() && a.Kind != abi.KindExtractor && len(p.Net)+len(p.Secrets)+len(p.Call) > 0
}
