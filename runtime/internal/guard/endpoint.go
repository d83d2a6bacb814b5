package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime/internal/token"
)

const (
	// mintTime bounds the requests for one token. [abi.TokenStore] promises a store no more than 20 seconds.
	mintTime = 15 * time.Second
	// maxTokenBytes bounds an access token and its refresh token together.
	maxTokenBytes = 16 << 10
)

// An endpoint makes the requests for one token of a credential. No guest sees them or their answers.
type endpoint struct {
	scope *Scope
	held  *policy.HeldCredential
	// sent finds all that the requests carried, so that no error repeats it.
	sent redactor
}

// mint gets a new token for a credential. refresh is the refresh token that is stored, or "".
func (s *Scope) mint(ctx context.Context, held *policy.HeldCredential, values abi.Credential, refresh string) (token.Minted, error) {
	if usesRefreshToken(held.Credential) {
		values.RefreshToken = cmp.Or(refresh, values.RefreshToken)
		if values.RefreshToken == "" {
			return token.Minted{}, notSignedIn(held)
		}
		// The endpoint may use up the refresh token, so its answer is awaited even if the call ends.
		ctx = context.WithoutCancel(ctx)
	}
	return s.askEndpoint(ctx, held, values, func(ctx context.Context, client *http.Client) (token.Minted, error) {
		return s.session.guard.options.Minter.Mint(ctx, client, values)
	})
}

// notSignedIn returns the error of a credential that has no refresh token.
func notSignedIn(held *policy.HeldCredential) error {
	if held.RefreshToken == "" {
		return abi.Errorf(abi.CodeInvalidInput, "nobody has signed in").WithRemedies(loginRemedy(held))
	}
	return abi.Errorf(abi.CodeInvalidInput, "%s has no value, and nobody has signed in", held.RefreshToken).
		WithRemedies(abi.Remedy{Kind: abi.RemedySetVariables, Names: []string{held.RefreshToken}}, loginRemedy(held))
}

func loginRemedy(held *policy.HeldCredential) abi.Remedy {
	return abi.Remedy{Kind: abi.RemedyLogIn, Package: held.Holder.Package, Names: []string{held.Name}}
}

// askEndpoint runs ask with a client that reaches only a credential's token endpoint, and words its failure.
func (s *Scope) askEndpoint(
	ctx context.Context, held *policy.HeldCredential, values abi.Credential,
	ask func(context.Context, *http.Client) (token.Minted, error),
) (token.Minted, error) {
	e := &endpoint{scope: s, held: held}
	for _, key := range policy.KeysOf(&values) {
		if key.IsConfidential || len(*key.Text) >= minIDBytes {
			e.sent.addSecret(*key.Text, "<"+key.Field+">")
		}
	}
	ctx, cancel := context.WithTimeout(ctx, mintTime)
	defer cancel()
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	minted, err := ask(ctx, &http.Client{Transport: e, CheckRedirect: noRedirects})
	switch {
	case err != nil:
		return minted, e.explain(err)
	case len(minted.Access)+len(minted.Refresh) > maxTokenBytes || !httpguts.ValidHeaderFieldValue(minted.Access):
		return minted, abi.Errorf(abi.CodeFetchFailed, "%s gave a token that is too long, or cannot be sent in a header", e.url())
	}
	if !usesRefreshToken(held.Credential) {
		minted.Refresh = ""
	}
	e.warnOfScopes(minted.Scopes)
	return minted, nil
}

func (e *endpoint) url() string { return policy.RuleOfURL(policy.TokenURL(e.held.Credential)) }

// RoundTrip judges, sends and audits one request for a token.
func (e *endpoint) RoundTrip(req *http.Request) (*http.Response, error) {
	s, record := e.scope, recordOf(e.held.Endpoint)
	class, err := e.judge(req.Context())
	if err != nil {
		return nil, err
	}
	// What is sent is the URL that was judged, in its one spelling. Only a GitHub App's goes on below that.
	address := e.held.Endpoint.URL()
	if e.held.Type == abi.CredentialGitHubApp {
		address.Path, address.RawPath = req.URL.Path, ""
	}
	req = req.Clone(req.Context())
	req.URL, req.Host = address, ""
	req.Header.Set("User-Agent", userAgent)
	req.Header.Set("Accept", cmp.Or(req.Header.Get("Accept"), "application/json"))
	e.noteSent(req)

	began := time.Now()
	resp, err := s.session.network.roundTrip(req, class)
	if wrongClass, isAddress := errors.AsType[addressError](err); isAddress {
		return nil, cmp.Or(e.check(wrongClass.found), err)
	}
	_, isLookup := errors.AsType[lookupError](err)
	if isLookup && s.chain.ConcealsNames(policy.Holdings{IsRemote: s.session.guard.options.IsTenant}, e.held.Endpoint) {
		return nil, e.check(policy.Nowhere)
	}
	for _, name := range policy.KeyNames(e.held.Credential) {
		use := record
		use.Event, use.Secret = abi.EventSecret, name
		s.Record(use)
	}
	record.Event, record.Secret = abi.EventToken, e.held.Name
	record.BytesOut, record.DurationMs = req.ContentLength, time.Since(began).Seconds()*1000
	if err != nil {
		record.Error = abi.CodeFetchFailed
	} else {
		record.Status = resp.StatusCode
	}
	s.Record(record)
	return resp, s.concealProxy(err)
}

// judge returns the class of address at which the endpoint may be dialled, or a [refusal].
func (e *endpoint) judge(ctx context.Context) (policy.Reach, error) {
	decision := e.scope.chain.SendKeys(e.held, policy.Nowhere, false)
	if !decision.IsAllowed() {
		return policy.Nowhere, refusal{decision, e.held.Endpoint}
	}
	if decision.Reach == policy.Public {
		return policy.Public, nil
	}
	found, _ := e.scope.session.network.classify(ctx, e.held.Endpoint.Host) // The dialler reports a failed lookup.
	class := max(found, policy.Public)
	return class, e.check(class)
}

// check fails with a [refusal] if the keys may not go to an address of some class.
func (e *endpoint) check(class policy.Reach) error {
	if decision := e.scope.chain.SendKeys(e.held, class, true); !decision.IsAllowed() {
		return refusal{decision, e.held.Endpoint}
	}
	return nil
}

// noteSent remembers what a request carries that was made from the keys.
func (e *endpoint) noteSent(req *http.Request) {
	_, proof, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	e.sent.addSecret(proof, "<authorization>")
	body, _ := req.GetBody() // Its body is in memory.
	text, _ := io.ReadAll(body)
	form, _ := url.ParseQuery(string(text))
	for _, name := range []string{"assertion", "client_assertion", "code", "code_verifier"} {
		e.sent.addSecret(form.Get(name), "<"+name+">")
	}
}

// quote returns some of the endpoint's own text, without anything that it was sent.
func (e *endpoint) quote(text string) string {
	redacted, isSafe := e.sent.text(text)
	if !isSafe {
		return "(left out, since it holds part of a key)"
	}
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(redacted), " "))
}

// explain words a failure to get a token.
func (e *endpoint) explain(err error) error {
	if refused, isRefusal := errors.AsType[refusal](err); isRefusal {
		return refused
	}
	if malformed, isKey := errors.AsType[*token.KeyError](err); isKey {
		keys := policy.KeysOf(&e.held.Credential)
		key := keys[slices.IndexFunc(keys, func(key policy.Key) bool { return key.Field == malformed.Field })]
		return abi.Errorf(abi.CodeInvalidInput, "its %s, %s, is not %s", key.Field, *key.Text, malformed.Want).
			WithHint("set %s to the value itself, and not to the path of a file", *key.Text)
	}
	rejection, isRejection := errors.AsType[*token.Rejection](err)
	if !isRejection {
		if wrapped, hasURL := errors.AsType[*url.Error](err); hasURL {
			err = wrapped.Err
		}
		return abi.Errorf(abi.CodeFetchFailed, "no token came from %s: %s", e.url(), e.quote(err.Error()))
	}
	said := e.quote(strings.Trim(rejection.Code+": "+rejection.Description, ": "))
	message := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", e.url(), rejection.Status, said))
	failure := abi.Errorf(abi.CodeFetchFailed, "%s", message)
	isFromLogin := e.held.AuthURL != "" || e.held.RefreshToken != "" && e.scope.secretValue(e.held.RefreshToken) == ""
	if rejection.Code == "invalid_grant" && isFromLogin {
		return failure.WithRemedies(loginRemedy(e.held))
	}
	return failure.WithHint("%s", fixFor(rejection, e.held.Credential))
}

// fixFor names what to check after an endpoint's refusal.
func fixFor(rejection *token.Rejection, c abi.Credential) string {
	isApp := c.Type == abi.CredentialGitHubApp
	switch {
	case rejection.Code == "invalid_scope" || isApp && rejection.Status == http.StatusUnprocessableEntity:
		return "check its scopes, which are " + strings.Join(c.Scopes, ", ") + ", against those that the client is allowed"
	case rejection.Code == "invalid_grant" && c.RefreshToken != "":
		return "the refresh token has expired or been revoked: put a new one in " + c.RefreshToken
	case rejection.Status >= http.StatusInternalServerError || rejection.Status == http.StatusTooManyRequests:
		return "try again later"
	case isApp && rejection.Status == http.StatusNotFound:
		return "check that " + c.InstallationID + " is an installation of the app " + c.AppID
	case rejection.Code == "" && !isApp && rejection.Status != http.StatusBadRequest && rejection.Status != http.StatusUnauthorized:
		return "check that its tokenUrl is the token endpoint itself; a redirect is not followed"
	}
	c.RefreshToken = ""
	return "check the values of " + strings.Join(policy.KeyNames(c), ", ")
}

// warnOfScopes tells of scopes that were asked for and not given, as a server may do with a mistyped one.
func (e *endpoint) warnOfScopes(given []string) {
	missing := slices.DeleteFunc(slices.Clone(e.held.Scopes), func(scope string) bool {
		// Servers answer with other names for these, or with none.
		isImplied := slices.Contains([]string{"offline_access", "openid", "email", "profile"}, scope) || strings.HasSuffix(scope, ".default")
		return isImplied || slices.Contains(given, scope)
	})
	if given != nil && len(missing) > 0 {
		const warning = "%s: the token of its credential %s lacks the scope %s. Check the spelling, and that the client is allowed it"
		e.scope.session.warn(fmt.Sprintf(warning, e.scope.plugin().Name, e.held.Name, strings.Join(missing, ", ")))
	}
}
