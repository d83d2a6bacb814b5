//go:build linux && (amd64 || arm64)

package browser

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/grotto-run/grotto/internal/meter"
	"github.com/grotto-run/grotto/internal/testenv"
)

type noBudget struct{}

func (noBudget) Left() (time.Duration, bool) { return 0, false }
func (noBudget) Spend(time.Duration) error   { return nil }

// Interception cannot see a WebSocket or WebRTC. Each of the two defences must stop those by itself,
// and with neither they must get through, or this test would show nothing.
func TestEachDefenceHoldsAlone(t *testing.T) {
	program := testenv.Program(t, "chromium")
	allFlags := offlineFlags
	t.Cleanup(func() { offlineFlags, confineThread = allFlags, forbidSockets })
	// Even an undefended browser is kept to loopback.
	onlyLoopback := []string{"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"}
	noFilter := func() error { return nil }
	for name, defence := range map[string]struct {
		flags   []string
		confine func() error
		leaks   bool
	}{
		"the flags":  {allFlags, noFilter, false},
		"the kernel": {onlyLoopback, forbidSockets, false},
		"neither":    {onlyLoopback, noFilter, true},
	} {
		t.Run(name, func(t *testing.T) {
			offlineFlags, confineThread = defence.flags, defence.confine
			site := testenv.NewHostileSite(t)
			// Nothing listens at the page's address: all its requests are answered here.
			address := testenv.FreeAddress(t)
			send := func(req *http.Request) (*http.Response, error) {
				if req.URL.Host != address {
					return nil, errors.New("refused")
				}
				recorder := httptest.NewRecorder()
				site.ServeHTTP(recorder, req)
				return recorder.Result(), nil
			}
			front := httptest.NewRecorder()
			site.ServeHTTP(front, httptest.NewRequest(http.MethodGet, "/", nil))
			page := Page{URL: "http://" + address + "/", Header: front.Header(), HTML: front.Body.String(), Send: send}

			ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute)
			defer cancel()
			result, err := Render(WithBudget(meter.Unlimited(ctx), noBudget{}), program, page)
			testenv.OK(t, err)
			testenv.Holds(t, result.HTML, "<main>All was tried")
			testenv.Equal(t, site.Connections.Load() > 0, defence.leaks)
			testenv.Equal(t, site.Datagrams.Load() > 0, defence.leaks)
		})
	}
}

func TestOnlyRootHasNoSandbox(t *testing.T) {
	testenv.Equal(t, slices.Contains(flagsFor("profile"), "--no-sandbox"), os.Geteuid() == 0)
}
