package recording

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/jsonfile"
	"github.com/grotto-run/grotto/internal/memstore"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/internal/tape"
	"github.com/grotto-run/grotto/runtime"
)

// Paths lists the tests of the package in a folder, in order.
func Paths(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(filepath.Join(dir, "tests"))
	for _, entry := range entries {
		if IsTestName(entry.Name()) && !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(dir, "tests", entry.Name()))
		}
	}
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return paths, err
}

// IsTestName reports whether a file's name is that of a test.
func IsTestName(name string) bool { return strings.EqualFold(filepath.Ext(name), ".har") }

// A Player replays the tests of one package.
type Player struct {
	// Name is the package's, and Dir the real path of its folder.
	Name, Dir string
	Pool      *runtime.Pool
	// Limits replace those of the tests. Ceilings bound them, as policies do.
	Limits   abi.Limits
	Ceilings []abi.Limits
}

// An Outcome is what came of a replay.
type Outcome struct {
	// Diff shows how the result differs, and is "" if it does not.
	Diff string
	// Unrecorded describes each request that the test has no answer for, and Unmade each that the plugin no longer makes.
	Unrecorded, Unmade []string
	// Logs are the plugin's console, and the engine's warnings.
	Logs []runtime.Message
	// Failure is the call's error, if it had one.
	Failure error
	// Updated is the test with the new result, and without the requests that were not made.
	// It is nil if the test must be recorded again, or if the call failed in a way that no test can expect.
	Updated *Test
}

// Passed reports whether the plugin did just what the test holds.
func (o Outcome) Passed() bool { return o.Diff == "" && len(o.Unrecorded)+len(o.Unmade) == 0 }

// Replay calls the plugin of a test, with what its manifest asks. It fails if there is no such plugin to call.
func (p Player) Replay(ctx context.Context, test *Test) (Outcome, error) {
	options, err := p.options(ctx, test.Call)
	if err != nil {
		return Outcome{}, err
	}
	engine, err := runtime.New(options)
	if err != nil {
		return Outcome{}, err
	}
	defer engine.Close()

	var outcome Outcome
	request := runtime.Request{
		Kind:   test.Call.Kind,
		Plugin: test.Call.Plugin,
		Input:  test.Call.Input.forCall(),
		Limits: policy.Override(test.Call.Limits, p.Limits),
		Log:    func(message runtime.Message) { outcome.Logs = append(outcome.Logs, message) },
	}
	if request.Kind == abi.KindTool {
		request.Plugin = p.Name + "_" + request.Plugin
	}
	answers, storage := newAnswers(test), new(storageLog)
	replay := &tape.Tape{Replay: answers.answer, Wrote: storage.noteWritten, Began: test.Call.Time}
	result, failure := engine.Call(tape.With(ctx, replay), request)
	if result.Plugin.Name == "" || ctx.Err() != nil {
		return Outcome{}, cmp.Or(failure, ctx.Err())
	}

	updated := &Test{Call: test.Call, entries: answers.used()}
	updated.Call.Result = resultOf(result.Plugin, result, failure, storage)
	outcome.Failure, outcome.Unrecorded, outcome.Unmade = failure, answers.unrecorded, answers.unmade()
	outcome.Diff = string(diff.Diff("recorded", test.Call.Result.lines(), "now", updated.Call.Result.lines()))
	_, outcome.Diff, _ = strings.Cut(outcome.Diff, "\n")
	if len(outcome.Unrecorded) == 0 && IsOutcome(failure) {
		outcome.Updated = updated
	}
	return outcome, nil
}

// options returns those of an engine that has only the package, and nothing of the user's.
func (p Player) options(ctx context.Context, call Call) (runtime.Options, error) {
	grant, err := p.grant(call)
	if err != nil {
		return runtime.Options{}, err
	}
	store := new(memstore.Store)
	for _, key := range slices.Sorted(maps.Keys(call.Storage)) {
		value := call.Storage[key].Clone()
		err = errors.Join(err, value.Compact(), store.Change(ctx, p.Dir, key, func(abi.Stored) (abi.StoreChange, error) {
			return abi.StoreChange{Stored: abi.Stored{Value: string(value)}, MaxBytes: math.MaxInt64}, nil
		}))
	}
	// A replay never gets as far as these, which make sure of it.
	errOffline := errors.New("a test has no network")
	options := runtime.Options{
		Packages: []runtime.Package{{Name: p.Name, Dir: p.Dir, Grant: grant, AllTools: true, Hint: wordMissing}},
		Pool:     p.Pool,
		Store:    store,
		Resolve:  func(context.Context, string) ([]netip.Addr, error) { return nil, errOffline },
		Dial:     func(context.Context, string, string) (net.Conn, error) { return nil, errOffline },
		LookupEnv: func(name string) (string, bool) {
			value, isSet := call.Variables[name]
			return value, isSet
		},
	}
	for _, ceiling := range p.Ceilings {
		options.Policies = append(options.Policies, abi.Policy{Limits: ceiling})
	}
	return options, err
}

func wordMissing(missing abi.Permissions) string {
	return fmt.Sprintf(`(a test has what the manifest asks: add %s to its "permissions")`, toJSON(missing))
}

// grant returns what the package's manifest asks for now, with all else that the recorded call had.
func (p Player) grant(call Call) (abi.Grant, error) {
	var manifest abi.Manifest
	data, err := jsonfile.Read(filepath.Join(p.Dir, policy.ManifestFile))
	if data != nil {
		manifest, err = policy.ParseManifest(data)
	}
	if err != nil {
		return abi.Grant{}, err
	}
	more := abi.Grant{Permissions: call.Permissions, Settings: call.Settings}
	asked, err := policy.Configure("", manifest, more, nil)
	if err != nil {
		return abi.Grant{}, abi.AsError(err).WithHint(`record the test again, or change its "settings"`)
	}
	return policy.MergeGrants(asked, abi.Grant{Permissions: call.Permissions}), nil
}
