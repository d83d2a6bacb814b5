package core

import (
	"context"
	"net/url"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/runtime/internal/catalog"
	"github.com/grotto-run/grotto/runtime/internal/guard"
)

// A Login is a user's sign-in through a browser, for an oauth2 credential that uses a refresh token.
type Login struct {
	Package string
	// Credential may be empty if the package has only one such.
	Credential string
	// AuthURL replaces the credential's own, and is needed if that has none.
	AuthURL string
	// RedirectURL is where the service is to send the browser afterwards.
	RedirectURL string
	// Authorize sends the user's browser to a page, and returns the query with which it then came to RedirectURL.
	Authorize func(ctx context.Context, page string) (url.Values, error)
	// Log is given any warnings. It may be nil.
	Log func(Message)
}

// LogIn gets a refresh token by the authorization code grant with PKCE, and puts it in [Options.Tokens].
func (e *Engine) LogIn(ctx context.Context, login Login) error {
	return e.asPackage(ctx, login.Package, login.Log, func(scope *guard.Scope) error {
		return scope.LogIn(ctx, guard.Login{
			Credential: login.Credential, AuthURL: login.AuthURL, RedirectURL: login.RedirectURL, Authorize: login.Authorize,
		})
	})
}

// LogOut forgets the tokens that [Engine.LogIn] got. It does not revoke them at the service.
func (e *Engine) LogOut(ctx context.Context, packageName, credential string) error {
	return e.asPackage(ctx, packageName, nil, func(scope *guard.Scope) error { return scope.LogOut(ctx, credential) })
}

// asPackage acts on a package's authority, and runs none of its code.
func (e *Engine) asPackage(ctx context.Context, name string, log func(Message), act func(*guard.Scope) error) error {
	c := e.newCall(ctx, Request{Log: log})
	p := c.generation.catalog.Package(name)
	if p == nil {
		return c.reader.Explain(abi.Errorf(abi.CodeNotFound, "there is no package %.200q", name))
	}
	if _, err := c.generation.catalog.Registry(c.ctx, &c.loader, catalog.CheckAllFiles, p); err != nil {
		return c.reader.Explain(err)
	}
	c.loader.Session, _ = c.generation.guard.Begin(c.ctx, guard.Start{Warn: c.warn}) // With no URL it cannot fail.
	if err := act(c.loader.Session.Root(p.Principal())); err != nil {
		return c.reader.Explain(abi.AsError(err).WithRemedies(c.remedies(abi.PluginInfo{Package: name}, false)...))
	}
	return nil
}
