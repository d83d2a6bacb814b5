package manage

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/base/jsonfile"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/grant"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime"
)

// PackageAt returns the package in a folder, with whatever the home has granted that folder.
// The user has named the folder, so each plugin that it declares may be used.
func (m *Manager) PackageAt(path string) (runtime.Package, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return runtime.Package{}, err
	}
	dir, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return runtime.Package{}, abi.Errorf(abi.CodeNotFound, "there is no folder %s", path).
			WithHint("give the path of a package's folder")
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return runtime.Package{}, abi.Errorf(abi.CodeInvalidInput, "%s is a file", path).
			WithHint("give the package's folder: %s", filepath.Dir(path))
	}
	p := runtime.Package{Name: filepath.Base(absolute), Dir: dir}
	m.Home.Equip(m.State, &p)
	p.Grant.Plugins, p.AllTools = nil, true
	for _, installed := range m.State.Packages {
		p.AskURL = p.AskURL || installed.Dir == dir && installed.AskURL
	}
	return p, nil
}

// A Trial is a package to run from its folder, with permissions that are stored nowhere.
type Trial struct {
	Path string
	More abi.Permissions
	// Settings are as they were typed.
	Settings map[string]string
	// Approve also gives it what its manifest asks.
	Approve bool
	// IsAlone leaves out the user's other packages, choice of plugins and browser, which a replay will not have either.
	IsAlone bool
	// Hint words how to give it what it lacks.
	Hint func(missing abi.Permissions) string
}

// Try puts a trial's package first among an engine's, and loads it.
func (m *Manager) Try(ctx context.Context, engine *runtime.Engine, trial Trial) (runtime.PackageInfo, error) {
	p, once, err := m.prepare(ctx, trial)
	if err != nil {
		return runtime.PackageInfo{}, m.recordRefusal(ctx, filepath.Base(trial.Path), abi.Grant{Permissions: trial.More}, err)
	}
	isSame := func(other runtime.Package) bool { return other.Dir == p.Dir || other.Name == p.Name }
	others := slices.DeleteFunc(slices.Clone(m.Options.Packages), isSame)
	options := m.engineOptions(append([]runtime.Package{p}, others...))
	if trial.IsAlone {
		options.Packages, options.Config.Plugins, options.Render = options.Packages[:1], nil, false
	}
	if !policy.IsEmptyGrant(once) {
		options.Store = m.Home.TrialStore(p.Dir)
	}
	if err := engine.Update(options); err != nil {
		return runtime.PackageInfo{}, err
	}
	infos, err := engine.Packages(ctx)
	if err != nil {
		return runtime.PackageInfo{}, err
	}
	info := infos[0]
	if len(info.Plugins) == 0 {
		return info, fmt.Errorf("package %q cannot be used: %w", p.Name, info.Problems[len(info.Problems)-1])
	}
	plugins, err := engine.Plugins(ctx)
	if err != nil {
		return info, err
	}
	// This fails for a call of a plugin that is not installed.
	if _, err := policy.Bind(once, plugins); err != nil {
		return info, err
	}
	if trial.Approve {
		holder := advice.Holder{Name: p.Name, Grant: p.Grant, Plugins: plugins}
		m.Console.Notef("For this run, %s can:\n%s", term.Line(p.Name), Describe(advice.Consent(p.Grant, holder)))
	}
	m.recordGrant(ctx, abi.EventGrant, p.Name, info.Hash, once)
	return info, nil
}

// prepare returns a trial's package with its whole grant, and the part of that which is for this once.
func (m *Manager) prepare(ctx context.Context, trial Trial) (p runtime.Package, once abi.Grant, err error) {
	if err := m.State.Unlocked("run"); err != nil {
		return p, once, err
	}
	if p, err = m.PackageAt(trial.Path); err != nil {
		return p, once, err
	}
	if trial.Approve || len(trial.Settings)+len(trial.More.Credentials) > 0 {
		// It is read before the package loads, since the package may need its variables for that.
		manifest, err := readManifest(p.Dir)
		if err != nil {
			return p, once, err
		}
		if once, err = m.askedWith(ctx, p.Name, manifest, p.Grant, trial.Settings); err != nil {
			return p, once, err
		}
		p.Grant, _ = grant.CarryOver(p.Grant, policy.AskedWith(manifest, p.Grant), once)
	}
	if trial.More, err = withCredentials(trial.More, once); err != nil {
		return p, once, err
	}
	if !trial.Approve {
		once = abi.Grant{Settings: once.Settings}
	}
	once = policy.MergeGrants(once, abi.Grant{Permissions: trial.More})
	// A call that is granted afresh is not held to what it reached before.
	held := policy.Revoke(p.Grant, abi.Permissions{Call: once.Permissions.Call})
	p.Grant, p.Hint = policy.MergeGrants(held, once), trial.Hint
	return p, once, nil
}

// readManifest returns the manifest in a folder, which is empty if it has none.
func readManifest(dir string) (abi.Manifest, error) {
	data, err := jsonfile.Read(filepath.Join(dir, policy.ManifestFile))
	if err != nil || data == nil {
		return abi.Manifest{}, err
	}
	return policy.ParseManifest(data)
}
