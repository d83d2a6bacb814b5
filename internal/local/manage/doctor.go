package manage

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/base/userfile"
	"github.com/grotto-run/grotto/internal/content/pdf"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime"
)

// The statuses of a finding. Only an error stops something from working.
const (
	StatusOK      = "ok"
	StatusWarning = "warning"
	StatusError   = "error"
)

// A Finding is the outcome of one check.
type Finding struct {
	Status  string `json:"status"`
	Subject string `json:"subject"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// Failure returns the finding for an error.
func Failure(subject string, err error) Finding {
	return Finding{StatusError, subject, err.Error(), abi.AsError(err).Hint}
}

// Examine checks the home, without using the network.
func (m *Manager) Examine(ctx context.Context) []Finding {
	return slices.Concat(m.examineFolders(), []Finding{m.examineSandbox(ctx), m.examinePDF(ctx)}, m.examineConfig(ctx), m.examinePackages(ctx))
}

func canWrite(dir string) bool {
	file, err := os.CreateTemp(dir, ".probe")
	if err == nil {
		file.Close()
		os.Remove(file.Name())
	}
	return err == nil
}

func (m *Manager) examineFolders() []Finding {
	home, cache := Finding{StatusOK, "home", m.Home.Dir, ""}, Finding{StatusOK, "cache", m.Home.CacheDir, ""}
	if info, err := os.Stat(m.Home.Dir); err != nil || !canWrite(m.Home.Dir) {
		home = Finding{StatusError, "home", m.Home.Dir + " cannot be written to", "set GROTTO_HOME to a folder that can"}
	} else if info.Mode()&0o022 != 0 && goruntime.GOOS != "windows" {
		home = Finding{StatusWarning, "home", "other users can change " + m.Home.Dir + ", and so your grants", "run: chmod 700 " + advice.Quote(m.Home.Dir)}
	}
	if dir := userfile.Cache(m.Home.CacheDir, "engine"); dir == "" || !canWrite(dir) {
		cache = Finding{StatusWarning, "cache", m.Home.CacheDir + " is not private to you or cannot be written to, so each run compiles the engine", "set GROTTO_CACHE_DIR to a folder of your own"}
	}
	findings := []Finding{home, cache}
	for _, dir := range m.Home.PackageDirs() {
		if _, err := os.Stat(dir); err == nil {
			findings = append(findings, Finding{StatusOK, "packages", "looked for in " + dir, ""})
		}
	}
	return findings
}

func (m *Manager) examineSandbox(ctx context.Context) Finding {
	files := pack.Files{"main.js": []byte(`export const SilbylPlugin = { name: "probe", type: "search", fn: (query) => query.toUpperCase() }`)}
	probe := runtime.Package{Name: "probe", Hash: pack.Hash(files), Open: func(context.Context) (map[string][]byte, error) { return files, nil }}
	result, err := with(m, []runtime.Package{probe}, func(engine *runtime.Engine) (runtime.Result, error) {
		return engine.Call(ctx, runtime.Request{Plugin: "probe", Input: abi.Input{Query: "works"}})
	})
	if err != nil || result.Text != "WORKS" {
		return Failure("sandbox", fmt.Errorf("a trial plugin returned %q: %w", result.Text, err))
	}
	return Finding{StatusOK, "sandbox", "a trial plugin ran", ""}
}

// examinePDF also leaves the reader compiled, so that the user's first PDF is quick.
func (m *Manager) examinePDF(ctx context.Context) Finding {
	if err := pdf.Try(pdf.With(ctx, pdf.Settings{CacheDir: m.Home.CacheDir})); err != nil {
		return Failure("pdf", err)
	}
	return Finding{StatusOK, "pdf", "a trial PDF was read", ""}
}

func (m *Manager) examineConfig(ctx context.Context) (findings []Finding) {
	for _, warning := range m.State.Warnings {
		findings = append(findings, Finding{StatusWarning, "settings", warning, ""})
	}
	plugins, err := m.Plugins(ctx)
	if err != nil {
		return append(findings, Failure("config", err))
	}
	for _, job := range kind.Jobs() {
		if plugin, ok := policy.Named(policy.ConfiguredPrefix+job, plugins); ok {
			findings = append(append(findings, Finding{StatusOK, job, "uses " + plugin.Name, ""}), m.unsetKeys(plugin.Name, plugin.Permissions, plugin.IsBuiltin)...)
		} else {
			findings = append(findings, Finding{StatusError, job, fmt.Sprintf("the configured plugin %q was not found", m.State.Config.Plugins[abi.Kind(job)]), "run: grotto plugin use " + builtin.Default(abi.Kind(job))})
		}
	}
	for _, name := range m.State.Config.Engines {
		if plugin, ok := policy.Named(name, plugins); ok {
			findings = append(findings, m.unsetKeys(name, plugin.Permissions, plugin.IsBuiltin)...)
		} else {
			findings = append(findings, Finding{StatusError, "engines", fmt.Sprintf("there is no engine %q", name), "grotto plugin list shows those that there are"})
		}
	}
	return findings
}

// unsetKeys finds the secrets of some permissions that have no value, if wanted.
func (m *Manager) unsetKeys(subject string, p abi.Permissions, wanted bool) (findings []Finding) {
	for _, name := range slices.Sorted(maps.Keys(p.Secrets)) {
		inConfig := slices.ContainsFunc(m.State.Config.Variables, func(variable abi.Variable) bool { return variable.Name == name })
		if wanted && !inConfig && os.Getenv(name) == "" {
			findings = append(findings, Finding{StatusWarning, subject, name + " has no value", `set it in the environment, or under "variables" in the config`})
		}
	}
	return findings
}

func (m *Manager) examinePackages(ctx context.Context) (findings []Finding) {
	infos, err := m.Validate(ctx, m.State.Packages)
	if err != nil {
		return []Finding{Failure("packages", err)}
	}
	for i, info := range infos {
		p, subject := Installed{PackageInfo: info, Grant: m.State.Packages[i].Grant}, "package "+info.Name
		if len(p.Problems) == 0 {
			findings = append(findings, Finding{StatusOK, subject, Declares(p.Plugins), ""})
		}
		for _, problem := range p.Problems {
			findings = append(findings, Failure(subject, problem))
		}
		if missing := policy.MissingSettings(p.Manifest.Settings, p.Grant.Settings); len(missing) > 0 {
			findings = append(findings, Failure(subject, advice.CommandLine.Explain(policy.SettingsError(p.Name, p.Manifest, missing))))
		}
		if more := p.Ungranted(); !policy.IsEmptyGrant(more) {
			findings = append(findings, Finding{StatusWarning, subject, "it asks for what is not granted " + advice.Flags(more.Permissions), "to see and grant it, run: grotto plugin grant " + advice.Quote(p.Name)})
		}
		findings = append(findings, m.unsetKeys(subject, p.Grant.Permissions, true)...)
	}
	for _, name := range slices.Sorted(maps.Keys(m.State.Pins)) {
		if _, err := os.Stat(filepath.Join(m.Home.PluginsDir, name)); err != nil {
			findings = append(findings, Finding{StatusError, "package " + name, "it is in the lock file, but its folder is gone", "run: grotto plugin sync"})
		}
	}
	return findings
}
