package guard

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/policy"
)

// A Scope is one plugin's authority, for one call of it. It is safe for concurrent use.
type Scope struct {
	session *Session
	chain   *policy.Chain
	caller  *Scope
	// callersCall is the context of the caller's own call.
	callersCall context.Context
	depth       int
	allowance   *allowance
	// id is that of the call in audit records.
	id uint64
	// storageReads counts the plugin's own, for the record of its call.
	storageReads atomic.Int64

	mu sync.Mutex
	// read lists the first variables that the plugin read. readPlain is set if any read gave a variable's own value.
	read      []string
	readPlain bool
	wasDenied bool
	bodies    []*body
}

var lastCallID atomic.Uint64

// An allowance is what a package and its callees have used, or else what one built-in has.
type allowance struct {
	requests, calls, bytes, logged atomic.Int64
	functionCalls                  atomic.Int64
	scriptRequests                 atomic.Int64
	storage                        storageAllowance
	records                        recordLimiter
	// windows counts the large decoders that are open.
	windows atomic.Int64

	makeSlots sync.Once
	slots     chan struct{}
}

// Root returns the scope of a plugin that the user called.
func (s *Session) Root(plugin *policy.Principal) *Scope {
	return &Scope{session: s, chain: s.guard.Model.Root(plugin), depth: 1, allowance: new(allowance), id: lastCallID.Add(1)}
}

// Enter returns the scope of a plugin that this one calls, during its own call.
func (s *Scope) Enter(call context.Context, callee *policy.Principal) (*Scope, error) {
	inner := &Scope{session: s.session, caller: s, callersCall: call, depth: s.depth + 1, allowance: s.allowance}
	inner.id = lastCallID.Add(1)
	if s.chain.Outermost() == nil {
		// The plugins that a built-in calls for the user cannot starve one another.
		inner.allowance = new(allowance)
	} else if s.allowance.calls.Add(1) > maxCalls {
		return nil, abi.Errorf(abi.CodeLimitExceeded, "it made more than %d calls of other plugins", maxCalls)
	}
	if inner.depth > maxDepth {
		return nil, abi.Errorf(abi.CodeLimitExceeded, "plugins called one another more than %d deep", maxDepth).
			WithHint("look for a cycle, such as a configured plugin that calls context.configuredPlugins for its own type")
	}
	var decision policy.Decision
	inner.chain, decision = s.chain.Call(callee)
	if !decision.IsAllowed() {
		return nil, s.refuse(refusal{decision: decision})
	}
	return inner, nil
}

func (s *Scope) plugin() *policy.Principal { return s.chain.Plugin }

// IsCalledByPackage reports whether a package, and not the user, chose the plugin's input.
func (s *Scope) IsCalledByPackage() bool { return s.chain.IsCalledByPackage() }

// ended returns an error once the scope's call has ended, or that of any caller.
func (s *Scope) ended(call context.Context) error {
	if call.Err() != nil || s.caller == nil {
		return call.Err()
	}
	return s.caller.ended(s.callersCall)
}

// WasDenied reports whether the scope has been refused anything.
func (s *Scope) WasDenied() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.wasDenied
}

// Warn tells the user of something once, however often it happens in the call.
func (s *Scope) Warn(text string) { s.session.warn(text) }

// Log charges for a line of console output.
func (s *Scope) Log(text string) error {
	if s.allowance.logged.Add(int64(len(text)+1)) > maxLogBytes {
		return abi.Errorf(abi.CodeLimitExceeded, "it logged more than %d KiB", maxLogBytes>>10).
			WithHint("make the plugin write less to its console")
	}
	return nil
}

// Admit fails if the plugin may not be given the user's page, or its URL. It
// looks up no host but that page's, and so none that a package chose.
func (s *Scope) Admit(ctx context.Context) error {
	if s.chain.NeedsPagePrivacy(s.session.holdings()) {
		s.session.judgePage(ctx)
	}
	held := s.session.holdings()
	if decision := s.chain.Show(held); !decision.IsAllowed() {
		return s.refuse(refusal{decision, held.PrivatePages[0]})
	}
	return nil
}

// HandOver fails if the plugin may not have a service fetch a URL. That is judged as if the plugin fetched it.
func (s *Scope) HandOver(ctx context.Context, url string) error {
	target, err := policy.ParseTarget(http.MethodGet, url, "")
	if err != nil {
		return err
	}
	held := s.session.holdings()
	request := policy.Request{Target: target, IsForPage: held.IsPage(target)}
	decision := s.chain.Send(held, request)
	if decision.Reach == policy.Public {
		request.IsResolved = true
		request.Address, err = s.session.network.classify(ctx, target.Host)
		if err != nil {
			// The service may know a name that we do not.
			request.Address = policy.Private
		}
		decision = s.chain.Send(held, request)
	}
	if !decision.IsAllowed() {
		return s.refuse(refusal{decision, target})
	}
	return nil
}

// A refusal is a denial that has not yet been recorded.
type refusal struct {
	decision policy.Decision
	// target is the request that was refused, if it was one.
	target policy.Target
}

func (r refusal) Error() string { return advice.Denial(r.decision) }

// refuse notes what a refused plugin lacked, audits the refusal, and returns its error.
func (s *Scope) refuse(r refusal) *abi.Error {
	s.noteMissing(r.decision.Lacks)
	record := recordOf(r.target)
	record.Secret = r.decision.Secret
	failure := s.deny(record, r.Error())
	if r.decision.Denial == policy.PrivateForClient {
		return failure.WithHint(`to let clients fetch it, add %q to "lan" in the config`, r.target.Origin())
	}
	return failure
}

// deny audits a denial, and returns its error.
func (s *Scope) deny(record abi.Record, reason string) *abi.Error {
	s.mu.Lock()
	s.wasDenied = true
	s.mu.Unlock()
	record.Event, record.Decision, record.Reason = abi.EventDenial, abi.Denied, reason
	s.Record(record)
	if record.Origin == "" {
		return abi.Errorf(abi.CodePermissionDenied, "permission denied: %s", reason)
	}
	return abi.Errorf(abi.CodePermissionDenied, "permission denied for %s %s%.200s: %s",
		record.Method, record.Origin, record.Path, reason)
}

// Close ends the responses that were left open, so that each is audited. Call it once the plugin has returned.
func (s *Scope) Close() {
	s.mu.Lock()
	bodies := s.bodies
	s.mu.Unlock()
	for _, open := range bodies {
		open.Close()
	}
}
