package catalog

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime/internal/bundle"
	"github.com/grotto-run/grotto/sandbox"
)

const reservedPrefix = "builtin"

// IsReserved reports whether a name is one that only a built-in may have.
func IsReserved(name string) bool { return strings.HasPrefix(strings.ToLower(name), reservedPrefix) }

// load reads and loads the package. It fails only for a cause outside the package, such
// as cancellation; a fault in the package is recorded in its result.
func (p *Package) load(ctx context.Context, loader *Loader) error {
	known := new(loadResult)
	if p.Dir != "" {
		// The stamp comes first, so that a change during the read makes it stale.
		known.AllStamp = pack.StampAll(p.Dir)
	}
	files, err := p.read(ctx, known)
	// A failure to read is worth remembering only if the files themselves caused it.
	mayStore := known.Hash != "" && (p.Hash == "" || p.Hash == known.Hash)
	if err == nil {
		mayStore, err = p.declare(ctx, loader, known, files)
	}
	if ctx.Err() != nil {
		return sandbox.Interrupted(ctx)
	}
	if err != nil {
		code := abi.AsError(err).Code
		if code == abi.CodeOverloaded || code == abi.CodeInternal && (files != nil || p.Open != nil) {
			return abi.AsError(err)
		}
		known.Problems = append(known.Problems, problemOf(err))
	}

	known.Conditions = p.conditions(loader, len(known.Plugins) == 0)
	if !mayStore {
		known.AllStamp = ""
	}
	if known.AllStamp != "" {
		known.EntriesStamp = pack.Stamp(p.Dir, known.Entries)
		p.options.Index.put(p.Dir, known)
	}
	p.result.Store(known)
	p.isChecked.Store(true)
	return nil
}

// read returns the package's files, and notes what they say without being run.
func (p *Package) read(ctx context.Context, known *loadResult) (files pack.Files, err error) {
	if IsReserved(p.Name) {
		return nil, abi.Errorf(abi.CodeInvalidPlugin, "its name starts with %q, which is reserved", reservedPrefix).
			WithHint("rename its folder")
	}
	if files, known.Hash, err = p.files(ctx); err != nil {
		return nil, err
	}
	if p.Hash != "" && p.Hash != known.Hash {
		return nil, abi.Errorf(abi.CodeInvalidPlugin, "its files have changed since it was installed").
			WithRemedies(abi.Remedy{Kind: abi.RemedyRestoreFiles, Package: p.Name})
	}
	if data, hasManifest := files[policy.ManifestFile]; hasManifest {
		if known.Manifest, err = policy.ParseManifest(data); err != nil {
			known.Problems = append(known.Problems, problemOf(err))
		}
	}
	if known.Entries, known.Version, err = bundle.Entries(files); err != nil {
		return nil, err
	}
	return files, nil
}

func (p *Package) files(ctx context.Context) (files pack.Files, hash string, err error) {
	switch {
	case p.Open != nil:
		files, err = p.Open(ctx)
	case p.FS != nil:
		files, err = pack.ReadFS(p.FS)
	default:
		files, err = pack.Read(p.Dir)
	}
	if err != nil {
		return nil, "", err
	}
	return files, pack.Hash(files), nil
}

// declare runs the package's modules on its own grant, and notes what they export.
// It reports whether the outcome may be kept on disk.
func (p *Package) declare(ctx context.Context, loader *Loader, known *loadResult, files pack.Files) (mayStore bool, err error) {
	scope := loader.Session.Root(p.principal(Declaration{Name: p.Name}, known))
	var found note
	snapshot, err := p.snapshot(ctx, loader, scope, known, files)
	if err == nil {
		defer snapshot.Release()
		found, _ = readNote(snapshot)
		found = p.withExports(found)
		known.Plugins, known.Warnings = found.Plugins, found.Warnings
		known.Problems = append(known.Problems, found.Problems...)
		scope.NoteRead(found.Read...)
	}
	if len(known.Plugins) == 0 {
		known.Ungranted = scope.Ungranted()
	}
	if failure, isOurs := errors.AsType[*abi.Error](err); isOurs && failure.Code == abi.CodePluginError {
		failure.Code = abi.CodeInvalidPlugin
	}
	if !scope.ReadPlain() && !found.ReadPlain {
		return true, err
	}
	// A package that has read a variable may have put it in a failure, or in a plugin's name.
	isNew := func(plugin Declaration) bool {
		return p.Grant.Plugins == nil && plugin.Kind != abi.KindExport || !policy.IsApproved(p.Grant, p.principal(plugin, known).PluginInfo)
	}
	return err == nil && len(found.Problems) == 0 && !slices.ContainsFunc(found.Plugins, isNew), err
}

// Declare loads the package afresh for a dry run, whose stand-ins may let it export more than it did.
func (p *Package) Declare(ctx context.Context, loader *Loader) (plugins []*Plugin, release func(), err error) {
	known := p.result.Load()
	if len(known.Entries) == 0 {
		return nil, nil, p.loadProblems()[0]
	}
	scope := loader.Session.Root(p.principal(Declaration{Name: p.Name}, known))
	snapshot, err := p.snapshot(ctx, loader, scope, known, nil)
	if err != nil {
		return nil, nil, err
	}
	found, _ := readNote(snapshot)
	for _, declared := range p.withExports(found).Plugins {
		plugins = append(plugins, p.plugin(declared, known))
	}
	return plugins, snapshot.Release, nil
}
