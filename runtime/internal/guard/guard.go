// Package guard enforces the permission model on running plugins, and makes their requests.
// It asks package policy for every decision, and has no rule of its own.
//
// A [Guard] holds one user's or tenant's settings. Each call begins a [Session],
// and each plugin that runs in it has a [Scope]. Built-ins and sandboxed plugins
// get the same treatment.
package guard

import (
	"context"
	"net"
	"net/netip"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime/internal/token"
)

// The limits on one call of a package, with all the calls that it leads to.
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

// Options configure a [Guard]. Each field is that of the engine's options with the same name.
type Options struct {
	Config    abi.Config
	Policies  []abi.Policy
	LookupEnv func(string) (string, bool)
	Audit     func(context.Context, abi.Record)
	Resolve   func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial      func(ctx context.Context, network, address string) (net.Conn, error)
	Tokens    abi.TokenStore
	Store     abi.Store
	// Minter makes credentials. With nil, none can be used.
	Minter token.Minter
	// IsTenant says that the packages are a client's, and not those of the machine's own user.
	IsTenant bool
}

// A Guard is safe for concurrent use.
type Guard struct {
	// Model makes its decisions.
	Model *policy.Model

	options  Options
	internet *internet
	tokens   *token.Cache
}

// New makes a guard. It fails if the config's proxy or certificates cannot be used.
func New(options Options) (*Guard, error) {
	model := policy.NewModel(options.Policies, options.Config)
	internet, err := newInternet(options, model.Ceiling())
	if err != nil {
		return nil, err
	}
	return &Guard{Model: model, options: options, internet: internet, tokens: token.NewCache(options.Tokens)}, nil
}

// Close closes idle connections. Requests in flight go on.
func (g *Guard) Close() { g.internet.closeIdle() }

// Variable returns a variable of the config or else of the environment, or "".
func (g *Guard) Variable(name string) string {
	value, _ := g.lookupVariable(name)
	return value
}

func (g *Guard) lookupVariable(name string) (value string, isSet bool) {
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
