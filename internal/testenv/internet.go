package testenv

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// An Internet is a make-believe network. Whatever address is dialled in it, one
// of two loopback servers answers: with TLS on port 443, and without on any other.
//
// Names under com are public, and those of certifiedNames have a certificate. Names under corp are private.
type Internet struct {
	*http.ServeMux
	// CAFile holds the certificate to trust.
	CAFile        string
	secure, plain *httptest.Server

	mu       sync.Mutex
	answers  map[string][]string
	seen     []Seen
	dialled  []string
	resolved []string
}

// Seen is a request as it arrived.
type Seen struct {
	Method, Host, URI, Body string
	Header                  http.Header
}

// NewInternet starts one, which lasts until the test ends.
func NewInternet(t testing.TB) *Internet {
	n := &Internet{ServeMux: http.NewServeMux(), CAFile: filepath.Join(t.TempDir(), "ca.pem"), answers: map[string][]string{}}
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		n.mu.Lock()
		n.seen = append(n.seen, Seen{r.Method, r.Host, r.RequestURI, string(body), r.Header})
		n.mu.Unlock()
		n.ServeHTTP(w, r)
	})
	n.secure, n.plain = httptest.NewUnstartedServer(handler), httptest.NewServer(handler)
	n.secure.TLS, n.secure.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{certificate(t)}}, log.New(io.Discard, "", 0)
	n.secure.StartTLS()
	t.Cleanup(n.secure.Close)
	t.Cleanup(n.plain.Close)
	trusted := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: n.secure.Certificate().Raw})
	OK(t, os.WriteFile(n.CAFile, trusted, 0o600))
	return n
}

var certifiedNames = []string{"example.com", "*.example.com", "*.github.com", "*.githubusercontent.com", "*.atlassian.com"}

func certificate(t testing.TB) tls.Certificate {
	public, private, err := ed25519.GenerateKey(nil)
	OK(t, err)
	template := &x509.Certificate{DNSNames: certifiedNames, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	OK(t, err)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: private}
}

// Reply answers a pattern with a fixed body.
func (n *Internet) Reply(pattern, contentType, body string) {
	n.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	})
}

// Answer makes a name resolve to each address in turn, and then stay at the last.
func (n *Internet) Answer(host string, addresses ...string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.answers[host] = addresses
}

// Resolve asks no name server.
func (n *Internet) Resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.resolved = append(n.resolved, host)
	switch answers := n.answers[host]; {
	case len(answers) > 0:
		n.answers[host] = answers[min(1, len(answers)-1):]
		return []netip.Addr{netip.MustParseAddr(answers[0])}, nil
	case strings.HasSuffix(host, ".com"):
		return []netip.Addr{netip.MustParseAddr("93.184.215.14")}, nil
	case strings.HasSuffix(host, ".corp"):
		return []netip.Addr{netip.MustParseAddr("10.1.2.3")}, nil
	}
	return Resolve(ctx, host)
}

// Dial notes the address, and connects to a loopback server in its place.
func (n *Internet) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	n.mu.Lock()
	n.dialled = append(n.dialled, address)
	n.mu.Unlock()
	if strings.HasSuffix(address, ":443") {
		return Dial(ctx, network, n.secure.Listener.Addr().String())
	}
	return Dial(ctx, network, n.plain.Listener.Addr().String())
}

// Seen lists the requests so far.
func (n *Internet) Seen() []Seen { return snapshot(n, &n.seen) }

// Dialled lists the addresses that were dialled so far.
func (n *Internet) Dialled() []string { return snapshot(n, &n.dialled) }

// Resolved lists the names that were looked up so far.
func (n *Internet) Resolved() []string { return snapshot(n, &n.resolved) }

func snapshot[T any](n *Internet, list *[]T) []T {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(*list)
}
