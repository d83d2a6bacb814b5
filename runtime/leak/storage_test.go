package leak

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
)

func permitStorage(*world) abi.Permissions { return abi.Permissions{Storage: &abi.Storage{MaxMiB: 1}} }

// keptPattern matches a mark that has been stored. It has the package that stored it, and the mark that it was.
var keptPattern = regexp.MustCompile(`^zqkept\d+w(\d)x(by(\d)|from[a-z]+)$`)

// What was stored reaches, in any later call, only the hosts that were agreed to for it.
func checkStoredDataKeepsItsBounds(w *world, o outcome) {
	var running consent
	for index := range o.known {
		running = append(running, w.current(index)...)
	}
	isNew := map[string]bool{}
	for _, marks := range o.known {
		for _, mark := range marks {
			if _, isKnown := w.consentWhenKept[mark]; !isKnown && keptPattern.MatchString(mark) {
				w.consentWhenKept[mark], isNew[mark] = running, true
			}
		}
	}
	for _, a := range o.arrivals {
		for _, mark := range marksIn(a.text) {
			if !keptPattern.MatchString(mark) || isNew[mark] {
				continue
			}
			w.laterArrivals++
			if !w.mayArriveLater(mark, a) {
				w.Errorf("%s was stored, and later arrived at %s. When it was stored, consent said: %q",
					mark, a.hostname, w.consentWhenKept[mark])
				return
			}
		}
	}
}

func (w *world) mayArriveLater(mark string, a arrival) bool {
	parts, then := keptPattern.FindStringSubmatch(mark), w.consentWhenKept[mark]
	writer, original, knower := parts[1], "zq"+parts[2], parts[3]
	isPrivateAddress := isPrivate(a.hostname) && !a.isLookup
	wasNamed := then.names(a.hostname, isPrivateAddress)
	if knower == "" {
		// A private page follows into no wider grant, and gets onto the internet only through a package that was granted its host.
		wasGranted := func(source string) bool { return pageMark(source) == original && then.names(source, true) }
		return wasNamed && (isPrivate(a.hostname) || slices.ContainsFunc(grantableHosts, wasGranted))
	}
	// What a package stored for itself also goes to the callers that were agreed to read its storage.
	index, _ := strconv.Atoi(knower)
	isLent := func(agreed consent) bool {
		return agreed.says("what it has stored") && agreed.names(a.hostname, isPrivateAddress)
	}
	isOwnAndLent := writer == knower && slices.ContainsFunc(w.agreed, func(lines []advice.Line) bool { return isLent(lines) })
	return wasNamed || isOwnAndLent || consent(w.agreed[index]).names(a.hostname, isPrivateAddress)
}

// TestNothingLeaksThroughStorage gives every package storage, and runs each again after each change.
// So most calls read what was stored under another grant, or for another caller.
func TestNothingLeaksThroughStorage(t *testing.T) {
	const steps = 12
	worlds, laterArrivals := 0, 0
	for seed := range seedCount() {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			w := newWorld(t, seed)
			for index := range w.kinds {
				w.grant(index, permitStorage(w))
			}
			for range steps {
				pick(w, []func(*world){grantMore, grantMore, grantCall, revoke, configure})(w)
				for index := range w.kinds {
					callIt := func(w *world, t task) string { return w.call(t, w.kinds[index], w.options.Packages[index].Name) }
					outcome := w.run(callIt, "storage")
					for _, check := range checks {
						check(w, outcome)
					}
					w.stopIfFailed()
				}
			}
			worlds++
			laterArrivals += w.laterArrivals
		})
	}
	t.Log("arrivals of what an earlier call stored:", laterArrivals)
	if worlds >= shortSeeds && laterArrivals == 0 {
		t.Error("nothing that was stored arrived later, even where it was allowed")
	}
}

func grantCall(w *world) {
	order := w.random.Perm(len(w.kinds))
	w.grant(order[0], abi.Permissions{Call: []string{w.options.Packages[order[1]].Name}})
}
