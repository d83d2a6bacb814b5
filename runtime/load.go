package runtime

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/spell"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime/internal/bundle"
	"github.com/grotto-run/grotto/runtime/internal/guard"
	"github.com/grotto-run/grotto/sandbox"
)

const (
	// minBundleTime keeps a tight limit on calls from refusing sound packages.
	minBundleTime = 5 * time.Second
	maxNameBytes  = 128
	// maxReportBytes bounds what a guest says of its exports.
	maxReportBytes = 256 << 10
)

// A note is kept with a snapshot, as a line of JSON before the source map.
type note struct {
	Plugins  []declared `json:",omitempty"`
	Problems []problem  `json:",omitempty"`
	// Read holds the variables that the package read as it loaded.
	Read []string `json:",omitempty"`
}

// snapshot returns the package's state after load, as the scope would see it.
// files may be nil, and are then read only if there is no such snapshot.
func (u *unit) snapshot(ctx context.Context, c *call, scope *guard.Scope, known *facts, files pack.Files) (*sandbox.Snapshot, error) {
	shape, values := scope.EnvKey()
	key := sandbox.Key{Tenant: u.setup.tenant, Program: known.Hash + bundle.Version() + shape + c.learning, Confidential: values}
	var built bundle.Bundle
	snapshot, err := u.setup.pool.machine.Open(ctx, key, func() sandbox.Program {
		limits := u.loadLimits(c)
		loader := &frame{call: c, scope: scope, name: u.Name, loading: true}
		return sandbox.Program{
			Name: bundle.FileName,
			Run:  sandbox.Run{Budget: budgetFor(limits, &c.spent), Timeout: milliseconds(limits.TimeoutMs), Owner: loader},
			Source: func(ctx context.Context) (_ string, err error) {
				built, err = u.bundle(ctx, c, known, files, limits)
				return built.Script, err
			},
			Describe: func(result string) ([]byte, bool, error) {
				described := readExports(result, known.Entries, built.SourceMap)
				described.Read = scope.Read()
				line, err := json.Marshal(described)
				return slices.Concat(line, []byte("\n"), built.SourceMap), scope.ReadPlain() || c.learning != "", err
			},
		}
	})
	if err != nil && built.Script != "" {
		return nil, abi.AsError(fmt.Errorf("its import failed: %w", locate(err, built.SourceMap)))
	}
	return snapshot, err
}

// open is snapshot, with its note.
func (u *unit) open(c *call, scope *guard.Scope, known *facts, files pack.Files) (*sandbox.Snapshot, note, error) {
	snapshot, err := u.snapshot(c.ctx, c, scope, known, files)
	if err != nil {
		return nil, note{}, err
	}
	described, _ := readNote(snapshot)
	return snapshot, described, nil
}

func readNote(snapshot *sandbox.Snapshot) (described note, sourceMap []byte) {
	line, sourceMap, _ := bytes.Cut(snapshot.Note(), []byte("\n"))
	_ = json.Unmarshal(line, &described) // We wrote it, and it has a checksum.
	return described, sourceMap
}

func (u *unit) bundle(ctx context.Context, c *call, known *facts, files pack.Files, limits abi.Limits) (bundle.Bundle, error) {
	if files == nil {
		var hash string
		var err error
		if files, hash, err = u.files(ctx); err != nil {
			return bundle.Bundle{}, err
		} else if hash != known.Hash {
			return bundle.Bundle{}, abi.Errorf(abi.CodeInvalidPlugin, "its files changed while it was in use").WithHint("try again")
		}
	}
	built, cpu, err := bundle.Build(ctx, files, known.Entries, max(minBundleTime, milliseconds(min(limits.CPUMs, limits.TimeoutMs))))
	_ = c.spent.Spend(cpu) // It has no limit of its own.
	return built, err
}

// locate turns what a guest threw into an error that names its file and line.
func locate(err error, sourceMap []byte) *abi.Error {
	failure := abi.AsError(err)
	if thrown, ok := errors.AsType[*sandbox.Thrown](err); ok {
		if thrown.Cause == nil {
			failure.Code = abi.CodePluginError
		}
		if place := bundle.Locate(sourceMap, thrown.Stack); place != "" {
			failure.Message += " (" + place + ")"
		}
	}
	return failure
}

// readExports checks what contract.js found in a package.
func readExports(result string, entries []string, sourceMap []byte) (described note) {
	report := func(hint, format string, args ...any) {
		described.Problems = append(described.Problems, problem{abi.CodeInvalidPlugin, fmt.Sprintf("%.1000s", fmt.Sprintf(format, args...)), hint})
	}
	var found struct {
		Plugins           []declared
		Problems, Exports []string
		Failures          []struct{ Message, Stack string } `json:"thrown"`
		DefaultShape      string
	}
	if len(result) > maxReportBytes || json.Unmarshal([]byte(result), &found) != nil || len(found.Plugins)+len(found.Problems)+len(found.Failures) > 8 {
		report("", "its exports cannot be read")
		return described
	}
	for _, failure := range found.Failures {
		report("", "its import failed: %v", locate(&sandbox.Thrown{Message: failure.Message, Stack: failure.Stack}, sourceMap))
	}
	for _, text := range found.Problems {
		report("", "%s", text)
	}
	for _, plugin := range found.Plugins {
		switch {
		case !slices.Contains(append(kind.Jobs(), string(abi.KindEngine), string(abi.KindExtractor)), string(plugin.Kind)):
			report("", "a plugin's type is unknown")
		case isReserved(plugin.Name):
			report("rename the plugin", "the name %q starts with %q, which is reserved", plugin.Name, reservedPrefix)
		case strings.TrimSpace(plugin.Name) == "" || len(plugin.Name) > maxNameBytes || strings.HasPrefix(plugin.Name, policy.ConfiguredPrefix) ||
			strings.ContainsFunc(plugin.Name, func(char rune) bool { return !unicode.IsPrint(char) }):
			report("rename the plugin", "the name %.200q is not up to %d bytes of printable text", plugin.Name, maxNameBytes)
		default:
			described.Plugins = append(described.Plugins, plugin)
		}
	}
	if len(described.Plugins)+len(described.Problems) == 0 {
		report(nearMiss(found.Exports, found.DefaultShape), "%s exports no SilbylPlugin, searchEngine or extractor", strings.Join(entries, " or "))
	}
	return described
}

func nearMiss(exports []string, defaultShape string) string {
	shapes := []string{"SilbylPlugin", "searchEngine", "extractor"}
	for _, name := range exports {
		if meant := spell.Nearest(name, shapes); meant != "" && meant != name {
			return fmt.Sprintf("it exports %s: rename that to %s, spelt just so", name, meant)
		}
	}
	if slices.Contains(shapes, defaultShape) {
		return fmt.Sprintf("a default export is ignored: write export const %s = { … }", defaultShape)
	}
	return "write export const SilbylPlugin = { name, type, fn }"
}
