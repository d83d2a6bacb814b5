package guard

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/spell"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime/internal/token"
)

// A Login is a user's sign-in. The engine's Login describes the fields.
type Login struct {
	Credential, AuthURL, RedirectURL string
	Authorize                        func(ctx context.Context, page string) (url.Values, error)
}

// LogIn has the user sign in for one of the plugin's credentials, and stores the tokens that this gives.
func (s *Scope) LogIn(ctx context.Context, request Login) error {
	held, err := s.loginCredential(request.Credential)
	if err != nil {
		return err
	}
	if err := s.checkKeys(held); err != nil {
		return err
	}
	if decision := s.chain.SendKeys(held, policy.Nowhere, false); !decision.IsAllowed() {
		return s.refuse(refusal{decision, held.Endpoint})
	}
	minter, values := s.session.guard.options.Minter, s.withValues(held)
	if request.AuthURL == "" && held.AuthURL == "" {
		return abi.Errorf(abi.CodeInvalidInput, "the credential %s has no authUrl to sign in at", held.Name).
			WithHint("give the service's authorization endpoint with --auth-url")
	}
	page, err := policy.ParseTarget(http.MethodGet, cmp.Or(request.AuthURL, held.AuthURL), "")
	if err != nil {
		return err
	}
	values.AuthURL = page.URL().String()
	login := token.Login{RedirectURL: request.RedirectURL, State: rand.Text(), Verifier: rand.Text() + rand.Text()}
	answer, err := request.Authorize(ctx, minter.LoginURL(values, login))
	if err != nil {
		return err
	}
	if err := checkAnswer(answer, login); err != nil {
		return err
	}
	minted, err := s.askEndpoint(ctx, held, values, func(ctx context.Context, client *http.Client) (token.Minted, error) {
		return minter.Redeem(ctx, client, values, login, answer.Get("code"))
	})
	if refused, isRefusal := errors.AsType[refusal](err); isRefusal {
		return s.refuse(refused)
	}
	if err != nil {
		return err
	}
	if minted.Refresh == "" {
		s.session.warn("the service gave no refresh token, so you will have to sign in again when this token ends. " +
			"Most give one for the scope offline_access, and Google for access_type=offline in the authUrl")
	}
	if err := s.session.guard.tokens.Replace(ctx, tokenKey(held, values), minted); err != nil {
		return err
	}
	s.Record(abi.Record{Event: abi.EventChange, Action: "credential.login", Secret: held.Name})
	return nil
}

func checkAnswer(answer url.Values, login token.Login) error {
	switch {
	case subtle.ConstantTimeCompare([]byte(answer.Get("state")), []byte(login.State)) == 0:
		return abi.Errorf(abi.CodeInvalidInput, "the browser's answer is not for this sign-in").WithHint("try again")
	case answer.Has("error"):
		said := strings.TrimSpace(answer.Get("error") + " " + answer.Get("error_description"))
		return abi.Errorf(abi.CodePermissionDenied, "the service refused the sign-in: %.300s", said)
	case answer.Get("code") == "":
		return abi.Errorf(abi.CodeInvalidInput, "the browser's answer holds no code")
	}
	return nil
}

// LogOut forgets the tokens that a sign-in gave.
func (s *Scope) LogOut(ctx context.Context, name string) error {
	held, err := s.loginCredential(name)
	if err != nil {
		return err
	}
	if err := s.session.guard.tokens.Replace(ctx, tokenKey(held, s.withValues(held)), token.Minted{}); err != nil {
		return err
	}
	s.Record(abi.Record{Event: abi.EventChange, Action: "credential.logout", Secret: held.Name})
	return nil
}

// loginCredential returns the credential of a name, or with "" the only one, that a user can sign in for.
func (s *Scope) loginCredential(name string) (*policy.HeldCredential, error) {
	var names []string
	var found *policy.HeldCredential
	for _, held := range s.plugin().Credentials() {
		if !usesRefreshToken(held.Credential) {
			continue
		}
		names = append(names, held.Name)
		if name == "" || name == held.Name {
			found = held
		}
	}
	switch packageName := s.plugin().Package; {
	case len(names) == 0:
		return nil, abi.Errorf(abi.CodeInvalidInput, "%s is granted no credential to sign in for", packageName).
			WithHint("an oauth2 credential of its manifest needs an authUrl or a refreshToken, and must then be granted")
	case found == nil:
		return nil, abi.Errorf(abi.CodeNotFound, "%s has no credential %.80q to sign in for", packageName, name).
			WithHint("%s", spell.Hint(name, names))
	case name == "" && len(names) > 1:
		return nil, abi.Errorf(abi.CodeInvalidInput, "%s has more than one credential to sign in for", packageName).
			WithHint("name one of %s", strings.Join(names, ", "))
	}
	return found, nil
}
