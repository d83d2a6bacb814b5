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

// Env returns what a guest sees in process.env: a plain value, a secret's placeholder, or nothing.
func (s *Scope) Env(name string) (string, bool) {
	if policy.CheckVariable(name) != nil {
		return "", false
	}
	s.NoteRead(name)
	value, isSet := s.session.guard.lookup(name)
	permissions := s.actor.Grant.Permissions
	_, isSecret := permissions.Secrets[name]
	switch learn := s.session.start.Learn; {
	case s.onOwnGrant && slices.Contains(permissions.Env, name):
		return value, isSet
	case s.onOwnGrant && isSecret && value != "", learn != nil && !isAmbient(name) && learn(s.actor, name, isSet):
		return placeholder(name), true
	}
	return "", false
}

// Variable returns what a built-in sees of a variable. Its keys are placeholders too.
func (s *Scope) Variable(name string) string {
	value := s.session.guard.Variable(name)
	if _, isSecret := s.actor.Grant.Permissions.Secrets[name]; isSecret && value != "" {
		return placeholder(name)
	}
	return value
}

// EnvNames lists the variables that a guest can see.
func (s *Scope) EnvNames() []string {
	names := []string{}
	if permissions := s.actor.Grant.Permissions; s.onOwnGrant {
		names = slices.AppendSeq(append(names, permissions.Env...), maps.Keys(permissions.Secrets))
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool {
		value, isSet := s.session.guard.lookup(name)
		return !isSet || value == "" && !s.IsPlain(name)
	})
}

// IsPlain reports whether the guest may read a variable's own value.
func (s *Scope) IsPlain(name string) bool {
	return s.onOwnGrant && slices.Contains(s.actor.Grant.Permissions.Env, name)
}

// EnvKey identifies what a guest can see: its shape, and apart from that the plain values.
func (s *Scope) EnvKey() (shape, values string) {
	for _, name := range s.EnvNames() {
		if shape += " " + name; s.IsPlain(name) {
			shape += "="
			values += fmt.Sprintf("%x", sha256.Sum256([]byte(s.session.guard.Variable(name))))
		}
	}
	return shape, values
}

// NoteRead remembers that the plugin has read some variables, now or as it loaded.
func (s *Scope) NoteRead(names ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range names {
		if len(s.read) < maxRead && !slices.Contains(s.read, name) {
			s.read = append(s.read, name)
		}
	}
}

// Read returns the variables that the plugin has read.
func (s *Scope) Read() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.read)
}

// ReadPlain reports whether the plugin has read a variable's own value.
func (s *Scope) ReadPlain() bool { return slices.ContainsFunc(s.Read(), s.IsPlain) }

// Ungranted returns the first variables that the plugin read with no grant, and may have needed.
func (s *Scope) Ungranted() (names []string) {
	permissions := s.actor.Grant.Permissions
	for _, name := range s.Read() {
		if _, isSecret := permissions.Secrets[name]; !isSecret && !slices.Contains(permissions.Env, name) && !isAmbient(name) {
			names = appendNew(names, name)
		}
	}
	return names
}

// Failed notes, for a plugin that has failed, which variables it read in vain.
func (s *Scope) Failed() {
	permissions := s.actor.Grant.Permissions
	for _, name := range s.Read() {
		_, isSecret := permissions.Secrets[name]
		switch granted := isSecret || slices.Contains(permissions.Env, name); {
		case granted && !s.onOwnGrant:
			s.learnCalls()
		case granted && s.session.guard.Variable(name) == "":
			s.session.amend(s.actor, func(lesson *Lesson) { lesson.Unset = appendNew(lesson.Unset, name) })
		}
	}
	for _, name := range s.Ungranted() {
		s.session.amend(s.actor, func(lesson *Lesson) { lesson.Variables = appendNew(lesson.Variables, name) })
		s.Record(abi.Record{Event: abi.EventDenial, Decision: abi.Denied, Secret: name, Reason: "the variable is not granted"})
	}
}

// isAmbient reports whether libraries read a variable in passing, whatever the plugin needs.
func isAmbient(name string) bool {
	return name != strings.ToUpper(name) || strings.HasPrefix(name, "NODE_") || strings.HasPrefix(name, "DEBUG") || strings.HasSuffix(name, "_PROXY") ||
		slices.Contains([]string{"CI", "TERM", "COLORTERM", "NO_COLOR", "FORCE_COLOR", "TZ", "LANG", "HOME", "PATH", "READABLE_STREAM"}, name)
}
