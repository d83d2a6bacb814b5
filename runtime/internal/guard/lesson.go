package guard

import (
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

// maxAdvice bounds each list of a lesson, which someone must be able to read.
const maxAdvice = 8

// A Lesson is what one package lacked during a call.
type Lesson struct {
	Actor *Actor
	// Missing is the least that would have allowed what it was denied.
	Missing abi.Permissions
	// Variables were read without a grant, before a failure. Unset were granted, but have no value.
	Variables, Unset []string
}

// Lessons returns what the call's packages lacked, once it has ended.
func (s *Session) Lessons() []*Lesson { return s.lessons }

func (s *Session) amend(actor *Actor, change func(*Lesson)) {
	if actor.isBuiltin() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	index := slices.IndexFunc(s.lessons, func(lesson *Lesson) bool { return lesson.Actor.Package == actor.Package })
	if index < 0 {
		index, s.lessons = len(s.lessons), append(s.lessons, &Lesson{Actor: actor})
	}
	change(s.lessons[index])
}

func (s *Session) learn(actor *Actor, missing abi.Permissions) {
	s.amend(actor, func(lesson *Lesson) {
		if known := lesson.Missing; len(known.Net)+len(known.LAN)+len(known.Secrets)+len(known.Call) < maxAdvice {
			lesson.Missing = policy.Merge(known, missing)
		}
	})
}

func appendNew(list []string, entry string) []string {
	if len(list) >= maxAdvice || slices.Contains(list, entry) {
		return list
	}
	return append(list, entry)
}

// learnCalls notes the call grants that would put the scope on its own grant.
func (s *Scope) learnCalls() {
	for ; s.caller != nil && !s.onOwnGrant; s = s.caller {
		if !s.caller.actor.lendsTo(s.actor) {
			s.session.learn(s.caller.actor, abi.Permissions{Call: []string{s.actor.Name}})
		}
	}
}

// learnReach notes, for each package in the chain that lacks it, the rule for a request.
func (s *Scope) learnReach(target policy.Target, needs policy.Reach) {
	rule := target.Origin()
	if s.session.start.Learn == nil {
		rule += target.Path
	}
	// A path that no rule can hold, or that no rule with a path allows, needs the whole host.
	for _, text := range []string{target.Method + " " + rule, target.Method + " " + target.Origin(), target.Origin()} {
		if parsed, err := policy.ParseRule(text, false); err == nil && parsed.Allows(target) && len(text) < 300 {
			rule = text
			break
		}
	}
	missing := abi.Permissions{Net: []string{rule}}
	if needs == policy.Private {
		missing = abi.Permissions{LAN: []string{rule}}
	}
	for _, actor := range append(slices.Clip(s.narrowers), s.actor) {
		if actor.own().Reach(target) < needs {
			s.session.learn(actor, missing)
		}
	}
}
