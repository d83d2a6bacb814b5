package policy

// MayUseCache reports whether an allowed request may be answered from the cache, and its response be kept there.
//
// Whether a page is cached tells what the user has read, and so does the time that it takes to come. So the
// cache serves only built-ins that fetch for the user. No grant lends it.
func (c *Chain) MayUseCache(request Request) bool { return c.outermost == nil && request.IsForPage }

// KeepsOffDisk reports whether a request may bring something into its call that is for the user alone.
// Nothing of such a call is cached on the disk. A package may hold a key of its own, so all its requests count.
func (c *Chain) KeepsOffDisk(request Request, carriesSecret bool) bool {
	return carriesSecret || request.Address != Public || c.outermost != nil
}

// MayListCached reports whether a search of the cache may show a page. One that is not
// public is shown only under the very settings that allowed it to be fetched.
func (m *Model) MayListCached(url string, isPublic, hasSameSettings bool) bool {
	target, err := ParseTarget("GET", url, "")
	return hasSameSettings || isPublic && err == nil && m.ceiling.Reach(target) != Nowhere
}
