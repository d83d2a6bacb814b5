package job

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/page"
	"github.com/grotto-run/grotto/internal/content/results"
	"github.com/grotto-run/grotto/internal/content/site"
	"github.com/grotto-run/grotto/internal/policy"
)

// maxMessageRunes bounds what is said of a skipped page.
const maxMessageRunes = 300

// A crawler is one crawl. One goroutine runs it, and others only fetch its pages.
type crawler struct {
	*Runner
	crawlPlan
	frontier frontier
	pace     pace
	report   CrawlReport

	// These are set by the time the first page has been read, and do not change after that.
	scope  site.Scope
	robots site.Robots
	// privateSite is the user's URL, if its host has answered from a private address.
	privateSite string

	// followsLinks is unset if the site's own lists are all that is read. hasListings is set once those have been.
	followsLinks, hasListings bool
	pageCount, missCount      int
	// busyCount is of the pages that the site has been too busy to give, since it last gave one.
	busyCount int
	// contents has the hash of each page that was read.
	contents map[[sha256.Size]byte]bool
	// privatePages are those that the engine found to be private, one for each origin.
	privatePages map[string]string
}

func (r *Runner) newCrawler(plan crawlPlan) *crawler {
	return &crawler{
		Runner: r, crawlPlan: plan, frontier: frontier{places: map[string]*candidate{}}, followsLinks: true,
		report:   CrawlReport{Skipped: []Skipped{}},
		contents: map[[sha256.Size]byte]bool{}, privatePages: map[string]string{},
	}
}

// run gives each page to take, which may end the crawl with a [Limit].
func (c *crawler) run(ctx context.Context, take func(visit) error) error {
	if c.Bounds.Time > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.Bounds.Time, LimitTime)
		defer cancel()
	}
	first, err := c.begin(ctx)
	if first.page == nil {
		return c.explainFailureToBegin(ctx, err)
	}
	if takeErr := c.accept(first, take); takeErr != nil || err == nil {
		err = takeErr
	}
	if err == nil {
		err = c.readRest(ctx, first, take)
	}

	limit, isLimit := errors.AsType[Limit](err)
	switch {
	case err != nil && ctx.Err() != nil:
		limit, _ = errors.AsType[Limit](context.Cause(ctx))
		limit = cmp.Or(limit, LimitCanceled)
	case err != nil && !isLimit:
		return err
	}
	c.report.StoppedBy = cmp.Or(limit, c.frontier.limit)
	c.report.Unread = c.frontier.countUnread()
	if c.strategy == StrategyMap {
		c.report.URLs, c.report.Unread = c.frontier.list(c.maxURLs)
		if c.report.Unread > 0 {
			c.report.StoppedBy = LimitPages
		}
	}
	return nil
}

func (c *crawler) explainFailureToBegin(ctx context.Context, err error) error {
	switch {
	case errors.Is(context.Cause(ctx), LimitTime):
		return abi.Errorf(abi.CodeTimeout, "no page was read within the server's limit of %v", c.Bounds.Time)
	case ctx.Err() != nil:
		return abi.Errorf(abi.CodeCanceled, "the crawl was interrupted before its first page")
	case errors.Is(err, LimitSiteBusy):
		return abi.Errorf(abi.CodeFetchFailed, "the site is busy, or asks for a pause of more than %v", maxPause).
			WithHint("try again later")
	}
	return err
}

// begin reads robots.txt and the first page, and settles the scope. With a page, its error is a [Limit].
func (c *crawler) begin(ctx context.Context) (visit, error) {
	start, err := site.Parse(c.start)
	if err != nil {
		return visit{}, err
	}
	// Until the site has answered, its address may be private: the user named it.
	c.privateSite = c.start
	robotsErr := c.readRobots(ctx, start)
	// A question's first page is fetched as any page that the user names. Only the rest are crawled.
	if c.question == "" {
		if robotsErr != nil {
			return visit{}, robotsErr
		}
		if !c.robots.Allows(start) {
			const forbidden = "the site's robots.txt does not allow a crawl of %.200s"
			return visit{}, abi.Errorf(abi.CodePermissionDenied, forbidden, start.Path).WithHint("fetch reads a single page")
		}
	}
	first := c.visit(ctx, candidate{address: start}, nil)
	if first.err != nil {
		return visit{}, first.err
	}
	if final, err := site.Parse(first.page.URL); err == nil && final.Target != start.Target {
		first.address = final
	}
	if !policy.IsSameSite(start.Target, first.address.Target) {
		robotsErr = c.readRobots(ctx, first.address)
	}
	err = c.Compute(ctx, func() error {
		var links []site.Address
		for _, link := range first.links {
			if address, err := site.Parse(link.URL); err == nil {
				links = append(links, address)
			}
		}
		c.scope = site.ScopeOf(first.address, links)
		return nil
	})
	c.frontier.addRead(first.address)
	if robotsErr != nil {
		return first, LimitRobots
	}
	return first, err
}

// readRest reads the pages after the first, a few at a time, and takes them in the order in which they were chosen.
func (c *crawler) readRest(ctx context.Context, first visit, take func(visit) error) error {
	ctx, cancel := context.WithCancel(ctx)
	var pending []chan visit
	defer func() {
		cancel()
		for _, result := range pending {
			<-result
		}
	}()
	if err := c.seed(ctx, first); err != nil {
		return err
	}
	for {
		for len(pending) < c.width() && c.pageCount+len(pending) < c.maxPages {
			next, isFound, err := c.choose(ctx)
			if err != nil {
				return err
			}
			if !isFound {
				break
			}
			result := make(chan visit, 1)
			go func() { result <- c.visit(ctx, next, c.linkFor(next)) }()
			pending = append(pending, result)
		}
		if len(pending) == 0 {
			return c.finish()
		}
		read := <-pending[0]
		pending = pending[1:]
		if err := cmp.Or(ctx.Err(), c.consider(ctx, read, take)); err != nil {
			return err
		}
	}
}

func (c *crawler) width() int {
	if c.robots.Delay > 0 {
		return 1
	}
	return pagesAtOnce
}

// seed queues what the first page leads to, and the site's own lists if those come before any other page.
func (c *crawler) seed(ctx context.Context, first visit) error {
	if c.strategy == StrategySitemap {
		if err := c.readListings(ctx); err != nil {
			return err
		}
		c.followsLinks = c.frontier.countUnread() == 0
	}
	if err := c.follow(ctx, first); err != nil {
		return err
	}
	if c.question != "" {
		c.frontier.prefer(c.scope.Folder, c.robots)
	}
	if c.question != "" || c.strategy == StrategyMap {
		return c.readListings(ctx)
	}
	return nil
}

// choose takes the next page to read from the frontier, if there is one.
func (c *crawler) choose(ctx context.Context) (next candidate, isFound bool, err error) {
	if c.Bounds.CheckQuota != nil && c.Bounds.CheckQuota() != nil {
		return next, false, LimitQuota
	}
	if c.strategy == StrategyMap && (c.frontier.countKnown() >= c.maxURLs || !c.frontier.hasWithin(c.maxDepth-1)) {
		return next, false, nil
	}
	// A sitemap can be large, so it is read only once the first page's own links have been.
	if !c.frontier.hasWithin(1) {
		if err := c.readListings(ctx); err != nil {
			return next, false, err
		}
	}
	if c.question != "" {
		err = c.Compute(ctx, func() error {
			c.frontier.rank(c.question, c.maxPages-c.pageCount)
			return nil
		})
	}
	next, isFound = c.frontier.pop()
	return next, isFound, err
}

// finish returns the limit, if any, for a crawl that has no more pages under way.
func (c *crawler) finish() error {
	if c.pageCount == c.maxPages && c.frontier.countUnread() > 0 {
		return LimitPages
	}
	return nil
}

// consider takes a page or skips it, and queues its links.
func (c *crawler) consider(ctx context.Context, read visit, take func(visit) error) error {
	if read.err == nil {
		read.err = c.accept(read, take)
		// A page that repeats another may still have other links.
		isRepeat := read.err != nil && abi.AsError(read.err).Code == SkipDuplicate
		if read.err != nil && !isRepeat {
			return read.err
		}
		if err := c.follow(ctx, read); err != nil || !isRepeat {
			return err
		}
	}
	if _, isLimit := errors.AsType[Limit](read.err); isLimit || ctx.Err() != nil {
		return read.err
	}
	if abi.AsError(read.err).Code == abi.CodeOverloaded {
		return LimitQuota
	}
	c.frontier.drop(read.address)
	if !read.isGuess {
		c.skip(read.address.String(), read.err)
	}
	c.missCount++
	if _, isBusy := pauseAskedBy(read.err); isBusy {
		c.busyCount++
	}
	switch {
	case c.busyCount == maxBusyPages:
		return LimitSiteBusy
	case c.missCount == c.maxMisses():
		return LimitFailures
	}
	return nil
}

// accept gives a page to take, unless it repeats an earlier one.
func (c *crawler) accept(read visit, take func(visit) error) error {
	hash := sha256.Sum256([]byte(read.page.Title + "\n" + read.page.Markdown))
	if c.contents[hash] {
		return abi.Errorf(SkipDuplicate, "it has the same content as a page that was read")
	}
	c.contents[hash] = true
	for _, url := range read.privatePages {
		if address, err := site.Parse(url); err == nil {
			c.privatePages[address.Origin()] = url
		}
	}
	if c.strategy != StrategyMap {
		if err := take(read); err != nil {
			return err
		}
	}
	c.pageCount++
	c.busyCount = 0
	c.frontier.markRead(read.address)
	if c.Progress != nil {
		c.Progress(fmt.Sprintf("pages read: %d, found: %d", c.pageCount, c.frontier.countKnown()))
	}
	return nil
}

func (c *crawler) skip(url string, why error) {
	if len(c.report.Skipped) == maxSkipped {
		c.report.MoreSkipped++
		return
	}
	failure := abi.AsError(why)
	// The error of a redirect that was refused here comes back under the name of the plugin that met it.
	if own, isOwn := errors.AsType[*refusedRedirect](why); isOwn {
		failure = own.why
	}
	c.report.Skipped = append(c.report.Skipped, Skipped{url, failure.Code, results.Line(failure.Message, maxMessageRunes)})
}

// follow queues a page's links.
func (c *crawler) follow(ctx context.Context, read visit) error {
	if len(read.links) >= page.MaxLinks {
		c.Warn(fmt.Sprintf("only the first %d links of %s are followed", page.MaxLinks, read.page.URL))
	}
	if !c.followsLinks {
		return nil
	}
	return c.queue(ctx, read.links, read.depth+1, read.finder)
}

// queue adds those of some links that the crawl may read.
func (c *crawler) queue(ctx context.Context, links []abi.Link, depth int, finder string) error {
	return c.Compute(ctx, func() error {
		for _, link := range links {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			address, err := site.Parse(link.URL)
			if err != nil || !c.scope.Holds(address) || !address.MayBePage() {
				continue
			}
			found := candidate{address: c.scope.Own(address), text: link.Text, depth: depth, finder: finder}
			if c.question == "" {
				found.text = ""
			}
			switch url := found.address.String(); {
			case c.frontier.meetAgain(found), !c.wants(url):
			case depth > c.maxDepth:
				c.frontier.limit = cmp.Or(c.frontier.limit, LimitDepth)
			case len(url) > maxURLBytes:
				c.skip(url[:maxMessageRunes], abi.Errorf(abi.CodeLimitExceeded, "its URL has more than %d bytes", maxURLBytes))
			case !c.robots.Allows(found.address):
				c.skip(url, abi.Errorf(SkipRobots, "robots.txt does not allow it"))
				c.frontier.drop(found.address)
			default:
				c.frontier.add(found)
			}
		}
		return nil
	})
}
