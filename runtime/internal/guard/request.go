package guard

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

const userAgent = "grotto (+https://github.com/grotto-run/grotto)"

// An exchange is a request, as it stands after the redirects so far. It holds placeholders, never values.
type exchange struct {
	ctx    context.Context
	target policy.Target
	header http.Header
	body   []byte
	echoes *redactor
	// forPage is set for a request of the user's own URL.
	forPage bool
	// wasPublic is set once a public address has answered.
	wasPublic bool
}

// Do sends a request, if the scope allows it. call is the context that the
// request's own was made from. redirect is "follow", "manual" or "error". The
// response's body is decompressed, redacted and bounded, and its Request holds
// the last URL. Errors are [*abi.Error]s, and hold no secret or query.
func (s *Scope) Do(call context.Context, req *http.Request, redirect string) (*http.Response, error) {
	if s.allowance.requests.Add(1) > maxRequests {
		return nil, abi.Errorf(abi.CodeLimitExceeded, "it made more than %d requests", maxRequests)
	}
	x, err := s.prepare(req)
	if err != nil {
		return nil, err
	}
	s.allowance.once.Do(func() { s.allowance.slots = make(chan struct{}, maxAtOnce) })
	select {
	case s.allowance.slots <- struct{}{}:
		defer func() { <-s.allowance.slots }()
	case <-x.ctx.Done():
		return nil, x.failure(x.ctx.Err())
	}
	// An ending call cancels its requests one by one, so this one may have been given the slot of another.
	if err := cmp.Or(s.ended(call), x.ctx.Err()); err != nil {
		return nil, x.failure(err)
	}
	var previous *http.Response
	for hops := 0; ; hops++ {
		resp, err := s.send(x)
		if err != nil {
			return nil, err
		}
		resp.Request = &http.Request{Method: x.target.Method, URL: x.target.URL(), Response: previous}
		location := resp.Header.Get("Location")
		if location == "" || redirect == "manual" || !slices.Contains([]int{301, 302, 303, 307, 308}, resp.StatusCode) {
			return resp, nil
		}
		resp.Body.Close()
		if redirect == "error" {
			return nil, x.failure(errors.New("it redirects"))
		} else if hops == maxRedirects {
			return nil, abi.Errorf(abi.CodeLimitExceeded, "%s redirects more than %d times", x.target.Origin(), maxRedirects)
		} else if err := x.redirect(resp.StatusCode, location); err != nil {
			return nil, err
		}
		previous = resp
	}
}

func (s *Scope) prepare(req *http.Request) (*exchange, error) {
	target, err := policy.ParseTarget(strings.ToUpper(cmp.Or(req.Method, http.MethodGet)), req.URL.String(), "")
	if err != nil {
		return nil, s.deny(abi.Record{}, err.Error())
	}
	x := &exchange{ctx: req.Context(), target: target, header: http.Header{}, echoes: s.redactor()}
	if target.Method == http.MethodConnect || target.Method == http.MethodTrace || len(target.Method) > 32 {
		target.Method = target.Method[:min(32, len(target.Method))]
		return nil, s.deny(recordOf(target), "that method is never allowed")
	}
	for name, values := range req.Header {
		switch name = http.CanonicalHeaderKey(name); {
		case name == "Content-Length", name == "Connection" && slices.Contains([]string{"close", "keep-alive"}, strings.ToLower(strings.Join(values, ""))):
		case policy.IsReservedHeader(name):
			return nil, s.deny(recordOf(target), "a plugin may not set the header "+name[:min(64, len(name))])
		default:
			x.header[name] = append(x.header[name], values...)
		}
	}
	// Only what we can decompress can be counted and redacted.
	x.header.Set("Accept-Encoding", "gzip, deflate")
	x.header.Set("User-Agent", cmp.Or(x.header.Get("User-Agent"), userAgent))
	x.header.Set("Accept", cmp.Or(x.header.Get("Accept"), "*/*"))
	if req.Body != nil {
		if x.body, err = io.ReadAll(req.Body); err != nil {
			return nil, x.failure(err)
		}
	}
	x.forPage = target == s.session.page && len(x.body) == 0
	return x, nil
}

// send judges and sends one hop of an exchange.
func (s *Scope) send(x *exchange) (*http.Response, error) {
	guard, target := s.session.guard, x.target
	reach, err := s.judge(x)
	if err != nil && s.session.start.Learn == nil {
		return nil, err
	}
	header, query, used, misplaced := s.fill(x)
	if s.session.start.Learn != nil {
		return nil, s.deny(recordOf(target), "there is no network while grotto learns what it needs")
	} else if misplaced != nil {
		return nil, misplaced
	}
	class := policy.Public
	if reach == policy.Private && !x.wasPublic && guard.isPrivate(x.ctx, target.Host) {
		class = policy.Private
	}
	req, err := http.NewRequestWithContext(x.ctx, target.Method, "", bytes.NewReader(x.body))
	if err != nil {
		return nil, x.failure(err)
	}
	req.URL, req.Header = target.URL(), header
	req.URL.RawQuery = query

	record, began := recordOf(target), time.Now()
	resp, err := guard.roundTrip(req, class)
	if refused, ok := errors.AsType[addressError](err); ok {
		return nil, s.denyAddress(x, refused.needs)
	}
	for _, name := range used {
		use := record
		use.Event, use.Secret = abi.EventSecret, name
		s.Record(use)
	}
	record.Event, record.BytesOut = abi.EventRequest, int64(len(x.body))
	if err != nil {
		record.Error, record.DurationMs = abi.CodeFetchFailed, time.Since(began).Seconds()*1000
		s.Record(record)
		return nil, x.failure(err)
	}
	x.wasPublic = x.wasPublic || class == policy.Public
	s.receive(resp, *x, record, began)
	return resp, nil
}

// judge returns how far a hop may go, before any name is resolved.
func (s *Scope) judge(x *exchange) (policy.Reach, error) {
	target, guard := x.target, s.session.guard
	needs := guessReach(target.Host)
	if s.actor.Kind == abi.KindExtractor {
		return 0, s.deny(recordOf(target), "an extractor has no network")
	} else if needs == policy.Nowhere {
		return 0, s.denyAddress(x, needs)
	}
	ceiling := guard.ceiling.Reach(target)
	if ceiling == policy.Nowhere {
		return 0, s.deny(recordOf(target), "the administrator's policy does not allow it")
	}
	granted := policy.Intersection{s.actor.own()}
	for _, caller := range s.narrowers {
		granted = append(granted, caller.own())
	}
	reach := granted.Reach(target)
	if x.forPage {
		// The page's reach is the user's, but a private one goes to no package that could send it on.
		mayBePrivate := !s.session.start.Remote || guard.remoteLAN.ListsHost(target)
		if reach = max(reach, policy.Public); mayBePrivate && (!s.actor.canSendOut() || s.actor.own().ListsHost(target)) {
			reach = policy.Private
		}
	}
	if reach == policy.Nowhere {
		s.learnReach(target, needs)
		if s.actor.own().Reach(target) == policy.Nowhere {
			return 0, s.deny(recordOf(target), "it is not granted")
		}
		if len(s.actor.Grant.Permissions.Secrets) > 0 {
			s.learnCalls()
		}
		return 0, s.deny(recordOf(target), "it is not granted to the caller, and a call lends nothing")
	}
	return min(reach, ceiling), nil
}

// denyAddress refuses a hop for the address of its host.
func (s *Scope) denyAddress(x *exchange, needs policy.Reach) error {
	record := recordOf(x.target)
	switch {
	case needs != policy.Private:
		return s.deny(record, "link-local, metadata and reserved addresses are never reached")
	case x.wasPublic:
		return s.deny(record, "a public URL may not redirect to a private address")
	case s.session.guard.ceiling.Reach(x.target) < needs:
		return s.deny(record, "the administrator's policy allows no such private address")
	case x.forPage && s.session.start.Remote && !s.session.guard.remoteLAN.ListsHost(x.target):
		return s.deny(record, "the address is private").WithHint(`to let clients fetch it, add %q to "lan" in the config`, x.target.Origin())
	}
	s.learnReach(x.target, needs)
	return s.deny(record, "the address is private, and needs a lan rule")
}

// redirect makes the exchange's next request, as the Fetch standard does.
func (x *exchange) redirect(status int, location string) error {
	method := x.target.Method
	if status == http.StatusSeeOther && method != http.MethodHead || status <= http.StatusFound && method == http.MethodPost {
		method, x.body = http.MethodGet, nil
		x.header.Del("Content-Type")
	}
	next, err := policy.ParseTarget(method, location, x.target.URL().String())
	if err != nil {
		return abi.Errorf(abi.CodePermissionDenied, "%s redirects to an %w", x.target.Origin(), err)
	}
	if next.Origin() != x.target.Origin() {
		// Any other header may be a credential.
		for name, values := range x.header {
			harmless := strings.HasPrefix(name, "Accept") || slices.Contains([]string{"User-Agent", "Content-Type", "Range"}, name)
			if !harmless || strings.Contains(strings.Join(values, ""), placeholderPrefix) {
				delete(x.header, name)
			}
		}
	}
	x.target = next
	return nil
}

// failure describes an error of the network, without a secret that it may quote.
func (x *exchange) failure(cause error) *abi.Error {
	failure := abi.Errorf(abi.CodeFetchFailed, "%s %s: %.300s", x.target.Method, x.target.Origin(), x.echoes.text(cause.Error()))
	failure.Hint, failure.Err = certificateHint(cause), cause
	return failure
}
