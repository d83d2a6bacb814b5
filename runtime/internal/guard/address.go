package guard

import (
	"net/netip"
	"slices"
	"strings"

	"code.dny.dev/ssrf"

	"github.com/grotto-run/grotto/internal/policy"
)

// classify returns the reach that an address needs, and Nowhere if none will do.
func classify(address netip.Addr) policy.Reach {
	address = address.Unmap()
	within := func(prefix netip.Prefix) bool { return prefix.Contains(address) }
	switch {
	case address.Zone() != "" || isMetadata(address):
		return policy.Nowhere
	case address.IsLoopback() || address.IsPrivate() || within(netip.MustParsePrefix("100.64.0.0/10")):
		return policy.Private
	case address.Is4() && !slices.ContainsFunc(ssrf.IPv4DeniedPrefixes, within),
		within(ssrf.IPv6GlobalUnicast) && !slices.ContainsFunc(ssrf.IPv6DeniedPrefixes, within):
		return policy.Public
	}
	return policy.Nowhere
}

// isMetadata knows the clouds' metadata services that lie outside link-local ranges.
func isMetadata(address netip.Addr) bool {
	const alibaba, azure, amazon, google = "100.100.100.200", "168.63.129.16", "fd00:ec2::/32", "fd20:ce::254"
	return slices.Contains([]string{alibaba, azure, google}, address.String()) || netip.MustParsePrefix(amazon).Contains(address)
}

// guessReach returns the reach that a host seems to need. It asks no name
// server, since a question about a denied name would itself carry data out.
func guessReach(host string) policy.Reach {
	if address, err := netip.ParseAddr(host); err == nil {
		return classify(address)
	}
	suffix := host[strings.LastIndex(host, ".")+1:]
	if suffix == host || slices.Contains([]string{"localhost", "local", "internal", "lan", "corp", "home", "intranet"}, suffix) {
		return policy.Private
	}
	return policy.Public
}
