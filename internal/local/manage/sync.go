package manage

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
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
	wanted, err := m.Home.ReadLock(path)
	if err != nil {
		return err
	}
	var stale, extra, differences []string
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if why := m.difference(name, wanted[name]); why != "" {
			stale, differences = append(stale, name), append(differences, name+": "+why)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.State.Pins)) {
		if _, ok := wanted[name]; !ok {
			extra, differences = append(extra, name), append(differences, name+": it is not in the lock file")
		}
	}
	if len(differences) == 0 {
		m.Console.Notef("The packages match %s.", path)
		return nil
	} else if check {
		return abi.Errorf(abi.CodeInvalidPlugin, "the packages do not match %s:\n%s", path, strings.Join(differences, "\n")).WithHint("run this without --check to match it")
	}

	// Everything is fetched and shown before anything changes.
	plugins, err := m.Plugins(ctx)
	if err != nil {
		return err
	}
	var all []*staged
	for _, name := range stale {
		s, err := m.stagePinned(ctx, name, wanted[name])
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		for _, plugin := range s.Plugins {
			plugin.Dir, plugin.Permissions = filepath.Join(m.Home.PluginsDir, name), s.pin.Grant.Permissions
			plugins = append(plugins, plugin)
		}
		all = append(all, s)
	}
	for _, s := range all {
		m.introduce(s)
		m.Console.Notef("It will be able to:\n%s\n", Describe(s.pin.Grant, s.pin.Grant, plugins))
	}
	if len(extra) > 0 {
		m.Console.Notef("These will be removed: %s", strings.Join(extra, ", "))
	}
	if err := m.confirm(ctx, "Make these changes?"); err != nil {
		return err
	}
	return m.apply(ctx, all, extra)
}

func (m *Manager) apply(ctx context.Context, install []*staged, remove []string) error {
	for _, s := range install {
		var replaces *home.Pin
		if old, ok := m.State.Pins[s.Name]; ok {
			replaces = &old
		}
		if err := m.Home.Install(ctx, s.Name, s.files, s.pin, replaces); err != nil {
			return err
		}
		m.record(ctx, abi.EventGrant, s.Name, s.pin.Hash, s.pin.Grant)
		m.Console.Notef("Installed %s.", s.Name)
	}
	for _, name := range remove {
		if err := m.Home.Remove(ctx, name, filepath.Join(m.Home.PluginsDir, name)); err != nil {
			return err
		}
		m.record(ctx, abi.EventRevoke, name, m.State.Pins[name].Hash, m.State.Pins[name].Grant)
		m.Console.Notef("Removed %s.", name)
	}
	return nil
}

// difference says how the home differs from a pin, or returns "".
func (m *Manager) difference(name string, wanted home.Pin) string {
	asJSON := func(pin home.Pin) string {
		text, _ := json.Marshal(pin) // It is plain data.
		return string(text)
	}
	held, pinned := m.State.Pins[name]
	files, err := pack.Read(filepath.Join(m.Home.PluginsDir, name))
	switch {
	case !pinned || err != nil:
		return "it is not installed"
	case pack.Hash(files) != wanted.Hash:
		return "its files differ"
	case asJSON(held) != asJSON(wanted):
		return "its source or its grant differs"
	}
	return ""
}

func (m *Manager) stagePinned(ctx context.Context, name string, pin home.Pin) (*staged, error) {
	if _, pinned := m.State.Pins[name]; !pinned {
		if err := m.Home.CheckFree(name); err != nil {
			return nil, err
		}
	}
	if err := policy.WithinPolicies(pin.Grant.Permissions, m.State.Policies); err != nil {
		return nil, err
	}
	from, err := source.Parse(pin.Source, pin.Ref, pin.Path)
	if err != nil {
		return nil, err
	}
	from.Commit = pin.Commit
	s, err := m.stage(ctx, name, from)
	if err != nil {
		return nil, err
	} else if s.pin.Hash != pin.Hash {
		return nil, abi.Errorf(abi.CodeInvalidPlugin, "the files at %s have the hash %s, not the lock file's %s", pin.Source, s.pin.Hash, pin.Hash).
			WithHint("if you trust the change, take it with grotto plugin update")
	}
	s.pin = pin
	return s, nil
}
