package job

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/results"
	"github.com/grotto-run/grotto/internal/content/view"
	"github.com/grotto-run/grotto/runtime"
)

const (
	defaultMaxPages = 20
	defaultMaxDepth = 2
	// defaultMapURLs bounds a map that is given no max_pages.
	defaultMapURLs = 5000

	maxPatterns     = 20
	maxPatternBytes = 500
	maxTitleRunes   = 200
)

// The strategies of a crawl.
const (
	// StrategyAuto follows links, and also reads what the site lists in a sitemap or llms.txt.
	StrategyAuto = "auto"
	// StrategyBFS only follows links.
	StrategyBFS = "bfs"
	// StrategySitemap reads what the site lists, and follows links only if it lists nothing.
	StrategySitemap = "sitemap"
	// StrategyMap finds URLs as StrategyAuto does, and gives only those.
	StrategyMap = "map"
)

// Patterns are regular expressions. One may hold a comma, so its flag is repeated instead.
type Patterns []string

// CrawlInput asks for the pages under a URL.
type CrawlInput struct {
	URL      string   `json:"url" flag:"-" jsonschema:"The first page. The crawl keeps to its host and folder"`
	Strategy string   `json:"strategy,omitempty" flag:"strategy,name" jsonschema:"bfs (links only), sitemap, or map (URLs only). The default uses links, sitemaps and llms.txt"`
	MaxPages int      `json:"max_pages,omitzero" flag:"max-pages,N" jsonschema:"The most pages (default 20; for a map, 5000 URLs)"`
	MaxDepth *int     `json:"max_depth,omitzero" flag:"max-depth,N" jsonschema:"The most links from the first page (default 2)"`
	Include  Patterns `json:"include_patterns,omitempty" flag:"include,RE" jsonschema:"Read only URLs that match one of these regular expressions"`
	Exclude  Patterns `json:"exclude_patterns,omitempty" flag:"exclude,RE" jsonschema:"Read no URL that matches one of these regular expressions"`
	MaxChars int      `json:"max_chars,omitzero" flag:"max-chars,N" jsonschema:"The most characters of each page, cut at the edge of a block"`
	Rendering
	Freshness
	Choice
}

// Bounds are what a server allows one job that reads many pages. The zero value sets none.
type Bounds struct {
	Pages int
	Time  time.Duration
	// CheckQuota, if set, fails once whoever asked may use no more.
	CheckQuota func() error
}

// A CrawledPage is one page of a crawl.
type CrawledPage struct {
	URL       string `json:"url"`
	Title     string `json:"title"`
	Markdown  string `json:"markdown"`
	Depth     int    `json:"depth"`
	Extractor string `json:"extractor,omitempty"`
	// Truncated says that Markdown is cut. A fetch can read on from NextOffset.
	Truncated  bool `json:"truncated,omitzero"`
	NextOffset int  `json:"next_offset,omitzero"`
}

// A CrawlReport says how a crawl went.
type CrawlReport struct {
	// URLs is set by a map.
	URLs    []string  `json:"urls,omitzero"`
	Skipped []Skipped `json:"skipped"`
	// MoreSkipped counts those that did not fit in Skipped.
	MoreSkipped int   `json:"more_skipped,omitzero"`
	StoppedBy   Limit `json:"stopped_by,omitempty" jsonschema:"The limit that left pages unread, if one did"`
	// Unread counts the pages that it knew of and did not come to.
	Unread int `json:"unread,omitzero"`
}

// failures returns the skipped pages that the crawl did mean to read.
func (r CrawlReport) failures() []Skipped {
	return slices.DeleteFunc(slices.Clone(r.Skipped), func(s Skipped) bool {
		return s.Reason == SkipRobots || s.Reason == SkipDuplicate || s.Reason == SkipOutOfScope
	})
}

// Skipped is a URL that a crawl came to and did not read.
type Skipped struct {
	URL     string   `json:"url"`
	Reason  abi.Code `json:"reason" jsonschema:"robots, duplicate, out_of_scope, or the code of an error"`
	Message string   `json:"message"`
}

// The reasons to skip a page, beside the codes of failures.
const (
	SkipRobots     abi.Code = "robots"
	SkipDuplicate  abi.Code = "duplicate"
	SkipOutOfScope abi.Code = "out_of_scope"
)

// Crawl reads the pages under a URL, and gives each to take as it comes. It holds none of them.
// Once it has the first page it fails only if take does: a limit or the end of ctx is told in the report.
func (r *Runner) Crawl(ctx context.Context, in CrawlInput, take func(CrawledPage) error) (CrawlReport, error) {
	plan, err := r.planCrawl(in)
	if err != nil {
		return CrawlReport{}, err
	}
	c := r.newCrawler(plan)
	err = c.run(ctx, func(read visit) error {
		page := CrawledPage{
			URL: read.page.URL, Title: results.Line(read.page.Title, maxTitleRunes), Markdown: read.page.Markdown,
			Depth: read.depth, Extractor: read.page.Extractor,
		}
		if err := page.cut(in.MaxChars); err != nil {
			return err
		}
		return take(page)
	})
	if err == nil && c.report.StoppedBy != "" {
		r.Warn(c.describeStop(ctx))
	}
	return c.report, err
}

// cut shortens the page to a number of characters, unless that is 0.
func (p *CrawledPage) cut(maxChars int) error {
	part, err := view.Of(p.Markdown, view.Options{MaxChars: maxChars})
	if part.NextOffset > 0 {
		p.Markdown, p.Truncated, p.NextOffset = strings.Clone(part.Text), true, part.NextOffset
	}
	return err
}

// A crawlPlan is a crawl's input, checked and with its defaults.
type crawlPlan struct {
	start              string
	strategy           string
	maxPages, maxDepth int
	// maxURLs bounds a map.
	maxURLs          int
	include, exclude []*regexp.Regexp
	// question, if set, has the likeliest pages read first.
	question string
	choice   Choice
	render   abi.Render
	cache    runtime.CacheMode
}

func (r *Runner) planCrawl(in CrawlInput) (plan crawlPlan, err error) {
	plan = crawlPlan{
		start:    strings.TrimSpace(in.URL),
		strategy: cmp.Or(in.Strategy, StrategyAuto),
		maxPages: cmp.Or(in.MaxPages, defaultMaxPages),
		maxDepth: *cmp.Or(in.MaxDepth, new(defaultMaxDepth)),
		maxURLs:  cmp.Or(in.MaxPages, defaultMapURLs),
		choice:   in.Choice,
		render:   in.Render,
		cache:    in.cacheMode(false),
	}
	if err := in.checkRender(); err != nil {
		return plan, err
	}
	switch {
	case !slices.Contains([]string{StrategyAuto, StrategyBFS, StrategySitemap, StrategyMap}, plan.strategy):
		return plan, invalid("unknown strategy %.40q", in.Strategy).WithHint("use bfs, sitemap or map, or give none")
	case plan.maxPages < 0 || plan.maxDepth < 0 || in.MaxChars < 0:
		return plan, invalid("a count of pages, a depth or a size cannot be negative")
	case r.Bounds.Pages == 0 || plan.maxPages <= r.Bounds.Pages:
	case plan.strategy == StrategyMap:
		plan.maxPages = r.Bounds.Pages
	default:
		return plan, invalid("max_pages may be at most %d on a server", r.Bounds.Pages).
			WithHint("crawl one folder at a time, or use the command line")
	}
	if plan.include, err = in.Include.compile(); err != nil {
		return plan, err
	}
	plan.exclude, err = in.Exclude.compile()
	return plan, err
}

func (p Patterns) compile() (compiled []*regexp.Regexp, err error) {
	isLong := func(pattern string) bool { return len(pattern) > maxPatternBytes }
	if len(p) > maxPatterns || slices.ContainsFunc(p, isLong) {
		return nil, invalid("a crawl takes up to %d patterns of each kind, of up to %d bytes", maxPatterns, maxPatternBytes)
	}
	for _, text := range p {
		pattern, err := regexp.Compile(text)
		if err != nil {
			return nil, invalid("the pattern %q is not a regular expression: %w", text, err).
				WithHint(`write it as RE2 does, such as /api/ or \.pdf$; for any text, use .* and not *`)
		}
		compiled = append(compiled, pattern)
	}
	return compiled, nil
}

// wants reports whether the patterns let a URL be read.
func (p crawlPlan) wants(url string) bool {
	matches := func(pattern *regexp.Regexp) bool { return pattern.MatchString(url) }
	return (len(p.include) == 0 || slices.ContainsFunc(p.include, matches)) && !slices.ContainsFunc(p.exclude, matches)
}

// CrawlOutput is a whole crawl, in one reply.
type CrawlOutput struct {
	Pages []CrawledPage `json:"pages,omitzero"`
	CrawlReport
}

// What each item of a reply is counted as, beside its own texts.
const (
	pageOverheadChars = 100
	itemOverheadChars = 40
	// leastPageChars is the least of a page that is worth giving.
	leastPageChars = 200
)

// CrawlWithin is [Runner.Crawl] for a reply of about maxChars at most. The longest pages are cut
// to one size, and the crawl stops when there is no room left for the start of another.
func (r *Runner) CrawlWithin(ctx context.Context, in CrawlInput, maxChars int) (out CrawlOutput, err error) {
	// A tenth is kept for what was skipped.
	room, promised := maxChars-maxChars/10, 0
	out.CrawlReport, err = r.Crawl(ctx, in, func(page CrawledPage) error {
		overhead := pageOverheadChars + len(page.URL) + len(page.Title)
		promised += min(len(page.Markdown), leastPageChars)
		if len(out.Pages) > 0 && overhead+promised > room {
			return LimitSize
		}
		room -= overhead
		// No page's share can come to more than all of the room.
		err := page.cut(max(room, leastPageChars))
		out.Pages = append(out.Pages, page)
		return err
	})
	if err != nil {
		return out, err
	}
	skipped := countWithin(out.Skipped, maxChars/10, func(s Skipped) int { return len(s.URL) + len(s.Message) })
	out.MoreSkipped += len(out.Skipped) - skipped
	out.Skipped = out.Skipped[:skipped]
	if listed := countWithin(out.URLs, room, func(url string) int { return len(url) }); listed < len(out.URLs) {
		out.Unread += len(out.URLs) - listed
		out.URLs, out.StoppedBy = out.URLs[:listed], LimitSize
		r.Warn("the list is cut to the size of a reply: narrow it with include_patterns, or map a folder at a time")
	}
	return out, r.Compute(ctx, func() error { return r.shareOut(out.Pages, room) })
}

// countWithin returns how many of a list's first items fit in some room.
func countWithin[T any](list []T, room int, size func(T) int) int {
	for i, item := range list {
		if room -= itemOverheadChars + size(item); room < 0 {
			return i
		}
	}
	return len(list)
}

// shareOut cuts the longest pages to one size, so that all of them fit in some room.
func (r *Runner) shareOut(pages []CrawledPage, room int) error {
	var sizes []int
	for _, page := range pages {
		sizes = append(sizes, utf8.RuneCountInString(page.Markdown))
	}
	slices.Sort(sizes)
	share := 0
	for i, size := range sizes {
		if fair := room / (len(sizes) - i); size > fair {
			share = max(fair, leastPageChars)
			break
		}
		room -= size
	}
	for i := range pages {
		if err := pages[i].cut(share); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(pages, func(page CrawledPage) bool { return page.Truncated }) {
		r.Warn("some pages are cut: fetch one from its next_offset, or ask a question of them all with max_pages")
	}
	return nil
}
