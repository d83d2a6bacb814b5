// Package token keeps the tokens of credentials, so that each is renewed once however many ask for it.
package token

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/abi"
)

const (
	// assumedLife is that of a token whose endpoint does not say.
	assumedLife = time.Hour
	// A token is renewed when this much of its life is left, or a quarter if that is less.
	renewalMargin = time.Minute
	// trustTime is how long the replacement of a rejected token is kept, even if it is rejected too.
	trustTime = time.Minute
	// maxEarlier bounds the replaced tokens that may still be valid. With that many, no rejection causes another.
	maxEarlier = 8
)

// A Token is what is stored for one credential.
type Token struct {
	Access  string    `json:"access,omitempty"`
	Refresh string    `json:"refresh,omitempty"`
	RenewAt time.Time `json:"renew_at,omitzero"`
	// Earlier holds the access tokens that this one replaced, for as long as they must be redacted.
	Earlier []Token `json:"earlier,omitempty"`
	// TrustedUntil keeps a host that rejects every token from causing a renewal for each request.
	TrustedUntil time.Time `json:"trusted_until,omitzero"`
}

// isUsable reports whether the token can be sent, given one that a host has just rejected, or "".
func (t *Token) isUsable(rejected string) bool {
	now := time.Now()
	if t == nil || t.Access == "" || !now.Before(t.RenewAt) {
		return false
	}
	return t.Access != rejected || now.Before(t.TrustedUntil) || len(t.stillValid()) >= maxEarlier
}

// stillValid returns those of the replaced tokens that a host may yet take, allowing for its clock.
func (t *Token) stillValid() []Token {
	const grace = 5 * time.Minute
	hasEnded := func(earlier Token) bool { return time.Since(earlier.RenewAt) > grace }
	return slices.DeleteFunc(slices.Clone(t.Earlier), hasEnded)
}

// Values lists the access tokens that must be redacted: this one, and those before it that may still be valid.
func (t *Token) Values() []string {
	values := []string{t.Access}
	for _, earlier := range t.stillValid() {
		values = append(values, earlier.Access)
	}
	return values
}

// next returns the token that follows this one.
func (t *Token) next(minted Minted, rejected string) *Token {
	now := time.Now()
	life := assumedLife
	if !minted.Expiry.IsZero() {
		life = minted.Expiry.Sub(now)
	}
	next := &Token{Access: minted.Access, Refresh: minted.Refresh, RenewAt: now.Add(life - min(renewalMargin, life/4))}
	next.Earlier = t.stillValid()
	if t.Access != "" {
		// Only tokens of a very short life overflow the list, and the oldest of those have ended.
		next.Earlier = append(next.Earlier[max(0, len(next.Earlier)-maxEarlier):], Token{Access: t.Access, RenewAt: t.RenewAt})
	}
	if rejected != "" {
		next.TrustedUntil = now.Add(trustTime)
	}
	return next
}

func decode(stored []byte) *Token {
	token := new(Token)
	if json.Unmarshal(stored, token) != nil {
		// Nothing is stored, or something that no token can be had from.
		return new(Token)
	}
	return token
}

// A Cache holds tokens in memory, in front of a store. It is safe for concurrent use.
type Cache struct {
	store   abi.TokenStore
	entries sync.Map
}

// NewCache returns an empty one.
func NewCache(store abi.TokenStore) *Cache { return &Cache{store: store} }

type entry struct {
	token atomic.Pointer[Token]
	// failure is that of the last renewal, which all who waited for that one share.
	failure atomic.Pointer[error]
	// turn admits one renewal at a time, and guards unsaved.
	turn chan struct{}
	// unsaved is a token that the store failed to take. Its refresh token may be the only one that still works.
	unsaved *Token
}

func (c *Cache) entry(key abi.TokenKey) *entry {
	found, isKnown := c.entries.Load(key)
	if !isKnown {
		found, _ = c.entries.LoadOrStore(key, &entry{turn: make(chan struct{}, 1)})
	}
	return found.(*entry)
}

// A Request asks for a token that can be sent.
type Request struct {
	Key abi.TokenKey
	// Rejected is an access token that its host has just refused, or "".
	Rejected string
	// Rotates says that minting may use up a refresh token, so that nothing is minted unless it can be stored.
	Rotates bool
	// Mint gets a new token. It is given the refresh token that is stored, or "".
	Mint func(refresh string) (Minted, error)
}

// Get returns the token in memory, or else that in the store, or else a new one once that is in the store.
func (c *Cache) Get(ctx context.Context, request Request) (*Token, error) {
	e := c.entry(request.Key)
	earlierFailure := e.failure.Load()
	if token := e.token.Load(); token.isUsable(request.Rejected) {
		return token, nil
	}
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if token := e.token.Load(); token.isUsable(request.Rejected) {
		return token, nil
	}
	if failure := e.failure.Load(); failure != earlierFailure {
		return nil, *failure
	}
	token, err := c.renew(ctx, e, request)
	switch {
	case err == nil:
		e.token.Store(token)
	case ctx.Err() == nil:
		e.failure.Store(&err)
	}
	return token, err
}

// renew gets a token under the store's lock, unless another process has just done so.
func (c *Cache) renew(ctx context.Context, e *entry, request Request) (*Token, error) {
	stored, _ := c.store.Load(ctx, request.Key) // If the store is out of order, Update says so.
	token := decode(stored)
	if e.unsaved == nil && token.isUsable(request.Rejected) {
		return token, nil
	}
	var wasAsked bool
	var mintErr error
	change := func(stored []byte) ([]byte, error) {
		wasAsked, token = true, decode(stored)
		if e.unsaved != nil && e.unsaved.RenewAt.After(token.RenewAt) {
			token = e.unsaved
		} else if token.isUsable(request.Rejected) {
			return nil, nil
		}
		if !token.isUsable(request.Rejected) {
			var minted Minted
			if minted, mintErr = request.Mint(token.Refresh); mintErr != nil {
				return nil, mintErr
			}
			token = token.next(minted, request.Rejected)
		}
		e.unsaved = token
		return json.Marshal(token)
	}
	err := c.store.Update(ctx, request.Key, change)
	if err != nil && !request.Rotates && ctx.Err() == nil {
		// Such a token can be had again, so a store that is out of order only costs more requests.
		if !wasAsked {
			_, _ = change(nil)
		}
		err = nil
	}
	switch {
	case mintErr != nil:
		return nil, mintErr
	case err != nil:
		return nil, fmt.Errorf("its token cannot be stored: %w", err)
	}
	e.unsaved = nil
	return token, nil
}

// Peek returns the token that is known for a key, usable or not, and renews nothing.
func (c *Cache) Peek(ctx context.Context, key abi.TokenKey) (*Token, error) {
	if token := c.entry(key).token.Load(); token.isUsable("") {
		return token, nil
	}
	stored, err := c.store.Load(ctx, key)
	return decode(stored), err
}

// Replace stores what a sign-in gave. With the zero value, it forgets the tokens.
func (c *Cache) Replace(ctx context.Context, key abi.TokenKey, minted Minted) error {
	defer c.entries.Delete(key)
	return c.store.Update(ctx, key, func(stored []byte) ([]byte, error) {
		if minted.Access == "" {
			return json.Marshal(Token{})
		}
		return json.Marshal(decode(stored).next(minted, ""))
	})
}
