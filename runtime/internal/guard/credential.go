package guard

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime/internal/token"
)

// minIDBytes is the least length at which a key that only identifies is redacted. A shorter one is found in common words.
const minIDBytes = 12

// An authentication is what a credential does for an exchange.
type authentication struct {
	// credential is that of the next hop, or nil.
	credential *policy.HeldCredential
	// hasLeftOrigin says that a redirect has led to another origin, after which no credential is sent.
	hasLeftOrigin bool
	// cached is the token that the last hop carried, unless that was new. rejected is one that the host has refused.
	cached, rejected string
}

// sendAuthenticated sends one hop of an exchange, with the credential that is for it, if any.
// A host may revoke a token before its time, so a request that it refuses is sent once more with a new one.
func (s *Scope) sendAuthenticated(x *exchange) (*http.Response, error) {
	x.credential, x.cached = s.credentialFor(x), ""
	resp, err := s.send(x)
	if err != nil || resp.StatusCode != http.StatusUnauthorized || x.cached == "" || x.rejected != "" {
		return resp, err
	}
	x.rejected = x.cached
	renewed, _, err := s.tokenFor(x, s.withValues(x.credential))
	if err == nil && renewed.Access == x.rejected {
		return resp, nil
	}
	resp.Body.Close()
	if err != nil {
		return nil, err
	}
	return s.send(x)
}

// credentialFor returns the plugin's credential for the exchange's next hop, or nil.
// Of several, it is the one whose placeholder the plugin sent, or else the narrowest.
func (s *Scope) credentialFor(x *exchange) (chosen *policy.HeldCredential) {
	for _, held := range s.plugin().Credentials() {
		if x.hasLeftOrigin || !held.Binds(x.target) {
			continue
		}
		if chosen == nil || strings.Contains(x.header.Get("Authorization"), placeholder(held.Name)) {
			chosen = held
		}
	}
	return chosen
}

// replaces reports whether a header of the plugin's gives way to the credential.
func (a *authentication) replaces(header string) bool {
	if a.credential == nil {
		return false
	}
	return header == "Authorization" || header == "X-Amz-Security-Token" && a.credential.Type == abi.CredentialAWSSigV4
}

// keyValue returns the value of one of a credential's keys: a setting of its holder's, or else a variable.
func (s *Scope) keyValue(holder *policy.Principal, name string) string {
	return cmp.Or(holder.Setting(name), s.secretValue(name))
}

// withValues returns a credential with its keys' values in place of their names.
func (s *Scope) withValues(held *policy.HeldCredential) abi.Credential {
	values := held.Credential
	for _, key := range policy.KeysOf(&values) {
		*key.Text = s.keyValue(held.Holder, *key.Text)
	}
	if values.Type == abi.CredentialGitHubApp {
		values.TokenURL = held.Endpoint.URL().String()
	}
	return values
}

// checkKeys fails if a credential cannot be made at all, and notes the variables that it lacks.
func (s *Scope) checkKeys(held *policy.HeldCredential) error {
	if s.session.guard.options.Minter == nil {
		return abi.Errorf(abi.CodeInvalidInput, "the credential %s cannot be made by an engine of package core", held.Name).
			WithHint("make the engine with package runtime, which links the libraries for that")
	}
	unset := slices.DeleteFunc(policy.NeededKeyNames(held.Credential), func(name string) bool {
		return s.keyValue(held.Holder, name) != ""
	})
	if len(unset) == 0 {
		return nil
	}
	failure := abi.Errorf(abi.CodeInvalidInput, "the credential %s needs a value for %s", held.Name, strings.Join(unset, " and "))
	for _, name := range unset {
		remedy := abi.Remedy{Kind: abi.RemedySetVariables, Names: []string{name}}
		if _, isSetting := held.Holder.Settings[name]; isSetting {
			remedy.Kind, remedy.Package = abi.RemedyGiveSettings, held.Holder.Package
		}
		failure = failure.WithRemedies(remedy)
	}
	return failure
}

// authenticate puts the exchange's credential on a request that is otherwise complete, and tells the redactor of it.
func (s *Scope) authenticate(x *exchange, req *http.Request, body []byte, secrets *redactor) error {
	held := x.credential
	if held == nil || s.session.start.DryRun != nil {
		return nil
	}
	if decision := s.chain.Authenticate(held, x.target); !decision.IsAllowed() {
		return refusal{decision, x.target}
	}
	values := s.withValues(held)
	if held.Type == abi.CredentialAWSSigV4 {
		return s.sign(held, values, req, body, secrets)
	}
	current, isNew, err := s.tokenFor(x, values)
	if err != nil {
		return err
	}
	if !isNew {
		x.cached = current.Access
	}
	req.Header.Set("Authorization", "Bearer "+current.Access)
	secrets.addToken(current, held.Name)
	return nil
}

func (s *Scope) sign(held *policy.HeldCredential, values abi.Credential, req *http.Request, body []byte, secrets *redactor) error {
	if err := s.checkKeys(held); err != nil {
		return err
	}
	req.Header.Del("X-Amz-Security-Token")
	if err := s.session.guard.options.Minter.Sign(req, body, values, time.Now()); err != nil {
		return abi.Errorf(abi.CodeInvalidInput, "the credential %s cannot sign the request: %w", held.Name, err)
	}
	_, signature, _ := strings.Cut(req.Header.Get("Authorization"), "Signature=")
	secrets.addSpelling(signature, placeholder(held.Name))
	return nil
}

// redactCredentials tells a redactor of what the host of the exchange's next hop may know from earlier requests.
func (s *Scope) redactCredentials(x *exchange, credentials []*policy.HeldCredential, secrets *redactor) error {
	for _, held := range credentials {
		switch {
		case s.session.start.DryRun != nil:
		case held.Type == abi.CredentialAWSSigV4:
			values := s.withValues(held)
			secrets.addSpelling(values.SessionToken, placeholder(held.Name))
			if len(values.AccessKeyID) >= minIDBytes {
				secrets.addSpelling(values.AccessKeyID, placeholder(held.Name))
			}
		case held != x.credential:
			known, err := s.session.guard.tokens.Peek(x.ctx, tokenKey(held, s.withValues(held)))
			if err != nil {
				return abi.Errorf(abi.CodeInternal, "the credential %s: its token cannot be read: %w", held.Name, err)
			}
			secrets.addToken(known, held.Name)
		}
	}
	return nil
}

// addToken looks for a credential's token, and for those before it.
func (r *redactor) addToken(known *token.Token, name string) {
	shown := placeholder(name)
	for _, value := range known.Values() {
		// Two JWTs of one issuer may start alike, so only the signature of one is a secret to be guessed.
		if parts := strings.Split(value, "."); len(parts) == 3 && len(parts[2]) >= minPartBytes {
			r.addSpelling(value, shown)
			value = parts[2]
		}
		r.addSecret(value, shown)
	}
}

// usesRefreshToken reports whether a credential acts for a user who signed in.
func usesRefreshToken(c abi.Credential) bool { return c.RefreshToken != "" || c.AuthURL != "" }

// tokenKey identifies a credential's tokens by what they are made from, so that they change with its keys.
func tokenKey(held *policy.HeldCredential, values abi.Credential) (key abi.TokenKey) {
	parts := []string{string(values.Type), values.TokenURL, values.ClientID}
	switch {
	case values.RefreshToken != "":
		// A refresh token may work only once, so all packages that are granted it share what follows from it.
		parts = append(parts, "refresh", values.RefreshToken)
	case usesRefreshToken(held.Credential):
		key.Package = policy.CalleeOf(held.Holder.PluginInfo).Package
		parts = append(append(parts, "login", held.Name), values.Scopes...)
	default:
		parts = append(parts, values.ClientSecret, values.PrivateKey, values.Subject, values.Audience, values.AppID, values.InstallationID)
		parts = append(parts, values.Scopes...)
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	key.ID = hex.EncodeToString(sum[:16])
	return key
}

// tokenFor returns a token of the exchange's credential that can be sent, and whether it was minted just now.
func (s *Scope) tokenFor(x *exchange, values abi.Credential) (current *token.Token, isNew bool, err error) {
	held := x.credential
	if err := s.checkKeys(held); err != nil {
		return nil, false, err
	}
	current, err = s.session.guard.tokens.Get(x.ctx, token.Request{
		Key:      tokenKey(held, values),
		Rejected: x.rejected,
		Rotates:  usesRefreshToken(held.Credential),
		Mint: func(refresh string) (token.Minted, error) {
			isNew = true
			return s.mint(x.ctx, held, values, refresh)
		},
	})
	if _, isRefusal := err.(refusal); err == nil || isRefusal { //nolint:errorlint // A refusal is never wrapped.
		return current, isNew, err
	}
	failure := abi.AsError(err)
	failure.Message = "the credential " + held.Name + ": " + failure.Message
	return nil, false, failure
}
