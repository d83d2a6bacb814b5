// Package runtime runs plugins that nobody has to trust: it is the engine behind
// the grotto command, for Go programs to embed.
//
// Make an [Engine] with [New], giving it each [Package] and what that was
// granted, and then use its Call method. A package can do nothing but compute
// until its [abi.Grant] says otherwise, and only its storage survives from one call to the next.
//
// This package is [core], where the types are described, with the built-in plugins
// that search, fetch, parse and ask. A program that wants none of those imports core alone.
//
// A package's modules are bundled in a child process, which is this same program
// entered from an init function. So other init functions may run in that child too.
package runtime

import (
	"context"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/runtime/core"
	"github.com/grotto-run/grotto/runtime/internal/kit/web"
)

type (
	// An Engine runs the plugins of one user or tenant.
	Engine = core.Engine
	// Options is all that an [Engine] knows.
	Options = core.Options
	// A Package is a folder of code, and what it was granted.
	Package = core.Package
	// PackageInfo is what was found when a package was loaded.
	PackageInfo = core.PackageInfo
	// A Request asks for one call.
	Request = core.Request
	// A Link says where the URL of a request was found.
	Link = core.Link
	// A CacheMode says which copy of its page a call may be given.
	CacheMode = core.CacheMode
	// A CachedPage is a page that a fetch has returned.
	CachedPage = core.CachedPage
	// A Result is what a call returned.
	Result = core.Result
	// A Login is a user's sign-in through a browser.
	Login = core.Login
	// A Message is a line of a plugin's console, or a warning.
	Message = core.Message
	// A Pool holds compiled code, snapshots and idle sandboxes, for any number of engines.
	Pool = core.Pool
	// PoolOptions configure a [Pool].
	PoolOptions = core.PoolOptions
	// An Export is a function that a program requires of packages.
	Export[In, Out any] = core.Export[In, Out]
	// A Func is a Go function that packages may be granted.
	Func = core.Func
	// A Caller is who called a [Func].
	Caller = core.Caller
)

// The modes of the cache, which [core.CacheMode] describes.
const (
	CacheByHTTP  = core.CacheByHTTP
	CacheRecent  = core.CacheRecent
	CacheRefresh = core.CacheRefresh
)

// New makes an engine that has the built-in plugins. It checks the options, and loads no package.
func New(options Options) (*Engine, error) { return core.NewWithKit(options, web.Kit()) }

// NewPool makes a pool. It does no work until it is first needed.
func NewPool(options PoolOptions) *Pool { return core.NewPool(options) }

// Discover lists the packages in each of dirs, as [core.Discover] does.
func Discover(dirs ...string) (packages []Package, warnings []string) { return core.Discover(dirs...) }

// GrantFor returns all that a manifest asks for with some settings, as [core.GrantFor] does.
func GrantFor(manifest abi.Manifest, settings map[string]string) (abi.Grant, error) {
	return core.GrantFor(manifest, settings)
}

// NewFunc makes a function that returns its result, as [core.NewFunc] does.
func NewFunc[In, Out any](function func(context.Context, Caller, In) (Out, error)) Func {
	return core.NewFunc(function)
}

// NewAsyncFunc makes a function that returns a promise, as [core.NewAsyncFunc] does.
func NewAsyncFunc[In, Out any](function func(context.Context, Caller, In) (Out, error)) Func {
	return core.NewAsyncFunc(function)
}
