package manage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/grant"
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

// stage reads a package from its source, and loads it with the settings of a grant and some that were typed.
func (m *Manager) stage(ctx context.Context, name string, from source.Source, held abi.Grant, settings map[string]string) (*staged, error) {
	// Git uses the config's proxy and certificates, and an engine refuses those that a policy forbids.
	if _, err := with(m, nil, func(*runtime.Engine) (any, error) { return nil, nil }); err != nil {
		return nil, err
	}
	m.Console.Progress("Reading " + term.Line(from.Public()))
	fetched, err := source.Fetch(ctx, from, m.State.Config)
	m.Console.Progress("")
	if err != nil {
		return nil, err
	}
	isProgramLink := func(path string) bool { return strings.Contains(path, "node_modules/.bin/") }
	if skipped := slices.DeleteFunc(fetched.Skipped, isProgramLink); len(skipped) > 0 {
		m.Console.Warn(fmt.Sprintf("left out %d links or submodules, such as %s", len(skipped), skipped[0]))
	}
	s := &staged{files: fetched.Files}
	s.Name = name
	s.pin = home.Pin{Source: from.Public(), Ref: from.Ref, Path: from.Path, Commit: fetched.Commit, Hash: pack.Hash(s.files)}
	var manifest abi.Manifest
	if data, hasManifest := s.files[policy.ManifestFile]; hasManifest {
		if manifest, err = policy.ParseManifest(data); err != nil {
			return nil, fmt.Errorf("package %q: %w", name, err)
		}
	}
	if s.asked, err = m.askedWith(ctx, name, manifest, held, settings); err != nil {
		return nil, err
	}
	infos, err := m.Validate(ctx, []runtime.Package{s.asPackage(abi.Grant{Settings: s.asked.Settings})})
	if err != nil {
		return nil, err
	}
	s.PackageInfo = infos[0]
	return s, nil
}

func (s *staged) asPackage(held abi.Grant) runtime.Package {
	open := func(context.Context) (map[string][]byte, error) { return s.files, nil }
	return runtime.Package{Name: s.Name, Hash: s.pin.Hash, Open: open, Grant: held, AllTools: true}
}

// checkLoads fails for a package with no plugin, unless the variables of its grant may be all that it lacks.
func (m *Manager) checkLoads(s *staged, whole abi.Grant) error {
	hasVariables := len(policy.VariableNames(whole.Permissions)) > 0
	for _, problem := range s.Problems {
		lacksVariables := grant.LacksVariables(problem)
		switch {
		case len(s.Plugins) > 0 || lacksVariables && hasVariables:
			m.Console.Warn("with no permissions: " + problem.Message)
			continue
		case lacksVariables:
			problem = problem.WithHint("it reads variables as it loads: give them to this command with --secret NAME@HOST or --env NAME")
		}
		return fmt.Errorf("package %q cannot be installed: %w", s.Name, problem)
	}
	return nil
}

// introduce says what a staged package is, and where it came from.
func (m *Manager) introduce(s *staged, approvals []abi.Approval) {
	from := s.pin.Source
	if s.pin.Path != "" {
		from += ", folder " + s.pin.Path
	}
	if s.pin.Commit != "" {
		from += ", commit " + s.pin.Commit
	}
	var plugins []abi.PluginInfo
	for _, approval := range approvals {
		plugins = append(plugins, abi.PluginInfo{Name: approval.Name, Kind: approval.Kind})
	}
	m.Console.Notef("Package: %s\nFrom:    %s\nFiles:   %d, %s\nPlugins: %s",
		term.Line(strings.TrimSpace(s.Name+" "+s.Version)), term.Line(from), len(s.files), s.pin.Hash, Declares(plugins))
}
