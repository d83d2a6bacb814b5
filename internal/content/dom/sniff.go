package dom

import "strings"

// StartsLikeHTML reports whether a text that has no media type is a whole HTML document.
func StartsLikeHTML(text string) bool {
	start := strings.ToLower(strings.TrimSpace(text[:min(len(text), 200)]))
	return strings.HasPrefix(start, "<!doctype html") || strings.HasPrefix(start, "<html")
}

// IsRoute reports whether a URL's fragment names a page of a single-page site, and not a part of a page.
func IsRoute(fragment string) bool {
	return strings.HasPrefix(fragment, "/") || strings.HasPrefix(fragment, "!")
}
