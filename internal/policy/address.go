package policy

import (
	"net/netip"
	"slices"
	"strings"

	"code.dny.dev/ssrf"
)

// Classify returns the reach that an address needs, and Nowhere if none will do.
func Classify(address netip.Addr) Reach {
	address = address.Unmap()
	within := func(prefix netip.Prefix) bool { return prefix.Contains(address) }
	switch {
	case address.Zone() != "" || isMetadata(address):
		return Nowhere
	case address.IsLoopback() || address.IsPrivate() || within(netip.MustParsePrefix("100.64.0.0/10")):
		return Private
	case address.Is4() && !slices.ContainsFunc(ssrf.IPv4DeniedPrefixes, within),
		within(ssrf.IPv6GlobalUnicast) && !slices.ContainsFunc(ssrf.IPv6DeniedPrefixes, within):
		return Public
	}
	return Nowhere
}

// isMetadata knows the clouds' metadata services that lie outside link-local ranges.
func isMetadata(address netip.Addr) bool {
	const alibaba, azure, amazon, google = "100.100.100.200", "168.63.129.16", "fd00:ec2::/32", "fd20:ce::254"
	return slices.Contains([]string{alibaba, azure, google}, address.String()) ||
		netip.MustParsePrefix(amazon).Contains(address)
}

// IsLocalhost reports whether a name stands for this machine, with no name server to ask.
func IsLocalhost(hostname string) bool {
	return hostname == "localhost" || strings.HasSuffix(hostname, ".localhost")
}

// isSurelyPrivate reports whether a host is private, whatever a name server says.
func isSurelyPrivate(hostname string) bool {
	return IsLocalhost(hostname) || isAddress(hostname) && GuessReach(hostname) == Private
}

// GuessReach returns the reach that a host seems to need, by its name or its address. It asks
// no name server, since a question about a denied name would itself carry data out.
func GuessReach(hostname string) Reach {
	if address, err := netip.ParseAddr(hostname); err == nil {
		return Classify(address)
	}
	suffix := hostname[strings.LastIndex(hostname, ".")+1:]
	privateSuffixes := []string{"localhost", "local", "internal", "lan", "corp", "home", "intranet"}
	if suffix == hostname || slices.Contains(privateSuffixes, suffix) {
		return Private
	}
	return Public
}
