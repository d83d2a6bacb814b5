//go:build !unix

package userfile

// isGuarded trusts the access list that a folder inherits from the user's profile.
func isGuarded(_, _ string) bool { return true }
