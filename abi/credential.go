package abi

import "context"

// A Credential is an authentication that the host makes and renews, and puts on each request to
// Host in place of the plugin's own. The package sees a placeholder under the credential's name.
//
// The fields from ClientID on name variables, and the package sees none of their values.
// ClientID, Subject, KeyID, AppID and InstallationID may name a setting instead.
type Credential struct {
	Type CredentialType `json:"type"`
	// Host is host[:port], or a whole rule with no *. As a secret's does, it also allows those requests.
	Host string `json:"host"`

	// TokenURL is where the keys are sent for a token. For a GitHub App it
	// is the root of the API, and the default is that on Host.
	TokenURL string `json:"tokenUrl,omitempty"`
	// AuthURL is the page on which a user signs in, to get a refresh token.
	AuthURL string `json:"authUrl,omitempty"`
	// Scopes are OAuth's, or for a GitHub App its permissions, such as "contents:read".
	Scopes []string `json:"scopes,omitempty"`
	// Audience is the aud of a signed assertion, or else a token request's audience parameter.
	Audience string `json:"audience,omitempty"`
	// ClientAuth says how the client proves itself: "basic", "post", or "jwt" for an
	// assertion signed with PrivateKey. The default is basic, and then post if that is refused.
	ClientAuth string `json:"clientAuth,omitempty"`
	// Region and Service are those of an AWS signature.
	Region  string `json:"region,omitempty"`
	Service string `json:"service,omitempty"`

	ClientID     string `json:"clientId,omitempty"`
	ClientSecret string `json:"clientSecret,omitempty"`
	// RefreshToken is the first refresh token. Those that replace it are kept in the [TokenStore].
	RefreshToken string `json:"refreshToken,omitempty"`
	// PrivateKey is an RSA or P-256 key in PEM.
	PrivateKey string `json:"privateKey,omitempty"`
	// KeyID and Subject are the kid and the sub of a signed assertion.
	KeyID           string `json:"keyId,omitempty"`
	Subject         string `json:"subject,omitempty"`
	AppID           string `json:"appId,omitempty"`
	InstallationID  string `json:"installationId,omitempty"`
	AccessKeyID     string `json:"accessKeyId,omitempty"`
	SecretAccessKey string `json:"secretAccessKey,omitempty"`
	// SessionToken is sent only if its variable has a value.
	SessionToken string `json:"sessionToken,omitempty"`
}

// A CredentialType says how a [Credential] is made.
type CredentialType string

// The types of credential.
const (
	// CredentialOAuth2 gets a token by a refresh token if it has RefreshToken or AuthURL. Otherwise it
	// does so by a signed assertion if it has a PrivateKey for that, or else by client credentials.
	CredentialOAuth2 CredentialType = "oauth2"
	// CredentialGitHubApp gets the token of one installation of an app.
	CredentialGitHubApp CredentialType = "github-app"
	// CredentialAWSSigV4 signs each request with Signature Version 4.
	CredentialAWSSigV4 CredentialType = "aws-sigv4"
)

// A TokenStore keeps the tokens of one user or tenant, as small values that it must hold as secrets.
// It must be safe for concurrent use, by all the processes that share it.
type TokenStore interface {
	// Load returns what is stored under a key, or nil.
	Load(ctx context.Context, key TokenKey) ([]byte, error)
	// Update calls change with what is stored under a key, while no other Update of that key runs
	// anywhere. change may take 20 seconds. If it returns a value, that must be durable
	// before Update returns, even if ctx has ended meanwhile.
	Update(ctx context.Context, key TokenKey, change func(stored []byte) ([]byte, error)) error
}

// A TokenKey identifies the tokens of one credential.
type TokenKey struct {
	// Package is set for tokens that a user's sign-in gave to one package, and that must go when it is removed.
	// It is the package's real path, or the name of one that is not a folder.
	Package string
	// ID is 32 hex digits.
	ID string
}
