package manage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/grant"
	"github.com/grotto-run/grotto/internal/local/home"
	"github.com/grotto-run/grotto/internal/local/source"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/policy"
)

// Sync makes the added packages those of a lock file: by default the policy's,
// or else the home's own. With check it only fails if they differ.
func (m *Manager) Sync(ctx context.Context, path string, check bool) error {
	if len(m.State.Locks) > 0 {
		path = cmp.Or(path, m.State.Locks[0])
	}
	path = cmp.Or(path, m.Home.LockPath())
	if !check {
		if err := m.checkLockIsAllowed(path); err != nil {
			return m.recordRefusal(ctx, "", abi.Grant{}, err)
		}
	}
	wanted, err := m.Home.ReadLock(path)
	if err != nil {
		return err
	}
	stale, extra, differences := m.compare(wanted)
	if len(differences) == 0 {
		m.Console.Notef("The packages match %s.", path)
		return nil
	}
	if check {
		return abi.Errorf(abi.CodeInvalidPlugin, "the packages do not match %s:\n%s", path, strings.Join(differences, "\n")).
			WithHint("run this without --check to match it")
	}

	// Everything is fetched and shown before anything changes.
	var all []*staged
	for _, name := range stale {
		s, err := m.stagePinned(ctx, name, wanted[name])
		if err != nil {
			return fmt.Errorf("%s: %w", name, m.recordRefusal(ctx, name, wanted[name].Grant, err))
		}
		all = append(all, s)
	}
	if err := m.confirmSync(ctx, all, extra); err != nil {
		return m.recordRefusal(ctx, "", abi.Grant{}, err)
	}
	return m.apply(ctx, all, extra)
}

// checkLockIsAllowed fails if policies hold the machine to lock files, and this is not the first of them.
func (m *Manager) checkLockIsAllowed(path string) error {
	if len(m.State.Locks) == 0 {
		return nil
	}
	given, _ := os.Stat(path) // A file that cannot be found is the same as no other.
	approved, _ := os.Stat(m.State.Locks[0])
	if path == m.State.Locks[0] || os.SameFile(given, approved) {
		return nil
	}
	return m.State.Unlocked("sync with another lock file")
}

// compare returns the packages of a lock file that the home lacks or has otherwise, those that it
// has beside them, and a line about each.
func (m *Manager) compare(wanted map[string]home.Pin) (stale, extra, differences []string) {
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if why := m.difference(name, wanted[name]); why != "" {
			stale = append(stale, name)
			differences = append(differences, name+": "+why)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.State.Pins)) {
		if _, isWanted := wanted[name]; !isWanted {
			extra = append(extra, name)
			differences = append(differences, name+": it is not in the lock file")
		}
	}
	return stale, extra, differences
}

// difference says how the home differs from a pin, or returns "".
func (m *Manager) difference(name string, wanted home.Pin) string {
	asJSON := func(pin home.Pin) string {
		text, _ := json.Marshal(pin, json.Deterministic(true)) // It is plain data.
		return string(text)
	}
	held, isPinned := m.State.Pins[name]
	// A lock file of format version 1 has neither of these.
	if wanted.Grant.Plugins == nil {
		held.Grant.Plugins, held.Grant.Loans = nil, wanted.Grant.Loans
	}
	files, err := pack.Read(filepath.Join(m.Home.PluginsDir, name))
	switch {
	case !isPinned || err != nil:
		return "it is not installed"
	case pack.Hash(files) != wanted.Hash:
		return "its files differ"
	case asJSON(held) != asJSON(wanted):
		return "its source or its grant differs"
	}
	return ""
}

// stagePinned stages the very files that a pin names.
func (m *Manager) stagePinned(ctx context.Context, name string, pin home.Pin) (*staged, error) {
	if _, isPinned := m.State.Pins[name]; !isPinned {
		if err := m.Home.CheckFree(name); err != nil {
			return nil, err
		}
	}
	if err := advice.CommandLine.CheckAllowed(pin.Grant, m.State.Policies); err != nil {
		return nil, err
	}
	from, err := source.Parse(pin.Source, pin.Ref, pin.Path)
	if err != nil {
		return nil, err
	}
	from.Commit = pin.Commit
	s, err := m.stage(ctx, name, from, pin.Grant, nil)
	if err != nil {
		return nil, err
	}
	if s.pin.Hash != pin.Hash {
		const differs = "the files at %s have the hash %s, not the lock file's %s"
		return nil, abi.Errorf(abi.CodeInvalidPlugin, differs, pin.Source, s.pin.Hash, pin.Hash).
			WithHint("if you trust the change, take it with grotto plugin update")
	}
	s.pin = pin
	if pin.Grant.Plugins == nil {
		// A lock file of format version 1 approves no plugins by name, so those that consent shows are pinned.
		variables := abi.Permissions{Env: pin.Grant.Permissions.Env, Secrets: pin.Grant.Permissions.Secrets}
		more := abi.Grant{Permissions: variables, Match: pin.Grant.Match}
		proposal, err := m.propose(ctx, grant.Request{Package: s.asPackage(abi.Grant{}), More: more})
		if err != nil {
			return nil, err
		}
		s.pin.Grant.Plugins = proposal.Added.Plugins
		m.warnOfPlugins(proposal)
	}
	return s, nil
}

// confirmSync shows all that a sync would install and remove, and asks.
func (m *Manager) confirmSync(ctx context.Context, install []*staged, remove []string) error {
	plugins, err := m.Plugins(ctx)
	if err != nil {
		return err
	}
	for _, s := range install {
		plugins = slices.DeleteFunc(plugins, func(plugin abi.PluginInfo) bool { return plugin.Package == s.Name })
		for _, approval := range s.pin.Grant.Plugins {
			configured := m.State.Config.Plugins[approval.Kind]
			plugins = append(plugins, abi.PluginInfo{
				Name:       approval.Name,
				Kind:       approval.Kind,
				Package:    s.Name,
				Dir:        filepath.Join(m.Home.PluginsDir, s.Name),
				Configured: configured == approval.Name || configured == s.Name,
				Grant:      s.pin.Grant,
			})
		}
	}
	for _, s := range install {
		s.pin.Grant = policy.RecordLoans(s.pin.Grant, plugins)
		m.introduce(s, s.pin.Grant.Plugins)
		holder := advice.Holder{Name: s.Name, Grant: s.pin.Grant, Plugins: plugins}
		m.Console.Notef("It will be able to:\n%s\n", Describe(advice.Consent(s.pin.Grant, holder)))
	}
	if len(remove) > 0 {
		m.Console.Notef("These will be removed: %s", strings.Join(remove, ", "))
	}
	return m.confirm(ctx, "Make these changes?")
}

func (m *Manager) apply(ctx context.Context, install []*staged, remove []string) error {
	for _, s := range install {
		var replaces *home.Pin
		if old, isPinned := m.State.Pins[s.Name]; isPinned {
			replaces = &old
		}
		if err := m.Home.Install(ctx, s.Name, s.files, s.pin, replaces); err != nil {
			return err
		}
		m.recordInstall(ctx, "package.install", s)
		m.Console.Notef("Installed %s.", s.Name)
	}
	for _, name := range remove {
		if err := m.Home.Remove(ctx, name, filepath.Join(m.Home.PluginsDir, name)); err != nil {
			return err
		}
		m.recordRemoval(ctx, name, m.State.Pins[name].Hash, m.State.Pins[name].Grant)
		m.Console.Notef("Removed %s.", name)
	}
	return nil
}
