// Package mint speaks the protocols of credentials: OAuth 2, GitHub Apps and AWS signatures.
// It keeps nothing, and decides nothing about where a request may go.
package mint

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/runtime/internal/token"
)

// Minter is the [token.Minter].
type Minter struct{}

// Mint gets a token, by the grant that the credential has the keys for.
func (Minter) Mint(ctx context.Context, client *http.Client, c abi.Credential) (token.Minted, error) {
	if c.Type == abi.CredentialGitHubApp {
		return installationToken(ctx, client, c)
	}
	scope := strings.Join(c.Scopes, " ")
	switch {
	case c.RefreshToken != "":
		return request(ctx, client, c, map[string]string{"grant_type": "refresh_token", "refresh_token": c.RefreshToken})
	case c.PrivateKey == "" || c.ClientAuth == "jwt":
		parameters := map[string]string{"grant_type": "client_credentials", "scope": scope}
		if c.ClientAuth != "jwt" {
			parameters["audience"] = c.Audience
		}
		return request(ctx, client, c, parameters)
	}

	// This is the grant of RFC 7523. Google reads the scope from the assertion, and others from the form.
	assertion, err := assert(c, jwt.MapClaims{"iss": c.ClientID, "sub": c.Subject, "scope": scope, "aud": audienceOf(c)})
	if err != nil {
		return token.Minted{}, err
	}
	if c.ClientSecret == "" {
		c.ClientID = ""
	}
	const jwtBearer = "urn:ietf:params:oauth:grant-type:jwt-bearer"
	return request(ctx, client, c, map[string]string{"grant_type": jwtBearer, "assertion": assertion, "scope": scope})
}

func audienceOf(c abi.Credential) string { return cmp.Or(c.Audience, c.TokenURL) }

// LoginURL returns the authorization request, with its PKCE challenge.
func (Minter) LoginURL(c abi.Credential, login token.Login) string {
	config := oauth2.Config{
		ClientID:    c.ClientID,
		Endpoint:    oauth2.Endpoint{AuthURL: c.AuthURL},
		RedirectURL: login.RedirectURL,
		Scopes:      c.Scopes,
	}
	return config.AuthCodeURL(login.State, oauth2.S256ChallengeOption(login.Verifier))
}

// Redeem exchanges an authorization code.
func (Minter) Redeem(ctx context.Context, client *http.Client, c abi.Credential, login token.Login, code string) (token.Minted, error) {
	return request(ctx, client, c, map[string]string{
		"grant_type": "authorization_code", "code": code, "redirect_uri": login.RedirectURL, "code_verifier": login.Verifier,
	})
}

// request asks for a token by any grant. Empty parameters are left out.
func request(ctx context.Context, client *http.Client, c abi.Credential, parameters map[string]string) (token.Minted, error) {
	if c.ClientAuth == "jwt" {
		assertion, err := assert(c, jwt.MapClaims{"iss": c.ClientID, "sub": c.ClientID, "aud": audienceOf(c)})
		if err != nil {
			return token.Minted{}, err
		}
		parameters["client_assertion_type"] = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
		parameters["client_assertion"] = assertion
	}
	// This config is the one that lets its caller choose the grant.
	config := clientcredentials.Config{ClientID: c.ClientID, ClientSecret: c.ClientSecret, TokenURL: c.TokenURL}
	config.EndpointParams = url.Values{}
	for name, value := range parameters {
		if value != "" {
			config.EndpointParams.Set(name, value)
		}
	}
	config.AuthStyle = oauth2.AuthStyleInParams
	if c.ClientAuth == "basic" || c.ClientAuth == "" && c.ClientSecret != "" {
		config.AuthStyle = oauth2.AuthStyleInHeader
	}

	ctx = context.WithValue(ctx, oauth2.HTTPClient, client)
	minted, err := read(config.Token(ctx))
	// The library's own second try follows any failure. It would hide a bad scope, and could send a refresh token twice.
	if c.ClientAuth == "" && config.AuthStyle == oauth2.AuthStyleInHeader && mayBeOfClientAuth(err) {
		config.AuthStyle = oauth2.AuthStyleInParams
		return read(config.Token(ctx))
	}
	return minted, err
}

// mayBeOfClientAuth reports whether an endpoint may have refused only because it does not read Basic credentials.
func mayBeOfClientAuth(err error) bool {
	rejection, isRejection := errors.AsType[*token.Rejection](err)
	if !isRejection || rejection.Code == "invalid_grant" || rejection.Code == "invalid_scope" {
		return false
	}
	// Some endpoints, such as GitHub's and Slack's, refuse with the status 200.
	return slices.Contains([]int{http.StatusOK, http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden}, rejection.Status)
}

func read(got *oauth2.Token, err error) (token.Minted, error) {
	if refusal, isRefusal := errors.AsType[*oauth2.RetrieveError](err); isRefusal {
		status := refusal.Response.StatusCode
		return token.Minted{}, &token.Rejection{Status: status, Code: refusal.ErrorCode, Description: refusal.ErrorDescription}
	}
	if err != nil {
		return token.Minted{}, err
	}
	minted := token.Minted{Access: got.AccessToken, Refresh: got.RefreshToken, Expiry: got.Expiry}
	if scope, _ := got.Extra("scope").(string); scope != "" {
		minted.Scopes = strings.Fields(strings.ReplaceAll(scope, ",", " "))
	}
	return minted, nil
}
