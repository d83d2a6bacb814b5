package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/spell"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/internal/policy"
)

// Choose returns the plugin for a job: the one that is named, or one that matches the URL, or else the configured one.
func (c *Catalog) Choose(ctx context.Context, loader *Loader, job abi.Kind, name, url string) (*Plugin, error) {
	registry, err := c.Registry(ctx, loader, Presume)
	if err != nil {
		return nil, err
	}
	if name == "" && job == abi.KindFetch {
		name = registry.fetcherFor(url)
	}
	wanted := cmp.Or(name, c.Configured(job))
	found := registry.find(job, wanted)

	// The entry files do not show a change to a module that they import. So the package that
	// was found is checked in full, and if there is still no such plugin, every package is.
	if found != nil && found.Source != nil && !found.Source.isChecked.Load() {
		if registry, err = c.Registry(ctx, loader, CheckAllFiles, found.Source); err != nil {
			return nil, err
		}
		found = registry.find(job, wanted)
	}
	if found == nil && slices.ContainsFunc(c.packages, func(p *Package) bool { return !p.isChecked.Load() }) {
		if registry, err = c.Registry(ctx, loader, CheckAllFiles); err != nil {
			return nil, err
		}
		found = registry.find(job, wanted)
	}
	if found == nil {
		return nil, c.notFound(registry, job, wanted, name == "")
	}
	return found, nil
}

// fetcherFor names the first fetch plugin that was granted a URL's host to match, or returns "".
func (r *Registry) fetcherFor(url string) string {
	for _, p := range r.plugins {
		if p.Kind == abi.KindFetch && len(p.Grant.Match) > 0 && policy.MatchesHost(p.Grant.Match, url) {
			return p.Name
		}
	}
	return ""
}

// Refresh returns a plugin as its package's files now declare it.
func (c *Catalog) Refresh(ctx context.Context, loader *Loader, p *Plugin) (*Plugin, error) {
	if p.Source == nil || p.Source.isChecked.Load() && p.Source.result.Load() == p.known {
		return p, nil
	}
	registry, err := c.Registry(ctx, loader, CheckAllFiles, p.Source)
	if err != nil {
		return nil, err
	}
	if now := registry.Plugin(p.Name, p.Kind); now != nil && now.Source == p.Source {
		return now, nil
	}
	return nil, c.notFound(registry, p.Kind, p.Package, false)
}

// notFound says why no plugin of a name can do a job.
func (c *Catalog) notFound(registry *Registry, job abi.Kind, name string, isConfigured bool) error {
	for _, p := range c.packages {
		if problem := p.problemOfTool(name); problem != nil {
			return abi.AsError(fmt.Errorf("package %q: %w", p.Name, problem))
		}
		isNamed := func(declared Declaration) bool { return p.fullName(declared) == name }
		isSkipped := len(registry.skipped[p]) > 0 && slices.ContainsFunc(p.result.Load().Plugins, isNamed)
		isMeant := p.Name == name || p.isExport(name) || isSkipped
		if problems := registry.Problems(p); isMeant && len(problems) > 0 {
			return abi.AsError(fmt.Errorf("package %q cannot be used: %w", p.Name, problems[len(problems)-1]))
		}
	}
	if other := registry.find("", name); other != nil {
		return abi.Errorf(abi.CodeInvalidInput, "%q is a plugin of type %s, not %s", name, other.Kind, job)
	}
	var names []string
	for _, p := range registry.plugins {
		if slices.Contains(kind.ForJob(job), p.Kind) {
			names = append(names, p.Name)
		}
	}
	remedy := abi.Remedy{Kind: abi.RemedyListPlugins}
	if nearest := spell.Nearest(name, names); nearest != "" {
		remedy = abi.Remedy{Kind: abi.RemedyText, Names: []string{fmt.Sprintf("did you mean %q?", nearest)}}
	}
	if job == abi.KindTool {
		if remedy.Kind == abi.RemedyListPlugins {
			remedy.Names = []string{string(job)}
		}
		return abi.Errorf(abi.CodeNotFound, "there is no tool %.200q", name).WithRemedies(remedy)
	}
	if isConfigured {
		return abi.Errorf(abi.CodeNotFound, "the configured %s plugin, %.200q, was not found", job, name).
			WithRemedies(remedy, abi.Remedy{Kind: abi.RemedyChoosePlugin})
	}
	return abi.Errorf(abi.CodeNotFound, "there is no %s %.200q", strings.TrimSpace(string(job)+" plugin"), name).
		WithRemedies(remedy)
}
