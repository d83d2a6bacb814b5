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

func passed(subject, message string) Finding {
	return Finding{Status: StatusOK, Subject: subject, Message: message}
}

func warned(subject, message, hint string) Finding {
	return Finding{StatusWarning, subject, message, hint}
}

func failed(subject, message, hint string) Finding {
	return Finding{StatusError, subject, message, hint}
}

// Examine checks the home, without using the network.
func (m *Manager) Examine(ctx context.Context) []Finding {
	return slices.Concat(
		[]Finding{m.examineHome(), m.examineCache()},
		m.examinePackageDirs(),
		[]Finding{m.examineSandbox(ctx), m.examinePDF(ctx), m.examineBrowser()},
		m.examineConfig(ctx),
		m.examinePackages(ctx),
	)
}

func canWrite(dir string) bool {
	file, err := os.CreateTemp(dir, ".probe")
	if err == nil {
		file.Close()
		os.Remove(file.Name())
	}
	return err == nil
}

func (m *Manager) examineHome() Finding {
	dir := m.Home.Dir
	info, err := os.Stat(dir)
	switch {
	case err != nil || !canWrite(dir):
		return failed("home", dir+" cannot be written to", "set GROTTO_HOME to a folder that can")
	case info.Mode()&0o022 != 0 && goruntime.GOOS != "windows":
		return warned("home", "other users can change "+dir+", and so your grants", "run: chmod 700 "+advice.Quote(dir))
	}
	return passed("home", dir)
}

func (m *Manager) examineCache() Finding {
	if dir := userfile.Cache(m.Home.CacheDir, "engine"); dir == "" || !canWrite(dir) {
		const problem = " is not private to you or cannot be written to, so each run compiles the engine"
		return warned("cache", m.Home.CacheDir+problem, "set GROTTO_CACHE_DIR to a folder of your own")
	}
	return passed("cache", m.Home.CacheDir)
}

func (m *Manager) examinePackageDirs() (findings []Finding) {
	for _, dir := range m.Home.PackageDirs() {
		if _, err := os.Stat(dir); err == nil {
			findings = append(findings, passed("packages", "looked for in "+dir))
		}
	}
	return findings
}

func (m *Manager) examineSandbox(ctx context.Context) Finding {
	const source = `export const SilbylPlugin = { name: "probe", type: "search", fn: (query) => query.toUpperCase() }`
	files := pack.Files{"main.js": []byte(source)}
	open := func(context.Context) (map[string][]byte, error) { return files, nil }
	probe := runtime.Package{Name: "probe", Hash: pack.Hash(files), Open: open}
	result, err := with(m, []runtime.Package{probe}, func(engine *runtime.Engine) (runtime.Result, error) {
		return engine.Call(ctx, runtime.Request{Plugin: "probe", Input: abi.Input{Query: "works"}})
	})
	switch {
	case err != nil:
		return Failure("sandbox", fmt.Errorf("a trial plugin failed: %w", err))
	case result.Text != "WORKS":
		return failed("sandbox", fmt.Sprintf("a trial plugin returned %q", result.Text), "")
	}
	return passed("sandbox", "a trial plugin ran")
}

// examinePDF also leaves the reader compiled, so that the user's first PDF is quick.
func (m *Manager) examinePDF(ctx context.Context) Finding {
	if err := pdf.Try(pdf.With(ctx, pdf.Settings{CacheDir: m.Home.CacheDir})); err != nil {
		return Failure("pdf", err)
	}
	return passed("pdf", "a trial PDF was read")
}

func (m *Manager) examineConfig(ctx context.Context) (findings []Finding) {
	for _, warning := range m.State.Warnings {
		findings = append(findings, warned("settings", warning, ""))
	}
	plugins, err := m.Plugins(ctx)
	if err != nil {
		return append(findings, Failure("config", err))
	}
	for _, job := range kind.Jobs() {
		plugin, isInstalled := policy.Named(policy.ConfiguredPrefix+job, plugins)
		if !isInstalled {
			problem := fmt.Sprintf("the configured plugin %q was not found", m.State.Config.Plugins[abi.Kind(job)])
			findings = append(findings, failed(job, problem, "run: grotto plugin use "+builtin.Default(abi.Kind(job))))
			continue
		}
		findings = append(findings, passed(job, "uses "+plugin.Name))
		findings = append(findings, m.unsetKeysOfBuiltin(plugin)...)
	}
	for _, name := range m.State.Config.Engines {
		plugin, isInstalled := policy.Named(name, plugins)
		if !isInstalled {
			problem := fmt.Sprintf("there is no engine %q", name)
			findings = append(findings, failed("engines", problem, "grotto plugin list shows those that there are"))
		}
		findings = append(findings, m.unsetKeysOfBuiltin(plugin)...)
	}
	return findings
}

// unsetKeysOfBuiltin finds nothing for a package's plugin, whose keys are checked with its package.
func (m *Manager) unsetKeysOfBuiltin(plugin abi.PluginInfo) []Finding {
	if !plugin.IsBuiltin {
		return nil
	}
	return m.unsetKeys(plugin.Name, plugin.Grant)
}

// unsetKeys finds the secrets and keys of a grant that have no value.
func (m *Manager) unsetKeys(subject string, grant abi.Grant) (findings []Finding) {
	const hint = `set it in the environment, or under "variables" in the config`
	for _, name := range policy.NeededVariables(grant) {
		isIt := func(variable abi.Variable) bool { return variable.Name == name }
		if !slices.ContainsFunc(m.State.Config.Variables, isIt) && os.Getenv(name) == "" {
			findings = append(findings, warned(subject, name+" has no value", hint))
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
		p := Installed{PackageInfo: info, Grant: m.State.Packages[i].Grant}
		subject := "package " + info.Name
		if len(p.Problems) == 0 {
			findings = append(findings, passed(subject, Declares(p.Plugins)))
		}
		for _, problem := range p.Problems {
			findings = append(findings, Failure(subject, problem))
		}
		if missing := policy.MissingSettings(p.Manifest.Settings, p.Grant.Settings); len(missing) > 0 {
			findings = append(findings, Failure(subject, advice.CommandLine.Explain(policy.SettingsError(p.Name, p.Manifest, missing))))
		}
		if more := p.Ungranted(); !policy.IsEmptyGrant(more) {
			problem := "it asks for what is not granted " + advice.Flags(more.Permissions)
			hint := "to see and grant it, run: grotto plugin grant " + advice.Quote(p.Name)
			findings = append(findings, warned(subject, problem, hint))
		}
		findings = append(findings, m.unsetKeys(subject, p.Grant)...)
	}
	for _, name := range slices.Sorted(maps.Keys(m.State.Pins)) {
		if _, err := os.Stat(filepath.Join(m.Home.PluginsDir, name)); err != nil {
			const problem = "it is in the lock file, but its folder is gone"
			findings = append(findings, failed("package "+name, problem, "run: grotto plugin sync"))
		}
	}
	return findings
}
