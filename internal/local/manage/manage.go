// Package manage installs packages and changes their grants, asking the user first.
package manage

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/base/spell"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/local/home"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime"
)

// A Manager acts on one home, for one command.
type Manager struct {
	Home    *home.Home
	State   *home.State
	Console *term.Console
	// Options are those of an engine for State.
	Options runtime.Options
	// Limits bound the loading of packages.
	Limits abi.Limits
	// Yes answers every question.
	Yes bool
}

// An Installed is a package of the home, as loading it showed.
type Installed struct {
	runtime.PackageInfo
	Grant    abi.Grant
	Disabled bool
}

// with runs use on an engine that has these packages.
func with[T any](m *Manager, packages []runtime.Package, use func(*runtime.Engine) (T, error)) (result T, err error) {
	options := m.Options
	options.Packages, options.Config.Limits = packages, policy.Override(options.Config.Limits, m.Limits)
	engine, err := runtime.New(options)
	if err != nil {
		return result, err
	}
	defer engine.Close()
	return use(engine)
}

// List returns every package, those in use first.
func (m *Manager) List(ctx context.Context) (all []Installed, err error) {
	packages := slices.Concat(m.State.Packages, m.State.Disabled)
	infos, err := with(m, packages, func(engine *runtime.Engine) ([]runtime.PackageInfo, error) { return engine.Packages(ctx) })
	for i, info := range infos {
		all = append(all, Installed{info, packages[i].Grant, i >= len(m.State.Packages)})
	}
	return all, err
}

// Plugins lists the plugins in use.
func (m *Manager) Plugins(ctx context.Context) ([]abi.PluginInfo, error) {
	return with(m, m.State.Packages, func(engine *runtime.Engine) ([]abi.PluginInfo, error) { return engine.Plugins(ctx) })
}

// Validate loads packages afresh.
func (m *Manager) Validate(ctx context.Context, packages []runtime.Package) ([]runtime.PackageInfo, error) {
	return with(m, packages, func(engine *runtime.Engine) ([]runtime.PackageInfo, error) { return engine.Validate(ctx, m.Limits) })
}

// Find returns the package of a name, or else the one package that has a plugin of that name.
func (m *Manager) Find(ctx context.Context, name string) (Installed, error) {
	all, err := m.List(ctx)
	if err != nil {
		return Installed{}, err
	}
	var names []string
	var holders []Installed
	for _, p := range all {
		if names = append(names, p.Name); p.Name == name {
			return p, nil
		} else if slices.ContainsFunc(p.Plugins, func(plugin abi.PluginInfo) bool { return plugin.Name == name }) {
			holders = append(holders, p)
		}
	}
	if len(holders) == 1 {
		return holders[0], nil
	} else if len(holders) > 1 {
		return Installed{}, abi.Errorf(abi.CodeInvalidInput, "the packages %s and %s both have a plugin %q", holders[0].Name, holders[1].Name, name).WithHint("name the package")
	}
	missing := abi.Errorf(abi.CodeNotFound, "there is no package %q", name).WithHint("grotto plugin list shows those that there are")
	if nearest := spell.Nearest(name, names); nearest != "" {
		missing.Hint = fmt.Sprintf("did you mean %q?", nearest)
	}
	return Installed{}, missing
}

func (m *Manager) confirm(ctx context.Context, question string) error {
	if m.Yes {
		return nil
	}
	return m.Console.Confirm(ctx, question)
}

func (m *Manager) record(ctx context.Context, event abi.Event, name, hash string, grant abi.Grant) {
	if !policy.IsEmptyGrant(grant) {
		m.Options.Audit(ctx, abi.Record{Time: time.Now().UTC(), Event: event, Decision: abi.Allowed, Package: name, Hash: hash, Grant: &grant})
	}
}

// Use configures a plugin, or each plugin of a package, for its type.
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
	switch plugin := plugins[index]; {
	case plugin.Kind == abi.KindEngine && plugin.Package == "":
		return m.useEngine(ctx, plugin.Name)
	case plugin.Kind == abi.KindEngine || plugin.Kind == abi.KindExtractor:
		m.Console.Notef("%s is an %s, so it is in use already, beside the others.", term.Line(plugin.Name), plugin.Kind)
		return nil
	default:
		if err = m.Home.Use(ctx, plugin.Kind, plugin.Name); err == nil {
			m.Console.Notef("grotto %s now uses %s.", plugin.Kind, term.Line(plugin.Name))
		}
		return err
	}
}

func (m *Manager) useEngine(ctx context.Context, name string) error {
	engines := m.State.Config.Engines
	if !slices.Contains(engines, name) {
		engines = append(engines, name)
	}
	err := m.Home.SetEngines(ctx, engines)
	if err == nil {
		m.Console.Notef("The built-in engines in use are now %v. \"engines\" in %s lists them.", engines, m.Home.ConfigPath())
	}
	return err
}

func (m *Manager) whyUnusable(ctx context.Context, name string, plugins []abi.PluginInfo) error {
	p, err := m.Find(ctx, name)
	switch {
	case err == nil && p.Disabled:
		return abi.Errorf(abi.CodeInvalidInput, "%s is disabled", p.Name).WithHint("run: grotto plugin enable %s", advice.Quote(p.Name))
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
	if err == nil {
		err = m.Home.SetDisabled(ctx, p.Dir, !enabled)
	}
	if err == nil && enabled {
		m.Console.Notef("Enabled %s.", term.Line(p.Name))
	} else if err == nil {
		m.Console.Notef("Disabled %s. It keeps its grant.", term.Line(p.Name))
	}
	return err
}

// Remove deletes a package of the home. One that is elsewhere is disabled, and loses its grant.
func (m *Manager) Remove(ctx context.Context, name string) error {
	p, err := m.Find(ctx, name)
	if _, pinned := m.State.Pins[name]; err != nil && (pinned || name != "" && m.Home.Owns(name)) {
		p, err = Installed{PackageInfo: runtime.PackageInfo{Name: name}}, nil // Its folder is gone, or its link is broken.
	}
	if err != nil {
		return err
	}
	outcome := "Removed " + p.Name + "."
	if p.Dir == "" || m.Home.Owns(p.Name) {
		err = m.Home.Remove(ctx, p.Name, p.Dir)
	} else {
		outcome = fmt.Sprintf("Disabled %s and dropped its grant. Its folder is not grotto's to delete: %s", p.Name, p.Dir)
		if err = m.Home.EditGrant(ctx, p.Dir, "", func(abi.Grant) (abi.Grant, error) { return abi.Grant{}, nil }); err == nil {
			err = m.Home.SetDisabled(ctx, p.Dir, true)
		}
	}
	if err != nil {
		return err
	}
	m.record(ctx, abi.EventRevoke, p.Name, p.Hash, p.Grant)
	m.Console.Notef("%s", term.Line(outcome))
	for _, plugin := range p.Plugins {
		if plugin.Configured && plugin.Kind != abi.KindEngine && err == nil {
			err = m.Home.Use(ctx, plugin.Kind, builtin.Default(plugin.Kind))
			m.Console.Notef("grotto %s uses %s again.", plugin.Kind, builtin.Default(plugin.Kind))
		}
	}
	return err
}
