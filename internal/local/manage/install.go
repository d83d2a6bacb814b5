package manage

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/internal/local/home"
	"github.com/grotto-run/grotto/internal/local/source"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime"
)

// A staged package is in memory, and has been loaded with no permissions.
type staged struct {
	runtime.PackageInfo
	files pack.Files
	pin   home.Pin
	asked abi.Grant
}

func (m *Manager) stage(ctx context.Context, name string, from source.Source) (*staged, error) {
	m.Console.Progress("Reading " + term.Line(from.Public()))
	fetched, err := source.Fetch(ctx, from, m.State.Config)
	if m.Console.Progress(""); err != nil {
		return nil, err
	}
	if skipped := slices.DeleteFunc(fetched.Skipped, func(path string) bool { return strings.Contains(path, "node_modules/.bin/") }); len(skipped) > 0 {
		m.Console.Warn(fmt.Sprintf("left out %d links or submodules, such as %s", len(skipped), skipped[0]))
	}
	s := &staged{files: fetched.Files, pin: home.Pin{Source: from.Public(), Ref: from.Ref, Path: from.Path, Commit: fetched.Commit, Hash: pack.Hash(fetched.Files)}}
	open := func(context.Context) (map[string][]byte, error) { return s.files, nil }
	infos, err := m.Validate(ctx, []runtime.Package{{Name: name, Hash: s.pin.Hash, Open: open}})
	if err != nil {
		return nil, err
	}
	s.PackageInfo = infos[0]
	if s.asked, err = policy.AskedBy(name, s.Manifest, s.Problems); err != nil {
		return nil, err
	}
	return s, nil
}

// checkLoads fails for a package with no plugin, unless the variables of its grant may be all that it lacks.
func (m *Manager) checkLoads(s *staged, grant abi.Grant) error {
	hasVariables := len(grant.Permissions.Env)+len(grant.Permissions.Secrets) > 0
	for _, problem := range s.Problems {
		if lacksVariables := policy.LacksVariables(problem); len(s.Plugins) == 0 && (!hasVariables || !lacksVariables) {
			if lacksVariables {
				problem = problem.WithHint("it reads variables as it loads: give them to this command with --secret NAME@HOST or --env NAME")
			}
			return fmt.Errorf("package %q cannot be installed: %w", s.Name, problem)
		}
		m.Console.Warn(fmt.Sprintf("with no permissions: %s", problem.Message))
	}
	return nil
}

func (m *Manager) introduce(s *staged) {
	from := s.pin.Source + when(s.pin.Path != "", ", folder "+s.pin.Path) + when(s.pin.Commit != "", ", commit "+s.pin.Commit)
	m.Console.Notef("Package: %s\nFrom:    %s\nFiles:   %d, %s\nPlugins: %s",
		term.Line(strings.TrimSpace(s.Name+" "+s.Version)), term.Line(from), len(s.files), s.pin.Hash, Declares(s.Plugins))
	for _, plugin := range s.Plugins {
		switch {
		case plugin.Kind == abi.KindEngine:
			m.Console.Notef("Its engine will be given every search query.")
		case plugin.Kind == abi.KindExtractor && len(s.asked.Match) == 0:
			m.Console.Notef("Its extractor will be given every page that is read, and can change what you see of it.")
		}
	}
}

// Add installs a package, with what its manifest asks and more. With link, the package stays in its folder.
func (m *Manager) Add(ctx context.Context, from source.Source, name string, link bool, more abi.Permissions) error {
	name = cmp.Or(name, from.Name())
	if err := m.State.Unlocked("add"); err != nil {
		return err
	} else if err := pack.CheckName(name); err != nil {
		return abi.AsError(err).WithHint("give it another with --name")
	} else if err := m.Home.CheckFree(name); err != nil {
		return err
	} else if link && !from.IsFolder() {
		return abi.Errorf(abi.CodeInvalidInput, "--link needs a folder, and no --ref")
	}
	s, err := m.stage(ctx, name, from)
	if err != nil {
		return err
	}
	grant := policy.MergeGrants(s.asked, abi.Grant{Permissions: more})
	if err := m.checkLoads(s, grant); err != nil {
		return err
	}
	dir := filepath.Join(m.Home.PluginsDir, name)
	if link {
		if dir, err = filepath.EvalSymlinks(filepath.Join(from.Location, from.Path)); err != nil {
			return err
		}
	}
	plugins, err := m.pluginsWith(ctx, s, dir)
	if err != nil {
		return err
	}
	if s.pin.Grant, err = policy.Settle(grant, m.State.Policies, plugins); err != nil {
		return err
	}
	m.introduce(s)
	m.Console.Notef("It will be able to:\n%s", Describe(s.pin.Grant, s.pin.Grant, plugins))
	if link {
		m.Console.Notef("It is linked, so the grant holds for whatever its folder comes to hold.")
	}
	if err := m.confirm(ctx, "Install it?"); err != nil {
		return err
	}
	if link {
		err = m.Home.Link(ctx, name, dir, s.pin.Grant)
	} else {
		err = m.Home.Install(ctx, name, s.files, s.pin, nil)
	}
	if err != nil {
		return err
	}
	m.record(ctx, abi.EventGrant, name, s.pin.Hash, s.pin.Grant)
	m.Console.Notef("Installed %s.", name)
	for _, plugin := range s.Plugins {
		if slices.Contains(kind.Jobs(), string(plugin.Kind)) {
			m.Console.Notef("To make grotto %s use it, run: grotto plugin use %s", plugin.Kind, name)
		}
	}
	return nil
}

// pluginsWith lists the plugins that there will be once a staged package is in a folder.
func (m *Manager) pluginsWith(ctx context.Context, s *staged, dir string) ([]abi.PluginInfo, error) {
	plugins, err := m.Plugins(ctx)
	for _, plugin := range s.Plugins {
		for _, other := range plugins {
			if other.Name == plugin.Name && other.Kind == plugin.Kind && other.Dir != dir {
				m.Console.Warn(fmt.Sprintf("%s has a plugin %q too, and only the first of the two will be used", other.Package, plugin.Name))
			}
		}
		plugin.Dir = dir
		plugins = append(plugins, plugin)
	}
	return plugins, err
}

// Update takes the latest of a package's source, or of another ref. It asks if the package would gain anything.
func (m *Manager) Update(ctx context.Context, name, ref string) error {
	if err := m.State.Unlocked("update"); err != nil {
		return err
	}
	p, err := m.Find(ctx, name)
	if err != nil {
		return err
	}
	old, pinned := m.State.Pins[p.Name]
	if !pinned || !m.Home.Owns(p.Name) {
		return abi.Errorf(abi.CodeInvalidInput, "%s was not installed by grotto plugin add, so it has no source", p.Name).WithHint("change it where it is: %s", p.Dir)
	}
	from, err := source.Parse(old.Source, cmp.Or(ref, old.Ref), old.Path)
	if err != nil {
		return err
	}
	s, err := m.stage(ctx, p.Name, from)
	if err != nil {
		return err
	}
	if s.pin.Hash == old.Hash && p.Hash == old.Hash && s.pin.Ref == old.Ref {
		m.Console.Notef("%s is up to date.", p.Name)
		return nil
	}
	// What the old manifest asked for goes if the new one does not. What the user added, or revoked, stays so.
	before := policy.Asked(p.Manifest)
	dropped, gained := policy.Beyond(before, s.asked), policy.Beyond(policy.Beyond(s.asked, old.Grant), before)
	kept := old.Grant
	kept.Permissions = policy.Remove(kept.Permissions, dropped.Permissions)
	kept.Match = slices.DeleteFunc(slices.Clone(kept.Match), func(host string) bool { return slices.Contains(dropped.Match, host) })
	// A rule that was narrowed is dropped whole above, and comes back here.
	narrowed := policy.Beyond(policy.Beyond(s.asked, kept), policy.Beyond(s.asked, old.Grant))
	if err := m.checkLoads(s, policy.MergeGrants(kept, gained)); err != nil {
		return err
	}
	plugins, err := m.pluginsWith(ctx, s, p.Dir)
	if err != nil {
		return err
	}
	if gained, err = policy.Settle(gained, m.State.Policies, plugins); err != nil {
		return err
	}
	s.pin.Grant = policy.MergeGrants(policy.MergeGrants(kept, narrowed), gained)

	m.introduce(s)
	if lost := policy.Beyond(old.Grant, s.pin.Grant); !policy.IsEmptyGrant(lost) {
		m.Console.Notef("It will no longer be able to:\n%s", Describe(lost, old.Grant, plugins))
	}
	// A new kind of plugin, or an extractor that loses its match, is shown what the package never saw.
	seesMore := len(old.Grant.Match) > 0 && len(s.pin.Grant.Match) == 0 || len(p.Plugins) > 0 && slices.ContainsFunc(s.Plugins, func(plugin abi.PluginInfo) bool {
		return !slices.ContainsFunc(p.Plugins, func(earlier abi.PluginInfo) bool { return earlier.Kind == plugin.Kind })
	})
	if policy.IsEmptyGrant(gained) {
		m.Console.Notef("It asks for no new permission.")
	} else {
		m.Console.Notef("It will also be able to:\n%s", Describe(gained, s.pin.Grant, plugins))
	}
	if seesMore || !policy.IsEmptyGrant(gained) {
		if err := m.confirm(ctx, "Update it?"); err != nil {
			return err
		}
	}
	if err := m.Home.Install(ctx, p.Name, s.files, s.pin, &old); err != nil {
		return err
	}
	m.record(ctx, abi.EventGrant, p.Name, s.pin.Hash, s.pin.Grant)
	m.Console.Notef("Updated %s.", p.Name)
	return nil
}
