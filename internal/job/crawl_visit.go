package job

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/page"
	"github.com/grotto-run/grotto/internal/content/site"
	"github.com/grotto-run/grotto/runtime"
)

// A visit is what came of fetching a candidate.
type visit struct {
	candidate
	page  *abi.Page
	links []abi.Link
	// finder names the fetch plugin that chose the links, if one did.
	finder       string
	privatePages []string
	err          error
}

// A refusedRedirect is one that the crawl itself would not follow.
type refusedRedirect struct{ why *abi.Error }

func (r *refusedRedirect) Error() string { return r.why.Message }
func (r *refusedRedirect) Unwrap() error { return r.why }

func refuseRedirect(code abi.Code, to site.Address, why string) error {
	return &refusedRedirect{abi.Errorf(code, "it redirects to %.150s%.100s, %s", to.Origin(), to.Path, why)}
}

// linkFor tells the engine where a page was found, and holds its redirects to the rules for links.
func (c *crawler) linkFor(found candidate) *runtime.Link {
	own := []string{found.address.Key()}
	check := func(url string) error {
		to, err := site.Parse(url)
		switch {
		case err != nil:
			return err
		case !c.scope.Holds(to) || !c.wants(url):
			return refuseRedirect(SkipOutOfScope, to, "which is outside the crawl")
		case !c.robots.Allows(to):
			return refuseRedirect(SkipRobots, to, "which robots.txt does not allow")
		case slices.Contains(own, to.Key()):
			return nil
		case !c.frontier.claim(to):
			return refuseRedirect(SkipDuplicate, to, "which the crawl has come to already")
		}
		own = append(own, to.Key())
		return nil
	}
	return &runtime.Link{Plugin: found.finder, Kind: abi.KindFetch, PrivateSite: c.privateSite, CheckRedirect: check}
}

// visit fetches a page. link is nil for the user's own.
func (c *crawler) visit(ctx context.Context, found candidate, link *runtime.Link) visit {
	in := abi.Input{URL: found.address.String(), Read: abi.ReadOptions{AllLinks: true}, Render: c.render}
	if c.strategy == StrategyMap {
		in.Format = abi.FormatHTML
	}
	result, err := c.request(ctx, runtime.Request{Kind: abi.KindFetch, Plugin: c.choice.Plugin, Input: in, Link: link})
	read := visit{candidate: found, page: result.Page, links: result.Found().Links, privatePages: result.PrivatePages, err: err}
	switch {
	case err != nil:
	case result.Page == nil:
		read.finder = result.Plugin.Name
		read.page, read.links, read.err = c.readPlain(ctx, in.URL, result)
	case result.Found().Links == nil && result.Page.Extractor == page.Builtin:
		// A service that gives only Markdown has only the links in that.
		read.links = linksOf(result.Page)
	}
	return read
}

// readPlain makes a page of the string that a plugin fetched, which is Markdown or HTML.
func (c *crawler) readPlain(ctx context.Context, url string, fetched runtime.Result) (*abi.Page, []abi.Link, error) {
	if !dom.StartsLikeHTML(fetched.Text) {
		read := page.FromText(page.Document{Text: fetched.Text}, url)
		return read, linksOf(read), nil
	}
	parse := runtime.Request{Kind: abi.KindParse, Input: abi.Input{URL: url, Content: fetched.Text}}
	parse.PrivatePages = fetched.PrivatePages
	content, err := c.Call(ctx, parse)
	if err != nil {
		return nil, nil, err
	}
	// No extractor is offered the whole body, so these links are the fetch plugin's own.
	parse.Plugin, parse.Input.Read.Whole = builtin.Default(abi.KindParse), true
	whole, err := c.Call(ctx, parse)
	if err != nil {
		return nil, nil, err
	}
	return cmp.Or(content.Page, page.FromText(page.Document{Text: content.Text}, url)), linksOf(whole.Page), nil
}

func linksOf(read *abi.Page) (links []abi.Link) {
	for _, url := range read.Links {
		links = append(links, abi.Link{URL: url})
	}
	return links
}

// request makes a call in its turn. If the site says that it is busy, the whole crawl waits, and the call is made again.
func (c *crawler) request(ctx context.Context, request runtime.Request) (runtime.Result, error) {
	request.Cache = c.cache
	for try := 1; ; try++ {
		if err := c.pace.wait(ctx); err != nil {
			return runtime.Result{}, err
		}
		result, err := c.Call(ctx, request)
		pause, isBusy := pauseAskedBy(err)
		if isBusy {
			c.pace.pause(cmp.Or(pause, time.Second<<(try-1)))
		}
		if !isBusy || try == maxTries {
			return result, err
		}
	}
}

// pauseAskedBy reports whether a failure is a site's saying that it is busy. The pause is 0 if it named none.
func pauseAskedBy(err error) (pause time.Duration, isBusy bool) {
	refusal, _ := errors.AsType[page.StatusError](err)
	pause = max(refusal.RetryAfter, 0)
	return pause, refusal.Status == http.StatusTooManyRequests || refusal.Status == http.StatusServiceUnavailable && pause > 0
}
