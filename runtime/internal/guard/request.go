package guard

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

// Do sends a request, if the scope allows it. call is the context that the request's
// own was made from. redirect is "follow", "manual" or "error".
//
// The response's body is decompressed, redacted and bounded, and its Request holds
// the last URL. A request whose Response is one of this scope's follows a refresh, and
// is judged as a redirect from there. Errors are [*abi.Error]s, and hold no secret or query.
func (s *Scope) Do(call context.Context, req *http.Request, redirect string) (*http.Response, error) {
	if s.allowance.requests.Add(1) > maxRequests {
		return nil, abi.Errorf(abi.CodeLimitExceeded, "it made more than %d requests", maxRequests)
	}
	x, err := s.refreshed(req)
	if x == nil {
		x, err = s.newExchange(req)
	}
	if err != nil {
		return nil, err
	}
	release, err := s.takeSlot(call, x)
	if err != nil {
		return nil, err
	}
	defer release()
	resp, err := s.run(x, redirect)
	if refused, isRefusal := errors.AsType[refusal](err); isRefusal {
		return nil, s.refuse(refused)
	}
	return resp, err
}

// takeSlot waits until fewer than maxAtOnce of the call's other requests are waiting for their responses.
func (s *Scope) takeSlot(call context.Context, x *exchange) (release func(), err error) {
	s.allowance.makeSlots.Do(func() { s.allowance.slots = make(chan struct{}, maxAtOnce) })
	select {
	case s.allowance.slots <- struct{}{}:
		release = func() { <-s.allowance.slots }
	case <-x.ctx.Done():
		return nil, x.failure(x.ctx.Err(), nil)
	}
	// An ending call cancels its requests one by one, so this one may have been given the slot of another.
	if err := cmp.Or(s.ended(call), x.ctx.Err()); err != nil {
		release()
		return nil, x.failure(err, nil)
	}
	return release, nil
}

// run chooses on whose authority an exchange is made, and makes it.
//
// A header can carry data to a host, and can make that host redirect anywhere. So an exchange
// with a package's own headers has only that package's grant. If that is not enough for the
// user's URL, the URL is fetched on the user's word, without them.
func (s *Scope) run(x *exchange, redirect string) (*http.Response, error) {
	if x.previous != nil {
		return s.follow(x, redirect)
	}
	isPage := s.session.holdings().IsPage(x.target) && len(x.body) == 0
	if !isPage || s.plugin().IsBuiltin || len(x.header) == 0 {
		x.isForPage = isPage
		return s.follow(x, redirect)
	}
	bare := &exchange{ctx: x.ctx, target: x.target, header: http.Header{}, cookies: cookieJars{}, isForPage: true}
	names := x.headerNames()
	resp, err := s.follow(x, redirect)
	refused, isRefusal := errors.AsType[refusal](err)
	if !isRefusal || refused.decision.Secret != "" {
		return resp, err
	}
	resp, err = s.follow(bare, redirect)
	if err == nil {
		s.session.warn(fmt.Sprintf("%s: its own headers (%s) were left off its request for your URL", s.plugin().Name, names))
		s.noteMissing(refused.decision.Lacks)
		record := recordOf(refused.target)
		record.Event, record.Decision, record.Reason = abi.EventDenial, abi.Denied, "its own headers were left off"
		s.Record(record)
	}
	return resp, err
}

// follow sends each hop of an exchange in turn.
func (s *Scope) follow(x *exchange, redirect string) (*http.Response, error) {
	for {
		resp, err := s.sendOrReplay(x)
		if err != nil {
			return nil, err
		}
		sent := &http.Request{Method: x.target.Method, URL: x.target.URL(), Response: x.previous}
		resp.Request = sent.WithContext(context.WithValue(x.ctx, exchangeKey{s}, *x))
		if redirect == "manual" || !isRedirect(resp) {
			return resp, nil
		}
		resp.Body.Close()
		if redirect == "error" {
			return nil, x.failure(errors.New("it redirects"), nil)
		}
		if err := x.redirect(resp, resp.StatusCode, resp.Header.Get("Location")); err != nil {
			return nil, err
		}
	}
}

// decide asks the model about the exchange's next hop, before its address is known.
func (s *Scope) decide(x *exchange) policy.Decision {
	request := policy.Request{Target: x.target, IsForPage: x.isForPage, ScriptsOf: x.scriptsOf, FollowsPublic: x.followsPublic}
	return s.chain.Send(s.session.holdings(), request)
}

// checkAddress fails with a [refusal] if the exchange's next hop may not go to an address of some class.
func (s *Scope) checkAddress(x *exchange, class policy.Reach) error {
	request := policy.Request{
		Target:        x.target,
		IsForPage:     x.isForPage,
		ScriptsOf:     x.scriptsOf,
		FollowsPublic: x.followsPublic,
		Address:       class,
		IsResolved:    true,
	}
	if decision := s.chain.Send(s.session.holdings(), request); !decision.IsAllowed() {
		return refusal{decision, x.target}
	}
	return nil
}

// judge fails if the exchange's next hop may not be sent, whatever its address. It returns the secrets that the hop holds.
func (s *Scope) judge(x *exchange) (policy.Decision, []secretUse, error) {
	decision := s.decide(x)
	uses, misuse := s.findSecrets(x)
	if !decision.IsAllowed() {
		// Both are noted, so that one hint has all that the request needs.
		if refused, isRefusal := errors.AsType[refusal](misuse); isRefusal {
			decision.Lacks = policy.Merge(decision.Lacks, refused.decision.Lacks)
			decision.Secret = refused.decision.Secret
		}
		return decision, nil, refusal{decision, x.target}
	}
	return decision, uses, misuse
}

// send judges and sends one hop of an exchange.
func (s *Scope) send(x *exchange) (*http.Response, error) {
	decision, uses, err := s.judge(x)
	if err != nil {
		return nil, err
	}
	if err := s.session.checkRedirect(x); err != nil {
		return nil, err
	}

	class := policy.Public
	if decision.Reach == policy.Private {
		// A failed lookup is not reported here. The dialler makes its own, and dials only this class.
		found, _ := s.session.network.classify(x.ctx, x.target.Host)
		class = max(found, policy.Public)
		if err := s.checkAddress(x, class); err != nil {
			return nil, err
		}
	}
	site, err := s.siteHeadersFor(x, class)
	if err != nil {
		return nil, err
	}
	secrets, err := s.redactorFor(x)
	if err != nil {
		return nil, err
	}
	secrets = site.redactedBy(secrets)
	req, err := s.build(x, uses, secrets)
	if err != nil {
		return nil, err
	}
	maps.Copy(req.Header, site.header)
	x.cookies.addTo(req, x.target)
	record := recordOf(x.target)
	began := time.Now()
	resp, isUnsent, err := s.roundTrip(x, req, class, secrets != nil)
	if refused := s.refusalOfAddress(x, err); refused != nil {
		return nil, refused
	}

	if x.credential != nil {
		uses = append(uses, secretUse{name: x.credential.Name})
	}
	if isUnsent {
		record.Reason = fromCache
	} else {
		s.recordSecrets(record, append(uses, site.uses()...))
	}
	record.Event, record.BytesOut = abi.EventRequest, int64(len(x.body))
	if err != nil {
		record.Error, record.DurationMs = abi.CodeFetchFailed, time.Since(began).Seconds()*1000
		s.Record(record)
		return nil, x.failure(s.concealProxy(err), secrets)
	}
	// The pool that answered shows the class of the address that was dialled, whatever any lookup says.
	if page := s.session.holdings().Page; x.isForPage || x.target.Origin() == page.Origin() {
		s.session.notePage(x.target, class)
	}
	if x.isForPage {
		s.session.notePageAddress(x.target, class)
	}
	if site.hasCredential {
		s.session.notePage(x.target, policy.Private)
	}
	x.cookies.keep(x.target, resp, secrets != nil || site.hasCredential)
	x.followsPublic = x.followsPublic || class == policy.Public
	return s.receive(resp, &body{scope: s, exchange: *x, secrets: secrets, record: record, began: began})
}

// build returns the request for the exchange's next hop, with its secrets' values in place.
func (s *Scope) build(x *exchange, uses []secretUse, secrets *redactor) (*http.Request, error) {
	content := s.filledBody(x, uses)
	req, err := http.NewRequestWithContext(x.ctx, x.target.Method, "", bytes.NewReader(content))
	if err != nil {
		return nil, x.failure(err, nil)
	}
	req.URL, req.Header = x.target.URL(), s.defaultHeader(x)
	maps.Copy(req.Header, x.header.Clone())
	if secrets != nil {
		s.dropRanges(req)
	}
	if err := s.fillSecrets(req, uses, secrets); err != nil {
		return nil, err
	}
	return req, s.authenticate(x, req, content, secrets)
}

// refusalOfAddress returns a [refusal] if a round trip failed because the model does not allow the host's address.
func (s *Scope) refusalOfAddress(x *exchange, failure error) error {
	if wrongClass, isAddress := errors.AsType[addressError](failure); isAddress {
		return s.checkAddress(x, wrongClass.found)
	}
	_, isLookup := errors.AsType[lookupError](failure)
	if isLookup && x.ctx.Err() == nil && s.chain.ConcealsNames(s.session.holdings(), x.target) {
		return s.checkAddress(x, policy.Nowhere)
	}
	return nil
}

// concealProxy keeps the address of the operator's proxy from a client.
func (s *Scope) concealProxy(failure error) error {
	if _, isProxy := errors.AsType[proxyError](failure); isProxy && s.session.start.Remote {
		return errors.New("the server's proxy cannot be reached")
	}
	return failure
}
