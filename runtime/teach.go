package runtime

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime/internal/guard"
)

// These bound the dry run that follows a failure, to find where a key would go: all
// of it, which may have to load a large package, and each of its calls.
const (
	placingTime     = 15 * time.Second
	placingCallTime = time.Second
)

// Learn runs the plugin of a request with no network, and with a placeholder for
// each variable that it reads. It returns what the plugin tried to use and was
// not granted. The request's Plugin may name a package that cannot load without those variables.
func (e *Engine) Learn(ctx context.Context, request Request) (abi.Permissions, error) {
	c := e.current.Load().newCall(ctx, request)
	if _, err := c.list(inspect); err != nil {
		return abi.Permissions{}, err
	}
	index := slices.IndexFunc(c.setup.units, func(u *unit) bool { return u.Name == request.Plugin })
	if index >= 0 {
		return c.setup.dryRun(ctx, c.setup.units[index], request, time.Minute)
	}
	chosen, err := c.choose(request.Kind, request.Plugin, request.Input.URL)
	if err != nil || chosen.unit == nil {
		return abi.Permissions{}, err
	}
	request.Kind = chosen.Kind
	return c.setup.dryRun(ctx, chosen.unit, request, time.Minute)
}

func (s *setup) dryRun(ctx context.Context, u *unit, request Request, callTime time.Duration) (learnt abi.Permissions, err error) {
	// A placeholder for a setting, such as a base URL, may stop the plugin before its first request.
	for _, settingsToo := range []bool{false, true} {
		c := s.newCall(ctx, request)
		c.learning = fmt.Sprint(" learning ", time.Now().UnixNano())
		var tried []string
		err = c.dryRun(u, callTime, func(name string, isSet bool) bool {
			chosen := policy.LooksLikeKey(name) || settingsToo && isSet
			if (chosen || isSet) && len(tried) < 16 && !slices.Contains(tried, name) {
				tried = append(tried, name)
			}
			return chosen
		})
		for _, lesson := range c.session.Lessons() {
			if lesson.Actor.Package == u.Name {
				learnt = lesson.Missing
			}
		}
		found := !policy.IsEmpty(learnt)
		// A secret's grant allows its host.
		learnt.Net = policy.Beyond(abi.Grant{Permissions: learnt}, abi.Grant{Permissions: abi.Permissions{Secrets: learnt.Secrets}}).Permissions.Net
		if found || settingsToo {
			learnt.Env = slices.DeleteFunc(tried, func(name string) bool {
				_, isSecret := learnt.Secrets[name]
				_, wasSecret := u.Grant.Permissions.Secrets[name]
				return isSecret || wasSecret || s.guard.Variable(name) == ""
			})
			break
		}
	}
	if policy.IsEmpty(learnt) && err != nil {
		return learnt, abi.AsError(err)
	}
	return learnt, nil
}

// dryRun loads and calls a package in a session that learns.
func (c *call) dryRun(u *unit, callTime time.Duration, tries func(name string, isSet bool) bool) (err error) {
	var trying sync.Mutex
	start := guard.Start{Learn: func(reader *guard.Actor, name string, isSet bool) bool {
		trying.Lock()
		defer trying.Unlock()
		return reader.Package == u.Name && tries(name, isSet)
	}}
	c.session, _ = c.setup.guard.Begin(c.ctx, start) // With no URL it cannot fail.
	known := u.facts.Load()
	if len(known.Entries) == 0 {
		return u.problems()[0]
	}
	snapshot, described, err := u.open(c, c.session.Root(u.actor(declared{Name: u.Name}, known.Hash)), known, nil)
	if err != nil {
		return err
	}
	defer snapshot.Release()
	for _, d := range described.Plugins {
		if slices.Contains(kindsFor(c.request.Kind), d.Kind) {
			if c.request.Input.Content == "" && (d.Kind == abi.KindAsk || d.Kind == abi.KindParse) {
				c.request.Input.Content = "A page."
			}
			if err := c.begin(d.Kind, start.Learn); err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(c.ctx, callTime)
			defer cancel()
			_, err := c.invoke(ctx, nil, &plugin{Actor: u.actor(d, known.Hash), unit: u, facts: known}, c.request.Input)
			return err
		}
	}
	return abi.Errorf(abi.CodeInvalidPlugin, "package %q has no plugin to run", u.Name)
}

// teach returns advice on what the call's packages lacked, or "".
func (c *call) teach(called abi.PluginInfo, failed bool) string {
	var advice []string
	for _, lesson := range c.session.Lessons() {
		u := c.setup.units[slices.IndexFunc(c.setup.units, func(u *unit) bool { return u.Name == lesson.Actor.Package })]
		if len(lesson.Variables) > 0 && c.ctx.Err() == nil && (failed || u.Name != called.Package) {
			c.placeKeys(u, lesson)
		}
		advice = append(advice, u.advise(lesson))
	}
	return strings.Join(advice, "\n")
}

// placeKeys finds, by a dry run, where a package would send the variables that it lacked.
func (c *call) placeKeys(u *unit, lesson *guard.Lesson) {
	ctx, cancel := context.WithTimeout(c.ctx, placingTime)
	defer cancel()
	request := Request{Kind: lesson.Actor.Kind, Input: c.request.Input, Limits: c.request.Limits}
	if request.Input.Query == "" {
		request.Input.Query = "query"
	}
	began := time.Now()
	learnt, _ := c.setup.dryRun(ctx, u, request, placingCallTime) // With nothing learnt, the advice is only vaguer.
	_ = c.spent.Spend(time.Since(began))
	if len(learnt.Secrets) > 0 {
		learnt.Env = nil
		lesson.Missing = policy.Merge(learnt, policy.Beyond(abi.Grant{Permissions: lesson.Missing}, abi.Grant{Permissions: learnt}).Permissions)
	}
}

func (u *unit) command(missing abi.Permissions) string {
	if u.Hint != nil {
		return u.Hint(missing)
	}
	if strings.HasPrefix(u.Name, "-") {
		return "grotto plugin grant " + advice.Flags(missing) + " -- " + advice.Quote(u.Name)
	}
	return "grotto plugin grant " + advice.Quote(u.Name) + " " + advice.Flags(missing)
}

// advise words a lesson. Each command has a line of its own, to be pasted.
func (u *unit) advise(lesson *guard.Lesson) string {
	var lines []string
	missing := lesson.Missing
	if !policy.IsEmpty(missing) {
		lines = append(lines, "to allow it, run:", "  "+u.command(missing))
		if wider := wholeHosts(missing); !slices.Equal(wider.Net, missing.Net) || !slices.Equal(wider.LAN, missing.LAN) {
			lines = append(lines, "or, for any request there, give "+advice.Flags(wider)+" instead")
		}
	}
	var placed, keys, settings []string
	for _, name := range lesson.Variables {
		if _, ok := missing.Secrets[name]; ok {
			placed = append(placed, name)
		} else if policy.LooksLikeKey(name) {
			keys = append(keys, name)
		} else {
			settings = append(settings, name)
		}
	}
	if len(placed) > 0 {
		lines = append(lines, "--secret lets it send a value without seeing it; "+advice.Flags(abi.Permissions{Env: placed})+" would reveal the value to it")
	}
	if unplaced := u.likeliest(append(keys, settings...)); len(unplaced) > 0 {
		lines = append(lines, u.Name+" read "+strings.Join(unplaced, ", ")+policy.NotGranted,
			fmt.Sprintf("For a key, grant --secret %s@HOST, which it can send but not see; grant --learn finds the host.", unplaced[0]),
			"For a setting, this will do, but --env reveals the value to it:", "  "+u.command(abi.Permissions{Env: unplaced}))
	}
	for _, name := range append(slices.Sorted(maps.Keys(missing.Secrets)), lesson.Unset...) {
		if u.setup.guard.Variable(name) == "" {
			lines = append(lines, name+` has no value: set it in the environment, or under "variables" in the config`)
		}
	}
	return strings.Join(lines, "\n")
}

// likeliest cuts down a long list of variables, such as a library reads in passing: to those that are set, or else the first.
func (u *unit) likeliest(names []string) []string {
	const few = 3
	if len(names) <= few {
		return names
	}
	if set := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return u.setup.guard.Variable(name) == "" }); len(set) > 0 {
		return set
	}
	return names[:1]
}

// wholeHosts returns the rules of permissions without their methods and paths.
func wholeHosts(p abi.Permissions) (wider abi.Permissions) {
	widen := func(rules []string) (hosts []string) {
		for _, rule := range rules {
			if target, err := policy.ParseTarget("", rule[strings.Index(rule, " ")+1:], ""); err == nil {
				hosts = append(hosts, strings.TrimPrefix(target.Origin(), "https://"))
			}
		}
		return hosts
	}
	return policy.Merge(wider, abi.Permissions{Net: widen(p.Net), LAN: widen(p.LAN)})
}
