package manage

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/local/home"
	"github.com/grotto-run/grotto/internal/local/source"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/runtime"
)

func TestGitUsesNoProxyThatAPolicyForbids(t *testing.T) {
	var requests atomic.Int64
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer proxy.Close()
	config, policies := abi.Config{Proxy: proxy.URL}, []abi.Policy{{Allow: &abi.Allow{Proxy: []string{}}}}
	m := &Manager{
		State:   &home.State{Config: config, Policies: policies},
		Options: runtime.Options{Config: config, Policies: policies},
		Console: &term.Console{Out: io.Discard, Err: io.Discard},
	}
	from := source.Source{Location: "https://" + proxy.Listener.Addr().String() + "/plugin.git"}
	_, err := m.stage(t.Context(), "plugin", from, abi.Grant{}, nil)
	testenv.Equal(t, requests.Load(), 0)
	testenv.Fails(t, err, abi.CodePermissionDenied, "does not allow the config's proxy")
}
