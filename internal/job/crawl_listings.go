package job

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/page"
	"github.com/grotto-run/grotto/internal/content/site"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime"
)

// The limits on all the sitemaps of one crawl.
const (
	maxSitemaps     = 20
	maxSitemapBytes = 64 << 20
)

// readFile fetches one of a site's files about itself, as it is. No package is shown it.
func (c *crawler) readFile(ctx context.Context, address site.Address, read abi.ReadOptions) (runtime.Result, error) {
	return c.request(ctx, runtime.Request{
		Plugin: builtin.Default(abi.KindFetch),
		Input:  abi.Input{URL: address.String(), Format: abi.FormatHTML, Read: read, Render: abi.RenderNever},
		Link:   &runtime.Link{PrivateSite: c.privateSite},
	})
}

// readRobots reads the robots.txt of a page's site, and sets the pace. As RFC 9309 has it, a site with
// none allows everything, and one whose server fails allows nothing: then there is an error.
func (c *crawler) readRobots(ctx context.Context, of site.Address) error {
	address := site.Address{Target: of.Target}
	address.Path, address.Query = "/robots.txt", ""
	result, err := c.readFile(ctx, address, abi.ReadOptions{})
	c.robots = site.ParseRobots(result.Text)
	// A name that has led to a public address once may not lead to a private one later.
	if len(result.PrivatePages) == 0 {
		c.privateSite, c.pace.interval = "", publicInterval
	}
	c.pace.interval = max(c.pace.interval, c.robots.Delay)
	if c.robots.Delay <= maxPause {
		c.pace.pause(c.robots.Delay)
	}
	if err == nil {
		return nil
	}

	refusal, isAnswered := errors.AsType[page.StatusError](err)
	switch code := abi.AsError(err).Code; {
	case refusal.Status >= http.StatusInternalServerError || refusal.Status == http.StatusTooManyRequests:
		return abi.Errorf(code, "robots.txt cannot be read, so nothing may be crawled: %w", err).
			WithHint("try again later; fetch reads a single page")
	case isAnswered, code == abi.CodePermissionDenied, code == abi.CodeLimitExceeded, code == abi.CodeInvalidInput:
		// It is not there, redirects without end or to where it may not, or is no text.
		return nil
	}
	return err
}

// readListings queues the pages of the site's llms.txt and sitemaps, the first time that it is called.
func (c *crawler) readListings(ctx context.Context) error {
	if c.hasListings || c.strategy == StrategyBFS || c.maxDepth == 0 {
		return nil
	}
	c.hasListings = true
	if err := c.readLLMsText(ctx); err != nil {
		return err
	}
	sitemaps := sitemapReader{crawler: c}
	sitemaps.add(c.robots.Sitemaps)
	if len(sitemaps.addresses) > 0 {
		return sitemaps.readAll(ctx)
	}
	for _, address := range c.scope.Places("sitemap.xml") {
		sitemaps.add([]string{address.String()})
		if err := sitemaps.readAll(ctx); err != nil || sitemaps.pageCount > 0 {
			return err
		}
	}
	return nil
}

// readListing fetches a file that lists pages. Where there is none to be had, its result is empty.
func (c *crawler) readListing(ctx context.Context, address site.Address, read abi.ReadOptions) (runtime.Result, error) {
	if !c.robots.Allows(address) {
		return runtime.Result{}, nil
	}
	result, err := c.readFile(ctx, address, read)
	if _, isLimit := errors.AsType[Limit](err); isLimit || ctx.Err() != nil {
		return runtime.Result{}, errors.Join(err, ctx.Err())
	}
	if refusal, _ := errors.AsType[page.StatusError](err); err != nil && refusal.Status/100 != 4 {
		c.skip(address.String(), err)
	}
	// Many sites answer for any path with a page.
	if err != nil || dom.StartsLikeHTML(result.Text) {
		return runtime.Result{}, nil
	}
	return result, nil
}

func (c *crawler) readLLMsText(ctx context.Context) error {
	for _, address := range c.scope.Places("llms.txt") {
		result, err := c.readListing(ctx, address, abi.ReadOptions{AllLinks: true})
		if err != nil {
			return err
		}
		if len(result.Found().Links) > 0 {
			return c.queue(ctx, result.Found().Links, 1, "")
		}
	}
	return nil
}

// A sitemapReader reads some sitemaps, and those that they list.
type sitemapReader struct {
	*crawler
	// addresses has each sitemap once, and those before next have been read.
	addresses []site.Address
	next      int
	// leftOut is the first sitemap that there was no room for.
	leftOut          string
	bytes, pageCount int
}

// add notes more sitemaps of the same site. Those in the crawl's own folder come first.
func (s *sitemapReader) add(urls []string) {
	for _, isInFolder := range []bool{true, false} {
		for _, url := range urls {
			address, err := site.Parse(url)
			if err != nil || !policy.IsSameSite(s.scope.Folder.Target, address.Target) ||
				s.scope.Holds(address) != isInFolder || slices.Contains(s.addresses, address) {
				continue
			}
			if len(s.addresses) == maxSitemaps {
				s.leftOut = url
				return
			}
			s.addresses = append(s.addresses, address)
		}
	}
}

func (s *sitemapReader) readAll(ctx context.Context) error {
	for ; s.next < len(s.addresses); s.next++ {
		if s.bytes >= maxSitemapBytes {
			s.leftOut = s.addresses[s.next].String()
			break
		}
		if err := s.read(ctx, s.addresses[s.next]); err != nil {
			return err
		}
	}
	if s.leftOut != "" {
		const tooMany = "a crawl reads at most %d sitemaps, and %d MiB of them"
		s.skip(s.leftOut[:min(len(s.leftOut), maxURLBytes)],
			abi.Errorf(abi.CodeLimitExceeded, tooMany, maxSitemaps, maxSitemapBytes>>20))
		s.leftOut, s.next = "", len(s.addresses)
	}
	return nil
}

func (s *sitemapReader) read(ctx context.Context, address site.Address) error {
	result, err := s.readListing(ctx, address, abi.ReadOptions{})
	if err != nil {
		return err
	}
	s.bytes += len(result.Text)
	var sitemap site.Sitemap
	err = s.Compute(ctx, func() error {
		sitemap = site.ParseSitemap(result.Text)
		s.add(sitemap.Sitemaps)
		return nil
	})
	if err != nil {
		return err
	}
	if sitemap.IsCut {
		const tooLong = "only its first %d URLs are read, which is the limit for a sitemap"
		s.skip(address.String(), abi.Errorf(abi.CodeLimitExceeded, tooLong, site.MaxSitemapURLs))
	}
	s.pageCount += len(sitemap.Pages)
	return s.queue(ctx, linksOf(&abi.Page{Links: sitemap.Pages}), 1, "")
}
