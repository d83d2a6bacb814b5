// Package policy is the permission model. It does no I/O, and words nothing but
// the errors of malformed input. It answers two questions.
//
// May this be done? A [Model] holds the policies, and a [Chain] holds a running
// plugin and its callers. The chain's methods each return a [Decision]:
// [Chain.Call], [Chain.Show], [Chain.Send] and [Chain.SendSecret].
//
// What can this package reach? [ExposureOf] lists every host that it can send to, by
// any route, and all that it is shown. It follows the same rules as the chain.
//
// The guard, consent, hints and dry runs all ask this package, and have no rule of their
// own. Together they keep one invariant: what a plugin was shown reaches only the
// hosts that its consent named.
package policy

import (
	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/kind"
)

// The default limits of a call. Its time is in the table of kinds.
const (
	defaultMemoryMiB = 128
	defaultCPUMs     = 10_000
)

// A Model is the rules of one user or tenant that hold for every plugin. It is safe for concurrent use.
type Model struct {
	ceiling Ceiling
	limits  abi.Limits
	// clientLAN is the private pages that a remote client may ask for.
	clientLAN Network
	// siteHeaders is what the built-in fetch sends to each host, by host and then by name.
	siteHeaders map[string]map[string]string
}

// NewModel returns the model for some policies and a config, which have been checked.
func NewModel(policies []abi.Policy, config abi.Config) *Model {
	return &Model{
		ceiling:     CeilingOf(policies),
		limits:      config.Limits,
		siteHeaders: config.Headers,
		clientLAN:   NetworkOf(abi.Permissions{LAN: config.LAN}),
	}
}

// Ceiling returns what the policies leave open.
func (m *Model) Ceiling() Ceiling { return m.ceiling }

// Limits returns the limits of a call: the defaults, then the config's, then the
// grant's, then those asked for, all within the policies.
func (m *Model) Limits(of abi.Kind, granted, asked abi.Limits) abi.Limits {
	limits := abi.Limits{
		MemoryMiB: defaultMemoryMiB,
		CPUMs:     defaultCPUMs,
		TimeoutMs: int(kind.Of(of).Timeout.Milliseconds()),
	}
	for _, later := range [...]abi.Limits{m.limits, granted, asked} {
		limits = Override(limits, later)
	}
	for _, bound := range m.ceiling {
		limits = Cap(limits, bound.limits)
	}
	return limits
}
