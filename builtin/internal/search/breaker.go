package search

import (
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin/internal/service"
)

const (
	failuresToTrip = 3
	firstRest      = time.Minute
	longestRest    = 3 * time.Minute
)

// An outcome is what one search has shown of an engine's health.
type outcome int

const (
	inconclusive outcome = iota
	succeeded
	failed
)

// A breaker rests an engine that has failed several times in a row. After the
// rest one search goes through as a probe, and its failure doubles the next rest.
type breaker struct {
	mu       sync.Mutex
	failures int
	rest     time.Duration
	until    time.Time
}

// resting returns how much longer the engine rests, or 0 if it does not. It changes nothing.
func (b *breaker) resting(now time.Time) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	return max(0, b.until.Sub(now))
}

// admit is resting for a search whose outcome will be recorded. While a probe is under way, the engine rests for others.
func (b *breaker) admit(now time.Time) (resting time.Duration, isProbe bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if left := b.until.Sub(now); left > 0 {
		return left, false
	}
	if b.failures < failuresToTrip {
		return 0, false
	}
	b.until = now.Add(b.rest)
	return 0, true
}

func (b *breaker) record(now time.Time, result outcome, isProbe bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case result == succeeded:
		b.failures, b.rest, b.until = 0, 0, time.Time{}
	case result == failed:
		b.failures++
		if b.failures == failuresToTrip || isProbe && b.failures > failuresToTrip {
			b.rest = min(max(firstRest, 2*b.rest), longestRest)
			b.until = now.Add(b.rest)
		}
	case isProbe:
		b.until = now // The next search is the probe.
	}
}

// isEnginesFault reports whether an engine caused its own error, and not the caller, the
// settings or the query. hadFullTime says whether it was given all the time that the user allows.
func isEnginesFault(engine abi.PluginInfo, err error, hadFullTime bool) bool {
	if failure, isService := errors.AsType[*service.Failure](err); isService {
		switch failure.Status {
		case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusRequestURITooLong,
			http.StatusUnprocessableEntity:
			return false // The service refused this one query.
		}
		if failure.Code == service.CodePaced {
			return false
		}
	}
	switch abi.AsError(err).Code {
	case abi.CodeFetchFailed, abi.CodePluginError, abi.CodeInvalidPlugin:
		return true
	case abi.CodeTimeout:
		return hadFullTime
	case abi.CodeCPULimit, abi.CodeMemoryLimit:
		// A package has limits of its own, while a built-in spends only its caller's.
		return engine.Package != ""
	}
	return false
}

// isCalledByPackage reports whether a package made the search, directly or through other plugins.
func isCalledByPackage(host abi.Host) bool {
	chain, knowsCallers := host.(interface{ CalledByPackage() bool })
	return knowsCallers && chain.CalledByPackage()
}
