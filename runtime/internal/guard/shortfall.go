package guard

import (
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

// maxAdvice bounds each list of a shortfall, which someone must be able to read.
const maxAdvice = 8

// A Shortfall is what one package lacked during a call. Only a package that the user, or
// a built-in for the user, called has one: no package can cause advice that widens another.
type Shortfall struct {
	Plugin *policy.Principal
	// Missing is the least that would have allowed what it was denied.
	Missing abi.Permissions
	// Ungranted are variables that it read with no grant, before a failure.
	Ungranted []string
	// Overlooked are variables that have a value, and that it read with no grant in a call that succeeded.
	Overlooked []string
	// Misplaced are variables whose placeholders it put where no secret can go.
	Misplaced []string
	// Unset are variables that were granted, but have no value.
	Unset []string
}

// Shortfalls returns what the call's packages lacked. Call it once the call has ended.
func (s *Session) Shortfalls() []*Shortfall { return s.shortfalls }

// amend changes the shortfall of the scope's outermost package, if it has one.
func (s *Scope) amend(change func(*Shortfall)) {
	plugin, session := s.chain.Outermost(), s.session
	if plugin == nil {
		return
	}
	session.mu.Lock()
	defer session.mu.Unlock()
	for _, shortfall := range session.shortfalls {
		if shortfall.Plugin.Package == plugin.Package {
			change(shortfall)
			return
		}
	}
	shortfall := &Shortfall{Plugin: plugin}
	change(shortfall)
	session.shortfalls = append(session.shortfalls, shortfall)
}

func (s *Scope) noteMissing(missing abi.Permissions) {
	if policy.IsEmpty(missing) {
		return
	}
	s.amend(func(shortfall *Shortfall) {
		known := shortfall.Missing
		if len(known.Net)+len(known.LAN)+len(known.Secrets)+len(known.Call)+len(known.Functions) < maxAdvice {
			shortfall.Missing = policy.Merge(known, missing)
		}
	})
}

func (s *Scope) noteMisplaced(name string) {
	if name != "" && !s.IsCalledByPackage() {
		s.amend(func(shortfall *Shortfall) { shortfall.Misplaced = appendNew(shortfall.Misplaced, name) })
	}
}

// appendNew adds an entry to a list of advice, unless the list has it or is full.
func appendNew(list []string, entry string) []string {
	if len(list) >= maxAdvice || slices.Contains(list, entry) {
		return list
	}
	return append(list, entry)
}
