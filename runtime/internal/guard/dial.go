package guard

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

// dialTimeout is how long an address has to answer, if there is another to try.
const dialTimeout = 3 * time.Second

// A pooled connection skips the dialler, so each class of address has its own pool.
type pools struct {
	public, private *http.Transport
	proxied         bool
}

// An addressError says that a host has no address that may be dialled.
type addressError struct {
	// needs is Private if a lan rule would do, and otherwise Nowhere.
	needs policy.Reach
}

func (addressError) Error() string { return "the address is not allowed" }

func (g *Guard) makePools() error {
	config := g.options.Config
	var roots *x509.CertPool
	if config.CAFile != "" {
		certificates, err := os.ReadFile(config.CAFile)
		if err != nil {
			return abi.Errorf(abi.CodeInvalidInput, "the config's caFile: %w", err)
		}
		system, _ := x509.SystemCertPool()
		if roots = cmp.Or(system, x509.NewCertPool()); !roots.AppendCertsFromPEM(certificates) {
			return abi.Errorf(abi.CodeInvalidInput, "the config's caFile, %s, holds no PEM certificate", config.CAFile)
		}
	}
	pool := func(class policy.Reach) *http.Transport {
		return &http.Transport{
			DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
				return g.dial(ctx, address, func(ip netip.Addr) bool { return classify(ip) == class })
			},
			TLSClientConfig: &tls.Config{RootCAs: roots}, TLSHandshakeTimeout: 15 * time.Second, ForceAttemptHTTP2: true,
			DisableCompression: true, MaxResponseHeaderBytes: 256 << 10,
			MaxIdleConns: 32, MaxIdleConnsPerHost: maxAtOnce, IdleConnTimeout: 30 * time.Second,
		}
	}
	g.public, g.private = pool(policy.Public), pool(policy.Private)
	if config.Proxy == "" {
		return nil
	}
	proxy, err := url.Parse(config.Proxy)
	if err != nil || proxy.Host == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		return abi.Errorf(abi.CodeInvalidInput, "the config's proxy is not a URL").WithHint("write it as http://proxy.corp:3128")
	}
	// This pool now dials nothing but the proxy, which the user chose.
	g.proxied, g.public.Proxy = true, http.ProxyURL(proxy)
	g.public.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
		return g.dial(ctx, address, func(netip.Addr) bool { return true })
	}
	return nil
}

// Close closes idle connections. Requests in flight go on.
func (g *Guard) Close() {
	g.public.CloseIdleConnections()
	g.private.CloseIdleConnections()
}

func (g *Guard) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}, nil
	}
	if host == "localhost" || strings.HasSuffix(host, ".localhost") {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	}
	if g.options.Resolve != nil {
		return g.options.Resolve(ctx, host)
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

// isPrivate reports whether a host has a private address. One that cannot be resolved has none.
func (g *Guard) isPrivate(ctx context.Context, host string) bool {
	addresses, _ := g.resolve(ctx, host)
	return slices.ContainsFunc(addresses, func(ip netip.Addr) bool { return classify(ip) == policy.Private })
}

// dial resolves a host once, and dials only the very addresses that it has judged.
func (g *Guard) dial(ctx context.Context, hostPort string, allowed func(netip.Addr) bool) (net.Conn, error) {
	host, portText, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	port, _ := strconv.ParseUint(portText, 10, 16)
	addresses, err := g.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	dial := g.options.Dial
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	var refused addressError
	var failure error
	for i, address := range addresses {
		if !allowed(address) {
			if classify(address) == policy.Private {
				refused.needs = policy.Private
			}
			continue
		}
		patience := 10 * dialTimeout
		if i < len(addresses)-1 {
			patience = dialTimeout
		}
		attempt, cancel := context.WithTimeout(ctx, patience)
		conn, err := dial(attempt, "tcp", netip.AddrPortFrom(address.Unmap(), uint16(port)).String())
		if cancel(); err == nil {
			return conn, nil
		}
		failure = cmp.Or(failure, err)
	}
	return nil, cmp.Or(failure, error(refused))
}

// roundTrip sends one request to an address of the given class.
func (g *Guard) roundTrip(req *http.Request, class policy.Reach) (*http.Response, error) {
	if class == policy.Private {
		return g.private.RoundTrip(req)
	}
	if g.proxied {
		// The proxy resolves the name again, so only it can stop an answer that changes.
		addresses, _ := g.resolve(req.Context(), req.URL.Hostname())
		for _, address := range addresses {
			if needs := classify(address); needs != policy.Public {
				return nil, addressError{needs}
			}
		}
	}
	return g.public.RoundTrip(req)
}

// certificateHint returns advice if a failure is that of a server's certificate.
func certificateHint(err error) string {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return `if its certificate is from your own authority, name that in the config's "caFile"`
	}
	return ""
}
