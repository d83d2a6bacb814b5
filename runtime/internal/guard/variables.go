package guard

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

// maxRead bounds the names that are remembered as read.
const maxRead = 64

// Env returns what a guest sees in process.env: a setting, a plain value, a secret's placeholder, or nothing.
func (s *Scope) Env(name string) (string, bool) {
	if policy.CheckVariable(name) != nil {
		return "", false
	}
	s.NoteRead(name)
	value, isSet := s.session.guard.lookupVariable(name)
	switch s.chain.Variable(name) {
	case policy.AsValue:
		return value, isSet
	case policy.AsSetting:
		setting := s.plugin().Setting(name)
		return setting, setting != ""
	case policy.AsCredential:
		return placeholder(name), true
	case policy.OnlyForHost:
		return "", false
	case policy.AsPlaceholder:
		if value != "" {
			return placeholder(name), true
		}
	}
	return s.standIn(name, value, isSet)
}

// Variable returns what a built-in sees of a variable. Its keys are placeholders too.
func (s *Scope) Variable(name string) string {
	value := s.session.guard.Variable(name)
	if _, isSecret := s.plugin().Grant.Permissions.Secrets[name]; isSecret && value != "" {
		return placeholder(name)
	}
	return value
}

// EnvNames lists the variables that a guest can see.
func (s *Scope) EnvNames() []string {
	names := []string{}
	for _, name := range policy.VariableNames(s.plugin().Grant.Permissions) {
		value, isSet := s.session.guard.lookupVariable(name)
		visibility := s.chain.Variable(name)
		if visibility == policy.AsValue && isSet || visibility == policy.AsPlaceholder && value != "" || visibility == policy.AsCredential {
			names = append(names, name)
		}
	}
	plugin := s.plugin()
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(plugin.Grant.Settings)), slices.Sorted(maps.Keys(plugin.Settings))) {
		if s.chain.Variable(name) == policy.AsSetting && plugin.Setting(name) != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// EnvKey identifies what a guest can see. shape names the variables and identifies the settings, and
// may be stored. values is a hash of the variables that it can read, and may not.
func (s *Scope) EnvKey() (shape, values string) {
	for _, name := range s.EnvNames() {
		shape += " " + name
		switch s.chain.Variable(name) {
		case policy.AsValue:
			shape += "="
			values += fmt.Sprintf("%x", sha256.Sum256([]byte(s.session.guard.Variable(name))))
		case policy.AsSetting:
			shape += fmt.Sprintf(":%.16x", sha256.Sum256([]byte(s.plugin().Setting(name))))
		}
	}
	return shape, values
}

// NoteRead remembers that the plugin has read some variables, now or as it loaded.
func (s *Scope) NoteRead(names ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range names {
		s.readPlain = s.readPlain || s.chain.Variable(name) == policy.AsValue
		if len(s.read) < maxRead && !slices.Contains(s.read, name) {
			s.read = append(s.read, name)
		}
	}
}

// Read returns the first variables that the plugin has read.
func (s *Scope) Read() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.read)
}

// ReadPlain reports whether the plugin has read a variable's own value.
func (s *Scope) ReadPlain() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.readPlain
}

// Ungranted returns the first variables that the plugin read with no grant, and may have needed.
func (s *Scope) Ungranted() (names []string) {
	for _, name := range s.Read() {
		if s.chain.Variable(name) == policy.Ungranted && !isAmbient(name) {
			names = appendNew(names, name)
		}
	}
	return names
}

// NoteSuccess notes, for a plugin that has succeeded, which variables have a value that it read in vain.
// The user may think that they took effect.
func (s *Scope) NoteSuccess() {
	for _, name := range s.Ungranted() {
		if !s.IsCalledByPackage() && s.session.guard.Variable(name) != "" {
			s.amend(func(shortfall *Shortfall) { shortfall.Overlooked = appendNew(shortfall.Overlooked, name) })
		}
	}
}

// NoteFailure notes, for a plugin that has failed, which variables it read in vain.
func (s *Scope) NoteFailure() {
	denial := abi.Record{Event: abi.EventDenial, Decision: abi.Denied}
	for _, name := range s.Read() {
		switch visibility := s.chain.Variable(name); {
		case visibility == policy.Withheld:
			s.noteMissing(s.chain.MissingCall())
		case visibility == policy.OnlyForHost:
			const hidden = "%s: it read %s, a key that only the host uses. It can leave that out, since the host authenticates its requests"
			s.session.warn(fmt.Sprintf(hidden, s.plugin().Name, name))
		case visibility == policy.Forbidden:
			s.session.warn(fmt.Sprintf("%s: the administrator's policy does not let it read %s", s.plugin().Name, name))
			denial.Secret, denial.Reason = name, "the administrator's policy does not allow the variable"
			s.Record(denial)
		case (visibility == policy.AsPlaceholder || visibility == policy.AsValue) && s.session.guard.Variable(name) == "":
			s.amend(func(shortfall *Shortfall) { shortfall.Unset = appendNew(shortfall.Unset, name) })
		}
	}
	for _, name := range s.Ungranted() {
		if !s.IsCalledByPackage() {
			s.amend(func(shortfall *Shortfall) { shortfall.Ungranted = appendNew(shortfall.Ungranted, name) })
		}
		denial.Secret, denial.Reason = name, "the variable is not granted"
		s.Record(denial)
	}
}

// isAmbient reports whether libraries read a variable in passing, whatever the plugin needs.
func isAmbient(name string) bool {
	common := []string{"CI", "TERM", "COLORTERM", "NO_COLOR", "FORCE_COLOR", "TZ", "LANG", "HOME", "PATH", "READABLE_STREAM"}
	return name != strings.ToUpper(name) || slices.Contains(common, name) ||
		strings.HasPrefix(name, "NODE_") || strings.HasPrefix(name, "DEBUG") || strings.HasSuffix(name, "_PROXY")
}
