package job

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/grotto-run/grotto/internal/advice"
)

const (
	// pagesAtOnce bounds the requests that a site has from one crawl.
	pagesAtOnce = 2
	// publicInterval is the least time between two requests to a public site. The user's own network needs none.
	publicInterval = 200 * time.Millisecond
	// maxPause is the longest that a crawl waits for a site that asks it to.
	maxPause = time.Minute
	// maxTries bounds the requests for one page, to a site that says it is busy.
	maxTries = 3
	// maxBusyPages is how many pages in a row may use up their tries.
	maxBusyPages = 3
	// spareRequests is how many pages may fail or repeat another, beside one for each page that is wanted.
	spareRequests = 50
	// maxSkipped bounds the list of what was skipped.
	maxSkipped = 200
	// maxKnownBytes bounds the URLs that a crawl remembers, with their links' text. Each counts for urlOverheadBytes more.
	maxKnownBytes    = 32 << 20
	urlOverheadBytes = 256
	maxURLBytes      = 2048
)

// A Limit is what ended a crawl before its pages ran out. As an error, it ends the crawl with what has been read.
type Limit string

// The limits.
const (
	LimitPages    Limit = "max_pages"
	LimitDepth    Limit = "max_depth"
	LimitURLs     Limit = "urls"
	LimitFailures Limit = "failures"
	LimitSiteBusy Limit = "site_busy"
	LimitRobots   Limit = "robots"
	LimitSize     Limit = "size"
	LimitTime     Limit = "time"
	LimitQuota    Limit = "quota"
	LimitCanceled Limit = "canceled"
)

func (l Limit) Error() string { return "the crawl stopped at the limit " + string(l) }

// describeStop says which limit ended the crawl, and what to do about it.
func (c *crawler) describeStop(ctx context.Context) string {
	reader, report := advice.ReaderOf(ctx), c.report
	why := map[Limit]string{
		LimitPages: "it reached its limit on pages; for more, give " +
			reader.Option("max_pages", max(c.pageCount, len(report.URLs))+report.Unread),
		LimitDepth: fmt.Sprintf("links lead past its limit of depth %d; to follow them, give %s",
			c.maxDepth, reader.Option("max_depth", c.maxDepth+1)),
		LimitURLs:     fmt.Sprintf("the URLs that it found passed the limit of %d MiB", maxKnownBytes>>20),
		LimitFailures: fmt.Sprintf("it reached its limit of %d pages that failed or repeated another", c.maxMisses()),
		LimitSiteBusy: fmt.Sprintf("the site stays busy, or asks for a pause past the limit of %v; try later", maxPause),
		LimitRobots:   "robots.txt cannot be read just now, so no link may be followed",
		LimitSize:     "it reached its limit on size",
		LimitTime:     fmt.Sprintf("it reached the server's limit of %v", c.Bounds.Time),
		LimitQuota:    "the account has no more CPU time or memory for now",
		LimitCanceled: "it was interrupted",
	}[report.StoppedBy]
	return fmt.Sprintf("the crawl stopped (pages read: %d, known and unread: %d): %s", c.pageCount, report.Unread, why)
}

func (c *crawler) maxMisses() int { return spareRequests + min(c.maxPages, maxKnownBytes) }

// A pace spaces the requests to one site. It is safe for concurrent use.
type pace struct {
	mu       sync.Mutex
	interval time.Duration
	next     time.Time
}

// wait returns when a request may begin. It fails with [LimitSiteBusy] if that is too far off.
func (p *pace) wait(ctx context.Context) error {
	for {
		left := p.takeTurn()
		if left <= 0 {
			return nil
		}
		if left > maxPause {
			return LimitSiteBusy
		}
		select {
		case <-time.After(left):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// takeTurn takes the next turn if it has come, and otherwise returns the time until it does.
func (p *pace) takeTurn() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	left := time.Until(p.next)
	if left <= 0 {
		p.next = time.Now().Add(p.interval)
	}
	return left
}

// pause holds back every request for a while.
func (p *pace) pause(length time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if until := time.Now().Add(length); until.After(p.next) {
		p.next = until
	}
}
