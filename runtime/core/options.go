package core

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"net/netip"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

// Options is all that an [Engine] knows. The zero value has no packages, no
// variables and no cache on disk.
type Options struct {
	// Packages are searched in order: the first plugin of a name wins.
	Packages []Package
	// Funcs are the program's functions that packages may be granted, by name.
	Funcs map[string]Func
	// Plugins are the program's own, in Go. One with a built-in's name and kind takes its place.
	// Each reaches only what its Needs returns, and the URL that it is asked to fetch.
	Plugins []abi.Builtin
	Config  abi.Config
	// Policies all hold, over every grant and limit.
	Policies []abi.Policy
	// LookupEnv finds a variable that Config does not set. Pass [os.LookupEnv]
	// to use the environment; nil finds none.
	LookupEnv func(name string) (string, bool)
	// Audit is given a record of each call, request, use of a secret and denial,
	// with a context derived from that of [Engine.Call], before Call returns.
	// It may be called from many goroutines at once.
	Audit func(context.Context, abi.Record)

	// Render lets the built-in fetch run a page's scripts in an installed browser.
	// Config.Browser then names a program to run, so it must not come from a tenant.
	Render bool

	// Tokens keeps the tokens of credentials. With nil they are kept in memory,
	// and a refresh token that has been rotated is lost with the engine.
	Tokens abi.TokenStore
	// Store keeps what packages put in their storage. With nil that is kept in memory, and is lost with the engine.
	Store abi.Store

	// Pool holds compiled code and idle sandboxes, and may serve many engines.
	// With nil, the engine has one of its own that keeps nothing on disk.
	Pool *Pool
	// Tenant keeps this engine's snapshots and sandboxes apart from those of
	// other engines on the same Pool.
	Tenant string

	// Resolve and Dial replace the system's. Dial is given only an IP address
	// and port that the guard has allowed.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
}

// A Package is a folder of code, and what it was granted.
type Package struct {
	// Name is what messages and hints call it: as a rule, the name of its folder.
	Name string
	// Dir is the real path of its folder. It is looked at again by each
	// [Engine.Update], and not in between.
	Dir string
	// Open returns its files by slash-separated path, in place of Dir. It needs
	// Hash, and is called to load the package, not for each call.
	Open func(context.Context) (map[string][]byte, error)
	// FS holds its files, in place of Dir. It needs no Hash, and is read again after each [Engine.Update].
	FS fs.FS
	// Hash pins its files: if they have another hash, it does not load.
	Hash string
	// Exports names the functions that it must export, for an [Export] to call. If it
	// lacks one it is skipped, and [Engine.Packages] says so.
	Exports []string
	Grant   abi.Grant
	// Expected, if it is not nil, names the plugins that it is known to declare. Then a call
	// of another package's plugin need not load it. It needs Hash, and grants nothing.
	Expected []abi.PluginInfo
	// AllTools offers every tool that it declares. Otherwise it offers only those that
	// Grant.Plugins approves, since agents act on what a tool says of itself.
	AllTools bool
	// Shared says that its files are no one tenant's own, so a [Pool] bundles them once
	// for all its engines. Each tenant still loads them in a sandbox of its own.
	Shared bool
	// AskURL gives its ask plugin the URL in place of the content, unless its
	// manifest says which it takes.
	AskURL bool
	// Hint words how to give it what it lacks, for the advice that follows a
	// denial. The default is a grotto plugin grant command.
	Hint func(missing abi.Permissions) string
}

// PoolOptions configure a [Pool].
type PoolOptions struct {
	// CacheDir is a folder for compiled code and snapshots, which must be private
	// to the user. With none, or one that cannot be used, they are kept in memory.
	CacheDir string
	// MemoryMiB bounds the memory of all calls and sandboxes together, and half of it
	// each tenant's. Idle sandboxes are evicted to keep to it, and then calls fail with
	// [abi.CodeOverloaded]. Zero sets no bound.
	MemoryMiB int
	// CoresPerTenant bounds how many of one tenant's calls compute at length at
	// one time. Zero sets no bound.
	CoresPerTenant int
	// PagesOnDiskMiB is the room in CacheDir for the public pages that engines with no Tenant fetch.
	// PagesInMemoryMiB is the room for all other pages, beside MemoryMiB. With neither, no page is cached.
	PagesOnDiskMiB, PagesInMemoryMiB int
	// Progress is told when slow work begins, such as compiling the JavaScript engine.
	Progress func(activity string)
}

// check fails for options that are malformed.
func (o Options) check() error {
	if err := policy.CheckConfig(o.Config); err != nil {
		return fmt.Errorf("the config: %w", err)
	}
	for _, ceiling := range o.Policies {
		if err := policy.CheckPolicy(ceiling); err != nil {
			return fmt.Errorf("a policy: %w", err)
		}
	}
	for name, function := range o.Funcs {
		if err := policy.CheckFunction(name); err != nil {
			return fmt.Errorf("the Funcs: %w", err)
		}
		if function.call == nil {
			return abi.Errorf(abi.CodeInvalidInput, "the function %s was not made by NewFunc or NewAsyncFunc", name)
		}
	}
	for _, p := range o.Packages {
		if p.Name == "" || !p.hasOneSource() {
			const needs = "package %q needs a Name, and either a Dir or else Open and a Hash, or else an FS"
			return abi.Errorf(abi.CodeInvalidInput, needs, p.Name)
		}
		for _, name := range p.Exports {
			if err := policy.CheckFunction(name); err != nil {
				return fmt.Errorf("the Exports of %s: %w", p.Name, err)
			}
		}
		if policy.IsEmptyGrant(p.Grant) && len(p.Grant.Settings) == 0 {
			continue
		}
		if err := policy.CheckGrant(p.Grant); err != nil {
			return fmt.Errorf("the grant of %s: %w", p.Name, err)
		}
	}
	return nil
}

func (p Package) hasOneSource() bool {
	switch {
	case p.Open != nil:
		return p.Hash != "" && p.Dir == "" && p.FS == nil
	case p.FS != nil:
		return p.Dir == ""
	}
	return p.Dir != ""
}
