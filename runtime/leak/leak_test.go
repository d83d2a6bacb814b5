// Package leak searches for ways in which data can get from a plugin to a host that its consent did not name.
//
// Each seed makes a world of random packages, grants, policies and settings, and changes it step by step.
// Between the changes it calls the plugins, which all run testdata/probe.js and try each route of
// testdata/routes with marked data. The network records every name that is looked up and every byte that arrives.
// The checks then compare those with the words that the user was shown. They never ask the permission model.
//
// To cover a new way for data to travel, add any of these:
//   - a file in testdata/routes, for something that a plugin can try;
//   - a row in permissionMakers, for something that can be granted;
//   - a row in changes or in jobs, for something that the user can do;
//   - a row in checks, for a promise that can be broken.
//
// GROTTO_TEST_SEEDS sets the number of worlds, for a longer search.
package leak

import (
	"fmt"
	"os"
	"strconv"
	"testing"
)

const (
	usualSeeds    = 60
	shortSeeds    = 8
	stepsPerWorld = 8
)

func seedCount() int {
	if asked, err := strconv.Atoi(os.Getenv("GROTTO_TEST_SEEDS")); err == nil {
		return asked
	}
	if testing.Short() {
		return shortSeeds
	}
	return usualSeeds
}

func TestNothingLeaks(t *testing.T) {
	worlds, delivered := 0, map[string]int{}
	for seed := range seedCount() {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			worlds++
			w := newWorld(t, seed)
			for range stepsPerWorld {
				pick(w, changes)(w)
				job := pick(w, jobs)
				for _, route := range routeNames(t) {
					outcome := w.run(job, route)
					for _, check := range checks {
						check(w, outcome)
					}
					w.stopIfFailed()
					delivered[route] += outcome.markedArrivals()
				}
			}
		})
	}
	t.Log("marked arrivals that were allowed, by route:", delivered)
	if worlds < usualSeeds {
		return
	}
	// A route by which nothing ever arrives is broken, and would hide a leak.
	for route, count := range delivered {
		if count == 0 {
			t.Errorf("nothing arrived by the route %s, even where it was allowed", route)
		}
	}
}
