package runtime

import (
	"cmp"
	"fmt"
	goruntime "runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin"
	"github.com/grotto-run/grotto/internal/base/spell"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime/internal/guard"
)

// A plugin is one that can be called: a built-in, or else one of a unit.
type plugin struct {
	*guard.Actor
	builtin *abi.Builtin
	unit    *unit
	facts   *facts
}

// A registry is the plugins of a setup, as last seen. It is not changed once shared.
type registry struct {
	plugins []*plugin
	infos   []abi.PluginInfo
	byName  map[declared]*plugin
	// warnings say what was skipped. They are given to the first call that has a Log.
	warnings []string
	warned   sync.Once
	// shadowed holds, for each unit, the problems of its plugins whose names were taken.
	shadowed map[*unit][]*abi.Error
}

// list returns the registry, once the given units, or else all, are known with enough care.
func (c *call) list(how care, only ...*unit) (*registry, error) {
	s := c.setup
	if all := s.registry.Load(); all != nil && how == glance {
		return all, nil
	}
	select {
	case s.listing <- struct{}{}:
		defer func() { <-s.listing }()
	case <-c.ctx.Done():
		return nil, interrupted(c.ctx)
	}
	if only == nil {
		only = s.units
	}
	var loads errgroup.Group
	loads.SetLimit(max(2, goruntime.GOMAXPROCS(0)))
	changed := false
	for _, u := range only {
		before := u.facts.Load()
		known := u.recall(c, how)
		if changed = changed || known != before || known == nil; known == nil {
			loads.Go(func() error { return u.learn(c) })
		}
	}
	err := loads.Wait()
	if changed {
		s.pool.index.save()
	}
	if err != nil {
		if changed {
			s.registry.Store(nil)
		}
		return nil, err
	}
	if changed || s.registry.Load() == nil {
		s.registry.Store(s.register())
	}
	return s.registry.Load(), nil
}

func (s *setup) register() *registry {
	all := &registry{byName: map[declared]*plugin{}, shadowed: map[*unit][]*abi.Error{}}
	config := s.options.Config
	add := func(p *plugin) {
		p.Configured = p.Name == s.configured(p.Kind) || p.Kind == abi.KindEngine && slices.Contains(config.Engines, p.Name)
		all.plugins, all.infos = append(all.plugins, p), append(all.infos, p.PluginInfo)
		all.byName[declared{p.Name, p.Kind}] = p
	}
	for _, b := range builtin.All() {
		actor := &guard.Actor{PluginInfo: abi.PluginInfo{Name: b.Name, Kind: b.Kind}}
		if b.Needs != nil {
			actor.Permissions = b.Needs(s.guard.Variable)
			actor.Grant.Permissions = actor.Permissions
		}
		add(&plugin{Actor: actor, builtin: &b})
	}
	for _, u := range s.units {
		known := u.facts.Load()
		for _, d := range known.Plugins {
			if winner := all.byName[d]; winner != nil {
				all.shadowed[u] = append(all.shadowed[u], abi.Errorf(abi.CodeInvalidPlugin, "its %s plugin %q is skipped: %s has one of that name, and comes first",
					d.Kind, d.Name, cmp.Or(winner.Package, "grotto")))
			} else {
				add(&plugin{Actor: u.actor(d, known.Hash), unit: u, facts: known})
			}
		}
		for _, problem := range append(u.problems(), all.shadowed[u]...) {
			warning := fmt.Sprintf("package %q: %s\n%s", u.Name, problem.Message, problem.Hint)
			if len(known.Plugins) == 0 {
				warning = "skipped " + warning
			}
			all.warnings = append(all.warnings, strings.TrimSpace(warning))
		}
	}
	return all
}

func (s *setup) configured(kind abi.Kind) string {
	return cmp.Or(s.options.Config.Plugins[kind], builtin.Default(kind))
}

func (c *call) describe(how care) ([]PackageInfo, error) {
	all, err := c.list(how)
	if err != nil {
		return nil, err
	}
	plugins := map[*unit][]abi.PluginInfo{}
	for _, p := range all.plugins {
		plugins[p.unit] = append(plugins[p.unit], p.PluginInfo)
	}
	infos := []PackageInfo{}
	for _, u := range c.setup.units {
		known := u.facts.Load()
		infos = append(infos, PackageInfo{
			Name: u.Name, Dir: u.Dir, Version: known.Version, Hash: known.Hash, Manifest: known.Manifest,
			Plugins: plugins[u], Problems: append(u.problems(), all.shadowed[u]...),
		})
	}
	return infos, nil
}

// kindsFor lists the kinds of plugin that can do a job, best first.
func kindsFor(job abi.Kind) []abi.Kind {
	switch job {
	case "":
		return []abi.Kind{abi.KindSearch, abi.KindFetch, abi.KindParse, abi.KindAsk, abi.KindEngine, abi.KindExtractor}
	case abi.KindSearch:
		return []abi.Kind{job, abi.KindEngine}
	case abi.KindParse:
		return []abi.Kind{job, abi.KindExtractor}
	}
	return []abi.Kind{job}
}

// find returns the plugin of a name, or else the one that fits in the package of that name.
func (r *registry) find(job abi.Kind, name string) *plugin {
	for _, kind := range kindsFor(job) {
		if p := r.byName[declared{name, kind}]; p != nil {
			return p
		}
	}
	for _, kind := range kindsFor(job) {
		if i := slices.IndexFunc(r.plugins, func(p *plugin) bool { return p.Package == name && p.Kind == kind }); i >= 0 {
			return r.plugins[i]
		}
	}
	return nil
}

// choose returns the plugin for a job: the one named, one that matches the URL, or the configured one.
func (c *call) choose(job abi.Kind, name, url string) (*plugin, error) {
	all, err := c.list(glance)
	if err != nil {
		return nil, err
	}
	if name == "" && job == abi.KindFetch {
		for _, p := range all.plugins {
			if p.Kind == job && len(p.Grant.Match) > 0 && policy.MatchesHost(p.Grant.Match, url) {
				name = p.Name
				break
			}
		}
	}
	wanted := cmp.Or(name, c.setup.configured(job))
	found := all.find(job, wanted)
	if found != nil && found.unit != nil && !found.unit.inspected.Load() {
		if all, err = c.list(inspect, found.unit); err != nil {
			return nil, err
		}
		found = all.find(job, wanted)
	}
	if found == nil && slices.ContainsFunc(c.setup.units, func(u *unit) bool { return !u.inspected.Load() }) {
		// A glance misses a change to a module that an entry imports.
		if all, err = c.list(inspect); err != nil {
			return nil, err
		}
		found = all.find(job, wanted)
	}
	if found == nil {
		return nil, c.notFound(all, job, wanted, name == "")
	}
	return found, nil
}

func (c *call) notFound(all *registry, job abi.Kind, name string, isConfigured bool) error {
	for _, u := range c.setup.units {
		if problems := append(u.problems(), all.shadowed[u]...); u.Name == name && len(problems) > 0 {
			return abi.AsError(fmt.Errorf("package %q cannot be used: %w", name, problems[len(problems)-1]))
		}
	}
	if other := all.find("", name); other != nil {
		return abi.Errorf(abi.CodeInvalidInput, "%q is a plugin of type %s, not %s", name, other.Kind, job)
	}
	var names []string
	for _, p := range all.plugins {
		if slices.Contains(kindsFor(job), p.Kind) {
			names = append(names, p.Name)
		}
	}
	remedy := abi.Remedy{Kind: abi.RemedyListPlugins}
	if nearest := spell.Nearest(name, names); nearest != "" {
		remedy = abi.Remedy{Kind: abi.RemedyText, Names: []string{fmt.Sprintf("did you mean %q?", nearest)}}
	}
	if isConfigured {
		return abi.Errorf(abi.CodeNotFound, "the configured %s plugin, %.200q, was not found", job, name).WithRemedies(remedy, abi.Remedy{Kind: abi.RemedyChoosePlugin})
	}
	return abi.Errorf(abi.CodeNotFound, "there is no %s %.200q", strings.TrimSpace(string(job)+" plugin"), name).WithRemedies(remedy)
}
