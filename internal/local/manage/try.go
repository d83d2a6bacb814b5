package manage

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/jsonfile"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime"
)

// PackageAt returns the package in a folder, with whatever the home has granted that folder.
func (m *Manager) PackageAt(path string) (runtime.Package, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return runtime.Package{}, err
	}
	dir, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return runtime.Package{}, abi.Errorf(abi.CodeNotFound, "there is no folder %s", path).WithHint("give the path of a package's folder")
	} else if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return runtime.Package{}, abi.Errorf(abi.CodeInvalidInput, "%s is a file", path).WithHint("give the package's folder: %s", filepath.Dir(path))
	}
	p := runtime.Package{Name: filepath.Base(absolute), Dir: dir}
	m.Home.Equip(m.State, &p)
	for _, installed := range m.State.Packages {
		p.AskURL = p.AskURL || installed.Dir == dir && installed.AskURL
	}
	return p, nil
}

// Try puts the package in a folder first among an engine's, with more permissions
// that are stored nowhere. With approve, it also has what its manifest asks.
func (m *Manager) Try(ctx context.Context, engine *runtime.Engine, path string, more abi.Permissions, approve bool, hint func(abi.Permissions) string) (info runtime.PackageInfo, err error) {
	if err := m.State.Unlocked("run"); err != nil {
		return info, err
	}
	p, err := m.PackageAt(path)
	if err != nil {
		return info, err
	}
	once := abi.Grant{Permissions: more}
	if approve {
		// It is read before the package loads, since the package may need its variables for that.
		data, err := jsonfile.Read(filepath.Join(p.Dir, policy.ManifestFile))
		if err != nil {
			return info, err
		} else if data != nil {
			manifest, err := policy.ParseManifest(data)
			if err != nil {
				return info, err
			}
			once = policy.MergeGrants(policy.Asked(manifest), once)
		}
	}
	p.Grant, p.Hint = policy.MergeGrants(p.Grant, once), hint
	options := m.Options
	options.Config.Limits = policy.Override(options.Config.Limits, m.Limits)
	others := slices.DeleteFunc(slices.Clone(options.Packages), func(other runtime.Package) bool { return other.Dir == p.Dir || other.Name == p.Name })
	options.Packages = append([]runtime.Package{p}, others...)
	if err := engine.Update(options); err != nil {
		return info, err
	}
	infos, err := engine.Packages(ctx)
	if err != nil {
		return info, err
	}
	if info = infos[0]; len(info.Plugins) == 0 {
		return info, fmt.Errorf("package %q cannot be used: %w", p.Name, info.Problems[len(info.Problems)-1])
	}
	plugins, err := engine.Plugins(ctx)
	if err != nil {
		return info, err
	}
	if _, err := policy.Bind(once, plugins); err != nil {
		return info, err
	}
	if approve {
		m.Console.Notef("For this run, %s can:\n%s", term.Line(p.Name), Describe(p.Grant, p.Grant, plugins))
	}
	m.record(ctx, abi.EventGrant, p.Name, info.Hash, once)
	return info, nil
}
