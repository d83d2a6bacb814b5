package policy

import (
	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/kind"
)

// maxSuggestedRuleBytes bounds a rule that a hint offers.
const maxSuggestedRuleBytes = 300

// Holdings are what a call holds, and where that came from.
type Holdings struct {
	// Page is the URL that the user gave, as a GET. It is zero if there is none.
	Page Target
	// MayFetchPage says that the user asked for Page to be fetched, and did not only name a file's source.
	MayFetchPage bool
	// IsRemote says that a client gave the URL, and not the machine's own user.
	IsRemote bool
	// PrivatePages are the user's pages that are private, or could not be shown to be public.
	PrivatePages []Target
	// PrivateOrigin is the origin at which Page was found in the end, if that came from a private address.
	PrivateOrigin string
	// Link is set if the user did not give Page, which was found in a page or a result.
	Link *Link
}

// IsPage reports whether a request with no body is for the very URL that the user asked for.
func (h Holdings) IsPage(target Target) bool { return h.MayFetchPage && target == h.Page }

// A Request is one hop of an HTTP exchange, or a URL that is handed to a service to fetch.
type Request struct {
	Target Target
	// IsForPage says that the exchange began at the user's URL, and that nothing in it was chosen by a package.
	IsForPage bool
	// ScriptsOf is the origin of the page whose scripts made it, if a browser did.
	ScriptsOf string
	// FollowsPublic says that a public address redirected to it.
	FollowsPublic bool
	// Address is the class of the address that would be dialled, if IsResolved.
	Address    Reach
	IsResolved bool
}

// Send decides whether a request may be made. Ask before the host's name is looked
// up, since a lookup is sending too, and again once its address is known.
func (c *Chain) Send(held Holdings, request Request) Decision {
	target := request.Target
	needs := GuessReach(target.Host)
	if request.IsResolved {
		needs = request.Address
	}
	ceiling := c.model.ceiling.Reach(target)
	switch {
	case kind.Of(c.Plugin.Kind).IsIsolated:
		return deny(Isolated)
	case request.IsResolved && needs != Public && c.ConcealsNames(held, target):
		return deny(NoPublicAddress)
	case needs == Nowhere:
		return deny(ReservedAddress)
	case ceiling == Nowhere:
		return deny(ForbiddenByPolicy)
	}

	allowed := Decision{Authority: ByGrant, Reach: c.grantedReach(target)}
	if request.IsForPage {
		allowed = Decision{Authority: ByUser, Reach: max(allowed.Reach, c.pageReach(held, target))}
	}
	if request.ScriptsOf != "" && c.outermost == nil {
		allowed = Decision{Authority: ByUser, Reach: c.scriptReach(held, request.ScriptsOf, target)}
	}
	if allowed.Reach == Nowhere {
		return c.denyUngranted(target, needs)
	}
	linkReach := c.linkReach(held.Link, request)
	if linkReach == Nowhere {
		return deny(NotGrantedToFinder)
	}
	if request.IsResolved && needs > linkReach && !request.FollowsPublic {
		return deny(LinkToPrivate)
	}
	allowed.Reach = min(allowed.Reach, ceiling, linkReach)
	if request.FollowsPublic {
		allowed.Reach = Public
	}

	// A host is not refused for a name that only looks private.
	if request.IsResolved && needs > allowed.Reach {
		return c.denyPrivateAddress(held, request)
	}
	goesPublic := allowed.Reach == Public || request.IsResolved && needs == Public
	if page, holds := c.holdsUnlistedPage(held); holds && goesPublic && allowed.Authority != ByUser {
		return deny(HoldsPrivatePage).lacking(abi.Permissions{LAN: []string{page.Origin()}})
	}
	return allowed
}

// grantedReach returns how far the grants of the whole chain let a request go.
func (c *Chain) grantedReach(target Target) Reach {
	reach := c.Plugin.network().Reach(target)
	for _, caller := range c.narrowers {
		reach = min(reach, caller.network().Reach(target))
	}
	for _, loan := range c.loans {
		reach = min(reach, loan.reach(target))
	}
	return reach
}

// pageReach returns how far a request for the user's URL may go on the user's word.
func (c *Chain) pageReach(held Holdings, target Target) Reach {
	if held.IsRemote && !c.model.clientLAN.ListsHost(target) || c.couldPassOn(target) {
		return Public
	}
	return Private
}

// couldPassOn reports whether the outermost package has a grant for the internet, and none for a private page's host.
func (c *Chain) couldPassOn(page Target) bool {
	outermost := c.Outermost()
	return outermost != nil && outermost.anyRoute(Network.hasPublicRule) && !outermost.network().ListsHost(page)
}

// holdsUnlistedPage returns a private page that the outermost package was given with no lan rule for it.
func (c *Chain) holdsUnlistedPage(held Holdings) (Target, bool) {
	if outermost := c.Outermost(); outermost != nil {
		for _, page := range held.PrivatePages {
			if !outermost.network().ListsHost(page) {
				return page, true
			}
		}
	}
	return Target{}, false
}

func (c *Chain) denyUngranted(target Target, needs Reach) Decision {
	why := NotLent
	switch {
	case c.Plugin.network().Reach(target) == Nowhere:
		why = NotGranted
	case !c.isOnOwnGrant():
		why = NotGrantedToCaller
	}
	return deny(why).lacking(c.missingReach(target, needs))
}

func (c *Chain) denyPrivateAddress(held Holdings, request Request) Decision {
	switch {
	case request.ScriptsOf != "":
		return deny(PrivateForScripts)
	case request.FollowsPublic:
		return deny(PublicToPrivate)
	case c.model.ceiling.Reach(request.Target) < Private:
		return deny(PrivateForbiddenByPolicy)
	case request.IsForPage && held.IsRemote && !c.model.clientLAN.ListsHost(request.Target):
		return deny(PrivateForClient)
	}
	return deny(PrivateNeedsLAN).lacking(c.missingReach(request.Target, Private))
}

// missingReach returns what the outermost package lacks for a request to reach an address.
func (c *Chain) missingReach(target Target, needs Reach) abi.Permissions {
	switch {
	case c.outermost == nil || c.model.ceiling.Reach(target) < needs:
		return abi.Permissions{}
	case c.outermost == c:
		return ruleFor(target, needs)
	case c.Plugin.network().Reach(target) < needs:
		return abi.Permissions{}
	case c.isOnOwnGrant() || len(c.Plugin.secrets())+len(c.Plugin.Credentials()) > 0:
		return c.MissingCall()
	case c.Outermost().network().Reach(target) < needs:
		return ruleFor(target, needs)
	}
	return abi.Permissions{}
}

// ruleFor returns the narrowest rule that allows a request.
func ruleFor(target Target, needs Reach) abi.Permissions {
	// A path that no rule can hold, or a method that none can name, needs a wider rule.
	rule := target.Origin()
	withMethod := target.Method + " " + rule
	for _, text := range []string{withMethod + target.Path, withMethod} {
		if parsed, err := ParseRule(text, false); err == nil && parsed.Allows(target) && len(text) < maxSuggestedRuleBytes {
			rule = text
			break
		}
	}
	if needs == Private {
		return abi.Permissions{LAN: []string{rule}}
	}
	return abi.Permissions{Net: []string{rule}}
}

// ConcealsNames reports whether a failed lookup of a request's host must look the same as a
// private answer. Otherwise a client could list the names of a network that is closed to it.
func (c *Chain) ConcealsNames(held Holdings, target Target) bool {
	return held.IsRemote && !isAddress(target.Host) && c.model.ceiling.Reach(target) < Private
}

// NeedsPagePrivacy reports whether [Chain.Show] depends on whether the user's page is private.
// If it does not, the page's host need not be looked up.
func (c *Chain) NeedsPagePrivacy(held Holdings) bool {
	if c.outermost != c || held.Page == (Target{}) || c.Plugin.network().ListsHost(held.Page) {
		return false
	}
	hasFunctions := len(c.Plugin.Grant.Permissions.Functions) > 0
	return hasFunctions || c.Plugin.anyRoute(Network.mayReachPublic) || c.couldFetchForClient(held)
}

// couldFetchForClient reports whether the plugin could have a server fetch a URL that is closed to its client.
func (c *Chain) couldFetchForClient(held Holdings) bool {
	isClosed := held.IsRemote && held.MayFetchPage && !c.model.clientLAN.ListsHost(held.Page)
	return isClosed && c.Plugin.anyRoute(func(network Network) bool { return !network.isEmpty() })
}

// Show decides whether the plugin may be given the user's page, or its URL.
//
// Only the outermost package is judged. Whatever that one calls can reach no more than it can.
func (c *Chain) Show(held Holdings) Decision {
	if c.outermost != c {
		return Decision{Authority: ByUser}
	}
	for _, page := range held.PrivatePages {
		if c.Plugin.network().ListsHost(page) {
			continue
		}
		// Under a policy that no lan rule could pass, there is nothing to suggest.
		var lacks abi.Permissions
		if c.model.ceiling.Reach(page) == Private && GuessReach(page.Host) != Nowhere {
			lacks.LAN = []string{page.Origin()}
		}
		switch {
		case c.couldPassOn(page) && c.model.ceiling.Reach(page) == Nowhere:
			return deny(ForbiddenByPolicy)
		case c.couldPassOn(page):
			return deny(PrivatePage).lacking(lacks)
		case c.couldFetchForClient(held):
			return deny(PrivateForClient)
		}
	}
	return Decision{Authority: ByUser}
}
