package token

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/grotto-run/grotto/abi"
)

// A Minter speaks the protocols of credentials. It is an interface so that an engine with
// no built-ins links none of their libraries.
//
// Each credential that it is given has its variables' values in place of their names.
// It makes its requests with the given client, and with no other.
type Minter interface {
	// Mint gets a token. It fails with a [*Rejection] if the endpoint refuses, and with a [*KeyError] for a malformed key.
	Mint(ctx context.Context, client *http.Client, credential abi.Credential) (Minted, error)
	// LoginURL returns the page on which a user signs in.
	LoginURL(credential abi.Credential, login Login) string
	// Redeem is Mint for the code that a sign-in gave.
	Redeem(ctx context.Context, client *http.Client, credential abi.Credential, login Login, code string) (Minted, error)
	// Sign puts an AWS signature on a request.
	Sign(req *http.Request, body []byte, credential abi.Credential, now time.Time) error
}

// A Login is one sign-in through a browser. Verifier is that of PKCE.
type Login struct{ RedirectURL, State, Verifier string }

// Minted is what a token endpoint gave.
type Minted struct {
	Access, Refresh string
	// Expiry is zero if the endpoint did not say.
	Expiry time.Time
	// Scopes is nil if the endpoint did not say.
	Scopes []string
}

// A Rejection is a token endpoint's refusal. Its text is the endpoint's own, and may repeat a key.
type Rejection struct {
	Status            int
	Code, Description string
}

func (r *Rejection) Error() string { return fmt.Sprint("the token endpoint answered ", r.Status) }

// A KeyError says that a key is malformed.
type KeyError struct {
	// Field is the key's field in a manifest, and Want says what it must be.
	Field, Want string
}

func (e *KeyError) Error() string { return e.Field + " is not " + e.Want }
