package core

import (
	"context"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/runtime/internal/catalog"
)

// Discover lists the packages in each of dirs, in order and with no grants. Each
// folder is a package, linked ones included. The first of a name wins, and the
// warnings say what was skipped. A dir that does not exist has none.
func Discover(dirs ...string) (packages []Package, warnings []string) {
	sources, warnings := catalog.Discover(dirs...)
	packages = slices.Grow(packages, len(sources))
	for _, source := range sources {
		packages = append(packages, Package(source))
	}
	return packages, warnings
}

// Plugins lists the plugins that can be called, built-ins first.
func (e *Engine) Plugins(ctx context.Context) ([]abi.PluginInfo, error) {
	registry, err := e.newCall(ctx, Request{}).registry(catalog.CheckEntries)
	if err != nil {
		return nil, err
	}
	return slices.Clone(registry.Infos()), nil
}

// Plugin returns the plugin that a request with this name, and no kind, would run.
func (e *Engine) Plugin(ctx context.Context, name string) (abi.PluginInfo, error) {
	c := e.newCall(ctx, Request{})
	chosen, err := c.choose("", name, "")
	if err != nil {
		return abi.PluginInfo{}, c.reader.Explain(err)
	}
	return chosen.PluginInfo, nil
}

// Packages describes each package, in order. It loads those whose files have
// changed since they were last loaded, by this program or another with the same cache.
func (e *Engine) Packages(ctx context.Context) ([]PackageInfo, error) {
	return e.newCall(ctx, Request{}).describePackages(catalog.CheckAllFiles)
}

// Validate is [Engine.Packages], but reads and loads every package again, with the given limits.
func (e *Engine) Validate(ctx context.Context, limits abi.Limits) ([]PackageInfo, error) {
	return e.newCall(ctx, Request{Limits: limits}).describePackages(catalog.Reload)
}

func (c *call) describePackages(freshness catalog.Freshness) ([]PackageInfo, error) {
	registry, err := c.registry(freshness)
	if err != nil {
		return nil, err
	}
	pluginsOf := map[*catalog.Package][]abi.PluginInfo{}
	for _, plugin := range registry.Infos() {
		source := registry.Plugin(plugin.Name, plugin.Kind).Source
		pluginsOf[source] = append(pluginsOf[source], plugin)
	}
	infos := []PackageInfo{}
	for _, p := range c.generation.catalog.Packages() {
		info := PackageInfo{Name: p.Name, Dir: p.Dir, Plugins: pluginsOf[p], Warnings: p.Warnings()}
		info.Version, info.Hash, info.Manifest = p.Description()
		for _, problem := range registry.Problems(p) {
			info.Problems = append(info.Problems, c.reader.Explain(problem))
		}
		infos = append(infos, info)
	}
	return infos, nil
}
