package server

import (
	"io"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/grotto-run/grotto/internal/testenv"
)

// A cable carries connections to a loopback server, until it is cut.
type cable struct {
	// isSilent says that a cut closes nothing, as when a network loses every packet.
	isSilent bool

	mu        sync.Mutex
	isCut     bool
	near, far []net.Conn
}

func (c *cable) set(cut bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.isCut = cut
	for _, conn := range c.far {
		conn.Close()
	}
	for _, conn := range c.near {
		if !cut || !c.isSilent {
			conn.Close()
		}
	}
}

func (c *cable) carry(t *testing.T, listener net.Listener, to string) {
	for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
		c.mu.Lock()
		if c.near = append(c.near, near); c.isCut && !c.isSilent {
			near.Close()
		} else if far, err := testenv.Dial(t.Context(), "tcp", to); err == nil {
			if c.far = append(c.far, far); !c.isCut {
				go func() { _, _ = io.Copy(near, far) }()
				go func() { _, _ = io.Copy(far, near) }()
			}
		}
		c.mu.Unlock()
	}
}

func TestDatabaseOutage(t *testing.T) {
	for name, line := range map[string]*cable{"refusing": {}, "silent": {isSilent: true}} {
		t.Run(name, func(t *testing.T) {
			location, _ := url.Parse(testenv.Postgres(t))
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			testenv.OK(t, err)
			defer listener.Close()
			go line.carry(t, listener, location.Host)
			location.Host = listener.Addr().String()
			c := newHost(t, location.String()).tenant("acme")
			c.upload("p", `return "ran"`)
			c.expect("POST /v1/call/p", anyArgs, 200)

			line.set(true)
			var requests sync.WaitGroup
			for _, request := range []string{"POST /v1/call/p", "GET /v1/usage", "GET /ready"} {
				requests.Go(func() { testenv.Lacks(t, c.expect(request, anyArgs, 503, "unavailable"), "ran", "127.0.0.1") })
			}
			requests.Wait()
			c.expect("GET /health", "", 200)
			line.set(false)
			testenv.Eventually(t, "the server recovers", func() bool { return c.do("POST /v1/call/p", anyArgs).status == 200 })
		})
	}
}
