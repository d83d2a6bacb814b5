package manage

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/base/spell"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/internal/policy"
)

// Use configures a plugin, or the first plugin of a package, for its type.
func (m *Manager) Use(ctx context.Context, name string) error {
	plugins, err := m.Plugins(ctx)
	if err != nil {
		return err
	}
	index := slices.IndexFunc(plugins, func(p abi.PluginInfo) bool { return p.Name == name })
	if index < 0 {
		index = slices.IndexFunc(plugins, func(p abi.PluginInfo) bool { return p.Package == name })
	}
	if index < 0 {
		return m.whyUnusable(ctx, name, plugins)
	}
	plugin := plugins[index]
	switch {
	case plugin.Kind == abi.KindEngine && plugin.IsBuiltin:
		return m.useEngine(ctx, plugin.Name)
	case !kind.Of(plugin.Kind).IsJob:
		m.Console.Notef("%s is of the type %s, so it is in use already, beside the others.", term.Line(plugin.Name), plugin.Kind)
		return nil
	}
	if err := m.configure(ctx, plugin.Kind, plugin.Name); err != nil {
		return err
	}
	m.Console.Notef("grotto %s now uses %s.", plugin.Kind, term.Line(plugin.Name))
	return nil
}

func (m *Manager) configure(ctx context.Context, job abi.Kind, name string) error {
	if err := m.Home.Use(ctx, job, name); err != nil {
		return err
	}
	m.record(ctx, abi.Record{Event: abi.EventChange, Action: "config.use", Plugin: name})
	return nil
}

func (m *Manager) useEngine(ctx context.Context, name string) error {
	engines := m.State.Config.Engines
	if !slices.Contains(engines, name) {
		engines = append(engines, name)
	}
	if err := m.Home.SetEngines(ctx, engines); err != nil {
		return err
	}
	m.record(ctx, abi.Record{Event: abi.EventChange, Action: "config.use", Plugin: name})
	m.Console.Notef(`The built-in engines in use are now %v. "engines" in %s lists them.`, engines, m.Home.ConfigPath())
	return nil
}

func (m *Manager) whyUnusable(ctx context.Context, name string, plugins []abi.PluginInfo) error {
	p, err := m.Find(ctx, name)
	switch {
	case err == nil && p.Disabled:
		return abi.Errorf(abi.CodeInvalidInput, "%s is disabled", p.Name).
			WithHint("run: grotto plugin enable %s", advice.Quote(p.Name))
	case err == nil && len(p.Problems) > 0:
		return fmt.Errorf("package %q cannot be used: %w", p.Name, p.Problems[0])
	}
	var names []string
	for _, plugin := range plugins {
		names = append(names, plugin.Name)
	}
	return abi.Errorf(abi.CodeNotFound, "there is no plugin %q", name).WithHint("%s", spell.Hint(name, names))
}

// Enable puts a package into use, or takes it out.
func (m *Manager) Enable(ctx context.Context, name string, enabled bool) error {
	p, err := m.Find(ctx, name)
	if err != nil {
		return err
	}
	if err := m.Home.SetDisabled(ctx, p.Dir, !enabled); err != nil {
		return err
	}
	if enabled {
		m.recordChange(ctx, "package.enable", p.Name, p.Hash)
		m.Console.Notef("Enabled %s.", term.Line(p.Name))
	} else {
		m.recordChange(ctx, "package.disable", p.Name, p.Hash)
		m.Console.Notef("Disabled %s. It keeps its grant.", term.Line(p.Name))
	}
	return nil
}

// Remove deletes a package of the home. One that is elsewhere is disabled, and loses its grant.
func (m *Manager) Remove(ctx context.Context, name string) error {
	p, err := m.Find(ctx, name)
	if err != nil {
		// A package whose folder is gone, or whose link is broken, is not found, but can still be removed.
		if _, isPinned := m.State.Pins[name]; !isPinned && (name == "" || !m.Home.Owns(name)) {
			return err
		}
		p.Name = name
	}
	outcome := "Removed " + p.Name + "."
	if p.Dir == "" || m.Home.Owns(p.Name) {
		err = m.Home.Remove(ctx, p.Name, p.Dir)
	} else {
		outcome = fmt.Sprintf("Disabled %s and dropped its grant. Its folder is not grotto's to delete: %s", p.Name, p.Dir)
		err = errors.Join(m.revokeAndDisable(ctx, p.Dir), m.Home.ClearStorage(ctx, p.Dir))
	}
	if err != nil {
		return err
	}
	m.recordRemoval(ctx, p.Name, p.Hash, p.Grant)
	m.Console.Notef("%s", term.Line(outcome))
	for _, plugin := range p.Plugins {
		if !plugin.Configured || !kind.Of(plugin.Kind).IsJob {
			continue
		}
		if err := m.configure(ctx, plugin.Kind, builtin.Default(plugin.Kind)); err != nil {
			return err
		}
		m.Console.Notef("grotto %s uses %s again.", plugin.Kind, builtin.Default(plugin.Kind))
	}
	return nil
}

func (m *Manager) revokeAndDisable(ctx context.Context, dir string) error {
	revoke := func(held abi.Grant) (abi.Grant, error) { return policy.RevokeAll(held), nil }
	if err := m.Home.EditGrant(ctx, dir, "", revoke); err != nil {
		return err
	}
	return m.Home.SetDisabled(ctx, dir, true)
}

func (m *Manager) recordRemoval(ctx context.Context, name, hash string, held abi.Grant) {
	m.recordChange(ctx, "package.delete", name, hash)
	m.recordGrant(ctx, abi.EventRevoke, name, hash, held)
}
