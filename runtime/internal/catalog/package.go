package catalog

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/policy"
)

// A Source is where a package's files are, and what it was granted. The engine's Package describes the fields.
type Source struct {
	Name     string
	Dir      string
	Open     func(context.Context) (map[string][]byte, error)
	FS       fs.FS
	Hash     string
	Exports  []string
	Grant    abi.Grant
	Expected []abi.PluginInfo
	AllTools bool
	Shared   bool
	AskURL   bool
	Hint     func(missing abi.Permissions) string
}

// A Package is a source, and what loading it showed.
type Package struct {
	Source
	options *Options
	// earlier is the result from the catalog that this one replaced.
	earlier *loadResult
	result  atomic.Pointer[loadResult]
	// isChecked is set once the result is known to hold for all of the package's files.
	isChecked atomic.Bool
}

// A loadResult is what loading a package showed. It is not changed once it is shared.
// Its JSON keys are short because every command reads the whole index.
type loadResult struct {
	// EntriesStamp and AllStamp identify the sizes and times of its entry files, and of all its files.
	EntriesStamp string `json:"g,omitempty"`
	AllStamp     string `json:"w,omitempty"`
	// Conditions identifies all else that the load depended on.
	Conditions string        `json:"t,omitempty"`
	Hash       string        `json:"h,omitempty"`
	Version    string        `json:"v,omitempty"`
	Entries    []string      `json:"e,omitempty"`
	Manifest   abi.Manifest  `json:"m,omitzero"`
	Plugins    []Declaration `json:"p,omitempty"`
	Problems   []problem     `json:"x,omitempty"`
	Warnings   []string      `json:"a,omitempty"`
	// Ungranted holds the variables that it read with no grant, before it failed.
	Ungranted []string `json:"l,omitempty"`
	// isPresumed says that the package was not loaded, and that Plugins are only those expected.
	isPresumed bool
}

// A Declaration is a plugin that a package exports. A tool's name does not yet have the package's before it.
type Declaration struct {
	Name string    `json:"name"`
	Kind abi.Kind  `json:"type"`
	Tool *abi.Tool `json:"tool,omitempty"`
}

// identity is what the package is known by from one catalog to the next.
func (p *Package) identity() string { return cmp.Or(p.Dir, p.Hash) }

// fullName returns the name by which one of the package's plugins is called.
func (p *Package) fullName(plugin Declaration) string {
	switch plugin.Kind {
	case abi.KindTool:
		return p.Name + "_" + plugin.Name
	case abi.KindExport:
		return ExportName(p.Name, plugin.Name)
	}
	return plugin.Name
}

// principal returns one of the package's plugins as the permission model sees it.
func (p *Package) principal(plugin Declaration, known *loadResult) *policy.Principal {
	info := abi.PluginInfo{
		Name:        p.fullName(plugin),
		Kind:        plugin.Kind,
		Package:     p.Name,
		Dir:         p.Dir,
		Permissions: p.Grant.Permissions,
		Grant:       p.Grant,
		Tool:        plugin.Tool,
	}
	return &policy.Principal{PluginInfo: info, Hash: known.Hash, Settings: known.Manifest.Settings}
}

// conditions identifies what a load depends on beside the files: the variables
// in sight, the exports that are required, and for a load that fails the limits too.
func (p *Package) conditions(loader *Loader, failed bool) string {
	var conditions string
	if len(policy.VariableNames(p.Grant.Permissions))+len(p.Grant.Settings) > 0 {
		conditions, _ = loader.Session.Root(p.principal(Declaration{}, new(loadResult))).EnvKey()
	}
	conditions += strings.Join(p.Exports, " ")
	if failed {
		conditions += fmt.Sprint(p.loadLimits(loader))
	}
	return conditions
}

func (p *Package) loadLimits(loader *Loader) abi.Limits {
	return p.options.Guard.Model.Limits("", p.Grant.Limits, loader.Limits)
}

// presume returns a result that stands in for loading the package, or nil if nothing is expected of it.
func (p *Package) presume() *loadResult {
	if p.Expected == nil || p.Hash == "" {
		return nil
	}
	presumed := &loadResult{Hash: p.Hash, isPresumed: true}
	for _, plugin := range p.Expected {
		plugin.Name = strings.TrimPrefix(plugin.Name, p.fullName(Declaration{Kind: plugin.Kind}))
		presumed.Plugins = append(presumed.Plugins, Declaration{Name: plugin.Name, Kind: plugin.Kind})
	}
	p.result.Store(presumed)
	return presumed
}

// loaded returns what loading the package showed, or nil if it has not been loaded.
func (p *Package) loaded() *loadResult {
	if known := p.result.Load(); known != nil && !known.isPresumed {
		return known
	}
	return nil
}

// recall returns what is remembered of the package, or nil if that may no longer hold.
func (p *Package) recall(loader *Loader, freshness Freshness) *loadResult {
	if freshness == Reload {
		return nil
	}
	current := p.loaded()
	if current != nil && (freshness == CheckEntries || p.isChecked.Load()) {
		return current
	}
	known := cmp.Or(current, p.earlier)
	if known == nil && p.Dir != "" {
		known = p.options.Index.get(p.Dir)
	}
	if known == nil || known.Conditions != p.conditions(loader, len(known.Plugins) == 0) {
		return nil
	}
	if p.Hash != "" && known.Hash != p.Hash {
		return nil
	}
	switch {
	case p.Dir != "" && freshness == CheckEntries && len(known.Problems) == 0:
		if known.EntriesStamp == "" || known.EntriesStamp != pack.Stamp(p.Dir, known.Entries) {
			return nil
		}
	case p.Dir != "" && (known.AllStamp == "" || known.AllStamp != pack.StampAll(p.Dir)):
		return nil
	default:
		p.isChecked.Store(true)
	}
	p.result.Store(known)
	return known
}

// Warnings names what the package's code refers to that a guest lacks. Call it once it is in a [Registry].
func (p *Package) Warnings() []string { return slices.Clone(p.result.Load().Warnings) }

// Description returns what the package's files say of it. Call it once it is in a [Registry].
func (p *Package) Description() (version, hash string, manifest abi.Manifest) {
	known := p.result.Load()
	return known.Version, known.Hash, known.Manifest
}
