package policy

// A Link is where a URL came from, if the user did not give it: a page, a sitemap or a plugin's result.
// Whoever wrote it chose where it leads, and what it carries there.
type Link struct {
	// Finder is the plugin that returned it. It is nil if the host read it from a page.
	Finder *Principal
	// PrivateSite is a URL that the user did give, and whose host may be private. It is zero if there is none.
	PrivateSite Target
}

// FollowLink decides whether the page of a call may be read at all. Ask before any plugin
// is shown its URL, and before its host is looked up.
func (m *Model) FollowLink(held Holdings) Decision {
	if !held.Link.isFromPackage() {
		return Decision{Authority: ByUser}
	}
	if held.Link.Finder.network().hostReach(held.Page) == Nowhere {
		return deny(NotGrantedToFinder)
	}
	return Decision{Authority: ByGrant}
}

func (l *Link) isFromPackage() bool { return l != nil && l.Finder != nil && !l.Finder.IsBuiltin }

// linkReach returns how far a request may go, for all that a link has to say. link may be nil.
func (c *Chain) linkReach(link *Link, request Request) Reach {
	switch {
	case link.isFromPackage():
		outermost := c.Outermost()
		if !request.IsForPage && outermost != nil && CalleeOf(outermost.PluginInfo) == CalleeOf(link.Finder.PluginInfo) {
			return Private // A plugin learns nothing from its own link.
		}
		// The URL can hold all that the package knows, and any request of the call could repeat it.
		return link.Finder.network().hostReach(request.Target)
	case link == nil, !request.IsForPage, IsSameSite(link.PrivateSite, request.Target):
		return Private
	}
	return Public
}

// IsSameSite reports whether two URLs have one host, and either one port or else the usual ones of http and https.
func IsSameSite(a, b Target) bool {
	haveUsualPorts := a.Port == defaultPort(a.Scheme) && b.Port == defaultPort(b.Scheme)
	return a.Host == b.Host && (a.Port == b.Port || haveUsualPorts)
}

// hostReach returns how far any request to a target's origin may go, whatever its method and path.
func (n Network) hostReach(target Target) Reach {
	return n.best(func(rule Rule) bool {
		rule.target.Method, rule.target.Path = "", ""
		return rule.Allows(target)
	})
}
