package source

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	"github.com/grotto-run/grotto/abi"
)

// defaultUser goes with a token that names no user. GitHub wants this name, and most other hosts take any.
const defaultUser = "x-access-token"

// A login is the user name and the token for an https host.
type login struct {
	User, Token string
	// IsInURL says that it was typed in the URL, and did not come from the host's variable.
	IsInURL bool
}

// tokenVariable names the variable that holds the token for a URL's host, such as GROTTO_GIT_TOKEN_GITHUB_COM.
// A dot becomes one underscore and a dash two, so that no host can be chosen to get another's token. The result
// is "" for a host that cannot be spelt in that way.
func tokenVariable(address *url.URL) string {
	const plain = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-"
	for label := range strings.SplitSeq(address.Hostname(), ".") {
		isPlain := strings.Trim(label, plain) == ""
		if label == "" || !isPlain || label[0] == '-' || label[len(label)-1] == '-' {
			return ""
		}
	}
	name := "GROTTO_GIT_TOKEN_" + strings.NewReplacer(".", "_", "-", "__").Replace(strings.ToUpper(address.Hostname()))
	if port := address.Port(); port != "" && port != "443" {
		name += "_" + port
	}
	return name
}

// loginFor returns the login for an https URL: its own password, or else its host's variable, or else its user name,
// which may be a token. The variable holds TOKEN or USER:TOKEN.
func loginFor(address *url.URL, config abi.Config) login {
	user := address.User.Username()
	if password, hasPassword := address.User.Password(); hasPassword {
		return login{User: user, Token: password, IsInURL: true}
	}
	value := strings.TrimSpace(variable(config, tokenVariable(address)))
	if name, token, hasName := strings.Cut(value, ":"); hasName {
		return login{User: name, Token: token}
	}
	if value != "" {
		return login{User: cmp.Or(user, defaultUser), Token: value}
	}
	return login{User: user, IsInURL: user != ""}
}

// variable returns a variable from the config, or else from the environment.
func variable(config abi.Config, name string) string {
	for _, v := range slices.Backward(config.Variables) {
		if v.Name == name && name != "" {
			return v.Value
		}
	}
	return os.Getenv(name)
}

// hide takes the login's secret out of a message, which may quote the server.
func (l login) hide(message string) string {
	const shortestToken = 16
	secret := l.Token
	if secret == "" && len(l.User) >= shortestToken {
		secret = l.User
	}
	if secret == "" {
		return message
	}
	return strings.ReplaceAll(message, secret, "[hidden]")
}

// An httpsClient sends a login only to the host and port that it is for.
// After a redirect, Go's own client would pass it on to a subdomain or to another port.
type httpsClient struct {
	next  http.RoundTripper
	host  string
	login login
}

func (c httpsClient) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme == "https" && hostOf(req.URL) == c.host && c.login != (login{}) {
		req = req.Clone(req.Context())
		req.SetBasicAuth(c.login.User, c.login.Token)
	}
	return c.next.RoundTrip(req)
}

func hostOf(address *url.URL) string {
	return strings.ToLower(strings.TrimSuffix(address.Host, ":443"))
}

// httpsTransport returns go-git's transport for the request's host, with the config's proxy and certificates.
func (r request) httpsTransport(address *url.URL) (transport.Transport, error) {
	next := &http.Transport{ForceAttemptHTTP2: true}
	if r.Proxy != "" {
		proxy, err := url.Parse(r.Proxy)
		if err != nil {
			return nil, invalid("the config's proxy is not a valid URL")
		}
		next.Proxy = http.ProxyURL(proxy)
	}
	if r.CAFile != "" {
		certificates, err := os.ReadFile(r.CAFile)
		if err != nil {
			return nil, err
		}
		roots, err := x509.SystemCertPool()
		if err != nil {
			return nil, err
		}
		roots.AppendCertsFromPEM(certificates)
		next.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return githttp.NewClient(&http.Client{Transport: httpsClient{next, hostOf(address), r.Login}}), nil
}

// isRefusal reports whether a server has turned down the login, or hides the repository from it.
func isRefusal(err error) bool {
	return errors.Is(err, transport.ErrAuthenticationRequired) || errors.Is(err, transport.ErrAuthorizationFailed) ||
		errors.Is(err, transport.ErrRepositoryNotFound)
}

// refusal returns the error for a server that has turned down the login, with how to give a better one.
func (l login) refusal(address *url.URL) error {
	failure := abi.Errorf(abi.CodeFetchFailed, "it does not exist, or needs a login")
	name := tokenVariable(address)
	switch {
	case name == "":
		return failure.WithHint("for a private repository, use its ssh URL with a key in your ssh agent")
	case l.Token != "" && !l.IsInURL:
		return abi.Errorf(abi.CodeFetchFailed, "it does not exist, or the token in %s may not read it", name).
			WithHint("check the URL, and that the token has not expired; a host that needs a user name takes USER:TOKEN")
	}
	return failure.WithHint("for a private repository, set %s to a token, or use its ssh URL\n"+
		"a token that is typed in a URL is used once, and never stored", name)
}
