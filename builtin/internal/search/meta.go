package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin/internal/service"
	"github.com/grotto-run/grotto/internal/content/results"
)

const (
	timeoutVariable = "SIBYL_SEARCH_TIMEOUT"
	defaultTimeout  = 5 * time.Second
)

// An answer is how one engine fared.
type answer struct {
	engine  abi.PluginInfo
	found   []abi.SearchResult
	latency time.Duration
	err     error
	// resting is how much longer its breaker is open, if it was not asked.
	resting time.Duration
}

func metaSearch(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
	began := time.Now()
	if _, err := results.NewFilter(in.Search, began); err != nil {
		return abi.Output{}, err
	}
	chosen, err := chooseEngines(host, in.Search)
	if err != nil {
		return abi.Output{}, err
	}
	timeout, err := service.Timeout(host, timeoutVariable)
	if err != nil {
		return abi.Output{}, err
	}
	// The engines must end a little before the call, or the good ones' results would be lost with it.
	deadline, _ := ctx.Deadline()
	left := time.Until(deadline)
	timeout = min(cmp.Or(time.Duration(in.Search.TimeoutMs)*time.Millisecond, timeout, defaultTimeout), left-min(left/5, time.Second)).Round(time.Millisecond)
	in.Search.TimeoutMs, in.Search.MaxResults = int(timeout.Milliseconds()), results.Limit(in.Search, host.Variable)
	asking, cancel := context.WithTimeoutCause(ctx, timeout, abi.Errorf(abi.CodeTimeout, "it did not answer within %v", timeout).WithHint("%s sets that deadline", timeoutVariable))
	defer cancel()

	answers := make([]answer, len(chosen))
	var all sync.WaitGroup
	for i, engine := range chosen {
		all.Go(func() { answers[i] = ask(asking, host, engine, in) })
	}
	all.Wait()
	if !slices.ContainsFunc(answers, func(a answer) bool { return a.err == nil }) {
		return abi.Output{}, allFailed(answers)
	}
	report := describe(host, answers, fuse(in.Query, in.Search, answers))
	report.Query, report.TotalTimeMs = in.Query, time.Since(began).Milliseconds()
	return abi.Output{Text: results.Text(in.Query, report.Results, results.ShowsDescriptions(host.Variable)), Search: report}, nil
}

// chooseEngines returns those that were asked for, or else the config's or the category's with all that are installed.
func chooseEngines(host abi.Host, options abi.SearchOptions) (chosen []abi.PluginInfo, err error) {
	wanted := options.Engines
	if len(wanted) == 0 {
		wanted = host.Config().Engines
	}
	if wanted == nil {
		for _, e := range engines() {
			if strings.Contains(e.categories, cmp.Or(options.Category, "general")) || e.name == "searxng" && host.Variable(searxngVariable) != "" {
				wanted = append(wanted, e.name)
			}
		}
	}
	var known, packages []string
	for _, plugin := range host.Plugins() {
		if plugin.Kind != abi.KindEngine {
			continue
		}
		known, packages = append(known, plugin.Name), append(packages, cmp.Or(plugin.Package, plugin.Name))
		if slices.Contains(wanted, plugin.Name) || plugin.Package != "" && (len(options.Engines) == 0 || slices.Contains(wanted, plugin.Package)) {
			chosen = append(chosen, plugin)
		}
	}
	for _, name := range wanted {
		if !slices.Contains(known, name) && !slices.Contains(packages, name) {
			return nil, abi.Errorf(abi.CodeInvalidInput, "unknown engine %.80q: the engines are %s", name, strings.Join(known, ", "))
		}
	}
	if len(chosen) == 0 {
		return nil, abi.Errorf(abi.CodeInvalidInput, "no engine is enabled").WithHint(`list some under "engines" in the config: %s`, strings.Join(known, ", "))
	}
	return chosen, nil
}

func ask(ctx context.Context, host abi.Host, engine abi.PluginInfo, in abi.Input) answer {
	b := host.Shared(engine.Name, func() any { return new(breaker) }).(*breaker)
	began := time.Now()
	if resting := b.admit(began); resting > 0 {
		return answer{engine: engine, resting: resting, err: abi.Errorf(abi.CodeFetchFailed, "%s: it keeps failing, and rests for another %v", engine.Name, resting.Round(time.Second))}
	}
	out, err := host.Call(ctx, engine, in)
	if err == nil {
		b.record(time.Now(), false)
		return answer{engine: engine, found: out.Search.Results, latency: time.Since(began)}
	}
	// These say something of the caller or the settings, not of the engine's health.
	if !slices.Contains([]abi.Code{abi.CodePermissionDenied, abi.CodeInvalidInput, abi.CodeCanceled, abi.CodeOverloaded}, abi.AsError(err).Code) {
		b.record(time.Now(), true)
	}
	return answer{engine: engine, err: err, latency: time.Since(began)}
}

func allFailed(answers []answer) error {
	failure := abi.Errorf(abi.AsError(answers[0].err).Code, "every engine failed:")
	var hints []string
	for _, a := range answers {
		own := abi.AsError(a.err)
		if failure.Message += "\n" + own.Message; own.Code != failure.Code {
			failure.Code = abi.CodeFetchFailed
		}
		if own.Hint != "" {
			hints = append(hints, a.engine.Name+": "+own.Hint)
		}
	}
	return failure.WithHint("%s", strings.Join(hints, "\n"))
}

func describe(host abi.Host, answers []answer, fused []abi.SearchResult) *abi.SearchReport {
	report := &abi.SearchReport{Results: fused, EnginesUsed: []string{}, Warnings: []abi.EngineWarning{}}
	for _, a := range answers {
		name := a.engine.Name
		telemetry := abi.EngineTelemetry{Name: name, LatencyMs: a.latency.Milliseconds(), ResultCount: len(a.found), Outcome: "ok"}
		for _, result := range fused {
			if slices.Contains(result.Engines, name) {
				telemetry.DedupKept++
			}
		}
		if telemetry.DedupKept > 0 {
			report.EnginesUsed = append(report.EnginesUsed, name)
		}
		if a.err != nil {
			failure := abi.AsError(a.err)
			warning := abi.EngineWarning{Engine: name, Code: warningCode(a.err), Message: strings.TrimPrefix(failure.Message, name+": "), Hint: failure.Hint}
			if telemetry.Outcome, telemetry.Error = "error", warning.Message; a.resting > 0 {
				warning.Code = "breaker_open"
				telemetry.Outcome, telemetry.Error, telemetry.Reason, telemetry.CooldownRemainingMs = "skipped", "", warning.Code, a.resting.Milliseconds()
			}
			report.Warnings = append(report.Warnings, warning)
			host.Warn(strings.TrimSpace(fmt.Sprintf("engine %s\n%s", failure.Message, failure.Hint)))
		}
		report.Telemetry = append(report.Telemetry, telemetry)
	}
	return report
}

func warningCode(err error) string {
	if failure, ok := errors.AsType[*service.Failure](err); ok {
		return failure.Code
	} else if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "dns"
	}
	if code := abi.AsError(err).Code; code != abi.CodeFetchFailed && code != abi.CodePluginError && code != abi.CodeInternal {
		return string(code)
	}
	return "error"
}
