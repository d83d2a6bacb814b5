package core

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// WatchCrypto warns of a placeholder that the guest hashes or signs with. The host
// cannot fill in a secret there, so the server would refuse the result with no word of why.
func (v *invocation) WatchCrypto(data []byte) {
	for _, name := range v.scope.PlaceholdersIn(data) {
		if slices.Contains(v.signed, name) {
			continue
		}
		v.signed = append(v.signed, name)
		const warning = "%s: it hashed or signed with %s, which it sees only as a placeholder, so the result is wrong\n%s"
		v.call.warn(fmt.Sprintf(warning, v.name, name, adviseCredential(name, data)))
	}
}

// adviseCredential names the credential that probably does what a guest was trying to do with a secret.
func adviseCredential(name string, data []byte) string {
	const declare = `in its manifest's "credentials", and the host will sign`
	words := strings.Split(strings.ToUpper(name), "_")
	switch {
	// Signature Version 4 starts from an HMAC whose key is "AWS4" and the secret.
	case bytes.HasPrefix(data, []byte("AWS4")) || slices.Contains(words, "AWS"):
		return "declare an aws-sigv4 credential " + declare
	case slices.Contains(words, "GITHUB") || slices.Contains(words, "GH"):
		return "declare a github-app credential " + declare
	}
	return "declare an oauth2 (for a signed JWT), github-app or aws-sigv4 credential " + declare +
		"; any other scheme needs the value itself, as an env grant"
}
