package guard

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

const (
	// dialTimeout is how long an address has to answer if there is another to try, and lastDialTimeout if not.
	dialTimeout     = 3 * time.Second
	lastDialTimeout = 30 * time.Second
)

// internet is the real network. A pooled connection skips the dialler, so each class of address has its own pool.
type internet struct {
	public, private *http.Transport
	isProxied       bool
	ceiling         policy.Ceiling
	resolver        func(ctx context.Context, host string) ([]netip.Addr, error)
	dialler         func(ctx context.Context, network, address string) (net.Conn, error)
}

func newInternet(options Options, ceiling policy.Ceiling) (*internet, error) {
	n := &internet{ceiling: ceiling, resolver: options.Resolve, dialler: options.Dial}
	if n.resolver == nil {
		n.resolver = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	if n.dialler == nil {
		n.dialler = new(net.Dialer).DialContext
	}
	roots, err := trustedRoots(options.Config.CAFile, ceiling)
	if err != nil {
		return nil, err
	}
	n.public = n.newPool(roots, policy.Public)
	n.private = n.newPool(roots, policy.Private)
	if options.Config.Proxy == "" {
		return n, nil
	}
	return n, n.useProxy(options.Config.Proxy)
}

func forbiddenSetting(key string) error {
	return abi.Errorf(abi.CodePermissionDenied, "the administrator's policy does not allow the config's %s", key).
		WithHint("remove it from the config, or ask the administrator to list it under %q in the policy's allow", key)
}

// trustedRoots returns the system's certificates with those of a file, or nil if there is no file.
func trustedRoots(path string, ceiling policy.Ceiling) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	if !ceiling.AllowsCAFile(path) {
		return nil, forbiddenSetting("caFile")
	}
	certificates, err := os.ReadFile(path)
	if err != nil {
		return nil, abi.Errorf(abi.CodeInvalidInput, "the config's caFile: %w", err)
	}
	system, _ := x509.SystemCertPool() // A system with none still trusts the file's.
	roots := cmp.Or(system, x509.NewCertPool())
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, abi.Errorf(abi.CodeInvalidInput, "the config's caFile, %s, holds no PEM certificate", path)
	}
	return roots, nil
}

func (n *internet) newPool(roots *x509.CertPool, class policy.Reach) *http.Transport {
	return &http.Transport{
		DialContext:            n.diallerFor(class),
		TLSClientConfig:        &tls.Config{RootCAs: roots},
		TLSHandshakeTimeout:    15 * time.Second,
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		MaxResponseHeaderBytes: 256 << 10,
		MaxIdleConns:           32,
		MaxIdleConnsPerHost:    maxAtOnce,
		IdleConnTimeout:        30 * time.Second,
	}
}

// useProxy makes the public pool dial nothing but a proxy.
func (n *internet) useProxy(address string) error {
	proxy, err := url.Parse(address)
	if err != nil || proxy.Host == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		return abi.Errorf(abi.CodeInvalidInput, "the config's proxy is not a URL").WithHint("write it as http://proxy.corp:3128")
	}
	reach := n.ceiling.ProxyReach(proxy)
	if reach == policy.Nowhere {
		return forbiddenSetting("proxy")
	}
	n.isProxied = true
	n.public.Proxy = http.ProxyURL(proxy)
	dial := n.diallerFor(policy.Public, reach)
	n.public.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, proxyError{err.Error()}
		}
		return conn, nil
	}
	return nil
}

// A proxyError says that the proxy was not reached. It wraps nothing, so that it is not taken for the target's own failure.
type proxyError struct{ cause string }

func (e proxyError) Error() string { return e.cause }

func (n *internet) closeIdle() {
	n.public.CloseIdleConnections()
	n.private.CloseIdleConnections()
}

func (n *internet) resolve(ctx context.Context, hostname string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(hostname); err == nil {
		return []netip.Addr{address}, nil
	}
	if policy.IsLocalhost(hostname) {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	}
	addresses, err := n.resolver(ctx, hostname)
	if err != nil {
		return nil, lookupError{err}
	}
	return addresses, nil
}

// A lookupError is a name server's failure to give an address.
type lookupError struct{ error }

func (e lookupError) Unwrap() error { return e.error }

func (n *internet) classify(ctx context.Context, hostname string) (policy.Reach, error) {
	addresses, err := n.resolve(ctx, hostname)
	// Behind a proxy, only the proxy may be able to look up names on the internet.
	if err != nil && n.isProxied && policy.GuessReach(hostname) == policy.Public {
		return policy.Public, nil
	}
	class := policy.Nowhere
	for _, address := range addresses {
		class = max(class, policy.Classify(address))
	}
	return class, err
}

// diallerFor returns a dialler that looks a host up once, and dials only those of its addresses that are of some classes.
func (n *internet) diallerFor(classes ...policy.Reach) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, _, hostPort string) (net.Conn, error) {
		hostname, portText, err := net.SplitHostPort(hostPort)
		if err != nil {
			return nil, err
		}
		port, _ := strconv.ParseUint(portText, 10, 16) // The URL's parser has checked it.
		addresses, err := n.resolve(ctx, hostname)
		if err != nil {
			return nil, err
		}
		var allowed []netip.AddrPort
		var refused addressError
		for _, address := range addresses {
			target := netip.AddrPortFrom(address.Unmap(), uint16(port))
			class := n.classOf(target)
			if slices.Contains(classes, class) {
				allowed = append(allowed, target)
			}
			refused.found = max(refused.found, class)
		}
		if len(allowed) == 0 {
			return nil, refused
		}
		return n.dialAny(ctx, allowed)
	}
}

// classOf is [policy.Classify], but an address that a policy denies is of no class that may be dialled.
func (n *internet) classOf(target netip.AddrPort) policy.Reach {
	if n.ceiling.Denies(policy.Target{Host: target.Addr().String(), Port: int(target.Port())}) {
		return policy.Nowhere
	}
	return policy.Classify(target.Addr())
}

// dialAny tries each address in turn, and returns the first failure if none answers.
func (n *internet) dialAny(ctx context.Context, addresses []netip.AddrPort) (net.Conn, error) {
	var failure error
	for i, address := range addresses {
		patience := dialTimeout
		if i == len(addresses)-1 {
			patience = lastDialTimeout
		}
		attempt, cancel := context.WithTimeout(ctx, patience)
		conn, err := n.dialler(attempt, "tcp", address.String())
		cancel()
		if err == nil {
			return conn, nil
		}
		failure = cmp.Or(failure, err)
	}
	return nil, failure
}

func (n *internet) roundTrip(req *http.Request, class policy.Reach) (*http.Response, error) {
	if class == policy.Private {
		return n.private.RoundTrip(req)
	}
	if n.isProxied {
		if err := n.checkBeforeProxy(req.Context(), req.URL); err != nil {
			return nil, err
		}
	}
	return n.public.RoundTrip(req)
}

// checkBeforeProxy fails for a host that is not all public. The proxy looks the name up
// again, so only it can stop an answer that changes.
func (n *internet) checkBeforeProxy(ctx context.Context, address *url.URL) error {
	target, err := policy.ParseTarget("", address.Scheme+"://"+address.Host, "")
	if err != nil {
		return err
	}
	addresses, err := n.resolve(ctx, target.Host)
	if err != nil && policy.GuessReach(target.Host) != policy.Public {
		return err
	}
	for _, address := range addresses {
		if class := n.classOf(netip.AddrPortFrom(address.Unmap(), uint16(target.Port))); class != policy.Public {
			return addressError{class}
		}
	}
	return nil
}
