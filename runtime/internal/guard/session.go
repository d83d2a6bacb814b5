package guard

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/memstore"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/internal/tape"
)

// A Start says what a call is about.
type Start struct {
	// URL is the page that the user gave, if any. MayFetch says that the user asked for it to be fetched.
	URL      string
	MayFetch bool
	// Remote says that the URL did not come from the machine's own user.
	Remote bool
	// Link is set if the URL was found, and not given by the user.
	Link *policy.Link
	// CheckRedirect may refuse a URL that the page redirects to, before it is requested. It may be nil.
	CheckRedirect func(url string) error
	// Caching says how the call's page may come from the cache, and be kept there.
	Caching Caching
	// Warn is told of what the guard changed in a request that it let through. It may be nil.
	Warn func(text string)
	// DryRun, if set, makes this a dry run.
	DryRun *DryRun
}

// A Session is one call, with all the calls that it leads to. It is safe for concurrent use.
type Session struct {
	guard   *Guard
	ctx     context.Context
	start   Start
	network network
	store   abi.Store
	// tape is zero unless the call is recorded or replayed.
	tape tape.Tape
	// judging admits one goroutine at a time to looking up the user's page.
	judging sync.Mutex

	mu   sync.Mutex
	held policy.Holdings
	// isPageJudged is set once it is known whether the user's page is private.
	isPageJudged bool
	shortfalls   []*Shortfall
	warnings     []string
	trail        cacheTrail
}

// Begin starts a call. Its records are audited under ctx. It fails only for a malformed URL.
func (g *Guard) Begin(ctx context.Context, start Start) (*Session, error) {
	session := &Session{guard: g, ctx: ctx, start: start, network: g.internet, store: g.options.Store}
	if start.DryRun != nil {
		session.network, session.store = offline{start.DryRun.Answer}, new(memstore.Store)
	} else if t := tape.From(ctx); t != nil {
		session.useTape(t)
	}
	session.held.IsRemote = start.Remote
	session.held.Link = start.Link
	if start.URL == "" {
		return session, nil
	}
	page, err := policy.ParseTarget(http.MethodGet, start.URL, "")
	session.held.Page, session.held.MayFetchPage = page, start.MayFetch
	return session, err
}

// holdings returns what the call holds now.
func (s *Session) holdings() policy.Holdings {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.held
}

// notePage records the class of an address at which the user's page, or one that it redirects to, was found.
func (s *Session) notePage(page policy.Target, class policy.Reach) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isPageJudged = true
	isNoted := func(other policy.Target) bool { return other.Origin() == page.Origin() }
	if class != policy.Public && !slices.ContainsFunc(s.held.PrivatePages, isNoted) {
		s.held.PrivatePages = append(slices.Clip(s.held.PrivatePages), page)
	}
}

// judgePage finds out whether the user's page is private, unless dialling it has already shown that.
// A page whose host cannot be looked up, or may not be, counts as private.
func (s *Session) judgePage(ctx context.Context) {
	s.judging.Lock()
	defer s.judging.Unlock()
	s.mu.Lock()
	page, isJudged := s.held.Page, s.isPageJudged
	s.mu.Unlock()
	if isJudged {
		return
	}
	class := policy.Nowhere
	if s.guard.Model.Ceiling().Reach(page) != policy.Nowhere {
		class, _ = s.network.classify(ctx, page.Host)
	}
	s.notePage(page, class)
}

// warn passes on each of the first few warnings once.
func (s *Session) warn(text string) {
	s.mu.Lock()
	isNew := len(s.warnings) < maxAdvice && !slices.Contains(s.warnings, text)
	if isNew {
		s.warnings = append(s.warnings, text)
	}
	s.mu.Unlock()
	if isNew && s.start.Warn != nil {
		s.start.Warn(text)
	}
}
