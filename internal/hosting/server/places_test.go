package server

import (
	"context"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/internal/testenv"
)

func TestALightTenantTakesAHeavyOnesPlace(t *testing.T) {
	const most = 4
	var all places
	heavy, light := new(account.Account), new(account.Account)
	ctx, end := context.WithCancel(t.Context())
	outcomes := make(chan error, most)
	for range most {
		go func() {
			outcomes <- all.run(ctx, heavy, most, func(ctx context.Context) error {
				<-ctx.Done()
				return ctx.Err()
			})
		}()
	}
	testenv.Eventually(t, "the server is full", func() bool { return all.inUse() == most })
	nothing := func(context.Context) error { return nil }
	testenv.Fails(t, all.run(ctx, heavy, most, nothing), abi.CodeOverloaded, "too many requests")
	testenv.OK(t, all.run(ctx, light, most, nothing))
	testenv.Fails(t, <-outcomes, abi.CodeOverloaded, "a tenant that has fewer")
	end()
	testenv.Eventually(t, "every place is free", func() bool { return all.inUse() == 0 })
}

func TestIdleConnectionsKeepNoOneOut(t *testing.T) {
	c := newHost(t, "", func(s *Server) { s.maxConnections = 4 }).tenant("acme")
	release := c.hold()
	var idle []net.Conn
	for range 12 {
		conn, err := testenv.Dial(t.Context(), "tcp", strings.TrimPrefix(c.url, "http://"))
		testenv.OK(t, err)
		defer conn.Close()
		idle = append(idle, conn)
	}
	_, _ = io.Copy(io.Discard, idle[0]) // The server closes it.
	c.expect("GET /v1/usage", "", 200)
	testenv.Holds(t, release().body, `"old"`)
}
