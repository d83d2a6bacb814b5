package guard

import (
	"context"
	"errors"
	"net/http"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

// maxScriptRequests bounds the requests of the pages that are rendered for one call of a package, or of a built-in.
const maxScriptRequests = 500

// Render returns the way out for the scripts of a page, if the scope may have them run. The function
// is [Scope.Do] for each of their requests, and leaves redirects to the browser, which asks again.
func (s *Scope) Render(call context.Context, pageURL string) (func(*http.Request) (*http.Response, error), error) {
	page, err := policy.ParseTarget(http.MethodGet, pageURL, "")
	if err != nil {
		return nil, err
	}
	if decision := s.chain.Render(); !decision.IsAllowed() {
		return nil, s.refuse(refusal{decision, page})
	}
	record := recordOf(page)
	record.Event = abi.EventRender
	s.Record(record)
	return func(req *http.Request) (*http.Response, error) { return s.sendForScripts(call, page, req) }, nil
}

func (s *Scope) sendForScripts(call context.Context, page policy.Target, req *http.Request) (*http.Response, error) {
	if s.allowance.scriptRequests.Add(1) > maxScriptRequests {
		return nil, abi.Errorf(abi.CodeLimitExceeded, "its scripts made more than %d requests", maxScriptRequests)
	}
	x, err := s.newExchange(req)
	if err != nil {
		return nil, err
	}
	x.scriptsOf = page.Origin()
	release, err := s.takeSlot(call, x)
	if err != nil {
		return nil, err
	}
	defer release()
	resp, err := s.follow(x, "manual")
	if refused, isRefusal := errors.AsType[refusal](err); isRefusal {
		// The page chose the request, so nobody is advised to grant it.
		return nil, s.deny(recordOf(refused.target), refused.Error())
	}
	return resp, err
}

// notePageAddress records the class of the address from which a hop of the user's page has just come.
func (s *Session) notePageAddress(page policy.Target, class policy.Reach) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held.PrivateOrigin = ""
	if class == policy.Private {
		s.held.PrivateOrigin = page.Origin()
	}
}
