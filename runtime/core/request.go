package core

import (
	"time"

	"github.com/grotto-run/grotto/abi"
)

// A Request asks for one call.
type Request struct {
	// Kind is the job. If Plugin is empty, the plugin configured for it runs. It
	// may be empty if Plugin is not; search also accepts an engine, and parse an extractor.
	Kind abi.Kind
	// Plugin is the name of a plugin, or of a package that declares only one that fits.
	Plugin string
	// Input needs Query for a search, URL for a fetch and Content for a parse. An
	// ask needs Query, and Content or else a URL, which is then fetched. A tool takes JSON.
	Input abi.Input
	// Remote says that Input.URL did not come from the machine's own user, so it
	// may be private only if the config's lan lists its host.
	Remote bool
	// Link must be set if Input.URL was found in a page or a result, and not given by the user.
	Link *Link
	// PrivatePages are those of the earlier results that Input.Content was made from.
	PrivatePages []string
	// Cache says which copy of the page will do, in place of fetching it.
	Cache CacheMode
	// Limits replace those of the config and of grants, within the policies.
	Limits abi.Limits
	// Log is given plugins' console output and the engine's warnings, one at a
	// time, until Call returns. The text is as a plugin wrote it.
	Log func(Message)
}

// A Link says where a URL was found. Such a URL may not lead to a private address that the user did not name.
type Link struct {
	// Plugin and Kind name the plugin that returned it, if one did. If that is a package's,
	// the call reaches only the hosts that the package is granted.
	Plugin string
	Kind   abi.Kind
	// PrivateSite, if set, is a URL that the user did give, on whose host the link may be private.
	PrivateSite string
	// CheckRedirect, if set, is asked before each redirect is followed. Its error ends the call.
	CheckRedirect func(url string) error
}

// A Message is a line of a plugin's console, or a warning.
type Message struct {
	// Plugin names the plugin that wrote it, and is empty for the engine's own warnings.
	Plugin string `json:"plugin,omitempty"`
	// Level is debug, info, warn or error.
	Level string `json:"level"`
	Text  string `json:"text"`
}

// A Result is what a call returned. Its Text is always set.
type Result struct {
	abi.Output
	// Plugin is the plugin that ran.
	Plugin abi.PluginInfo
	// CPU is the time that the call and its callees spent computing. It is set
	// even when the call fails.
	CPU time.Duration
	// PrivatePages lists Input.URL, and what it redirected to, if they were found to be private.
	// It is set even when the call fails.
	PrivatePages []string
}

// PackageInfo is what was found when a package was loaded.
type PackageInfo struct {
	Name string
	Dir  string
	// Version is from its package.json, if it has one.
	Version string
	// Hash identifies its files, as [Package.Hash] does.
	Hash     string
	Manifest abi.Manifest
	// Plugins lists those that can be called.
	Plugins []abi.PluginInfo
	// Problems says why the package, or one of its exports, was skipped.
	Problems []*abi.Error
	// Warnings name what its code refers to that the sandbox lacks.
	Warnings []string
}
