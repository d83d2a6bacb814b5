package policy

// This file holds the rules for a browser that runs a page's scripts.
//
// For the user, the scripts reach public hosts and the page's own origin. For a package, they are
// held to what the package's call grant lends, like any other request of the built-in that it
// called. So rendering adds nothing to what consent says that a package can reach.

// Render decides whether the plugin may have a browser run the scripts of a page that it fetched.
func (c *Chain) Render() Decision {
	if !c.Plugin.IsBuiltin || !c.isOnOwnGrant() {
		return deny(RenderNeedsCall).lacking(c.MissingCall())
	}
	return Decision{Authority: ByGrant}
}

// scriptReach returns how far a request that the scripts of a page at some origin make may go on the user's word.
// The origin may be private only if the page itself came from there, so a name that changes its address gains nothing.
func (c *Chain) scriptReach(held Holdings, origin string, target Target) Reach {
	if target.Origin() == origin && origin == held.PrivateOrigin {
		return c.pageReach(held, target)
	}
	return Public
}
