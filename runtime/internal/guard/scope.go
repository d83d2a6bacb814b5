package guard

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

// A Start says what a call is about.
type Start struct {
	// URL is the page that the user gave a fetch or ask call, which may be fetched.
	URL string
	// Remote says that the URL did not come from the machine's own user.
	Remote bool
	// Learn refuses every request unseen, and tries placeholders for the variables that it chooses.
	Learn func(reader *Actor, name string, isSet bool) bool
}

// A Session is one call, with all the calls that it leads to.
type Session struct {
	guard *Guard
	ctx   context.Context
	start Start
	page  policy.Target

	mu      sync.Mutex
	lessons []*Lesson
}

// Begin starts a call. Its records are audited under ctx.
func (g *Guard) Begin(ctx context.Context, start Start) (*Session, error) {
	session := &Session{guard: g, ctx: ctx, start: start}
	if start.URL == "" {
		return session, nil
	}
	var err error
	session.page, err = policy.ParseTarget(http.MethodGet, start.URL, "")
	return session, err
}

// A Scope is one plugin's authority, for one call of it. It is safe for concurrent use.
type Scope struct {
	session *Session
	actor   *Actor
	caller  *Scope
	// callersCall is the context of the caller's own call.
	callersCall context.Context
	depth       int
	// onOwnGrant is false if some caller's grant narrows the actor's.
	onOwnGrant bool
	// narrowers are the callers whose grants bound the actor's network.
	narrowers []*Actor
	// contained is set once a package, and not only built-ins, is in the chain.
	contained bool
	allowance *allowance

	mu     sync.Mutex
	read   []string
	denied bool
	bodies []*body
}

// An allowance is what a package and its callees have used.
type allowance struct {
	requests, calls, bytes, logged atomic.Int64
	once                           sync.Once
	slots                          chan struct{}
}

// Root returns the scope of a plugin that the user called.
func (s *Session) Root(actor *Actor) *Scope {
	return &Scope{session: s, actor: actor, depth: 1, onOwnGrant: true, contained: !actor.isBuiltin(), allowance: new(allowance)}
}

// Enter returns the scope of a plugin that this one calls, during its own call.
func (s *Scope) Enter(call context.Context, callee *Actor) (*Scope, error) {
	inner := s.session.Root(callee)
	inner.caller, inner.callersCall, inner.depth = s, call, s.depth+1
	// The plugins that a built-in calls for the user cannot starve one another.
	if s.contained {
		inner.contained, inner.allowance = true, s.allowance
	}
	if inner.onOwnGrant = s.onOwnGrant && s.actor.lendsTo(callee); !inner.onOwnGrant {
		inner.narrowers = slices.Clip(s.narrowers)
		if !s.actor.isBuiltin() {
			inner.narrowers = append(inner.narrowers, s.actor)
		}
	}
	if s.contained && s.allowance.calls.Add(1) > maxCalls {
		return nil, abi.Errorf(abi.CodeLimitExceeded, "it made more than %d calls of other plugins", maxCalls)
	}
	if inner.depth > maxDepth {
		return nil, abi.Errorf(abi.CodeLimitExceeded, "plugins called one another more than %d deep", maxDepth).
			WithHint("look for a cycle, such as a configured plugin that calls context.configuredPlugins for its own type")
	}
	if s.actor.Kind == abi.KindExtractor {
		return nil, s.deny(abi.Record{}, "an extractor may not call other plugins")
	}
	return inner, nil
}

// ended returns an error once the scope's call has ended, or that of any caller.
func (s *Scope) ended(call context.Context) error {
	if call.Err() != nil || s.caller == nil {
		return call.Err()
	}
	return s.caller.ended(s.callersCall)
}

// Denied reports whether the scope has been refused anything.
func (s *Scope) Denied() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.denied
}

// Log charges for a line of console output.
func (s *Scope) Log(text string) error {
	if s.allowance.logged.Add(int64(len(text)+1)) > maxLogBytes {
		return abi.Errorf(abi.CodeLimitExceeded, "it logged more than %d KiB", maxLogBytes>>10).WithHint("make the plugin write less to its console")
	}
	return nil
}

// Admit fails if the plugin may not be given a page, or its URL.
func (s *Scope) Admit(ctx context.Context, pageURL string) error {
	if pageURL == "" || !s.actor.canSendOut() || s.session.start.Learn != nil {
		return nil
	}
	page, err := policy.ParseTarget(http.MethodGet, pageURL, "")
	if err != nil || s.actor.own().ListsHost(page) || !s.session.guard.isPrivate(ctx, page.Host) {
		return nil
	}
	s.session.learn(s.actor, abi.Permissions{LAN: []string{page.Origin()}})
	return s.deny(recordOf(page), "the page is private, and this plugin could send it elsewhere")
}

// Record audits an event of the scope's plugin.
func (s *Scope) Record(record abi.Record) {
	audit := s.session.guard.options.Audit
	if audit == nil || s.session.start.Learn != nil {
		return
	}
	record.Time, record.Plugin, record.Package, record.Hash = time.Now().UTC(), s.actor.Name, s.actor.Package, s.actor.Hash
	if record.Decision == "" {
		record.Decision = abi.Allowed
	}
	for caller := s.caller; caller != nil; caller = caller.caller {
		record.Callers = slices.Insert(record.Callers, 0, caller.actor.Name)
	}
	audit(s.session.ctx, record)
}

// deny audits a refusal, and returns its error.
func (s *Scope) deny(record abi.Record, reason string) *abi.Error {
	s.mu.Lock()
	s.denied = true
	s.mu.Unlock()
	record.Event, record.Decision, record.Reason = abi.EventDenial, abi.Denied, reason
	s.Record(record)
	if record.Origin == "" {
		return abi.Errorf(abi.CodePermissionDenied, "permission denied: %s", reason)
	}
	return abi.Errorf(abi.CodePermissionDenied, "permission denied for %s %s%.200s: %s", record.Method, record.Origin, record.Path, reason)
}

func recordOf(target policy.Target) abi.Record {
	const maxPathBytes = 1 << 10
	return abi.Record{Method: target.Method, Origin: target.Origin(), Path: target.Path[:min(len(target.Path), maxPathBytes)]}
}

// Close ends the responses that were left open, so that each is audited.
func (s *Scope) Close() {
	s.mu.Lock()
	bodies := s.bodies
	s.mu.Unlock()
	for _, open := range bodies {
		open.Close()
	}
}
