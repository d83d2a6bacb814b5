package manage

import (
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/runtime"
)

// loginTime is how long a user has to sign in.
const loginTime = 10 * time.Minute

// LogIn has the user sign in for a package's credential. The browser comes back to the RedirectURL,
// which must be on this machine. If that has no port, any free one is used.
func (m *Manager) LogIn(ctx context.Context, p Installed, login runtime.Login) error {
	listener, redirect, err := listenAt(login.RedirectURL)
	if err != nil {
		return err
	}
	defer listener.Close()
	login.Package, login.RedirectURL = p.Name, redirect.String()
	login.Log = func(message runtime.Message) { m.Console.Warn(message.Text) }
	login.Authorize = func(ctx context.Context, page string) (url.Values, error) {
		m.Console.Notef("Sign in at this address. The service must allow the redirect URL %s\n\n  %s\n", redirect, term.Line(page))
		m.Console.OpenBrowser(page)
		return awaitBrowser(ctx, listener, page)
	}
	_, err = with(m, []runtime.Package{p.source}, func(engine *runtime.Engine) (any, error) { return nil, engine.LogIn(ctx, login) })
	if err == nil {
		m.Console.Notef("Signed in for %s.", term.Line(p.Name))
	}
	return err
}

// LogOut forgets what a sign-in gave.
func (m *Manager) LogOut(ctx context.Context, p Installed, credential string) error {
	_, err := with(m, []runtime.Package{p.source}, func(engine *runtime.Engine) (any, error) {
		return nil, engine.LogOut(ctx, p.Name, credential)
	})
	if err == nil {
		m.Console.Notef("Forgot the tokens of %s. The service honours them until you revoke them there.", term.Line(p.Name))
	}
	return err
}

// listenAt listens on loopback for a redirect URL, and returns that URL with its port.
func listenAt(redirectURL string) (net.Listener, *url.URL, error) {
	redirect, err := url.Parse(redirectURL)
	if err != nil || redirect.Scheme != "http" || redirect.Hostname() != "127.0.0.1" && redirect.Hostname() != "localhost" {
		return nil, nil, abi.Errorf(abi.CodeInvalidInput, "the redirect URL must be http, at 127.0.0.1 or localhost").
			WithHint("give the one that the service knows, such as --redirect http://localhost:8400/callback")
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", redirect.Port()))
	if err != nil {
		return nil, nil, abi.Errorf(abi.CodeInvalidInput, "%w", err).WithHint("free that port, or give another with --redirect")
	}
	redirect.Host = net.JoinHostPort(redirect.Hostname(), strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	return listener, redirect, nil
}

// awaitBrowser returns the query with which the browser comes back from a page.
// Any program or web page can send a request here, so one with another state is turned away.
func awaitBrowser(ctx context.Context, listener net.Listener, page string) (url.Values, error) {
	asked, err := url.Parse(page)
	if err != nil {
		return nil, err
	}
	answers := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := r.URL.Query()
		if answer.Get("state") != asked.Query().Get("state") {
			http.Error(w, "This is not the answer to grotto's sign-in.", http.StatusBadRequest)
			return
		}
		const done = "grotto has the service's answer. You can close this page, and go back to the terminal.\n"
		w.Header().Set("Content-Length", strconv.Itoa(len(done)))
		_, _ = io.WriteString(w, done)
		_ = http.NewResponseController(w).Flush()
		select {
		case answers <- answer:
		default:
		}
	})}
	go server.Serve(listener) //nolint:errcheck // It ends when it is closed.
	defer server.Close()
	select {
	case answer := <-answers:
		return answer, nil
	case <-time.After(loginTime):
		return nil, abi.Errorf(abi.CodeTimeout, "the browser did not come back within %v", loginTime).
			WithHint("it must run on this machine, or have the redirect URL's port forwarded here")
	case <-ctx.Done():
		return nil, abi.Errorf(abi.CodeCanceled, "interrupted")
	}
}

// noteLogins tells of each credential that will need a sign-in.
func (m *Manager) noteLogins(packageName string, granted abi.Grant) {
	for _, name := range slices.Sorted(maps.Keys(granted.Permissions.Credentials)) {
		if granted.Permissions.Credentials[name].AuthURL != "" {
			m.Console.Notef("To sign in for %s, run: grotto plugin login %s --credential %[1]s", name, advice.Quote(packageName))
		}
	}
}
