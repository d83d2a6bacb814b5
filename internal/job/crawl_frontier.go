package job

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/grotto-run/grotto/internal/content/rank"
	"github.com/grotto-run/grotto/internal/content/site"
)

const (
	// maxCandidateTextBytes bounds what is kept of all that the links to one page say.
	maxCandidateTextBytes = 4096
	// maxRanked bounds the candidates that are scored for a question again. The rest have lost once.
	maxRanked = 2000
	// eagerRankings is how many pages are each chosen by a fresh ranking. After that, one serves for as many again.
	eagerRankings = 16
)

// A candidate is a page that a crawl knows of.
type candidate struct {
	address site.Address
	// text is what the links to it say. It is kept only for a question.
	text  string
	depth int
	// finder names the package's plugin that gave its URL, if one did.
	finder string
	state  candidateState
	// isGuess says that nothing led to it, so that it is no loss if it is not there.
	isGuess bool
	// isPreferred puts it before all others, and score is its match to the question.
	isPreferred bool
	score       float64
}

type candidateState int

const (
	waiting candidateState = iota
	// A candidate is taken when it is requested, or when another redirects to it.
	taken
	wasRead
	dropped
)

// A frontier holds the pages that a crawl knows of, each once. Only the crawl's
// own goroutine may use it, but for [frontier.claim].
type frontier struct {
	mu sync.Mutex
	// places has every candidate by its key, and found has those that may be read, in the order in which they were found.
	places map[string]*candidate
	found  []*candidate
	// queue has those that wait, in the order in which to read them. It may have others too.
	queue      []*candidate
	isUnsorted bool
	bytes      int
	popCount   int
	// limit is the first that kept a page out.
	limit Limit
}

// remember reports whether there was room for another candidate. The caller holds the lock.
func (f *frontier) remember(c *candidate) bool {
	key := c.address.Key()
	f.bytes += urlOverheadBytes + 3*len(key) + len(c.text)
	if f.bytes > maxKnownBytes {
		return false
	}
	f.places[key] = c
	return true
}

// add queues a page that is not known, after all that are no deeper.
func (f *frontier) add(c candidate) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.places[c.address.Key()] != nil {
		return // A redirect has just claimed it.
	}
	if !f.remember(&c) {
		f.limit = LimitURLs
		return
	}
	f.found = append(f.found, &c)
	f.queue = append(f.queue, &c)
	// Only a site's own lists come out of turn, and they come together.
	f.isUnsorted = f.isUnsorted || len(f.queue) > 1 && f.queue[len(f.queue)-2].depth > c.depth
}

// addRead notes the first page.
func (f *frontier) addRead(address site.Address) {
	f.add(candidate{address: address, state: wasRead})
}

// prefer has a folder's own page read next, since that most often lists the others.
func (f *frontier) prefer(folder site.Address, robots site.Robots) {
	if robots.Allows(folder) {
		f.add(candidate{address: folder, depth: 1, isGuess: true})
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if c := f.places[folder.Key()]; c != nil {
		c.isPreferred = true
	}
}

// meetAgain reports whether a page is known, and if so adds to what is known of it.
func (f *frontier) meetAgain(c candidate) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	known := f.places[c.address.Key()]
	if known == nil || known.state != waiting {
		return known != nil
	}
	hasRoom := len(known.text)+len(c.text) <= maxCandidateTextBytes && f.bytes < maxKnownBytes
	if hasRoom && !strings.Contains(known.text, c.text) {
		known.text += c.text
		f.bytes += len(c.text)
	}
	// The site's own word for a page needs no plugin's grant. Its spelling replaces the plugin's.
	if known.finder != "" && c.finder == "" {
		known.address, known.finder = c.address, ""
	}
	f.isUnsorted = f.isUnsorted || c.depth < known.depth
	known.depth = min(known.depth, c.depth)
	return true
}

// claim takes a page that another redirects to, and reports whether it was still to be read.
func (f *frontier) claim(address site.Address) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	known := f.places[address.Key()]
	if known == nil {
		f.remember(&candidate{state: wasRead, address: address})
		return true
	}
	if known.state != waiting {
		return false
	}
	// It is read under the other's name, so a map does not list both.
	known.state = dropped
	return true
}

func (f *frontier) markRead(address site.Address) { f.mark(address, wasRead) }

// drop notes a page that will not be read.
func (f *frontier) drop(address site.Address) { f.mark(address, dropped) }

func (f *frontier) mark(address site.Address, state candidateState) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if known := f.places[address.Key()]; known != nil {
		known.state = state
	} else {
		f.remember(&candidate{address: address, state: state})
	}
}

// head returns the next candidate, or nil. The caller holds the lock.
func (f *frontier) head() *candidate {
	if f.isUnsorted {
		f.sort()
	}
	for len(f.queue) > 0 && f.queue[0].state != waiting {
		f.queue = f.queue[1:]
	}
	if len(f.queue) == 0 {
		return nil
	}
	return f.queue[0]
}

func (f *frontier) sort() {
	f.isUnsorted = false
	slices.SortStableFunc(f.queue, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.depth, b.depth))
	})
}

// hasWithin reports whether the next page is at most so deep.
func (f *frontier) hasWithin(depth int) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	next := f.head()
	return next != nil && next.depth <= depth
}

func (f *frontier) pop() (next candidate, isFound bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	head := f.head()
	if head == nil {
		return next, false
	}
	f.popCount++
	head.state = taken
	next, head.text = *head, ""
	return next, true
}

// rank puts first the pages whose links and URLs best match a question, unless there is room to read them all.
func (f *frontier) rank(question string, room int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.queue) <= room || f.popCount >= eagerRankings && f.popCount%eagerRankings != 0 {
		return
	}
	ranked := slices.DeleteFunc(slices.Clone(f.queue), func(c *candidate) bool { return c.state != waiting })
	if f.popCount > 0 && len(ranked) > maxRanked {
		// The best so far are at the start of the queue, and those not yet scored are at its end.
		ranked = slices.Delete(ranked, maxRanked/2, len(ranked)-maxRanked/2)
	}
	documents := func(yield func([]rank.Field) bool) {
		for _, c := range ranked {
			location, _ := url.PathUnescape(strings.TrimPrefix(c.address.String(), c.address.Origin()))
			if !yield([]rank.Field{{Text: c.text, Weight: 1}, {Text: location, Weight: 2}}) {
				return
			}
		}
	}
	for i, score := range rank.Scores(question+" "+splitCamelCase(question), documents, "") {
		ranked[i].score = score
		if ranked[i].isPreferred {
			ranked[i].score = math.MaxFloat64
		}
	}
	f.isUnsorted = true
}

// splitCamelCase spells ThreadPool as Thread Pool, since an index says what a page is about in plain words.
func splitCamelCase(text string) string {
	var split strings.Builder
	previous := ' '
	for _, char := range text[:min(len(text), rank.MaxQueryBytes)] {
		if unicode.IsLower(previous) && unicode.IsUpper(char) {
			split.WriteByte(' ')
		}
		split.WriteRune(char)
		previous = char
	}
	return split.String()
}

func (f *frontier) countKnown() int { return len(f.found) }

func (f *frontier) countUnread() (count int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range f.found {
		if c.state == waiting || c.state == taken {
			count++
		}
	}
	return count
}

// list returns the first URLs that are not known to be bad, and how many more there are.
func (f *frontier) list(most int) (urls []string, more int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range f.found {
		if c.state != dropped {
			urls = append(urls, c.address.String())
		}
	}
	return urls[:min(most, len(urls))], max(0, len(urls)-most)
}
