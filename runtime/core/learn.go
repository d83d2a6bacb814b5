package core

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime/internal/catalog"
	"github.com/grotto-run/grotto/runtime/internal/guard"
)

const (
	// learningCallTime bounds each call of [Engine.Learn].
	learningCallTime = time.Minute
	// maxTried bounds the variables that a dry run remembers.
	maxTried = 16
)

// Learn runs the plugin of a request with no network, and with a stand-in for each variable that it
// reads. A request that is granted gets an empty answer. Learn returns what the plugin tried to use and
// was not granted. The request's Plugin may name a package that cannot load without those variables.
func (e *Engine) Learn(ctx context.Context, request Request) (abi.Permissions, error) {
	c := e.newCall(ctx, request)
	if _, err := c.registry(catalog.CheckAllFiles); err != nil {
		return abi.Permissions{}, err
	}
	p := c.generation.catalog.Package(request.Plugin)
	if p == nil {
		chosen, err := c.choose(request.Kind, request.Plugin, request.Input.URL)
		if err != nil {
			return abi.Permissions{}, c.reader.Explain(err)
		}
		if chosen.IsBuiltin {
			return abi.Permissions{}, nil
		}
		p, request.Kind = chosen.Source, chosen.Kind
	}
	learnt, err := c.learn(ctx, p, request, learningCallTime)
	if policy.IsEmpty(learnt.Permissions) && err != nil {
		return learnt.Permissions, c.reader.Explain(err)
	}
	return learnt.Permissions, nil
}

// findings are what dry runs showed that a package lacks.
type findings struct {
	abi.Permissions
	// addresses are the variables of Env that hold a base URL or a host.
	addresses []string
	// misplaced are variables that it puts where no secret can go.
	misplaced []string
}

// emptyObject answers a dry run's requests. It has what code most often takes from a first response.
const emptyObject = `{"access_token":"stand-in","token":"stand-in","data":[],"items":[],"results":[],"value":[]}`

// attempts are the dry runs to make, until one shows something. A placeholder for a setting
// may stop a plugin before its first request, so the first has them only for what look like keys.
var attempts = []struct {
	settingsToo bool
	answer      string
}{{false, emptyObject}, {true, emptyObject}, {false, "[]"}}

// learn makes dry runs of a package, at this call's expense, and returns what the model says that they lacked.
func (c *call) learn(ctx context.Context, p *catalog.Package, request Request, callTime time.Duration) (learnt findings, err error) {
	var tried *standIns
	for _, attempt := range attempts {
		if attempt.answer != emptyObject && !tried.wasAnswered.Load() {
			break
		}
		tried = &standIns{packageName: p.Name, settingsToo: attempt.settingsToo, answer: attempt.answer}
		dry := c.engine.newCallIn(ctx, c.generation, request)
		dry.spent.Parent = &c.spent
		err = dry.dryRun(p, callTime, tried)
		shortfall := dry.shortfallOf(p)
		offerCredentials(p, shortfall)
		learnt = findings{shortfall.Missing, tried.addresses, shortfall.Misplaced}
		if !policy.IsEmpty(learnt.Permissions) || len(learnt.misplaced) > 0 {
			break
		}
	}
	if err != nil && tried.wasAnswered.Load() {
		err = fmt.Errorf("given an empty answer to each request that is granted: %w", err)
	}
	// One run shows only some of a plugin's paths, so each rule is for its whole host.
	learnt.Permissions = policy.WithoutPaths(learnt.Permissions)
	// A secret's grant allows its host.
	learnt.Net = policy.Lacking(learnt.Permissions, abi.Permissions{Secrets: learnt.Secrets}).Net
	learnt.Env = slices.DeleteFunc(tried.names, func(name string) bool {
		_, isSecret := learnt.Secrets[name]
		_, wasSecret := p.Grant.Permissions.Secrets[name]
		return isSecret || wasSecret || c.generation.guard.Variable(name) == ""
	})
	return learnt, err
}

func (c *call) shortfallOf(p *catalog.Package) *guard.Shortfall {
	for _, shortfall := range c.loader.Session.Shortfalls() {
		if shortfall.Plugin.Package == p.Name {
			return shortfall
		}
	}
	return new(guard.Shortfall)
}

// standIns chooses what one package is shown in a dry run, and remembers the variables that it tried.
type standIns struct {
	packageName string
	settingsToo bool
	answer      string
	wasAnswered atomic.Bool

	mu               sync.Mutex
	names, addresses []string
}

func (s *standIns) choose(packageName string, variable guard.UngrantedVariable) bool {
	if packageName != s.packageName {
		return false
	}
	isChosen := variable.IsAddress || policy.LooksLikeKey(variable.Name) || s.settingsToo && variable.IsSet
	s.mu.Lock()
	defer s.mu.Unlock()
	if (isChosen || variable.IsSet) && len(s.names) < maxTried && !slices.Contains(s.names, variable.Name) {
		s.names = append(s.names, variable.Name)
		if variable.IsAddress {
			s.addresses = append(s.addresses, variable.Name)
		}
	}
	return isChosen
}

func (s *standIns) respond() string {
	s.wasAnswered.Store(true)
	return s.answer
}

// dryRun loads a package, and calls the first of its plugins that can do the call's job.
func (c *call) dryRun(p *catalog.Package, callTime time.Duration, standIns *standIns) error {
	dryRun := &guard.DryRun{StandsIn: standIns.choose, Answer: standIns.respond}
	c.loader.DryRunID = " dry run " + rand.Text()
	c.loader.Session, _ = c.generation.guard.Begin(c.ctx, guard.Start{DryRun: dryRun}) // With no URL it cannot fail.
	plugins, release, err := p.Declare(c.ctx, &c.loader)
	if err != nil {
		return err
	}
	defer release()
	canDoJob := func(plugin *catalog.Plugin) bool {
		isAnotherTool := kind.Of(plugin.Kind).Takes(kind.JSON) && c.request.Plugin != p.Name && c.request.Plugin != plugin.Name
		return slices.Contains(kind.ForJob(c.request.Kind), plugin.Kind) && !isAnotherTool
	}
	index := slices.IndexFunc(plugins, canDoJob)
	if index < 0 {
		return abi.Errorf(abi.CodeInvalidPlugin, "package %q has no plugin to run", p.Name)
	}
	plugin, in := plugins[index], &c.request.Input
	if in.Content == "" && in.File == nil && kind.Of(plugin.Kind).Takes(kind.HTML, kind.ContentOrURL) {
		in.Content = "A page."
	}
	if err := c.begin(plugin.Kind, dryRun); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.ctx, callTime)
	defer cancel()
	_, err = c.invoke(ctx, nil, plugin, *in)
	return err
}
