package catalog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/runtime/internal/bundle"
	"github.com/grotto-run/grotto/runtime/internal/guard"
	"github.com/grotto-run/grotto/sandbox"
)

// minBundleTime keeps a tight limit on calls from refusing sound packages.
const minBundleTime = 5 * time.Second

// A note is kept with a snapshot, as a line of JSON before the source map.
type note struct {
	Plugins  []Declaration `json:",omitempty"`
	Problems []problem     `json:",omitempty"`
	Warnings []string      `json:",omitempty"`
	// Functions names the functions that it exports.
	Functions []string `json:",omitempty"`
	// Read holds the first variables that the package read as it loaded. ReadPlain says that it saw the value of one.
	Read      []string `json:",omitempty"`
	ReadPlain bool     `json:",omitzero"`
}

// BudgetFor returns a budget with some limits, which also charges a parent.
func BudgetFor(limits abi.Limits, parent *sandbox.Budget) *sandbox.Budget {
	return &sandbox.Budget{CPU: Milliseconds(limits.CPUMs), MemoryBytes: limits.MemoryMiB << 20, Parent: parent}
}

// Milliseconds returns a limit as a duration.
func Milliseconds(count int) time.Duration { return time.Duration(count) * time.Millisecond }

// Snapshot returns the state of the plugin's package once it has loaded, as a scope would see it.
// The caller must release it.
func (p *Plugin) Snapshot(ctx context.Context, loader *Loader, scope *guard.Scope) (*sandbox.Snapshot, error) {
	if err := p.Source.missingSettings(p.known); err != nil {
		return nil, err
	}
	return p.Source.snapshot(ctx, loader, scope, p.known, nil)
}

// snapshot opens the package's snapshot for a scope. files may be nil, and are then read only if there is none yet.
func (p *Package) snapshot(
	ctx context.Context, loader *Loader, scope *guard.Scope, known *loadResult, files pack.Files,
) (*sandbox.Snapshot, error) {
	shape, values := scope.EnvKey()
	key := sandbox.Key{
		Tenant:       p.options.Tenant,
		Program:      known.Hash + bundle.Version() + shape + loader.DryRunID,
		Confidential: values,
	}
	var built bundle.Bundle
	source := func(ctx context.Context) (_ string, err error) {
		build := func() (bundle.Bundle, error) { return p.bundle(ctx, loader, known, files) }
		if p.Shared {
			built, err = p.options.Bundles.get(ctx, known.Hash, build)
		} else {
			built, err = build()
		}
		return built.Script, err
	}
	describe := func(report string) ([]byte, bool, error) {
		found := readExports(report, known.Entries, built.SourceMap)
		found.Read, found.ReadPlain = scope.Read(), scope.ReadPlain()
		found.Warnings = built.Warnings
		line, err := json.Marshal(found, jsontext.AllowInvalidUTF8(true))
		isConfidential := found.ReadPlain || loader.DryRunID != ""
		return slices.Concat(line, []byte("\n"), built.SourceMap), isConfidential, err
	}
	snapshot, err := p.options.Machine.Open(ctx, key, func() sandbox.Program {
		limits := p.loadLimits(loader)
		run := sandbox.Run{
			Budget:  BudgetFor(limits, loader.Spent),
			Timeout: Milliseconds(limits.TimeoutMs),
			Owner:   loader.Owner(scope, p.Name, func() []byte { return built.SourceMap }),
		}
		return sandbox.Program{Name: bundle.FileName, Run: run, Source: source, Describe: describe}
	})
	if err != nil && built.Script != "" {
		return nil, abi.AsError(fmt.Errorf("its import failed: %w", locate(err, built.SourceMap)))
	}
	return snapshot, err
}

func readNote(snapshot *sandbox.Snapshot) (found note, sourceMap []byte) {
	line, sourceMap, _ := bytes.Cut(snapshot.Note(), []byte("\n"))
	_ = json.Unmarshal(line, &found) // We wrote it, and it has a checksum.
	return found, sourceMap
}

// SourceMap returns that of a snapshot's script, for [bundle.Trace].
func SourceMap(snapshot *sandbox.Snapshot) []byte {
	_, sourceMap, _ := bytes.Cut(snapshot.Note(), []byte("\n"))
	return sourceMap
}

func (p *Package) bundle(ctx context.Context, loader *Loader, known *loadResult, files pack.Files) (bundle.Bundle, error) {
	if files == nil {
		read, hash, err := p.files(ctx)
		if err != nil {
			return bundle.Bundle{}, err
		}
		if hash != known.Hash {
			return bundle.Bundle{}, abi.Errorf(abi.CodeInvalidPlugin, "its files changed while it was in use").WithHint("try again")
		}
		files = read
	}
	limits := p.loadLimits(loader)
	patience := max(minBundleTime, Milliseconds(min(limits.CPUMs, limits.TimeoutMs)))
	built, cpu, err := bundle.Build(ctx, files, known.Entries, patience)
	_ = loader.Spent.Spend(cpu) // That budget only adds up, and has no limit.
	return built, err
}

// ExplainFailure returns the error of a call from a snapshot, with its file and line. It also tells
// the scope of the variables that the package read as it loaded, since the call may have needed them.
func ExplainFailure(err error, snapshot *sandbox.Snapshot, scope *guard.Scope) *abi.Error {
	found, sourceMap := readNote(snapshot)
	scope.NoteRead(found.Read...)
	return locate(err, sourceMap)
}

// locate turns what a guest threw into an error that names its file and line.
func locate(err error, sourceMap []byte) *abi.Error {
	failure := abi.AsError(err)
	if thrown, ok := errors.AsType[*sandbox.Thrown](err); ok {
		if thrown.Cause == nil {
			failure.Code = abi.CodePluginError
		}
		failure.Stack = strings.TrimSuffix(bundle.Trace(sourceMap, thrown.Stack), "\n")
		if place := bundle.Locate(sourceMap, thrown.Stack); place != "" {
			failure.Message += " (" + place + ")"
		}
	}
	return failure
}
