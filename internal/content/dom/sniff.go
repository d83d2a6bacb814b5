package dom

import "strings"

// StartsLikeHTML reports whether a text that has no media type is a whole HTML document.
func StartsLikeHTML(text string) bool {
	start := strings.ToLower(strings.TrimSpace(text[:min(len(text), 200)]))
	return strings.HasPrefix(start, "<!doctype html") || strings.HasPrefix(start, "<html")
}
