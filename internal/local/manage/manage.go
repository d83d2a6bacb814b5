// Package manage installs packages and changes their grants, asking the user first.
package manage

import (
	"context"
	"slices"

	"github.com/grotto-run/grotto/abi"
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
	source   runtime.Package
}

// engineOptions returns those of an engine that has some packages, and the command's limits.
func (m *Manager) engineOptions(packages []runtime.Package) runtime.Options {
	options := m.Options
	options.Packages = packages
	options.Config.Limits = policy.Override(options.Config.Limits, m.Limits)
	return options
}

// with runs use on an engine that has these packages.
func with[T any](m *Manager, packages []runtime.Package, use func(*runtime.Engine) (T, error)) (result T, err error) {
	engine, err := runtime.New(m.engineOptions(packages))
	if err != nil {
		return result, err
	}
	defer engine.Close()
	return use(engine)
}

// allPackages returns a new list of every package, those in use first.
func (m *Manager) allPackages() []runtime.Package {
	return slices.Concat(m.State.Packages, m.State.Disabled)
}

// List returns every package, those in use first.
func (m *Manager) List(ctx context.Context) (all []Installed, err error) {
	packages := m.allPackages()
	infos, err := with(m, packages, func(engine *runtime.Engine) ([]runtime.PackageInfo, error) {
		return engine.Packages(ctx)
	})
	for i, info := range infos {
		isDisabled := i >= len(m.State.Packages)
		all = append(all, Installed{PackageInfo: info, Grant: packages[i].Grant, Disabled: isDisabled, source: packages[i]})
	}
	return all, err
}

// Plugins lists the plugins in use.
func (m *Manager) Plugins(ctx context.Context) ([]abi.PluginInfo, error) {
	return with(m, m.State.Packages, func(engine *runtime.Engine) ([]abi.PluginInfo, error) {
		return engine.Plugins(ctx)
	})
}

// Validate loads packages afresh.
func (m *Manager) Validate(ctx context.Context, packages []runtime.Package) ([]runtime.PackageInfo, error) {
	return with(m, packages, func(engine *runtime.Engine) ([]runtime.PackageInfo, error) {
		return engine.Validate(ctx, m.Limits)
	})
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
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
		if slices.ContainsFunc(p.Plugins, func(plugin abi.PluginInfo) bool { return plugin.Name == name }) {
			holders = append(holders, p)
		}
	}
	if len(holders) == 1 {
		return holders[0], nil
	}
	if len(holders) > 1 {
		const ambiguous = "the packages %s and %s both have a plugin %q"
		return Installed{}, abi.Errorf(abi.CodeInvalidInput, ambiguous, holders[0].Name, holders[1].Name, name).
			WithHint("name the package")
	}
	missing := abi.Errorf(abi.CodeNotFound, "there is no package %q", name)
	if nearest := spell.Nearest(name, names); nearest != "" {
		return Installed{}, missing.WithHint("did you mean %q?", nearest)
	}
	return Installed{}, missing.WithRemedies(abi.Remedy{Kind: abi.RemedyListPlugins})
}

func (m *Manager) confirm(ctx context.Context, question string) error {
	if m.Yes {
		return nil
	}
	return m.Console.Confirm(ctx, question)
}
