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
	"github.com/grotto-run/grotto/internal/kind"
)

const (
	timeoutVariable = "SIBYL_SEARCH_TIMEOUT"
	defaultTimeout  = kind.EngineWait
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

// A round is one search of several engines.
type round struct {
	host abi.Host
	in   abi.Input
	// timeout is how long each engine has, and hasFullTime says that the caller has not shortened it.
	timeout     time.Duration
	hasFullTime bool
}

func metaSearch(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
	began := time.Now()
	if _, err := results.NewFilter(in.Search, began); err != nil {
		return abi.Output{}, err
	}
	chosen, lacking, err := chooseEngines(host, in.Search)
	if err != nil {
		return abi.Output{}, err
	}
	r, err := newRound(ctx, host, in)
	if err != nil {
		return abi.Output{}, err
	}
	answers := make([]answer, len(chosen))
	var all sync.WaitGroup
	for i, engine := range chosen {
		all.Go(func() { answers[i] = r.ask(ctx, engine) })
	}
	all.Wait()
	if !slices.ContainsFunc(answers, func(a answer) bool { return a.err == nil }) {
		return abi.Output{}, allFailed(answers)
	}

	report := r.describe(answers, fuse(in.Query, r.in.Search, answers))
	for _, name := range lacking {
		r.warn(report, abi.EngineWarning{
			Engine: name, Code: "unknown_engine", Message: "grotto does not have this engine, so it was left out",
		})
	}
	report.Query, report.TotalTimeMs = in.Query, time.Since(began).Milliseconds()
	text := results.Text(in.Query, report.Results, results.ShowsDescriptions(host.Variable))
	return abi.Output{Text: text, Search: report}, nil
}

func newRound(ctx context.Context, host abi.Host, in abi.Input) (round, error) {
	configured, err := service.Timeout(host, timeoutVariable)
	if err != nil {
		return round{}, err
	}
	full := cmp.Or(configured, defaultTimeout)
	timeout := cmp.Or(time.Duration(in.Search.TimeoutMs)*time.Millisecond, full)
	if deadline, hasDeadline := ctx.Deadline(); hasDeadline {
		// The engines must end a little before the call, or the good ones' results would be lost with it.
		left := time.Until(deadline)
		timeout = min(timeout, left-min(left/5, time.Second)).Round(time.Millisecond)
	}
	in.Search.TimeoutMs = int(timeout.Milliseconds())
	in.Search.MaxResults = results.Limit(in.Search, host.Variable)
	return round{host: host, in: in, timeout: timeout, hasFullTime: timeout >= min(full, defaultTimeout)}, nil
}

// ask calls an engine, unless its breaker is open. Only the user's own searches move a
// breaker: a package could choose a query or a deadline that makes a sound engine fail.
func (r round) ask(ctx context.Context, engine abi.PluginInfo) answer {
	b := r.host.Shared("breaker "+engine.Name, func() any { return new(breaker) }).(*breaker)
	if isCalledByPackage(r.host) {
		if resting := b.resting(time.Now()); resting > 0 {
			return restingAnswer(engine, resting)
		}
		return r.call(ctx, engine)
	}
	resting, isProbe := b.admit(time.Now())
	if resting > 0 {
		return restingAnswer(engine, resting)
	}
	a := r.call(ctx, engine)
	result := inconclusive
	if a.err == nil {
		result = succeeded
	} else if ctx.Err() == nil && isEnginesFault(engine, a.err, r.hasFullTime) {
		result = failed
	}
	b.record(time.Now(), result, isProbe)
	return a
}

func (r round) call(ctx context.Context, engine abi.PluginInfo) answer {
	late := abi.Errorf(abi.CodeTimeout, "it did not answer within %v", r.timeout).
		WithHint("%s sets that deadline", timeoutVariable)
	ctx, cancel := context.WithTimeoutCause(ctx, r.timeout, late)
	defer cancel()
	began := time.Now()
	out, err := r.host.Call(ctx, engine, r.in)
	a := answer{engine: engine, err: err, latency: time.Since(began)}
	if err == nil {
		a.found = out.Search.Results
	}
	return a
}

func restingAnswer(engine abi.PluginInfo, resting time.Duration) answer {
	err := abi.Errorf(abi.CodeFetchFailed,
		"%s: it keeps failing, and rests for another %v", engine.Name, resting.Round(time.Second))
	return answer{engine: engine, resting: resting, err: err}
}

// allFailed returns one error for all the engines', with their code if they have the same.
func allFailed(answers []answer) error {
	failure := abi.Errorf(abi.AsError(answers[0].err).Code, "every engine failed:")
	var hints []string
	for _, a := range answers {
		own := abi.AsError(a.err)
		failure.Message += "\n" + own.Message
		if own.Code != failure.Code {
			failure.Code = abi.CodeFetchFailed
		}
		if own.Hint != "" {
			hints = append(hints, a.engine.Name+": "+own.Hint)
		}
	}
	return failure.WithHint("%s", strings.Join(hints, "\n"))
}

// describe reports the fused results, and how each engine fared.
func (r round) describe(answers []answer, fused []abi.SearchResult) *abi.SearchReport {
	report := &abi.SearchReport{Results: fused, EnginesUsed: []string{}, Warnings: []abi.EngineWarning{}}
	builtins := engines()
	for _, a := range answers {
		telemetry := a.telemetry(fused)
		report.Telemetry = append(report.Telemetry, telemetry)
		if telemetry.DedupKept > 0 {
			report.EnginesUsed = append(report.EnginesUsed, a.engine.Name)
		}
		if a.err != nil {
			r.warn(report, a.warning())
			continue
		}
		i := slices.IndexFunc(builtins, func(e engine) bool { return e.name == a.engine.Name })
		if i < 0 || a.engine.Package != "" {
			continue
		}
		// The engine has told the user itself, but its own report is not passed on.
		if warning, isNeeded := builtins[i].filterWarning(r.in.Search); isNeeded {
			report.Warnings = append(report.Warnings, warning)
		}
	}
	return report
}

func (r round) warn(report *abi.SearchReport, warning abi.EngineWarning) {
	report.Warnings = append(report.Warnings, warning)
	r.host.Warn(strings.TrimSpace(fmt.Sprintf("engine %s: %s\n%s", warning.Engine, warning.Message, warning.Hint)))
}

func (a answer) telemetry(fused []abi.SearchResult) abi.EngineTelemetry {
	t := abi.EngineTelemetry{
		Name: a.engine.Name, LatencyMs: a.latency.Milliseconds(), ResultCount: len(a.found), Outcome: "ok",
	}
	for _, result := range fused {
		if slices.Contains(result.Engines, a.engine.Name) {
			t.DedupKept++
		}
	}
	switch {
	case a.resting > 0:
		t.Outcome, t.Reason, t.CooldownRemainingMs = "skipped", a.warning().Code, a.resting.Milliseconds()
	case a.err != nil:
		t.Outcome, t.Error = "error", a.warning().Message
	}
	return t
}

// warning describes an answer that is an error.
func (a answer) warning() abi.EngineWarning {
	failure := abi.AsError(a.err)
	warning := abi.EngineWarning{
		Engine: a.engine.Name, Code: warningCode(a.err),
		Message: strings.TrimPrefix(failure.Message, a.engine.Name+": "), Hint: failure.Hint,
	}
	if a.resting > 0 {
		warning.Code = "breaker_open"
	}
	return warning
}

func warningCode(err error) string {
	if failure, isService := errors.AsType[*service.Failure](err); isService {
		return failure.Code
	}
	if _, isLookup := errors.AsType[*net.DNSError](err); isLookup {
		return "dns"
	}
	code := abi.AsError(err).Code
	if code == abi.CodeFetchFailed || code == abi.CodePluginError || code == abi.CodeInternal {
		return "error"
	}
	return string(code)
}
