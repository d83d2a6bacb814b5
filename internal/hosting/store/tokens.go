package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/grotto-run/grotto/abi"
)

const maxTokens = 100

// A Scope is a part of what a tenant can do, which a token may be limited to.
type Scope string

// The scopes.
const (
	// ScopeCall runs plugins.
	ScopeCall Scope = "call"
	// ScopeManage changes packages, grants, secrets and the config.
	ScopeManage Scope = "manage"
	// ScopeAudit reads audit records.
	ScopeAudit Scope = "audit"
)

// AllScopes lists the scopes.
func AllScopes() []Scope { return []Scope{ScopeCall, ScopeManage, ScopeAudit} }

// A Token describes one of a tenant's bearer tokens. The token itself is not stored.
type Token struct {
	ID     string  `json:"id"`
	Label  string  `json:"label,omitzero"`
	Scopes []Scope `json:"scopes"`
	// Created is zero for a token from before tokens had a date, and Expires for one that never does.
	Created time.Time `json:"created_at,omitzero"`
	Expires time.Time `json:"expires_at,omitzero"`
	// LastUsed may be a minute behind.
	LastUsed time.Time `json:"last_used_at,omitzero"`
}

// A NewToken is one that has just been made, with the text that a client must bear.
type NewToken struct {
	Token
	Secret string `json:"token"`
}

const (
	tokenColumns = "tokens.id, label, scopes, created, expires, COALESCE(token_uses.stamp, 0)"
	withTokenUse = " LEFT JOIN token_uses ON token_uses.token = tokens.id"
)

func (t *Token) fields() []any {
	return []any{&t.ID, &t.Label, asJSON{&t.Scopes}, asTime{&t.Created}, asTime{&t.Expires}, asTime{&t.LastUsed}}
}

// HashToken returns what is stored of a token. A token is random, so a fast hash is enough.
func HashToken(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }

func newToken(token Token) NewToken {
	token.ID = newID()
	token.Created = time.Now().UTC()
	return NewToken{token, "grotto_" + rand.Text()}
}

func insertToken(t *transaction, tenant string, by Author, token NewToken) {
	t.exec("INSERT INTO tokens (id, tenant, hash, label, scopes, created, expires) VALUES ($1, $2, $3, $4, $5, $6, $7)",
		token.ID, tenant, HashToken(token.Secret), storable(token.Label), ToJSON(token.Scopes),
		toStamp(token.Created), toStamp(token.Expires))
	t.audit(tenant, by, abi.Record{Action: "token.create", Target: token.ID, Detail: ToJSON(token.Token)})
}

// AddToken gives a tenant another token, with the label, scopes and expiry of the one given.
// It makes room by deleting those that have expired.
func (s *Store) AddToken(ctx context.Context, by Author, name string, wanted Token) (NewToken, error) {
	token := newToken(wanted)
	return token, s.changeTenant(ctx, name, func(t *transaction, tenant Tenant) error {
		if t.number("SELECT COUNT(*) FROM tokens WHERE tenant = $1", tenant.ID) >= maxTokens {
			expired := selectOne(t, oneColumn[string],
				"SELECT id FROM tokens WHERE tenant = $1 AND expires BETWEEN 1 AND $2 ORDER BY expires LIMIT 1",
				tenant.ID, time.Now().UnixNano())
			if expired == nil {
				return abi.Errorf(CodeConflict, "a tenant may have %d tokens", maxTokens).WithHint("revoke one first")
			}
			deleteToken(t, tenant.ID, by, *expired)
		}
		insertToken(t, tenant.ID, by, token)
		return nil
	})
}

// ReplaceFirstToken gives a tenant a token with every scope, in place of the one that it was
// made with or that this method last gave it. Its other tokens stay.
func (s *Store) ReplaceFirstToken(ctx context.Context, by Author, name string) (NewToken, error) {
	token := newToken(Token{Scopes: AllScopes()})
	return token, s.changeTenant(ctx, name, func(t *transaction, tenant Tenant) error {
		first := selectOne(t, oneColumn[string],
			"SELECT id FROM tokens WHERE hash = (SELECT token_hash FROM tenants WHERE id = $1)", tenant.ID)
		if first != nil {
			deleteToken(t, tenant.ID, by, *first)
		}
		t.exec("UPDATE tenants SET token_hash = $2 WHERE id = $1", tenant.ID, HashToken(token.Secret))
		insertToken(t, tenant.ID, by, token)
		return nil
	})
}

// RevokeToken deletes one of a tenant's tokens.
func (s *Store) RevokeToken(ctx context.Context, by Author, name, id string) error {
	return s.changeTenant(ctx, name, func(t *transaction, tenant Tenant) error {
		if !deleteToken(t, tenant.ID, by, storable(id)) {
			return abi.Errorf(abi.CodeNotFound, "the tenant %q has no token with the id %.40q", name, id)
		}
		return nil
	})
}

func deleteToken(t *transaction, tenant string, by Author, id string) bool {
	// A server of version 1 knows a tenant's first token by this column.
	t.exec(`UPDATE tenants SET token_hash = '/' || id
		WHERE id = $1 AND token_hash = (SELECT hash FROM tokens WHERE tokens.id = $2)`, tenant, id)
	t.journal.add("DELETE FROM token_uses WHERE token = $1", id)
	t.audit(tenant, by, abi.Record{Action: "token.revoke", Target: id})
	return t.exec("DELETE FROM tokens WHERE tenant = $1 AND id = $2", tenant, id)
}

// Tokens lists the tokens of the tenant of an id, oldest first.
func (s *Store) Tokens(ctx context.Context, tenant string) ([]Token, error) {
	return queryAll(ctx, s.reports, (*Token).fields,
		"SELECT "+tokenColumns+" FROM tokens"+withTokenUse+" WHERE tenant = $1 ORDER BY created, id", tenant)
}

// A Bearer is a token and its tenant.
type Bearer struct {
	Hash   string
	Token  Token
	Tenant Tenant
}

// Bearers returns the bearer of each hash that is a token's, expired or not, in one query.
func (s *Store) Bearers(ctx context.Context, hashes []string) ([]Bearer, error) {
	var args arguments
	list := ""
	for _, hash := range hashes {
		list += args.add(hash) + ", "
	}
	fields := func(b *Bearer) []any { return append(append(b.Token.fields(), b.Tenant.fields()...), &b.Hash) }
	return queryAll(ctx, s.reads, fields, "SELECT "+tokenColumns+", "+tenantColumns+", hash FROM "+liveTenants+
		" JOIN tokens ON tokens.tenant = tenants.id"+withTokenUse+" WHERE hash IN ("+list+"'')", args...)
}
