package operator

import (
	"context"
	"slices"
	"time"

	"github.com/grotto-run/grotto/internal/base/spell"
	"github.com/grotto-run/grotto/internal/hosting/store"
)

const (
	maxLabelBytes = 200
	// maxTokenSeconds is a hundred years.
	maxTokenSeconds = 100 * 365 * 24 * 60 * 60
)

// A TokenRequest asks for a token.
type TokenRequest struct {
	Scopes    []store.Scope `json:"scopes" jsonschema:"One or more of call, manage and audit"`
	ExpiresIn *int64        `json:"expires_in,omitzero" jsonschema:"Seconds until it expires. Without this it never does"`
	Label     string        `json:"label,omitzero" jsonschema:"A note of what it is for"`
}

// AddToken gives a tenant another token. The result has the token itself, which is not shown again.
func (o *Operator) AddToken(ctx context.Context, tenant string, wanted TokenRequest) (store.NewToken, error) {
	token := store.Token{Label: wanted.Label}
	var known []string
	for _, scope := range store.AllScopes() {
		known = append(known, string(scope))
		if slices.Contains(wanted.Scopes, scope) {
			token.Scopes = append(token.Scopes, scope)
		}
	}
	for _, scope := range wanted.Scopes {
		if !slices.Contains(token.Scopes, scope) {
			return store.NewToken{}, invalid("there is no scope %.40q", scope).WithHint("%s", spell.Hint(string(scope), known))
		}
	}
	if len(token.Scopes) == 0 {
		return store.NewToken{}, invalid("a token needs at least one scope").WithHint("%s", spell.Hint("", known))
	}
	if len(wanted.Label) > maxLabelBytes {
		return store.NewToken{}, invalid("a token's label may have up to %d bytes", maxLabelBytes)
	}
	if seconds := wanted.ExpiresIn; seconds != nil {
		if *seconds < 1 || *seconds > maxTokenSeconds {
			return store.NewToken{}, invalid("a token must expire in from 1 second to 100 years").
				WithHint("for one that never expires, give no expiry")
		}
		token.Expires = time.Now().UTC().Add(time.Duration(*seconds) * time.Second)
	}
	return o.store.AddToken(ctx, o.by, tenant, token)
}

// ReplaceFirstToken gives a tenant a token with every scope, in place of the one that it was made with.
func (o *Operator) ReplaceFirstToken(ctx context.Context, tenant string) (store.NewToken, error) {
	return o.store.ReplaceFirstToken(ctx, o.by, tenant)
}

// A TokenList is all of a tenant's tokens, oldest first. There are at most 100.
type TokenList struct {
	Tokens []store.Token `json:"tokens"`
}

// Tokens lists a tenant's tokens, expired ones included.
func (o *Operator) Tokens(ctx context.Context, name string) (TokenList, error) {
	tenant, err := o.store.Tenant(ctx, name)
	if err != nil {
		return TokenList{}, err
	}
	tokens, err := o.store.Tokens(ctx, tenant.ID)
	return TokenList{tokens}, err
}

// RevokeToken deletes one of a tenant's tokens.
func (o *Operator) RevokeToken(ctx context.Context, tenant, id string) error {
	return o.store.RevokeToken(ctx, o.by, tenant, id)
}
