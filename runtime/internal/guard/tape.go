package guard

import (
	"net/http"
	"time"

	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/internal/tape"
)

// useTape has a call that is recorded or replayed take nothing from the cache, and one that is replayed look up no name.
func (s *Session) useTape(t *tape.Tape) {
	s.tape, s.start.Caching = *t, Caching{}
	if t.Replay != nil {
		s.network = offline{}
	}
}

// Began returns the time that a guest's clock is to start from, or zero for the present.
func (s *Session) Began() time.Time { return s.tape.Began }

// sendOrReplay sends one hop of an exchange. A tape sees it here, before any secret, credential or cookie is put in.
func (s *Scope) sendOrReplay(x *exchange) (*http.Response, error) {
	t := &s.session.tape
	switch {
	case t.Replay != nil:
		return s.replay(x)
	case t.Record != nil:
		resp, err := s.sendAuthenticated(x)
		return t.Record(x.onTape(), resp, err)
	}
	return s.sendAuthenticated(x)
}

// replay judges a hop as if it were to be sent, so that a test fails once its package lacks a permission.
func (s *Scope) replay(x *exchange) (*http.Response, error) {
	x.credential = s.credentialFor(x)
	decision, _, err := s.judge(x)
	if err != nil {
		return nil, err
	}
	class := min(max(policy.GuessReach(x.target.Host), policy.Public), decision.Reach)
	if x.isForPage {
		s.session.notePage(x.target, class)
	}
	return s.session.tape.Replay(x.onTape())
}

func (x *exchange) onTape() tape.Request {
	return tape.Request{Method: x.target.Method, URL: x.target.URL().String(), Header: x.header.Clone(), Body: x.body}
}
