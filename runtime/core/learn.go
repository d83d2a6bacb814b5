package core

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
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

// Learn runs the plugin of a request with no network, and with a placeholder for each
// variable that it reads. It returns what the plugin tried to use and was not granted.
// The request's Plugin may name a package that cannot load without those variables.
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
	if policy.IsEmpty(learnt) && err != nil {
		return learnt, c.reader.Explain(err)
	}
	return learnt, nil
}

// learn makes dry runs of a package, at this call's expense, and returns what the model says that they lacked.
func (c *call) learn(ctx context.Context, p *catalog.Package, request Request, callTime time.Duration) (abi.Permissions, error) {
	// A placeholder for a setting, such as a base URL, may stop the plugin before its first request.
	// So the first run has them only for what look like keys.
	var learnt abi.Permissions
	var tried []string
	var err error
	for _, settingsToo := range []bool{false, true} {
		standIns := &standIns{packageName: p.Name, settingsToo: settingsToo}
		dry := c.engine.newCallIn(ctx, c.generation, request)
		dry.spent.Parent = &c.spent
		err = dry.dryRun(p, callTime, standIns)
		learnt, tried = dry.missingFrom(p), standIns.tried
		if !policy.IsEmpty(learnt) {
			break
		}
	}
	// One run shows only some of a plugin's paths, so each rule is for its whole host.
	learnt = policy.WithoutPaths(learnt)
	// A secret's grant allows its host.
	learnt.Net = policy.Lacking(learnt, abi.Permissions{Secrets: learnt.Secrets}).Net
	learnt.Env = slices.DeleteFunc(tried, func(name string) bool {
		_, isSecret := learnt.Secrets[name]
		_, wasSecret := p.Grant.Permissions.Secrets[name]
		return isSecret || wasSecret || c.generation.guard.Variable(name) == ""
	})
	return learnt, err
}

func (c *call) missingFrom(p *catalog.Package) abi.Permissions {
	for _, shortfall := range c.loader.Session.Shortfalls() {
		if shortfall.Plugin.Package == p.Name {
			return shortfall.Missing
		}
	}
	return abi.Permissions{}
}

// standIns chooses the variables for which one package is shown a placeholder, and remembers those that it tried.
type standIns struct {
	packageName string
	settingsToo bool

	mu    sync.Mutex
	tried []string
}

func (s *standIns) choose(packageName, variable string, isSet bool) bool {
	if packageName != s.packageName {
		return false
	}
	isChosen := policy.LooksLikeKey(variable) || s.settingsToo && isSet
	s.mu.Lock()
	defer s.mu.Unlock()
	if (isChosen || isSet) && len(s.tried) < maxTried && !slices.Contains(s.tried, variable) {
		s.tried = append(s.tried, variable)
	}
	return isChosen
}

// dryRun loads a package, and calls the first of its plugins that can do the call's job.
func (c *call) dryRun(p *catalog.Package, callTime time.Duration, standIns *standIns) error {
	dryRun := &guard.DryRun{StandsIn: standIns.choose}
	c.loader.DryRunID = " dry run " + rand.Text()
	c.loader.Session, _ = c.generation.guard.Begin(c.ctx, guard.Start{DryRun: dryRun}) // With no URL it cannot fail.
	plugins, release, err := p.Declare(c.ctx, &c.loader)
	if err != nil {
		return err
	}
	defer release()
	canDoJob := func(plugin *catalog.Plugin) bool { return slices.Contains(kind.ForJob(c.request.Kind), plugin.Kind) }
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
