package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/internal/policy"
)

// A Plugin is one that can be called. It has either a Builtin or a Source.
type Plugin struct {
	*policy.Principal
	Builtin *abi.Builtin
	Source  *Package
	// Export is the name by which its package knows it.
	Export string
	known  *loadResult
}

func (p *Package) plugin(declared Declaration, known *loadResult) *Plugin {
	return &Plugin{Principal: p.principal(declared, known), Source: p, Export: declared.Name, known: known}
}

// TakesURL reports whether an ask plugin fetches the page for itself.
func (p *Plugin) TakesURL() bool {
	if p.Source == nil {
		return false
	}
	input := p.known.Manifest.AskInput
	return input == "url" || input == "" && p.Source.AskURL
}

// IsOffered reports whether an extractor is given the page at a URL.
func (p *Plugin) IsOffered(url string) bool {
	if p.Source == nil {
		return true
	}
	hosts := policy.ExtractorMatch(p.Grant, p.known.Manifest)
	return len(hosts) == 0 || policy.MatchesHost(hosts, url)
}

// A Registry is the plugins of a catalog, as they were last seen. It is not changed once it is shared.
type Registry struct {
	plugins []*Plugin
	infos   []abi.PluginInfo
	byName  map[pluginKey]*Plugin
	// skipped says, for each package, why plugins that it declares are not among them.
	skipped map[*Package][]*abi.Error
	// warnings say what is wrong with each package. They are given out once.
	warnings []error
	warned   sync.Once
	// hasPresumed says that some package has not been loaded.
	hasPresumed bool
}

type pluginKey struct {
	name string
	kind abi.Kind
}

// register lists the built-ins, and then the plugins of each package.
func (c *Catalog) register() *Registry {
	r := &Registry{byName: map[pluginKey]*Plugin{}, skipped: map[*Package][]*abi.Error{}}
	c.addGoPlugins(r)
	for _, p := range c.packages {
		c.addPackage(r, p)
	}
	for _, job := range kind.Jobs() {
		if p := r.find(abi.Kind(job), c.Configured(abi.Kind(job))); p != nil && string(p.Kind) == job {
			p.Configured = true
		}
	}
	for _, p := range r.plugins {
		if p.Kind == abi.KindEngine {
			p.Configured = slices.Contains(c.options.Config.Engines, p.Name)
		}
		r.infos = append(r.infos, p.PluginInfo)
	}
	return r
}

func (r *Registry) add(p *Plugin) {
	r.plugins = append(r.plugins, p)
	r.byName[pluginKey{p.Name, p.Kind}] = p
}

func (c *Catalog) addPackage(r *Registry, p *Package) {
	known := p.result.Load()
	r.hasPresumed = r.hasPresumed || known.isPresumed
	var unapproved []string
	for _, declared := range known.Plugins {
		plugin := p.plugin(declared, known)
		switch refusal := c.whySkipped(r, plugin); {
		case refusal != nil:
			r.skipped[p] = append(r.skipped[p], refusal)
		case plugin.Kind == abi.KindTool && !p.AllTools && !known.isPresumed && !policy.IsApproved(p.Grant, plugin.PluginInfo):
			unapproved = append(unapproved, plugin.Name)
		default:
			r.add(plugin)
		}
	}
	if unapproved != nil {
		r.skipped[p] = append(r.skipped[p], unapprovedTools(p, unapproved))
	}
	subject := "package"
	if len(known.Plugins) == 0 {
		subject = "skipped package"
	}
	for _, problem := range r.Problems(p) {
		r.warnings = append(r.warnings, fmt.Errorf("%s %q: %w", subject, p.Name, problem))
	}
}

// whySkipped returns the reason that a plugin of a package cannot be used, or nil if it can.
// A tool must also be approved, which is judged for all of a package's tools together.
func (c *Catalog) whySkipped(r *Registry, p *Plugin) *abi.Error {
	const skipped = "its %s plugin %q is skipped: "
	if p.Kind != abi.KindTool && !policy.IsApproved(p.Grant, p.PluginInfo) {
		remedy := abi.Remedy{Kind: abi.RemedyApprovePlugins, Package: p.Package, Names: []string{p.Name}}
		return abi.Errorf(abi.CodePermissionDenied, skipped+"the package had no such plugin when it was granted",
			p.Kind, p.Name).WithRemedies(remedy)
	}
	if winner := r.Plugin(p.Name, p.Kind); winner != nil {
		return abi.Errorf(abi.CodeInvalidPlugin, skipped+"%s has one of that name, and comes first",
			p.Kind, p.Name, cmp.Or(winner.Package, "grotto"))
	}
	if p.Kind == abi.KindTool {
		return c.whyToolIsSkipped(p)
	}
	return nil
}

// Configured names the plugin that does a job when no other is asked for.
func (c *Catalog) Configured(job abi.Kind) string {
	return cmp.Or(c.options.Config.Plugins[job], c.options.Defaults[job])
}

// Infos describes every plugin, built-ins first. Callers must not change the list.
func (r *Registry) Infos() []abi.PluginInfo { return r.infos }

// Plugin returns the plugin of a name and a kind, or nil.
func (r *Registry) Plugin(name string, of abi.Kind) *Plugin { return r.byName[pluginKey{name, of}] }

// Problems returns the reasons that a package, or part of it, was skipped.
func (r *Registry) Problems(p *Package) []*abi.Error {
	return append(p.loadProblems(), r.skipped[p]...)
}

// WarnOnce gives each package's problems to warn, the first time that it is called.
func (r *Registry) WarnOnce(warn func(error)) {
	r.warned.Do(func() {
		for _, warning := range r.warnings {
			warn(warning)
		}
	})
}

// find returns the plugin of a name, or else the one that fits in the package of that name.
// A tool or an export is found only by its own name, since a package has several that do different things.
func (r *Registry) find(job abi.Kind, name string) *Plugin {
	kinds := kind.ForJob(job)
	for _, of := range kinds {
		if p := r.Plugin(name, of); p != nil {
			return p
		}
	}
	for _, of := range kinds {
		for _, p := range r.plugins {
			if p.Source != nil && p.Package == name && p.Kind == of && !kind.Of(of).Takes(kind.JSON) {
				return p
			}
		}
	}
	return nil
}
