package guard

import (
	"net/http"

	"github.com/grotto-run/grotto/internal/policy"
)

// CheckLink fails if the call's URL is from a plugin that may not send the call there. That plugin is audited for it.
func (s *Session) CheckLink() error {
	held := s.holdings()
	if decision := s.guard.Model.FollowLink(held); !decision.IsAllowed() {
		return s.Root(held.Link.Finder).refuse(refusal{decision, held.Page})
	}
	return nil
}

// checkRedirect lets whoever began the call refuse a hop that the page led to.
func (s *Session) checkRedirect(x *exchange) error {
	if s.start.CheckRedirect == nil || !x.isForPage || x.target == s.holdings().Page {
		return nil
	}
	return s.start.CheckRedirect(x.target.URL().String())
}

// PrivatePages lists the pages of the call that were found to be private.
func (s *Session) PrivatePages() (urls []string) {
	for _, page := range s.holdings().PrivatePages {
		urls = append(urls, page.URL().String())
	}
	return urls
}

// HoldPrivatePages notes that the call is given what an earlier one found to be private.
func (s *Session) HoldPrivatePages(urls []string) error {
	for _, url := range urls {
		page, err := policy.ParseTarget(http.MethodGet, url, "")
		if err != nil {
			return err
		}
		s.notePage(page, policy.Private)
	}
	return nil
}
