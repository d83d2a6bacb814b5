package guard

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime/internal/pagecache"
)

// Caching says how a call uses the cache. The zero value has none.
type Caching struct {
	Cache pagecache.Cache
	// TakesRecent takes a recent copy whatever its site says, and Refreshes takes no copy at all.
	TakesRecent, Refreshes bool
}

// A Trail is what a call's requests have shown of the page that it fetched.
type Trail struct {
	// IsPublic says that anyone could have fetched the same, so that it may be kept on the disk.
	IsPublic bool
	// IsNoStore says that the site forbids caches to keep it.
	IsNoStore bool
	// IsCached says that its body came from the cache.
	IsCached bool
	// FetchedAt is when its site last vouched for it. It is zero if no built-in asked the site.
	FetchedAt time.Time
}

// A cacheTrail is what a session notes for the cache. The session's lock guards it.
type cacheTrail struct {
	Trail
	isPersonal bool
	// responses are whole, and wait for the fetch to succeed.
	responses map[pagecache.Key]pagecache.Entry
}

// A storedHead is the head of a cached response.
type storedHead struct {
	Status int         `json:"status"`
	Header http.Header `json:"header"`
}

// KeepResponses stores the responses for a page that has been read, and returns what they showed.
// Those of a fetch that fails are not kept, so that a challenge or a fault is not served again.
func (s *Session) KeepResponses() Trail {
	s.mu.Lock()
	trail, responses := s.trail.Trail, s.trail.responses
	trail.IsPublic = !trail.FetchedAt.IsZero() && !trail.IsNoStore && !s.trail.isPersonal && len(s.held.PrivatePages) == 0
	s.trail.responses = nil
	s.mu.Unlock()
	for key, entry := range responses {
		s.start.Caching.Cache.Put(pagecache.Responses, key, entry, trail.IsPublic)
	}
	return trail
}

func (s *Session) noteForCache(change func(*cacheTrail)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.trail)
}

// roundTrip answers one hop, which has been allowed to go to an address of some class.
// isUnsent says that the cache answered it, and the site was not asked.
func (s *Scope) roundTrip(x *exchange, req *http.Request, class policy.Reach, carriesSecret bool) (
	resp *http.Response, isUnsent bool, err error,
) {
	session := s.session
	request := policy.Request{Target: x.target, IsForPage: x.isForPage, Address: class, IsResolved: true}
	isPersonal := s.chain.KeepsOffDisk(request, carriesSecret)
	session.noteForCache(func(trail *cacheTrail) { trail.isPersonal = trail.isPersonal || isPersonal })
	if !s.chain.MayUseCache(request) || !session.start.Caching.Cache.Keeps(!isPersonal) {
		resp, err = session.network.roundTrip(req, class)
		// What a page's scripts fetch becomes part of the page.
		if err == nil && (x.isForPage || x.scriptsOf != "") {
			session.noteForCache(func(trail *cacheTrail) { trail.noteAnswer(resp.Header) })
		}
		return resp, false, err
	}

	// The key has the class, so a private answer never serves a request that may only be public.
	// It has every header too, which is all that Vary can name.
	hop := cachedHop{session: session, req: req, class: class, requestedAt: time.Now()}
	hop.key = pagecache.KeyOf(fmt.Append(nil, class, " ", req.URL, " ", req.Header))
	return hop.answer()
}

func (t *cacheTrail) noteAnswer(header http.Header) {
	t.IsNoStore = t.IsNoStore || pagecache.IsNoStore(header)
}

// A cachedHop is a request that the cache may answer.
type cachedHop struct {
	session     *Session
	req         *http.Request
	class       policy.Reach
	key         pagecache.Key
	requestedAt time.Time
}

func (h cachedHop) answer() (resp *http.Response, isUnsent bool, err error) {
	caching := h.session.start.Caching
	var stored storedHead
	entry, isStored := caching.Cache.Get(pagecache.Responses, h.key)
	isStored = isStored && !caching.Refreshes && json.Unmarshal(entry.Head, &stored, jsontext.AllowInvalidUTF8(true)) == nil
	isFresh := pagecache.IsFresh(stored.Header, entry.FetchedAt, h.requestedAt)
	if isStored && (isFresh || caching.TakesRecent && entry.IsRecent()) {
		h.note(stored.Header, entry.FetchedAt, true)
		return stored.response(entry.Body), true, nil
	}

	isConditional := isStored && h.addConditions(stored)
	if caching.Refreshes {
		h.req.Header.Set("Cache-Control", "no-cache")
	}
	if resp, err = h.session.network.roundTrip(h.req, h.class); err != nil {
		return nil, false, err
	}
	if isConditional && resp.StatusCode == http.StatusNotModified {
		resp.Body.Close()
		stored.update(resp.Header)
		h.note(stored.Header, h.requestedAt, true)
		h.keep(stored, entry.Body)
		return stored.response(entry.Body), false, nil
	}
	caching.Cache.Delete(pagecache.Responses, h.key)
	h.note(resp.Header, h.requestedAt, false)
	h.keepWhenWhole(resp)
	return resp, false, nil
}

// addConditions asks the site to answer in full only if a stored response is out of date. It reports whether it could.
func (h cachedHop) addConditions(stored storedHead) (isConditional bool) {
	if stored.Status != http.StatusOK || !pagecache.IsReusable(stored.Header) {
		return false
	}
	for validator, condition := range map[string]string{"Etag": "If-None-Match", "Last-Modified": "If-Modified-Since"} {
		if value := stored.Header.Get(validator); value != "" {
			h.req.Header.Set(condition, value)
			isConditional = true
		}
	}
	return isConditional
}

// note records the page's latest hop.
func (h cachedHop) note(header http.Header, fetchedAt time.Time, isCached bool) {
	h.session.noteForCache(func(trail *cacheTrail) {
		trail.noteAnswer(header)
		trail.IsCached, trail.FetchedAt = isCached, fetchedAt
	})
}

// keepWhenWhole has a page kept once all of its body has been read, and a redirect at once.
func (h cachedHop) keepWhenWhole(resp *http.Response) {
	head := storedHead{resp.StatusCode, resp.Header.Clone()}
	switch {
	case isRedirect(resp):
		// One that sets a cookie is the first step of a visit, and must be made again.
		if head.Header.Get("Set-Cookie") == "" {
			head.Header.Del("Content-Length")
			head.Header.Del("Content-Encoding")
			h.keep(head, "")
		}
	case resp.StatusCode == http.StatusOK:
		keep := func(body string) { h.keep(head, body) }
		resp.Body = &recordedBody{ReadCloser: resp.Body, length: resp.ContentLength, keep: keep}
	}
}

func (h cachedHop) keep(head storedHead, body string) {
	head.Header = head.Header.Clone()
	head.Header.Del("Set-Cookie")
	encoded, err := json.Marshal(head, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return
	}
	h.session.noteForCache(func(trail *cacheTrail) {
		if trail.responses == nil {
			trail.responses = map[pagecache.Key]pagecache.Entry{}
		}
		trail.responses[h.key] = pagecache.Entry{URL: h.req.URL.String(), FetchedAt: h.requestedAt, Head: encoded, Body: body}
	})
}

func (s storedHead) response(body string) *http.Response {
	return &http.Response{
		Status: fmt.Sprint(s.Status, " ", http.StatusText(s.Status)), StatusCode: s.Status, Header: s.Header,
		ContentLength: int64(len(body)), Body: io.NopCloser(strings.NewReader(body)),
	}
}

// update takes in the headers of a 304, but for those that describe the stored body.
func (s storedHead) update(header http.Header) {
	s.Header.Del("Age")
	s.Header.Del("Date")
	for _, name := range []string{"Content-Length", "Content-Encoding", "Content-Type"} {
		header.Del(name)
	}
	maps.Copy(s.Header, header)
}

// A recordedBody gives keep its bytes as they came, once it has them all.
type recordedBody struct {
	io.ReadCloser
	// length is the one that was declared, or -1. A decoder may stop at its last byte, and not read on to the end.
	length int64
	data   bytes.Buffer
	// keep is nil once it has been called, or the body has proved too large.
	keep func(string)
}

func (b *recordedBody) Read(buffer []byte) (int, error) {
	size, err := b.ReadCloser.Read(buffer)
	if b.keep == nil {
		return size, err
	}
	b.data.Write(buffer[:size])
	isWhole := errors.Is(err, io.EOF) || int64(b.data.Len()) == b.length
	if isWhole {
		b.keep(b.data.String())
	}
	if isWhole || b.data.Len() > pagecache.MaxBodyBytes {
		b.keep, b.data = nil, bytes.Buffer{}
	}
	return size, err
}

// fromCache is the reason in the record of a request that was not sent.
const fromCache = "answered from the cache"

// RecordCachedPage audits the reading of the call's page from the cache, in place of a request for it.
func (s *Scope) RecordCachedPage() {
	record := recordOf(s.session.holdings().Page)
	record.Event, record.Reason = abi.EventRequest, fromCache
	s.Record(record)
}

// Cache returns the cache that the call may use.
func (s *Session) Cache() pagecache.Cache { return s.start.Caching.Cache }
